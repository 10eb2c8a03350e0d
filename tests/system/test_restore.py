"""Backups by PostgreSQL's own tools, restored to different moments, and `feedctl restored`."""

import json
import shutil

import pytest

from harness import eventually, expect, run
from harness.messages import Device, history_of, inbox, send, start
from harness.stack import PG_BIN

NAMES = [f"user{n}" for n in range(16)]


def back_up(stack, server, method):
    backup, conninfo = stack.dir / "data" / f"{server}.backup", stack.setting(f"servers.{server}")
    if method == "dump":
        run(f"{PG_BIN}/pg_dump", "--format=custom", "--schema=feedd", "--file", backup, conninfo)
    else:
        run(f"{PG_BIN}/pg_basebackup", "-D", backup, "--checkpoint=fast", "-N", "-d", conninfo)
    return backup


def restore(stack, server, backup):
    if backup.is_file():
        conninfo = stack.setting(f"servers.{server}")
        run(f"{PG_BIN}/pg_restore", "--clean", "--if-exists", "-d", conninfo, backup)
        return
    data = stack.dir / "data" / server
    with stack.stopped(server):
        run("chown", "-R", "--reference", data, backup)
        shutil.rmtree(data)
        backup.rename(data)


def post(api, name, key):
    response = api.request("POST", "/post", name, json={"text": f"{key} of {name}", "key": key})
    assert response.is_success, response.text
    return response.json()["id"]


def act(api, key, step):
    """Each user posts, follows the one `step` further on, and likes that one's post."""
    posts = [post(api, name, key) for name in NAMES]
    for number, name in enumerate(NAMES):
        api.follow(name, NAMES[number - step])
        api.like(name, posts[number - step])
    return posts


def assert_consistent(stack):
    api = stack.api
    following = {name: set(api.users(f"/users/{name}/following")) for name in NAMES}
    own = {name: api.walk(None, f"/users/{name}/posts") for name in NAMES}
    for name in NAMES:
        followers = {other for other in NAMES if name in following[other]}
        assert set(api.users(f"/users/{name}/followers")) == followers
        profile = api.profile(name)
        assert (profile["followers"], profile["posts"]) == (len(followers), len(own[name]))
        feed = sorted((id for each in {name} | following[name] for id in own[each]), key=int)
        assert api.walk(name) == feed[::-1]
        for blocked in api.users("/blocks", name):
            assert name not in following[blocked] and blocked not in following[name]
        for id in own[name]:
            assert api.show(None, id)["counts"]["likes"] == len(api.users(f"/post/{id}/likes"))
    stack.feedctl("shard", "verify")
    stack.feedctl("verify")
    return {id for ids in own.values() for id in ids}


def assert_inboxes_are_whole(api, chats):
    members = {chat: api.page(None, f"/conversations/{chat}")["members"] for chat in chats}
    for name in NAMES:
        own, device = {chat for chat in chats if name in members[chat]}, Device(name)
        device.catch_up(api)
        assert {each["id"] for each in inbox(api, name)} == own
        assert all(device.history(chat) == history_of(api, name, chat) for chat in own)


@pytest.mark.parametrize(
    "earlier, later, method, stopped",
    [("pg0", "pg1", "dump", ["api0", "worker0"]), ("pg1", "pg0", "base backup", [])],
)
def test_servers_from_different_moments_are_mended(new_stack, earlier, later, method, stopped):
    stack = new_stack({"messages.enabled": "true"}).without_fsync()
    api = stack.api
    kept, doomed = act(api, "kept", 1), act(api, "doomed", 2)
    unliked = [post(api, name, "unliked") for name in NAMES]
    groups = {name: start(api, name, NAMES[n - 1], NAMES[n - 2]) for n, name in enumerate(NAMES)}
    stack.drain()
    backups = {earlier: back_up(stack, earlier, method)}

    between = act(api, "between", 3)
    # The body of an imported post may be on any server, as may others after a move of shards.
    imported = ({"type": "post", "author": name, "text": n} for name in NAMES for n in "abcd")
    stack.feedctl("import", "records", "-", input="\n".join(map(json.dumps, imported)))
    for number, name in enumerate(NAMES):
        api.delete(name, doomed[number])
        api.like(name, unliked[number - 5])
        send(api, name, groups[name])
        api.remove(name, f"/conversations/{groups[name]}/members/{name}")
        (api.block if number % 2 else api.unfollow)(name, NAMES[number - 2])
    stack.drain()
    backups[later] = back_up(stack, later, method)

    lost = act(api, "lost", 4)
    stack.feedctl("config", "set", "fanout.threshold=77")
    stack.drain()
    assert_consistent(stack)  # which also fills every cache

    with stack.stopped(*stopped):
        for server, backup in backups.items():
            restore(stack, server, backup)
        repaired = stack.feedctl_json("restored")
    assert repaired["relations"]
    assert repaired["posts_without_body"] + repaired["bodies_without_post"]
    eventually(lambda: stack.readiness() == "ready")
    stack.drain()

    shown = assert_consistent(stack)
    assert_inboxes_are_whole(api, groups.values())
    assert set(kept + unliked) <= shown and not set(lost) & shown
    for id in set(between + doomed + lost) - shown:
        expect(api.get(f"/post/{id}"), 404)
    assert not any(stack.feedctl_json("restored").values())
    assert stack.metric("feedd_fanout_threshold", "api0") == 3

    again = act(api, "between", 5) + act(api, "lost", 6)  # the app can write what was lost
    stack.drain()
    assert set(again) <= assert_consistent(stack)


def test_a_restore_across_a_move_is_refused(new_stack):
    stack = new_stack(workers=0, api=0)
    backup = back_up(stack, "pg1", "dump")
    stack.feedctl("shard", "move", "0", "pg1")
    stack.sql("pg1", "DROP SCHEMA feedd CASCADE")  # the documented command suits that too
    restore(stack, "pg1", backup)
    result = stack.feedctl("restored", check=False)
    assert result.returncode == 1 and "pg1 does not own shard 0" in result.stderr
