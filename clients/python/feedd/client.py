import asyncio
import copy
import time
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Self

import httpx

from .calls import Attempts, Call
from .errors import FeeddError, Unreachable, error_of
from .generated.async_routes import AsyncRoutes
from .generated.routes import Routes

TIMEOUT = 60.0  # above a stream's heartbeat


class _Caller:
    def __init__(self, url: str, token: object, retries: int) -> None:
        self._url, self._retries = url.rstrip("/"), retries
        self._actor: Mapping[str, str] = {}
        # Copies share it, and so a renewed token.
        self._auth = {"Authorization": f"Bearer {token}"} if isinstance(token, str) else {}

    def as_user(self, user: str) -> Self:
        """With a server key, a client that acts for that user. It shares the connections."""
        if user in (None, ""):
            raise ValueError("the user is missing, and without one the client would be the app")
        return self._acting({"user": user})

    def as_stranger(self) -> Self:
        """The same for a visitor who has not signed in."""
        return self._acting({"viewer": "anonymous"})

    def _acting(self, actor: Mapping[str, str]) -> Self:
        other = copy.copy(self)
        other._actor = actor
        return other

    def _build(
        self, http: httpx.Client | httpx.AsyncClient, arguments: dict[str, Any]
    ) -> httpx.Request:
        request = http.build_request(**arguments)
        request.headers.update(self._auth)
        return request

    def _unreachable(self, cause: httpx.TransportError) -> FeeddError:
        error = Unreachable(0, "unavailable", f"cannot reach {self._url}: {cause!r}")
        error.__cause__ = cause
        return error


def _body_of(response: httpx.Response) -> Any:
    if not response.is_success:
        raise error_of(response)
    return response.json() if response.content else None


class Client(_Caller, Routes):
    """`token` is a server key or a JWT, or a function that gives a fresh JWT when one is needed.

    A call that may succeed later is repeated up to `retries` times, and still takes effect once.
    """

    def __init__(
        self,
        url: str,
        token: str | Callable[[], str],
        *,
        retries: int = 5,
        http: httpx.Client | None = None,
    ) -> None:
        super().__init__(url, token, retries)
        self._renew = token if callable(token) else None
        self._http = http or httpx.Client(timeout=TIMEOUT)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def _send(self, call: Call) -> Any:
        arguments = call.request(self._url, self._actor)
        attempts, status = Attempts(self._retries, self._renew is not None), 0
        while True:
            if self._renew and (not self._auth or status == 401):
                self._auth["Authorization"] = f"Bearer {self._renew()}"
            try:
                return self._attempt(self._build(self._http, arguments), call.is_raw)
            except FeeddError as error:
                status = error.status
                time.sleep(attempts.pause_after(error))

    def _attempt(self, request: httpx.Request, is_raw: bool) -> Any:
        try:
            response = self._http.send(request, stream=is_raw)
            if is_raw and response.is_success:
                return response
            response.read()
        except httpx.TransportError as cause:
            raise self._unreachable(cause)
        return _body_of(response)


class AsyncClient(_Caller, AsyncRoutes):
    """As `Client`, for asyncio."""

    def __init__(
        self,
        url: str,
        token: str | Callable[[], Awaitable[str]],
        *,
        retries: int = 5,
        http: httpx.AsyncClient | None = None,
    ) -> None:
        super().__init__(url, token, retries)
        self._renew = token if callable(token) else None
        self._http = http or httpx.AsyncClient(timeout=TIMEOUT)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        await self._http.aclose()

    async def _send(self, call: Call) -> Any:
        arguments = call.request(self._url, self._actor)
        attempts, status = Attempts(self._retries, self._renew is not None), 0
        while True:
            if self._renew and (not self._auth or status == 401):
                self._auth["Authorization"] = f"Bearer {await self._renew()}"
            try:
                return await self._attempt(self._build(self._http, arguments), call.is_raw)
            except FeeddError as error:
                status = error.status
                await asyncio.sleep(attempts.pause_after(error))

    async def _attempt(self, request: httpx.Request, is_raw: bool) -> Any:
        try:
            response = await self._http.send(request, stream=is_raw)
            if is_raw and response.is_success:
                return response
            await response.aread()
        except httpx.TransportError as cause:
            raise self._unreachable(cause)
        return _body_of(response)
