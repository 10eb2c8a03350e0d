"""The users whom the scenarios and the races share, and a look at how they are stored."""

import itertools
import struct
import uuid
from dataclasses import dataclass

from .stack import Stack

BUILDING = -1
JOURNAL_WORDS = 7


@dataclass
class Timeline:
    """A user's Redis key, as src/feed/timeline.h lays it out."""

    token: int
    floor: int
    built: int
    ids: list[str]


def newest_first(*lists: list[str]) -> list[str]:
    return sorted(itertools.chain(*lists), key=int, reverse=True)


class Scene:
    """With a threshold of 3, `reader` follows the pushed authors `ann` and `bob`, and the pulled
    `star`. Nobody has posted, and the reader's timeline is built."""

    def __init__(self, stack: Stack) -> None:
        self.stack = stack
        self.reader, self.ann, self.bob = map(self.user, ("reader", "ann", "bob"))
        self.star = self.celebrity()
        stack.api.follow(self.reader, self.ann, self.bob, self.star)
        assert stack.api.walk(self.reader) == []

    def user(self, role: str) -> str:
        return f"{role}-{uuid.uuid4().hex[:12]}"

    def celebrity(self) -> str:
        name = self.user("star")
        self.add_fans(name)
        return name

    def add_fans(self, name: str) -> None:
        for _ in range(3):
            self.stack.api.follow(self.user("fan"), name)

    def post(self, author: str, count: int = 1) -> list[str]:
        return self.stack.api.post_many(author, count)

    def assert_exact(self, *lists: list[str]) -> None:
        """Once all is delivered, the reader's feed is these posts, on every process."""
        self.stack.drain()
        for api in self.stack.apis:
            assert api.walk(self.reader) == newest_first(*lists)

    def number(self, name: str) -> int:
        [(number,)] = self.stack.sql_all("SELECT number FROM users WHERE name = %s", name)
        return int(number)

    def _server_with(self, query: str, value: object) -> str:
        [server] = [name for name in self.stack.pg_names if self.stack.sql(name, query, value)]
        return server

    def server_of_user(self, name: str) -> str:
        return self._server_with("SELECT 1 FROM users WHERE name = %s", name)

    def server_of_body(self, post: str) -> str:
        return self._server_with("SELECT 1 FROM posts WHERE id = %s", int(post))

    def undelivered(self, name: str) -> list[str]:
        """The user's posts that are still in the outbox."""
        query = "SELECT id::text FROM outbox WHERE kind = 1 AND actor = %s"
        return newest_first([post for post, in self.stack.sql_all(query, self.number(name))])

    def key(self, name: str) -> str:
        return self.stack.timeline_key(self.number(name))

    def timeline(self) -> Timeline | None:
        """The reader's."""
        value = self.stack.redis().get(self.key(self.reader))
        if value is None:
            return None
        _, _, token, floor, built, *rest = struct.unpack(f">{len(value) // 8}q", value)
        return Timeline(token, floor, built, [str(post) for post in rest[JOURNAL_WORDS:]])

    def evict(self) -> None:
        assert self.stack.redis().delete(self.key(self.reader)) == 1
