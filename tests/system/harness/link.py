"""A relay on loopback, which stands for the network between two parts."""

import contextlib
import socket
import threading
import time
from collections.abc import Iterator

from .proxy import in_thread

THERE, BACK = "there", "back"


class Link:
    """Passes each connection to `port` on to `target`, which may be changed at any time."""

    def __init__(self, target: int) -> None:
        self.target = target
        self.delay = 0.0  # seconds, for each piece
        self._flows = {THERE: threading.Event(), BACK: threading.Event()}
        self.connections = 0  # that it has passed on
        self._refusing = False
        self._sockets: set[socket.socket] = set()
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port: int = self._listener.getsockname()[1]
        self.heal()
        in_thread(self._accept)

    def close(self) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.cut()
        self.heal()

    def silence(self, *directions: str) -> None:
        """Holds back what flows that way, and tells nobody. It arrives once this has ended."""
        for direction in directions:
            self._flows[direction].clear()

    def cut(self) -> None:
        """Ends every connection, and each new one."""
        self._refusing = True
        for each in list(self._sockets):
            with contextlib.suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def heal(self) -> None:
        self._refusing, self.delay = False, 0
        for flow in self._flows.values():
            flow.set()

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                in_thread(self._serve, self._listener.accept()[0])

    @contextlib.contextmanager
    def _known(self, end: socket.socket) -> Iterator[socket.socket]:
        self._sockets.add(end)
        try:
            with end:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                yield end
        finally:
            self._sockets.discard(end)

    def _serve(self, client: socket.socket) -> None:
        with contextlib.suppress(OSError), self._known(client):
            with self._known(socket.create_connection(("127.0.0.1", self.target))) as server:
                if not self._refusing:
                    self.connections += 1
                    in_thread(self._pass, client, server, THERE)
                    self._pass(server, client, BACK)

    def _pass(self, source: socket.socket, sink: socket.socket, direction: str) -> None:
        with contextlib.suppress(OSError):
            while piece := source.recv(1 << 20):
                time.sleep(self.delay)
                self._flows[direction].wait()
                sink.sendall(piece)
        self._flows[direction].wait()
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)
