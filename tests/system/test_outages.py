"""What users and operators see while one part fails. docs/reliability.md says the same in words."""

import contextlib
import json
import os
import re
import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from subprocess import PIPE, STDOUT

import pytest

from harness import at_once, eventually, expect, ids, problem
from harness.faults import kill_in_commit
from harness.scene import Scene, newest_first
from harness.stack import waiting_for
from harness.together import together

PATIENT = {"api.timeout": "60s", "postgres.timeout": "60s"}


@contextlib.contextmanager
def locked(stack, table):
    """On pg0. Gives a function that counts the queries which wait for it."""
    with contextlib.closing(stack.connect()) as connection:
        connection.cursor().execute(f"LOCK TABLE {table}")
        yield lambda: len(stack.sql("pg0", waiting_for(table)))


def backlog(stack):
    return json.loads(stack.feedctl("status", "--json", check=False).stdout)["backlog"]


def readiness(stack):
    return {stack.readiness(name) for name in stack.feedd_names()}


# Redis and NATS.


def test_without_redis_pages_come_from_postgresql_a_few_at_a_time(new_stack):
    stack = new_stack({**PATIENT, "limits.rebuilds": 3}, pg=1)
    scene = Scene(stack)
    posts = newest_first(scene.post(scene.ann), scene.post(scene.star))
    stack.drain()
    stack.kill("redis0")
    scans = stack.metric("feedd_index_reads_total")
    with ThreadPoolExecutor() as pool:
        with locked(stack, "author_posts") as waiting:
            walks = pool.submit(at_once, 20, stack.apis, lambda api, _: api.walk(scene.reader))
            eventually(lambda: stack.metric("feedd_index_reads_total") == scans + 20)
            eventually(lambda: waiting() >= 3)
            assert waiting() == 3
        assert walks.result() == [posts] * 20
    assert readiness(stack) == {"ready"}

    posts = newest_first(posts, scene.post(scene.bob))
    assert stack.api.walk(scene.reader) == posts
    assert backlog(stack)["marked"] == 1
    stack.start("redis0")
    stack.hurry_relay()
    scene.assert_exact(posts)


def test_past_a_number_of_marks_no_timeline_is_trusted(new_stack):
    stack = new_stack(pg=1, workers=0)
    stack.api.page("reader")

    def redis_round_trips():
        return stack.api.page("reader", explain="true")["explain"]["redis_round_trips"]

    mark = "INSERT INTO outbox (id, kind, actor, marked_stale) SELECT n, 2, n, true FROM {} AS n"
    stack.sql("pg0", mark.format("generate_series(1, 5000)"))
    eventually(lambda: redis_round_trips() == 0)
    stack.sql("pg0", "DELETE FROM outbox WHERE id > 4000")
    eventually(lambda: redis_round_trips() == 1)


def test_without_nats_posts_are_accepted_and_delivered(new_stack):
    stack = new_stack(pg=1)
    scene = Scene(stack)
    stack.drain()
    stack.kill("nats0")
    pushed, pulled = scene.post(scene.ann, 3), scene.post(scene.star)
    scene.assert_exact(pushed, pulled)
    assert newest_first(scene.timeline().ids) == pushed
    assert readiness(stack) == {"ready"}

    def a_job_gets_through():
        relayed = stack.metric("feedd_relayed_total")
        pushed.extend(scene.post(scene.ann))
        stack.drain()
        return stack.metric("feedd_relayed_total") == relayed

    stack.start("nats0")
    eventually(a_job_gets_through)
    scene.assert_exact(pushed, pulled)


def test_a_job_that_a_frozen_worker_holds_does_not_wait_for_nats_to_repeat_it(new_stack):
    stack = new_stack(PATIENT, pg=1, workers=2)
    scene = Scene(stack)
    stack.drain()
    stack.stop("worker1")
    with locked(stack, "relations") as waiting:
        posts = scene.post(scene.ann)
        eventually(waiting)
        stack.freeze("worker0")
    try:
        stack.start("worker1")
        scene.assert_exact(posts)
        assert stack.metric("feedd_relayed_total", "worker1") == 1
    finally:
        stack.thaw("worker0")
    eventually(lambda: len(scene.timeline().ids) == 2)
    scene.assert_exact(posts)


# PostgreSQL.


def test_a_silent_server_ends_requests_at_their_deadline_and_shows_in_readyz(new_stack):
    stack = new_stack({"api.timeout": "1s", "postgres.timeout": "10m"})
    scene = Scene(stack)
    scene.assert_exact(posts := scene.post(scene.ann))
    requests = [
        ("POST", "/post", {"text": "late"}),
        ("PUT", f"/mutes/{scene.bob}", None),
        ("GET", f"/users/{scene.reader}/posts", None),
    ]

    def send(api, number):
        method, path, body = requests[number]
        return api.request(method, path, scene.reader, json=body)

    with stack.frozen(scene.server_of_user(scene.reader)):
        for response in at_once(len(requests), stack.apis, send):
            problem(response, 503, "unavailable", "api.timeout")
            assert response.headers["retry-after"] == "1"
        eventually(lambda: readiness(stack) == {"degraded"})
        assert stack.admin("/healthz").status_code == 200
        page = expect(stack.api.get("/feed", scene.reader), 200)
        assert (ids(page["posts"]), page["partial"]) == (posts, True)
    eventually(lambda: readiness(stack) == {"ready"})
    assert "partial" not in expect(stack.api.get("/feed", scene.reader), 200)


def test_a_process_is_not_ready_before_all_its_connections_are_back(new_stack):
    stack = new_stack({"api.threads": 16}, pg=1, workers=0)
    apis = [stack.client(stack.key) for _ in range(16)]

    def post(api):
        return api.request("POST", "/post", "ann", json={"text": "hi"}).status_code

    def post_once_ready(api):
        eventually(lambda: api.get("/readyz").status_code == 200)
        return post(api)

    with ThreadPoolExecutor(len(apis)) as pool, stack.stopped("pg0"):
        for api in apis:
            assert post(api) == 503
            time.sleep(0.05)  # so that the threads try to connect at different times
        eventually(lambda: readiness(stack) == {"unready"})
        statuses = pool.map(post_once_ready, apis)
    assert set(statuses) == {201}


def test_writes_whose_retirement_was_lost_are_replayed_without_harm(new_stack):
    """A row is retired without waiting for the disk, so a crash of its server can bring it back."""
    stack = new_stack(pg=1)
    stack.sql("pg0", "CREATE TABLE retired (LIKE outbox)")
    keep = "CREATE RULE keep AS ON DELETE TO outbox DO ALSO INSERT INTO retired SELECT OLD.*"
    stack.sql("pg0", keep)
    scene, api = Scene(stack), stack.api
    api.block(scene.ann, scene.reader)
    expect(api.request("DELETE", f"/blocks/{scene.reader}", scene.ann), 204)
    api.follow(scene.reader, scene.ann)
    api.unfollow(scene.reader, scene.bob)
    scene.post(scene.bob)
    deleted, edited = scene.post(scene.ann, 2)
    api.delete(scene.ann, deleted)
    api.edit(scene.ann, edited, text="edited")
    scene.assert_exact(posts := [edited, *scene.post(scene.star)])
    since = api.page(scene.reader)["newer"]

    with stack.stopped("api0", "worker0"):
        revived = stack.sql("pg0", "INSERT INTO outbox SELECT * FROM retired RETURNING kind")
        stack.hurry_relay()
    scene.assert_exact(posts)
    assert set(revived) == {(1,), (2,), (3,)}
    assert stack.metric("feedd_relayed_total") == len(revived)
    assert api.poll(scene.reader, since)[0] == []
    assert api.page(scene.reader)["posts"][1]["text"] == "edited"
    assert [api.profile(user)["followers"] for user in (scene.ann, scene.bob)] == [1, 0]


def test_a_commit_whose_answer_was_lost_takes_effect_once(new_stack):
    stack = new_stack(PATIENT, pg=1)
    scene = Scene(stack)
    stack.drain()

    def publish():
        retry = {"Idempotency-Key": "once"}
        return stack.api.request("POST", "/post", scene.ann, json={"text": "hi"}, headers=retry)

    # The commit waits at the lock until the server is set to hold it at its end.
    with ThreadPoolExecutor() as pool:
        with locked(stack, "author_posts") as waiting:
            first = pool.submit(publish)
            eventually(waiting)
            killing = pool.submit(kill_in_commit, stack, "pg0", patience=60)
            eventually(lambda: stack.sql("pg0", "SHOW synchronous_standby_names") != [("",)])
        assert killing.result()
        problem(first.result(), 503, "unavailable")
    stack.start("pg0")
    [(committed,)] = stack.sql("pg0", "SELECT id::text FROM author_posts")
    assert eventually(lambda: publish().json().get("id")) == committed
    scene.assert_exact([committed])


def test_a_new_epoch_makes_processes_forget_posts(new_stack):
    stack = new_stack(pg=1, workers=0)
    post = stack.api.post("ann", "before")
    assert stack.api.page("ann")["posts"] == [post]
    stack.sql("pg0", "UPDATE posts SET text = 'after'; UPDATE cluster SET epoch = epoch # 1")
    eventually(lambda: stack.api.page("ann")["posts"][0]["text"] == "after")


# Work that always fails.


def test_a_fan_out_that_always_fails_blocks_no_other_and_is_pulled(new_stack):
    stack = new_stack(pg=1)
    cursed, healthy = Scene(stack), Scene(stack)
    stack.drain()
    stack.stop("worker0")  # so that both posts come in one round
    [post], others = cursed.post(cursed.ann), healthy.post(healthy.ann)
    allowed = [cursed.key(cursed.ann), healthy.key(healthy.ann), healthy.key(healthy.reader)]

    def fail_until(attempts):
        due = "UPDATE outbox SET due_at = now() WHERE attempts < %s"
        left = "SELECT 1 FROM outbox WHERE attempts < %s"
        eventually(lambda: not stack.sql("pg0", f"{due}; {left}", attempts, attempts))

    with stack.redis_rules("resetkeys", *(f"~{key}" for key in allowed)):
        stack.hurry_relay()
        stack.start("worker0")
        eventually(lambda: healthy.timeline().ids)
        fail_until(3)
        assert (backlog(stack)["writes"], backlog(stack)["retried"]) == (1, 1)
        fail_until(100)

    assert stack.metric("feedd_demoted_posts_total") == 1 and post in stack.log("worker0")
    cursed.assert_exact([post])
    healthy.assert_exact(others)
    assert cursed.timeline().ids == []


def test_posts_reach_their_readers_while_redis_refuses_every_write(new_stack):
    """As it does when it cannot save a snapshot. It goes on serving the timelines that it has."""
    stack = new_stack(pg=1)
    scene = Scene(stack)
    authors = scene.ann, scene.star, scene.user("unfollowed")
    stack.api.follow(authors[2], scene.bob)  # so that this user has a timeline
    assert [stack.api.walk(author) for author in authors] == [[], [], []]
    stack.drain()
    stack.redis().config_set("min-replicas-to-write", 1)
    pushed, pulled, unread = map(scene.post, authors)
    assert backlog(stack)["marked"] == 3
    eventually(lambda: stack.hurry_relay() or not stack.sql("pg0", "SELECT 1 FROM outbox"))

    for replicas in 1, 0:
        stack.redis().config_set("min-replicas-to-write", replicas)
        scene.assert_exact(pushed, pulled)
        assert [stack.api.walk(author) for author in authors] == [pushed, pulled, unread]
    assert scene.timeline().ids == []


def test_a_post_needs_only_its_authors_server(new_stack):
    stack = new_stack()
    scene = Scene(stack)
    with stack.stopped(*set(stack.pg_names) - {scene.server_of_user(scene.ann)}):
        posts = scene.post(scene.ann, 20)
    scene.assert_exact(posts)


def test_a_row_that_postgresql_refuses_fails_alone(new_stack):
    stack = new_stack(PATIENT, pg=1)
    scene = Scene(stack)
    stack.sql("pg0", "ALTER TABLE posts ADD CONSTRAINT picky CHECK (text <> 'post 5')")

    requests = [("POST", f"/post?user={scene.ann}", f'{{"text": "post {n}"}}') for n in range(10)]
    answers = list(map(json.loads, together(stack, requests, 9 * [201] + [503])))
    assert "picky" in answers.pop(5)["detail"]
    assert stack.log("pg0").count('violates check constraint "picky"') > 1  # so it was in a batch
    posts = [answer["id"] for answer in answers]
    scene.assert_exact(posts)
    assert stack.api.profile(scene.ann)["posts"] == 9


# Stopping and starting.


def test_sigterm_under_load_answers_every_request_that_it_took(new_stack, tmp_path):
    stack = new_stack({**PATIENT, "api.threads": 2}, pg=1)
    stack.api.follow("reader", "h1", "h2")
    stack.api.page("reader")
    (tmp_path / "body").write_text('{"text": "hi"}')

    def h2load(user, *options):
        command = ["h2load", "--requests=200000", "--clients=4", "--data", tmp_path / "body"]
        command += ["--header", f"Authorization: Bearer {stack.key}", *options]
        command += [f"{stack.urls[0]}/post?user={user}"]
        return subprocess.Popen(command, stdout=PIPE, stderr=STDOUT, text=True)

    with h2load("h1", "--h1") as h1, h2load("h2", "--max-concurrent-streams=8") as h2:
        try:
            eventually(lambda: min(stack.api.profile(user)["posts"] for user in ("h1", "h2")) > 50)
        finally:
            stack.stop("worker0", "api0")
        reports = {"h1": h1.communicate()[0], "h2": h2.communicate()[0]}

    stack.start("api0", "worker0")
    stack.drain()
    answered = {}
    for user, report in reports.items():
        [answered[user]] = map(int, re.findall(r"(\d+) 2xx, 0 3xx, 0 4xx, 0 5xx", report))
        assert stack.api.profile(user)["posts"] == answered[user] < 200000
    assert len(stack.api.walk("reader", limit=100)) == sum(answered.values())


def test_sigterm_answers_connections_that_were_still_waiting_to_be_accepted(new_stack):
    stack = new_stack(PATIENT, pg=1, workers=0)
    request = (
        f"POST /post?user=ann HTTP/1.1\r\nHost: feedd\r\nAuthorization: Bearer {stack.key}\r\n"
        'Content-Length: 14\r\n\r\n{"text": "hi"}'
    )
    with contextlib.ExitStack() as cleanup:
        with stack.frozen("api0"):
            address = "127.0.0.1", stack.port("api0")
            clients = [cleanup.enter_context(socket.create_connection(address)) for _ in range(100)]
            for client in clients:
                client.sendall(request.encode())
            os.kill(stack.pid("api0"), signal.SIGTERM)
        assert {client.recv(12) for client in clients} == {b"HTTP/1.1 201"}
    assert eventually(lambda: stack.exit_status("api0") is not None)
    assert stack.exit_status("api0") == 0
    stack.start("api0")


@pytest.mark.parametrize(
    "order",
    ["api0 worker0 nats0 redis0 pg1 pg0", "worker0 pg0 api0 pg1 redis0 nats0"],
)
def test_the_parts_start_in_any_order(new_stack, order):
    stack = new_stack()
    scene = Scene(stack)
    stack.tool("down")
    for name in (names := order.split()):
        stack.start(name)
        started = set(names[: names.index(name) + 1])
        if "api0" in started and not {"pg0", "pg1"} <= started:
            assert readiness(stack) == {"unready"}
            problem(stack.api.get("/feed", scene.reader), 503, "unavailable")
    eventually(lambda: readiness(stack) == {"ready"})
    scene.assert_exact(scene.post(scene.ann), scene.post(scene.star))
    eventually(lambda: stack.metric("feedd_nats_connected") == 2)
