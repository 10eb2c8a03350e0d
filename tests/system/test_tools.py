"""tools/stack, tools/check-graph and the choice of files in tools/lint."""

import gzip
import os
import random
import re
import shutil
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import BUILD, ROOT, Stack, eventually, run


def running(stack):
    """The processes whose command line names the stack's folder: at least each one's supervisor."""
    return run("pgrep", "-f", str(stack.dir), check=False).stdout.split()


@pytest.fixture
def unstarted(tmp_path):
    """A stack in a folder with an awkward name, below one that only its owner may enter."""
    tmp_path.chmod(0o700)
    stack = Stack(tmp_path / "Zoë's own stack")
    yield stack
    stack.remove()
    assert tmp_path.stat().st_mode & 0o777 == 0o700


def test_two_stacks_start_at_once_and_share_nothing(unstarted, new_stack):
    with ThreadPoolExecutor() as pool:
        starting = [pool.submit(unstarted.up), pool.submit(new_stack)]
    one, two = (future.result() for future in starting)
    one.api.post("alice")
    assert two.api.walk("alice") == []
    assert one.key != two.key
    run("feedctl", "status", env=one.env)

    one.down()
    assert running(one) == []
    assert two.api.post_many("alice", 1) == two.api.walk("alice")


def test_each_process_comes_back_on_its_port_after_a_kill_or_a_freeze(new_stack):
    stack = new_stack(pg=1)
    posts = stack.api.post_many("alice", 2)
    for name in ["pg0", "redis0", "nats0", "worker0", "api0"]:
        pid = stack.pid(name)
        stack.kill(name)
        stack.start(name)
        assert stack.pid(name) != pid
        stack.freeze(name)
        stack.restart(name)
        assert stack.exit_status(name) is None
    assert stack.api.walk("alice") == posts
    assert stack.sql("pg0", "SHOW fsync") == [("on",)]


def test_redis_saves_nothing_by_itself_but_loads_a_dump(new_stack):
    stack = new_stack(pg=1, api=0, workers=0)
    stack.redis().set("saved", 1)
    stack.redis().save()
    stack.redis().set("unsaved", 1)
    stack.restart("redis0")
    assert stack.redis().keys() == [b"saved"]


def test_a_stale_pid_file_harms_no_stranger(new_stack):
    stack = new_stack(pg=1, api=0, workers=0)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as stranger:
        for command in ["stop", "kill"]:
            os.kill(stack.pid("redis0"), signal.SIGKILL)
            eventually(lambda: stack.exit_status("redis0"))
            (stack.dir / "run/redis0.pid").write_text(f"{stranger.pid}\n")
            stack.tool(command, "redis0")
            stack.start("redis0")
        assert stranger.poll() is None


def test_a_later_up_keeps_edits_and_applies_live_settings(new_stack):
    stack = new_stack(pg=1)
    stack.api.follow("fan", "alice")
    stack.down()
    stack.config.write_text(stack.config.read_text().replace("idle = 7d", "  Idle = 3d ; mine"))

    stack.up({"fanout.threshold": 1})
    assert stack.api.profile("alice")["delivery"] == "pull"
    assert "  Idle = 3d ; mine\n" in stack.config.read_text()

    stack.feedctl("config", "set", "fanout.threshold=9")
    stack.up({"fanout.threshold": 1})
    assert stack.api.profile("alice")["delivery"] == "pull"


def test_a_failed_up_shows_the_cause_and_leaves_nothing_behind(unstarted):
    result = unstarted.tool("up", "--build", BUILD, "--pg=1", "--set=api.treads=2", check=False)
    assert result.returncode != 0 and "api.treads" in result.stderr
    assert running(unstarted) == []
    assert unstarted.up(pg=1).api.walk("alice") == []


def test_up_refuses_a_port_in_use(unstarted):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = unstarted.tool("up", "--build", BUILD, "--port", port, check=False)
    assert result.returncode != 0 and f"port {port} is in use" in result.stderr


@pytest.mark.parametrize(
    "arguments, naming",
    [
        (["up", "--redis", 2], "--redis"),
        (["up", "--api", "two"], "--api"),
        (["up", "--set", "threshold"], "--set"),
        (["up", "--colour", "red"], "--colour"),
        (["add-pg"], "no stack"),
        (["stop", "api0"], "no stack"),
    ],
)
def test_stack_names_a_bad_argument(unstarted, arguments, naming):
    result = unstarted.tool(*arguments, check=False)
    assert result.returncode != 0 and naming in result.stderr
    assert not unstarted.dir.exists()


def test_check_graph_passes_on_a_generated_graph(tmp_path):
    draw = random.Random(1)
    edges = [(draw.randrange(60), int(draw.paretovariate(0.5)) % 60) for _ in range(400)]
    lines = ["# generated", "followee_id,follower_id", *(f'{b},"{a}"' for a, b in edges)]
    path = tmp_path / "edges.csv.gz"
    path.write_bytes(gzip.compress("\r\n".join(lines).encode("utf-8-sig")))

    options = ["--threshold=10", "--posts=400", "--users=20", "--pages=3", "--build", BUILD]
    output = run(ROOT / "tools/check-graph", path, *options).stdout
    assert f"imported {len({(a, b) for a, b in edges if a != b})} follows" in output
    assert "All 20 feeds are exact" in output
    assert ", 0 of them" not in output and "(0 posts" not in output


def test_check_graph_fails_when_feedd_has_another_graph(tmp_path):
    (tmp_path / "edges").write_text("a b\nb c\n")
    (tmp_path / "fewer").write_text("a b\n")
    (tmp_path / "src").symlink_to(BUILD / "src")
    feedctl = tmp_path / "tools/feedctl/feedctl"
    feedctl.parent.mkdir(parents=True)
    feedctl.write_text(f'#!/bin/bash\nexec "{BUILD}/tools/feedctl/feedctl" "${{@/%edges/fewer}}"\n')
    feedctl.chmod(0o755)

    arguments = [tmp_path / "edges", "--posts=30", "--build", tmp_path]
    result = run(ROOT / "tools/check-graph", *arguments, check=False)
    assert result.returncode == 1
    assert "the feed of 'b' differs" in result.stdout and "1 of 3 feeds differ" in result.stderr


def test_lint_since_a_commit_checks_the_changed_files_alone(tmp_path):
    for name in "tools/lint", "tools/lib/common.sh", ".clang-format":
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / name)
    for name in ".ci", "benchmark", "clients", "config", "src", "subprojects", "tests":
        (tmp_path / name).mkdir()
    for name in "kept", "edited", "deleted":
        (tmp_path / f"src/{name}.c").write_text("int  badly_spaced;\n")
    git = ["git", "-C", tmp_path, "-c", "user.name=a", "-c", "user.email=a@example.org"]
    for command in ["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "first"]:
        run(*git, *command)
    lint = [tmp_path / "tools/lint", "--since", "HEAD", "format"]
    run(*lint)

    (tmp_path / "src/deleted.c").unlink()
    for name in "edited", "new":
        (tmp_path / f"src/{name}.c").write_text("int   worse;\n")
    result = run(*lint, check=False)
    assert result.returncode == 1
    assert set(re.findall(r"src/(\w+)\.c", result.stderr)) == {"edited", "new"}
    assert "is not a commit" in run(*lint[:2], "nowhere", check=False).stderr
