"""The textbook design, on a Redis of its own: a sorted set for each timeline, and bodies by MGET.

Only Redis's CPU counts, under the deepest pipelining. The server that would parse requests, merge
and render is left out, so a real system of this design costs more.
"""

import itertools
import json
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from .figures import Cost
from .model import LIVE_TEXT, Model, Post
from .stack import Stack, run

DEPTH = 64  # as deep as our timelines are built, and shallow enough for Redis's compact encoding
PAGE_SIZE = 20
FIRST_ID = 7 * 10**18  # as long as a real id

Command = tuple[object, ...]


def entries(keys: Iterable[int]) -> Iterator[int]:
    """A score holds 53 bits, so it is only the post's rank in time, and the member is the id."""
    for key in keys:
        yield key >> 10 if key >> 53 else key
        yield key if key >> 53 else FIRST_ID + key


def body_of(post: Post) -> str:
    counts = {"likes": 0, "replies": 0, "reposts": 0}
    fields = {"id": str(post.key), "author": str(post.author), "text": LIVE_TEXT, "data": {}}
    return json.dumps({**fields, "created_at": "2026-01-02T03:04:05.678Z", "counts": counts})


class Textbook:
    def __init__(self, stack: Stack) -> None:
        self.stack = stack
        self._page_count = 0
        self.clear()

    def clear(self) -> None:
        self.stack.redis().flushall()

    def _write(self, name: str, commands: Iterable[Command]) -> Path:
        path = self.stack.folder / f"{name}.resp"
        with path.open("w") as file:
            for command in commands:
                words = "".join(f"${len(word)}\r\n{word}\r\n" for word in map(str, command))
                file.write(f"*{len(command)}\r\n{words}")
        return path

    def _send(self, path: Path) -> None:
        """redis-cli fails if any command does."""
        with path.open() as commands:
            run("redis-cli", "-p", self.stack.port("redis0"), "--pipe", stdin=commands)

    def _measure(self, path: Path, count: int, seconds: float) -> Cost:
        start, passes = time.monotonic(), 0
        with self.stack.counting_cpu() as cpu:
            while passes == 0 or time.monotonic() - start < seconds:
                self._send(path)
                passes += 1
        return Cost({"redis0": cpu["redis0"]}, passes * count, time.monotonic() - start)

    def load_pages(self, model: Model, readers: range, threshold: int) -> None:
        celebrities = set((model.graph.follower_counts >= threshold).nonzero()[0].tolist())
        lists = {f"by:{user}": model.posts_by(user) for user in celebrities}
        bodies: set[Post] = set()
        reads: list[Command] = []
        for user in readers:
            feed = list(itertools.islice(model.feed(user), 2 * DEPTH))
            lists[f"home:{user}"] = (post for post in feed if post.author not in celebrities)
            followed = celebrities.intersection(model.graph.following(user).tolist())
            for key in f"home:{user}", *(f"by:{celebrity}" for celebrity in followed):
                reads.append(("ZREVRANGE", key, 0, PAGE_SIZE - 1))
            if page := feed[:PAGE_SIZE]:
                reads.append(("MGET", *(f"post:{post.key}" for post in page)))
                bodies.update(page)
        writes: list[Command] = [("SET", f"post:{post.key}", body_of(post)) for post in bodies]
        for key, posts in lists.items():
            if keys := [post.key for post in itertools.islice(posts, DEPTH)]:
                writes.append(("ZADD", key, *entries(keys)))
        self._send(self._write("load", writes))
        self._write("pages", reads)
        self._page_count = len(readers)

    def pages(self, seconds: float) -> Cost:
        return self._measure(self.stack.folder / "pages.resp", self._page_count, seconds)

    def load_full_timelines(self, count: int, cap: int) -> None:
        first: Command = ("ZADD", "home:0", *entries(range(cap)))
        copies = (("COPY", "home:0", f"home:{number}") for number in range(1, count))
        self._send(self._write("load", [first, *copies]))

    def deliver(self, deliveries: list[tuple[int, int]], cap: int) -> Cost:
        """Each is the key of a post, and the number of a full timeline."""
        commands: list[Command] = []
        for key, timeline in deliveries:
            commands.append(("ZADD", f"home:{timeline}", *entries([key])))
            commands.append(("ZREMRANGEBYRANK", f"home:{timeline}", 0, -cap - 1))
        return self._measure(self._write("deliveries", commands), len(deliveries), 0)
