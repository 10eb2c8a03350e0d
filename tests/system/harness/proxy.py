"""A proxy between one feedd process and PostgreSQL, which can hold back a chosen answer.

A held statement has run and committed, but the process has not heard so. That opens the gap between
a read of PostgreSQL and the use of what it gave for as long as a test likes.
"""

import contextlib
import re
import socket
import struct
import threading
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from io import BufferedReader

from .stack import ROOT, Stack


def statement_text(name: str) -> bytes:
    """Up to its first named constant, which the build replaces with a number."""
    for path in ROOT.glob("src/**/*.sql"):
        parts = re.split(rb"^-- name: (\w+)\n", path.read_bytes(), flags=re.MULTILINE)
        if text := dict(zip(parts[1::2], parts[2::2])).get(name.encode()):
            return bytes(re.split(rb":[A-Z]", text.strip())[0])
    raise KeyError(f"there is no statement called {name}")


@dataclass
class Query:
    server: str
    text: bytes = b""
    parameters: bytes = b""


@dataclass
class Hold:
    """Catches the answer to one query, the first that `matches`."""

    matches: Callable[[Query], bool]
    caught: threading.Event = field(default_factory=threading.Event)
    released: threading.Event = field(default_factory=threading.Event)
    servers: set[str] = field(default_factory=set)  # that got such a query before it was caught

    def wait(self) -> None:
        assert self.caught.wait(30), "the statement to hold was never sent"
        assert len(self.servers) == 1, "name the server: the others may not have run theirs yet"

    def release(self) -> None:
        self.released.set()


def messages(stream: BufferedReader) -> Iterator[tuple[bytes, bytes]]:
    """The type of each message of PostgreSQL's protocol, and the whole of it."""
    while len(head := stream.read(5)) == 5:
        yield head[:1], head + stream.read(int.from_bytes(head[1:], "big") - 4)


def in_thread(function: Callable[..., None], *arguments: object) -> None:
    threading.Thread(target=function, args=arguments, daemon=True).start()


class Proxy:
    """Stands before every PostgreSQL server of a stack. A process uses it through `environment`."""

    def __init__(self, stack: Stack) -> None:
        self.environment: dict[str, str] = {}
        self._holds: list[Hold] = []
        self._records: list[list[Query]] = []
        self._lock = threading.Lock()
        self._listeners = []
        for server in stack.pg_names:
            listener = socket.create_server(("127.0.0.1", 0))
            self._listeners.append(listener)
            self.environment[f"FEEDD_SERVERS_{server.upper()}"] = (
                f"host=127.0.0.1 port={listener.getsockname()[1]} user=postgres dbname=postgres "
                "sslmode=disable gssencmode=disable"
            )
            in_thread(self._accept, listener, server, stack.port(server))

    def close(self) -> None:
        for listener in self._listeners:
            listener.shutdown(socket.SHUT_RDWR)
            listener.close()

    @contextlib.contextmanager
    def holding(
        self, statement: str, server: str | None = None, naming: int | None = None
    ) -> Iterator[Hold]:
        """Holds the next answer to a statement of src/store, which may have to be one from `server`
        or have the number `naming` among its parameters."""
        text = statement_text(statement)
        number = b"" if naming is None else struct.pack(">q", naming)
        hold = Hold(
            lambda q: text in q.text and server in (None, q.server) and number in q.parameters
        )
        with self._lock:
            self._holds.append(hold)
        try:
            yield hold
        finally:
            with self._lock:
                self._holds.remove(hold)
            hold.release()

    @contextlib.contextmanager
    def recording(self) -> Iterator[list[Query]]:
        """Gives a list that gains every statement sent meanwhile."""
        self._records.append([])
        try:
            yield self._records[-1]
        finally:
            self._records.pop()

    def _accept(self, listener: socket.socket, server: str, port: int) -> None:
        with contextlib.suppress(OSError):
            while True:
                in_thread(self._serve, listener.accept()[0], server, port)

    def _serve(self, client: socket.socket, server: str, port: int) -> None:
        with contextlib.suppress(OSError), client:
            with socket.create_connection(("127.0.0.1", port)) as upstream:
                for end in client, upstream:
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                unanswered = deque([Query(server)])  # the greeting ends as an answer does
                in_thread(self._pass_queries, client, upstream, server, unanswered)
                self._pass_answers(upstream, client, unanswered)

    def _pass_queries(
        self, client: socket.socket, upstream: socket.socket, server: str, unanswered: deque[Query]
    ) -> None:
        prepared: dict[bytes, bytes] = {}
        query = Query(server)
        with contextlib.suppress(OSError), client.makefile("rb") as stream:
            size = stream.read(4)
            upstream.sendall(size + stream.read(max(int.from_bytes(size, "big") - 4, 0)))
            for kind, message in messages(stream):
                if kind == b"P":  # Parse
                    name, text, _ = message[5:].split(b"\0", 2)
                    prepared[name] = text
                elif kind == b"B":  # Bind
                    _, name, parameters = message[5:].split(b"\0", 2)
                    query = Query(server, prepared[name], parameters)
                elif kind == b"S":  # Sync
                    unanswered.append(query)
                    self._note(query)
                    for record in self._records[:]:
                        record.append(query)
                upstream.sendall(message)
        with contextlib.suppress(OSError):
            upstream.shutdown(socket.SHUT_RDWR)

    def _pass_answers(
        self, upstream: socket.socket, client: socket.socket, unanswered: deque[Query]
    ) -> None:
        answer = b""
        with upstream.makefile("rb") as stream:
            for kind, message in messages(stream):
                answer += message
                if kind == b"Z":  # ReadyForQuery
                    if hold := self._catch(unanswered.popleft()):
                        hold.released.wait()
                    client.sendall(answer)
                    answer = b""
        client.shutdown(socket.SHUT_RDWR)

    def _note(self, query: Query) -> None:
        with self._lock:
            for hold in self._holds:
                if not hold.caught.is_set() and hold.matches(query):
                    hold.servers.add(query.server)

    def _catch(self, query: Query) -> Hold | None:
        with self._lock:
            for hold in self._holds:
                if not hold.caught.is_set() and hold.matches(query):
                    hold.servers.add(query.server)
                    hold.caught.set()
                    return hold
        return None
