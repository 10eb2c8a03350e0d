"""A large account gets its answers, and its work neither outlasts it nor holds up other users."""

import contextlib
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import eventually, ids, problem, run
from harness.events import Listener
from harness.proxy import Proxy, statement_text
from harness.scene import Scene
from harness.stack import SETTINGS, stack_in, waiting_for
from harness.wire import Http1, Http2

PATIENT = {"api.timeout": "60s", "postgres.timeout": "60s"}
SCAN = "read_author_index"
HEAVY_FOLLOWS = 2000  # a scan of so many fills a connection
BLOCKED = waiting_for("author_posts")


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    """`heavy` follows many, and `light` one. Both follow `author`, who has 300 posts with keys."""
    with stack_in(tmp_path_factory.mktemp("large")) as stack:
        stack.up({**SETTINGS, **PATIENT}, pg=1)
        follows = [("heavy", f"followee{n}") for n in range(HEAVY_FOLLOWS)]
        follows += [("heavy", "author"), ("light", "author")]
        records = [{"type": "follow", "user": user, "target": to} for user, to in follows]
        records += [{"type": "post", "author": "author", "key": n, "text": "a"} for n in range(300)]
        stack.feedctl("import", "records", "-", input="\n".join(map(json.dumps, records)))
        stack.drain()
        stack.stop("api0")
        yield stack


@contextlib.contextmanager
def running_api(stack, **environment):
    """The process stops only once all of its work has ended, so counts are final afterwards."""
    stack.flush_redis()
    stack.tool("start", "api0", env=environment)
    stack.api.reconnect()
    try:
        yield
    finally:
        if "api0" in stack.feedd_names():
            stack.stop("api0")


@pytest.fixture
def proxy(stack):
    with contextlib.closing(Proxy(stack)) as proxy:
        yield proxy


def ask(stack, wire_type, path):
    wire = wire_type(stack.port("api0"))
    wire.ask("GET", path, {"authorization": f"Bearer {stack.key}"})
    return contextlib.closing(wire)


def times_sent(statement, queries):
    return sum(statement_text(statement) in query.text for query in queries)


def let_api_notice(stack):
    """It has one thread, which has seen a closed socket before it answers a later request."""
    stack.api.profile("light")


@contextlib.contextmanager
def index_locked(stack):
    with contextlib.closing(stack.connect()) as blocker:
        blocker.cursor().execute("LOCK author_posts")
        yield


@pytest.mark.parametrize("path", ["/feed", "/feed/marker", "/feed/stream"])
@pytest.mark.parametrize("wire_type", [Http1, Http2])
def test_a_running_scan_ends_when_its_client_leaves(stack, wire_type, path):
    with running_api(stack):
        if path == "/feed/marker":  # or the lock would catch the lookup of the reader's reposts
            stack.api.page("heavy", **{"with": "liked"})
        with index_locked(stack):
            with ask(stack, wire_type, f"{path}?user=heavy"):
                eventually(lambda: stack.sql_all(BLOCKED))
            eventually(lambda: not stack.sql_all(BLOCKED))
        assert len(stack.api.page("heavy")["posts"]) == 20


def test_a_running_scan_ends_at_its_deadline(stack):
    with running_api(stack, FEEDD_API_TIMEOUT="2s"), index_locked(stack):
        with ThreadPoolExecutor() as pool:
            reading = pool.submit(stack.api.get, "/feed", "heavy")
            eventually(lambda: stack.sql_all(BLOCKED))
        problem(reading.result(), 503, "unavailable", "api.timeout")
        eventually(lambda: not stack.sql_all(BLOCKED))


def test_a_running_scan_does_not_keep_its_process_from_stopping(stack):
    with running_api(stack), index_locked(stack), ask(stack, Http1, "/feed?user=heavy") as wire:
        eventually(lambda: stack.sql_all(BLOCKED))
        stack.stop("api0")
        assert wire.read_to_end().startswith(b"HTTP/1.1 503")
        eventually(lambda: not stack.sql_all(BLOCKED))


def test_a_write_finishes_after_its_client_has_left(stack):
    with running_api(stack):
        with index_locked(stack):
            with contextlib.closing(Http1(stack.port("api0"))) as wire:
                headers = {"authorization": f"Bearer {stack.key}", "content-length": "12"}
                wire.ask("POST", "/post?user=writer", headers, b'{"text":"a"}')
                eventually(lambda: stack.sql_all(BLOCKED))
            with ask(stack, Http1, "/feed?user=heavy"):
                eventually(lambda: len(stack.sql_all(BLOCKED)) == 2)
            eventually(lambda: len(stack.sql_all(BLOCKED)) == 1)
        eventually(lambda: stack.api.walk("writer"))


@pytest.mark.parametrize(
    "path, statement", [("/feed/marker?user=light", SCAN), ("/users/author/export", "export_keys")]
)
def test_a_loop_starts_no_statement_after_its_client_has_left(stack, proxy, path, statement):
    with proxy.recording() as sent, running_api(stack, **proxy.environment):
        with proxy.holding(statement) as hold:
            with ask(stack, Http2, path) as wire:
                wire.state.increment_flow_control_window(1 << 20)
                wire.send(wire.state.data_to_send())
                hold.wait()
            let_api_notice(stack)
    assert times_sent(statement, sent) == 1


def test_one_users_scans_leave_room_for_others_and_are_not_sent_once_unwanted(stack, proxy):
    api = running_api(stack, **proxy.environment)
    with proxy.recording() as sent, api, contextlib.ExitStack() as held:
        [(heavy,)] = stack.sql_all("SELECT number FROM users WHERE name = 'heavy'")
        deep = f"/feed?user=heavy&cursor={stack.api.page('heavy', limit=50)['next']}"
        before, reads = times_sent(SCAN, sent), stack.metric("feedd_index_reads_total")
        holds = [held.enter_context(proxy.holding(SCAN, naming=heavy)) for _ in range(8)]
        with ask(stack, Http2, deep) as wire:
            for _ in holds[1:]:
                wire.ask("GET", deep, {"authorization": f"Bearer {stack.key}"})
            eventually(lambda: stack.metric("feedd_index_reads_total") == reads + len(holds))
            holds[0].wait()
            assert len(stack.api.page("light", limit=50)["posts"]) == 50
        let_api_notice(stack)
    assert times_sent(SCAN, sent) == before + 2


def test_a_stream_catches_up_on_thousands_of_posts_in_a_few_scans(new_stack, tmp_path):
    stack = new_stack(PATIENT).without_fsync()
    api, scene = stack.api, Scene(stack)
    authors = [scene.user("author") for _ in range(40)]
    api.follow(scene.reader, *authors)
    since = api.page(scene.reader)["newer"]
    (tmp_path / "body").write_text('{"text": "missed"}')
    urls = [f"{api.url}/post?user={name}" for name in authors + [scene.ann, scene.star] * 20]
    load = ["-n", 4400, "-m", 32, "-d", tmp_path / "body"]
    load += ["-H", f"authorization: Bearer {stack.key}"]
    assert "4400 2xx" in run("h2load", *load, *urls).stdout
    old = {"author": scene.bob, "text": "history"}
    stack.feedctl("import", "posts", "-", input=json.dumps(old))
    [last] = scene.post(scene.bob)
    stack.drain()
    pages = api.pages(scene.reader, limit=100, since=since)
    missed = [post for page in pages for post in ids(page["posts"])][:0:-1]
    assert len(missed) == 4400

    reads = stack.metric("feedd_index_reads_total")
    with Listener(api, scene.reader, since) as stream:
        assert stream.posts_until(missed[1000]) == missed[:1000]
        midway = stream.last_id
        assert stream.posts_until(last) == missed[1001:]
    assert stack.metric("feedd_index_reads_total") - reads <= 5
    with Listener(api, scene.reader, midway) as stream:
        assert stream.posts_until(last) == missed[1001:]


def test_a_late_delivery_is_not_lost_behind_a_long_backlog(new_stack):
    """The position stays below a post that has not settled, however many later ones are sent."""
    stack = new_stack().without_fsync()
    api, scene = stack.api, Scene(stack)
    since = api.page(scene.reader)["newer"]
    with stack.stopped("worker0"):
        [late], pulled = scene.post(scene.ann), scene.post(scene.star, 300)
        with Listener(api, scene.reader, since) as stream:
            assert set(stream.posts_until(pulled[0])) >= set(pulled[1:])
            [next_post] = scene.post(scene.star)
            assert stream.posts_until(next_post) == []
    stack.drain()
    with Listener(api, scene.reader, stream.last_id) as stream:
        assert stream.posts_until(next_post) == [late, *pulled[::-1]]
