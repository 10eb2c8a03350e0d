"""Upgrades from the real programs of each release, and from this build to a later one.

The later one is the build with the test-only parts, of which `backfill` has every kind of task. No
test names a schema version, and SQL that names a column runs only on a release's tables or on that
part's.
"""

import contextlib
import os
import pty
import signal
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import httpx
import psycopg2
import pytest

from harness import BUILD, ROOT, eventually, expect, ids, openapi, problem, run
from harness.crash_points import MIGRATE_POINTS
from harness.events import Listener
from harness.social import shape, thread
from harness.stack import ENVIRONMENT, PG_BIN, SETTINGS, stack_in

LATER = BUILD / "tests/parts"
RELEASES = sorted(path.parent.name for path in ROOT.glob("tests/system/released/*/commit"))
CROWD = 50_000  # more followers than one round of fan-out serves


@pytest.fixture(scope="module", params=RELEASES)
def release(request):
    """The folder of its build."""
    return Path(run(ROOT / "tools/build-release", request.param, timeout=1200).stdout.strip())


@pytest.fixture(autouse=True)
def debians_postgresql(monkeypatch):
    """The tools of release 0.1.0 can start no other."""
    if "STACK_PG_BIN" in ENVIRONMENT:
        monkeypatch.delitem(ENVIRONMENT, "STACK_PG_BIN")
        monkeypatch.delitem(ENVIRONMENT, "STACK_PG_CACHE")


@pytest.fixture
def old_stack(tmp_path_factory):
    """old_stack(build) starts a stack with that build's own tools, and then hands it to today's."""
    with contextlib.ExitStack() as stacks:

        def start(build, settings=None, **options):
            stack = stacks.enter_context(stack_in(tmp_path_factory.mktemp("stack")))
            stack.build = build
            stack.source = ROOT if build == BUILD else build.parent / "source"
            stack.up({**SETTINGS, **(settings or {})}, **options)
            stack.source = ROOT
            return stack.without_fsync()

        yield start


def answers_of_a_release():
    """They need not match today's OpenAPI document."""
    return mock.patch.object(openapi, "check")


@contextlib.contextmanager
def running_feedctl(stack, *arguments, env=None, **options):
    command = [stack.build / "tools/feedctl/feedctl", "--config", stack.config, *arguments]
    with subprocess.Popen(command, env={**ENVIRONMENT, **(env or {})}, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def migrate_killed_at(stack, *points):
    """Returns the first of the points that it reached, or None if it ran to its end."""
    folder = Path(tempfile.mkdtemp(dir=stack.dir))
    for point in points:
        (folder / point).touch()
    with running_feedctl(stack, "migrate", env={"CRASH_POINTS": str(folder)}) as feedctl:
        status = feedctl.wait(120)
    reached = next((point for point in points if not (folder / point).exists()), None)
    assert status == (-signal.SIGKILL if reached else 0)
    return reached


@contextlib.contextmanager
def holding(stack, server, statement):
    """Keeps a transaction open, with the locks of a statement."""
    with contextlib.closing(stack.connect(server)) as connection:
        cursor = connection.cursor()
        cursor.execute(statement)
        yield cursor


@contextlib.contextmanager
def refusing(stack, table, condition="true"):
    """Fails the changes to some rows of a table."""
    stack.sql_all(
        f"""CREATE FUNCTION public.refuse_{table}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                IF {condition} THEN RAISE 'not now' USING ERRCODE = 'disk_full'; END IF;
                RETURN coalesce(NEW, OLD);
            END $$;
            CREATE TRIGGER refuse BEFORE INSERT OR UPDATE OR DELETE ON {table}
            FOR EACH ROW EXECUTE FUNCTION public.refuse_{table}()"""
    )
    yield
    stack.sql_all(f"DROP FUNCTION public.refuse_{table} CASCADE")


def waiting(stack, server, text=""):
    """The process and the start of each statement that has this text and waits for a lock."""
    query = """SELECT pid, query_start FROM pg_stat_activity
               WHERE wait_event_type = 'Lock' AND strpos(query, %s) > 0"""
    return stack.sql(server, query, text)


def wait_for_second_try(stack, server, text):
    tries = set()
    eventually(lambda: tries.update(waiting(stack, server, text)) or len(tries) > 1, timeout=60)


def tables(stack):
    query = "SELECT tablename FROM pg_tables WHERE schemaname = 'feedd'"
    return [name for name, in stack.sql("pg0", query)]


def digest(stack):
    """Changes with any write to any table, even one that stores the same values."""
    query = "SELECT count(*), bit_xor(hashtextextended(xmin || stored::text, 0)) FROM {} AS stored"
    return {name: stack.sql_all(query.format(name)) for name in tables(stack)}


def schema_of(conninfo):
    dump = run(f"{PG_BIN}/pg_dump", "--schema-only", "--schema=feedd", conninfo).stdout
    return [line for line in dump.splitlines() if not line.startswith("\\")]  # a random key


def assert_like_a_fresh_schema(stack):
    stack.sql("pg0", "CREATE DATABASE fresh")
    fresh = f"{stack.setting('servers.pg0')} dbname=fresh"
    config = stack.dir / "fresh.ini"
    config.write_text(f"auth.server_keys = {stack.key}\n[servers]\nfresh = {fresh}\n")
    stack.feedctl("migrate", "--config", config)
    for server in stack.pg_names:
        assert schema_of(stack.setting(f"servers.{server}")) == schema_of(fresh)


def unfinished_tasks(stack):
    return [server["upgrade_tasks"] for server in stack.feedctl_json("status")["servers"]]


def assert_each_user_was_visited_once(stack):
    visits = stack.sql_all("SELECT times, count(*) FROM visits GROUP BY times")
    assert visits == stack.sql_all("SELECT 1, count(*) FROM users HAVING count(*) > 0")


def add_fans(stack, star, count):
    stack.feedctl(
        "import", "follows", "-", input="".join(f"fan{n} {star}\n" for n in range(count))
    )


def post_once(api, author, text):
    headers = {"Idempotency-Key": text.replace(" ", "-")}
    return api.request("POST", "/post", author, json={"text": text}, headers=headers)


def texts(api, reader):
    return [post["text"] for post in api.page(reader, limit=100)["posts"]]


# A release's data. --------------------------------------------------------------------------------


def write_delivered(stack):
    """Returns what a client may hold on to, and what each cursor then still had to bring."""
    api = stack.api
    api.follow("reader", "ann", "star", "leaver")
    add_fans(stack, "star", 5)
    authors = ["ann", "star"] * 3
    posts = [expect(post_once(api, name, f"old {n}"), 201) for n, name in enumerate(authors)]
    keyed = api.post("ann", "keyed", key="k")
    api.like("reader", posts[1]["id"])
    stack.drain()

    held = {"posts": posts, "keyed": keyed, "cursors": []}
    for path, field, first in [
        ("/feed", "posts", {}),
        ("/feed", "posts", {"order": "top"}),
        ("/users/star/followers", "users", {}),
    ]:
        cursor = api.page("reader", path, limit=2, **first)["next"]
        rest = api.page("reader", path, limit=100, cursor=cursor)[field]
        assert len(rest) > 2
        held["cursors"].append((path, field, cursor, rest))
    held["newer"] = api.page("reader")["newer"]
    with Listener(api, "reader", since=held["newer"]) as stream:
        stream.until(api.post("ann", "streamed")["id"])
        held["event_id"] = stream.last_id
    return held


def write_undelivered(stack):
    """Stops a write of each kind between its steps, and leaves the worker stopped."""
    api = stack.api
    stack.feedctl("config", "set", f"fanout.threshold={2 * CROWD}")
    api.follow("first", "speaker")
    add_fans(stack, "speaker", CROWD)
    api.follow("last", "speaker")
    api.post("leaver", "by the leaver")
    api.post("bob", "by bob")
    doomed = api.post("ann", "doomed")["id"]
    stack.drain()
    assert texts(api, "first") == texts(api, "last") == []  # which builds their timelines

    with refusing(stack, "outbox", "OLD.next_follower <> 0"):
        api.post("speaker", "to the crowd")
        eventually(lambda: stack.sql_all("SELECT id FROM outbox WHERE next_follower <> 0"))
        stack.stop("worker0")
    api.post("ann", "not pushed")
    with refusing(stack, "posts"), refusing(stack, "relations", "NEW.mirror_version > 0"):
        post_once(api, "ann", "without a body")
        api.request("DELETE", f"/post/{doomed}", "ann")
        api.request("PUT", "/following/bob", "reader")
    api.erase("leaver")
    assert sorted(kind for kind, in stack.sql_all("SELECT kind FROM outbox")) == [1, 1, 1, 2, 3]
    assert api.profile("leaver")["state"] == "erasing"
    return doomed


def assert_held_things_work(api, held):
    for path, field, cursor, rest in held["cursors"]:
        now = api.page("reader", path, limit=100, cursor=cursor)[field]
        assert (now == rest) if field == "users" else (ids(now) == ids(rest))

    since_event = {"not pushed", "without a body"}
    by_id = {post["id"]: post["text"] for post in api.page("reader", limit=100)["posts"]}
    arrived = {by_id[post] for post in api.poll("reader", held["newer"])[0]}
    assert arrived == since_event | {"streamed", "by bob"}
    with Listener(api, "reader", held["event_id"]) as stream:
        heard = stream.posts_until(api.post("ann", "after the upgrade")["id"])
    assert since_event <= {by_id[post] for post in heard} <= arrived

    count = api.profile("ann")["posts"]
    for post in held["posts"]:
        assert expect(post_once(api, post["author"], post["text"]), 201)["id"] == post["id"]
    assert by_id[expect(post_once(api, "ann", "without a body"), 201)["id"]] == "without a body"
    again = api.request("POST", "/post", "ann", json={"text": "again", "key": "k"})
    assert expect(again, 200)["id"] == held["keyed"]["id"]
    assert api.profile("ann")["posts"] == count


@pytest.mark.parametrize("build", [BUILD, LATER], ids=["this", "later"])
def test_a_releases_data_survives_a_kill_at_each_step(old_stack, release, build):
    stack = old_stack(release)
    with answers_of_a_release():
        held = write_delivered(stack)
        doomed = write_undelivered(stack)

    stack.build = build
    fired = []
    while point := migrate_killed_at(stack, *(set(MIGRATE_POINTS) - set(fired))):
        fired.append(point)
    assert "migrate.switched" in fired
    if build == LATER:
        assert sorted(fired) == MIGRATE_POINTS
        assert_each_user_was_visited_once(stack)
    api = stack.up().api
    stack.drain()

    assert texts(api, "first") == texts(api, "last") == ["to the crowd"]
    old = [post["text"] for post in reversed(held["posts"])]
    new = ["without a body", "not pushed", "by bob", "streamed", "keyed"]
    assert texts(api, "reader") == new + old
    assert api.get(f"/post/{doomed}").status_code in (404, 410)
    assert api.users("/users/bob/followers") == ["reader"]
    assert api.profile("leaver")["state"] == "erased"
    assert api.show(None, held["posts"][1]["id"])["counts"]["likes"] == 1
    assert_held_things_work(api, held)
    assert unfinished_tasks(stack) == [0, 0]
    stack.feedctl("shard", "verify")
    assert_like_a_fresh_schema(stack)


def test_a_releases_reactions_to_reposts_and_its_counts_are_put_right(old_stack, release):
    stack = old_stack(release)
    api, fans = stack.api, [f"fan{n}" for n in range(12)]
    with answers_of_a_release():
        post = api.post("ann")["id"]
        reposts = [api.repost(name, post)["id"] for name in ("bob", "cat")]
        for n, fan in enumerate(fans):
            for liked in [*reposts, post][: 1 + n % 3]:
                api.like(fan, liked)
        replies = [api.post(fan, reply_to=reposts[0])["id"] for fan in fans[:3]]
        below = api.post("ann", reply_to=replies[2])["id"]
        api.follow(fans[1], "ann")
        api.edit(None, replies[0], hidden=True)
        api.set_user(fans[1], state="suspended")
        stack.drain()

    stack.build = BUILD
    migrate_killed_at(stack, "migrate.backfilling")
    api = stack.up().api
    stack.drain()
    api.delete("bob", reposts[0])
    stack.drain()
    assert api.show("zoe", post)["counts"] == {"likes": 11, "replies": 1, "reposts": 1}
    assert set(api.users(f"/post/{post}/likes")) == set(fans) - {fans[1]}
    assert api.walk("zoe", f"/post/{post}/replies") == [replies[2]]
    assert shape(thread(api, "zoe", post)) == [(replies[2], 1, True), (below, 2, True)]
    assert ids(thread(api, "zoe", below)[0]["ancestors"]) == [post, replies[2]]
    assert api.show("zoe", replies[2])["reply_to"] == post
    assert api.show(fans[0], post, **{"with": "liked"})["liked"]
    assert api.profile("ann")["followers"] == 0

    api.edit(None, replies[0], hidden=False)
    api.set_user(fans[1], state="active")
    stack.drain()
    assert api.show("zoe", post)["counts"] == {"likes": 12, "replies": 3, "reposts": 1}
    assert api.profile("ann")["followers"] == 1


@pytest.mark.parametrize("handed_over", [False, True])
def test_a_move_that_a_release_left_interrupted_is_concluded(old_stack, release, handed_over):
    stack = old_stack(release, api=0, workers=0)
    add_fans(stack, "star", 1000)
    with holding(stack, "pg0", f"LOCK {'shard_map' if handed_over else 'users'} IN SHARE MODE"):
        with running_feedctl(stack, "shard", "move", "1,3,5,7", "pg0"):
            eventually(lambda: waiting(stack, "pg0"), timeout=60)
        eventually(lambda: not waiting(stack, "pg0", "UPDATE shard_map"))

    stack.build = LATER
    assert "interrupted move of shards would be" in stack.feedctl("migrate", "--dry-run").stdout
    stack.up(api=1, workers=1)
    shards = [server["shards"] for server in stack.feedctl_json("status")["servers"]]
    assert shards == ([132, 124] if handed_over else [128, 128])
    for table in "pg_replication_slots", "pg_publication", "pg_subscription":
        assert not stack.sql_all(f"SELECT 1 FROM {table}"), table
    assert_each_user_was_visited_once(stack)
    assert len(stack.api.users("/users/star/followers", limit=100)) == 1000
    stack.feedctl("shard", "verify")


def test_the_folder_of_a_releases_demo_upgrades(tmp_path, release):
    def feed_of_demo(source, build):
        command = ["env", "--default-signal", source / "tools/run", "--dir", stack.dir]
        options = {"env": ENVIRONMENT, "process_group": 0, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([*command, "--build", build], **options) as demo:
            lines = []
            while not lines or "Ctrl-C" not in lines[-1]:
                lines.append(demo.stdout.readline())
                assert lines[-1], f"tools/run ended after: {lines}"
            os.killpg(demo.pid, signal.SIGINT)
        assert demo.returncode == 0
        return [line for line in lines if ': "' in line and "curl" not in line]

    with stack_in(tmp_path / "demo") as stack:
        before = feed_of_demo(release.parent / "source", release)
        assert len(before) == 6 and feed_of_demo(ROOT, BUILD) == before


# Processes of another version. --------------------------------------------------------------------

PATIENT = {"api.timeout": "60s", "postgres.timeout": "60s"}


def assert_an_upgrade_stops_them(stack, build):
    api = stack.api
    api.follow("reader", "ann")
    old = api.post("ann")["id"]
    api.like("reader", old)
    stack.drain()
    assert api.walk("ann") == [old]  # which is in every cache now
    stack.freeze("worker0")
    api.post("ann", "work for the worker")
    requests = [
        ("POST", "/post", {"text": "late"}),
        ("PUT", f"/post/{old}/like", None),
        ("PUT", "/following/bob", None),
        ("PATCH", f"/post/{old}", {"text": "edited"}),
        ("DELETE", f"/post/{old}", None),
        ("PUT", "/feed/marker", {"last_read": old}),
        ("GET", "/users/ann", None),
    ]

    def status_of(method, path, body):
        with api.clone() as client:
            return client.request(method, path, "ann", json=body).status_code

    stack.build = build
    migrate_killed_at(stack, "migrate.prepared")  # an index would wait for the writes below

    # The first has yet to take its ids and the second to check its shard, when the switch commits.
    with ThreadPoolExecutor(2) as pool:
        with holding(stack, "pg0", "SELECT pg_advisory_xact_lock(fence())"):
            in_flight = [pool.submit(status_of, *request) for request in requests[:2]]
            eventually(lambda: waiting(stack, "pg0", "commit_posts"))
            eventually(lambda: waiting(stack, "pg0", "commit_likes"))
            stack.feedctl("migrate", "--no-backfill")
            stack.hurry_relay()
            before = digest(stack)
        assert [each.result() for each in in_flight] == [503, 503]

    stack.thaw("worker0")
    for name in "api0", "worker0":
        eventually(lambda: stack.admin("/readyz", name).status_code == 503)
    assert [status_of(*request) for request in requests] == [503] * len(requests)
    page = api.get("/feed", "ann")  # 0.1.0 answers from memory, as in any outage
    assert page.status_code == 503 or page.json()["partial"]
    eventually(lambda: "UPDATE outbox" in stack.log("pg0"))  # the worker's try has failed
    answers = [stack.admin("/readyz", name) for name in ("api0", "worker0")]
    assert [answer.status_code for answer in answers] == [503, 503]
    stack.stop("api0", "worker0")
    assert digest(stack) == before

    stack.up().drain()
    assert texts(stack.api, "reader") == ["work for the worker", "hello"]
    return answers


def test_a_releases_processes_neither_write_nor_read_after_an_upgrade(old_stack, release):
    with answers_of_a_release():
        assert_an_upgrade_stops_them(old_stack(release, PATIENT, pg=1), BUILD)


def test_todays_processes_neither_write_nor_read_after_an_upgrade(old_stack):
    stack = old_stack(BUILD, PATIENT, pg=1)
    for answer in assert_an_upgrade_stops_them(stack, LATER):
        assert "which is newer than this program's" in answer.json()["detail"]
    assert "which is newer than this program's" in stack.log("worker0")


def test_a_process_says_why_even_if_the_new_schema_breaks_its_ticks(old_stack):
    stack = old_stack(BUILD, workers=0)
    cached = stack.api.show(None, stack.api.post("ann")["id"])["id"]
    stack.sql("pg1", "ALTER TABLE clock RENAME TO dial; UPDATE server SET schema_version = 99999")
    eventually(lambda: "schema 99999, which is newer" in stack.admin("/readyz").text)
    problem(stack.api.get(f"/post/{cached}"), 503, "unavailable", "schema 99999")


def test_reads_and_writes_are_refused_before_a_process_has_noticed(old_stack):
    stack = old_stack(BUILD, PATIENT, pg=1, workers=0)
    stack.api.follow("ann", "bob")
    with contextlib.closing(stack.connect()) as upgrade:
        with holding(stack, "pg0", "LOCK changes"):  # which holds up the ticks
            eventually(lambda: waiting(stack, "pg0", "changes"))
            upgrade.cursor().execute("UPDATE server SET schema_version = 99999")
            upgrade.commit()
            problem(stack.api.get("/users/ann"), 503, "unavailable", "version 99999")
            refused = stack.api.request("PUT", "/following/cy", "ann")
            problem(refused, 503, "unavailable", "version 99999")


def test_a_new_process_waits_for_the_upgrade(old_stack):
    stack = old_stack(BUILD, workers=0)
    post = stack.api.post("ann")["id"]
    stack.stop("api0")
    (stack.dir / "bin/feedd").unlink()
    (stack.dir / "bin/feedd").symlink_to(LATER / "src/app/feedd")
    stack.build = LATER

    def asks_for_migrate():
        with contextlib.suppress(httpx.TransportError):
            return "run `feedctl migrate`" in stack.admin("/readyz").text

    with ThreadPoolExecutor(1) as pool:
        starting = pool.submit(stack.start, "api0")
        try:
            eventually(asks_for_migrate)
            with stack.api.clone() as early:
                problem(early.get("/feed", "ann"), 503, "unavailable", "feedctl migrate")
        finally:
            stack.feedctl("migrate", "--no-backfill")
        starting.result()
    assert stack.api.walk("ann") == [post]


def test_a_connection_that_states_no_version_writes_nothing(stack):
    [(sharded,)] = stack.sql("pg0", "SELECT sharded_tables()")
    direct = set(tables(stack)) - {*sharded, "changes", "pending_changes"}
    statements = [f"DELETE FROM {table} WHERE false" for table in direct]
    for statement in *statements, "SELECT require_shards('{}')", "SELECT claim_erasures(0)":
        with pytest.raises(psycopg2.Error, match="this program was made for another"):
            stack.sql("pg0", f"RESET feedd.schema_version; {statement}")


# The switch and the tasks. ------------------------------------------------------------------------


@pytest.fixture
def outdated(old_stack):
    """A stack of this build, with users for several batches, whose feedctl is the later one."""
    stack = old_stack(BUILD, api=0, workers=0)
    add_fans(stack, "star", 3000)
    stack.build = LATER
    return stack


def has_valid_index(stack, name, server="pg0"):
    """None if there is no such index."""
    query = "SELECT indisvalid FROM pg_index WHERE indexrelid = to_regclass(%s)"
    rows = stack.sql(server, query, name)
    return rows[0][0] if rows else None


def test_a_dry_run_tells_the_plan_and_no_backfill_leaves_the_tasks(outdated):
    stack = outdated
    stack.sql_all("CREATE FUNCTION count_visits() RETURNS text LANGUAGE sql AS $$ SELECT '' $$")
    before = digest(stack), schema_of(stack.setting("servers.pg0"))
    said = stack.feedctl("migrate", "--dry-run").stdout
    assert said.count("would be upgraded") == said.count(": visit every user") == 2
    assert "index users_by_posts: would run first" in said
    for server in stack.feedctl_json("migrate", "--dry-run")["servers"]:
        tasks = [(task["name"], task["kind"], task["before_switch"]) for task in server["tasks"]]
        assert tasks == [
            ("users_by_posts", "index", True),
            ("visit_users", "backfill", False),
            ("visits_by_times", "index", False),
        ]
    assert (digest(stack), schema_of(stack.setting("servers.pg0"))) == before

    assert "visit_users: left for" in stack.feedctl("migrate", "--no-backfill").stdout
    assert stack.sql_all("SELECT count_visits()") == [(0,), (0,)]  # which has a new signature
    assert has_valid_index(stack, "users_by_posts")
    assert not has_valid_index(stack, "visits_by_times")
    assert unfinished_tasks(stack) == [2, 2]
    assert "unfinished tasks of an upgrade: 2" in stack.feedctl("status").stdout
    assert "unfinished tasks" in stack.feedctl("shard", "move", "0", "pg1", check=False).stderr
    stack.feedctl("shard", "add", *stack.add_pg())
    assert unfinished_tasks(stack) == [2, 2, 0]

    assert stack.feedctl("migrate").stdout.count("visit_users: done") == 2
    stack.feedctl("shard", "move", "0-9", "pg2")
    assert_each_user_was_visited_once(stack)
    assert all(has_valid_index(stack, "visits_by_times", server) for server in stack.pg_names)
    assert not any(server["tasks"] for server in stack.feedctl_json("migrate")["servers"])


def test_the_switch_gives_way_to_a_write_and_tries_again(outdated):
    stack = outdated
    with holding(stack, "pg1", "SELECT require_version()") as write:
        with running_feedctl(stack, "migrate", "--no-backfill") as feedctl:
            wait_for_second_try(stack, "pg1", "feedd.script")
            assert has_valid_index(stack, "users_by_posts", "pg1")
            write.execute("SELECT take_ids(1); COMMIT")
            assert feedctl.wait(120) == 0
    assert unfinished_tasks(stack) == [2, 2]


def test_a_backfill_gives_way_to_a_write_and_shows_its_progress(outdated):
    stack = outdated
    stack.feedctl("migrate", "--no-backfill")
    lock = """SELECT FROM users WHERE (shard, number) =
                  (SELECT shard, number FROM users ORDER BY 1, 2 OFFSET {} LIMIT 1) FOR UPDATE"""
    screen, terminal = pty.openpty()
    with open(screen, "rb", buffering=0) as shown, holding(stack, "pg0", lock.format(700)) as write:
        with running_feedctl(stack, "migrate", stderr=terminal) as feedctl:
            os.close(terminal)
            wait_for_second_try(stack, "pg0", "backfill_batch")
            assert stack.sql("pg0", "SELECT count_visits()") == [(500,)]
            said = b""
            while b"pg0: backfill visit_users: 500 of about " not in said:
                said += shown.read(4096)
            write.execute(lock.format(600))  # against the backfill's order
            write.execute("COMMIT")
            assert feedctl.wait(120) == 0
    assert_each_user_was_visited_once(stack)


def test_an_index_that_a_killed_run_was_building_is_built_again(outdated):
    stack = outdated
    stack.feedctl("migrate", "--no-backfill")
    with holding(stack, "pg0", "LOCK visits IN ROW EXCLUSIVE MODE") as write:
        with running_feedctl(stack, "migrate"):
            eventually(lambda: waiting(stack, "pg0", "CREATE INDEX"))
        assert has_valid_index(stack, "visits_by_times") is False
        with running_feedctl(stack, "migrate") as feedctl:
            eventually(lambda: waiting(stack, "pg0", "DROP INDEX"))
            write.execute("COMMIT")
            assert feedctl.wait(120) == 0
    assert has_valid_index(stack, "visits_by_times") and unfinished_tasks(stack) == [0, 0]


def test_migrate_waits_for_no_write_if_the_version_stays(old_stack):
    stack = old_stack(BUILD, pg=1, api=0, workers=0)
    write = f"SELECT take_ids(1); LOCK {', '.join(tables(stack))} IN ROW EXCLUSIVE MODE"
    with holding(stack, "pg0", write):
        assert "up to date" in stack.feedctl("migrate").stdout
