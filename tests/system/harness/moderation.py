"""Helpers for the tests of reports, holding and the moderators' log."""

from typing import Any

from .client import Client, Json, expect


def report(api: Client, reporter: str | None, reason: str = "spam", **fields: Any) -> str:
    """Returns the id of the item. A repeat is as good as the first."""
    response = api.request("POST", "/reports", reporter, json={"reason": reason, **fields})
    assert response.status_code in (200, 201), response.text
    return str(response.json()["id"])


def listed(api: Client, path: str, field: str, user: str | None = None, **query: Any) -> list[Json]:
    """From every page, which are small."""
    pages = [api.page(user, path, limit=3, **query)]
    while pages[-1]["next"] is not None:
        pages.append(api.page(user, path, limit=3, cursor=pages[-1]["next"], **query))
    return [row for page in pages for row in page[field]]


def queue(api: Client, user: str | None = None, **query: Any) -> list[Json]:
    return listed(api, "/reports", "reports", user, **query)


def log(api: Client, user: str | None = None, **query: Any) -> list[Json]:
    """Oldest first."""
    return listed(api, "/moderation/log", "log", user, **query)[::-1]


def actions(api: Client, about: str) -> list[str]:
    return [entry["action"] for entry in log(api, about=about)]


def set_state(api: Client, user: str | None, item: str, state: str, **fields: Any) -> Json:
    response = api.request("PATCH", f"/reports/{item}", user, json={"state": state, **fields})
    changed: Json = expect(response, 200)
    return changed


def release(api: Client, *posts: str) -> None:
    for post in posts:
        api.remove(None, f"/post/{post}/hidden")
