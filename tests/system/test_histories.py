"""Rebuilds share what they have read of each author, and miss no post by it.

Writes go to api0. Timelines are built by api1, whose statements pass through a proxy.
"""

import contextlib
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import eventually, ids
from harness.proxy import Proxy, statement_text
from harness.scene import BUILDING, Scene, newest_first
from harness.stack import SETTINGS, stack_in

PATIENT = {"api.timeout": "60s", "postgres.timeout": "60s"}
HISTORY, SCAN = "list_author_posts", "read_author_index"
LOADS = 'feedd_cache_loads_total{cache="histories"}'
HITS = 'feedd_cache_hits_total{cache="histories"}'
RECENT_POSTS = 170  # as many as fit in a cache of 1 MB


@pytest.fixture(scope="module")
def proxied(tmp_path_factory):
    with stack_in(tmp_path_factory.mktemp("histories")) as stack:
        settings = {**SETTINGS, **PATIENT, "timeline.cap": 200, "cache.size": "1MB"}
        stack.up(settings, api=2).without_fsync()
        with contextlib.closing(Proxy(stack)) as proxy:
            stack.set_environment("api1", **proxy.environment)
            stack.restart("api1")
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


def make_history(stack):
    """Every post so far is then older than what api1 has heard of."""
    stack.drain()
    stack.restart("api1")
    stack.apis[1].reconnect()
    stack.drain()


def rebuild(scene):
    scene.stack.redis().delete(scene.key(scene.reader))
    return ids(scene.stack.apis[1].page(scene.reader)["posts"])


def rebuild_from_histories(scene):
    """A build whose tick is late scans instead, but it has loaded the histories all the same."""
    before = sum(scene.stack.metric(name, "api1") for name in (LOADS, HITS))
    posts = rebuild(scene)
    assert sum(scene.stack.metric(name, "api1") for name in (LOADS, HITS)) == before + 4
    return posts


def index_reads_of(scene, proxy):
    with proxy.recording() as sent:
        posts = rebuild(scene)
    return posts, [query for query in sent for name in (HISTORY, SCAN) if has(query, name)]


def has(query, name):
    return statement_text(name) in query.text


def test_a_second_reader_loads_only_the_history_that_the_first_did_not(stack, scene):
    posts = newest_first(scene.post(scene.ann, 50), scene.post(scene.star, 3))
    other = scene.user("other")
    stack.api.follow(other, scene.ann, scene.star)
    make_history(stack)
    assert rebuild_from_histories(scene) == posts[:20]
    loads = stack.metric(LOADS, "api1")
    assert stack.apis[1].walk(other) == posts
    assert stack.metric(LOADS, "api1") == loads + 1
    scene.assert_exact(posts)


@pytest.mark.parametrize("count", [31, 32, 33, 34])
def test_a_history_may_end_anywhere_near_its_depth(stack, scene, count):
    posts = newest_first(scene.post(scene.bob, 2), scene.post(scene.ann, count))
    make_history(stack)
    assert rebuild_from_histories(scene) == posts[:20]
    scene.assert_exact(posts)


def test_a_rebuild_from_cached_histories_has_the_posts_since_and_no_query(stack, scene, proxy):
    old = scene.post(scene.ann, 3)
    make_history(stack)
    rebuild_from_histories(scene)
    new = newest_first(scene.post(scene.ann), scene.post(scene.star), scene.post(scene.reader))
    stack.api.delete(scene.ann, old.pop())
    stack.drain()
    eventually(lambda: index_reads_of(scene, proxy) == (new + old, []))
    scene.assert_exact(old, new)


def test_enough_recent_posts_need_no_history(stack, scene, proxy):
    old = scene.post(scene.bob, 3)
    make_history(stack)
    new = scene.post(scene.ann, 33)
    stack.drain()
    eventually(lambda: index_reads_of(scene, proxy) == (new[:20], []))
    assert stack.metric(LOADS, "api1") == 0
    scene.assert_exact(old, new)


def test_a_post_that_the_process_has_not_heard_of_is_in_its_rebuild(stack, scene, proxy):
    make_history(stack)
    rebuild_from_histories(scene)
    with proxy.holding("read_tick", scene.server_of_user(scene.reader)) as tick:
        tick.wait()
        post = scene.post(scene.reader)
        assert rebuild(scene) == post
    assert scene.timeline().ids == post
    scene.assert_exact(post)


@contextlib.contextmanager
def histories_held(scene, proxy):
    make_history(scene.stack)
    with ThreadPoolExecutor() as pool:
        with proxy.holding(HISTORY, naming=scene.number(scene.ann)) as load:
            page = pool.submit(rebuild, scene)
            load.wait()
            assert scene.timeline().floor == BUILDING
            yield
        page.result()


def test_a_post_beside_the_load_of_its_authors_history_is_in_later_rebuilds(stack, scene, proxy):
    old = scene.post(scene.ann)
    with histories_held(scene, proxy):
        new = scene.post(scene.ann)
    scene.assert_exact(old, new)
    assert rebuild_from_histories(scene) == new + old


def import_post(stack, author):
    record = {"author": author, "text": "history", "created_at": "2020-01-01T00:00:00Z"}
    stack.feedctl("import", "posts", "-", input=json.dumps(record))
    [(post,)] = stack.sql_all("SELECT id::text FROM posts WHERE author_name = %s", author)
    stack.drain()
    return [post]


def test_an_import_voids_the_histories(stack, scene):
    make_history(stack)
    assert rebuild_from_histories(scene) == []
    posts = import_post(stack, scene.ann)
    assert rebuild_from_histories(scene) == posts


def test_an_import_voids_a_history_that_is_being_loaded(stack, scene, proxy):
    with histories_held(scene, proxy):
        posts = import_post(stack, scene.ann)
    scene.assert_exact(posts)
    assert rebuild_from_histories(scene) == posts


def test_posts_that_memory_has_dropped_come_from_new_histories(stack, scene):
    make_history(stack)
    assert rebuild_from_histories(scene) == []
    posts = scene.post(scene.ann, 2)
    scene.post(scene.user("stranger"), 2 * RECENT_POSTS)
    stack.drain()
    loads = stack.metric(LOADS, "api1")
    assert rebuild_from_histories(scene) == posts
    assert stack.metric(LOADS, "api1") == loads + 4


def test_posts_that_memory_drops_during_a_rebuild_are_not_missed(stack, scene, proxy):
    old = scene.post(scene.ann)
    with histories_held(scene, proxy):
        new = scene.post(scene.star)
        scene.post(scene.user("stranger"), 2 * RECENT_POSTS)
        stack.drain()
    assert set(scene.timeline().ids) == {*old, *new}
    scene.assert_exact(old, new)
