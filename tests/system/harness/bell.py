"""Helpers for the tests of notifications and events."""

from typing import Any

from .client import Client, Json, expect
from .stack import Stack


def badge(api: Client, user: str) -> int:
    return int(api.page(user, "/notifications/count")["unseen"])


def notifications(api: Client, user: str, limit: int = 7, **query: Any) -> list[Json]:
    """From every page, each of which must agree with the badge."""
    pages: list[Json] = []
    since = query.pop("since", None)
    while not pages or pages[-1]["next"] is not None:
        place = {"cursor": pages[-1]["next"]} if pages else {"since": since}
        pages.append(api.page(user, "/notifications", limit=limit, **place, **query))
        assert len(pages) < 10_000
    found = [each for page in pages for each in page["notifications"]]
    assert len({each["id"] for each in found}) == len(found)
    if since is None and "types" not in query:
        unseen = min(sum(not each["seen"] for each in found), 100)
        assert {page["unseen"] for page in pages} == {unseen}
    return found


def settled(stack: Stack, user: str, **query: Any) -> list[Json]:
    """Once all is delivered. Each badge is asked first, so that a stale one would show."""
    stack.drain()
    badges = {badge(api, user) for api in stack.apis}
    found = notifications(stack.apis[-1], user, **query)
    assert badges == {stack.api.page(user, "/notifications", limit=1)["unseen"]}
    return found


def bell(stack: Stack, user: str, **query: Any) -> list[tuple[str, list[str], int]]:
    return [(each["type"], each["users"], each["count"]) for each in settled(stack, user, **query)]


def see_all(api: Client, user: str) -> None:
    api.put(user, "/notifications/seen", until=api.page(user, "/notifications")["newer"])


def choose(api: Client, user: str, **choices: str) -> Json:
    reply = api.request("PATCH", "/notifications/settings", user, json=choices)
    all_choices: Json = expect(reply, 200)
    return all_choices


def notify(api: Client, user: str, type: str, **fields: Any) -> str:
    body = {"user": user, "type": type, **fields}
    return str(expect(api.request("POST", "/notifications", json=body), 201)["id"])


def events(api: Client, cursor: str | None = None, limit: int = 100) -> tuple[list[Json], str]:
    """All that the log has so far, and the cursor after it."""
    found: list[Json] = []
    while True:
        page = expect(api.get("/events", cursor=cursor, limit=limit), 200)
        found += page["events"]
        if page["next"] == cursor or not page["events"] and cursor is not None:
            return found, page["next"]
        cursor = page["next"]
