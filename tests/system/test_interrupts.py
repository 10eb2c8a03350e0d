"""A run that is cut short, however rudely, leaves no process and no data behind."""

import contextlib
import os
import signal
import subprocess

import pytest

from harness import BUILD, ROOT, Stack, eventually, run
from harness.stack import ENVIRONMENT

# What tools/test does, without its build.
SCRIPT = '. tools/lib/common.sh; end_children_at_exit; /usr/bin/python3 -m pytest "$@"; sleep 300'


def children(pid):
    return [int(word) for word in run("pgrep", "--parent", pid, check=False).stdout.split()]


def processes_of(stack):
    """The servers, their children and their supervisors."""
    servers = [int(path.read_text()) for path in stack.dir.glob("run/*.pid")]
    supervisors = run("pgrep", "-f", f"supervise {stack.dir.resolve()}/").stdout.split()
    return [*servers, *map(int, supervisors), *(pid for each in servers for pid in children(each))]


def living(pids):
    lines = run("ps", "-o", "stat=,pid=,args=", *pids, check=False).stdout.splitlines()
    return [line for line in lines if not line.startswith("Z")]


@contextlib.contextmanager
def started(*command, **env):
    command = ["env", "--default-signal", *command]
    options = {"cwd": ROOT, "env": {**ENVIRONMENT, **env}, "process_group": 0}
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize(
    "target, name",
    [
        ("group", "SIGINT"),
        ("group", "SIGKILL"),
        pytest.param("group", "SIGHUP", marks=pytest.mark.long),
        pytest.param("script", "SIGTERM", marks=pytest.mark.long),
        pytest.param("pytest", "SIGKILL", marks=pytest.mark.long),
        pytest.param("worker", "SIGKILL", marks=pytest.mark.long),
    ],
)
def test_an_interrupted_test_run_leaves_only_logs(tmp_path, target, name):
    link, base = tmp_path / "hanging", tmp_path / "base"
    arguments = ["tests/system/hanging.py", "-n1", "--max-worker-restart=0", f"--basetemp={base}"]
    env = {"HANGING_LINK": str(link), "FEEDD_TEST_BUILD": str(BUILD)}
    with started("bash", "-c", SCRIPT, "test", *arguments, "-pno:cacheprovider", **env) as script:
        eventually(link.exists, timeout=180)
        pids = {each: int((link / each).read_text()) for each in ["daemon", "worker", "pytest"]}
        doomed = [*pids.values(), *processes_of(Stack(link))]
        assert len(living(doomed)) > 12 and (link / "data/pg0").exists()

        targets = {**pids, "script": script.pid, "group": -script.pid}
        os.kill(targets[target], signal.Signals[name])
        eventually(lambda: not living(doomed), timeout=90)
        eventually(lambda: not (link / "data").exists() and not list(base.glob("*/pg-cache0")))
        assert (link / "log/pg0.log").exists()
        if target in ("group", "script"):
            script.wait(timeout=60)  # it does not go on to its next step


@pytest.mark.parametrize("tool", ["bench", "check-graph"])
def test_a_killed_tool_leaves_nothing(tmp_path, tool):
    temporary, edges = tmp_path / "tmp", tmp_path / "edges"
    temporary.mkdir()
    edges.write_text("a b\n")
    arguments = ["--size=tiny"] if tool == "bench" else [edges, "--posts=1000000"]
    command = [ROOT / "tools" / tool, *arguments, "--build", BUILD]
    with started(*command, TMPDIR=str(temporary)) as process:
        pattern = "*/*/*/env" if tool == "bench" else "*/env"
        [env] = eventually(lambda: list(temporary.glob(pattern)), timeout=180)
        doomed = processes_of(Stack(env.parent))
        assert living(doomed)
        process.kill()
        eventually(lambda: not living(doomed) and not list(temporary.iterdir()), timeout=90)
