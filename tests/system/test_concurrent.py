"""Many clients at once, under reloads, flushes and stalls. harness/history.py judges the record."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from harness import eventually, expect, ids
from harness.history import History, Post, Read, Span

USERS = [f"user{n}" for n in range(10)]
ACTIONS_EACH = 150


def timed(call, *arguments, **options):
    start = time.monotonic()
    result = call(*arguments, **options)
    return Span(start, time.monotonic()), result


class Person:
    """One user, who makes each call to a process chosen at random."""

    def __init__(self, stack, history, name):
        self.history, self.name = history, name
        self.apis = [stack.client(stack.key, process) for process in range(len(stack.apis))]
        self.random = random.Random(name)
        self.others = [user for user in USERS if user != name]
        self.live_posts = []
        self.since = None

    def api(self):
        return self.random.choice(self.apis)

    def post(self):
        span, post = timed(self.api().post, self.name)
        self.live_posts.append(Post(int(post["id"]), self.name, span))
        self.history.posts[int(post["id"])] = self.live_posts[-1]

    def delete(self):
        if self.live_posts:
            post, api = self.live_posts.pop(), self.api()
            post.deleted, _ = timed(api.delete, self.name, post.id)
            post.deleted_at_process = self.apis.index(api)

    def relate(self, kind, other, wanted):
        method = "PUT" if wanted else "DELETE"
        span, response = timed(self.api().request, method, f"/{kind}/{other}", self.name)
        if (kind, wanted, response.status_code) == ("following", True, 403):
            return
        expect(response, 204)
        if kind != "blocks":
            flags = self.history.follows if kind == "following" else self.history.mutes
            flags[self.name, other].writes.append((span, wanted))
        elif wanted:
            for pair in (self.name, other), (other, self.name):
                self.history.follows[pair].writes.append((span, False))

    def follow(self):
        self.relate("following", self.random.choice(self.others), self.random.random() < 0.6)

    def mute(self):
        self.relate("mutes", self.random.choice(self.others), self.random.random() < 0.2)

    def block(self):
        other = self.random.choice(self.others)
        self.relate("blocks", other, True)
        self.relate("blocks", other, False)

    def pages(self, most, limit, **params):
        """Returns the read, and the first page's `newer`. A partial page is asked for again."""
        start, pages, processes = time.monotonic(), [], set()

        def whole_page():
            processes.add(process := self.random.randrange(len(self.apis)))
            response = self.apis[process].get("/feed", self.name, limit=limit, **params)
            if response.status_code != 503 and "partial" not in (page := expect(response, 200)):
                return page

        while len(pages) < most and params.get("cursor", "") is not None:
            pages.append(eventually(whole_page))
            params = {"cursor": pages[-1]["next"]}
        found = [int(post) for page in pages for post in ids(page["posts"])]
        whole = pages[-1]["next"] is None
        read = Read(self.name, Span(start, time.monotonic()), processes, found, whole)
        return read, pages[0]["newer"]

    def read(self):
        read, _ = self.pages(self.random.choice([1, 1, 3]), self.random.choice([5, 30]))
        self.history.reads.append(read)

    def poll(self):
        read, self.since = self.pages(1000, self.random.choice([10, 100]), since=self.since)
        self.history.polls[self.name].append(read)

    def live(self):
        weights = {self.post: 12, self.poll: 10, self.follow: 5, self.delete: 2, self.mute: 2}
        weights[self.block] = 1
        for action in self.random.choices(list(weights), list(weights.values()), k=ACTIONS_EACH):
            action()
            if action != self.poll and self.random.random() < 0.5:
                self.read()


def disturb(stack, history, done):
    """Goes round at least once."""
    choice = random.Random(1).choice
    while True:
        threshold, cap = choice([0, 4, 5, 6, 1000]), choice([3, 20, 100])
        stack.feedctl("config", "set", f"fanout.threshold={threshold}", f"timeline.cap={cap}")
        with stack.frozen("worker0"), stack.frozen("worker1"):
            done.wait(0.4)
        history.drains.append(timed(stack.drain)[0])
        stack.redis().flushall()
        if done.wait(0.2):
            return


def assert_exact(stack, history):
    """Where a follow raced a block, either may have won, so the lists say which."""
    now = Span(time.monotonic(), time.monotonic())
    api = stack.api
    following = {user: set(api.users(f"/users/{user}/following")) for user in USERS}
    for user in USERS:
        for other in set(USERS) - {user}:
            assert (other in following[user]) in history.follows[user, other].values(now)
        muted = {other for other in USERS if history.mutes[user, other].values(now) == {True}}
        live = [post for post in history.posts.values() if post.deleted.start > now.end]
        authors = {user} | following[user] - muted
        feed = sorted((post.id for post in live if post.author in authors), reverse=True)
        for each in stack.apis:
            assert each.walk(user, limit=50) == [str(post) for post in feed]

        followers = {other for other in USERS if user in following[other]}
        assert set(api.users(f"/users/{user}/followers")) == followers
        profile = api.profile(user)
        assert (profile["following"], profile["followers"], profile["posts"]) == (
            len(following[user]),
            len(followers),
            sum(post.author == user for post in live),
        )


def test_concurrent_clients_keep_the_promises(new_stack):
    patient = {"api.timeout": "30s", "postgres.timeout": "30s", "api.threads": 2}
    stack = new_stack({"fanout.threshold": 5, **patient}, api=2, workers=2)
    stack.stop("api1")
    stack.tool("start", "api1", env={"FEEDD_CACHE_SIZE": "32KB"})
    history, done = History(), threading.Event()
    people = [Person(stack, history, name) for name in USERS]
    for person in people:
        for other in person.random.sample(person.others, 5):
            person.relate("following", other, True)
        person.poll()

    with ThreadPoolExecutor(len(people) + 1) as pool:
        disturber = pool.submit(disturb, stack, history, done)
        try:
            list(pool.map(Person.live, people))
        finally:
            done.set()
        disturber.result()
    history.drains.append(timed(stack.drain)[0])
    for person in people:
        person.poll()

    for read in history.reads:
        history.check_shown(read)
        history.check_fresh(read)
    for user in USERS:
        for poll in history.polls[user]:
            history.check_shown(poll)
        history.check_no_gaps(user)
    assert_exact(stack, history)
    assert len(history.owed) == 4 and min(history.owed.values()) > 50, history.owed
