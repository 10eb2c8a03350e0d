"""Tokens that an identity provider signs, with keys that it lists at a URL."""

import base64
import contextlib
import hmac
import http.server
import json
import shutil
import socket
import ssl
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import jwt
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

from harness import BUILD, ROOT, eventually, expect, problem
from harness.certificates import certify
from harness.stack import run

CLAIMS = {"iss": "provider", "aud": "feedd", "sub": "ada", "exp": 2**32}
MAKERS = {
    "RS256": lambda: rsa.generate_private_key(65537, 2048),
    "ES256": lambda: ec.generate_private_key(ec.SECP256R1()),
    "EdDSA": ed25519.Ed25519PrivateKey.generate,
}


def encode(data):
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


class Key:
    def __init__(self, name, algorithm="ES256", private=None):
        self.name, self.algorithm = name, algorithm
        self.private = private or MAKERS[algorithm]()

    def jwk(self, private=False, **more):
        key = self.private if private else self.private.public_key()
        jwk = json.loads(jwt.algorithms.get_default_algorithms()[self.algorithm].to_jwk(key))
        jwk.pop("key_ops", None)
        for name in set("xyd") & jwk.keys() if self.algorithm == "ES256" else ():
            jwk[name] = encode(base64.urlsafe_b64decode(jwk[name] + "==").rjust(32, b"\0"))
        return jwk | {"kid": self.name, **more}

    def sign(self, algorithm=None, header=None, **claims):
        header = {"kid": self.name} if header is None else header
        return jwt.encode(CLAIMS | claims, self.private, algorithm or self.algorithm, header)


class KeyServer(http.server.ThreadingHTTPServer):
    """Lists `keys`, counts who asks, and answers only while `open` is set."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.fetches += 1
            self.server.open.wait(10)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"keys": self.server.keys}).encode())

        def log_message(self, *arguments):
            pass

    def __init__(self):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.keys, self.fetches, self.open = [], 0, threading.Event()
        self.open.set()

    def start(self, scheme="http"):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return {
            "auth.jwks_url": f"{scheme}://127.0.0.1:{self.server_port}/keys",
            "auth.jwt_issuer": CLAIMS["iss"],
            "auth.jwt_audience": CLAIMS["aud"],
        }


@pytest.fixture
def server():
    with KeyServer() as server:
        yield server
        server.shutdown()


def status(stack, token):
    with stack.client(token) as client:
        return client.get("/feed").status_code


def test_a_real_provider_signs_in_rotates_its_keys_and_goes_down(new_stack, tmp_path):
    shutil.copytree(ROOT / "tests/system/provider", tmp_path, dirs_exist_ok=True)
    run("npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", cwd=tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}"

    def discover():
        with contextlib.suppress(httpx.TransportError):
            return httpx.get(f"{url}/.well-known/openid-configuration", trust_env=False).json()

    @contextlib.contextmanager
    def provider(era):
        keys = [Key(f"{era}-{each}", each).jwk(private=True) for each in MAKERS]
        command = ["node", "provider.js", str(port), json.dumps({"keys": keys})]
        with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as process:
            try:
                yield eventually(discover)
            finally:
                process.kill()

    def sign_in(algorithm):
        form = {"grant_type": "client_credentials", "resource": f"urn:{algorithm}"}
        form["scope"] = "read post"
        answer = httpx.post(f"{url}/token", data=form, auth=("ada", "secret"), trust_env=False)
        token = expect(answer, 200)["access_token"]
        assert jwt.get_unverified_header(token)["alg"] == algorithm
        return token

    with provider("old") as about:
        settings = {"auth.jwks_url": about["jwks_uri"], "auth.jwt_issuer": about["issuer"]}
        stack = new_stack(settings | {"auth.jwt_audience": "feedd"})
        old, unused = ([sign_in(each) for each in MAKERS] for _ in range(2))
        assert [stack.client(token).post(None)["author"] for token in old] == ["ada"] * 3
    assert [status(stack, token) for token in old + unused] == [200] * 6
    with provider("new"):
        assert [status(stack, sign_in(each)) for each in MAKERS] == [200] * 3
        assert [status(stack, token) for token in old] == [401] * 3


def test_a_token_cannot_choose_its_algorithm_or_its_key(new_stack, server):
    keys = rs, es, ed = [Key(each, each) for each in MAKERS]
    weak = Key("weak", "RS256", rsa.generate_private_key(65537, 1024))
    unfit = [Key("for-encryption"), Key("for-another", "RS256"), weak]
    server.keys = [unfit[0].jwk(use="enc"), unfit[1].jwk(alg="PS256"), weak.jwk(), 5, {"kty": "EC"}]
    server.keys += [key.jwk() for key in keys]
    stack = new_stack(server.start())

    def forge(algorithm, secret):
        parts = {"alg": algorithm, "kid": rs.name}, CLAIMS
        text = ".".join(encode(json.dumps(part).encode()) for part in parts)
        return f"{text}.{encode(hmac.digest(secret, text.encode(), 'sha256')) if secret else ''}"

    pem = serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
    stranger = Key(es.name)
    for token in [
        forge("HS256", rs.private.public_key().public_bytes(*pem)),
        forge("none", b""),
        forge("RS256", b""),
        rs.sign("RS512"),
        rs.sign("PS256"),
        es.sign(header={"kid": rs.name}),
        stranger.sign(),
        stranger.sign(header={"jwk": stranger.jwk()}),
        es.sign(header={"kid": es.name, "typ": "logout+jwt"}),
        es.sign(header={"kid": es.name, "crit": ["b64"]}),
        es.sign(iss="another"),
        es.sign(aud="another"),
        es.sign(exp=1),
        *(key.sign() for key in unfit),
        *(key.sign().rpartition(".")[0] + "." + key.sign(sub="b").split(".")[2] for key in keys),
    ]:
        assert status(stack, token) == 401, jwt.get_unverified_header(token)
    for token in *(key.sign() for key in keys), ed.sign(header={}), stack.token("ada"):
        assert status(stack, token) == 200


def test_a_new_key_is_waited_for_and_unknown_ones_cause_no_flood(new_stack, server):
    old, new = Key("old"), Key("new")
    server.keys = [old.jwk()]
    stack = new_stack(server.start())
    assert status(stack, old.sign()) == 200 and server.fetches <= 2
    eventually(lambda: status(stack, Key("unknown").sign()) == 401)

    def is_waiting():
        answers.append(pool.submit(status, stack, new.sign(n=len(answers))))
        return server.fetches > before

    server.keys.append(new.jwk())
    server.open.clear()
    before, answers = server.fetches, []
    with ThreadPoolExecutor(8) as pool:
        eventually(is_waiting)
        assert status(stack, old.sign(n=1)) == 200  # the loop is not held up
        server.open.set()
    assert answers[-1].result() == 200
    assert {status(stack, old.sign(header={"kid": str(n)})) for n in range(100)} == {401}
    assert server.fetches <= before + 3


def test_keys_come_only_from_a_verified_server_and_are_refreshed(new_stack, server, tmp_path):
    key, tls = Key("key"), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    files = certify(tmp_path, "provider")
    tls.load_cert_chain(*files)
    server.socket, server.keys = tls.wrap_socket(server.socket, server_side=True), [key.jwk()]
    stack = new_stack(server.start("https") | {"auth.jwks_refresh": "1s"})
    problem(stack.client(key.sign()).get("/feed"), 503, "unavailable", "auth.jwks_url")
    assert "certificate" in stack.log("api0")

    stack.up({"auth.jwks_tls_ca": files[0]})
    token = key.sign()
    assert status(stack, token) == 200
    server.keys = []  # a provider's mistake takes nothing away
    eventually(lambda: stack.metrics()['feedd_key_fetches_total{result="failed"}'])
    assert status(stack, key.sign(n=1)) == 200
    server.keys = [Key("other").jwk()]
    eventually(lambda: status(stack, token) == 401)


@pytest.mark.parametrize(
    "setting, naming",
    [
        ("auth.jwks_url=http://idp.example/keys", "https://"),
        ("auth.jwks_url=http://127.0.0.1.example/keys", "https://"),
        ("auth.jwks_url=file:///keys.json", "https://"),
        ("auth.jwks_url=https://idp.example/keys", "auth.jwt_audience"),
        ("auth.default_scope=read write", "graph"),
    ],
)
def test_unsafe_settings_are_refused(stack, setting, naming):
    feedd = BUILD / "src/app/feedd"
    result = run(feedd, "api", "--check", "--config", stack.config, "--set", setting, check=False)
    assert result.returncode == 1 and naming in result.stderr
