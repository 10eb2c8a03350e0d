"""Requests beyond a bound are refused at once, and cost the others nothing."""

import contextlib
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, as_completed, wait

from harness import eventually, expect, ids, problem

PATIENT = {"api.timeout": "60s", "postgres.timeout": "60s"}
ROOM = 3


def refused(response, naming):
    problem(response, 503, "overloaded", naming)
    assert int(response.headers["retry-after"]) >= 1


@contextlib.contextmanager
def filled_up(stack, lock, naming, call):
    """Sends one call more than there is room for while PostgreSQL is held, and gives the number of
    the call that was refused. The others succeed once the block ends."""

    def on_own_connection(number):
        with stack.api.clone() as client:
            return call(client, number)

    with ThreadPoolExecutor(ROOM + 1) as pool:
        with contextlib.ExitStack() as held:
            for server in stack.pg_names:
                held.enter_context(contextlib.closing(stack.connect(server))).cursor().execute(lock)
            calls = [pool.submit(on_own_connection, number) for number in range(ROOM + 1)]
            first = next(as_completed(calls))
            refused(first.result(), naming)
            yield calls.index(first)
        assert sum(each.result().is_success for each in calls) == ROOM


def test_cold_pages_are_refused_while_warm_ones_are_served(new_stack):
    stack = new_stack({**PATIENT, "limits.cold_pages": ROOM, "timeline.cap": 5})
    api = stack.api
    posts = api.post_many("author", 8)
    for reader in "warm", *map(str, range(ROOM + 1)):
        api.follow(reader, "author")
    stack.drain()
    api.page("warm")
    deep = api.page("warm", limit=5)["next"]

    def read(client, number):
        return client.get("/feed", str(number))

    with filled_up(stack, "LOCK author_posts", "pages", read) as number:
        assert ids(api.page("warm", limit=4)["posts"]) == posts[:4]
        refused(api.get("/feed", "warm", cursor=deep), "pages")
        refused(api.get("/users/author/posts"), "pages")
    assert len(stack.timeline_keys()) == 1 + ROOM
    assert api.walk(str(number)) == posts
    assert stack.metric("feedd_overloaded_total") == 3


def test_a_flood_of_warm_pages_is_refused_once_it_has_outlasted_a_burst(new_stack):
    stack = new_stack({**PATIENT, "limits.pages": ROOM, "redis.timeout": "60s"})
    api = stack.api
    post = api.post("reader")["id"]
    api.page("reader")

    def read():
        with api.clone() as client:
            return client.get("/feed", "reader")

    def one_is_answered():
        calls.append(pool.submit(read))
        return wait(calls, timeout=0.05, return_when=FIRST_COMPLETED).done

    calls = []
    with ThreadPoolExecutor(500) as pool, stack.frozen("redis0"):
        refused(eventually(one_is_answered).pop().result(), "pages are under way")
        expect(api.get(f"/post/{post}"), 200)
    served = [each.result() for each in calls if each.result().is_success]
    assert len(served) > ROOM
    assert all(ids(each.json()["posts"]) == [post] for each in served)
    assert api.walk("reader") == [post]


def test_writes_are_refused_and_leave_nothing_while_reads_go_on(new_stack):
    stack = new_stack({**PATIENT, "limits.writes": ROOM})
    api = stack.api
    old = api.post("reader")["id"]

    def post(client, number):
        return client.request("POST", "/post", str(number), json={"text": "hello"})

    with filled_up(stack, "SELECT FROM clock FOR UPDATE", "writes", post) as number:
        refused(api.request("PUT", "/following/other", "reader"), "writes")
        refused(api.request("DELETE", f"/post/{old}"), "writes")
        assert api.walk("reader") == [old]
    assert api.profile(str(number))["posts"] == api.profile("reader")["following"] == 0
    expect(post(api, number), 201)


def test_posts_are_refused_while_too_many_wait_for_delivery(new_stack):
    stack = new_stack({"limits.backlog": 20})
    api = stack.api
    api.follow("reader", "author")
    api.page("reader")
    accepted = []

    def post():
        response = api.request("POST", "/post", "author", json={"text": "hello"})
        if response.is_success:
            accepted.insert(0, response.json()["id"])
        else:
            refused(response, "delivery")
        return response.is_success

    with stack.stopped("worker0"):
        eventually(lambda: not post())
        assert len(accepted) > 20
        api.delete("author", accepted.pop())
    eventually(post)
    stack.drain()
    assert api.walk("reader", limit=100) == accepted
