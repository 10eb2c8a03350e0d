"""feedd as a program: its command line, probes, metrics, logs, and stopping and starting."""

import json
import re
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import BUILD, eventually, expect, run

FEEDD = BUILD / "src/app/feedd"


def test_help_and_version_need_no_configuration():
    assert all(word in run(FEEDD, "--help").stdout for word in ["api", "worker", "all", "--config"])
    assert re.fullmatch(r"feedd \d+\.\d+\.\d+\n", run(FEEDD, "--version").stdout)


@pytest.mark.parametrize(
    "arguments, naming",
    [
        ([], "api"),
        (["serve"], "serve"),
        (["api", "--colour"], "--colour"),
        (["api", "--config", "/no/such/feedd.ini"], "/no/such/feedd.ini"),
    ],
)
def test_a_bad_command_line_is_named(arguments, naming):
    result = run(FEEDD, *arguments, check=False)
    assert result.returncode != 0 and naming in result.stderr


def test_every_mistake_in_the_configuration_is_named(tmp_path):
    config = tmp_path / "feedd.ini"
    config.write_text("[fanout]\ntreshold = 5\n[timeline]\ncap = many\n[auth]\nserver_keys = pw1\n")
    result = run(FEEDD, "api", "--config", config, check=False)
    assert result.returncode != 0
    assert all(name in result.stderr for name in ["treshold", "timeline.cap", "auth.server_keys"])
    assert "pw1" not in result.stderr


def test_a_port_in_use_is_named(stack):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        listen = ["--set", f"admin.listen=127.0.0.1:{port}"]
        result = run(FEEDD, "worker", "--config", stack.config, *listen, check=False)
    assert result.returncode != 0 and f"port {port}: Address already in use" in result.stderr


@pytest.mark.parametrize("path", ["/healthz", "/readyz"])
def test_the_probes_need_no_token(stack, path):
    assert stack.client(None).get(path).status_code == 200
    for name in stack.feedd_names():
        assert stack.admin(path, name).status_code == 200


def test_a_process_is_healthy_but_not_ready_until_it_has_heard_from_every_server(new_stack):
    stack = new_stack()
    with stack.stopped("pg1"):
        stack.restart("api0")
        assert stack.admin("/healthz").status_code == 200
        assert stack.admin("/readyz").status_code == 503
    eventually(lambda: stack.readiness() == "ready")


@pytest.mark.parametrize("name", ["api0", "worker0"])
def test_metrics_are_in_the_format_of_prometheus(stack, api, user, name):
    api.page(user())
    response = stack.admin("/metrics", name)
    assert response.headers["content-type"].startswith("text/plain")
    families = re.findall(r"^# TYPE (\w+) (?:counter|gauge|histogram)$", response.text, re.M)
    assert families == re.findall(r"^# HELP (\w+) \S", response.text, re.M)
    assert 0 < len(families) == len(set(families))

    samples = [line for line in response.text.splitlines() if not line.startswith("#")]
    assert len(samples) == len(stack.metrics(name)), "a series is repeated"
    for line in samples:
        sample = re.fullmatch(r'(\w+)(\{\w+="[^"]*"(,\w+="[^"]*")*\})? [-+.\de]+', line)
        assert sample, line
        assert {sample[1], re.sub("_(bucket|sum|count)$", "", sample[1])} & set(families), line


def test_logs_are_json_lines_without_secrets(new_stack):
    stack = new_stack({"log.level": "debug"})
    token = stack.token("alice")
    stack.api.post("alice")
    stack.client(token).page(None)
    stack.client(token[:-4]).get("/feed")
    stack.restart("redis0", "nats0", "pg1")
    stack.down()

    for name in ["api0", "worker0"]:
        log = stack.log(name)
        entries = [json.loads(line) for line in log.splitlines()]
        assert entries and all({"time", "level", "message"} <= entry.keys() for entry in entries)
        for secret in [stack.key, stack.setting("auth.jwt_secrets"), token[:-4]]:
            assert secret not in log


def test_sigterm_lets_a_request_finish(new_stack):
    stack = new_stack({"api.timeout": "60s", "postgres.timeout": "60s"}, pg=1)
    blocker = stack.connect()
    blocker.cursor().execute("LOCK TABLE posts")
    waiting = "SELECT 1 FROM pg_locks WHERE NOT granted AND relation = 'posts'::regclass"

    def is_listening():
        return run("ss", "-Hltn", f"sport = :{stack.port('api0')}").stdout

    with ThreadPoolExecutor() as pool:
        client = stack.client(stack.key, http2=False, http1=True)
        posting = pool.submit(client.post, "alice")
        eventually(lambda: stack.sql("pg0", waiting))
        stopping = pool.submit(stack.stop, "api0")
        eventually(lambda: not is_listening())
        blocker.close()
        post = posting.result()
        stopping.result()

    assert stack.sql("pg0", "SELECT role FROM processes") == [("worker",)]
    stack.start("api0")
    assert stack.api.page("alice")["posts"] == [post]


def test_data_tokens_and_cursors_outlast_down_and_up(new_stack):
    stack = new_stack()
    url, token = stack.urls[0], stack.token("reader")
    stack.api.follow("reader", "author")
    posts = stack.api.post_many("author", 5)
    keyed = stack.api.post("other", key="k")
    stack.drain()
    first = stack.api.page("reader", limit=2)

    stack.down()
    stack.up()
    reader = stack.client(token)
    assert stack.urls == [url]
    assert reader.walk(None) == posts
    assert reader.walk(None, cursor=first["next"]) == posts[2:]
    assert expect(reader.get("/users/other/posts/k"), 200) == keyed

    later = stack.api.post_many("author", 1)
    stack.drain()
    assert reader.poll(None, first["newer"])[0] == later
