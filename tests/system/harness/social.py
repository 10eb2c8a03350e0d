"""Helpers for the tests of feeds other than the home feed."""

import datetime
import time
from typing import Any

from .client import Client, Json, expect

EVERYTHING = {"with": "liked,reposted,bookmarked,reactions,vote,parent,previews,profiles"}


def in_seconds(seconds: float) -> str:
    return datetime.datetime.fromtimestamp(time.time() + seconds, datetime.UTC).isoformat()


def sees(api: Client, user: str | None, post: str, **params: Any) -> bool:
    status = api.get(f"/post/{post}", user, **params).status_code
    assert status in (200, 404)
    return status == 200


def try_post(api: Client, user: str, **fields: Any) -> Any:
    return api.request("POST", "/post", user, json={"text": "hello", **fields})


def thread(api: Client, user: str | None, post: str, limit: int = 7, **params: Any) -> list[Json]:
    """Every page."""
    pages: list[Json] = []
    while not pages or pages[-1]["next"] is not None:
        cursor = pages[-1]["next"] if pages else None
        path = f"/post/{post}/thread"
        pages.append(expect(api.get(path, user, limit=limit, cursor=cursor, **params), 200))
        assert len(pages) < 10_000
    return pages


def shape(pages: list[Json]) -> list[tuple[str, int, bool]]:
    """The id and depth of each post in a thread, and whether it is shown."""
    posts = [post for page in pages for post in page["posts"]]
    return [(post["id"], post["depth"], "unavailable" not in post) for post in posts]
