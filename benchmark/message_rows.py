"""What messages cost, and how soon they arrive."""

import contextlib
import json
import random
import re
import selectors
import socket
import time
from collections.abc import Iterator, Sequence

import numpy as np

from . import require
from .deployment import Deployment
from .figures import Cost, Figure, at_least, at_most, typical
from .notification_rows import write
from .session import Session
from .stream_rows import STREAMS, open_streams
from .traffic import POST, Pace
from .write_rows import POSTING

TEXT = "x" * 100
RATE = 200  # messages a second between pairs, while their way is timed
GROUP_RATE = 50  # and in a group of 256, all of whom listen
SETTINGS = {"messages.enabled": "true", "messages.daily_conversations": 1_000_000}

Chat = tuple[int, str]  # one who writes, and the conversation


def start_pairs(feedd: Deployment, count: int) -> list[Chat]:
    """Of each even user and the next."""
    starts = ((f"/conversations?user={2 * n}", {"members": [2 * n + 1]}) for n in range(count))
    answers = write(feedd, starts, Pace(clients=64, post_share=1)).log.answers
    return [(2 * answer.line, json.loads(answer.body)["id"]) for answer in answers]


def path_of(chat: Chat) -> str:
    return f"/conversations/{chat[1]}/messages?user={chat[0]}"


def durable(session: Session, feedd: Deployment, pairs: list[Chat]) -> Iterator[Figure]:
    def measure(number: int) -> Cost:
        chats = random.Random(number).choices(pairs, k=session.scaled(100_000))
        sends = ((path_of(c), {"text": TEXT, "key": f"{number}-{n}"}) for n, c in enumerate(chats))
        pace = Pace(seconds, clients=POSTING.clients, post_share=1)
        result = write(feedd, sends, pace, delivers=True)
        return result.cost(result.log.count(POST))

    seconds = session.size.seconds * 2 / 3
    session.sql.reset()
    theirs, ours = session.alternate(lambda: session.sql.inserts(seconds, POSTING.clients), measure)
    yield Figure(
        "Durable messages a second, all in both inboxes ÷ pgbench's single-row inserts",
        "×",
        [a.rate / b.rate for a, b in zip(ours, theirs)],
        at_least(0.4, 1),
        " ÷ ".join(typical(cost.rate for cost in side) for side in (ours, theirs))
        + f"; {typical(cost.microseconds for cost in ours)} µs each",
        {"feedd": [cost.as_json() for cost in ours], "sql": [cost.as_json() for cost in theirs]},
    )
    size = "SELECT pg_total_relation_size('feedd.messages'), count(*) FROM feedd.messages"
    stored, count = map(sum, zip(*feedd.stack.sql(size)))
    yield Figure(f"Stored bytes for a message of {len(TEXT)}, with its key", "", [stored / count])


class Stopwatch:
    """Sends messages at fixed times, and times each until it is on the other's stream."""

    def __init__(self, feedd: Deployment, streams: Sequence[socket.socket]) -> None:
        self.feedd, self.selector = feedd, selectors.DefaultSelector()
        self.idle: list[socket.socket] = []
        self.senders: list[socket.socket] = []
        for user, stream in enumerate(streams):
            self.selector.register(stream, selectors.EVENT_READ, user)

    def close(self) -> None:
        self.selector.close()
        for each in self.senders:
            each.close()

    def send(self, chat: Chat, text: str) -> None:
        if not self.idle:
            self.idle = [socket.create_connection(("127.0.0.1", self.feedd.stack.port("api0")))]
            self.senders += self.idle
            self.selector.register(self.idle[0], selectors.EVENT_READ)
        body = json.dumps({"text": text})
        head = f"POST {path_of(chat)} HTTP/1.1\r\nAuthorization: {self.feedd.key}\r\n"
        self.idle.pop().sendall(f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode())

    def run(self, sends: list[tuple[float, Chat, bool]]) -> list[float]:
        """Each has its time from the start, and whether it is timed. Gives milliseconds."""
        start, label = time.monotonic(), random.randrange(10**9)
        waits: dict[int, float] = {}
        sent, timed = 0, sum(is_timed for *_, is_timed in sends)
        while len(waits) < timed:
            require(time.monotonic() < start + sends[-1][0] + 30, "a message has not arrived")
            while sent < len(sends) and start + sends[sent][0] <= time.monotonic():
                self.send(sends[sent][1], f"@{label}.{sent}@" if sends[sent][2] else TEXT)
                sent += 1
            for key, _ in self.selector.select(0.001):
                assert isinstance(key.fileobj, socket.socket)
                piece = key.fileobj.recv(1 << 16)
                if key.data is None:
                    require(piece.startswith(b"HTTP/1.1 201"), f"a message got {piece!r}")
                    self.idle.append(key.fileobj)
                elif key.data % 2:
                    for n in map(int, re.findall(rb"@%d\.(\d+)@" % label, piece)):
                        waits.setdefault(n, 1000 * (time.monotonic() - start - sends[n][0]))
        return list(waits.values())


def arrival(session: Session, feedd: Deployment, pairs: list[Chat]) -> Iterator[Figure]:
    def measure(number: int, group_rate: int) -> list[float]:
        chance, seconds = random.Random(number), 2 * session.size.seconds
        count = round(seconds * RATE)
        sends = [(chance.uniform(0, seconds), chance.choice(quiet), True) for _ in range(count)]
        sends += [(n / group_rate, group, False) for n in range(round(seconds * group_rate))]
        return watch.run(sorted(sends))

    size = min(256, len(pairs))
    everyone = {"members": [*range(size)]}
    started = feedd.stack.post("api0", "/conversations?user=0", feedd.key, everyone)
    group, quiet = (0, started.json()["id"]), [pair for pair in pairs if pair[0] >= size]
    users = range(2 * len(pairs))
    tokens = [feedd.token(user, "read message") for user in users]
    feedd.run(feedd.pages(users), pace=Pace(clients=32))
    with open_streams(feedd, tokens, "also=messages") as streams:
        with contextlib.closing(Stopwatch(feedd, streams)) as watch:
            measure(session.size.rounds, 0)
            rounds = session.repeat(lambda n: (measure(n, 0), measure(n, GROUP_RATE)))
        peak = feedd.stack.megabytes("api0", "VmHWM")
    busy = f", beside a group of {size} at {GROUP_RATE} a second"
    for waits, beside in zip(zip(*rounds), ("", busy)):
        name = f"From send to the other's stream, p99, with {len(users):,} streams{beside}"
        basis = f"p50 {typical(float(np.median(each)) for each in waits)} ms"
        p99s = [float(np.percentile(each, 99)) for each in waits]
        yield Figure(name, " ms", p99s, at_most(50, 10), basis)
    yield Figure("API memory with those streams", " MB", [peak], at_most(300))


def messages(session: Session) -> Iterator[Figure]:
    with session.another_feedd("messages", session.tenth) as feedd:
        feedd.stack.up(SETTINGS)
        pairs = start_pairs(feedd, min(session.scaled(STREAMS), session.tenth.graph.users) // 2)
        yield from durable(session, feedd, pairs)
        yield from arrival(session, feedd, pairs)
