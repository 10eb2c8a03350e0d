"""What an import of follows costs, beside psql's \\copy of the same rows into the same tables.

The copy gets its best case: rows in key order, and all servers at once.
"""

import contextlib
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import require
from .figures import Figure, at_most, typical
from .session import Session
from .stack import Stack, megabytes_of, run

KEYS = {"feedd.users": "shard, number", "feedd.relations": "shard, owner, other"}


def psql_everywhere(stack: Stack, *commands: str) -> None:
    """Each server's files are in a folder of its own."""

    def psql(server: str) -> None:
        address = f"host=127.0.0.1 port={stack.port(server)} user=postgres"
        options = [f"--command={command}" for command in commands]
        (stack.folder / server).mkdir(exist_ok=True)
        run("psql", "-Xq", "-vON_ERROR_STOP=1", address, *options, cwd=stack.folder / server)

    with ThreadPoolExecutor() as pool:
        list(pool.map(psql, stack.names("pg")))


def empty(stack: Stack) -> None:
    psql_everywhere(stack, f"TRUNCATE {', '.join(KEYS)}", "CHECKPOINT")


def time_import(stack: Stack, edges: Path) -> tuple[float, float]:
    """Seconds, and the most megabytes. A child's ru_maxrss would include this process's."""
    empty(stack)
    command = [stack.folder / "bin/feedctl", "import", "follows", edges, "--config", stack.config]
    start, megabytes = time.monotonic(), 0.0
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with contextlib.suppress(IndexError):  # it has just ended
                megabytes = megabytes_of(process.pid, "VmHWM")
            time.sleep(0.01)
    require(process.returncode == 0, "the import failed")
    return time.monotonic() - start, megabytes


def time_copy(stack: Stack) -> float:
    psql_everywhere(
        stack, *(f"\\copy (TABLE {t} ORDER BY {key}) TO {t}" for t, key in KEYS.items())
    )
    empty(stack)
    start = time.monotonic()
    psql_everywhere(stack, *(f"\\copy {table} FROM {table}" for table in KEYS))
    return time.monotonic() - start


def follows(session: Session) -> Iterator[Figure]:
    stack = session.new_stack("import")
    stack.up()
    edges = session.edges or stack.folder / "follows"
    if not session.edges:
        session.workload.write_follows(edges)
    rounds = session.repeat(lambda _: (*time_import(stack, edges), time_copy(stack)))
    stack.down()
    ours, megabytes, copies = zip(*rounds)
    yield Figure(
        "Import of the follows: its time ÷ `\\copy`'s",
        "×",
        [a / b for a, b in zip(ours, copies)],
        at_most(2.5),
        f"{typical(ours)} s ÷ {typical(copies)} s",
    )
    yield Figure("That import's memory", " MB", list(megabytes), at_most(300))
