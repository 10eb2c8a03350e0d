"""Making a post and reading it back."""

import ctypes
import json
import random
import re
from datetime import datetime, timedelta, timezone

import pytest

from harness import at_once, expect, ids, invalid, not_found, problem

KIB = 1024


def send(api, author, body):
    content = body.encode() if isinstance(body, str) else body
    headers = {"Content-Type": "application/json"}
    return api.request("POST", "/post", author, content=content, headers=headers)


def nested(depth):
    return {"a": nested(depth - 1)} if depth > 1 else {}


def test_a_post_has_the_documented_shape(api, other_api, user):
    author = user()
    response = api.request("POST", "/post", author, json={"text": "hi", "data": {"n": 1}})
    post = expect(response, 201)

    assert response.headers["content-type"].startswith("application/json")
    assert post == {
        "id": post["id"],
        "author": author,
        "text": "hi",
        "data": {"n": 1},
        "created_at": post["created_at"],
        "counts": {"likes": 0, "replies": 0, "reposts": 0},
    }
    assert isinstance(post["id"], str) and 0 < int(post["id"]) < 2**63
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", post["created_at"])
    age = datetime.now(timezone.utc) - datetime.fromisoformat(post["created_at"])
    assert abs(age) < timedelta(minutes=5)
    assert expect(other_api.get(f"/post/{post['id']}"), 200) == post


def test_either_text_or_data_is_enough(api, user):
    assert api.post(user(), "only text")["data"] == {}
    assert api.post(user(), None, data={"only": "data"})["text"] == ""


def test_an_authors_ids_rise(api, user):
    numbers = [int(post_id) for post_id in api.post_many(user(), 10)]
    assert numbers == sorted(set(numbers), reverse=True)


def test_a_post_is_stored_whole_on_its_authors_server_in_the_shard_of_its_id(stack, api, user):
    checksum = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
    checksum.restype = ctypes.c_uint64

    def shard_of(post):
        return checksum(post.to_bytes(8, "big"), 8) % 256

    numbers = [0, 2**63 - 1, *(random.Random(n).getrandbits(63) for n in range(2000))]
    found = stack.sql("pg0", "SELECT shard_of_post(n) FROM unnest(%s::int8[]) AS n", numbers)
    assert [shard for shard, in found] == [shard_of(number) for number in numbers]

    posts = [int(post) for post in api.post_many(user(), 40)]
    query = "SELECT id, posts.shard FROM posts JOIN author_posts USING (id) WHERE id = ANY (%s)"
    assert dict(stack.sql_all(query, posts)) == {post: shard_of(post) for post in posts}
    assert len(set(map(shard_of, posts))) > 20


def test_concurrent_posts_each_get_their_own_id_and_body(stack, api, user):
    author = user()
    posts = at_once(24, stack.apis, lambda client, n: client.post(author, f"number {n}"))

    assert [post["text"] for post in posts] == [f"number {n}" for n in range(24)]
    newest_first = sorted(posts, key=lambda post: -int(post["id"]))
    assert api.page(author, limit=100)["posts"] == newest_first
    assert api.profile(author)["posts"] == 24


TEXTS = {
    "scripts": "Zoë, 東京, שלום, 👩‍👩‍👧",
    "unnormalized": "e\u0301 is not \u00e9",
    "controls": "".join(map(chr, range(1, 32))) + "\x7f\u2028\u2029",
    "spaces": "  before and after \r\n",
    "escapes": r'"quoted" \ \\ \n \u0000 /',
    "sql": "'); DROP TABLE posts; -- $1 {a,b} NULL",
    "formats": "%s %n %00 ${HOME} <script>",
    "bom": "\ufeffstarts with a BOM",
    "last code point": "\U0010ffff\uffff",
    "largest": "é" * (8 * KIB),
}


@pytest.mark.parametrize("text", TEXTS.values(), ids=TEXTS)
def test_text_comes_back_byte_for_byte(api, other_api, user, text):
    author = user()
    post = expect(send(api, author, json.dumps({"text": text}, ensure_ascii=False)), 201)
    assert post["text"] == text
    assert other_api.page(author)["posts"] == [post]


DATA = {
    "every type": {"s": "é", "i": -3, "r": 0.5, "t": True, "n": None, "a": [1, [], {}], "o": {}},
    "64-bit integers": {"most": 2**63 - 1, "least": -(2**63), "odd": 2**53 + 1},
    "doubles": {"tenth": 0.1, "sum": 0.1 + 0.2, "huge": 1.7976931348623157e308, "tiny": 5e-324},
    "odd keys": {"": 1, " ": 2, '"': 3, "id": "mine", "東": 4},
    "deepest": nested(32),
    "largest": {"k": "x" * (16 * KIB - len('{"k":""}'))},
    "largest, of reals": {"k": [0.1] * 4093 + [0.25]},
}


@pytest.mark.parametrize("data", DATA.values(), ids=DATA)
def test_data_comes_back_equal(api, other_api, user, data):
    author = user()
    post = api.post(author, data=data)
    assert post["data"] == data
    assert other_api.page(author)["posts"] == [post]


BAD_BODIES = {
    "empty": ("", ""),
    "not JSON": ("text=hello", "JSON"),
    "cut short": ('{"text": "hel', "JSON"),
    "trailing text": ('{"text": "a"} {"text": "b"}', "JSON"),
    "an array": ('["text"]', "object"),
    "no content": ("{}", "text"),
    "only a key": ('{"key": "k"}', "text"),
    "unknown field": ('{"text": "a", "titel": "b"}', "titel"),
    "text a number": ('{"text": 5}', "text"),
    "data an array": ('{"data": [1]}', "data"),
    "data a string": ('{"data": "{}"}', "data"),
    "NUL in text": (r'{"text": "a\u0000b"}', "0000"),
    "NUL in data": (r'{"data": {"k": "a\u0000b"}}', "0000"),
    "NUL in a key": (r'{"data": {"a\u0000b": 1}}', ""),
    "repeated field": ('{"text": "a", "text": "b"}', "text"),
    "repeated key in data": ('{"data": {"twice": 1, "twice": 2}}', "twice"),
    "integer past 64 bits": ('{"data": {"n": 9223372036854775808}}', "integer"),
    "real past a double": ('{"data": {"n": 1e999}}', ""),
    "lone surrogate": (r'{"text": "\ud800"}', ""),
    "Latin-1": (b'{"text": "Zo\xeb"}', ""),
    "too deep": (json.dumps({"data": nested(33)}), "data"),
    "far too deep": ('{"data": {"a": ' + "[" * 20_000 + "]" * 20_000 + "}}", ""),
}


@pytest.mark.parametrize("body, naming", BAD_BODIES.values(), ids=BAD_BODIES)
def test_a_bad_body_is_refused_with_its_cause(api, user, body, naming):
    author = user()
    invalid(send(api, author, body), naming)
    assert api.walk(author) == []


@pytest.mark.parametrize(
    "field, value",
    [
        ("text", "é" * (8 * KIB) + "x"),
        ("data", {"k": "x" * (16 * KIB + 1 - len('{"k":""}'))}),
        ("data", {"k": [0.1] * 4093 + [0.125]}),
    ],
    ids=["text", "data", "reals"],
)
def test_a_field_past_16_kib_is_too_large(api, user, field, value):
    problem(api.request("POST", "/post", user(), json={field: value}), 413, "too_large", field)


@pytest.mark.parametrize("http2", [True, False], ids=["HTTP/2", "HTTP/1.1"])
def test_a_request_past_64_kib_is_too_large(stack, user, http2):
    client = stack.client(stack.key, http2=http2, http1=not http2)
    body = '{"text": "padded"}'
    expect(send(client, user(), body.ljust(64 * KIB)), 201)
    problem(send(client, user(), body.ljust(64 * KIB + 1)), 413, "too_large")
    problem(send(client, user(), body.ljust(512 * KIB)), 413, "too_large")


def test_a_body_is_json_whatever_its_content_type_says(api, user):
    curls_default = {"Content-Type": "application/x-www-form-urlencoded"}
    response = api.request("POST", "/post", user(), content='{"text":"a"}', headers=curls_default)
    assert expect(response, 201)["text"] == "a"


def test_an_unknown_post_is_not_found(api):
    not_found(api.get("/post/1"))
    not_found(api.get(f"/post/{2**63 - 1}"))


@pytest.mark.parametrize("post_id", ["abc", "-1", "1.5", "12x", str(2**63), "9" * 40])
def test_a_malformed_id_is_the_callers_mistake(api, post_id):
    assert api.get(f"/post/{post_id}").status_code in (400, 404)


def test_several_posts_come_in_one_request(api, other_api, user):
    posts = [api.post(user(), f"post {n}") for n in range(6)]
    gone = posts.pop(2)
    api.delete(None, gone["id"])

    wanted = [posts[0]["id"], gone["id"], "12345", *ids(posts[1:])]
    assert expect(other_api.get("/posts", ids=",".join(wanted)), 200) == {"posts": posts}


def test_posts_takes_up_to_100_ids(api, user):
    post = api.post(user())
    hundred = [post["id"], *map(str, range(1, 100))]
    assert expect(api.get("/posts", ids=",".join(hundred)), 200) == {"posts": [post]}
    invalid(api.get("/posts", ids=",".join([*hundred, "100"])), "ids")
    invalid(api.get("/posts", ids="1,two"), "ids")
    invalid(api.get("/posts"), "ids")
