"""Keys and passwords are replaced without a gap, and show up nowhere."""

import contextlib
import itertools
import re
import secrets
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from harness import BUILD, Client, eventually, expect, run
from harness.tokens import sign

FEEDD = BUILD / "src/app/feedd"


def assert_hidden(secret, text):
    """A part of a secret is too much."""
    parts = {secret[start:][:8] for start in range(len(secret) - 7)}
    assert not any(part in text for part in parts), text


def ask_any(stack, token):
    """As a load balancer would, which turns to the next process if one does not listen."""
    for url in stack.urls * 2:
        with contextlib.suppress(httpx.NetworkError, httpx.RemoteProtocolError):
            with Client(url, token, http1=True, http2=False) as client:
                return client.get("/users/alice").status_code
    return None


@contextlib.contextmanager
def always_served(stack, tokens):
    done = threading.Event()

    def ask_until_done():
        statuses = set()
        while not done.wait(0.02):
            statuses |= {ask_any(stack, token) for token in tokens}
        return statuses

    with ThreadPoolExecutor() as pool:
        asking = pool.submit(ask_until_done)
        try:
            yield
        finally:
            done.set()
        assert asking.result() == {200}


def restart_in_turn(stack, keys, jwt_secrets):
    settings = {"FEEDD_AUTH_SERVER_KEYS": keys, "FEEDD_AUTH_JWT_SECRETS": jwt_secrets}
    for name in ["api0", "api1"]:
        stack.stop(name)
        stack.tool("start", name, env=settings)


def test_keys_and_jwt_secrets_rotate_without_a_refusal(new_stack):
    stack = new_stack(api=2, workers=0, pg=1)
    old_key, old_secret = stack.key, stack.setting("auth.jwt_secrets")
    key, secret = secrets.token_hex(32), secrets.token_hex(32)
    old, new = [old_key, sign(old_secret, "alice")], [key, sign(secret, "alice")]
    assert [ask_any(stack, token) for token in new] == [401, 401]

    with always_served(stack, old):
        restart_in_turn(stack, f"{old_key}, {key}", f"{old_secret}, {secret}")
    with always_served(stack, new):
        restart_in_turn(stack, key, secret)
    for token, api in itertools.product(old, [0, 1]):
        expect(stack.client(token, api).get("/mutes", "alice"), 401)


def test_no_secret_shows_while_the_servers_refuse_it(new_stack):
    stack = new_stack({"log.level": "debug"}, pg=1)
    password = secrets.token_hex(16)
    hidden = [password, stack.key, stack.setting("auth.jwt_secrets")]
    token = stack.token("alice")
    logins = {
        "FEEDD_REDIS_PASSWORD": password,
        "FEEDD_NATS_URL": f"nats://feedd:{password}@127.0.0.1:{stack.port('nats0')}",
    }
    server = f"postgresql://nobody:{password}@127.0.0.1:{stack.port('pg0')}/postgres"
    stack.stop("api0", "worker0", "nats0")
    with stack.stopped("pg0"):  # or the tool would wait for the worker to be ready
        stack.tool("start", "worker0", env={**logins, "FEEDD_SERVERS_PG0": server})
    stack.tool("start", "api0", env=logins)

    shown = [stack.admin("/metrics").text, stack.admin("/readyz", "worker0").text]
    for wrong in [stack.key + "0", token[:-2], f"{token} {stack.key}"]:
        shown.append(str(expect(stack.client(wrong).get("/feed"), 401)))
    shown.append(stack.client(None).get("/feed", access_token=stack.key).text)
    shown.append(stack.client(token).get("/feed", key=stack.key).text)
    for command in ["status", "migrate", "config show", "config history", "explain alice"]:
        for env in [logins, {"FEEDD_SERVERS_PG0": server}]:
            result = stack.feedctl(*command.split(), env=env, check=False)
            shown += [result.stdout, result.stderr]
    shown.append(stack.feedctl("config", "set", f"auth.server_keys={password}", check=False).stderr)
    shown.append(str(stack.sql("pg0", "SELECT * FROM processes, settings")))

    for failure in ["PostgreSQL", "NATS"]:
        eventually(lambda: re.search(f'"warn".*{failure}', stack.log("worker0")))
    eventually(lambda: re.search('"warn".*Redis', stack.log("api0")))
    stack.down()
    for secret in [*hidden, token.rpartition(".")[2]]:
        assert_hidden(secret, "\n".join([*shown, stack.log("api0"), stack.log("worker0")]))


SLIPS = {
    "a key on a line of its own": "[auth]\nserver_keys = {key},\n    {secret}",
    "the same in base64": "[auth]\nserver_keys = {key},\n    {secret}=",
    "no equals sign": "[auth]\nserver_keys {secret}",
    "no equals sign, in base64": "[auth]\nserver_keys {secret}=",
    "a misspelt name": "[auth]\nserver_key = {secret}",
    "an open quote": '[auth]\nserver_keys = "{secret}',
    "a password in the address": "[redis]\naddress = redis://:{secret}@127.0.0.1:1",
    "a server without a name": "[servers]\npostgresql://u:{secret}@127.0.0.1:1/db?sslmode=require",
    "an @ in a password": "[servers]\npg1 = postgresql://u:a@{secret}@127.0.0.1:1/db",
    "a / in a password": "[servers]\npg1 = postgresql://u:{secret}/a@127.0.0.1:1/db",
}


@pytest.mark.parametrize("slip", SLIPS.values(), ids=SLIPS)
def test_a_slip_in_the_file_is_placed_without_quoting_the_secret(tmp_path, slip):
    secret = "q7zk2m9xw4vb8n1cr5ty3hj6fd0gs2lp7ae4uo9"
    config = tmp_path / "feedd.ini"
    config.write_text(slip.format(key="k" * 32, secret=secret) + "\n")
    result = run(FEEDD, "api", "--check", "--config", config, check=False)
    assert f"{config}:{slip.count(chr(10)) + 1}: " in result.stderr
    assert_hidden(secret, result.stderr)
