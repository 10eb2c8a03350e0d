"""Many open streams: their memory, and one post's way to all of them."""

import contextlib
import resource
import selectors
import socket
import time
from collections.abc import Iterator

from . import require
from .deployment import Deployment
from .figures import Figure, at_most, number
from .session import Session
from .traffic import Pace

STREAMS = 10_000
OPENING_AT_ONCE = 200
PATIENCE = 60


def wait_for(text: bytes, connections: list[socket.socket]) -> None:
    """Until each has sent it."""
    deadline, received = time.monotonic() + PATIENCE, dict.fromkeys(connections, b"")
    with selectors.DefaultSelector() as selector:
        for connection in connections:
            selector.register(connection, selectors.EVENT_READ, connection)
        while selector.get_map():
            require(time.monotonic() < deadline, f"a stream has not sent {text!r}")
            for key, _ in selector.select(1):
                part = key.data.recv(65536)
                require(part and not part.startswith(b"HTTP/1.1 5"), f"a stream ended: {part!r}")
                received[key.data] += part
                if text in received[key.data]:
                    selector.unregister(key.data)


@contextlib.contextmanager
def open_streams(
    feedd: Deployment, tokens: list[str], query: str = ""
) -> Iterator[list[socket.socket]]:
    """Each has an HTTP/1.1 connection of its own, which costs the most."""

    def connect(token: str) -> socket.socket:
        connection = held.enter_context(socket.create_connection(("127.0.0.1", port)))
        head = f"GET /feed/stream?{query} HTTP/1.1\r\nAuthorization: {token}\r\n\r\n"
        connection.sendall(head.encode())
        return connection

    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    feedd.stack.tool("stop", "api0")  # so that the memory is the streams' alone
    feedd.stack.tool("start", "api0")
    port, connections = feedd.stack.port("api0"), list[socket.socket]()
    with contextlib.ExitStack() as held:
        for start in range(0, len(tokens), OPENING_AT_ONCE):
            opened = [connect(token) for token in tokens[start:][:OPENING_AT_ONCE]]
            wait_for(b"\nid: ", opened)
            connections += opened
        yield connections


def streams(session: Session) -> Iterator[Figure]:
    """All follow one author."""

    def post_to_all(_: int) -> float:
        start = time.monotonic()
        post = feedd.stack.post("api0", f"/post?user={author}", feedd.key, {"text": "live"})
        wait_for(post.json()["id"].encode(), connections)
        return time.monotonic() - start

    feedd, graph = session.feedd, session.workload.graph
    author = int(graph.follower_counts.argmax())
    followers, count = graph.followers(author).tolist(), session.scaled(STREAMS)
    users = [followers[n % len(followers)] for n in range(count)]
    feedd.reset()
    feedd.run(feedd.pages(set(users)), pace=Pace(clients=32))
    with open_streams(feedd, [feedd.token(user) for user in users]) as connections:
        times = session.repeat(post_to_all)
        peak = feedd.stack.megabytes("api0", "VmHWM")
    basis = f"{number(peak * 1024 / count)} KB each"
    yield Figure(f"API memory with {count:,} open streams", " MB", [peak], at_most(300), basis)
    yield Figure(f"One post, until it has reached {count:,} streams", " s", times)
