"""Passwords, Redis's users, and TLS towards the servers."""

import shutil
import subprocess

import pytest

from harness import ROOT, eventually
from harness.certificates import certify
from harness.scene import Scene

# As docs/security.md gives it.
REDIS_RULES = (
    "~feedd:* +ping +info +time +scan +get +getex +getrange +set +setrange +append +del +exists"
    " +pexpire +eval +evalsha +asking +cluster|slots +cluster|info"
)


def assert_serves_from_timelines(stack):
    scene = Scene(stack)
    scene.assert_exact(scene.post(scene.ann, 30))
    assert stack.metric("feedd_timeline_writes_total") > 0
    stack.feedctl("status")
    stack.feedctl("verify")
    stack.feedctl("config", "set", "timeline.idle=1h")


@pytest.mark.parametrize("nodes", [1, 3])
def test_a_redis_user_needs_only_the_documented_rights(new_stack, nodes):
    stack = new_stack(redis=nodes)
    for name in stack.redis_names:
        stack.redis(name).execute_command("ACL SETUSER feedd on >p4ss", *REDIS_RULES.split())
    stack.up({"redis.user": "feedd", "redis.password": "p4ss"})
    assert_serves_from_timelines(stack)
    for name in stack.redis_names:
        assert not stack.redis(name).acl_log()
        assert "feedd" in {client["user"] for client in stack.redis(name).client_list()}
    wrong = stack.feedctl("status", check=False, env={"FEEDD_REDIS_PASSWORD": "hunter2"})
    assert wrong.returncode == 1 and "WRONGPASS" in wrong.stdout and "hunter2" not in wrong.stdout


def test_the_documented_rights_are_these():
    assert REDIS_RULES in " ".join((ROOT / "docs/security.md").read_text().split())


def test_postgres_takes_a_password_and_tls_and_still_moves_shards(new_stack, tmp_path):
    stack = new_stack()
    settings = {}
    for name in stack.pg_names:
        data = stack.dir / "data" / name
        for file in certify(data, "server"):
            shutil.chown(file, data.owner())
        stack.sql(name, "CREATE ROLE feedd LOGIN SUPERUSER PASSWORD 'p4ss'")
        stack.sql(name, "ALTER SYSTEM SET ssl = on")
        rules = (
            "hostssl all feedd 127.0.0.1/32 scram-sha-256\nhost all postgres 127.0.0.1/32 trust\n"
        )
        (data / "pg_hba.conf").write_text(rules)
        stack.sql(name, "SELECT pg_reload_conf()")
        login = "user=feedd password=p4ss dbname=postgres sslmode=require"
        settings[f"servers.{name}"] = f"host=127.0.0.1 port={stack.port(name)} {login}"
    stack.up(settings)
    stack.feedctl("shard", "move", "0-99", "pg1")
    assert_serves_from_timelines(stack)

    stranger, _ = certify(tmp_path, "stranger")
    for authority, works in (stack.dir / "data/pg0/server.crt", True), (stranger, False):
        checked = f"{settings['servers.pg0']} sslmode=verify-full sslrootcert={authority}"
        result = stack.feedctl("drain", check=False, env={"FEEDD_SERVERS_PG0": checked})
        assert (result.returncode == 0) == works and "p4ss" not in result.stderr


def test_nats_takes_a_password_and_tls_both_ways(new_stack, tmp_path):
    stack = new_stack()
    port = stack.port("nats0")
    server, server_key = certify(tmp_path, "server", "DNS:localhost")
    client, client_key = certify(tmp_path, "client")
    settings = {
        "nats.url": f"tls://feedd:p4ss@localhost:{port}",
        "nats.tls_ca": server,
        "nats.tls_certificate": client,
        "nats.tls_key": client_key,
    }
    stack.up(settings)
    stack.stop("nats0")
    command = f"/usr/sbin/nats-server -a 127.0.0.1 -p {port} -js --user feedd --pass p4ss".split()
    command += ["-sd", tmp_path, "--tlsverify", "--tlscacert", client]
    command += ["--tlscert", server, "--tlskey", server_key]

    def is_reached(**variables):
        return stack.feedctl("status", check=False, env=variables).returncode == 0

    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as nats:
        try:
            eventually(is_reached)
            eventually(
                lambda: all("connected to NATS" in stack.log(n) for n in ("api0", "worker0"))
            )
            assert_serves_from_timelines(stack)
            assert not is_reached(FEEDD_NATS_TLS_CA=str(client))
            assert not is_reached(FEEDD_NATS_URL=f"tls://feedd:wrong@localhost:{port}")
        finally:
            nats.kill()
    assert "p4ss" not in stack.log("api0")
    missing = stack.feedctl("status", check=False, env={"FEEDD_NATS_TLS_CA": "/nowhere"})
    assert "authorities" in missing.stderr
