"""Users' tokens, and the signatures of webhooks."""

import base64
import hmac
import json
import time
from collections.abc import Iterable, Mapping

import jwt

from .errors import WebhookError
from .generated.types import Event

USUAL_SCOPES = "read", "post", "graph", "react"
WEBHOOK_TOLERANCE = 300


def mint_token(
    secret: str,
    user: str,
    scopes: Iterable[str] = USUAL_SCOPES,
    *,
    seconds: int = 3600,
    issuer: str | None = None,
    audience: str | None = None,
) -> str:
    """A user's JWT. `secret` is one of `auth.jwt_secrets`."""
    scope = scopes if isinstance(scopes, str) else " ".join(scopes)
    claims = {"sub": user, "scope": scope, "exp": int(time.time()) + seconds}
    named = {name: value for name, value in (("iss", issuer), ("aud", audience)) if value}
    return jwt.encode(claims | named, secret, "HS256")


def verify_webhook(secret: str, body: bytes, headers: Mapping[str, str]) -> Event:
    """The event in a request's raw body. `secret` is `webhook.secret`."""
    key = base64.b64decode(secret.removeprefix("whsec_"), validate=True)
    if not key:
        raise ValueError("the secret is empty")
    given = {name.lower(): value for name, value in headers.items()}
    id, sent, signatures = (given.get(f"webhook-{n}", "") for n in ("id", "timestamp", "signature"))
    signed = f"{id}.{sent}.".encode() + body
    expected = b"v1," + base64.b64encode(hmac.digest(key, signed, "sha256"))
    if not any(hmac.compare_digest(expected, each) for each in signatures.encode().split()):
        raise WebhookError("no signature matches")
    if abs(time.time() - int(sent)) > WEBHOOK_TOLERANCE:
        raise WebhookError("it was not signed within the last five minutes")
    event: Event = json.loads(body)
    return event
