"""The log of events, and the webhook that reads it."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import BUILD, eventually, expect, invalid, problem, run
from harness.bell import badge, bell, choose, events, notify, see_all
from harness.crash_points import Trap, allow_crashes
from harness.receiver import SECRETS, Receiver, library_folder
from harness.social import in_seconds
from harness.stack import SETTINGS, stack_in


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    with stack_in(tmp_path_factory.mktemp("events")) as stack:
        settings = {**SETTINGS, "events.types": "all", "reactions.kinds": "heart"}
        yield stack.up(settings, api=2).without_fsync()


@pytest.fixture
def news(stack, api):
    """news() gives the events since the test began, or since the last call."""
    stack.drain()
    cursor = events(api)[1]

    def read(*types):
        nonlocal cursor
        stack.drain()
        found, cursor = events(stack.apis[1], cursor, limit=3)
        return [(e["type"], e["data"]) for e in found if e["type"].startswith(types or "")]

    return read


def test_each_act_is_one_event_in_its_order(api, user, news):
    ann, bob = user("ann"), user("bob")
    post = api.post(ann, "first", key="k")["id"]
    api.edit(ann, post, text="second")
    for hidden in True, False:
        api.edit(None, post, hidden=hidden)
    shown = api.show(None, post)
    ruling = {"key": "server_keys.1", "post": post, "user": ann}
    assert news() == [
        ("post.created", shown),
        ("post.edited", shown),
        ("moderation.logged", ruling | {"action": "post.hidden"}),
        ("post.hidden", shown),
        ("moderation.logged", ruling | {"action": "post.shown"}),
        ("post.shown", shown),
    ]

    paths = [f"/post/{post}/like", f"/post/{post}/reactions/heart", f"/following/{ann}"]
    for path in paths:
        for change in api.put, api.put, api.remove, api.remove:
            change(bob, path)
    api.set_user(ann, private=True)
    for end in api.remove, api.put:
        api.put(bob, f"/follow-requests/{ann}")
        end(ann, f"/followers/{bob}")
    api.delete(ann, post)
    like, pair = {"user": bob, "post": post, "author": ann}, {"follower": bob, "followee": ann}
    undone = [("like", like), ("reaction", like | {"kind": "heart"}), ("follow", pair)]
    asked = "created", "deleted", "created", "accepted"
    assert news("post", "like", "reaction", "follow") == [
        *((f"{kind}.{what}", data) for kind, data in undone for what in ("created", "deleted")),
        *((f"follow_request.{what}", pair) for what in asked),
        ("follow.created", pair),
        ("post.deleted", {"id": post, "author": ann, "deleted": True}),
    ]


def test_a_push_is_once_and_only_for_what_the_user_would_be_shown(stack, api, user, news):
    ann, bob, muted, unknown = user("ann"), user("bob"), user("muted"), user("unknown")
    post = api.post(ann)["id"]
    api.mute(ann, muted)
    choose(api, ann, follow="nobody")
    for number in range(100):
        api.like(bob, post)
        api.unlike(bob, post)
        if number % 25 == 0:
            stack.drain()
    api.like(bob, post)
    api.like(muted, post)
    api.follow(bob, ann)
    api.post(bob, reply_to=post, audience="mentioned")
    api.post(bob, None, repost_of=post, audience="followers")
    mention = api.post(bob, mentions=[unknown])["id"]
    stack.drain()
    prize = notify(api, ann, "prize")
    like, mentioned = (
        api.page(name, "/notifications", types="like,mention")["notifications"][0]["id"]
        for name in (ann, unknown)
    )
    assert [data for _, data in news("notification")] == [
        {"id": like, "type": "like", "post": post, "actor": bob, "user": ann},
        {"id": mentioned, "type": "mention", "post": mention, "actor": bob, "user": unknown},
        {"id": prize, "type": "prize", "user": ann},
    ]


def test_a_busy_group_pushes_for_a_friend_and_not_for_what_is_delivered_again(new_stack):
    stack = new_stack({"events.types": "notification.created"}, pg=1, workers=0).without_fsync()
    api, post = stack.api, stack.api.post("ann")["id"]
    api.follow("ann", "friend")
    choose(api, "ann", like="following")
    for name in "friend", *"abcdefgh":
        api.like(name, post)
    stack.sql("pg0", "CREATE TABLE public.again AS TABLE pending_notifications")
    stack.up(pg=1, workers=1).drain()
    see_all(stack.api, "ann")
    choose(stack.api, "ann", like="everyone")
    for serial, in stack.sql("pg0", "UPDATE public.again SET is_repeat = true RETURNING serial"):
        again = "INSERT INTO pending_notifications SELECT * FROM public.again WHERE serial = %s"
        stack.sql("pg0", again, serial)
        stack.drain()
    assert [e["data"]["actor"] for e in events(stack.api)[0]] == ["ann", "friend"]
    assert badge(stack.api, "ann") == 0


def test_a_server_that_is_down_delays_only_its_own_users_notifications(new_stack):
    stack = new_stack().without_fsync()
    for n in range(40):
        stack.api.set_user(f"user{n}", private=False)
    names = "SELECT name FROM users"
    near, far = ([name for name, in stack.sql(pg, names)] for pg in stack.pg_names)
    stack.drain()
    with stack.frozen("worker0"):
        while not stack.sql("pg0", "TABLE pending_notifications"):
            post = stack.api.post(near[0], mentions=[near[1], far[0]])["id"]
        stack.stop("pg1")
    delivered = "SELECT 1 FROM notices WHERE subject = %s"
    eventually(lambda: stack.sql("pg0", delivered, int(post)))
    stack.start("pg1")
    eventually(lambda: stack.readiness() == "ready")
    assert bell(stack, near[1]) == bell(stack, far[0])
    assert len(stack.sql_all(delivered, int(post))) == 2


def test_an_import_makes_no_event_and_an_erasure_leaves_only_deletions(stack, api, user, news):
    ann, bob = user("ann"), user("bob")
    post = api.post(ann, "private words")["id"]
    api.like(bob, post)
    api.follow(ann, bob)
    api.follow(bob, ann)
    assert len(news()) == 7
    [(number,)] = stack.sql_all("SELECT number FROM users WHERE name = %s", ann)
    records = [
        {"type": "post", "author": bob, "key": 1, "text": "old"},
        {"type": "like", "user": bob, "author": bob, "key": 1},
        {"type": "follow", "follower": bob, "followee": user()},
    ]
    stack.feedctl("import", "records", "-", input="\n".join(map(json.dumps, records)))
    assert news() == []

    api.erase(ann)
    assert news() == [("post.deleted", {"id": post, "deleted": True})]
    whole = json.dumps(events(api)[0])
    assert ann not in whole and "private words" not in whole
    assert stack.sql_all("SELECT kind FROM events WHERE %s IN (actor, other)", number) == []


def test_a_cursor_misses_nothing_while_servers_come_and_go(new_stack):
    stack = new_stack({"events.types": "post.created, like.created"}, api=2).without_fsync()
    hit, stop = stack.api.post("star")["id"], threading.Event()

    def write(number):
        done = set()
        with stack.apis[number % 2].clone() as api:
            while not stop.is_set():
                name = f"user{number}-{len(done)}"
                done |= {api.post(name)["id"], api.like(name, hit) or name}
        return done

    def read():
        found, cursor = [], None
        with stack.api.clone() as api:
            while not stop.wait(0.05):
                page = expect(api.get("/events", cursor=cursor), 200)
                found, cursor = found + page["events"], page["next"]
        return found, cursor

    with ThreadPoolExecutor() as pool:
        writers, reader = [pool.submit(write, n) for n in range(2)], pool.submit(read)
        try:
            stack.feedctl("shard", "add", *stack.add_pg())
            stack.feedctl("shard", "move", "0-99", "pg2")
            stack.feedctl("shard", "retire", "pg1")
        finally:
            stop.set()
    stack.drain()
    found, cursor = reader.result()
    found += events(stack.api, cursor)[0]
    written = {hit}.union(*(writer.result() for writer in writers))
    assert sorted(e["data"].get("id") or e["data"]["user"] for e in found) == sorted(written)
    assert [int(e["id"]) for e in found] == sorted({int(e["id"]) for e in found})
    [likes] = stack.api.page("star", "/notifications")["notifications"]
    assert likes["count"] == len(written) // 2 > 10


def test_a_cursor_is_gone_only_once_it_would_miss_something(new_stack):
    stack = new_stack(pg=1)
    stack.api.post("ann")
    stack.drain()
    assert events(stack.api)[0] == [] == stack.sql_all("TABLE events")
    invalid(stack.api.get("/events", cursor="1"), "cursor")

    stack.up({"events.types": "POST.created", "events.keep": "1s"})
    before = events(stack.api)[1]
    stack.api.post("ann")
    stack.drain()
    after = events(stack.api)[1]
    eventually(lambda: not stack.sql_all("TABLE events"))
    problem(stack.api.get("/events", cursor=before), 410, "gone", "events.keep")
    assert events(stack.api, after)[0] == []


@pytest.mark.parametrize(
    "settings, cause",
    [
        (["events.types=post.made"], "post.made"),
        (["webhook.url=http://127.0.0.1:1", "events.types=all"], "webhook.secret"),
        (["webhook.url=http://127.0.0.1:1", f"webhook.secret={SECRETS[0]}"], "events.types"),
        (["webhook.url=file:///hunter2"], "https://"),
        ([f"webhook.secret={'hunter2!' * 5}"], "base64"),
    ],
)
def test_a_mistake_in_the_settings_is_named(stack, settings, cause):
    command = [BUILD / "src/app/feedd", "all", "--check", "--config", stack.config]
    if cause == "events.types":
        settings = [*settings, "events.types="]
    result = run(*command, *(f"--set={each}" for each in settings), check=False)
    assert result.returncode == 1 and cause in result.stderr and "hunter2" not in result.stderr


VERIFY = """
import {readFileSync} from "node:fs";
import {Webhook} from "standardwebhooks";
const webhook = new Webhook(process.argv[1]);
for (const {body, headers} of JSON.parse(readFileSync(0, "utf8"))) webhook.verify(body, headers);
"""


def test_the_webhook_gets_every_event_through_every_failure(new_stack, tmp_path):
    with Receiver() as receiver, Receiver() as elsewhere:
        settings = {"webhook.url": receiver.url, "webhook.secret": ", ".join(SECRETS)}
        settings |= {"events.types": "post.created", "events.keep": "1s", "webhook.timeout": "1s"}
        stack = new_stack(settings, workers=0).without_fsync()
        allow_crashes(stack, "worker0")
        stack.up(workers=1)

        def status():
            return stack.feedctl_json("status")["webhook"]

        posts = stack.api.post_many("ann", 3)[::-1]
        eventually(lambda: receiver.posts() == posts)

        for answer, cause in (307, "redirect"), (None, "Timeout"), (500, "500"):
            receiver.answer, receiver.location = answer, elsewhere.url
            posts.append(stack.api.post("ann", "Grüße 😀")["id"])
            eventually(lambda: cause in (status()["last_error"] or ""))
        assert status()["failures"] >= 3 and status()["lag_ms"] > 1000
        assert "s behind" in stack.feedctl("status").stdout and elsewhere.requests == []
        assert stack.metric("feedd_webhook_lag_seconds") > 1
        assert stack.log("worker0").count("the webhook fails") == 1
        eventually(lambda: len(stack.sql_all("TABLE events")) == 3)

        trap = Trap(stack, "worker0", "webhook.sent")
        receiver.answer = 204
        eventually(trap.has_killed)
        stack.tool("stop", "worker0")
        stack.up({"events.keep": "1h", "webhook.concurrency": 8}, workers=2)
        eventually(lambda: status() == {"lag_ms": 0, "failures": 0, "last_error": None})
        assert list(dict.fromkeys(receiver.posts())) == posts

        since, taken = in_seconds(0), len(receiver.posts())
        later = stack.api.post_many("ann", 120)
        eventually(lambda: sorted(receiver.posts()[taken:]) == sorted(later))
        stack.feedctl("webhook", "replay", "--from", since)
        eventually(lambda: sorted(receiver.posts()[taken:]) == sorted(2 * later))
        assert "removed" in stack.feedctl("webhook", "replay", "--from=2020-01-01T00:00:00Z").stdout
        for time in "yesterday", in_seconds(3600):
            refused = stack.feedctl("webhook", "replay", "--from", time, check=False)
            assert "--from" in refused.stderr
        logged = {event["id"]: event for event in events(stack.api)[0]}
        last = receiver.requests[-1]
        assert json.loads(last["body"]) == logged[last["headers"]["webhook-id"]]

    def verifies(secret, requests):
        command = ["node", "--input-type=module", "--eval", VERIFY, secret]
        return run(*command, input=json.dumps(requests), cwd=folder, check=False).returncode == 0

    folder = library_folder(tmp_path)
    assert all(verifies(secret, receiver.requests) for secret in SECRETS)
    assert not verifies(SECRETS[0], [last | {"body": last["body"] + " "}])


def test_a_worker_stops_while_the_receiver_hangs(new_stack):
    with Receiver() as receiver:
        receiver.answer = None
        settings = {"webhook.url": receiver.url, "webhook.secret": SECRETS[0]}
        stack = new_stack(settings | {"events.types": "all", "webhook.timeout": "10m"}, pg=1)
        post = stack.api.post("ann")["id"]
        eventually(lambda: receiver.requests)
        stack.api.like("bob", post)
        stack.drain()
        assert stack.api.page("ann", "/notifications")["unseen"] == 1
        receiver.answer = 200
        stack.restart("worker0")
        eventually(lambda: len(receiver.taken) == 3)
