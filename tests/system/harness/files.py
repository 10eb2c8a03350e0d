"""Helpers for the tests of files and links."""

import functools
import hashlib
import struct
import tempfile
from pathlib import Path
from typing import Any

import httpx

from .client import Client, Json, expect
from .stack import Stack, run

PLACE = b"SECRETPLACE"


def digest(chunk: bytes) -> str:
    return hashlib.sha256(chunk).hexdigest()


def put_chunk(api: Client, user: str, chunk: bytes) -> httpx.Response:
    return api.request("PUT", f"/chunks/{digest(chunk)}", user, content=chunk)


def try_save(api: Client, user: str, path: str, *chunks: bytes, **fields: Any) -> httpx.Response:
    headers = {"Idempotency-Key": fields.pop("key")} if "key" in fields else None
    body = {"path": path, "chunks": [digest(chunk) for chunk in chunks], **fields}
    return api.request("POST", "/files", user, json=body, headers=headers)


def upload(api: Client, user: str, path: str, *chunks: bytes, **fields: Any) -> Json:
    for chunk in chunks:
        expect(put_chunk(api, user, chunk), 204)
    file: Json = expect(try_save(api, user, path, *chunks, **fields), 201)
    return file


def fetch(api: Client, url: str, method: str = "GET", **headers: str) -> httpx.Response:
    """Without a token."""
    with Client(api.url, None) as anonymous:
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        return anonymous.request(method, url, headers=named)


def stored_hashes(stack: Stack) -> list[str]:
    return sorted(path.name[:64] for path in stack.files.glob("*/*/*"))


def vips(*arguments: object, **options: Any) -> bytes:
    return bytes(run(*arguments, text=False, **options).stdout)


@functools.cache
def picture(kind: str, width: int = 1600, height: int = 800) -> bytes:
    """It lies on its side, is white at the top once it is upright, and says where it was taken."""
    orientation, gps = struct.pack("<HHII", 0x112, 3, 1, 6), struct.pack("<HHII", 0x8825, 4, 1, 38)
    exif = b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + orientation + gps + bytes(4)
    exif += struct.pack("<HHHII", 1, 0x12, 2, len(PLACE) + 1, 56) + bytes(4) + PLACE + b"\0"
    xmp = b"http://ns.adobe.com/xap/1.0/\0<place>" + PLACE + b"</place>"
    notes = b"".join(b"\xff\xe1" + struct.pack(">H", len(n) + 2) + n for n in (exif, xmp))
    row = b"\xff" * 3 * (width // 2) + bytes(3 * (width - width // 2))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "a.ppm").write_bytes(b"P6 %d %d 255\n" % (width, height) + row * height)
        plain = vips("vips", "copy", folder / "a.ppm", ".jpg[strip]")
        (folder / "b.jpg").write_bytes(plain[:2] + notes + plain[2:])
        vips("vips", "copy", folder / "b.jpg", folder / f"c.{kind}")
        return (folder / ("b.jpg" if kind == "jpg" else f"c.{kind}")).read_bytes()


def try_shorten(api: Client, user: str, url: object, **fields: Any) -> httpx.Response:
    headers = {"Idempotency-Key": fields.pop("key")} if "key" in fields else None
    return api.request("POST", "/links", user, json={"url": url, **fields}, headers=headers)


def shorten(api: Client, user: str, url: str = "https://far.example/a", **fields: Any) -> Json:
    link: Json = expect(try_shorten(api, user, url, **fields), 201)
    return link
