"""Servers as hosted services and poolers present them, each with a stand-in on loopback."""

import contextlib
import os
import select
import socket
import ssl
import subprocess
import tempfile
from pathlib import Path

import pytest
import redis

from harness import eventually, expect
from harness.certificates import certify
from harness.link import Link
from harness.nkeys import ACCOUNT, OPERATOR, USER, Nkey
from harness.proxy import in_thread
from harness.scene import Scene
from harness.stack import REDIS_SERVER


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextlib.contextmanager
def serving(port, *command):
    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([str(word) for word in command], **quiet) as server:
        try:
            eventually(listens)
            yield
        finally:
            server.kill()


def assert_serves_from_timelines(stack):
    scene = Scene(stack)
    scene.assert_exact(scene.post(scene.ann, 30))
    assert stack.metric("feedd_timeline_writes_total") > 0
    stack.feedctl("verify")


def status(stack, **variables):
    return stack.feedctl("status", check=False, env={k: str(v) for k, v in variables.items()})


# Redis.


@pytest.mark.parametrize("nodes", [1, 3])
def test_redis_takes_tls_both_ways(new_stack, tmp_path, nodes):
    stack = new_stack(redis=nodes, api=0, workers=0)
    server, server_key = certify(tmp_path, "server", "DNS:localhost")
    client, client_key = certify(tmp_path, "client")
    authorities = tmp_path / "both.crt"
    authorities.write_text(server.read_text() + client.read_text())
    ports = [free_port() for _ in stack.redis_names]
    for name, port in zip(stack.redis_names, ports):
        files = "tls-cert-file", server, "tls-key-file", server_key, "tls-ca-cert-file", authorities
        stack.redis(name).execute_command("CONFIG SET", *map(str, files), "tls-port", port)
        if nodes > 1:
            stack.redis(name).config_set("cluster-announce-port", port)
    where = "redis.address" if nodes == 1 else "redis.cluster"
    settings = {
        "redis.tls_ca": server,
        "redis.tls_certificate": client,
        "redis.tls_key": client_key,
    }

    def is_announced(name):
        slots = stack.redis(name).execute_command("CLUSTER", "SLOTS")
        return {each[2][1] for each in slots} == set(ports)

    eventually(lambda: nodes == 1 or all(map(is_announced, stack.redis_names)))
    stack.up({where: f"localhost:{ports[0]}", **settings}, api=1, workers=1)
    assert_serves_from_timelines(stack)
    assert "cannot reach Redis" not in stack.log("api0") + stack.log("worker0")

    by_address = {f"FEEDD_{where.replace('.', '_').upper()}": f"127.0.0.1:{ports[0]}"}
    assert "mismatch" in status(stack, **by_address).stdout
    assert "self-signed" in status(stack, FEEDD_REDIS_TLS_CA=client).stdout
    assert "authorities" in status(stack, FEEDD_REDIS_TLS_CA="/nowhere").stdout


def test_redis_fails_over_behind_one_name_and_no_script_asks_about_the_server(new_stack, tmp_path):
    stack, port = new_stack(), free_port()
    command = REDIS_SERVER, "--bind", "127.0.0.1", "--port", port, "--dir", tmp_path, "--save", ""
    with serving(port, *command), contextlib.closing(Link(stack.port("redis0"))) as name:
        old, new = stack.redis(), redis.Redis("127.0.0.1", port)
        old.config_set("repl-diskless-sync-delay", 0)
        new.replicaof("127.0.0.1", stack.port("redis0"))
        eventually(lambda: new.info("replication")["master_link_status"] == "up")
        stack.up({"redis.address": f"127.0.0.1:{name.port}"})
        with old.monitor() as monitor:
            scene = Scene(stack)
            scene.assert_exact(before := scene.post(scene.ann))
            old.echo("end")
            seen = iter(monitor.next_command, None)
            in_scripts = set()
            while (each := next(seen))["command"] != "ECHO end":
                if each["client_type"] == "lua":
                    in_scripts.add(each["command"].split()[0])
        assert "SET" in in_scripts and not in_scripts & {"INFO", "CLUSTER"}

        new.replicaof("NO", "ONE")
        scene.assert_exact(before, lost := scene.post(scene.ann))  # which the new primary lacks
        name.target = port
        old.replicaof("127.0.0.1", port)
        scene.assert_exact(before, lost, scene.post(scene.ann))
        eventually(
            lambda: stack.api.page(scene.reader, explain="true")["explain"]["index_reads"] == 0
        )
        assert "READONLY" in stack.log("api0")
        stack.stop("api0", "worker0")


# NATS.


def nkey_login(folder):
    user = Nkey(USER)
    (folder / "seed").write_text(user.seed)
    settings = {"nats.nkey": user.public, "nats.nkey_seed": folder / "seed"}
    return f"authorization {{users: [{{nkey: {user.public}}}]}}", settings


def credentials_login(folder):
    operator, system, account, user = map(Nkey, [OPERATOR, ACCOUNT, ACCOUNT, USER])
    unlimited = dict.fromkeys(["subs", "data", "payload"], -1)
    limits = unlimited | dict.fromkeys(["conn", "disk_storage", "streams", "consumer"], -1)
    accounts = {
        system.public: operator.vouch_for(system, "account", limits=unlimited),
        account.public: operator.vouch_for(account, "account", limits=limits),
    }
    parts = ("NATS USER JWT", account.vouch_for(user, "user", **unlimited)), (
        "USER NKEY SEED",
        user.seed,
    )
    (folder / "creds").write_text(
        "".join(f"-----BEGIN {of}-----\n{text}\n------END {of}------\n\n" for of, text in parts)
    )
    preload = ", ".join(f'{name}: "{jwt}"' for name, jwt in accounts.items())
    config = f"""operator: "{operator.vouch_for(operator, 'operator')}"
        system_account: {system.public}
        resolver: MEMORY
        resolver_preload: {{{preload}}}"""
    return config, {"nats.credentials": folder / "creds"}


@pytest.mark.parametrize("login", [nkey_login, credentials_login])
def test_nats_takes_a_signed_login(new_stack, tmp_path, login):
    stack, port = new_stack(api=0, workers=0), free_port()
    config, settings = login(tmp_path)
    (tmp_path / "nats.conf").write_text(config)
    command = "/usr/sbin/nats-server", "-a", "127.0.0.1", "-p", port, "-js", "-sd", tmp_path
    with serving(port, *command, "-c", tmp_path / "nats.conf"):
        assert status(stack, FEEDD_NATS_URL=f"nats://127.0.0.1:{port}").returncode == 1
        stack.up({"nats.url": f"nats://127.0.0.1:{port}", **settings}, api=1, workers=1)
        eventually(lambda: all("connected to NATS" in stack.log(n) for n in ("api0", "worker0")))
        assert_serves_from_timelines(stack)
        assert stack.metric("feedd_relayed_total") == 0


# PostgreSQL.


def end_tls_in_large_records(listener, tls, port):
    """As some proxies do. PostgreSQL's own records are half as large."""

    def serve(client):
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)) as server:
            client.recv(8)
            client.sendall(b"S")
            with tls.wrap_socket(client, server_side=True) as secure:
                while True:
                    if secure in select.select([secure, server], [], [])[0]:
                        server.sendall(piece := secure.recv(1 << 20))
                    else:
                        select.select([], [], [], 0.005)  # for the rest of the answer
                        secure.sendall(piece := server.recv(1 << 20))
                    if not piece:
                        return

    with contextlib.suppress(OSError):
        while True:
            in_thread(serve, listener.accept()[0])


def test_an_answer_that_ends_within_a_large_tls_record_is_read(new_stack, tmp_path):
    stack, tls = new_stack(pg=1, workers=0), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    posts = [stack.api.post("ann", "x" * size) for size in range(7000, 16384, 700)]
    certificate, key = certify(tmp_path, "proxy")
    tls.load_cert_chain(certificate, key)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        in_thread(end_tls_in_large_records, listener, tls, stack.port("pg0"))
        checked = f"sslmode=verify-full sslrootcert={certificate} gssencmode=disable"
        address = f"host=127.0.0.1 port={listener.getsockname()[1]} user=postgres"
        stack.set_environment("api0", FEEDD_SERVERS_PG0=f"{address} {checked}")
        stack.restart("api0")
        for count in 1, 2, 3, 4, 4:
            asked, posts = posts[:count], posts[count:]
            answer = stack.api.get("/posts", ids=",".join(post["id"] for post in asked))
            assert expect(answer, 200)["posts"] == asked
        assert "in time" not in stack.log("api0")
        stack.stop("api0")
        listener.shutdown(socket.SHUT_RDWR)


@contextlib.contextmanager
def pgbouncer(stack):
    """Gives the settings that lead through it, for pools of transactions and of sessions."""
    port, modes = free_port(), ["transaction", "session"]
    pools = "".join(
        f"{name}{mode} = host=127.0.0.1 port={stack.port(name)} dbname=postgres user=postgres "
        f"pool_mode={mode} pool_size={3 if mode == 'transaction' else 60}\n"
        for name in stack.pg_names
        for mode in modes
    )
    with tempfile.NamedTemporaryFile("w", suffix=".ini") as config:
        Path(config.name).chmod(0o644)
        config.write(
            f"[databases]\n{pools}[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\n"
            "unix_socket_dir =\nauth_type = any\nmax_client_conn = 500\n"
        )
        config.flush()
        as_user = ["--user", "postgres"] if os.geteuid() == 0 else []
        with serving(port, "/usr/sbin/pgbouncer", *as_user, config.name):
            yield [
                {
                    f"FEEDD_SERVERS_{name.upper()}": f"postgres://127.0.0.1:{port}/{name}{mode}"
                    for name in stack.pg_names
                }
                for mode in modes
            ]


def test_feedd_serves_through_pgbouncer_and_leaves_nothing_in_its_sessions(new_stack):
    stack = new_stack()
    with pgbouncer(stack) as (transactions, sessions):
        for name in "api0", "worker0":
            stack.set_environment(name, **transactions)
            stack.restart(name)
        assert_serves_from_timelines(stack)
        post = stack.api.post("ann")["id"]
        stack.api.like("bob", post)
        stack.api.erase("ann")
        for command in "drain", "status", "verify":
            stack.feedctl(command, env=transactions)

        for command in ["migrate"], ["import", "follows", "-"]:
            refused = stack.feedctl(*command, input="1 2", env=transactions, check=False)
            assert refused.returncode == 1 and "transaction mode" in refused.stderr
            stack.feedctl(*command, input="1 2", env=sessions)
        assert stack.api.users("/users/1/following") == ["2"]
        shown = subprocess.check_output(
            ["psql", "-Atc", "SHOW enable_seqscan", transactions["FEEDD_SERVERS_PG0"]], text=True
        )
        assert shown == "on\n" and "prepared statement" not in stack.log("pg0")
        stack.stop("api0", "worker0")


def test_a_role_without_privileges_and_with_hostile_defaults_is_enough(new_stack):
    stack = new_stack(api=0, workers=0)
    settings = {}
    for name in stack.pg_names:
        stack.sql(name, "CREATE ROLE app LOGIN")
        stack.sql(name, "CREATE DATABASE app OWNER app")
        for setting in "statement_timeout = 200", "synchronous_commit = off", "lock_timeout = 1":
            stack.sql(name, f"ALTER ROLE app SET {setting}")
        settings[f"servers.{name}"] = f"host=127.0.0.1 port={stack.port(name)} user=app dbname=app"
    stack.up(settings, api=1, workers=1)
    check = """CREATE FUNCTION public.check_commit() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                   PERFORM pg_sleep(0.3);
                   ASSERT current_setting('synchronous_commit') = 'on';
                   RETURN NULL;
               END $$;
               CREATE TRIGGER check_commit AFTER INSERT ON feedd.author_posts
               EXECUTE FUNCTION public.check_commit()"""
    for conninfo in settings.values():
        subprocess.run(["psql", "-qc", check, conninfo], check=True)
    stack.feedctl("import", "follows", "-", input="follower,followee\nbob,ann")
    post = stack.api.post("ann")["id"]
    for command in "drain", "verify", "restored", "tune":
        stack.feedctl(command)
    assert stack.api.walk("bob") == [post]


def test_shards_move_without_a_superuser_from_postgresql_16_on(new_stack):
    stack = new_stack(api=0, workers=0, passwords="on")
    is_possible = stack.sql("pg0", "SELECT to_regrole('pg_create_subscription')") != [(None,)]
    settings = {}
    for name in stack.pg_names:
        stack.sql(name, "CREATE ROLE app LOGIN PASSWORD 'p4ss'")
        stack.sql(name, "CREATE DATABASE app OWNER app")
        login = "user=app dbname=app password=p4ss"
        settings[f"servers.{name}"] = f"host=127.0.0.1 port={stack.port(name)} {login}"
    stack.up(settings, api=1, workers=1)
    posts = [stack.api.post(f"user{n}")["id"] for n in range(20)]

    def assert_refused(cause):
        refused = stack.feedctl("shard", "retire", "pg1", check=False)
        assert refused.returncode == 1 and cause in refused.stderr
        stack.feedctl("shard", "verify")

    assert_refused("give it REPLICATION")
    stack.sql_all("ALTER ROLE app REPLICATION")
    assert_refused("pg_create_subscription")
    if is_possible:
        stack.sql_all("GRANT pg_create_subscription TO app")
        stack.feedctl("shard", "retire", "pg1")
        stack.feedctl("shard", "verify")
    assert [stack.api.show(None, post)["id"] for post in posts] == posts
