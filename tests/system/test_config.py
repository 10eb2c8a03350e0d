"""feedctl config: changing the live settings of running processes."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from harness import eventually
from harness.scene import Scene


def edit(stack, **values):
    """Changes settings in the stack's file, by their names within a section."""
    text = stack.config.read_text()
    for name, value in values.items():
        text, count = re.subn(rf"^{name} *=.*$", f"{name} = {value}", text, flags=re.MULTILINE)
        assert count == 1
    stack.config.write_text(text)


def live(stack):
    shown = stack.feedctl_json("config", "show")
    values = shown["settings"]
    return shown["version"], values["fanout.threshold"], values["timeline.cap"]


def delivery(stack, author):
    return {api.profile(author)["delivery"] for api in stack.apis}


def applied_by(report):
    return {process["pid"]: process["applied"] for process in report["processes"]}


def test_reload_set_and_rollback_reach_every_process(new_stack):
    stack = new_stack(api=2)
    everyone = {stack.pid(name): True for name in stack.feedd_names()}
    stack.api.follow("fan", "author")
    assert delivery(stack, "author") == {"push"}

    edit(stack, threshold="'1'  # lower")
    report = stack.feedctl_json("config", "reload")
    assert report["changes"] == [{"key": "fanout.threshold", "from": 3, "to": 1}]
    assert applied_by(report) == everyone
    assert delivery(stack, "author") == {"pull"}
    assert "no value has changed; version 2" in stack.feedctl("config", "reload").stdout

    text = stack.feedctl("config", "set", "Fanout.Threshold=10k", "timeline.cap=5").stdout
    assert "fanout.threshold: 1 -> 10000" in text
    assert all(f"pid {pid} on" in text for pid in everyone)
    assert live(stack) == (3, 10000, 5)
    assert delivery(stack, "author") == {"push"}

    assert applied_by(stack.feedctl_json("config", "rollback")) == everyone
    assert live(stack) == (4, 1, 20)
    assert delivery(stack, "author") == {"pull"}
    stack.feedctl("config", "rollback", 1)
    assert live(stack) == (5, 3, 20)

    assert [entry["action"] for entry in stack.feedctl_json("config", "history")["versions"]] == [
        "rollback to version 1",
        "rollback to version 2",
        "set fanout.threshold=10000 timeline.cap=5",
        "reload",
        "migrate",
    ]
    assert "timeline.cap: 20 -> 5" in stack.feedctl("config", "history").stdout


def test_a_file_retyped_in_another_style_needs_no_restart(new_stack):
    stack = new_stack(pg=1, workers=0)
    edit(stack, threshold='"10_000" ; was 3', cap="1K # was 20")
    text = re.sub(r"(?m)^\[?\w+", lambda name: f"\t{name[0].upper()}", stack.config.read_text())
    stack.config.write_text(text, encoding="utf-8-sig", newline="\r\n")

    assert applied_by(stack.feedctl_json("config", "reload")) == {stack.pid("api0"): True}
    assert live(stack) == (2, 10000, 1000)


def test_reload_keeps_what_set_has_overridden(new_stack):
    stack = new_stack(pg=1, api=0, workers=0)
    assert "no earlier version" in stack.feedctl("config", "rollback", check=False).stderr
    stack.feedctl("config", "set", "fanout.threshold=7")
    edit(stack, cap=30)
    shown = stack.feedctl("config", "show").stdout
    assert "fanout.threshold = 7  ; overrides the file" in shown
    assert "timeline.cap = 20  ; the file has changed" in shown

    report = stack.feedctl_json("config", "reload")
    assert report["overridden"] == [{"key": "fanout.threshold", "value": 7, "file": 3}]
    assert live(stack) == (3, 7, 30)
    stack.feedctl("migrate")
    assert "fanout.threshold is overridden" in stack.feedctl("config", "reload").stdout
    stack.feedctl("config", "reload", "--force")
    assert live(stack) == (4, 3, 30)

    stack.feedctl("config", "set", "fanout.threshold=7")
    edit(stack, threshold=9)
    assert stack.feedctl_json("config", "reload")["overridden"] == []
    assert live(stack) == (6, 9, 30)


def test_a_mistake_is_named_and_nothing_is_applied(stack, tmp_path):
    before = live(stack)
    text = re.sub(r"(?m)^cap *=.*", "cap = 21", stack.config.read_text())
    line = text.count("\n") + 1
    config = tmp_path / "edited.ini"
    for addition, words in [
        ("limits.user_rate = 1,000", "can be read in two ways"),
        ("timeline.idel = 5m", "nearest known one is timeline.idle"),
        ("cache.size = 1GB", "cache.size has changed, which needs a restart"),
    ]:
        config.write_text(f"{text}{addition}\n")
        result = stack.feedctl("config", "reload", "--force", "--config", config, check=False)
        assert result.returncode == 1
        assert re.search(f"edited.ini:{line}: .*{words}", result.stderr)

    for assignment, words in [
        ("fanout.threshold=-1", "outside the range"),
        ("threshold=5", "nearest known one is fanout.threshold"),
        ("api.threads=2", "needs a restart"),
        ("fanout.threshold", "fanout.threshold=VALUE"),
        ("timeline.cap=22", "given twice"),
    ]:
        result = stack.feedctl("config", "set", "timeline.cap=21", assignment, check=False)
        assert result.returncode == 1
        assert words in result.stderr
    assert "outside the range" in stack.feedctl("config", "rollback", 99, check=False).stderr
    assert live(stack) == before


def test_show_keeps_secrets(stack):
    secrets = [stack.key, stack.setting("auth.jwt_secrets")]
    for options in [], ["--json"]:
        shown = stack.feedctl("config", "show", *options).stdout
        assert "auth.server_keys" in shown
        assert not any(secret in shown for secret in secrets)


def test_a_dry_run_counts_the_authors_who_change_sides(new_stack):
    stack = new_stack()
    for followers in 1, 2, 3:
        for fan in range(followers):
            stack.api.follow(f"fan{fan}", f"author{followers}")
        stack.api.post_many(f"author{followers}", 2)
    stack.drain()

    edit(stack, threshold=1)
    assert stack.feedctl_json("config", "reload", "--dry-run")["threshold"] == {
        "authors_changing_sides": 2,
        "to": "pull",
        "posts": 6,
        "before": {"pulled_authors": 1, "pulled_follows": 3, "deliveries": 6},
        "after": {"pulled_authors": 3, "pulled_follows": 6, "deliveries": 0},
    }
    text = stack.feedctl("config", "set", "fanout.threshold=4", "--dry-run").stdout
    assert "change sides, to push: 1" in text
    assert "6 -> 12" in text
    assert live(stack) == (1, 3, 20)


@pytest.mark.parametrize("command", ["set", "reload"])
def test_of_two_changes_at_once_one_wins(new_stack, tmp_path, command):
    stack = new_stack(pg=1, api=0, workers=0)
    waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted"

    def change(threshold):
        file = tmp_path / f"{threshold}.ini"
        file.write_text(stack.config.read_text().replace("threshold = 3", f"threshold={threshold}"))
        what = f"fanout.threshold={threshold}" if command == "set" else f"--config={file}"
        patient = {"FEEDD_POSTGRES_TIMEOUT": "1m"}
        return stack.feedctl("config", command, what, check=False, env=patient)

    with ThreadPoolExecutor() as pool, closing(stack.connect()) as holder:
        holder.cursor().execute("LOCK settings IN SHARE MODE")
        changes = {threshold: pool.submit(change, threshold) for threshold in (5, 6)}
        eventually(lambda: stack.sql("pg0", waiting) == [(2,)])
    results = {threshold: future.result() for threshold, future in changes.items()}

    winner, loser = sorted(results, key=lambda threshold: results[threshold].returncode)
    assert (results[winner].returncode, results[loser].returncode) == (0, 1)
    assert "another change has just become version 2" in results[loser].stderr
    assert live(stack) == (2, winner, 20)


def test_frozen_and_restarted_processes_catch_up(new_stack):
    stack = new_stack(api=2)
    stack.api.follow("fan", "author")
    with stack.stopped("api0"), stack.frozen("api1"):
        report = stack.feedctl_json("config", "set", "fanout.threshold=1")
        assert [pid for pid, done in applied_by(report).items() if done] == [stack.pid("worker0")]
    assert stack.api.profile("author")["delivery"] == "pull"
    eventually(lambda: delivery(stack, "author") == {"pull"})


def test_the_cap_and_the_idle_time_change_under_a_live_timeline(new_stack):
    stack = new_stack()
    scene = Scene(stack)
    token, posts = scene.timeline().token, []
    for cap, new_posts in (5, 11), (40, 30), (1, 1):
        edit(stack, cap=cap)
        stack.feedctl("config", "reload")
        scene.assert_exact(posts)
        held = len(scene.timeline().ids)
        scene.assert_exact(posts := scene.post(scene.ann, new_posts) + posts)
        assert len(scene.timeline().ids) == min(held + new_posts, cap)

    for hours in 1, 1000:
        edit(stack, idle=f"{hours}h")
        stack.feedctl("config", "reload")
        scene.assert_exact(posts)
        assert hours * 3600 - 600 < stack.redis().ttl(scene.key(scene.reader)) <= hours * 3600
    assert scene.timeline().token == token


def test_a_lower_idle_time_drops_timelines_that_exist(new_stack):
    stack = new_stack()
    redis = stack.redis()
    redis.mset({f"other:{n}": "of another app" for n in range(3000)})
    for reader in range(20):
        stack.api.page(f"reader{reader}")
    assert len(stack.timeline_keys()) == 20

    stack.feedctl("config", "set", "timeline.idle=1s")
    eventually(lambda: not redis.keys("feedd:*"))
    assert len(redis.keys("other:*")) == 3000
