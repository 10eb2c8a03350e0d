"""Ways in which feeds are known to fail. The cap is 20, the threshold 3, and a page has 7 posts."""

import contextlib
import json
import time

import pytest

from harness import eventually, expect, ids
from harness.proxy import Proxy
from harness.scene import Scene, newest_first
from harness.stack import SETTINGS, stack_in
from harness.together import together


@pytest.fixture(scope="module")
def own_stack(tmp_path_factory):
    with stack_in(tmp_path_factory.mktemp("scenarios")) as stack:
        yield stack.up({**SETTINGS, "api.timeout": "20s"}, api=2).without_fsync()


@pytest.fixture
def stack(own_stack):
    """These tests stop processes and change settings, and put them back as they were."""
    for api in own_stack.apis:
        api.reconnect()
    return own_stack


@pytest.fixture
def scene(stack):
    return Scene(stack)


def reload_threshold(stack, old, new):
    text = stack.config.read_text()
    assert f"threshold = {old}\n" in text
    stack.config.write_text(text.replace(f"threshold = {old}\n", f"threshold = {new}\n"))
    stack.feedctl("config", "reload")


def test_a_feed_goes_on_past_the_cap(scene):
    scene.assert_exact(scene.post(scene.ann, 60))
    assert len(scene.timeline().ids) <= 25


@pytest.mark.parametrize("busy, quiet", [("ann", "star"), ("star", "ann")])
def test_a_quiet_source_stays_in_the_merge_to_the_end(scene, busy, quiet):
    posts = []
    for _ in range(10):
        posts += scene.post(getattr(scene, busy), 10) + scene.post(getattr(scene, quiet))
    scene.assert_exact(posts)


def test_an_author_changes_sides_and_back_without_a_hole(stack, scene):
    token = scene.timeline().token
    scene.assert_exact(before := scene.post(scene.ann, 5))
    reload_threshold(stack, 3, 1)
    try:
        scene.assert_exact(before)
        scene.assert_exact(before, pulled := scene.post(scene.ann, 5))
    finally:
        reload_threshold(stack, 1, 3)
    scene.assert_exact(before, pulled)
    scene.assert_exact(before, pulled, after := scene.post(scene.ann, 5))

    timeline = scene.timeline()
    assert (timeline.token, newest_first(timeline.ids)) == (token, after + before)


def test_an_author_gains_and_loses_followers_without_a_hole(stack, scene):
    api, fans = stack.api, [scene.user("fan"), scene.user("fan")]
    token, since = scene.timeline().token, api.page(scene.reader)["newer"]
    posts, pushed = [], []
    for change, delivery in [(api.unfollow, "push"), (api.follow, "pull"), (api.unfollow, "push")]:
        for fan in fans:
            change(fan, scene.ann)
        assert api.profile(scene.ann)["delivery"] == delivery
        scene.assert_exact(posts)
        new = scene.post(scene.ann, 5)
        scene.assert_exact(posts := new + posts)
        polled, since = api.poll(scene.reader, since)
        assert polled == new
        pushed += new if delivery == "push" else []

    timeline = scene.timeline()
    assert (timeline.token, sorted(timeline.ids)) == (token, sorted(pushed))


def test_an_author_changes_sides_while_their_posts_are_queued(stack, scene):
    token = scene.timeline().token
    with stack.stopped("worker0"):
        queued = scene.post(scene.ann, 5)
        reload_threshold(stack, 3, 1)
        try:
            pulled = scene.post(scene.ann, 5)
        finally:
            reload_threshold(stack, 1, 3)
    scene.assert_exact(queued, pulled)

    timeline = scene.timeline()
    assert (timeline.token, newest_first(timeline.ids)) == (token, queued)


def test_a_poll_catches_a_post_that_arrives_after_a_newer_one(stack, scene):
    api = stack.api
    since = api.page(scene.reader)["newer"]
    with stack.stopped("worker0"):
        late, prompt = scene.post(scene.ann), scene.post(scene.star)
        eventually(lambda: api.walk(scene.reader))
        polled, since = api.poll(scene.reader, since)
        assert polled == prompt
    stack.drain()

    polled, since = api.poll(scene.reader, since)
    assert polled in (late, prompt + late)
    assert api.poll(scene.reader, since)[0] == []


def test_a_walk_crosses_a_long_run_of_muted_posts(stack, scene):
    wanted = scene.post(scene.bob, 5)
    scene.post(scene.ann, 200)
    stack.api.mute(scene.reader, scene.ann)
    scene.assert_exact(wanted)


def test_a_walk_crosses_muted_posts_that_fill_the_timeline(stack, scene):
    """Fan-out knows nothing of mutes, so these are delivered, and only the reading drops them."""
    stack.api.mute(scene.reader, scene.ann)
    scene.assert_exact(wanted := scene.post(scene.bob, 5))
    muted = scene.post(scene.ann, 30)
    scene.assert_exact(wanted)
    assert set(scene.timeline().ids) <= set(muted)


def test_a_walk_survives_the_deletion_of_its_cursors_post(stack, scene):
    scene.assert_exact(posts := scene.post(scene.ann, 30))
    first = stack.api.page(scene.reader, limit=7)
    for post in posts[6], posts[9]:
        stack.api.delete(scene.ann, post)

    assert stack.api.walk(scene.reader, cursor=first["next"]) == posts[7:9] + posts[10:]


@pytest.mark.parametrize("server", ["pg0", "pg1"])
def test_a_dead_server_leaves_no_silent_gap(stack, scene, server):
    posts = scene.post(scene.ann, 15) + scene.post(scene.star, 15)
    while server not in map(scene.server_of_body, posts):
        stack.api.follow(scene.reader, author := scene.user("author"))
        posts += scene.post(author)
    stack.drain()
    stack.restart("api1")
    stack.redis().flushall()

    with stack.stopped(server):
        for _ in range(12):  # before the process counts the server as unheard, and after
            response = stack.apis[1].get("/feed", scene.reader, limit=100)
            assert response.status_code == 503 or expect(response, 200)["partial"] is True
            time.sleep(0.1)

    def whole_page(api):
        page = api.get("/feed", scene.reader, limit=100).json()
        return "posts" in page and "partial" not in page and page

    for api in stack.apis:
        assert ids(eventually(lambda: whole_page(api))["posts"]) == newest_first(posts)
    stack.restart("api0", "api1", "worker0")  # so that no later test meets a lane still waiting


def test_writes_between_pages_cause_no_repeat_and_no_skip(stack, scene):
    api = stack.api
    posts = [post for _ in range(20) for post in scene.post(scene.ann) + scene.post(scene.star)]
    scene.assert_exact(posts)
    expected, seen, cursor = newest_first(posts), [], None

    while cursor or not seen:
        page = api.page(scene.reader, limit=7, cursor=cursor)
        seen += ids(page["posts"])
        cursor = page["next"]
        scene.post(scene.ann, 6)
        scene.post(scene.star)
        api.delete(None, seen[-2])
        if len(expected) > len(seen) + 2:
            api.delete(None, expected.pop(len(seen) + 2))
        stack.drain()
    assert seen == expected


def test_ids_survive_a_parser_that_has_only_doubles(stack, scene):
    authors = scene.ann, scene.bob, scene.star, scene.reader
    requests = [("POST", f"/post?user={authors[n % 4]}", '{"text": "x"}') for n in range(500)]
    posts = [json.loads(body, parse_int=float) for body in together(stack, requests, [201] * 500)]
    assert all(isinstance(post, str) for post in ids(posts))
    assert len(set(ids(posts))) == 500
    stack.drain()

    seen, cursor = [], None
    while cursor or not seen:
        response = stack.api.get("/feed", scene.reader, limit=1, cursor=cursor)
        page = json.loads(response.text, parse_int=float)
        seen += ids(page["posts"])
        cursor = page["next"]
    assert seen == newest_first(ids(posts))


@pytest.mark.parametrize("delivery", ["push", "pull"])
def test_a_follow_brings_the_earlier_posts_at_once(stack, scene, delivery):
    author = scene.celebrity() if delivery == "pull" else scene.user("author")
    assert stack.api.profile(author)["delivery"] == delivery
    earlier = scene.post(author, 5)
    scene.assert_exact(others := scene.post(scene.ann, 3))

    stack.api.follow(scene.reader, author)
    for api in reversed(stack.apis):
        assert api.walk(scene.reader) == others + earlier


def test_an_unfollow_outlasts_a_post_that_was_queued_before_it(stack, scene):
    scene.post(scene.ann)
    stack.drain()
    with stack.stopped("worker0"):
        queued = scene.post(scene.ann)
        stack.api.unfollow(scene.reader, scene.ann)
        for api in stack.apis:
            assert api.walk(scene.reader) == []
        assert scene.undelivered(scene.ann) == queued
    scene.assert_exact()


def test_a_flush_of_redis_loses_nothing(stack, scene):
    scene.assert_exact(before := scene.post(scene.ann, 10) + scene.post(scene.star, 3))
    stack.redis().flushall()
    scene.assert_exact(before, scene.post(scene.ann))


def test_redis_comes_back_with_an_old_snapshot(stack, scene):
    scene.assert_exact(kept := scene.post(scene.ann, 3), scene.post(scene.bob, 3))
    old = scene.timeline()
    stack.redis().save()
    stack.api.unfollow(scene.reader, scene.bob)
    scene.assert_exact(kept, later := scene.post(scene.ann, 3))

    stack.kill("redis0")
    stack.start("redis0")
    (stack.dir / "data/redis0/dump.rdb").unlink()
    assert scene.timeline() == old

    def is_back_on_redis(api):
        page = api.page(scene.reader, explain="true")
        assert ids(page["posts"]) == later + kept
        return page["explain"]["index_reads"] == 0

    for api in stack.apis:
        eventually(lambda: is_back_on_redis(api))
    scene.assert_exact(kept, later, scene.post(scene.ann))


@pytest.mark.long
def test_a_small_post_passes_a_large_backlog(new_stack):
    patient = {"api.timeout": "60s", "postgres.timeout": "60s", "redis.timeout": "60s"}
    stack = new_stack({"fanout.threshold": 10_000, **patient}).without_fsync()
    scene = Scene(stack)
    fans = [f"fan{n}" for n in range(9_998)]
    stack.feedctl("import", "follows", "-", input="".join(f"{fan} {scene.ann}\n" for fan in fans))
    for first in range(0, len(fans), 500):
        reads = [("GET", f"/feed?user={fan}", None) for fan in fans[first : first + 500]]
        together(stack, reads, [200] * len(reads))
    # Lists of followers on one server are read in one batch, which the hold below would stop.
    while scene.server_of_user(scene.bob) == (server := scene.server_of_user(scene.ann)):
        stack.api.follow(scene.reader, bob := scene.user("bob"))
        scene.bob = bob
    scene.assert_exact()
    assert len(stack.timeline_keys()) == stack.api.profile(scene.ann)["followers"] == 9_999

    # No row is ever overdue, since the relay must not be what saves the post.
    stack.sql_all(
        """CREATE FUNCTION postpone() RETURNS trigger LANGUAGE plpgsql AS
           $$ BEGIN NEW.due_at = now() + interval '1 day'; RETURN NEW; END $$;
           CREATE TRIGGER postpone BEFORE INSERT OR UPDATE ON outbox
           FOR EACH ROW EXECUTE FUNCTION postpone()"""
    )
    stack.stop("worker0")
    backlog = scene.post(scene.ann, 200)
    with contextlib.closing(Proxy(stack)) as proxy:
        with proxy.holding("list_followers", server) as large_fan_out:
            stack.tool("start", "worker0", env=proxy.environment)
            large_fan_out.wait()
            small = scene.post(scene.bob)
            assert eventually(lambda: stack.api.walk(scene.reader)) == small
            assert scene.undelivered(scene.ann) == backlog

        scene.assert_exact(small, backlog)
        for fan in fans[0], fans[-1]:
            assert stack.api.walk(fan, limit=100) == backlog
        stack.stop("worker0")


def test_a_herd_of_readers_shares_one_rebuild(stack, scene):
    posts = newest_first(scene.post(scene.ann, 10), scene.post(scene.star, 5))
    scene.assert_exact(posts)
    stack.redis().flushall()
    before, started = stack.metric("feedd_index_reads_total"), time.monotonic()

    pages = together(stack, [("GET", f"/feed?user={scene.reader}", None)] * 200, [200] * 200)

    handovers = int(time.monotonic() - started)  # a build that takes a second gets a second builder
    assert 1 <= stack.metric("feedd_index_reads_total") - before <= 1 + handovers
    assert [ids(json.loads(page)["posts"]) for page in pages] == [posts] * 200


@pytest.mark.parametrize(
    "fields, headers, repeat_status",
    [({"key": "k"}, {}, 200), ({}, {"Idempotency-Key": "k"}, 201)],
    ids=["key", "Idempotency-Key"],
)
def test_concurrent_retries_post_once(stack, scene, fields, headers, repeat_status):
    """They arrive in one turn of each process's loop, and so share a commit."""
    request = "POST", f"/post?user={scene.ann}", json.dumps({"text": "once", **fields})
    answers = together(stack, [request] * 20, [repeat_status] * 19 + [201], headers)

    [post] = {json.loads(answer)["id"] for answer in answers}
    scene.assert_exact([post])
    assert stack.api.profile(scene.ann)["posts"] == 1


def test_concurrent_unfollows_lower_the_counts_by_one(stack, scene):
    request = "DELETE", f"/following/{scene.star}?user={scene.reader}", None
    assert stack.api.profile(scene.star)["followers"] == 4
    together(stack, [request] * 20, [204] * 20)

    stack.drain()
    assert stack.api.profile(scene.star)["followers"] == 3
    assert stack.api.profile(scene.reader)["following"] == 2
