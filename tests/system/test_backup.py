"""`feedctl backup`, `restore` and `restrictions`."""

import itertools
import json
import os
import signal
import stat
import threading

from harness import eventually, expect
from test_restore import NAMES, act, assert_consistent
from test_upgrades import running_feedctl

ANN, BOB, CY, DI = NAMES[:4]


def set_state(stack, name, state):
    expect(stack.api.request("PATCH", f"/users/{name}", json={"state": state}), 200)


def erase(stack, name):
    assert stack.api.request("DELETE", f"/users/{name}").is_success
    stack.drain()


def restore(stack, folder, *options):
    with stack.stopped(*stack.feedd_names()):
        result = stack.feedctl_json("restore", folder, "--yes", *options)
    stack.drain()
    return result


def refusal(stack, *arguments, **options):
    result = stack.feedctl(*arguments, check=False, **options)
    assert result.returncode == 1
    return result.stderr


def texts(stack):
    return {text for text, in stack.sql_all("SELECT text FROM posts") if text}


def schemas(stack):
    return stack.sql_all("SELECT nspname FROM pg_namespace WHERE nspname LIKE 'feedd%%'")


def test_a_backup_under_writes_is_of_one_moment_on_all_servers(new_stack, tmp_path):
    stack = new_stack(passwords="on").without_fsync()
    kept, written, done = act(stack.api, "kept", 1), [], threading.Event()

    def write():
        for step in itertools.takewhile(lambda _: not done.is_set(), itertools.count(2)):
            written.extend(act(stack.api, f"step{step}", 1 + step % 15))

    writer = threading.Thread(target=write)
    writer.start()
    try:
        eventually(lambda: written)
        assert stack.feedctl_json("backup", tmp_path / "backup")["servers"] == 2
    finally:
        done.set()
        writer.join()
    assert stat.S_IMODE((tmp_path / "backup").stat().st_mode) == 0o700
    lost = act(stack.api, "lost", 3)
    stack.drain()
    assert_consistent(stack)  # which fills every cache

    restore(stack, tmp_path / "backup")
    shown = assert_consistent(stack)
    in_order = [id in shown for id in written]
    assert set(kept) <= shown and not set(lost) & shown
    assert in_order == sorted(in_order, reverse=True) and in_order[0]
    assert not any(stack.feedctl_json("restored").values())
    assert schemas(stack) == [("feedd",)] * 2


def test_the_erased_and_the_suspended_stay_so(new_stack, tmp_path):
    stack = new_stack().without_fsync()
    act(stack.api, "old", 1)
    erase(stack, DI)
    set_state(stack, DI, "active")
    stack.api.post(DI, "of the second life")
    stack.feedctl("backup", tmp_path / "backup")
    stack.api.post("newcomer")
    for name in ANN, CY, "newcomer":
        erase(stack, name)
    set_state(stack, CY, "active")
    set_state(stack, BOB, "suspended")
    listed = stack.feedctl("restrictions", "--json").stdout
    states = sorted((user["state"], user["id"]) for user in json.loads(listed)["users"])
    erased = [("erased", None)] * 2
    assert states == [("active", CY), ("active", DI), *erased, ("suspended", BOB)]
    (tmp_path / "list.json").write_text(listed)

    def assert_restricted(stack):
        assert not {f"old of {name}" for name in (ANN, CY, DI)} & texts(stack)
        assert {f"old of {BOB}", "of the second life"} <= texts(stack)
        assert stack.api.profile(BOB)["state"] == "suspended"
        for name, status in (ANN, 410), ("newcomer", 410), (DI, 201):
            expect(stack.api.request("POST", "/post", name, json={"text": "back"}), status)
        stack.feedctl("verify")

    # A restore that dies after it has loaded the dumps forgets nobody.
    (tmp_path / "restore.loaded").touch()
    with stack.stopped(*stack.feedd_names()):
        command = "restore", str(tmp_path / "backup"), "--yes"
        with running_feedctl(stack, *command, env={"CRASH_POINTS": str(tmp_path)}) as feedctl:
            assert feedctl.wait(120) == -signal.SIGKILL
        assert "a restore is unfinished" in stack.feedctl("doctor", check=False).stdout
    assert restore(stack, tmp_path / "backup")["restricted_again"] == 4
    assert_restricted(stack)
    assert schemas(stack) == [("feedd",)] * 2

    # Empty servers know nothing of what came after the backup, and need the list.
    others = new_stack(api=0, workers=0).without_fsync()
    with_list = "--restrictions", tmp_path / "list.json"
    assert "another installation" in refusal(others, "restored", *with_list)
    others.sql_all("DROP SCHEMA feedd CASCADE")
    others.feedctl("restore", tmp_path / "backup", "--yes", *with_list)
    others.up(api=1, workers=1).drain()
    assert_restricted(others)
    assert others.feedctl_json("restored", *with_list)["restricted_again"] == 0


def test_a_restore_that_cannot_succeed_changes_nothing(new_stack, tmp_path):
    stack, backup = new_stack().without_fsync(), tmp_path / "backup"
    stack.feedctl("backup", backup)
    posts = act(stack.api, "after", 1)
    assert "File exists" in refusal(stack, "backup", backup)
    no_programs = {"PATH": "/nowhere"}
    assert "pg_dump is not on the PATH" in refusal(stack, "backup", tmp_path / "b", env=no_programs)
    assert not (tmp_path / "b").exists()

    assert "not a finished backup" in refusal(stack, "restore", tmp_path, "--yes")
    assert "add --yes" in refusal(stack, "restore", backup)
    assert "feedd is running" in refusal(stack, "restore", backup, "--yes")
    with stack.stopped(*stack.feedd_names()):
        os.truncate(backup / "pg1.dump", (backup / "pg1.dump").stat().st_size - 200)
        said = refusal(stack, "restore", backup, "--yes")
        assert "nothing was changed: pg_restore failed for server pg1" in said
    stack.drain()
    assert assert_consistent(stack) == set(posts) and schemas(stack) == [("feedd",)] * 2


def test_a_restore_touches_only_the_servers_that_the_settings_name(new_stack, tmp_path):
    stack = new_stack(pg=1).without_fsync()
    posts = act(stack.api, "early", 1)
    stack.feedctl("backup", tmp_path / "one")
    name, conninfo = stack.add_pg()
    stack.feedctl("shard", "add", name, conninfo)
    stack.feedctl("shard", "rebalance")
    stack.feedctl("backup", tmp_path / "two")

    staging = new_stack().without_fsync()
    staging.api.post("tester")
    with staging.stopped(*staging.feedd_names()):
        guarded = {"FEEDD_ADMIN_ALLOW_RESET": "false"}
        said = refusal(staging, "restore", tmp_path / "two", "--yes", env=guarded)
        assert "users of another installation" in said
    restore(staging, tmp_path / "two", "--as-copy")
    assert assert_consistent(staging) == set(posts)
    identity = "pg0", "SELECT id FROM cluster"
    assert staging.sql(*identity) != stack.sql(*identity)

    with stack.stopped(*stack.feedd_names()):
        for backup in "one", "two":
            said = refusal(stack, "restore", tmp_path / backup, "--yes")
            assert "pg1, so [servers] must name it" in said
        named = {"FEEDD_SERVERS_PG1": conninfo}
        said = stack.feedctl("restore", tmp_path / "one", "--yes", env=named).stdout
        assert "pg1 came after" in said
    assert assert_consistent(stack) == set(posts)
    stack.feedctl("shard", "add", name, conninfo)
