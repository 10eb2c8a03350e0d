"""How a call becomes a request, and when it is repeated. Both clients share this."""

import random
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from .errors import FeeddError

PAUSE_MAX = 30.0  # a longer Retry-After is left to the caller


@dataclass
class Call:
    method: str
    path: str
    segments: Sequence[str]
    query: Mapping[str, object] = field(default_factory=dict)
    json: Mapping[str, object] | None = None
    content: bytes | None = None
    idempotency_key: str | None = None
    takes_user: bool = True
    is_raw: bool = False

    def request(self, url: str, actor: Mapping[str, str]) -> dict[str, Any]:
        """The arguments for httpx, but for the token. All attempts must share them."""
        if actor and not self.takes_user:
            raise ValueError(f"{self.method} {self.path} is for the app alone, and not for a user")
        query = {name: _spelled(name, value) for name, value in _given(self.query).items()}
        is_post = self.method == "POST"
        return {
            "method": self.method,
            "url": url + self.path.format(*map(_segment, self.segments)),
            "params": {**query, **actor},
            "json": None if self.json is None else _given(self.json),
            "content": self.content,
            "headers": {"Idempotency-Key": self.idempotency_key or uuid.uuid4().hex}
            if is_post
            else {},
        }


def _given(values: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in values.items() if value is not None}


def _spelled(name: str, value: object) -> object:
    """A user id may have a comma, so those are repeated, and other lists are joined."""
    is_of_users = name in ("id", "presence")
    return ",".join(value) if isinstance(value, list) and not is_of_users else value


def _segment(name: str) -> str:
    if name in ("", ".", ".."):
        raise ValueError(f"{name!r} cannot be part of a path")
    return quote(str(name), safe="")


class Attempts:
    """Those of one call."""

    def __init__(self, retries: int, can_renew: bool) -> None:
        self._left, self._pause, self._can_renew = retries, 0.25, can_renew

    def pause_after(self, error: FeeddError) -> float:
        """The seconds to wait before the next. Raises the error if there is to be none."""
        if error.status == 401 and self._can_renew:
            self._can_renew = False
            return 0
        if not error.is_passing or self._left == 0 or (error.retry_after or 0) > PAUSE_MAX:
            raise error
        self._left -= 1
        self._pause = min(2 * self._pause, PAUSE_MAX)
        return (error.retry_after or 0) + self._pause * random.random()
