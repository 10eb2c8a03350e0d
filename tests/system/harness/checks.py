"""Assertions and helpers that tests of several topics share."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import httpx

from .client import Client, Json, expect

T = TypeVar("T")


def problem(response: httpx.Response, status: int, code: str, naming: str = "") -> Json:
    """Checks for an RFC 9457 document with this code, whose detail has the text `naming`."""
    document: Json = expect(response, status)
    assert response.headers["content-type"] == "application/problem+json"
    assert (document["status"], document["code"]) == (status, code), document
    assert document["title"] and document["detail"], document
    assert naming.lower() in document["detail"].lower(), document
    return document


def invalid(response: httpx.Response, naming: str = "") -> None:
    problem(response, 400, "invalid_request", naming)


def not_found(response: httpx.Response) -> None:
    problem(response, 404, "not_found")


def at_once(count: int, apis: Sequence[Client], call: Callable[[Client, int], T]) -> list[T]:
    """Makes `count` calls together, each on its own connection, spread over the APIs."""
    barrier = threading.Barrier(count, timeout=60)

    def call_on_own_connection(number: int) -> T:
        with apis[number % len(apis)].clone() as client:
            client.get("/healthz")
            barrier.wait()
            return call(client, number)

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(call_on_own_connection, range(count)))
