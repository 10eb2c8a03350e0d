"""One connection cannot make feedd work without bound, nor leave a request's length in doubt."""

import contextlib

import h2.events
import h2.settings
import hpack
import pytest

from harness import expect
from harness.wire import Http1, Http2

DATA, HEADERS, PRIORITY, RESET, SETTINGS, _, PING, GOAWAY, WINDOW_UPDATE, CONTINUATION = range(10)
END_STREAM, END_HEADERS = 1, 4
ENHANCE_YOUR_CALM = 11
GET = b"\x82\x86\x84\x01\x01a"  # of /, and POST is the same with another first byte
POST = b"\x83" + GET[1:]


def frame(kind, stream=0, payload=b"", flags=0):
    head = len(payload).to_bytes(3, "big") + bytes([kind, flags]) + stream.to_bytes(4, "big")
    return head + payload


def number(value):
    return value.to_bytes(4, "big")


def requests_followed_by(kind, payload, count):
    return b"".join(
        frame(HEADERS, stream, POST, END_HEADERS) + frame(kind, stream, payload)
        for stream in range(1, 2 * count, 2)
    )


def header_block(block):
    pieces = [block[at:][:16000] for at in range(0, len(block), 16000)]
    rest = (frame(CONTINUATION, 1, piece) for piece in pieces[1:])
    end = frame(CONTINUATION, 1, flags=END_HEADERS)
    return frame(HEADERS, 1, pieces[0], END_STREAM) + b"".join(rest) + end


OPEN = frame(HEADERS, 1, POST, END_HEADERS)
LARGE_FIELD = hpack.Encoder().encode([("x", "y" * 3000)], huffman=False)

# Each gives its frames for a count, with a count within the bound and one beyond it.
FLOODS = {
    "resets": (lambda n: requests_followed_by(RESET, number(8), n), 250, 600),
    "provoked resets": (lambda n: requests_followed_by(WINDOW_UPDATE, number(0), n), 250, 600),
    "data after a reset": (
        lambda n: requests_followed_by(RESET, number(8), 1) + frame(DATA, 1, b"x") * n,
        900,
        1500,
    ),
    "pings": (lambda n: frame(PING, 0, bytes(8)) * n, 900, 1500),
    "settings": (lambda n: frame(SETTINGS) * n, 900, 1500),
    "priorities": (lambda n: frame(PRIORITY, 1, bytes(5)) * n, 900, 1500),
    "window updates": (lambda n: frame(WINDOW_UPDATE, 0, number(1)) * n, 900, 1500),
    "unknown frames": (lambda n: frame(0xEE) * n, 900, 1500),
    "empty data": (lambda n: OPEN + frame(DATA, 1) * n, 900, 1500),
    "empty continuations": (
        lambda n: frame(HEADERS, 1, POST)
        + frame(CONTINUATION, 1) * n
        + frame(CONTINUATION, 1, flags=END_HEADERS),
        900,
        1500,
    ),
    "header bytes": (lambda n: header_block(GET + LARGE_FIELD * n), 40, 45),
    "header fields": (lambda n: header_block(GET + LARGE_FIELD + b"\xbe" * n), 200, 300),
    "lengths": (lambda n: frame(HEADERS, 1, POST + b"\x0f\x0d\x012" * n, END_HEADERS), 1, 2),
}


def farewell(stack, frames):
    """The code with which feedd ends a connection that sends these frames, or None."""
    with contextlib.closing(Http2(stack.port("api0"))) as wire:
        wire.send(frames + frame(PING, 0, b"the last"))
        with wire.socket.makefile("rb") as answers:
            while True:
                head = answers.read(9)
                payload = answers.read(int.from_bytes(head[:3], "big"))
                if head[3] == GOAWAY:
                    return int.from_bytes(payload[4:8], "big")
                if head[3] == PING and payload == b"the last":
                    return None


@pytest.mark.parametrize("frames, within, beyond", FLOODS.values(), ids=FLOODS)
def test_a_connection_over_a_bound_is_ended(stack, api, user, frames, within, beyond):
    metric = 'feedd_cut_connections_total{limit="frames"}'
    before = stack.metrics()[metric]
    assert farewell(stack, frames(within)) is None
    with contextlib.suppress(ConnectionResetError):  # for the frames that it has left unread
        assert farewell(stack, frames(beyond)) == ENHANCE_YOUR_CALM
    assert stack.metrics()[metric] == before + 1
    expect(api.get("/feed", user()), 200)
    assert "skipping frame" not in stack.log("api0")


def test_requests_that_are_answered_are_within_every_bound(stack):
    def whole(stream):
        return frame(HEADERS, stream, POST, END_HEADERS) + frame(DATA, stream, b"{}", END_STREAM)

    # Each is answered at once, with 404, and the reset of an answer costs what a ping does.
    streams = range(1, 4000, 2)
    assert farewell(stack, b"".join(whole(n) + frame(RESET, n, number(8)) for n in streams)) is None


@pytest.mark.parametrize("table_size", [0, 100, 4096])
def test_answers_pay_for_control_frames_and_keep_to_the_clients_table(stack, table_size):
    with contextlib.closing(Http2(stack.port("api0"))) as wire:
        wire.state.update_settings({h2.settings.SettingCodes.HEADER_TABLE_SIZE: table_size})
        for _ in range(300):
            for _ in range(6):
                wire.state.increment_flow_control_window(100)
            wire.ask("GET", "/healthz", {})
            events = []
            while not any(isinstance(event, h2.events.StreamEnded) for event in events):
                events += wire.state.receive_data(wire.socket.recv(65536))
                assert not any(isinstance(e, h2.events.ConnectionTerminated) for e in events)
            [answer] = [e for e in events if isinstance(e, h2.events.ResponseReceived)]
            assert (b"content-type", b"application/json") in answer.headers


@pytest.mark.parametrize(
    "lengths, body",
    [
        ({"Content-Length": "12", "content-length": "50"}, b'{"text":"a"}'),
        ({"Content-Length": "12", "content-length": "12"}, b'{"text":"a"}'),
        (
            {"Content-Length": "3", "Transfer-Encoding": "chunked"},
            b'c\r\n{"text":"a"}\r\n0\r\n\r\n',
        ),
    ],
)
def test_a_request_with_two_lengths_is_refused_with_what_follows(stack, api, user, lengths, body):
    name = user()
    with contextlib.closing(Http1(stack.port("api0"))) as wire:
        headers = {"Authorization": f"Bearer {stack.key}", **lengths}
        wire.ask("POST", f"/post?user={name}", headers, body + b"GET /healthz HTTP/1.1\r\n\r\n")
        answer = wire.read_to_end()
    assert answer.startswith(b"HTTP/1.1 400") and answer.count(b"HTTP/1.1") == 1
    assert b"Content-Length or one Transfer-Encoding" in answer and api.walk(name) == []
