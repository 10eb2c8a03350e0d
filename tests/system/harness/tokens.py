"""Users' tokens, as an app would make them."""

import time
from typing import Any

import jwt

SCOPES = ["read", "react", "graph", "post"]


def sign(secret: Any, name: str | None, algorithm: str = "HS256", **claims: object) -> str:
    """A claim given as None is left out."""
    claims = {"sub": name, "exp": int(time.time()) + 3600, **claims}
    return jwt.encode({k: v for k, v in claims.items() if v is not None}, secret, algorithm)
