"""What an identity provider's tokens cost, beside those signed with a shared secret."""

import contextlib
import json
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa
from jwt.algorithms import RSAAlgorithm

from . import traffic
from .deployment import GENTLY
from .figures import NO_TARGET, Cost, Figure, at_most, cpu_ratio
from .session import Session
from .traffic import Pace

READERS = 2000
CLAIMS = {"iss": "benchmark", "aud": "feedd", "exp": int(time.time()) + 7 * 24 * 3600}


@contextlib.contextmanager
def publishing(key: rsa.RSAPublicKey) -> Iterator[str]:
    """Gives the URL of a key set."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response_only(200)
            self.end_headers()
            self.wfile.write(json.dumps({"keys": [jwk]}).encode())

    exported = RSAAlgorithm.to_jwk(key)  # type: ignore[no-untyped-call]
    jwk = {**json.loads(exported), "kid": "only"}
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


def noise(size: int) -> str:
    return secrets.token_urlsafe(size)[:size]


def tokens(session: Session) -> Iterator[Figure]:
    def script(sign: Callable[[dict[str, object]], str]) -> list[tuple[str, str]]:
        readers = feedd.readers[:READERS]
        return [("/feed", f"Bearer {sign({**CLAIMS, 'sub': str(user)})}") for user in readers]

    def cost(lines: list[tuple[str, str]]) -> Cost:
        traffic.write_script(feedd.stack.folder / "posts", [])
        traffic.write_script(feedd.stack.folder / "pages", lines)
        feedd.send(GENTLY, len(lines), delivers=False)
        return feedd.send(Pace(session.size.seconds), None, delivers=False).page_cost

    feedd, key = session.feedd, rsa.generate_private_key(65537, 2048)
    feedd.warm()
    secret = feedd.stack.settings()["auth"]["jwt_secrets"]
    signer: Any = key  # PyJWT takes a key that is loaded already, though its types say str
    provided = script(lambda claims: jwt.encode(claims, signer, "RS256", {"kid": "only"}))
    shared = script(lambda claims: jwt.encode(claims, secret))
    lacking = (len(provided[0][1]) - len(shared[0][1])) * 3 // 4 - len(',"pad":""')
    # Random, as a signature is: HTTP/2's Huffman code takes longer over that than over one letter.
    padded = script(lambda claims: jwt.encode(claims | {"pad": noise(lacking)}, secret))
    with publishing(key.public_key()) as url:
        settings = {"jwks_url": url, "jwt_issuer": CLAIMS["iss"], "jwt_audience": CLAIMS["aud"]}
        feedd.stack.up({f"auth.{name}": value for name, value in settings.items()})
        try:
            rounds = session.repeat(lambda _: [cost(each) for each in (provided, shared, padded)])
        finally:
            feedd.stack.up({f"auth.{name}": "" for name in settings})
    rs256, hs256, as_long = zip(*rounds)
    name = "Warm page: with RS256 ÷ with HS256"
    yield cpu_ratio(name, at_most(1), rs256=rs256, hs256=hs256)
    yield cpu_ratio(f"{name} of the same length", NO_TARGET, rs256=rs256, hs256=as_long)
