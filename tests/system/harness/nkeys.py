"""Keys and JWTs as NATS has them."""

import base64
import binascii
import json

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

OPERATOR, ACCOUNT, USER, SEED = 14 << 3, 0, 20 << 3, 18 << 3


def spell(data: bytes) -> str:
    checksum = binascii.crc_hqx(data, 0).to_bytes(2, "little")
    return base64.b32encode(data + checksum).decode().rstrip("=")


def base64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


class Nkey:
    def __init__(self, role: int) -> None:
        self._key = Ed25519PrivateKey.generate()
        raw = serialization.Encoding.Raw
        public = self._key.public_key().public_bytes(raw, serialization.PublicFormat.Raw)
        seed = self._key.private_bytes(
            raw, serialization.PrivateFormat.Raw, serialization.NoEncryption()
        )
        self.public = spell(bytes([role]) + public)
        self.seed = spell(bytes([SEED | role >> 5, (role & 31) << 3]) + seed)

    def vouch_for(self, subject: "Nkey", kind: str, **more: object) -> str:
        nats = {"type": kind, "version": 2, **more}
        claims = {"iss": self.public, "sub": subject.public, "iat": 1, "nats": nats}
        parts = {"typ": "JWT", "alg": "ed25519-nkey"}, claims
        text = ".".join(base64url(json.dumps(part).encode()) for part in parts)
        return f"{text}.{base64url(self._key.sign(text.encode()))}"
