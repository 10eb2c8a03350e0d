"""Helpers for the tests of messages."""

import contextlib
import itertools
import random
from typing import Any

import httpx

from .client import CONNECTION_ERRORS, Client, Json, expect
from .history import History
from .stack import Stack


def try_start(api: Client, user: str, *others: str, **options: Any) -> httpx.Response:
    return api.request("POST", "/conversations", user, json={"members": others}, **options)


def start(api: Client, user: str, *others: str) -> str:
    return str(expect(try_start(api, user, *others), 201)["id"])


def try_send(api: Client, user: str, chat: str, text: str = "hi", **fields: Any) -> httpx.Response:
    body = {"text": text, **fields}
    return api.request("POST", f"/conversations/{chat}/messages", user, json=body)


def send(api: Client, user: str, chat: str, text: str = "hi", **fields: Any) -> Json:
    message: Json = expect(try_send(api, user, chat, text, **fields), 201)
    return message


def history_of(api: Client, user: str | None, chat: str, limit: int = 7) -> list[Json]:
    """Oldest first. It is read in both directions, which must agree."""
    path = f"/conversations/{chat}/messages"
    starts: list[Json] = [{"after": 0}, {}]
    forward, back = (
        [each for page in api.pages(user, path, limit, **first) for each in page["messages"]]
        for first in starts
    )
    assert forward == back[::-1]
    return forward


def inbox(api: Client, user: str, limit: int = 3) -> list[Json]:
    pages = api.pages(user, "/conversations", limit)
    return [each for page in pages for each in page["conversations"]]


def set_settings(api: Client, user: str, **settings: object) -> Json:
    now: Json = expect(api.request("PATCH", "/conversations/settings", user, json=settings), 200)
    return now


class Device:
    """Holds what it has learned of one user's conversations from a single cursor."""

    def __init__(self, user: str) -> None:
        self.user = user
        self.since: str | None = None
        self.held: dict[str, dict[int, Json]] = {}

    def catch_up(self, api: Client, limit: int = 5) -> None:
        pages = api.pages(self.user, "/conversations/changes", limit, since=self.since)
        for page in pages:
            assert len(page["messages"]) <= limit
            for message in page["messages"]:
                self.held.setdefault(message["conversation"], {})[message["seq"]] = message
        self.since = pages[0]["newer"]

    def history(self, chat: str) -> list[Json]:
        return [message for _, message in sorted(self.held.get(chat, {}).items())]


class Chatters:
    """Write to each other while something happens to the stack, and retry some of the time."""

    def __init__(self, stack: Stack, history: History) -> None:
        self.stack, self.random = stack, random.Random(history.users[0])
        names = [f"chatter{n}-of-{history.users[0]}" for n in range(3)]
        self.apis = [api.clone() for api in stack.apis]
        self.chats = {start(stack.api, *names[:size]): names[:size] for size in (2, 3)}
        self.devices = [Device(name) for name in names]
        self.acknowledged: dict[str, tuple[str, int]] = {}
        self.unanswered: list[tuple[str, str, str]] = []
        self.serials = itertools.count()

    def act(self) -> None:
        api = self.random.choice(self.apis)
        chat, members = self.random.choice(list(self.chats.items()))
        call = chat, self.random.choice(members), f"k{next(self.serials)}"
        if self.unanswered and self.random.random() < 0.5:
            call = self.unanswered.pop()
        chat, author, key = call
        try:
            answer = try_send(api, author, chat, key, key=key)
            if answer.status_code == 503:
                self.unanswered.append(call)
                return
            assert answer.is_success, answer.text
            self.acknowledged[key] = chat, answer.json()["seq"]
            if self.random.random() < 0.2:
                with contextlib.suppress(AssertionError):  # a page that fails leaves the cursor
                    self.random.choice(self.devices).catch_up(api, limit=50)
        except CONNECTION_ERRORS:
            self.unanswered.append(call)
            api.reconnect()

    def finish(self) -> None:
        for api in self.apis:
            api.close()

    def assert_all_holds(self) -> None:
        """Every member has the same history, with each acknowledged message once."""
        api = self.stack.api
        assert self.acknowledged
        for chat, members in self.chats.items():
            whole = history_of(api, None, chat, limit=100)
            places = {message["key"]: (chat, message["seq"]) for message in whole}
            assert [seq for _, seq in places.values()] == list(range(1, len(whole) + 1))
            owed = {key: at for key, at in self.acknowledged.items() if at[0] == chat}
            assert owed.items() <= places.items()
            for device in self.devices[: len(members)]:
                device.catch_up(api, limit=100)
                assert device.history(chat) == whole
                [listed] = [each for each in inbox(api, device.user) if each["id"] == chat]
                others = [each for each in whole if each["author"] != device.user]
                assert listed["unread"] == len(others)
