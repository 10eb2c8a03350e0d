"""What a part gets by registering. tests/parts/notes uses each thing that read markers do not."""

import json

import httpx
import pytest

from harness import BUILD, expect, invalid, not_found
from harness.crash_points import Trap, allow_crashes
from harness.events import Listener
from harness.routes import find_text
from harness.stack import SETTINGS, stack_in


@pytest.fixture(scope="module")
def with_notes(tmp_path_factory):
    """The part is on in api0, and off in api1 and the worker."""
    with stack_in(tmp_path_factory.mktemp("parts")) as stack:
        stack.build = BUILD / "tests/parts"
        stack.set_environment("api0", TEST_NOTES="on")
        allow_crashes(stack, "api0")
        yield stack.up(SETTINGS, api=2)


@pytest.fixture
def stack(with_notes):
    for api in with_notes.apis:
        api.reconnect()
    return with_notes


def send(api, sender, recipient, text):
    return api.request("PUT", f"/notes/{recipient}", sender, {"text": text})


def exported_notes(api, user):
    records = map(json.loads, api.export(user).splitlines())
    return [record["text"] for record in records if record["type"] == "note"]


def test_its_routes_are_guarded_and_counted_as_the_cores_are(stack, user):
    ann, bob = user(), user()
    expect(send(stack.client(None), ann, bob, "no token"), 401)
    expect(send(stack.client(stack.token(ann, "read")), None, bob, "no scope"), 403)
    expect(send(stack.api, ann, bob, "hello"), 204)
    series = 'feedd_http_requests_total{method="PUT",route="/notes/{}",class="4xx"}'
    assert stack.metric(series, "api0") == 2


def test_a_part_that_is_off_has_no_routes_or_events_but_still_exports(stack, user):
    ann, bob, off = user(), user(), stack.apis[1]
    expect(send(stack.api, ann, bob, "kept"), 204)
    not_found(send(off, ann, bob, "refused"))
    invalid(off.get("/feed/stream", bob, also="notes"), "no events called")
    assert exported_notes(off, bob) == ["kept"]


def test_its_events_share_the_stream_with_those_who_ask(stack, user):
    ann, bob = user(), user()
    invalid(stack.api.get("/feed/stream", bob, also="notes,gossip"), "gossip")
    with Listener(stack.api, bob, also="notes") as both, Listener(stack.api, bob) as feed:
        for text in "one", "two":
            expect(send(stack.api, ann, bob, text), 204)
            assert both.next() == ("note", {"text": text})
        post = stack.api.post(bob)["id"]
        assert both.until(post) == feed.until(post) == []


def test_the_relay_finishes_its_job(stack, user):
    ann, bob = user(), user()
    trap = Trap(stack, "api0", "note.committed")
    with pytest.raises(httpx.TransportError):
        send(stack.api, ann, bob, "left behind")
    assert not trap.disarm()
    stack.start("api0")
    stack.drain()
    assert exported_notes(stack.api, bob) == ["left behind"]


def test_its_rows_move_with_their_shard_and_go_with_their_user(stack, user):
    users, texts = [user() for _ in range(24)], [f"whisper {number}" for number in range(3)]
    for name in users:
        for text in texts:
            expect(send(stack.api, name, name, text), 204)
    assert all(stack.sql(server, "TABLE notes") for server in stack.pg_names)
    stack.feedctl("shard", "move", "0-255", "pg0")
    assert not stack.sql("pg1", "TABLE notes")
    assert [exported_notes(stack.api, name) for name in users] == [texts] * len(users)

    for name in users:
        stack.api.erase(name)
    stack.drain()
    assert find_text(stack, "whisper") == []
