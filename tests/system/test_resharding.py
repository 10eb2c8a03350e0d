"""`feedctl shard`: servers come and go, and shards move, while users go on."""

import contextlib
import json
import os
import signal
import subprocess

import httpx
import pytest

from harness import BUILD, eventually, expect
from harness.crash_points import MOVE_POINTS
from harness.history import History
from harness.under_load import assert_unnoticed, run_round
from harness.stack import ENVIRONMENT, PARTS

NAMES = [f"user{n}" for n in range(24)]


def populate(stack):
    """Puts rows in every sharded table, and returns the feed of `reader`, who follows everyone."""
    api, posts = stack.api, []
    for name in NAMES:
        api.follow("reader", name)
        body, headers = {"text": f"by {name}", "key": "k"}, {"Idempotency-Key": "once"}
        posts.append(expect(api.request("POST", "/post", name, json=body, headers=headers), 201))
        api.like(name, posts[0]["id"])
        expect(api.request("PUT", "/feed/marker", name, json={"last_read": posts[0]["id"]}), 200)
    stack.drain()
    return [post["id"] for post in reversed(posts)]


def assert_whole(stack, feed):
    stack.feedctl("shard", "verify")
    stack.flush_redis()
    stack.drain()
    assert stack.api.walk("reader") == feed
    assert sorted(stack.api.users(f"/post/{feed[-1]}/likes")) == sorted(NAMES)
    servers = stack.feedctl_json("shard", "status")["servers"]
    assert sum(server["posts"] for server in servers) == len(feed)
    for table in "pg_replication_slots", "pg_publication", "pg_subscription":
        assert not stack.sql_all(f"SELECT 1 FROM {table}"), table


def shares(stack):
    return {
        each["name"]: each["shards"] for each in stack.feedctl_json("shard", "status")["servers"]
    }


def refusal(stack, *arguments):
    result = stack.feedctl("shard", *arguments, check=False)
    assert result.returncode == 1, result.stdout
    return result.stderr


@contextlib.contextmanager
def stopped_at(stack, point, *arguments):
    """A feedctl that has frozen at a named point."""
    folder = stack.dir / "feedctl-points"
    folder.mkdir(exist_ok=True)
    (folder / f"{point}.stop").touch()
    command = [BUILD / "tools/feedctl/feedctl", "--config", stack.config, "shard", *arguments]
    env = {**ENVIRONMENT, "CRASH_POINTS": str(folder)}
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as process:
        try:
            state = os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
            assert state.si_code == os.CLD_STOPPED, process.stderr.read()
            yield process
        finally:
            process.kill()


def resume(process):
    process.send_signal(signal.SIGCONT)
    return process.wait(120), process.stderr.read()


def test_growing_and_shrinking_go_unnoticed(new_stack):
    stack = new_stack({"api.heartbeat": "500ms", "fanout.threshold": 4, **PARTS}, api=2)
    stack.without_fsync()
    feed = populate(stack)
    name, conninfo = stack.add_pg()

    def grow_and_shrink():
        stack.feedctl("shard", "add", name, conninfo)
        plan = stack.feedctl_json("shard", "rebalance", "--dry-run")
        assert plan["shards"] == 85 and shares(stack) == {"pg0": 128, "pg1": 128, "pg2": 0}
        done = stack.feedctl_json("shard", "rebalance")
        assert [each["shards"] for each in done["moves"]] == [m["shards"] for m in plan["moves"]]
        assert sorted(shares(stack).values()) == [85, 85, 86]
        stack.feedctl("shard", "retire", "pg1")
        assert shares(stack) == {"pg0": 128, "pg2": 128}

    assert_unnoticed(stack, grow_and_shrink)
    assert stack.sql("pg1", "SELECT count(*) FROM users") == [(0,)]
    stack.stop("pg1")
    stack.restart("api1", "worker0")
    stack.feedctl("migrate")
    stack.feedctl("status")
    stack.feedctl("shard", "verify")
    stack.feedctl("import", "follows", "-", input="late user0\nlate user1\n")
    stack.flush_redis()
    assert stack.apis[1].walk("reader") == feed and stack.api.walk("late") == feed[-2:]
    for user in NAMES:  # some of these ids were minted by the server that is gone
        again = stack.api.request("POST", "/post", user, json={"text": "again", "key": "k"})
        assert expect(again, 200)["text"] == f"by {user}"

    stack.start("pg1")
    stack.feedctl("shard", "add", "back", stack.setting("servers.pg1"), "--weight", 2)
    assert stack.feedctl_json("shard", "rebalance", "--dry-run")["shards"] == 128


def test_a_process_with_an_old_map_neither_writes_nor_reads_at_the_old_owner(new_stack):
    stack = new_stack({"api.timeout": "60s", "postgres.timeout": "60s"}, api=2).without_fsync()
    feed, late = populate(stack), stack.apis[1]
    late.profile("user0")
    stack.feedctl("shard", "add", *stack.add_pg())
    stack.api.set_user("user1", state="suspended")
    with stack.frozen("api1"):
        stack.feedctl("shard", "move", "0-255", "pg2")
        stack.api.set_user("user1", state="active")
        stack.api.set_user("user2", state="suspended")
    # With the map out of its reach, it can only wait.
    with contextlib.closing(stack.connect("pg0")) as home:
        stack.freeze("api1")
        stack.feedctl("shard", "move", "0-255", "pg1")
        home.cursor().execute("LOCK shard_map")
        stack.thaw("api1")
        with late.clone() as impatient:
            for method, path in ("GET", "/users/user0"), ("PUT", "/following/user0"):
                with pytest.raises(httpx.ReadTimeout):
                    impatient.request(method, path, "newcomer", timeout=1)
                impatient.reconnect()
        assert not stack.sql("pg0", "TABLE users") and not stack.sql("pg2", "TABLE users")
    assert late.profile("user0")["posts"] == 1
    stack.drain()
    assert late.walk("reader") == feed[:-3] + feed[-2:]


def test_every_table_with_a_shard_is_moved_and_every_move_point_is_tried(stack):
    query = """SELECT table_name::text FROM information_schema.columns
               WHERE table_schema = 'feedd' AND column_name = 'shard'"""
    tables = {name for name, in stack.sql("pg0", query)}
    [(moved,)] = stack.sql("pg0", "SELECT sharded_tables()")
    assert tables - set(moved) == {"local_shards", "foreign_shards", "shard_map", "import_batches"}
    assert sorted(STEPS) == MOVE_POINTS


STEPS = "recorded published subscribed copying fenced comparing caught_up handed_over taken_over"
STEPS = [f"move.{step}" for step in f"{STEPS} concluding removing".split()]


@pytest.mark.parametrize("victim", ["feedctl", "source", "target"])
@pytest.mark.parametrize(
    "steps", [STEPS[3::4], pytest.param(STEPS, marks=pytest.mark.long)], ids=["some", "each"]
)
def test_a_move_survives_a_kill_at_a_step(new_stack, victim, steps):
    stack = new_stack(pg=3).without_fsync()
    feed = populate(stack)
    shards = ",".join(str(shard) for shard in range(1, 256, 3))
    source, target = "pg1", "pg2"
    for step in steps:
        with stopped_at(stack, step, "move", shards, target) as feedctl:
            if victim != "feedctl":
                stack.kill(server := source if victim == "source" else target)
                status, said = resume(feedctl)
                assert status == 1 and "run the command again" in said, (step, said)
                stack.start(server)
        # A command that has nothing to move only concludes.
        said = stack.feedctl("shard", "move", "0", "pg0").stderr
        is_switched = STEPS.index(step) >= STEPS.index("move.handed_over")
        if step != "move.caught_up":
            assert ("finished" if is_switched else "undid") in said, (step, said)
        if "finished" in said:
            source, target = target, source
        feed.insert(0, eventually(lambda: post_as_all(stack, step)))
        assert_whole(stack, feed)


def post_as_all(stack, key):
    """The id of a post, once every user can be read again."""
    if all(stack.api.get(f"/users/{name}").status_code == 200 for name in NAMES):
        response = stack.api.request("POST", "/post", "user0", json={"text": key, "key": key})
        return response.is_success and response.json()["id"]


def test_the_processes_finish_a_switch_that_feedctl_has_left(new_stack):
    stack = new_stack(api=2).without_fsync()

    def die_in_the_switch():
        with stopped_at(stack, "move.handed_over", "move", "0-255", "pg1"):
            eventually(lambda: shares(stack) == {"pg0": 0, "pg1": 256})
        assert "unfinished" in stack.feedctl("shard", "status").stdout
        assert "unfinished" in stack.feedctl("shard", "verify", check=False).stdout
        assert "finished" in stack.feedctl("shard", "move", "0-255", "pg1").stderr

    run_round(stack, History(NAMES[:6]), die_in_the_switch)
    stack.feedctl("shard", "verify")


def test_a_stalled_feedctl_holds_up_no_write_and_loses_none(new_stack):
    stack = new_stack().without_fsync()
    feed = populate(stack)
    for step in "move.fenced", "move.comparing":
        target = "pg0" if step == "move.fenced" else "pg1"
        with stopped_at(stack, step, "move", "0-255", target) as feedctl:
            feed[:0] = [stack.api.post(name)["id"] for name in NAMES][::-1]
            likes = stack.api.show(None, feed[-1])["counts"]["likes"]
            stack.restart("api0")  # so that it gathers counts while two servers have them
            assert stack.api.show(None, feed[-1])["counts"]["likes"] == likes == len(NAMES)
            assert len(stack.api.users(f"/post/{feed[-1]}/likes")) == len(NAMES)
            assert resume(feedctl) == (0, "")
        assert_whole(stack, feed)


def test_a_copy_that_differs_is_undone(new_stack):
    stack = new_stack().without_fsync()
    feed = populate(stack)
    with stopped_at(stack, "move.fenced", "move", "0-255", "pg1") as feedctl:
        damage = "UPDATE posts SET text = 'x' WHERE shard IN (TABLE foreign_shards) RETURNING 1"
        assert stack.sql("pg1", damage)
        status, said = resume(feedctl)
    assert status == 1 and "checksums of table posts differ" in said and "undone" in said
    assert shares(stack) == {"pg0": 128, "pg1": 128}
    assert_whole(stack, feed)


def test_work_left_in_an_outbox_follows_its_shards(new_stack):
    stack = new_stack(workers=0).without_fsync()
    assert stack.api.walk("reader") == []
    for name in NAMES:
        stack.api.follow("reader", name)
    stack.api.walk("reader")
    feed = [stack.api.post(name)["id"] for name in NAMES][::-1]
    stack.feedctl("shard", "move", "0-255", "pg1")
    stack.sql_all("UPDATE outbox SET attempts = 9, due_at = now()")  # so that they become pulled
    stack.stop("nats0")
    stack.up(workers=1)
    stack.drain()
    assert stack.sql("pg1", "SELECT count(*) FROM author_posts WHERE pulled") > [(0,)]
    assert stack.api.walk("reader") == feed


def test_status_shows_a_hot_shard(new_stack):
    stack = new_stack()
    stack.api.post("star")
    [(shard,)] = stack.sql_all("SELECT shard FROM users")

    def busiest():
        for _ in range(50):
            stack.api.profile("star")
        report = stack.feedctl_json("shard", "status")
        top = max(report["shards"], key=lambda each: each["load_share"])
        return top["load_share"] > 0.8 and (top, report)

    top, report = eventually(busiest)
    assert top["shard"] == shard and report["move"] is None
    assert {each["name"]: each["load_share"] > 0.8 for each in report["servers"]}[top["server"]]
    assert sum(each["data_share"] for each in report["servers"]) == pytest.approx(1)
    assert f"shards:\n{shard:5} on {top['server']}" in stack.feedctl("shard", "status").stdout


def test_verify_finds_each_kind_of_damage(new_stack):
    stack = new_stack()
    populate(stack)
    row = "(SELECT ctid FROM {} LIMIT 1)".format
    for damage, fault in [
        (f"DELETE FROM posts WHERE ctid = {row('posts')}", "1 posts have no body"),
        (f"DELETE FROM author_posts WHERE ctid = {row('author_posts')}", "counts differ"),
        ("INSERT INTO markers VALUES (0, 0, 0)", "pg1 has rows of shard 0"),
        ("INSERT INTO local_shards VALUES (2)", "pg1 owns shard 2"),
        ("DELETE FROM local_shards WHERE shard = 1", "pg1 does not own shard 1"),
    ]:
        stack.sql("pg1", damage)
        result = stack.feedctl("shard", "verify", "--json", check=False)
        assert result.returncode == 1 and fault in str(json.loads(result.stdout)["faults"])


def test_mistakes_are_refused_with_their_cause(new_stack):
    stack = new_stack()
    name, conninfo = stack.add_pg()
    for shards in "256", "-1", "a", "3-1", "1,", "", "1 2":
        assert "not a list of shards" in refusal(stack, "move", "--", shards, "pg1")
    assert "no server is named" in refusal(stack, "move", "1", "pg7")
    assert "home server" in refusal(stack, "retire", "pg0")
    assert "[servers] has another" in refusal(stack, "add", "pg1", conninfo)
    assert "name has" in refusal(stack, "add", "a b", conninfo)
    assert "secret" not in refusal(stack, "add", name, "postgresql://me:a@secret@db/feedd")
    assert "listed twice" in refusal(stack, "add", name, stack.setting("servers.pg1"))
    assert "another cluster" in refusal(stack, "add", name, new_stack(pg=1).setting("servers.pg0"))
    stack.feedctl("shard", "weight", "pg0", 0)
    assert "weight above 0" in refusal(stack, "retire", "pg1")
    stack.feedctl("shard", "add", name, conninfo)
    stack.feedctl("shard", "add", name, conninfo + " connect_timeout=5")
    assert "named pg2 already" in refusal(stack, "add", name, stack.add_pg()[1])
    assert shares(stack) == {"pg0": 128, "pg1": 128, "pg2": 0}

    stack.sql("pg1", "ALTER SYSTEM SET wal_level = replica")
    stack.restart("pg1")
    said = refusal(stack, "move", "1", name)
    assert "wal_level" in said and "undone" in said
    stack.down()
    stack.up()
    assert shares(stack)["pg2"] == 0
