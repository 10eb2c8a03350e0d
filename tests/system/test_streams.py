"""The live feed."""

import contextlib
import http.server
import json
import os
import queue
import subprocess
import threading
import time

import pytest

from harness import eventually, invalid, problem
from harness.events import Listener
from harness.scene import Scene
from harness.tokens import sign
from harness.wire import Http1, Http2

ORIGIN = "https://app.example"


@pytest.mark.parametrize("http2", [True, False], ids=["HTTP/2", "HTTP/1.1"])
def test_posts_edits_and_deletions_arrive(stack, api, http2):
    scene = Scene(stack)
    scene.post(scene.ann)
    stack.drain()
    client = stack.client(stack.key, 1, http2=http2, http1=not http2)
    with Listener(client, scene.reader) as stream:
        api.post(scene.user("stranger"))
        for author in scene.ann, scene.star, scene.reader:
            post = api.post(author, "two\nlines\r\n\ndata: here")
            assert stream.next() == ("post", post)
            edited = api.edit(author, post["id"], text="edited")
            assert stream.next() == ("edit", edited)
            api.delete(author, post["id"])
            assert stream.next() == ("delete", {"id": post["id"]})


def test_an_edit_of_an_excluded_post_is_no_deletion(stack, api):
    scene = Scene(stack)
    reply = api.post(scene.ann, reply_to=scene.post(scene.bob)[0])["id"]
    stack.drain()
    with Listener(api, scene.reader, exclude="replies") as stream:
        edited = api.edit(scene.ann, reply, text="edited")
        assert stream.next() == ("edit", edited)


def test_a_repost_changes_with_its_original(stack, api, user):
    scene, original = Scene(stack), api.post(user())["id"]
    with Listener(api, scene.reader) as stream:
        repost = api.repost(scene.ann, original)["id"]
        assert stream.next().data["original"]["id"] == original
        api.edit(None, original, text="edited")
        assert stream.next().data["original"]["text"] == "edited"
        api.edit(None, original, hidden=True)
        assert stream.next() == ("delete", {"id": repost})


def test_it_follows_the_readers_relations(stack, api, other_api, user):
    scene, newcomer = Scene(stack), user()
    with Listener(other_api, scene.reader, exclude="replies") as stream:
        api.follow(scene.reader, newcomer)
        [first] = scene.post(newcomer)
        assert stream.until(first) == []
        api.unfollow(scene.reader, scene.ann)
        api.mute(scene.reader, scene.star)
        api.block(newcomer, scene.reader)
        for author in scene.ann, scene.star, newcomer:
            scene.post(author)
        api.post(scene.bob, reply_to=scene.post(scene.ann)[0])
        api.edit(newcomer, first, text="unseen")
        stack.drain()
        events = stream.until(scene.post(scene.bob)[0])
    assert {event.name for event in events} == {"retract"}
    assert {event.data["user"] for event in events} == {scene.ann, scene.star, newcomer}


def test_it_resumes_on_another_process_with_no_gap(new_stack):
    """The pushed post is older than the pulled one, and is delivered after the stream ends."""
    stack = new_stack({"api.heartbeat": "100ms"}, api=2).without_fsync()
    api, scene = stack.api, Scene(stack)
    oldest = api.page(scene.reader)["newer"]
    edited, deleted = scene.post(scene.ann, 2)
    stack.drain()
    with stack.stopped("worker0"), Listener(api, scene.reader) as stream:
        [late], [pulled] = scene.post(scene.ann), scene.post(scene.star)
        assert stream.until(pulled) == []
    missed = scene.post(scene.bob, 80)
    api.edit(scene.ann, edited, text="edited")
    api.delete(scene.ann, deleted)
    stack.drain()

    with Listener(stack.apis[1], scene.reader, stream.last_id) as stream:
        changes = {(event.name, event.post) for event in [stream.next(), stream.next()]}
        assert changes == {("edit", edited), ("delete", deleted)}
        assert stream.posts_until(missed[40]) == [late, pulled, *missed[:40:-1]]
    with Listener(api, scene.reader, stream.last_id) as stream:
        assert stream.posts_until(missed[0]) == missed[39:0:-1]
        assert [stream.read() for _ in range(5)] == [None] * 5

    with Listener(api, scene.reader, since=api.page(scene.reader, limit=1)["newer"]) as stream:
        assert stream.until(scene.post(scene.bob)[0]) == []
    stack.sql_all("UPDATE server SET log_floor = %s", int(edited))
    with Listener(api, scene.reader, oldest) as stream:
        assert stream.next() == ("refresh", {})


def test_it_outlives_redis_and_nats_and_ends_with_its_process(new_stack):
    stack = new_stack()
    scene = Scene(stack)
    with Listener(stack.client(stack.key, http1=True, http2=False), scene.reader) as stream:
        for name in "redis0", "nats0":
            stack.kill(name)
            posts = scene.post(scene.star)
            stack.start(name)
            posts += scene.post(scene.ann)
            assert sorted(stream.next().post for _ in posts) == posts
        stack.stop("api0")
        assert stream.read_to_end() == []


def test_a_token_in_the_url(stack, api, user):
    reader, secret = user(), stack.setting("auth.jwt_secrets")
    token = sign(secret, reader, exp=int(time.time()) + 3)
    with stack.client(None) as browser:
        with Listener(browser, None, access_token=token) as stream:
            assert stream.read_to_end() == []
        problem(browser.get("/feed/stream", access_token=token), 401, "unauthorized", "expired")
        problem(browser.get("/feed/stream", reader, access_token=stack.key), 401, "unauthorized")
        problem(browser.get("/feed", access_token=sign(secret, reader)), 401, "unauthorized")

        with Listener(browser, None, access_token=sign(secret, reader)) as stream:
            api.set_user(reader, state="suspended")
            api.post(reader)
            assert stream.read_to_end() == []
    invalid(api.get("/feed/stream", reader, access_token=token), "combined")
    invalid(
        api.request("GET", "/feed/stream", reader, headers={"Last-Event-ID": "7"}), "Last-Event"
    )
    assert api.request("HEAD", "/feed/stream", reader).status_code == 200


def test_only_listed_origins_are_allowed(stack, api, user):
    with stack.client(None) as browser:
        asked = browser.request("OPTIONS", "/post/1", headers={"Origin": ORIGIN})
        refused = browser.request("GET", "/feed", headers={"Origin": ORIGIN})
        foreign = browser.request("OPTIONS", "/post/1", headers={"Origin": ORIGIN + ".evil"})
    assert (asked.status_code, refused.status_code, foreign.status_code) == (204, 401, 405)
    assert asked.headers["access-control-allow-methods"] == "GET, PATCH, DELETE"
    assert "Idempotency-Key" in asked.headers["access-control-allow-headers"]
    allowed = [
        each.headers.get("access-control-allow-origin") for each in (asked, refused, foreign)
    ]
    assert allowed == [ORIGIN, ORIGIN, None]


def test_streams_are_bounded_and_stalled_ones_are_closed(new_stack):
    limits = {"limits.streams": 3, "limits.user_streams": 1, "api.client_timeout": "1s"}
    stack = new_stack({**limits, "log.level": "debug"}).without_fsync()
    api, token, port = stack.api, stack.token("reader"), stack.port("api0")
    since = api.page("reader")["newer"]
    with Listener(stack.client(None), None, access_token=token):
        problem(stack.client(token).get("/feed/stream"), 429, "rate_limited", "streams")
        with contextlib.closing(Http1(port)) as one, contextlib.closing(Http2(port)) as two:
            for wire in one, two:
                wire.ask(
                    "GET", "/feed/stream?user=flooded", {"authorization": f"Bearer {stack.key}"}
                )
            eventually(lambda: stack.metric("feedd_streams_opened_total") == 3)
            problem(api.get("/feed/stream", "reader"), 503, "overloaded", "streams")

            posts = []
            while stack.metric("feedd_streams_closed_total") < 2:
                assert len(posts) < 3000
                posts += [api.post("flooded", "\x01" * 9000)["id"] for _ in range(10)]
            assert one.is_cut() and not two.is_cut()
    with Listener(api, "flooded", since) as stream:
        assert stream.posts_until(posts[-1]) == posts[:-1]
    assert token not in stack.log("api0")


PAGE = """<script>
const source = new EventSource(%s);
const report = (text) => fetch("/", {method: "POST", body: text});
source.onopen = () => report("open");
source.addEventListener("post", (event) => report(JSON.parse(event.data).text));
</script>"""


def test_a_browser_listens_and_resumes(new_stack, tmp_path):
    reports = queue.Queue()

    class Site(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            url = f"{stack.urls[0]}/feed/stream?access_token={stack.token('reader')}"
            self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n")
            self.wfile.write((PAGE % json.dumps(url)).encode())

        def do_POST(self):
            reports.put(self.rfile.read(int(self.headers["content-length"])).decode())
            self.wfile.write(b"HTTP/1.0 204 No Content\r\n\r\n")

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Site) as site:
        origin = f"http://127.0.0.1:{site.server_port}"
        stack = new_stack({"api.cors_origins": origin}, api=2)
        threading.Thread(target=site.serve_forever, daemon=True).start()
        flags = "headless disable-gpu no-first-run disable-background-networking disable-sync"
        flags += " disable-component-update" + " no-sandbox" * (os.geteuid() == 0)
        command = ["chromium", *(f"--{flag}" for flag in flags.split())]
        browser = subprocess.Popen([*command, f"--user-data-dir={tmp_path}", origin])
        try:
            assert reports.get(timeout=60) == "open"
            stack.api.post("reader", "live")
            assert reports.get(timeout=30) == "live"
            with stack.stopped("api0"):
                stack.apis[1].post("reader", "while away")
            assert "while away" in iter(lambda: reports.get(timeout=30), None)
        finally:
            browser.terminate()
            browser.wait()
            site.shutdown()
