"""What servers and operators may do wrong without anyone's noticing."""

import socket

import psycopg2
import pytest
import redis

from harness import eventually, ids, problem
from harness.scene import Scene

STRICT = {"FEEDD_POSTGRES_ALLOW_FSYNC_OFF": "false"}


def has_given_up(stack, name, cause):
    eventually(lambda: stack.exit_status(name) == 1)
    (stack.dir / f"run/{name}.pid").unlink()
    return cause in stack.log(name).splitlines()[-1]


def test_a_server_without_fsync_is_refused_at_the_start(new_stack):
    stack = new_stack(workers=0)
    stack.sql("pg1", "ALTER SYSTEM SET fsync = off")
    stack.sql("pg1", "SELECT pg_reload_conf()")
    stack.stop("api0")
    result = stack.tool("start", "api0", env=STRICT, check=False)
    assert result.returncode == 1 and has_given_up(stack, "api0", "pg1 runs with fsync off")


def test_processes_stop_if_the_schema_is_made_anew_under_them(new_stack):
    stack = new_stack()
    stack.api.post("ann")
    stack.sql_all("DROP SCHEMA feedd CASCADE")
    stack.feedctl("migrate")
    for name in "api0", "worker0":
        assert has_given_up(stack, name, "another installation")
    assert stack.up().api.walk("ann") == []


def test_a_write_that_cannot_be_finished_is_set_aside_until_it_can(new_stack):
    stack = new_stack(pg=1)
    scene = Scene(stack)
    [stuck] = scene.post(scene.ann)
    stack.sql("pg0", "ALTER TABLE posts ADD CONSTRAINT picky CHECK (text IS NOT NULL)")
    problem(stack.api.request("DELETE", f"/post/{stuck}", scene.ann), 503, "unavailable")
    later = scene.post(scene.ann)

    def set_aside():
        return stack.feedctl_json("status")["backlog"]["set_aside"]

    eventually(lambda: stack.hurry_relay() or set_aside() == 1)
    stack.feedctl("drain", "--timeout", "5s")
    page = stack.api.page(scene.reader)
    assert ids(page["posts"]) == [*later, stuck]
    assert stack.api.poll(scene.reader, page["newer"])[0] == []
    assert "set aside: 1" in stack.feedctl("status").stdout and "picky" in stack.log("worker0")
    assert stack.metric("feedd_set_aside_total") == 1

    stack.sql("pg0", "ALTER TABLE posts DROP CONSTRAINT picky")
    eventually(lambda: stack.hurry_relay() or set_aside() == 0)
    scene.assert_exact(later)


def test_a_live_setting_that_a_restart_leaves_alone_is_pointed_out(new_stack):
    stack = new_stack(workers=0)
    assert "not in force" not in stack.log("api0")
    stack.config.write_text(stack.config.read_text().replace("threshold = 3", "threshold = 77"))
    stack.restart("api0")
    for text in stack.log("api0"), stack.feedctl("status").stdout:
        assert "fanout.threshold is 3, and not 77" in text and "feedctl config reload" in text
    stack.feedctl("config", "reload")
    assert stack.feedctl_json("status")["settings_not_in_force"] is None


def test_a_stack_with_passwords_refuses_other_local_users(new_stack):
    stack = new_stack(pg=1)
    stack.api.follow("bob", "ann")
    stack.up(passwords="on")
    post = stack.api.post("ann")["id"]
    stack.feedctl("drain")
    stack.feedctl("status")
    assert stack.api.walk("bob") == [post]

    with pytest.raises(psycopg2.OperationalError, match="password"):
        psycopg2.connect(host="127.0.0.1", port=stack.port("pg0"), user="postgres")
    with pytest.raises(redis.AuthenticationError):
        stack.redis().ping()
    with socket.create_connection(("127.0.0.1", stack.port("nats0"))) as nats:
        nats.sendall(b"CONNECT {}\r\nPING\r\n")
        assert b"Authorization Violation" in nats.makefile("rb").read()
    password = stack.setting("redis.password")
    for name in "pg0", "redis0", "nats0", "api0":
        assert password not in open(f"/proc/{stack.pid(name)}/cmdline").read()
    for path in stack.dir.rglob("*"):
        if "data" not in path.parts and path.is_file() and password.encode() in path.read_bytes():
            assert path.stat().st_mode & 0o077 == 0, path


def test_feedctl_takes_its_settings_from_the_environment_alone(stack):
    variables = {
        f"FEEDD_{key.upper().replace('.', '_')}": stack.setting(key)
        for key in ["servers.pg0", "servers.pg1", "redis.address", "nats.url", "auth.server_keys"]
    }
    for command in ["status"], ["config", "show"]:
        stack.feedctl(*command, env={**variables, "FEEDD_CONFIG": ""})
