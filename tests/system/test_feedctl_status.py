"""feedctl status and drain."""

import json

from harness import eventually, ids


def test_status_lists_processes_and_servers(stack):
    status = stack.feedctl_json("status")
    assert {process["pid"]: process["role"] for process in status["processes"]} == {
        stack.pid("api0"): "api",
        stack.pid("api1"): "api",
        stack.pid("worker0"): "worker",
    }
    assert {process["url"] for process in status["processes"]} == {*stack.urls, None}
    assert [(server["name"], server["shards"]) for server in status["servers"]] == [
        ("pg0", 128),
        ("pg1", 128),
    ]
    assert status["settings_version"] == 1
    assert status["redis"]["used_bytes"] > 0
    assert f"pid {stack.pid('worker0')} on" in stack.feedctl("status").stdout


def test_status_reports_on_the_rest_when_a_server_is_down(new_stack):
    stack = new_stack(api=0, workers=0)
    for name in "pg0", "pg1", "redis0", "nats0":
        with stack.stopped(name):
            result = stack.feedctl("status", "--json", check=False)
            assert stack.feedctl("status", check=False).stdout.count("DOWN") == 1
        status = json.loads(result.stdout)
        parts = {server["name"]: server for server in status["servers"]}
        parts.update(redis0=status["redis"], nats0=status["nats"])
        assert result.returncode == 1
        assert [part for part in parts if not parts[part]["reachable"]] == [name]
        assert parts[name]["error"] in result.stderr
        assert status["settings_version"] == (None if name == "pg0" else 1)


def test_drain_waits_for_a_backlog_and_says_why_it_cannot(new_stack):
    stack = new_stack(api=2)
    stack.api.follow("reader", "author")
    stack.api.page("reader")
    stack.drain()
    with stack.stopped("worker0"):
        posts = stack.api.post_many("author", 3)
        backlog = stack.feedctl_json("status")["backlog"]
        assert backlog["writes"] == 3
        assert backlog["oldest_age_ms"] > 0
        result = stack.feedctl("drain", "--timeout", "200ms", check=False)
        assert result.returncode == 1
        assert "3 writes are not delivered after 200ms: no worker is running" in result.stderr

    stack.drain()
    assert stack.feedctl_json("status")["backlog"]["writes"] == 0
    assert [api.walk("reader") for api in stack.apis] == [posts, posts]


def test_drain_needs_neither_nats_nor_a_process_that_was_killed(new_stack):
    stack = new_stack({"fanout.threshold": 0}, api=2)
    stack.api.follow("reader", "author")
    stack.api.page("reader")
    stack.kill("nats0", "api1")
    post = stack.api.post("author")
    stack.drain()
    assert ids(stack.api.page("reader")["posts"]) == [post["id"]]


def test_drain_waits_for_processes_that_an_outage_has_silenced(new_stack):
    stack = new_stack(workers=0)
    answered = "SELECT p.catch_up_request >= c.catch_up_request FROM processes AS p, cluster AS c"
    with stack.frozen("api0"):
        eventually(lambda: not stack.feedctl_json("status")["processes"])
        stack.restart("pg0")
        stack.drain()
        assert stack.sql("pg0", answered) == [(False,)]
        assert stack.sql("pg0", "SELECT now() - pg_postmaster_start_time() >= '3s'") == [(True,)]


def test_after_drain_a_post_has_settled_everywhere(stack, api, other_api, user, celebrity):
    reader, author = user("reader"), user("author")
    api.follow(reader, author, celebrity)
    stack.drain()
    newer = other_api.page(reader)["newer"]
    for writer in [author, celebrity] * 5:
        post = api.post(writer)
        stack.drain()
        arrived, newer = other_api.poll(reader, newer)
        assert arrived == [post["id"]]
