"""Wall clocks that jump. Each belongs to one process of the test's own stack."""

import contextlib
import time
from datetime import datetime

import pytest

from harness import eventually, expect, ids
from harness.clocks import Clocks
from harness.scene import Scene
from harness.stack import SETTINGS, stack_in

HOUR = 3600
PROCESSES = ["api0", "worker0", "redis0", "pg0", "pg1"]


@pytest.fixture
def clocked(tmp_path):
    with contextlib.ExitStack() as cleanup, stack_in(tmp_path) as stack:
        clocks = cleanup.enter_context(contextlib.closing(Clocks(stack, *PROCESSES)))
        stack.up(SETTINGS)
        for name in PROCESSES:
            clocks.tidy_after(stack.pid(name))
        yield stack, clocks


def hours_ahead(seconds):
    return round((seconds - time.time()) / HOUR)


def test_feeds_do_not_depend_on_the_clocks_of_feedd_or_redis(clocked):
    stack, clocks = clocked
    scene, posts = Scene(stack), []
    for hours in 5, -5:
        clocks.set(hours * HOUR, "api0", "worker0", "redis0")
        stack.api.reconnect()  # a jump ahead has closed the idle connection
        assert hours_ahead(stack.redis().time()[0]) == hours
        posts += scene.post(scene.ann) + scene.post(scene.star)
        scene.assert_exact(posts)
    stack.restart("api0")
    logged = stack.log("api0").splitlines()[-1].split('"time":"')[1][:19]
    assert hours_ahead(datetime.fromisoformat(f"{logged}+00:00").timestamp()) == -5


def test_a_jump_of_postgresqls_clock_alone_misdates_nothing_and_forgets_no_key(clocked):
    stack, clocks = clocked
    scene = Scene(stack)
    retry = {"json": {"text": "once"}, "headers": {"Idempotency-Key": "k"}}
    first = expect(stack.api.request("POST", "/post", scene.ann, **retry), 201)
    with clocks.shifted(365 * 24 * HOUR, "pg0", "pg1"):
        stack.restart("worker0")  # which sweeps at its start
        during = stack.api.edit(scene.ann, scene.post(scene.ann)[0], text="edited")
        stack.api.follow(scene.bob, scene.ann)
        stack.drain()
    after = stack.api.post(scene.ann)
    for moment in during["created_at"], during["edited_at"], after["created_at"]:
        assert hours_ahead(datetime.fromisoformat(moment).timestamp()) == 0
    assert expect(stack.api.request("POST", "/post", scene.ann, **retry), 201) == first
    scene.assert_exact(ids([first, during, after]))


def test_a_busy_server_whose_clock_is_behind_keeps_up_with_the_others(clocked):
    """Its posts would otherwise sort among old ones, and no poll would move on."""
    stack, clocks = clocked
    clocks.set(-HOUR, "pg1")
    with contextlib.closing(stack.connect("pg1")) as busy:
        busy.autocommit = True
        cursor, ends = busy.cursor(), time.monotonic() + 20

        def write():
            assert time.monotonic() < ends
            cursor.execute("SELECT take_ids(1), commit_lazily()")
            return cursor.fetchone()[0]

        for _ in range(3):  # a pause of this test could let one pass by chance
            busy_from = time.monotonic()
            while time.monotonic() < busy_from + 0.6:
                write()
            [(latest,)] = stack.sql("pg0", "SELECT take_ids(1)")
            while write() < latest:
                continue


def test_every_clock_jumps_ahead_and_back(clocked):
    stack, clocks = clocked
    scene = Scene(stack)
    since = stack.api.page(scene.reader)["newer"]
    with clocks.shifted(5 * HOUR, "pg0", "pg1", "api0"):
        stack.api.reconnect()
        eventually(lambda: len(stack.feedctl_json("status")["processes"]) == 2)
        stack.kill("worker0")
        posts = scene.post(scene.ann) + scene.post(scene.star)
        stack.kill("nats0")  # and with it the job, so that the relay must find the row due

    stack.start("worker0")
    posts += scene.post(scene.star, 2)[::-1]
    assert posts == sorted(set(posts), key=int)
    scene.assert_exact(posts)
    assert stack.api.poll(scene.reader, since)[0] == posts[::-1]

    stack.start("nats0")
    status = stack.feedctl_json("status")
    assert {p["pid"] for p in status["processes"]} == {stack.pid("api0"), stack.pid("worker0")}
    assert {round(server["clock_lead_ms"] / 1000 / HOUR) for server in status["servers"]} == {5}
    assert "ahead of its clock" in stack.feedctl("status").stdout

    def sweep_a_minute_later():
        stack.sql_all("UPDATE server SET noted_at = now() - interval '61 s'; SELECT sweep()")
        return stack.sql_all("SELECT position::text FROM changes")

    posts += (recent := scene.post(scene.star))
    assert (recent[0],) in sweep_a_minute_later()
    eventually(lambda: not sweep_a_minute_later())
    scene.assert_exact(posts)
