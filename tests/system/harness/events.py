"""A client for the live feed, which reads Server-Sent Events as a browser does."""

import json
import time
from typing import Any, NamedTuple

from .client import Client, Json, expect

PATIENCE = 30
FEED_EVENTS = ("post", "edit", "delete", "retract", "refresh", "earlier")


class Unavailable(Exception):
    """The stream was refused with 503."""


class Event(NamedTuple):
    name: str
    data: Json

    @property
    def post(self) -> str:
        return str(self.data["id"])


class Listener:
    """One stream, on a connection of its own. It reads only when it is asked for an event."""

    def __init__(
        self, api: Client, user: str | None, last_id: str | None = None, **params: Any
    ) -> None:
        self.last_id, self.heartbeats = last_id, 0
        self._client = api.clone()
        headers = {"Last-Event-ID": last_id} if last_id else {}
        try:
            self.response = self._client.request(
                "GET", "/feed/stream", user, params, headers=headers
            )
            if self.response.status_code == 503:
                raise Unavailable(self.response.text)
            if self.response.status_code != 200:
                expect(self.response, 200)
            self._chunks, self._unread = self.response.iter_bytes(), b""
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> "Listener":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._client.close()

    def read(self) -> Event | None:
        """The next event, or None for a heartbeat. Raises EOFError at the end."""
        while b"\n\n" not in self._unread:
            if (chunk := next(self._chunks, None)) is None:
                raise EOFError
            self._unread += chunk
        block, _, self._unread = self._unread.partition(b"\n\n")
        lines = (line.partition(":") for line in block.decode().split("\n"))
        fields = {name: value.removeprefix(" ") for name, _, value in lines}
        is_a_parts = fields.get("event", "post") not in FEED_EVENTS
        self.last_id = self.last_id if is_a_parts else fields["id"]
        self.heartbeats += "data" not in fields
        return Event(fields["event"], json.loads(fields["data"])) if "data" in fields else None

    def next(self) -> Event:
        deadline = time.monotonic() + PATIENCE
        while (event := self.read()) is None:
            assert time.monotonic() < deadline, "no event has come"
        return event

    def next_of(self, *names: str) -> Event:
        while (event := self.next()).name not in names:
            pass
        return event

    def until(self, post: str) -> list[Event]:
        """The events before the one that brings this post."""
        events = []
        while (event := self.next()) != ("post", event.data) or event.post != post:
            events.append(event)
        return events

    def posts_until(self, post: str) -> list[str]:
        return [event.post for event in self.until(post) if event.name == "post"]

    def read_to_end(self) -> list[Event]:
        events: list[Event] = []
        try:
            while True:
                events.append(self.next())
        except EOFError:
            return events
