"""feedctl verify and explain."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import run

FLOOR_OFFSET = 24
HEADER_SIZE = 96


def timeline_key(stack, name):
    [(number,)] = stack.sql_all("SELECT number FROM users WHERE name = %s", name)
    return stack.timeline_key(number)


def lose_from_timeline(stack, name, post):
    redis, key = stack.redis(), timeline_key(stack, name)
    timeline, packed = redis.get(key), int(post).to_bytes(8, "big")
    header, posts = timeline[:HEADER_SIZE], timeline[HEADER_SIZE:]
    assert packed in posts
    redis.set(key, header + posts.replace(packed, b""), keepttl=True)


def verify(stack, *arguments):
    result = stack.feedctl("verify", "--json", *arguments, check=False)
    assert result.stdout, result.stderr
    return result.returncode, json.loads(result.stdout)


@pytest.fixture
def feed(stack, api, user, celebrity):
    """A reader with a warm timeline, and the pushed posts in it, newest first."""
    reader, author, muted = user("zoë&x=%+#?"), user("author"), user("muted")
    api.follow(reader, author, muted, celebrity)
    api.mute(reader, muted)
    api.page(reader)
    for writer in reader, muted, celebrity:
        api.post(writer)
    posts = api.post_many(author, 5)
    api.delete(author, posts.pop())
    stack.drain()
    return reader, posts


def test_verify_finds_a_damaged_timeline_and_repair_mends_it(stack, api, feed):
    reader, posts = feed
    whole = api.walk(reader)
    assert verify(stack, reader) == (
        0,
        {"checked": 1, "exact": 1, "different": 0, "changing": 0, "feeds": []},
    )

    lose_from_timeline(stack, reader, posts[1])
    result = stack.feedctl("verify", reader, check=False)
    assert result.returncode == 1
    assert f"{reader}: different\n  1 missing: {posts[1]}\n" in result.stdout
    assert verify(stack, reader, "--depth", 1)[0] == 0
    assert posts[1] not in api.walk(reader)

    status, report = verify(stack, reader, "--repair")
    assert status == 0
    assert report["feeds"] == [
        {"user": reader, "outcome": "repaired", "missing": [posts[1]], "extra": [], "misplaced": []}
    ]
    assert api.walk(reader) == whole


def test_verify_finds_a_timeline_that_claims_to_be_complete(stack, api, user):
    reader = user("reader")
    api.page(reader)
    posts = api.post_many(reader, 26)
    stack.drain()
    assert verify(stack, reader)[0] == 0

    stack.redis().setrange(timeline_key(stack, reader), FLOOR_OFFSET, bytes(8))
    status, report = verify(stack, reader)
    assert (status, report["feeds"][0]["missing"]) == (1, posts[-6:])
    assert verify(stack, reader, "--repair")[0] == 0
    assert api.walk(reader) == posts


def test_verify_samples_timelines_and_fails_on_what_repair_cannot_mend(new_stack):
    stack = new_stack()
    assert verify(stack)[1]["checked"] == 0
    for reader in "a", "b", "c":
        stack.api.follow(reader, f"{reader}-author")
    posts = stack.api.post_many("b-author", 105)
    stack.drain()
    for reader in "a", "b", "c", "stranger":
        stack.api.page(reader)
    assert verify(stack)[1]["exact"] == 3
    assert verify(stack, "--sample", 2)[1]["checked"] <= 2

    stack.sql_all("DELETE FROM posts WHERE id = %s", posts[-1])
    stack.restart("api0")
    status, report = verify(stack, "--repair")
    assert (status, report["exact"]) == (1, 2)
    [damaged] = report["feeds"]
    assert (damaged["user"], damaged["outcome"]) == ("b", "different")
    assert damaged["missing"] == posts[-1:]

    stack.stop("api0")
    for command in ["verify"], ["explain", "a"]:
        assert "no API process is running" in stack.feedctl(*command, check=False).stderr


def test_verify_and_explain_take_any_feed(new_stack):
    stack = new_stack()
    api = stack.api
    api.put("ann", "/lists/l/members/ann")
    listed = api.post("ann", topics=["C/C++"])["id"]
    grouped = api.post("ann", group=api.make_group("g", "ann"))["id"]
    feeds = dict.fromkeys(["/feed/public", "/topics/#c/c++/posts", "/lists/l/posts"], listed)
    feeds["/groups/g/posts"] = grouped
    stack.drain()
    for path in feeds:
        assert verify(stack, "ann", "--feed", path)[1]["exact"] == 1
    said = stack.feedctl("explain", "ann", "--feed", "/feed/public", "--post", grouped).stdout
    assert "in that feed" in said and "not_in_feed" in said

    stack.sql_all("DELETE FROM posts")
    stack.restart("api0")
    for path, post in feeds.items():
        assert verify(stack, "ann", "--feed", path)[1]["feeds"][0]["missing"] == [post]
    for arguments in ["ann", "--feed", "/topics/posts"], ["--feed", "/feed/public"]:
        assert "--feed" in stack.feedctl("verify", *arguments, check=False).stderr


def test_verify_raises_no_alarm_while_writes_go_on(stack, api, user, celebrity):
    steady, fickle, author = user("steady"), user("fickle"), user("author")
    api.follow(steady, author, celebrity)
    api.post_many(author, 3)
    stop = threading.Event()

    def post_and_delete(client, writer):
        client.post(writer)
        client.delete(writer, client.walk(writer)[-1])

    def follow_and_unfollow(client, followee):
        client.follow(fickle, followee)
        client.unfollow(fickle, followee)

    def repeat(step, name):
        with api.clone() as client:
            while not stop.is_set():
                step(client, name)

    steps = [(post_and_delete, author), (post_and_delete, celebrity), (follow_and_unfollow, author)]
    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(repeat, *step) for step in steps]
        try:
            for _ in range(10):
                status, report = verify(stack, steady, fickle, author)
                assert (status, report["different"]) == (0, 0), report
        finally:
            stop.set()
    for writer in writers:
        writer.result()


def test_verify_trusts_only_the_configured_certificate(new_stack, tmp_path):
    for name in "own", "other":
        files = ["-keyout", tmp_path / f"{name}.key", "-out", tmp_path / f"{name}.pem"]
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
        run("openssl", "req", "-x509", "-subj", "/CN=feed.example", *key, *files)
    stack = new_stack(
        {"api.tls_certificate": tmp_path / "own.pem", "api.tls_key": tmp_path / "own.key"}
    )
    assert verify(stack, "reader")[1]["exact"] == 1

    other = {"FEEDD_API_TLS_CERTIFICATE": str(tmp_path / "other.pem")}
    result = stack.feedctl("verify", "reader", env=other, check=False)
    assert result.returncode == 1
    assert "public key does not match" in result.stderr


def test_explain_names_the_origin_of_each_post(stack, api, user, celebrity):
    reader, author = user("reader"), user("author\u202e")
    api.follow(reader, author, celebrity)
    api.page(reader)
    pushed, pulled = api.post(author)["id"], api.post(celebrity)["id"]
    stack.drain()

    report = stack.feedctl_json("explain", reader)
    origins = {post["id"]: (post["author"], post["origin"]) for post in report["posts"]}
    assert origins == {pushed: (author, "timeline"), pulled: (celebrity, "pulled")}
    assert (report["cost"]["redis_round_trips"], report["cost"]["index_reads"]) == (1, 0)
    text = stack.feedctl("explain", reader).stdout
    assert f"pulled    {celebrity}\n" in text
    assert "timeline  author\\u202e-" in text

    api.post_many(author, 40)
    stack.drain()
    posts = stack.feedctl_json("explain", reader, "--limit", 100)["posts"]
    assert (len(posts), posts[-1]["origin"]) == (42, "index")
