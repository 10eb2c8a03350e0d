"""Fan-out passes over followers whom it has found without a timeline, until they come back."""

import contextlib

import pytest

from harness import eventually, ids
from harness.proxy import Proxy
from harness.scene import Scene, newest_first
from harness.stack import SETTINGS, stack_in

PASSED_OVER = "feedd_dormant_followers_total"


@pytest.fixture(scope="module")
def proxied(tmp_path_factory):
    with stack_in(tmp_path_factory.mktemp("dormant")) as stack:
        stack.up({**SETTINGS, "postgres.timeout": "60s"})
        with contextlib.closing(Proxy(stack)) as proxy:
            stack.stop("worker0")
            stack.tool("start", "worker0", env=proxy.environment)
            yield stack, proxy


@pytest.fixture
def stack(proxied):
    return proxied[0]


@pytest.fixture
def scene(stack):
    return Scene(stack)


def deliver(scene):
    """Gives a new post of ann's, and how many followers its fan-out passed over."""
    before = scene.stack.metric(PASSED_OVER)
    posts = scene.post(scene.ann)
    scene.stack.drain()
    return posts, scene.stack.metric(PASSED_OVER) - before


def fall_dormant(scene):
    scene.evict()
    posts = []
    while len(posts) < 4:  # a worker may first have to find a new log
        post, passed_over = deliver(scene)
        posts += post
        if passed_over:
            return newest_first(posts)
    pytest.fail("the reader is never passed over")


def assert_delivered_to(scene, earlier):
    token = scene.timeline().token
    post, passed_over = deliver(scene)
    assert (passed_over, scene.timeline().token, scene.timeline().ids[-1:]) == (0, token, post)
    scene.assert_exact(earlier, post)


def test_a_dormant_follower_costs_redis_nothing_and_can_come_back(stack, scene):
    posts = fall_dormant(scene)
    stack.redis().config_resetstat()
    post, passed_over = deliver(scene)
    scripts = stack.redis().info("commandstats")["cmdstat_evalsha"]["calls"]
    assert (passed_over, scripts) == (1, 1)  # which is for ann's own timeline

    assert ids(stack.api.page(scene.reader)["posts"]) == post + posts
    assert_delivered_to(scene, post + posts)


def lose(stack, log):
    stack.redis().delete(log)


def lose_and_outgrow(stack, log):
    size = stack.redis().strlen(log)
    lose(stack, log)
    for n in range(size // 16):
        stack.api.page(f"newcomer-{size}-{n}")
    assert stack.redis().strlen(log) == size


def cut_short(stack, log):
    stack.redis().set(log, stack.redis().get(log)[:-8])


def fill(stack, log):
    stack.redis().setrange(log, 2**20 - 1, "x")
    stack.api.page("one-too-many")
    assert stack.redis().strlen(log) == 16 and stack.redis().ttl(log) > 0


def replace_with_a_list(stack, log):
    lose(stack, log)
    stack.redis().rpush(log, "x")


@pytest.mark.parametrize("damage", [lose, lose_and_outgrow, cut_short, fill, replace_with_a_list])
def test_a_return_that_the_log_has_lost_misses_no_post(stack, scene, damage):
    posts = fall_dormant(scene)
    stack.api.page(scene.reader)
    [log] = stack.redis().keys("feedd:*:openings")
    damage(stack, log)
    assert_delivered_to(scene, posts)


def test_a_return_in_the_midst_of_a_fan_out_misses_no_post(stack, proxied, scene):
    """The worker has asked for the log before it, so the build must find the post."""
    posts = fall_dormant(scene)
    before = stack.metric(PASSED_OVER)
    stack.redis().config_resetstat()
    with proxied[1].holding("list_followers") as hold:
        post = scene.post(scene.ann)
        hold.wait()
        eventually(lambda: "cmdstat_getrange" in stack.redis().info("commandstats"))
        assert ids(stack.api.page(scene.reader)["posts"]) == post + posts
    stack.drain()
    assert stack.metric(PASSED_OVER) > before
    assert_delivered_to(scene, post + posts)
