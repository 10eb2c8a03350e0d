"""What feedctl does without a server: its command line, and tokens."""

import base64
import hmac
import json
import re
import time

import pytest

from harness import BUILD, ROOT, run

SECRETS = ["first-" + "s" * 32, "second-" + "s" * 32]


def feedctl(*arguments, **options):
    return run(BUILD / "tools/feedctl/feedctl", *arguments, **options)


@pytest.fixture
def config(tmp_path):
    path = tmp_path / "feedd.ini"
    path.write_text(
        f"[auth]\nserver_keys = {'k' * 32}\njwt_secrets = {', '.join(SECRETS)}\n"
        f"[servers]\npg0 = host={tmp_path}\n"
    )
    return path


def claims_of(token):
    """Checks the signature too."""
    parts = token.strip().split(".")
    header, claims, signature = (base64.urlsafe_b64decode(part + "==") for part in parts)
    assert json.loads(header)["alg"] == "HS256"
    assert signature == hmac.digest(SECRETS[0].encode(), ".".join(parts[:2]).encode(), "sha256")
    return json.loads(claims)


def test_every_command_has_help_and_is_in_the_manual():
    commands = re.findall(r"^  ([a-z]+(?: [a-z]+)?) ", feedctl("--help").stdout, re.MULTILINE)
    assert {"migrate", "config set"} <= set(commands)
    manual = "".join(page.read_text() for page in ROOT.glob("docs/*.md"))
    for command in commands:
        text = feedctl(*command.split(), "--help").stdout
        assert text.startswith(f"Usage: feedctl {command} ")
        for word in [command, *re.findall(r"^  (--[a-z-]+)", text, re.MULTILINE)]:
            assert word in manual
    assert re.fullmatch(r"feedctl \d+\.\d+\.\d+\n", feedctl("--version").stdout)


@pytest.mark.parametrize(
    "arguments, words",
    [
        ([], "no command"),
        (["stats"], 'unknown command "stats"'),
        (["config"], "needs a second word"),
        (["config", "load"], 'unknown command "config load"'),
        (["token"], "token needs USER"),
        (["token", "a", "b"], 'does not expect "b"'),
        (["token", "a", "--ttl"], "--ttl needs a value"),
        (["status", "--force"], "unknown option --force"),
        (["status", "--json=yes"], "takes no value"),
        (["\x1b[2J\x9b\u202e"], 'unknown command " [2J     "'),
    ],
)
def test_wrong_usage_is_named(arguments, words):
    result = feedctl(*arguments, check=False)
    assert (result.returncode, result.stdout) == (2, "")
    assert words in result.stderr
    assert result.stderr.rstrip("\n").isprintable()


def test_finds_its_settings(config):
    claims_of(feedctl("--config", config, "token", "a").stdout)
    claims_of(feedctl("token", "a", f"--config={config}", env={"FEEDD_CONFIG": "other"}).stdout)
    claims_of(feedctl("token", "a", env={"FEEDD_CONFIG": str(config)}).stdout)
    assert "--config or FEEDD_CONFIG" in feedctl("token", "a", check=False).stderr
    assert "No such file" in feedctl("token", "a", "--config", "missing", check=False).stderr


def test_a_token_reads_for_an_hour_unless_told_otherwise(config):
    start = time.time()
    plain = claims_of(feedctl("token", "--config", config, "--", '-zoë"@x').stdout)
    options = ["--scope", "read,post", "--ttl", "7d", "--json", "--config", config]
    env = {"FEEDD_AUTH_JWT_ISSUER": "app", "FEEDD_AUTH_JWT_AUDIENCE": "feed"}
    full = claims_of(json.loads(feedctl("token", "42", *options, env=env).stdout)["token"])

    assert start <= plain.pop("exp") - 3600 <= time.time() + 1
    assert start <= full.pop("exp") - 7 * 86400 <= time.time() + 1
    assert plain == {"sub": '-zoë"@x', "scope": "read"}
    assert full == {"sub": "42", "scope": "read post", "iss": "app", "aud": "feed"}


@pytest.mark.parametrize(
    "arguments, words",
    [
        (["a b"], "the user id contains a space"),
        (["a", "--scope", "read write"], "react, graph, post, message, files, links and moderate"),
        (["a", "--scope", ""], "read, react, graph, post, message, files, links and moderate"),
        (["a", "--ttl", "60"], "--ttl: \"60\" is not a duration"),
    ],
)
def test_no_token_is_made_from_bad_input(config, arguments, words):
    result = feedctl("token", *arguments, "--config", config, check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert words in result.stderr


def test_no_token_is_made_without_a_secret(config):
    config.write_text(config.read_text().replace("jwt_secrets", "; jwt_secrets"))
    result = feedctl("token", "a", "--config", config, check=False)
    assert result.returncode == 1
    assert "auth.jwt_secrets is not set" in result.stderr
