"""Both programs check their settings before they do anything. A mistake stops feedd, and those
commands of feedctl that use a setting which it may concern."""

import json
import re

import pytest

from harness import BUILD, run

PROGRAMS = {
    "feedd": [BUILD / "src/app/feedd", "all"],
    "feedctl": [BUILD / "tools/feedctl/feedctl", "migrate"],
}


@pytest.mark.parametrize("program", PROGRAMS)
def test_every_mistake_is_named_with_its_line_and_no_secret(program, tmp_path):
    config = tmp_path / "feedd.ini"
    lines = [
        "[auth]",
        "server_keys = sesame",
        "[servers]",
        "pg0 = password=open sesame",
        "[fanout]",
        "treshold = 5",
        "[timeline]",
        "idle = 60",
    ]
    config.write_text("\n".join(lines))
    result = run(*PROGRAMS[program], "--config", config, check=False)
    assert result.returncode != 0
    assert f"{config}:2: auth.server_keys: key 1 has 6 bytes" in result.stderr
    assert f"{config}:4: servers.pg0 is not a libpq connection string" in result.stderr
    assert f"{config}:6: unknown setting" in result.stderr
    assert f"{config}:8: timeline.idle" in result.stderr
    assert "sesame" not in result.stdout + result.stderr


STORE = "servers postgres limits.rebuilds"
LIVE = "fanout timeline ranking reactions limits.user_rate moderation.hold"
API = "auth.server_keys api.timeout api.tls_certificate"
# Each command, in an order in which they can run: its operands, and what it uses (None for all).
COMMANDS = {
    "migrate": ([], f"{STORE} {LIVE}"),
    "token": (["ann"], "auth.jwt_secrets auth.jwt_issuer auth.jwt_audience"),
    "import follows": (["-"], f"{STORE} redis nats limits.follows"),
    "import posts": (["-"], f"{STORE} redis nats"),
    "import records": (
        ["-"],
        f"{STORE} files redis nats limits.follows limits.mutes limits.blocks",
    ),
    "status": ([], f"{STORE} redis nats webhook.url"),
    "webhook replay": (["--from=now"], STORE),
    "drain": ([], f"{STORE} nats"),
    "explain": (["ann"], f"{STORE} {API}"),
    "verify": (["--repair"], f"{STORE} {API} files redis nats"),
    "tune": (["--pages=100", "--posts=1", "--apply"], f"{STORE} redis nats cache.size"),
    "config set": (["timeline.idle=1d"], f"{STORE} redis nats"),
    "config rollback": ([], f"{STORE} redis nats"),
    "config history": ([], STORE),
    "config show": ([], None),
    "config reload": ([], None),
    "shard add": (["pg1"], f"{STORE} nats"),
    "shard weight": (["pg1", "0"], STORE),
    "shard move": (["7", "pg1"], STORE),
    "shard status": ([], STORE),
    "shard verify": ([], STORE),
    "shard rebalance": ([], STORE),
    "shard retire": (["pg1"], f"{STORE} nats"),
    "restored": ([], f"{STORE} files nats"),
    "files claim": (["--yes"], f"{STORE} files"),
    "restrictions": ([], STORE),
    "reset": (["--yes"], f"{STORE} nats admin.allow_reset"),
    "doctor": ([], None),
    "backup": (["backup"], f"{STORE} files"),
    "restore": (["backup", "--yes"], None),
}
INPUT = {
    "import follows": "ann bob\n",
    "import posts": '{"author": "bob", "text": "hello", "created_at": "2024-04-01"}\n',
    "import records": '{"type": "mute", "user": "ann", "target": "cat"}\n',
}
NOT_UTF8 = "\udcff"  # which is a mistake in a setting of any type


def feedctl(*arguments, **options):
    return run(BUILD / "tools/feedctl/feedctl", *arguments, check=False, **options)


def variable(key):
    return "FEEDD_" + key.upper().replace(".", "_")


@pytest.mark.long
def test_each_command_is_stopped_by_the_settings_that_it_uses_and_no_others(new_stack, monkeypatch):
    listed = re.findall(r"^  ([a-z]+(?: [a-z]+)?) ", feedctl("--help").stdout, re.MULTILINE)
    assert set(listed) == set(COMMANDS)
    stack = new_stack({"files.store": "{dir}/data/files"}, pg=1)
    shown = stack.feedctl_json("config", "show")
    keys = [*shown["startup"], *shown["file"], "servers.pg0"]
    _, second_server = stack.add_pg()
    monkeypatch.chdir(stack.dir)

    for name, (operands, uses) in COMMANDS.items():
        if name == "restore":
            stack.stop(*stack.feedd_names())
        words = [*name.split(), *operands, *[second_server] * (name == "shard add"), "--json"]
        used = [key for key in keys if not uses or {key, key.split(".")[0]} & set(uses.split())]
        for key in used:
            result = stack.feedctl(*words, env={variable(key): NOT_UTF8}, check=False)
            assert (result.returncode, result.stdout) == (1, ""), (name, key)
            assert f"concern {key.removesuffix('.pg0')}, which `{name}` uses" in result.stderr

        unused = {variable(key): NOT_UTF8 for key in keys if key not in used}
        result = stack.feedctl(*words, env=unused, input=INPUT.get(name, ""))
        json.loads(result.stdout)
        warned = re.findall(r"^feedctl: warning: (FEEDD_\w+): ", result.stderr, re.MULTILINE)
        assert set(warned) <= set(unused) and len(warned) == min(len(unused), 50), name


@pytest.mark.parametrize(
    "text, env, stopped",
    [
        ("[api]\nthreads = many", {}, ""),
        ("[api]\ntreads = 2", {}, ""),
        ("[api]\ncolour = red", {}, ""),
        ("[api]\nthreads = 1\nthreads = 2", {}, ""),
        ("[api]\ntls_key = key.pem", {}, ""),
        ('[redis]\npassword = "open', {}, ""),
        ("[nats]\nurl =", {}, ""),
        ("[fanout]\nthreshold = many", {}, "migrate"),
        ("[fanuot]\nthreshold = 5", {}, "migrate"),
        ("[log]\nthreshold = 5", {}, "migrate"),
        ("[auth]\njwt_isuer = app", {}, "token"),
        ("[auth]\nissuer = app", {}, "token"),
        ("[auth]\njwt_issuer = a\njwt_issuer = b", {}, "token"),
        ('[auth]\njwt_issuer = "app', {}, "token"),
        ("[log]\njwt_issuer = app", {}, "token"),
        ("[servers]\npg1 = nonsense", {}, "migrate history"),
        ("[servers]\npg1 = host='open", {}, "migrate history"),
        ("[log]\npg1 = host=db1", {}, "migrate history"),
        ("[postgres]\ntimeout = 3", {}, "migrate history"),
        ("[servers]\njwt_issuer = app", {}, "token migrate history"),
        ("[log]\nwho knows", {}, "token migrate history"),
        ("[postgres\ntimeout = 3s", {}, "token migrate history"),
        ("[databases]\nsecond = db1", {}, "token migrate history"),
        ("[api]\n" + "treads = 2\n" * 60 + "[auth]\njwt_isuer = app", {}, "token"),
        ("", {"FEEDD_API_TREADS": "2"}, ""),
        ("", {"FEEDD_AUTH_JWT_ISUER": "app"}, "token"),
        ("", {"FEEDD_SERVERS_PG1": "nonsense"}, "migrate history"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_mistake_stops_what_it_may_have_been_meant_for(tmp_path, text, env, stopped):
    config = tmp_path / "feedd.ini"
    config.write_text(
        f"[auth]\nserver_keys = {'k' * 32}\njwt_secrets = {'s' * 32}\n"
        f"[servers]\npg0 = host={tmp_path}\n{text}\n"
    )
    commands = {"token": "token a", "migrate": "migrate", "history": "config history"}
    for name, words in {**commands, "reload": "config reload"}.items():
        result = feedctl(*words.split(), "--config", config, env=env)
        refused = name in [*stopped.split(), "reload"]
        assert ("nothing was done" in result.stderr) == refused, name
        assert result.stderr.startswith("feedctl: warning: ") != refused, name
        assert (result.returncode == 0) == (name == "token" and not refused)  # there is no server


def test_a_required_setting_is_required_only_where_it_is_used(tmp_path):
    config = tmp_path / "feedd.ini"
    config.write_text(f"[auth]\njwt_secrets = {'s' * 32}\n")
    assert feedctl("token", "a", "--config", config).returncode == 0
    assert "concern servers, " in feedctl("status", "--config", config).stderr
    result = feedctl("explain", "a", "--config", config, env={"FEEDD_SERVERS_PG0": "host=/none"})
    assert "concern auth.server_keys, " in result.stderr


def test_no_default_stands_in_for_a_live_setting_that_the_stored_ones_lack(new_stack):
    stack = new_stack(pg=1, api=0, workers=0)
    stack.sql("pg0", "UPDATE settings SET live = live - 'ranking.likes'")
    change = ["config", "set", "timeline.cap=5"]
    result = stack.feedctl(*change, env={"FEEDD_RANKING_LIKES": "many"}, check=False)
    assert result.returncode == 1 and "the stored settings lack ranking.likes" in result.stderr
    stack.feedctl(*change, env={"FEEDD_RANKING_LIKES": "7", "FEEDD_RANKING_REPLIES": "many"})
    assert stack.feedctl_json("config", "show")["settings"]["ranking.likes"] == 7
