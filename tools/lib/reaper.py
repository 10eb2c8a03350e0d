#!/usr/bin/python3
"""reaper.py PID [PATTERN]...

Returns at once and leaves a daemon, the reaper. When the process PID ends, be it by SIGKILL, the
reaper ends everything that PID has started since, and then removes the folders that match.

Descendants are found by a mark that they inherit: the soft RLIMIT_RSS, which Linux shows in /proc
but does not enforce. Nothing else lasts, since daemons leave their parent and their session, and
PostgreSQL, Redis and Chromium overwrite their environment.

Owners nest, as in tools/test, pytest and its workers. An inner owner's mark replaces the outer
one's, so its reaper watches both.
"""

import contextlib
import glob
import os
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

PID_BITS = 22
MARKED = 1 << 62
POLL_SECONDS = 0.1
GRACE_SECONDS = 3  # from SIGTERM to SIGKILL; a killed PostgreSQL would leave its shared memory
GIVE_UP_SECONDS = 60


class Process(NamedTuple):
    identity: int  # its id and its time of birth, which is also the mark that it gives as an owner
    mark: int


def start(*patterns: str) -> None:
    """Gives the calling process a reaper."""
    subprocess.run([sys.executable, __file__, str(os.getpid()), *patterns], check=True)


def temporary_folder(prefix: str) -> str:
    """The same, with a new folder for the reaper to remove."""
    folder = tempfile.mkdtemp(prefix=prefix)
    start(glob.escape(folder))
    return folder


def find(pid: int) -> Process | None:
    """None if it has ended."""
    try:
        with open(f"/proc/{pid}/stat", "rb") as file:
            fields = file.read().rpartition(b")")[2].split()
    except OSError:
        return None
    state, threads, born, rss_limit = fields[0], int(fields[17]), int(fields[19]), int(fields[22])
    if state in b"ZX" and threads <= 1:
        return None
    return Process(MARKED | born << PID_BITS | pid, rss_limit)


def is_alive(identity: int) -> bool:
    process = find(identity % (1 << PID_BITS))
    return process is not None and process.identity == identity


def set_mark(pid: int, mark: int) -> None:
    resource.prlimit(pid, resource.RLIMIT_RSS, (mark, resource.RLIM_INFINITY))


def marked_with(mark: int) -> set[int]:
    pids = (int(name) for name in os.listdir("/proc") if name.isdigit())
    return {pid for pid in pids if (process := find(pid)) and process.mark == mark}


def send(pids: set[int], number: int) -> None:
    for pid in pids:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.kill(pid, number)


def end_all(mark: int) -> None:
    """Looks again and again, since a process may start another while it is being ended."""
    began = time.monotonic()
    asked: set[int] = set()
    while (pids := marked_with(mark)) and (waited := time.monotonic() - began) < GIVE_UP_SECONDS:
        send(pids - asked, signal.SIGCONT)
        send(pids - asked, signal.SIGTERM)
        asked |= pids
        if waited > GRACE_SECONDS:
            send(pids, signal.SIGKILL)
        time.sleep(POLL_SECONDS)


def become_daemon() -> None:
    """The caller goes on only once the daemon is out of reach of a signal to their group."""
    if child := os.fork():
        sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    os.setsid()
    if os.fork():
        os._exit(0)
    # Whoever waits for the owner's output to end, or for its locks, must not wait for the reaper.
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in range(3):
        os.dup2(null, descriptor)
    os.closerange(3, max(map(int, os.listdir("/proc/self/fd"))) + 1)


def main(pid: int, patterns: list[str]) -> None:
    if resource.getrlimit(resource.RLIMIT_RSS)[1] != resource.RLIM_INFINITY:
        print("with `ulimit -m` set, an interrupted run may leave servers behind", file=sys.stderr)
        return
    owner = find(pid)
    if owner is None:
        sys.exit(f"there is no process {pid}")
    watched = [owner.identity]
    if MARKED <= owner.mark < 2 * MARKED:
        watched.append(owner.mark)
    set_mark(os.getpid(), resource.RLIM_INFINITY)  # or an outer owner's reaper would end this one
    set_mark(pid, owner.identity)

    become_daemon()
    while all(map(is_alive, watched)):
        time.sleep(POLL_SECONDS)
    end_all(owner.identity)
    for pattern in patterns:
        for folder in glob.glob(pattern):
            shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
