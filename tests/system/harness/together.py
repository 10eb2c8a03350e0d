"""Requests that reach a process in one turn of its loop."""

import contextlib
import http.client

from .stack import Stack


def together(
    stack: Stack,
    requests: list[tuple[str, str, str | None]],
    status: list[int],
    headers: dict[str, str] | None = None,
) -> list[str]:
    """Sends every (method, path, body) on a connection of its own, to the APIs in turn, before it
    reads any answer. Returns the bodies as text."""
    headers = {"Authorization": f"Bearer {stack.key}", **(headers or {})}
    with contextlib.ExitStack() as cleanup:
        connections = []
        for number in range(len(requests)):
            port = stack.port(f"api{number % len(stack.apis)}")
            connections.append(http.client.HTTPConnection("127.0.0.1", port, timeout=60))
            cleanup.callback(connections[-1].close)
            connections[-1].connect()
        with contextlib.ExitStack() as frozen:
            for number in range(len(stack.apis)):
                frozen.enter_context(stack.frozen(f"api{number}"))
            for connection, (method, path, body) in zip(connections, requests):
                connection.request(method, path, body, headers)
        answers = [connection.getresponse() for connection in connections]
        bodies = [answer.read().decode() for answer in answers]
    assert sorted(answer.status for answer in answers) == status, set(bodies)
    return bodies
