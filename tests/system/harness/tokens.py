"""Users' tokens, as an app would make them."""

import secrets
import time
from typing import Any

import jwt

SCOPES = ["read", "react", "graph", "post", "message", "files", "links"]
RIGHTS = ["read", "write", "moderate", "administer"]

# For each right, a key that has it alone, and one that has all the others.
KEY_RIGHTS = {f"only_{right}": [right] for right in RIGHTS}
KEY_RIGHTS |= {f"no_{right}": [each for each in RIGHTS if each != right] for right in RIGHTS}
KEYS = {name: secrets.token_hex(16) for name in KEY_RIGHTS}
KEY_SETTINGS = {f"keys.{name}": " ".join([KEYS[name], *KEY_RIGHTS[name]]) for name in KEYS}


def sign(secret: Any, name: str | None, algorithm: str = "HS256", **claims: object) -> str:
    """A claim given as None is left out."""
    claims = {"sub": name, "exp": int(time.time()) + 3600, **claims}
    return jwt.encode({k: v for k, v in claims.items() if v is not None}, secret, algorithm)
