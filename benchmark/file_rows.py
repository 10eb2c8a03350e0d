"""What a large file costs, and how fast a short link answers."""

import contextlib
import hashlib
import http.client
import os
import random
import re
import shutil
import socket
import string
import subprocess
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import require
from .figures import Figure, at_least, at_most, typical
from .session import Session
from .stack import Stack, run

CHUNK = 4 << 20
AT_ONCE = 3


@contextlib.contextmanager
def running(stack: Stack, settings: Mapping[str, object]) -> Iterator[str]:
    """Gives the header with the server key."""
    try:
        stack.up(settings)
        yield f"Bearer {stack.settings()['auth']['server_keys']}"
    finally:
        stack.down()


def send_and_fetch(stack: Stack, key: str, source: Path, user: str) -> float:
    """The seconds that it takes, with the client's own hashing."""

    def connect() -> "contextlib.closing[http.client.HTTPConnection]":
        return contextlib.closing(http.client.HTTPConnection("127.0.0.1", stack.port("api0")))

    def put(start: int) -> str:
        chunk = os.pread(file.fileno(), CHUNK, start)
        name = hashlib.sha256(chunk).hexdigest()
        with connect() as connection:
            connection.request("PUT", f"/chunks/{name}?user={user}", chunk, {"Authorization": key})
            require(connection.getresponse().status == 204, "a chunk was refused")
        return name

    began, size = time.monotonic(), source.stat().st_size
    with source.open("rb") as file, ThreadPoolExecutor(AT_ONCE) as pool:
        chunks = list(pool.map(put, range(0, size, CHUNK)))
    saved = stack.post("api0", f"/files?user={user}", key, {"path": "film", "chunks": chunks})
    with connect() as connection:
        connection.request("GET", saved.json()["url"])
        answer, room = connection.getresponse(), bytearray(1 << 20)
        got = sum(iter(lambda: answer.readinto(room), 0))
    require(got == size, f"{got} of {size} bytes came back")
    return time.monotonic() - began


def hash_and_copy(source: Path) -> float:
    began, copy = time.monotonic(), source.with_name("copy")
    run("sha256sum", source)
    run("dd", f"if={source}", f"of={copy}", "bs=4M", "conv=fsync", "status=none")
    took = time.monotonic() - began
    copy.unlink()
    return took


def files(session: Session) -> Iterator[Figure]:
    stack = session.new_stack("files")
    store, megabytes = stack.folder / "store", max(session.scaled(1024), 8)

    def measure(number: int) -> tuple[float, float]:
        with (source := store / "source").open("wb") as out:
            for _ in range(megabytes):
                out.write(os.urandom(1 << 20))
            os.fsync(out.fileno())
        return send_and_fetch(stack, key, source, f"user{number}"), hash_and_copy(source)

    store.mkdir(parents=True, exist_ok=True)
    with running(stack, {"files.store": store}) as key:
        before = stack.megabytes("api0", "VmHWM")
        ours, theirs = zip(*session.repeat(measure))
        added = stack.megabytes("api0", "VmHWM") - before
    shutil.rmtree(stack.folder)
    yield Figure(
        f"Uploading and downloading {megabytes:,} MB ÷ sha256sum and a synced copy",
        "×",
        [a / b for a, b in zip(ours, theirs)],
        at_most(2, 1.2),
        f"{typical(ours)} ÷ {typical(theirs)} s",
    )
    yield Figure("API memory that this adds", " MB", [added], at_most(64))


@contextlib.contextmanager
def constant_server(program: Path) -> Iterator[int]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with subprocess.Popen([program, str(port)], stdout=subprocess.PIPE) as server:
        try:
            require(server.stdout and server.stdout.readline(), "libh2o did not start")
            yield port
        finally:
            server.kill()


def links(session: Session) -> Iterator[Figure]:
    def rate(port: int, codes: list[str], status: str) -> float:
        uris = stack.folder / "uris"
        uris.write_text("".join(f"http://127.0.0.1:{port}/l/{code}\n" for code in codes))
        output = run("h2load", "-n", count, "-c", 16, "-m", 16, "-i", uris)
        require(f" {count} {status}" in output, f"some answers were not {status}:\n{output}")
        return float(re.findall(r"([\d.]+) req/s", output)[0])

    def make(number: int) -> str:
        body = {"url": f"https://far.example/article/{number}"}
        return str(stack.post("api0", f"/links?user=u{number % 100}", key, body).json()["code"])

    def measure(number: int) -> list[float]:
        chance = random.Random(number)
        guesses = ["".join(chance.choices(string.ascii_letters, k=7)) for _ in range(count // 16)]
        popular = chance.choices(codes, [1 / (1 + n) for n in range(len(codes))], k=len(guesses))
        kinds = (popular, "3xx"), (codes[:1], "3xx"), (guesses, "4xx")
        return [rate(floor, popular, "3xx"), *(rate(stack.port("api0"), *each) for each in kinds)]

    stack, count = session.new_stack("links"), max(session.scaled(1_000_000), 256)
    settings = {"links.base_url": "https://sho.example"}
    program = session.generator.with_name("constant")
    with running(stack, settings) as key, constant_server(program) as floor:
        codes = [make(number) for number in range(max(session.scaled(2000), 2))]
        measure(session.size.rounds)
        constant, *rates = zip(*session.repeat(measure))
        stack.tool("stop", "api0")
        clicks = sum(count for count, in stack.sql("SELECT count FROM feedd.link_clicks"))
    shutil.rmtree(stack.folder)
    require(clicks == 2 * count * (session.size.rounds + 1), f"{clicks} clicks were counted")
    names = f"Redirects a second over {len(codes):,} links", "The same on one link"
    for name, ours in zip([*names, "Unknown codes a second"], rates):
        ratios = [a / b for a, b in zip(ours, constant)]
        basis = f"{typical(ours)} ÷ {typical(constant)}"
        yield Figure(f"{name} ÷ libh2o's constant answer", "×", ratios, at_least(0.5, 0.9), basis)
