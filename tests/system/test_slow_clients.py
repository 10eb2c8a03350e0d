"""Clients that stall cannot use up feedd's connections, descriptors or memory."""

import contextlib
import json
import os
import resource

import pytest

from harness import eventually, expect
from harness.wire import Http1, Http2, Wire

MIB = 1 << 20
LARGE_PAGE = "/users/author/posts?limit=100"


@pytest.fixture
def connect():
    with contextlib.ExitStack() as wires:
        yield lambda kind, port: wires.enter_context(contextlib.closing(kind(port)))


def cuts(stack, limit):
    return stack.metrics()[f'feedd_cut_connections_total{{limit="{limit}"}}']


def descriptors(stack):
    return len(os.listdir(f"/proc/{stack.pid('api0')}/fd"))


def still_open(wires):
    return sum(not wire.is_cut() for wire in wires)


def write_large_page(stack):
    """About 6 MB as JSON, which is more than the kernel takes off feedd's hands."""
    for _ in range(100):
        stack.api.post("author", "\x01" * 10000)


def send_half_a_body(wire, size):
    wire.ask("POST", "/post", {"content-length": str(2 * size)}, b" " * size)


def ask_for_large_page(stack, wire):
    wire.ask("GET", LARGE_PAGE, {"authorization": f"Bearer {stack.key}"})


def test_a_stalled_client_is_cut_off_and_an_idle_or_waiting_one_is_not(new_stack, connect):
    patient = {"api.timeout": "60s", "postgres.timeout": "60s"}
    stack = new_stack({"api.client_timeout": "2s", **patient}, pg=1, workers=0)
    port = stack.port("api0")
    write_large_page(stack)
    idle = [connect(kind, port) for kind in (Http1, Http2)]
    for wire in idle:
        wire.ask("GET", "/healthz", {})

    stalled = {"silent": connect(Wire, port), "trickling": connect(Http1, port)}
    stalled["trickling"].ask("GET", "/healthz", {})
    stalled["trickling"].send(b"GET /feed HTTP/1.1\r\nx: ")
    for kind in (Http1, Http2):
        stalled[f"{kind.__name__} body"] = sender = connect(kind, port)
        sender.ask("GET", "/healthz", {})
        send_half_a_body(sender, 100)
        stalled[f"{kind.__name__} reader"] = reader = connect(kind, port)
        ask_for_large_page(stack, reader)
    stalled["admin"] = connect(Wire, stack.port("api0-admin"))

    def all_are_cut():
        stalled["trickling"].send(b"x")
        return still_open(stalled.values()) == 0

    eventually(all_are_cut)

    with contextlib.closing(stack.connect()) as blocker:
        blocker.cursor().execute("LOCK TABLE posts")
        waiting = connect(Http1, port)
        headers = {"authorization": f"Bearer {stack.key}", "connection": "close"}
        waiting.ask("POST", "/post?user=a", {**headers, "content-length": "12"}, b'{"text":"a"}')
        eventually(connect(Wire, port).is_cut)
    assert waiting.read_to_end().startswith(b"HTTP/1.1 201")
    assert still_open(idle) == 2
    assert cuts(stack, "time") == len(stalled) + 1


def test_stalled_clients_share_a_bounded_memory(new_stack, connect):
    stack = new_stack({"limits.client_memory": "16MB", "api.client_timeout": "2m"}, workers=0)
    port = stack.port("api0")
    write_large_page(stack)
    modest = connect(Http1, port)
    send_half_a_body(modest, 100)

    for kind in (Http1, Http2):
        senders = [connect(kind, port) for _ in range(48)]
        for wire in senders:
            send_half_a_body(wire, MIB // 2)
        eventually(lambda: still_open(senders) < 32)
        assert still_open(senders) > 0
        for wire in senders:
            wire.close()

        readers = [connect(kind, port) for _ in range(6)]
        for wire in readers:
            ask_for_large_page(stack, wire)
        eventually(lambda: still_open(readers) <= 2)
        for wire in readers:
            wire.close()

    greedy = connect(Http2, port)
    for _ in range(20):
        ask_for_large_page(stack, greedy)
    eventually(greedy.is_cut)

    assert not modest.is_cut() and cuts(stack, "memory") > 0
    for _ in range(4):
        assert len(expect(stack.api.get(LARGE_PAGE), 200)["posts"]) == 100


def test_quiet_connections_make_way_for_new_ones(new_stack, connect):
    stack = new_stack({"limits.connections": 20, "api.client_timeout": "2m"}, workers=0)
    quiet = [connect(Wire, stack.port("api0")) for _ in range(50)]
    admin = [connect(Wire, stack.port("api0-admin")) for _ in range(50)]

    post = stack.api.post("alice")
    assert stack.api.page("alice")["posts"] == [post]
    eventually(lambda: still_open(quiet) == 19)
    assert still_open(quiet[-19:]) == 19
    assert cuts(stack, "count") >= 31 + 19
    assert still_open(admin) <= 32


def test_without_descriptors_it_closes_quiet_connections_and_goes_on(new_stack, connect):
    stack = new_stack({"api.client_timeout": "2m"}, workers=0)
    post = stack.api.post("alice")
    assert stack.api.page("alice")["posts"] == [post]
    most = descriptors(stack) + 20
    resource.prlimit(stack.pid("api0"), resource.RLIMIT_NOFILE, (most, most))

    quiet = [connect(Wire, stack.port("api0")) for _ in range(30)]
    assert stack.client(stack.key).page("alice")["posts"] == [post]
    assert quiet[0].is_cut()
    assert 1 <= stack.log("api0").count("Too many open files") <= 3


def test_clients_get_half_of_the_descriptors_at_most(new_stack, connect):
    stack = new_stack({"api.client_timeout": "2m"}, workers=0)
    stack.stop("api0")
    stack.tool(
        "start", "api0", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 300))
    )
    quiet = [connect(Wire, stack.port("api0")) for _ in range(200)]
    stack.client(stack.key).post("alice")
    eventually(lambda: still_open(quiet) == 149)

    entries = [json.loads(line) for line in stack.log("api0").splitlines()]
    assert "150" in [entry.get("connections") for entry in entries]
