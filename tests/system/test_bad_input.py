"""A bad request gets a 4xx that names its cause, on every route, and leaves nothing behind."""

import base64
import contextlib
import ctypes
import itertools
import json
import struct

import pytest

from harness import eventually, expect, invalid, problem
from harness.routes import GUARDED_ROUTES, NO_BYTES, is_the_apps, is_the_moderators, stored
from harness.wire import Http1, Http2

# These are as they stand in a URL.
NEVER_VALID = ["a%20b", "a%2Fb", "a%0Ab", "%ff", "%c2%9b", "9" * 300]
BAD_PARAMETERS = {
    "limit": ["", "0", "101", "-1", "1.5", "1e1", "ten"],
    "cursor": ["", "null", "AAAA"],
    "since": ["", "null", "1785834712657297409"],
    "ids": ["", "1,", "1,,2", "-1", str(2**63)],
    "id": ["", ".."],
    "explain": ["", "yes"],
    "exclude": ["", "likes", "replies,"],
    "with": ["", "liked,,reposted"],
    "order": ["", "TOP"],
    "viewer": ["", "bob"],
    "feed": ["", "feed", "/bookmarks", "/feed?limit=1", "/topics/%2500/posts"],
    "types": ["", "like,"],
    "state": ["", "shut"],
    "role": ["", "king"],
    "group": [""],
    "about": [""],
    "after": ["", "-1"],
    "presence": [""],
    "watch": ["", "1,"],
    "seconds": ["", "0"],
    "base": ["", "0"],
    "version": ["", "0"],
    "thumbnail": ["", "yes"],
    "colour": ["red"],
}
BAD_BODIES = {b"hello": "JSON", b"[]": "object", b'{"colour": 1}': "colour", b"{\xff}": "JSON"}


@pytest.fixture
def stack(social_stack):
    return social_stack


@pytest.fixture(autouse=True)
def nothing_is_stored(stack, post):
    before = stored(stack)
    yield
    assert stored(stack) == before


@pytest.fixture
def post(api, user):
    return api.post(user(), key="k")


@pytest.mark.parametrize("route", GUARDED_ROUTES, ids=str)
def test_every_part_of_a_request_is_checked(api, user, post, route):
    named = post["author"] if route.pattern.startswith("users/") else user()
    blanks = {"post": post["id"], "key": "k", "user": named, "reply": post["id"]}
    blanks |= {"name": "a", "phrase": "a", "kind": "heart", "notification": "1", "report": "1"}
    blanks |= {"conversation": "1", "seq": "1"}
    blanks |= {"hash": NO_BYTES, "file": "1", "version": "1", "code": "a"}
    query = {} if is_the_apps(route) or is_the_moderators(route) else {"user": post["author"]}
    query |= route.query(post["id"], named)

    def send(path=route.path(**blanks), tail="", content=None, **changes):
        pairs = "&".join(f"{name}={value}" for name, value in {**query, **changes}.items())
        body = {"content": content} if content else {"json": route.body(post["id"])}
        return api.request(route.method, f"{path}?{pairs}{tail}", **body)

    for blank, value in itertools.product(route.blanks(), [*NEVER_VALID, "%2e%2e", "a%00"]):
        if blank == "phrase" and value in ("a%20b", "a%2Fb", "%2e%2e"):
            continue
        invalid(send(route.path(**{**blanks, blank: value})), "path")
    bad_users = {} if is_the_apps(route) else {"user": [""]}
    for name, values in {**bad_users, **BAD_PARAMETERS}.items():
        for value in [*values, *NEVER_VALID[2:4], NEVER_VALID[-1], "a%00"]:
            invalid(send(**{name: value}), name)
    if not is_the_apps(route):
        invalid(send(tail="&user=b", user=post["author"]), "more than once")
    invalid(send(tail="&id=a" * 129), "parameters")
    invalid(send(tail="&" * 49 * 1024), "URL")

    is_large = route.pattern == "chunks/{}" or str(route) == "POST /files"
    problem(send(content=b" " * (1 + (4 << 20 if is_large else 65536))), 413, "too_large", "body")
    if route.method != "GET" and route.pattern != "chunks/{}":
        for body, naming in BAD_BODIES.items():
            invalid(send(content=body), naming)


def test_a_cursor_that_is_damaged_or_of_another_kind_is_refused(api, post):
    author = post["author"]
    page = api.page(author, limit=1)
    newer = page["newer"]
    for damaged in [newer[:-1], newer + "A", newer + "=", newer[::-1], newer.swapcase()]:
        invalid(api.get("/feed", author, since=damaged), "since")
    invalid(api.get("/feed", author, cursor=newer), "cursor")
    invalid(api.get("/mutes", author, cursor=newer), "cursor")
    invalid(api.get("/feed", author, since=forge(2, 5, 5)), "since")
    invalid(api.get("/feed", author, cursor=forge(2, 5, 5), since=newer), "combined")


def forge(kind, *numbers):
    checksum = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
    checksum.restype = ctypes.c_uint64
    packed = struct.pack(f">B{len(numbers)}q", kind, *numbers)
    packed += checksum(packed, ctypes.c_size_t(len(packed))).to_bytes(8, "little")[:3]
    return base64.urlsafe_b64encode(packed).decode().rstrip("=")


def test_a_forged_cursor_shows_nothing_more_and_breaks_nothing(api, user, post):
    reader, most = user(), 2**63 - 1
    extremes = [-most - 1, 0, 1, most]
    for first, second in itertools.product(extremes, repeat=2):
        assert api.page(reader, "/mutes", cursor=forge(4, first, second))["users"] == []
        for parameter, cursor, valid in [
            ("since", forge(1, first), first >= 0),
            ("cursor", forge(2, first, second), first > 0 and second >= 0),
            ("cursor", forge(3, first, 0, second), first > 0 and second >= 0),
        ]:
            for path in ["/feed", f"/users/{reader}/posts"]:
                response = api.get(path, reader, **{parameter: cursor})
                if valid:
                    assert expect(response, 200)["posts"] == []
                else:
                    invalid(response, parameter)


BAD_HEADS = {
    "two tokens": ("/post", {"Authorization": "Bearer x"}, 400, "authorization"),
    "two retry keys": ("/post", {"Idempotency-Key": "a", "idempotency-key": "b"}, 400, "twice"),
    "retry key not ASCII": ("/post", {"idempotency-key": "\xe9"}, 400, "Idempotency-Key"),
    "compressed": ("/post", {"content-encoding": "gzip"}, 400, "Content-Encoding"),
    "half an escape": ("/post%4", {}, 400, "hex digits"),
    "not a path": ("*", {}, 400, "not a path"),
    "length not a number": ("/post", {"content-length": "-1"}, 400, "content-length"),
    "length of a gigabyte": ("/post", {"content-length": str(1 << 30)}, 413, "too large"),
    "unknown framing": ("/post", {"transfer-encoding": "gzip"}, 400, "transfer-encoding"),
    "broken chunks": ("/post", {"transfer-encoding": "chunked"}, 400, "chunked"),
    "unknown expectation": ("/post", {"expect": "miracles"}, 417, "expectation"),
    "a NUL": ("/post", {"x": "a\0b"}, 400, "Bad Request"),
    "too many": ("/post", {f"x{n}": "y" for n in range(101)}, 400, "Bad Request"),
}


def test_a_bad_head_is_refused(stack, user):
    usual = {"authorization": f"Bearer {stack.key}", "content-length": "12", "connection": "close"}
    for case, (path, headers, status, naming) in BAD_HEADS.items():
        with contextlib.closing(Http1(stack.port("api0"))) as wire:
            wire.ask("POST", f"{path}?user={user()}", {**usual, **headers}, b'{"text":"a"}')
            answer = wire.read_to_end().decode()
        assert answer.startswith(f"HTTP/1.1 {status} ") and naming in answer, (case, answer)


def test_an_endless_body_is_not_kept(stack):
    with contextlib.closing(Http1(stack.port("api0"))) as wire:
        chunks = (b"4000\r\n" + b" " * 0x4000 + b"\r\n") * 384  # past the largest that is taken
        wire.ask("POST", "/post", {"transfer-encoding": "chunked"}, chunks)
        eventually(wire.is_cut)


def test_an_unknown_frame_stays_out_of_the_log(stack):
    with contextlib.closing(Http2(stack.port("api0"))) as wire:
        wire.send_frame(16, 0, b"\0\0\0\1u=1")  # PRIORITY_UPDATE, which browsers send
        wire.ask("GET", "/healthz", {})
        answer = b""
        while b"alive" not in answer:
            answer += (part := wire.socket.recv(4096))
            assert part
    assert all(map(json.loads, stack.log("api0").splitlines()))
