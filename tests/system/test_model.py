"""Hypothesis drives two APIs and two workers, and every answer is compared with harness/model.py.

The long run ends after 100,000 steps or an hour, and prints its seed and how far it came:

    tools/test tests/system/test_model.py --long -m long [--model-minutes=N] [--model-seed=N]
"""

import itertools
import os
import random
import re
import signal
import sys
import time
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import hypothesis
import pytest
from hypothesis import strategies as st
from hypothesis.errors import UnsatisfiedAssumption
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)

from harness import eventually, expect, ids
from harness.model import Model, Poller
from harness.redis_cluster import TAGS, RedisCluster

USERS = 5
WORKERS = ["worker0", "worker1"]
FIND_USER = "SELECT number FROM users WHERE name = %s"
CLUSTERS = {"redis": 3, "nats": 3}

users = st.integers(0, USERS - 1)
distances = st.integers(1, USERS - 1)  # from one user to another
processes = st.integers(0, 1)
picks = st.integers(0, 255)  # an item of some list, whatever its length
limits = st.sampled_from([1, 2, 3, 7, 100])
keys = st.sampled_from(["a", "b", "c", "d"])


def pick(items, number):
    """Counts from the newest."""
    items = list(items)
    return items[-1 - number % len(items)]


def rarely(name, gap):
    """Hypothesis gives its rules equal chances, so the costly ones wait `gap` steps for a turn."""
    return precondition(lambda self: self.steps - self.last_step.get(name, 0) >= gap)


def is_failure(error):
    """Hypothesis also raises, to give up a run that it cannot take further."""
    return isinstance(error, Exception) and not isinstance(error, UnsatisfiedAssumption)


class Feeds(RuleBasedStateMachine):
    """Each run has users of its own, on a stack that keeps whatever earlier runs left in it."""

    def __init__(self, stack, tally):
        super().__init__()
        self.stack, self.tally = stack, tally
        self.model = Model()
        self.users = [f"{name}-{uuid.uuid4().hex[:8]}" for name in "abcde"]
        self.texts = (f"text {n}" for n in itertools.count())
        self.retries = []
        self.steps = 0
        self.last_step = {}
        self.frozen = set()
        self.reloader = ThreadPoolExecutor(1)
        self.reloads = []
        self.is_clustered = len(stack.redis_names) > 1
        self.mover = ThreadPoolExecutor(1)
        self.moving = self.mover.submit(lambda: None)
        self.calls = []
        self.failure = None

    def step(self, name):
        self.steps += 1
        self.last_step[name] = self.steps
        self.tally[name] += 1
        self.calls.append(f"{self.steps}. {name}")

    def call(self, process, method, path, user, **options):
        response = self.stack.apis[process].request(method, path, user, **options)
        target = response.request.url.raw_path.decode()
        answer = f"{response.status_code} {response.text}"
        self.calls.append(f"    api{process} {method} {target} {answer}")
        return response

    def page(self, process, user, path="/feed", **params):
        """A process that the machine has starved for a second says so, and is asked again."""

        def whole_page():
            response = self.call(process, "GET", path, user, params=params)
            if response.status_code != 503 and "partial" not in (page := expect(response, 200)):
                return page

        return eventually(whole_page)

    def all_pages(self, process, user, path, field, limit):
        items, cursor = [], None
        while True:
            page = self.page(process, user, path, limit=limit, cursor=cursor)
            items += page[field]
            if (cursor := page["next"]) is None:
                return items

    @initialize(strangers=st.sets(st.tuples(users, users), max_size=12))
    def meet(self, strangers):
        for user, other in itertools.permutations(range(USERS), 2):
            if (user, other) not in strangers and (other < 2 or (user + other) % 2):
                self.set_relation(0, "following", self.users[user], self.users[other], True)
        for reader in self.users:
            self.model.pollers[reader] = Poller(self.page(1, reader)["newer"], stale=set())

    # Posts.

    def publish(self, process, author, key=None, retry_key=None):
        body = {"text": next(self.texts), **({"key": key} if key else {})}
        headers = {"Idempotency-Key": retry_key} if retry_key else {}
        response = self.call(process, "POST", "/post", author, json=body, headers=headers)
        if (author, key) not in self.model.keys:
            post = expect(response, 201)
            self.model.publish(int(post["id"]), author, body["text"], key)
            self.model.check_post(post, process)
            if retry_key:
                self.retries.append((author, body, headers, post))
        elif (known := self.model.keys[author, key]) is None or known.deleted:
            expect(response, 410)
        else:
            assert self.model.check_post(expect(response, 200), process) is known

    @rule(process=processes, author=users, other=users)
    def two_users_post(self, process, author, other):
        self.step("post")
        self.publish(process, self.users[author])
        self.publish(1 - process, self.users[other])

    @rule(process=processes, author=users, key=st.none() | keys, retryable=st.booleans())
    def post_with_keys(self, process, author, key, retryable):
        self.step("post with keys")
        self.publish(process, self.users[author], key, f"try {self.steps}" if retryable else None)

    @precondition(lambda self: self.retries)
    @rule(process=processes, which=picks, same_body=st.booleans())
    def retry(self, process, which, same_body):
        self.step("retry")
        author, body, headers, first_answer = pick(self.retries, which)
        body = body if same_body else {**body, "text": "another"}
        response = self.call(process, "POST", "/post", author, json=body, headers=headers)
        answer = expect(response, 201 if same_body else 422)
        assert answer == first_answer or not same_body

    def path_of(self, post, by_key):
        if by_key and post.key:
            return f"/users/{post.author}/posts/{post.key}"
        return f"/post/{post.id}"

    @precondition(lambda self: self.model.posts)
    @rule(process=processes, which=picks, by_key=st.booleans())
    def edit(self, process, which, by_key):
        self.step("edit")
        post, text = pick(self.model.posts.values(), which), next(self.texts)
        path = self.path_of(post, by_key)
        response = self.call(process, "PATCH", path, post.author, json={"text": text})
        if post.deleted:
            expect(response, 404)
        else:
            post.change(text, process)
            self.model.check_post(expect(response, 200), process)

    @precondition(lambda self: self.model.posts)
    @rule(process=processes, which=picks, by_key=st.booleans())
    def delete(self, process, which, by_key):
        self.step("delete")
        post = pick(self.model.posts.values(), which)
        expect(self.call(process, "DELETE", self.path_of(post, by_key), post.author), 204)
        self.model.delete(post, process)

    @rarely("delete a key", 20)
    @rule(process=processes, author=users, key=keys)
    def delete_a_key(self, process, author, key):
        self.step("delete a key")
        author = self.users[author]
        expect(self.call(process, "DELETE", f"/users/{author}/posts/{key}", author), 204)
        if post := self.model.keys.setdefault((author, key), None):
            self.model.delete(post, process)

    @precondition(lambda self: self.model.posts)
    @rule(process=processes, viewer=users, which=picks)
    def get_a_post(self, process, viewer, which):
        self.step("get a post")
        post, viewer = pick(self.model.posts.values(), which), self.users[viewer]
        response = self.call(process, "GET", f"/post/{post.id}", viewer)
        if self.model.blocked(viewer, post.author):
            expect(response, 404)
        elif response.status_code != 404 or not post.deleted:
            assert self.model.check_post(expect(response, 200), process) is post

    # Relations.

    def set_relation(self, process, kind, user, other, wanted):
        response = self.call(process, "PUT" if wanted else "DELETE", f"/{kind}/{other}", user)
        if kind == "following" and wanted and self.model.blocked(user, other):
            expect(response, 403)
        else:
            expect(response, 204)
            self.model.relate(kind, user, other, wanted)

    def pair(self, user, distance):
        return self.users[user], self.users[(user + distance) % USERS]

    @rule(process=processes, user=users, distance=distances, wanted=st.integers(0, 3))
    def follow_or_unfollow(self, process, user, distance, wanted):
        self.step("follow or unfollow")
        self.set_relation(process, "following", *self.pair(user, distance), wanted > 0)

    @rarely("mute or block", 8)
    @rule(
        process=processes,
        kind=st.sampled_from(["mutes", "mutes", "blocks"]),
        user=users,
        distance=distances,
        wanted=st.booleans(),
    )
    def mute_or_block(self, process, kind, user, distance, wanted):
        self.step("mute or block")
        pair = self.pair(user, distance)
        if not wanted and self.model.relations[kind]:
            pair = pick(self.model.relations[kind], user)
        self.set_relation(process, kind, *pair, wanted)

    def check_relations(self, process, user, limit):
        model = self.model
        lists = {
            f"/users/{user}/following": model.related("following", user),
            f"/users/{user}/followers": model.followers(user),
            "/mutes": model.related("mutes", user),
            "/blocks": model.related("blocks", user),
        }
        for path, expected in lists.items():
            assert self.all_pages(process, user, path, "users", limit) == expected, path
        profile = self.stack.apis[process].profile(user)
        assert (profile["following"], profile["followers"], profile["posts"]) == (
            len(model.related("following", user)),
            len(model.followers(user)),
            len(model.posts_by({user})),
        )

    # Reading. Each page of a walk may come from another process, and many steps later.

    def turn_page(self, process, walk, limit):
        page = self.page(process, walk.reader, limit=limit, cursor=walk.cursor)
        self.model.check_page(walk, page, process)

    def finish(self, process, walk, limit):
        while walk in self.model.walks:
            self.turn_page(process, walk, limit)

    @rule(process=processes, reader=users, limit=limits)
    def read_first_page(self, process, reader, limit):
        self.step("first page")
        self.turn_page(process, self.model.begin_walk(self.users[reader]), limit)
        abandoned = [walk for walk in self.model.walks if not self.is_poll(walk)][:-3]
        self.model.walks = [walk for walk in self.model.walks if walk not in abandoned]

    def is_poll(self, walk):
        return self.model.pollers[walk.reader].walk is walk

    @rule(process=processes, which=picks, limit=limits)
    def read_on(self, process, which, limit):
        self.step("next page")
        walks = self.model.walks or [self.model.begin_walk(pick(self.users, which))]
        self.turn_page(process, pick(walks, which), limit)

    @rule(process=processes, reader=users)
    def read_whole_feed(self, process, reader):
        self.step("whole feed")
        self.finish(process, self.model.begin_walk(self.users[reader]), 100)

    def poll(self, process, reader, limit):
        poller = self.model.pollers[reader]
        self.finish(process, poller.walk, 100)
        page = self.page(process, reader, limit=limit, since=poller.since)
        self.model.check_page(self.model.begin_poll(reader, page["newer"]), page, process)

    @rule(process=processes, reader=users, other=users, limit=limits)
    def two_users_poll(self, process, reader, other, limit):
        self.step("poll")
        self.poll(process, self.users[reader], limit)
        self.poll(1 - process, self.users[other], limit)

    # What operators and accidents do.

    @rarely("reload", 40)
    @rule(threshold=st.sampled_from([3, 2, 4, 0, 1, 1000]), cap=st.sampled_from([2, 1, 5, 20, 800]))
    def reload(self, threshold, cap):
        """It waits for a frozen worker, so the steps go on beside it."""
        self.step("reload")
        self.reloads.append(self.reloader.submit(self.write_and_reload, threshold, cap))
        if not self.frozen:
            self.reloads[-1].result()

    def write_and_reload(self, threshold, cap):
        text = self.stack.config.read_text()
        text = re.sub(r"(?m)^threshold = .*", f"threshold = {threshold}", text)
        draft = self.stack.config.with_suffix(".new")  # a move may be reading the file
        draft.touch(mode=0o600)
        draft.write_text(re.sub(r"(?m)^cap = .*", f"cap = {cap}", text))
        draft.replace(self.stack.config)
        self.stack.feedctl("config", "reload")

    @rarely("flush", 25)
    @rule()
    def flush_redis(self):
        self.step("flush")
        self.stack.flush_redis()

    @precondition(lambda self: self.is_clustered)
    @rarely("migrate", 15)
    @rule(user=users, node=picks)
    def migrate_a_slot(self, user, node):
        self.step("migrate")
        cluster = RedisCluster(self.stack)
        for (number,) in self.stack.sql_all(FIND_USER, self.users[user]):
            cluster.migrate(cluster.slot_of(TAGS[number % 64]), pick(cluster.primaries(), node))

    @precondition(lambda self: self.is_clustered and self.moving.done())
    @rarely("move", 20)
    @rule(server=st.sampled_from(["pg0", "pg1"]))
    def move_shards(self, server):
        """The steps go on beside it."""
        self.step("move")
        self.moving.result()
        self.moving = self.mover.submit(self.stack.feedctl, "shard", "move", "0-199", server)

    def freeze_only(self, workers):
        for name in workers ^ self.frozen:
            os.kill(self.stack.pid(name), signal.SIGSTOP if name in workers else signal.SIGCONT)
        self.frozen = workers

    @rarely("workers", 10)
    @rule(frozen=st.sampled_from([WORKERS, WORKERS, WORKERS[:1], WORKERS[1:], []]))
    def stop_or_resume_workers(self, frozen):
        self.step("workers")
        self.freeze_only(set(frozen))

    @rarely("drain", 60)
    @rule(process=processes, user=users, limit=limits)
    def drain(self, process, user, limit):
        self.step("drain")
        self.settle_and_compare(process, self.users[user], max(limit, 3))

    @rarely("muted post", 50)
    @rule(process=processes, which=picks)
    def a_muted_author_posts(self, process, which):
        """Only the reading keeps this post out, and chance seldom lines these steps up."""
        self.step("muted post")
        reader, author = pick(self.model.relations["following"] or [self.users[:2]], which)
        self.set_relation(process, "mutes", reader, author, True)
        self.finish(process, self.model.begin_walk(reader), 100)
        self.publish(1 - process, author)
        self.settle_and_compare(process, reader, 100)
        self.set_relation(process, "mutes", reader, author, False)

    def settle_and_compare(self, process, user, limit):
        """Compares every feed and poll, and all else that there is to know about `user`."""
        self.freeze_only(set())
        while self.reloads:
            self.reloads.pop().result()
        self.stack.drain()
        self.model.settle()

        for number, reader in enumerate(self.users):
            at = (process + number) % 2
            self.poll(at, reader, 100)
            self.finish(at, self.model.pollers[reader].walk, 100)
            assert not self.model.pollers[reader].unseen
            feed = self.all_pages(at, reader, "/feed", "posts", limit if reader == user else 100)
            assert [self.model.check_post(post, at) for post in feed] == self.model.feed(reader)

        own = self.all_pages(process, None, f"/users/{user}/posts", "posts", limit)
        assert ids(own) == [str(post.id) for post in self.model.posts_by({user})]
        self.check_relations(process, user, 2)

    def teardown(self):
        try:
            if self.model.pollers and not is_failure(sys.exc_info()[1]):
                self.settle_and_compare(self.steps % 2, pick(self.users, self.steps), 7)
        finally:
            if is_failure(error := sys.exc_info()[1]):
                self.failure = error
            self.freeze_only(set())
            self.reloader.shutdown()
            self.mover.shutdown()
        self.moving.result()


class Enough(KeyboardInterrupt):
    """Ends a run. Hypothesis would take any other exception for a result of the last steps."""


@pytest.mark.parametrize(
    "steps, seed, servers",
    [
        pytest.param(2000, 1, {}, id="short"),
        pytest.param(600, 1, CLUSTERS, id="short-clustered", marks=pytest.mark.long),
        pytest.param(100_000, None, {}, id="long", marks=pytest.mark.long),
        pytest.param(100_000, None, CLUSTERS, id="long-clustered", marks=pytest.mark.long),
    ],
)
def test_feeds_agree_with_the_model(new_stack, pytestconfig, capsys, steps, seed, servers):
    seed = pytestconfig.getoption("--model-seed") or seed or random.randrange(1, 10**6)
    settings = {"timeline.cap": 2, "api.timeout": "30s"}
    stack = new_stack(settings, api=2, workers=2, **servers).without_fsync()
    # With room for ten pulled posts and a few dozen bodies, api1 is always evicting.
    stack.stop("api1")
    stack.tool("start", "api1", env={"FEEDD_CACHE_SIZE": "8KB"})
    tally, started, last = Counter(), time.monotonic(), None
    deadline = started + 60 * pytestconfig.getoption("--model-minutes")

    @hypothesis.seed(seed)
    def new_machine():
        nonlocal last
        if last is not None and last.failure is not None:
            raise Enough
        if tally.total() >= steps or time.monotonic() >= deadline:
            raise Enough
        last = Feeds(stack, tally)
        return last

    settings = hypothesis.settings(
        # Never reached, and no higher than need be: Hypothesis keeps the first tenth very short.
        max_examples=max(100, steps // 20),
        stateful_step_count=150,
        phases=[hypothesis.Phase.generate],
        deadline=None,
        database=None,
        suppress_health_check=hypothesis.HealthCheck.all(),
    )
    with pytest.raises(Enough):
        run_state_machine_as_test(new_machine, settings=settings)

    run = f"{tally.total():,} steps in {time.monotonic() - started:.0f} s, with --model-seed={seed}"
    # Hypothesis would now replay a failure, but one that depends on timing would not come again.
    if last.failure is not None:
        print(f"failed after {run}; the last machine's calls:", *last.calls, sep="\n")
        raise last.failure
    assert stack.metric('feedd_cache_hits_total{cache="histories"}', "api0") > 0
    assert stack.metric('feedd_cache_loads_total{cache="histories"}', "api1") > 0
    assert stack.metric("feedd_dormant_followers_total") > 0 or servers == CLUSTERS
    with capsys.disabled():
        print(f"\nagreed with the model for {run}: {dict(tally)}")
