"""A user's stream, which resumes by itself."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Iterator
from typing import Any, NamedTuple

import httpx

from .client import AsyncClient, Client
from .errors import FeeddError

PAUSE = 1.0


class StreamEvent(NamedTuple):
    name: str
    data: Any
    since: str | None  # a stream that resumes here misses nothing after this event


class _Reader:
    def __init__(self, since: str | None) -> None:
        self.since, self._rest = since, b""

    def events_in(self, piece: bytes) -> Iterator[StreamEvent]:
        *blocks, self._rest = (self._rest + piece).split(b"\n\n")
        for block in blocks:
            fields = dict(line.partition(": ")[::2] for line in block.decode().split("\n"))
            self.since = fields.get("id", self.since)
            if "event" in fields:
                yield StreamEvent(fields["event"], json.loads(fields["data"]), self.since)


def _raise_unless_passing(error: Exception) -> None:
    if isinstance(error, FeeddError) and not error.is_passing:
        raise error


def listen(user: Client, since: str | None = None, **query: Any) -> Iterator[StreamEvent]:
    """Never ends. `query` is that of `stream_feed`, as in `also="messages"`."""
    while True:
        reader = _Reader(since)
        try:
            response = user.stream_feed(since=since, **query)
            try:
                for piece in response.iter_bytes():
                    yield from reader.events_in(piece)
            finally:
                response.close()
        except (FeeddError, httpx.TransportError) as error:
            _raise_unless_passing(error)
        since = reader.since
        time.sleep(PAUSE)


async def async_listen(
    user: AsyncClient, since: str | None = None, **query: Any
) -> AsyncIterator[StreamEvent]:
    while True:
        reader = _Reader(since)
        try:
            response = await user.stream_feed(since=since, **query)
            try:
                async for piece in response.aiter_bytes():
                    for event in reader.events_in(piece):
                        yield event
            finally:
                await response.aclose()
        except (FeeddError, httpx.TransportError) as error:
            _raise_unless_passing(error)
        since = reader.since
        await asyncio.sleep(PAUSE)
