"""Clients that can stop halfway, or send what a library would refuse to."""

import contextlib
import select
import socket

import h2.config
import h2.connection


class Wire:
    """A TCP connection to a local port, with little room for what it does not read."""

    def __init__(self, port: int) -> None:
        self.socket = socket.socket()
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        self.socket.settimeout(30)
        self.socket.connect(("127.0.0.1", port))

    def close(self) -> None:
        self.socket.close()

    def send(self, data: bytes) -> None:
        """Sends as much as feedd takes before it closes the connection."""
        with contextlib.suppress(ConnectionError):
            self.socket.sendall(data)

    def read_to_end(self) -> bytes:
        parts = []
        with contextlib.suppress(ConnectionError):
            while part := self.socket.recv(65536):
                parts.append(part)
        return b"".join(parts)

    def is_cut(self) -> bool:
        """Whether feedd has closed it. This reads nothing."""
        poll = select.poll()
        poll.register(self.socket, select.POLLRDHUP)
        return bool(poll.poll(0))


class Http1(Wire):
    def ask(self, method: str, path: str, headers: dict[str, str], body: bytes = b"") -> None:
        lines = [f"{method} {path} HTTP/1.1", *map(": ".join, headers.items()), "", ""]
        self.send("\r\n".join(lines).encode("latin-1") + body)


class Http2(Wire):
    def __init__(self, port: int) -> None:
        super().__init__(port)
        self.state = h2.connection.H2Connection(h2.config.H2Configuration(client_side=True))
        self.state.initiate_connection()
        self.send(self.state.data_to_send())

    def ask(self, method: str, path: str, headers: dict[str, str], body: bytes = b"") -> None:
        """A request with a body is left open. The body ignores flow control, as h2o does."""
        stream = self.state.get_next_available_stream_id()
        target = {":method": method, ":scheme": "http", ":authority": "feedd", ":path": path}
        self.state.send_headers(stream, list({**target, **headers}.items()), end_stream=not body)
        self.send(self.state.data_to_send())
        for start in range(0, len(body), 16384):
            self.send_frame(0, stream, body[start:][:16384])

    def send_frame(self, kind: int, stream: int, payload: bytes) -> None:
        header = len(payload).to_bytes(3, "big") + bytes([kind, 0]) + stream.to_bytes(4, "big")
        self.send(header + payload)
