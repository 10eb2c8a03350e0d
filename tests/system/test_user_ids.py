"""User ids are the app's own, and stay text wherever they go."""

import contextlib
import json
import re
import unicodedata

import pytest

from harness import eventually, invalid, segment
from harness.wire import Wire

VALID = [
    "42",
    "0",
    "007",
    "auth0|5f7c",
    "did:plc:ab12",
    "zoë@example.org",
    "123e4567-e89b-12d3-a456-426614174000",
    "a+b&c=d?e#f",
    "100%25",
    "%s%n",
    "o'hara\";--",
    "{a,b}\\",
    "NULL",
    "*",
    "a.>",
    "{00}:$1",
    "\u202eright-to-left\u2028",
    "...",
    "東京🙂",
    "é" * 64,
]
INVALID = ["a b", "a/b", "a\tb", "a\nb", "a\x00b", "a\x7fb", "a\x85b", "é" * 64 + "x"]


@pytest.mark.parametrize("name", VALID, ids=range(len(VALID)))
def test_a_valid_id_works_everywhere(stack, api, other_api, user, name):
    fan, idol = user("fan"), user("idol")
    post = api.post(name)
    api.follow(fan, name)
    api.follow(name, idol)

    assert post["author"] == other_api.profile(name)["id"] == name
    assert other_api.page(fan)["posts"] == [post]
    assert other_api.page(None, f"/users/{segment(name)}/posts")["posts"] == [post]
    assert other_api.users(f"/users/{fan}/following") == [name]
    assert other_api.users(f"/users/{idol}/followers") == [name]
    assert stack.client(stack.token(name)).page(None)["posts"] == [post]


def test_case_and_spelling_matter(api, user):
    stem = user()
    names = [stem + tail for tail in ["e", "E", "\u00e9", "e\u0301"]]
    posts = [api.post(name)["id"] for name in names]
    assert [api.walk(name) for name in names] == [[post] for post in posts]


def test_a_plus_in_a_path_is_a_plus(api, user):
    fan, idol = user(), user() + "+tag@example.org"
    api.request("PUT", f"/following/{idol}", fan)
    assert api.users(f"/users/{fan}/following") == [idol]


@pytest.mark.parametrize("name", [*INVALID, "", ".", ".."], ids=range(len(INVALID) + 3))
def test_an_invalid_id_cannot_act(api, name):
    invalid(api.get("/feed", name), "user")
    invalid(api.request("POST", "/post", name, json={"text": "hi"}), "user")


@pytest.mark.parametrize("name", INVALID, ids=range(len(INVALID)))
def test_an_invalid_id_cannot_be_followed(api, user, name):
    fan = user()
    invalid(api.request("PUT", f"/following/{segment(name)}", fan))
    assert api.profile(fan)["following"] == 0


def test_an_id_is_utf8(api, user):
    invalid(api.request("PUT", "/following/zo%EB", user()), "UTF-8")


def test_ids_and_text_reach_no_key_subject_metric_or_terminal(new_stack):
    stack = new_stack({"log.level": "debug"})
    name = "mark'\"{x}*.>%s%n\\$1;--\u202e\u2028"
    text = f"{name} \r\nPUB mark 0\r\n\r\n\x1b[2J\x9b2J"
    stack.api.follow("plain", "plainer")  # a route's series appear with its first request
    stack.api.post("plainer", "hello")
    stack.api.page("plain")
    stack.redis().flushall()
    stack.metrics()
    series = set(stack.metrics())

    with contextlib.closing(Wire(stack.port("nats0"))) as nats:
        heard = bytearray()

        def has_heard(words):
            heard.extend(nats.socket.recv(65536))
            return words in heard

        nats.send(b"CONNECT {}\r\nSUB feedd.> 1\r\nPING\r\n")
        eventually(lambda: has_heard(b"PONG"))
        stack.api.follow("fan", name)
        stack.api.page("fan")
        post = stack.api.post(name, text, key=name, data={text: text})
        eventually(lambda: has_heard(b"feedd.jobs"))
        stack.drain()
        nats.send(b"UNSUB 1\r\nPING\r\n")
        while heard.count(b"PONG") < 2:
            heard.extend(nats.socket.recv(65536))
    assert b"mark" not in heard
    assert (post["key"], post["data"]) == (name, {text: text})
    assert stack.api.page("fan")["posts"] == stack.api.page(name)["posts"] == [post]

    keys = stack.redis().keys()
    pattern = rb"feedd:[0-9a-f]{8}:(\{\w\w\}:[0-9a-f]{16}|openings)"
    assert len(keys) == 3 and all(re.fullmatch(pattern, key) for key in keys)
    assert set(stack.metrics()) == series

    invalid(stack.api.request("POST", "/post", name, json={text: 1}), "mark")
    bad_line = json.dumps({text: 1})
    outputs = [
        stack.log("api0"),
        stack.feedctl("explain", name).stdout,
        stack.feedctl("explain", name, "--json").stdout,
        stack.feedctl("import", "posts", "-", input=bad_line, check=False).stderr,
        stack.feedctl("config", "set", text, check=False).stderr,
    ]
    for output in outputs:
        assert "mark" in output and "\nPUB" not in output
        assert {c for c in output if unicodedata.category(c) in ("Cc", "Cf", "Zl")} == {"\n"}
    assert all(map(json.loads, outputs[0].splitlines()))
