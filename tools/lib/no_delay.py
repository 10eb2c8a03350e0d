"""Debian's httpx leaves Nagle's algorithm on, which holds each request's body for 40 ms."""

import socket
from typing import Any

import httpx


def _on_event(name: str, details: dict[str, Any]) -> None:
    if name == "connection.connect_tcp.complete":
        connection = details["return_value"].get_extra_info("socket")
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


def _trace(request: httpx.Request) -> None:
    request.extensions = {**request.extensions, "trace": _on_event}


def client(**options: Any) -> httpx.Client:
    """For loopback, so it also ignores the environment's proxies."""
    return httpx.Client(event_hooks={"request": [_trace]}, trust_env=False, **options)
