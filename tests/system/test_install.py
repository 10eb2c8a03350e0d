"""What `meson install` and the Debian package give, used away from the checkout."""

import os
import re
import socket
import subprocess

import httpx
import pytest

from harness import BUILD, ROOT, Client, eventually, run
from harness.stack import ENVIRONMENT


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"127.0.0.1:{probe.getsockname()[1]}"


def assert_serves_a_feed(prefix, new_stack):
    """With the sample settings, and the rest from the environment as the units give it."""
    stack = new_stack(api=0, workers=0)
    stack.sql("pg0", "CREATE DATABASE feedd")
    env = {
        "FEEDD_CONFIG": str(prefix / "share/feedd/feedd.ini"),
        "FEEDD_AUTH_SERVER_KEYS": stack.key,
        "FEEDD_SERVERS_PG0": stack.setting("servers.pg0") + " dbname=feedd",
        "FEEDD_REDIS_ADDRESS": stack.setting("redis.address"),
        "FEEDD_NATS_URL": stack.setting("nats.url"),
        "FEEDD_API_LISTEN": free_address(),
        "FEEDD_ADMIN_LISTEN": free_address(),
    }
    run(prefix / "bin/feedctl", "migrate", env=env, cwd="/")
    command, options = [prefix / "bin/feedd", "all"], {"env": ENVIRONMENT | env, "cwd": "/"}
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, **options) as feedd:
        try:
            status = (prefix / "bin/feedctl", "status")
            eventually(lambda: f"pid {feedd.pid} " in run(*status, env=env, check=False).stdout)
            with Client(f"http://{env['FEEDD_API_LISTEN']}", stack.key) as api:
                api.follow("reader", "author")
                post = api.post("author")["id"]
                run(prefix / "bin/feedctl", "drain", env=env)
                assert api.walk("reader") == [post]
            page = httpx.get(f"http://{env['FEEDD_ADMIN_LISTEN']}/", trust_env=False)
            assert "<title>feedd" in page.text
        finally:
            feedd.terminate()
    assert feedd.returncode == 0


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    run("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", folder)
    return folder / "usr/local"


def test_the_installed_programs_serve_a_feed(prefix, new_stack):
    assert sorted(os.listdir(prefix / "bin")) == ["feedctl", "feedd"]
    assert_serves_a_feed(prefix, new_stack)
    for role in "api", "worker":
        unit = (prefix / f"lib/systemd/system/feedd-{role}.service").read_text()
        assert f"ExecStart=/usr/local/bin/feedd {role} " in unit


def test_the_man_pages_have_every_command_and_common_option(prefix):
    for program in "feedd", "feedctl":
        page = (prefix / f"share/man/man1/{program}.1").read_text().replace("\\-", "-")
        usage = run(prefix / "bin" / program, "--help").stdout
        words = re.findall(r"^  ([a-z]+(?: [a-z]+)?) ", usage, re.M) + re.findall(
            r" (--\w+)", usage
        )
        assert words and not [word for word in words if word not in page]


@pytest.mark.parametrize(
    "line, expected",
    [
        ("feedctl s", "shard status"),
        ("feedctl --json shard re", "rebalance retire"),
        ("feedctl shard rebalance --d", "--dry-run"),
        ("feedctl import follows ", ""),
        ("feedd a", "all api"),
        ("feedd api --c", "--check --config"),
    ],
)
def test_bash_completes_commands_and_options(prefix, line, expected):
    script = """. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                _feedd_complete "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[*]}"
             """
    words = line.split(" ")
    file = prefix / "share/bash-completion/completions" / words[0]
    env = {"PATH": f"{prefix}/bin:{os.environ['PATH']}"}
    assert run("bash", "-c", script, file, *words, env=env).stdout.strip() == expected


@pytest.fixture
def clone(tmp_path):
    run("git", "clone", "--quiet", ROOT.as_uri(), tmp_path / "feedd")
    return tmp_path / "feedd"


@pytest.mark.long
def test_a_clone_installs_and_serves_a_feed(clone, tmp_path, new_stack):
    run("meson", "setup", "build", "--prefix", tmp_path / "prefix", cwd=clone)
    run("meson", "install", "-C", "build", cwd=clone, timeout=900)
    run("rm", "-rf", clone)
    assert_serves_a_feed(tmp_path / "prefix", new_stack)


@pytest.mark.long
def test_the_debian_package_is_clean_and_serves_a_feed(clone, tmp_path, new_stack):
    """It needs debhelper, lintian and systemd, which tools/test does not install."""
    run("dpkg-buildpackage", "--no-sign", cwd=clone, timeout=900)
    [changes], [package] = tmp_path.glob("*.changes"), tmp_path.glob("feedd_*.deb")
    run("lintian", "--fail-on", "error,warning", changes, timeout=900)
    run("rm", "-rf", clone)
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    assert_serves_a_feed(tmp_path / "root/usr", new_stack)
    for unit in tmp_path.glob("root/lib/systemd/system/*.service"):
        run("systemd-analyze", "security", "--offline=true", "--threshold=20", unit)
    assert (tmp_path / "root/etc/feedd/feedd.ini").exists()
