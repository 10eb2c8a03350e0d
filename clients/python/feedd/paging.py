import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from typing import Any, ParamSpec, TypeVar

from .client import AsyncClient, Client
from .errors import FeeddError
from .generated.types import Events

P = ParamSpec("P")
Page = TypeVar("Page", bound=Mapping[str, object])


def _turn(page: Mapping[str, object], arguments: dict[str, Any]) -> bool:
    """Makes them those of the next page, if any. The log of events ends by standing still."""
    if page["next"] in (None, arguments.get("cursor")):
        return False
    arguments["cursor"] = page["next"]
    for start in "since", "after":
        arguments.pop(start, None)
    return True


def pages(read: Callable[P, Page], *args: P.args, **kwargs: P.kwargs) -> Iterator[Page]:
    """Every page of a list, as in `pages(alice.get_feed, limit=100)`."""
    while True:
        yield (page := read(*args, **kwargs))
        if not _turn(page, kwargs):
            return


async def async_pages(
    read: Callable[P, Awaitable[Page]], *args: P.args, **kwargs: P.kwargs
) -> AsyncIterator[Page]:
    while True:
        yield (page := await read(*args, **kwargs))
        if not _turn(page, kwargs):
            return


def follow_events(app: Client, cursor: str | None = None, pause: float = 0.5) -> Iterator[Events]:
    """The pages of the log that have events, for ever. Store `next` once a page is handled."""
    while True:
        try:
            for page in pages(app.get_events, cursor=cursor):
                cursor = page["next"]
                if page["events"]:
                    yield page
        except FeeddError as error:
            if not error.is_passing:
                raise
        time.sleep(pause)


async def async_follow_events(
    app: AsyncClient, cursor: str | None = None, pause: float = 0.5
) -> AsyncIterator[Events]:
    while True:
        try:
            async for page in async_pages(app.get_events, cursor=cursor):
                cursor = page["next"]
                if page["events"]:
                    yield page
        except FeeddError as error:
            if not error.is_passing:
                raise
        await asyncio.sleep(pause)
