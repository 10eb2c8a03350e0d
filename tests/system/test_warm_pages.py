"""A page that has been served before needs no PostgreSQL, and is right all the same.

Writes go to api0. Pages come from api1, whose statements pass through a proxy and are counted.
"""

import contextlib
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import eventually, expect, ids, run
from harness.bell import badge, choose, notify, see_all
from harness.crash_points import Trap, allow_crashes
from harness.proxy import Proxy, statement_text
from harness.scene import Scene, newest_first
from harness.social import EVERYTHING
from harness.stack import SETTINGS, stack_in

WITH = {"with": "liked,reposted"}
PATIENT = {"api.timeout": "60s", "postgres.timeout": "60s"}
# What a process sends whether or not anybody reads.
UPKEEP = ["read_tick", "report_process", "raise_clock_of_server", "log_pending_changes"]
UPKEEP += ["witness_time"]  # every ten seconds, whatever is read
CONNECTING = [b"SELECT pg_backend_pid()", b"AS wanted(name, value)"]


@pytest.fixture(scope="module")
def proxied(tmp_path_factory):
    with stack_in(tmp_path_factory.mktemp("warm")) as stack:
        stack.up({**SETTINGS, **PATIENT, "timeline.cap": 200}, api=2).without_fsync()
        with contextlib.closing(Proxy(stack)) as proxy:
            allow_crashes(stack, "api0")
            stack.set_environment("api1", **proxy.environment)
            stack.restart("api0", "api1")
            yield stack, proxy
            stack.stop("api1")


@pytest.fixture
def stack(proxied):
    for api in proxied[0].apis:
        api.reconnect()
    return proxied[0]


@pytest.fixture
def proxy(proxied):
    return proxied[1]


@pytest.fixture
def scene(stack):
    return Scene(stack)


@contextlib.contextmanager
def no_statements(proxy):
    with proxy.recording() as sent:
        yield
    upkeep = [statement_text(name) for name in UPKEEP] + CONNECTING
    assert [query.text for query in sent if not any(text in query.text for text in upkeep)] == []


def read(scene, **query):
    return scene.stack.apis[1].page(scene.reader, **query)


def walk(scene, limit=20, **query):
    pages = [read(scene, limit=limit, **query)]
    while pages[-1]["next"]:
        pages.append(read(scene, limit=limit, **query, cursor=pages[-1]["next"]))
    return [post for page in pages for post in page["posts"]]


def liked(scene):
    return {post["id"] for post in walk(scene, 100, **WITH) if post["liked"]}


def history(scene, count):
    """Posts from before the reader's timeline, which will be built with only the newest."""
    authors = scene.ann, scene.bob, scene.star
    posts = newest_first(*(scene.post(name, count // 3) for name in authors))
    scene.stack.drain()
    scene.evict()
    return posts


def test_the_count_of_statements_can_fail(scene, proxy):
    history(scene, 3)
    with pytest.raises(AssertionError), no_statements(proxy):
        read(scene)


def test_a_small_fan_out_takes_a_claim_only_once_it_is_late(new_stack):
    stack = new_stack(pg=1)
    scene, leases = Scene(stack), "SELECT id::text, lease FROM outbox WHERE kind = 1"
    stack.drain()
    stack.sql("pg0", "CREATE RULE stays AS ON DELETE TO outbox DO INSTEAD NOTHING")
    stack.sql("pg0", "ALTER TABLE outbox ALTER due_at SET DEFAULT now() + interval '8 seconds'")

    def lease_after_delivery(post):
        eventually(lambda: post in scene.timeline().ids)
        return dict(stack.sql("pg0", leases))[post]

    eventually(lambda: lease_after_delivery(*scene.post(scene.ann)) == 0)
    with stack.stopped("worker0"):
        [late] = scene.post(scene.ann)
        time.sleep(1)
    assert lease_after_delivery(late) > 0


def test_counts_change_in_place(stack, scene, proxy):
    [post] = scene.post(scene.ann)
    fans = [scene.user("fan") for _ in range(12)]
    stack.drain()
    read(scene)

    def counts_become(**expected):
        expected = {"replies": 0, "reposts": 0, **expected}
        eventually(lambda: read(scene)["posts"][0]["counts"] == expected)

    with no_statements(proxy):
        for number, fan in enumerate(fans, 1):
            stack.api.like(fan, post)
            if number % 4 == 0:
                counts_become(likes=number)
        reply = stack.api.post(fans[0], reply_to=post)["id"]
        stack.api.repost(fans[1], post)
        counts_become(likes=12, replies=1, reposts=1)
        stack.api.delete(fans[0], reply)
        for fan in fans:
            stack.api.unlike(fan, post)
        counts_become(likes=0, reposts=1)
    assert len({scene.server_of_user(fan) for fan in [*fans, scene.ann, scene.bob]}) == 2


def test_a_readers_own_like_shows_at_once_on_another_process(stack, scene, proxy):
    posts = scene.post(scene.ann, 4)
    stack.drain()
    assert liked(scene) == set()
    with no_statements(proxy):
        for _ in range(3):
            for post in posts[:3]:
                stack.api.like(scene.reader, post)
            assert liked(scene) == set(posts[:3])
            for done, post in enumerate(posts[:3], 1):
                stack.api.unlike(scene.reader, post)
                assert liked(scene) == set(posts[done:3])


@pytest.mark.parametrize("likes", [1, 3, 4, 9])
def test_a_like_shows_at_once_before_the_change_log_has_it(stack, scene, proxy, likes):
    """Four are more than the journal holds."""
    posts = scene.post(scene.ann, likes)
    stack.drain()
    assert liked(scene) == set()
    with proxy.holding("read_tick", scene.server_of_user(scene.reader)) as tick:
        tick.wait()
        for post in posts:
            stack.api.like(scene.reader, post)
        assert all(post["liked"] for post in read(scene, **WITH)["posts"])


def test_a_repost_and_its_end_show_at_once(stack, scene, proxy):
    [post] = scene.post(scene.ann)
    stack.drain()

    def reposted():
        return read(scene, **WITH)["posts"][-1]["reposted"]

    assert reposted() is None
    with proxy.holding("read_tick", scene.server_of_user(scene.reader)) as tick:
        tick.wait()
        repost = stack.api.repost(scene.reader, post)["id"]
        assert reposted() == repost
        stack.api.delete(scene.reader, repost)
        assert reposted() is None


def test_a_reader_opens_and_likes_a_post_without_a_query_for_relations(stack, scene, proxy):
    [followed], [strange] = scene.post(scene.ann), scene.post(scene.user("stranger"))
    stack.drain()
    api = stack.apis[1]
    read(scene)
    api.show(scene.reader, strange)
    with proxy.recording() as sent:
        with no_statements(proxy):
            for post in followed, strange:
                api.show(scene.reader, post)
        api.like(scene.reader, followed)
    assert not any(statement_text("load_relations") in query.text for query in sent)


@pytest.mark.parametrize("redis_fails", [False, True])
@pytest.mark.parametrize("change", ["blocks", "is blocked", "unfollows"])
def test_a_cached_follow_set_lets_no_like_past_a_new_relation(stack, scene, change, redis_fails):
    [post] = scene.post(scene.ann)
    stack.api.set_user(scene.ann, private=change == "unfollows")
    stack.drain()
    api = stack.apis[1]
    read(scene)
    api.like(scene.reader, post)
    with stack.redis_rules("-del") if redis_fails else contextlib.nullcontext():
        if change == "is blocked":
            stack.api.block(scene.ann, scene.reader)
        else:
            (stack.api.block if change == "blocks" else stack.api.unfollow)(scene.reader, scene.ann)
        expect(api.request("PUT", f"/post/{post}/like", scene.reader), 404)
    stack.drain()
    read(scene)
    expect(api.get(f"/post/{post}", scene.reader), 404)


def test_a_muted_private_followee_can_still_be_opened(stack, scene):
    [post] = scene.post(scene.ann)
    stack.api.set_user(scene.ann, private=True)
    stack.api.mute(scene.reader, scene.ann)
    stack.drain()
    assert read(scene)["posts"] == []
    assert stack.apis[1].show(scene.reader, post)["id"] == post


def test_a_thousand_warm_pages_at_once_are_all_served(stack, scene, proxy):
    scene.post(scene.ann, 20)
    stack.drain()
    read(scene, **WITH)
    url = f"{stack.urls[1]}/feed?user={scene.reader}&with=liked,reposted"
    load = ["-n", 2000, "-c", 20, "-m", 50, "-H", f"authorization: Bearer {stack.key}"]
    with no_statements(proxy):
        assert "2000 2xx" in run("h2load", *load, url).stdout


def test_a_reader_with_many_likes_is_warm_too(stack, scene, proxy):
    posts = history(scene, 150)
    for post in posts[::3] + posts[1::3]:
        stack.api.like(scene.reader, post)
    stack.drain()
    expected = set(posts) - set(posts[2::3])
    assert liked(scene) == expected
    with no_statements(proxy):
        assert liked(scene) == expected
        stack.api.like(scene.reader, posts[-1])
        stack.api.unlike(scene.reader, posts[-2])
        assert liked(scene) == expected - {posts[-2]} | {posts[-1]}


@pytest.mark.parametrize("query", [{}, WITH, {"order": "top"}, {"exclude": "replies"}], ids=str)
def test_scrolling_reads_the_index_only_the_first_time(stack, scene, proxy, query):
    posts = history(scene, 180)
    replies = [stack.api.post(scene.ann, reply_to=posts[0])["id"] for _ in range(80)]
    stack.drain()
    rebuilds = stack.metric("feedd_rebuilds_total", "api1")
    first = walk(scene, **query)
    assert newest_first(ids(first)) == newest_first(posts, [] if "exclude" in query else replies)
    with no_statements(proxy):
        for _ in range(3):
            assert walk(scene, **query) == first
        assert newest_first(ids(walk(scene, 100, **query))) == newest_first(ids(first))
    assert stack.metric("feedd_rebuilds_total", "api1") == rebuilds + 1


def test_what_was_read_from_the_index_follows_later_changes(stack, scene):
    posts = history(scene, 150)
    assert ids(walk(scene)) == posts
    stack.api.delete(None, posts.pop(-5))
    stack.drain()
    assert ids(walk(scene)) == posts

    own = ids(stack.api.page(None, f"/users/{scene.ann}/posts", limit=100)["posts"])
    for state, expected in ("suspended", [p for p in posts if p not in own]), ("active", posts):
        stack.api.set_user(scene.ann, state=state)
        stack.drain()
        assert ids(walk(scene)) == expected

    newer = scene.post(scene.bob, 250)  # which trims the timeline above all that was read
    stack.drain()
    assert ids(walk(scene)) == newer + posts
    stack.api.unfollow(scene.reader, scene.bob, scene.star)
    assert ids(walk(scene)) == own


def test_a_suspended_followee_leaves_no_empty_pages(stack, scene, proxy):
    older = scene.post(scene.bob, 30)
    lines = (f'{{"author": "{scene.ann}", "text": "{n}"}}\n' for n in range(3000))
    stack.feedctl("import", "posts", "-", input="".join(lines))
    read(scene)
    scene.post(scene.ann, 150)
    stack.api.set_user(scene.ann, state="suspended")
    stack.drain()

    def check():
        assert ids(read(scene)["posts"]) == older[:20]
        assert read(scene, path="/feed/marker") == {"last_read": None, "unread": 30}

    check()
    with no_statements(proxy):
        check()


def test_the_marker_is_warm_with_more_unread_than_the_cap(stack, scene, proxy):
    lines = (f'{{"author": "{scene.ann}", "text": "{n}"}}\n' for n in range(1100))
    stack.feedctl("import", "posts", "-", input="".join(lines))
    assert read(scene, path="/feed/marker") == {"last_read": None, "unread": 1000}
    posts = ids(read(scene, limit=100)["posts"])
    with no_statements(proxy):
        assert read(scene, path="/feed/marker") == {"last_read": None, "unread": 1000}
        for unread in 99, 7, 0:
            marker = {"last_read": posts[unread]}
            expect(stack.api.request("PUT", "/feed/marker", scene.reader, json=marker), 200)
            assert read(scene, path="/feed/marker") == {**marker, "unread": unread}


def test_a_like_whose_request_died_reaches_every_cache(stack, scene):
    [post] = scene.post(scene.ann)
    stack.drain()
    assert liked(scene) == set()
    trap = Trap(stack, "api0", "like.committed")
    with pytest.raises(Exception, match="isconnect|reset|closed"):
        stack.api.like(scene.reader, post)
    assert not trap.disarm()
    stack.start("api0")
    eventually(lambda: liked(scene) == {post})


def test_a_like_shows_at_once_though_redis_refuses_it(stack, scene):
    [post] = scene.post(scene.ann)
    stack.drain()
    assert liked(scene) == set()
    with stack.redis_rules("-evalsha", "-eval"):
        stack.api.like(scene.reader, post)
        page = read(scene, **WITH)
        assert page["posts"][0]["liked"] or page.get("partial")


@pytest.mark.parametrize("statement", ["load_posts", "load_recent_reactions"])
def test_a_load_that_a_like_overtakes_is_not_kept(stack, scene, proxy, statement):
    """The like goes round the journal, so only the change log tells of it."""
    [post] = scene.post(scene.ann)
    stack.drain()
    reader, home = scene.number(scene.reader), scene.server_of_user(scene.reader)
    naming = int(post) if statement == "load_posts" else reader
    with ThreadPoolExecutor() as pool, proxy.holding(statement, home, naming) as load:
        page = pool.submit(read, scene, **WITH)
        load.wait()
        like = "SELECT commit_likes(ARRAY[%s], ARRAY[%s], '{1}', ARRAY[%s])"
        stack.sql(home, like, reader, int(post), scene.reader)
        stack.drain()
        load.release()
        shown = page.result()["posts"][0]
    assert not (shown["counts"]["likes"] if statement == "load_posts" else shown["liked"])
    shown = read(scene, **WITH)["posts"][0]
    assert shown["liked"] and shown["counts"]["likes"] == 1


def test_counts_stay_right_across_a_move(new_stack):
    stack = new_stack().without_fsync()
    api, post = stack.api, stack.api.post("ann")["id"]
    for first, target in (0, "pg1"), (20, "pg0"):
        for number in range(first, first + 10):
            api.like(f"fan{number}", post)
        stack.drain()
        assert api.show(None, post)["counts"]["likes"] == first + 10
        stack.feedctl("shard", "move", "0-127", target)
        for number in range(first + 10, first + 20):
            api.like(f"fan{number}", post)
            stack.drain()
            assert api.show(None, post)["counts"]["likes"] == number + 1


def test_a_post_is_served_with_partial_counts_while_another_server_is_down(new_stack):
    stack = new_stack().without_fsync()
    scene, api = Scene(stack), stack.api
    [post] = scene.post(scene.ann)
    for number in range(30):
        api.like(f"fan{number}", post)
    stack.drain()
    stack.restart("api0")
    up = scene.server_of_body(post)
    [(share,)] = stack.sql(up, "SELECT count(*) FROM likes")
    with stack.stopped(*set(stack.pg_names) - {up}):
        counts = api.show(None, post)["counts"]
        assert counts == {"likes": share, "replies": 0, "reposts": 0, "partial": True}
    eventually(lambda: api.show(None, post)["counts"] == {"likes": 30, "replies": 0, "reposts": 0})


def test_every_cached_feed_draws_its_whole_screen_without_postgresql(stack, proxy, scene):
    api, reader, ann, name = stack.api, scene.reader, scene.ann, f"n-{scene.reader}"
    api.make_group(name, reader, ann, scene.bob, private=True)
    for path in f"/topics/{name}/follow", f"/lists/{name}/members/{ann}", "/muted-words/cats":
        api.put(reader, path)
    for fields in [{"topics": [name]}, {"group": name}, {"audience": "followers"}] * 8:
        post = api.post(ann, mentions=[scene.bob], poll={"options": ["a", "b"]}, **fields)["id"]
        api.post(ann, reply_to=post)
        api.post(scene.bob, reply_to=post, comment=True)
        api.like(scene.bob, post)
        api.put(reader, f"/post/{post}/vote", option=1)
    stack.drain()
    eventually(lambda: not stack.sql_all("TABLE pending_changes"))
    stack.drain()

    def screens():
        paths = [f"/{kind}/{name}/posts" for kind in ("topics", "groups", "lists")]
        anonymous = {"viewer": "anonymous", "with": "profiles,previews"}
        return [
            *(walk(scene, 10, path=path, **EVERYTHING) for path in ["/feed", *paths]),
            read(scene, path="/feed/public", limit=5, **EVERYTHING)["posts"],
            stack.apis[1].page(None, paths[0], **anonymous)["posts"],
        ]

    first = screens()
    assert [len(posts) for posts in first[1:]] == [8, 16, 32, 5, 8]
    with no_statements(proxy):
        assert screens() == first


def test_a_badge(stack, proxy, scene):
    writer, api = stack.apis
    post = writer.post(scene.reader)["id"]
    for name in scene.ann, scene.bob, *(scene.user("fan") for _ in range(5)):
        writer.like(name, post)
    writer.follow(scene.ann, scene.reader)
    reply = writer.post(scene.bob, reply_to=post)["id"]
    notify(writer, scene.reader, "prize")
    stack.drain()
    assert badge(api, scene.reader) == 4
    for _ in range(5):
        writer.like(scene.reader, writer.post(scene.ann)["id"])
        with no_statements(proxy):
            assert badge(api, scene.reader) == 4
    writer.delete(scene.bob, reply)
    stack.drain()
    assert badge(api, scene.reader) == 3
    with no_statements(proxy):
        assert badge(api, scene.reader) == 3

    choose(writer, scene.reader, prize="nobody", like="following")
    assert badge(api, scene.reader) == 2
    stack.drain()
    assert badge(api, scene.reader) == 2
    with no_statements(proxy):  # although none of the latest likes shows
        assert badge(api, scene.reader) == 2
    writer.unfollow(scene.reader, scene.ann, scene.bob)
    assert badge(api, scene.reader) == 1
    writer.follow(scene.reader, scene.ann)
    assert badge(api, scene.reader) == 2
    see_all(writer, scene.reader)
    assert badge(api, scene.reader) == 0
