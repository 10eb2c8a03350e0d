"""Keeps PostgreSQL on cores of its own, as it is on a host of its own."""

import contextlib
import os
from collections.abc import Iterator

from .stack import Stack, children_of


def pin(pid: int, cores: set[int]) -> None:
    """With its threads and children. What it starts later inherits the cores."""
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):  # it has just ended
        for thread in os.listdir(f"/proc/{pid}/task"):
            os.sched_setaffinity(int(thread), cores)
        for child in children_of(pid):
            pin(child, cores)


def can_be_split() -> bool:
    return len(os.sched_getaffinity(0)) > 1


@contextlib.contextmanager
def postgres_apart(stack: Stack) -> Iterator[None]:
    """It gets half of the cores. The other servers and the generator share the rest."""

    def assign(postgres: set[int], others: set[int]) -> None:
        os.sched_setaffinity(0, others)
        for name in stack.names():
            pin(stack.pid(name), postgres if name in stack.names("pg") else others)

    every = os.sched_getaffinity(0)
    half = set(sorted(every)[: len(every) // 2])
    try:
        assign(half, every - half)
        yield
    finally:
        assign(every, every)
