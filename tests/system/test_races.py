"""Orders of events that chance may never bring. Each test forces one, and checks that it has."""

import base64
import contextlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import eventually, expect, ids
from harness.proxy import Proxy
from harness.scene import BUILDING, Scene, newest_first
from harness.stack import SETTINGS, stack_in

# What a test holds back must not time out.
PATIENT = {"api.timeout": "60s", "postgres.timeout": "60s", "redis.timeout": "60s"}

POST_LOOKUPS = 'feedd_cache_lookups_total{cache="posts"}'
POST_LOADS = 'feedd_cache_loads_total{cache="posts"}'
READER_LOOKUPS = 'feedd_cache_lookups_total{cache="readers"}'


@pytest.fixture(scope="module")
def proxied(tmp_path_factory):
    with contextlib.ExitStack() as cleanup, stack_in(tmp_path_factory.mktemp("races")) as stack:
        stack.up({**SETTINGS, **PATIENT}, api=2)
        proxies = [cleanup.enter_context(contextlib.closing(Proxy(stack))) for _ in stack.apis]
        for number, proxy in enumerate(proxies):
            stack.stop(f"api{number}")
            start_api(stack, number, proxy)
        yield stack, proxies


@pytest.fixture
def stack(proxied):
    for api in proxied[0].apis:
        api.reconnect()
    return proxied[0]


@pytest.fixture
def proxies(proxied):
    """One for each API process."""
    return proxied[1]


@pytest.fixture
def scene(stack):
    return Scene(stack)


@pytest.fixture
def meanwhile():
    """meanwhile(function, argument...) starts a call, and returns its future."""
    with ThreadPoolExecutor(4) as pool:
        yield pool.submit


def start_api(stack, number, proxy, **environment):
    stack.tool("start", f"api{number}", env={**proxy.environment, **environment})
    stack.apis[number].reconnect()


def read(api, user, **params):
    """A first page, on a connection of its own."""
    with api.clone() as client:
        return client.page(user, **params)


def publish(api, user):
    with api.clone() as client:
        return client.post(user)["id"]


def origins(api, user):
    page = api.page(user, explain="true")
    return dict(zip(ids(page["posts"]), page["explain"]["origins"], strict=True))


def point(newer):
    """The id on which a `newer` cursor rests."""
    return int.from_bytes(base64.urlsafe_b64decode(newer + "==")[1:9], "big")


def rise_of(stack, metric, name):
    """A function that gives how far a metric has risen since now."""
    start = stack.metrics(name)[metric]
    return lambda: stack.metrics(name)[metric] - start


# A process whose tick is behind. After a second of that its pages are partial, which is another
# case, so an attempt that a busy machine has drawn out for so long does not count.


def behind_by_two_posts(stack, proxies, last_step):
    """Calls last_step(scene, posts, page of a poll on api0) while api1 knows nothing of the posts.
    Repeats all of it until that returns true."""
    fresh, behind = stack.apis
    for _ in range(20):
        scene = Scene(stack)
        server = scene.server_of_user(scene.star)
        stack.drain()
        since = fresh.page(scene.reader)["newer"]
        with proxies[1].holding("read_tick", server) as tick:
            tick.wait()
            posts = scene.post(scene.star, 2)
            eventually(lambda: point(fresh.page(scene.reader)["newer"]) >= int(posts[0]))
            page = fresh.page(scene.reader, since=since, limit=1)
            assert ids(page["posts"]) == posts[:1]
            assert expect(behind.get("/feed", scene.reader), 200)["posts"] == []
            if last_step(scene, posts, page):
                return
    pytest.fail("no attempt took less than a second")


def test_a_poll_goes_on_at_a_process_that_has_not_ticked(stack, proxies):
    def read_second_page(scene, posts, first):
        response = stack.apis[1].get("/feed", scene.reader, cursor=first["next"])
        if response.status_code == 503:
            return False
        second = expect(response, 200)
        assert (ids(second["posts"]), second["next"]) == (posts[1:], None)
        assert "partial" not in second
        return True

    behind_by_two_posts(stack, proxies, read_second_page)


@pytest.mark.parametrize("is_cached", [False, True])
def test_a_poll_loses_no_release_at_a_process_that_has_not_ticked(stack, proxies, scene, is_cached):
    fresh, behind = stack.apis
    held = fresh.post(scene.reader, held=True)["id"]
    stack.drain()
    since = fresh.page(scene.reader)["newer"]
    if is_cached:
        assert behind.page(scene.reader)["posts"] == []
    with proxies[1].holding("read_tick", scene.server_of_body(held)) as tick:
        tick.wait()
        fresh.remove(None, f"/post/{held}/hidden")
        new = fresh.post(scene.reader)["id"]
        eventually(lambda: fresh.poll(scene.reader, since)[0] == [new, held])
        cursor = fresh.page(scene.reader, since=since, limit=1)["next"]
        answer = behind.get("/feed", scene.reader, cursor=cursor)
        assert answer.status_code == 503 or ids(expect(answer, 200)["posts"]) == [held]
    stack.drain()
    assert ids(behind.page(scene.reader, cursor=cursor)["posts"]) == [held]


def test_newer_does_not_go_back_at_a_process_that_is_behind_it(stack, proxies):
    def poll_again(scene, posts, first):
        second = expect(stack.apis[1].get("/feed", scene.reader, since=first["newer"]), 200)
        assert (second["posts"], second["newer"]) == ([], first["newer"])
        return "partial" not in second

    behind_by_two_posts(stack, proxies, poll_again)


# Rebuilds.


@contextlib.contextmanager
def rebuild_held(scene, proxy, meanwhile):
    """Starts a rebuild on api0, and stops it once it has read the index on the reader's server.
    The page is too long to come from histories; test_histories.py has their races."""
    with proxy.holding("read_author_index", naming=scene.number(scene.reader)) as hold:
        page = meanwhile(read, scene.stack.api, scene.reader, limit=50)
        hold.wait()
        assert scene.timeline().floor == BUILDING
        yield hold, page


def timeline_reads(stack):
    return stack.redis().info("commandstats")["cmdstat_getex"]["calls"]


@pytest.mark.parametrize("process", [0, 1])
def test_an_own_post_shows_to_a_read_that_waits_for_an_older_rebuild(
    stack, scene, proxies, meanwhile, process
):
    scene.evict()
    with rebuild_held(scene, proxies[0], meanwhile) as (_, builders_page):
        post = scene.post(scene.reader)
        assert scene.timeline().ids == post
        before = timeline_reads(stack)
        page = meanwhile(read, stack.apis[process], scene.reader)
        eventually(lambda: timeline_reads(stack) > before)

    assert builders_page.result()["posts"] == []
    assert ids(page.result()["posts"]) == post
    scene.assert_exact(post)


def test_a_rebuild_whose_key_was_evicted_does_not_finish_the_next_one(
    stack, scene, proxies, meanwhile
):
    scene.evict()
    with rebuild_held(scene, proxies[0], meanwhile) as (old_build, old_page):
        old_token = scene.timeline().token
        post = scene.post(scene.reader)
        scene.evict()
        with rebuild_held(scene, proxies[0], meanwhile) as (_, page):
            assert scene.timeline().token != old_token
            old_build.release()
            assert old_page.result()["posts"] == []
            assert scene.timeline().floor == BUILDING

    assert ids(page.result()["posts"]) == post
    scene.assert_exact(post)


def test_a_rebuild_whose_key_was_evicted_leaves_no_key(scene, proxies, meanwhile):
    scene.evict()
    with rebuild_held(scene, proxies[0], meanwhile) as (_, old_page):
        post = scene.post(scene.reader)
        scene.evict()

    assert old_page.result()["posts"] == []
    assert scene.timeline() is None
    scene.assert_exact(post)


@pytest.mark.parametrize("count, overflows", [(25, False), (26, True)])
def test_deliveries_outgrow_a_key_while_it_is_being_built(
    stack, scene, proxies, meanwhile, count, overflows
):
    earlier = scene.post(scene.bob, 5)
    stack.drain()
    scene.evict()
    with rebuild_held(scene, proxies[0], meanwhile) as (_, page):
        during = scene.post(scene.ann, count)
        stack.drain()
        assert (scene.timeline() is None) == overflows

    page.result()
    scene.assert_exact(earlier, during)
    scene.assert_exact(earlier, during, scene.post(scene.ann))


def test_a_follow_shows_though_the_relations_were_being_loaded(stack, scene, proxies, meanwhile):
    newcomer = scene.user("newcomer")
    posts = scene.post(newcomer, 3)
    stack.drain()
    with proxies[1].holding("load_follow_lists", naming=scene.number(scene.reader)) as load:
        old_page = meanwhile(read, stack.apis[1], scene.reader)
        load.wait()
        stack.api.follow(scene.reader, newcomer)
        lookups = rise_of(stack, READER_LOOKUPS, "api1")
        page = meanwhile(read, stack.apis[1], scene.reader)
        eventually(lookups)

    assert old_page.result()["posts"] == []
    assert ids(page.result()["posts"]) == posts
    scene.assert_exact(posts)


# A fan-out that has read the followers, and not yet written to them.


@contextlib.contextmanager
def fan_out_held(scene):
    """Gives a new post of Ann's, which is delivered after the block."""
    stack = scene.stack
    with stack.stopped("worker0"), contextlib.closing(Proxy(stack)) as proxy:
        post = scene.post(scene.ann)
        with proxy.holding("list_followers", naming=scene.number(scene.ann)) as hold:
            stack.tool("start", "worker0", env=proxy.environment)
            hold.wait()
            yield post
        stack.drain()
        stack.stop("worker0")


def test_a_delivery_lands_after_an_unfollow(stack, scene):
    with fan_out_held(scene) as post:
        stack.api.unfollow(scene.reader, scene.ann)
        assert stack.api.walk(scene.reader) == scene.timeline().ids == []

    scene.assert_exact()
    assert post[0] in scene.timeline().ids


def test_a_delivery_lands_in_a_timeline_that_was_rebuilt_with_it(stack, scene):
    with fan_out_held(scene) as post:
        scene.evict()
        assert stack.api.walk(scene.reader) == post

    scene.assert_exact(post)
    assert scene.timeline().ids.count(post[0]) >= 2


# Redis refuses a step.


@contextlib.contextmanager
def redis_rules(stack, *rules):
    stack.redis().execute_command("ACL", "SETUSER", "default", *rules)
    try:
        yield
    finally:
        stack.redis().execute_command("ACL", "SETUSER", "default", "+@all", "allkeys")


def test_an_own_post_that_redis_refused_shows_on_a_restarted_process(stack, scene, proxies):
    with stack.stopped("worker0"):
        with redis_rules(stack, "-eval", "-evalsha"):
            post = scene.post(scene.reader)
        stack.stop("api1")
        start_api(stack, 1, proxies[1])

        for api in stack.apis:
            assert api.walk(scene.reader) == post
        assert (scene.timeline().floor, scene.timeline().ids) == (0, [])
    scene.assert_exact(post)
    assert scene.timeline().ids == post


def test_an_unfollow_that_redis_refused_shows_on_every_process(stack, scene):
    scene.assert_exact(post := scene.post(scene.ann))
    with stack.stopped("worker0"):
        with redis_rules(stack, "-del"):
            stack.api.unfollow(scene.reader, scene.ann)

        for api in stack.apis:
            assert api.walk(scene.reader) == []
        assert scene.timeline().ids == post
    scene.assert_exact()


def test_a_failed_fan_out_is_pulled_after_its_authors_newer_post(stack, scene):
    demoted = rise_of(stack, "feedd_demoted_posts_total", "worker0")
    token = scene.timeline().token
    since = stack.api.page(scene.reader)["newer"]
    with stack.stopped("worker0"):
        old = scene.post(scene.ann)
        scene.add_fans(scene.ann)
        new = scene.post(scene.ann)
        eventually(lambda: all(api.walk(scene.reader) == new for api in stack.apis))
        polled, since = stack.api.poll(scene.reader, since)
        assert polled == new
        with redis_rules(stack, "resetkeys", f"~{scene.key(scene.ann)}"):
            stack.start("worker0")
            while scene.undelivered(scene.ann):  # cuts short the wait between attempts
                stack.sql_all("UPDATE outbox SET due_at = now() WHERE id = %s", int(old[0]))

    assert demoted() == 1
    scene.assert_exact(old, new)
    assert (scene.timeline().token, scene.timeline().ids) == (token, [])
    assert old[0] in stack.apis[1].poll(scene.reader, since)[0]


# Floors.


@pytest.mark.parametrize("before_star", [5, 6, 7])
def test_a_trim_stops_next_to_a_pulled_post(stack, scene, before_star):
    """The trim drops six ids, so the pulled post is just under, at or just over the cut."""
    first = scene.post(scene.ann, before_star)
    stack.drain()
    pulled = scene.post(scene.star)
    pushed = scene.post(scene.ann, 26 - before_star) + first
    stack.drain()
    assert scene.timeline().floor == int(pushed[-6])
    assert newest_first(scene.timeline().ids) == pushed[:-6]

    for limit in 1, 7, 19, 20, 21, 22, 100:
        assert stack.api.walk(scene.reader, limit=limit) == newest_first(pushed, pulled)


@pytest.fixture
def restart_small(stack, proxies):
    """Restarts api1 with room for five pulled posts."""

    def restart():
        stack.stop("api1")
        start_api(stack, 1, proxies[1], FEEDD_CACHE_SIZE="4KB")

    yield restart
    stack.stop("api1")
    start_api(stack, 1, proxies[1])


@pytest.mark.parametrize("learns_by", ["ticks", "loading"])
def test_a_pulled_post_that_a_process_has_no_room_for_still_shows(
    stack, scene, restart_small, learns_by
):
    roomy, small = stack.apis
    stranger = scene.celebrity()
    while scene.server_of_user(stranger) != scene.server_of_user(scene.star):
        stranger = scene.celebrity()
    if learns_by == "ticks":
        restart_small()
    since = roomy.page(scene.reader)["newer"]
    [post] = scene.post(scene.star)
    scene.post(stranger, 12)
    if learns_by == "loading":
        restart_small()
    stack.drain()

    assert scene.timeline().built < int(post) and scene.timeline().ids == []
    assert origins(roomy, scene.reader) == {post: "pulled"}
    page = small.page(scene.reader, since=since, explain="true")
    assert (ids(page["posts"]), page["explain"]["origins"]) == ([post], ["index"])
    scene.assert_exact([post])
    assert origins(small, scene.reader) == {post: "timeline"}


# The change log.


@pytest.mark.parametrize("step", ["read_tick", "read_snapshot"])
def test_a_pulled_post_commits_while_a_process_is_starting(stack, scene, proxies, meanwhile, step):
    before = scene.post(scene.star)
    stack.stop("api1")
    with proxies[1].holding(step, scene.server_of_user(scene.star)) as hold:
        started = meanwhile(start_api, stack, 1, proxies[1])
        hold.wait()
        during = scene.post(scene.star)
        assert stack.admin("/readyz", "api1").status_code == 503
    started.result()

    scene.assert_exact(before, during)
    assert origins(stack.apis[1], scene.reader) == dict.fromkeys(before + during, "pulled")


def test_a_frozen_process_wakes_after_the_log_has_been_swept(stack, scene):
    edited, deleted = scene.post(scene.star, 2)
    scene.assert_exact([edited, deleted])
    with stack.frozen("api1"):
        stack.api.edit(scene.star, edited, text="edited")
        stack.api.delete(scene.star, deleted)
        stack.api.post(scene.star, "new")
        while stack.sql_all("SELECT 1 FROM changes"):  # the worker's own sweep may hold the lock
            stack.sql_all("UPDATE server SET noted_at = now() - interval '61 s'; SELECT sweep()")

    stack.drain()
    eventually(lambda: "partial" not in expect(stack.apis[1].get("/feed", scene.reader), 200))
    assert texts(stack.apis[1].page(scene.reader)) == ["new", "edited"]


def waiting_for_locks(stack, server, routine):
    query = "SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query LIKE %s"
    return stack.sql(server, query, f"%{routine}(%")


@pytest.mark.parametrize("same_server", [True, False])
def test_an_edit_does_not_carry_the_log_past_an_open_commit(stack, scene, meanwhile, same_server):
    server = scene.server_of_user(scene.star)
    edited = publish(stack.api, stranger := scene.user("stranger"))
    while (scene.server_of_body(edited) == server) != same_server:
        edited = publish(stack.api, stranger := scene.user("stranger"))
    stack.drain()
    since = stack.api.page(scene.reader)["newer"]

    with contextlib.closing(stack.connect(server)) as locker, stack.apis[1].clone() as editor:
        # The commit takes its id first, and raises its author's count of posts last.
        locker.cursor().execute("SELECT FROM users WHERE name = %s FOR UPDATE", [scene.star])
        post = meanwhile(publish, stack.api, scene.star)
        eventually(lambda: waiting_for_locks(stack, server, "commit_posts"))
        edit = meanwhile(editor.edit, stranger, edited, text="edited")
        eventually(lambda: edit.done() or waiting_for_locks(stack, server, "edit_bodies"))
        assert edit.done() != same_server
        ticks = rise_of(stack, "feedd_ticks_total", "api1")
        eventually(lambda: ticks() >= 6)
        polled, since = stack.apis[1].poll(scene.reader, since)
        assert polled == [] and not post.done()
        locker.rollback()
        assert edit.result()["text"] == "edited"

    scene.assert_exact([post.result()])
    for api in stack.apis:
        assert origins(api, scene.reader) == {post.result(): "pulled"}
        assert api.poll(scene.reader, since)[0] == [post.result()]


# Loads of bodies.


def texts(page):
    return [post["text"] for post in page["posts"]]


@pytest.mark.parametrize("second_reader", [False, True])
@pytest.mark.parametrize("change, process", [("edit", 0), ("delete", 0), ("delete", 1)])
def test_a_change_cancels_the_load_of_a_body(
    stack, scene, proxies, meanwhile, change, process, second_reader
):
    loader = stack.apis[1]
    post = stack.api.post(scene.ann, "old", key="k")["id"]
    stack.drain()
    with proxies[1].holding("load_posts", scene.server_of_body(post), int(post)) as load:
        old_page = meanwhile(read, loader, scene.reader)
        load.wait()
        if change == "edit":
            stack.apis[process].edit(scene.ann, post, text="new")
        else:
            expect(stack.apis[process].request("DELETE", f"/users/{scene.ann}/posts/k"), 204)
        if process == 0:
            stack.drain()
        pages = []
        if second_reader:
            lookups = rise_of(stack, POST_LOOKUPS, "api1")
            pages.append(meanwhile(read, loader, scene.reader))
            eventually(lookups)

    assert texts(old_page.result()) == ["old"]
    for page in [*(page.result() for page in pages), loader.page(scene.reader)]:
        assert texts(page) == (["new"] if change == "edit" else [])


def test_an_own_post_shows_to_a_read_that_joins_a_load_from_before_its_body(
    stack, scene, proxies, meanwhile
):
    """A body comes late if it is imported, or if an older release has left it in the outbox."""
    scene.evict()
    with stack.stopped("worker0"), proxies[0].holding("commit_posts") as commit:
        answer = meanwhile(publish, stack.api, scene.reader)
        commit.wait()
        [post] = scene.undelivered(scene.reader)
        renumber = "UPDATE posts SET id = -id WHERE id = %s"
        stack.sql_all(renumber, int(post))
        server = scene.server_of_user(scene.reader)
        with proxies[1].holding("load_posts", server, int(post)) as load:
            early_page = meanwhile(read, stack.apis[1], scene.reader)
            load.wait()
            stack.sql_all(renumber, -int(post))
            commit.release()
            assert answer.result() == post

            lookups, loads = (rise_of(stack, name, "api1") for name in (POST_LOOKUPS, POST_LOADS))
            page = meanwhile(read, stack.apis[1], scene.reader)
            eventually(lookups)
            assert loads() == 0

        assert ids(page.result()["posts"]) == [post]
        early_page.result()
