"""A stretch of time in the middle of steady traffic, and the CPU that the servers spent in it."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .stack import Cpu, Stack
from .traffic import Load

LOG_BUFFER_BYTES = 4096


class Window(NamedTuple):
    cpu: Cpu
    start: float
    end: float

    def holds(self, times_us: NDArray[np.int64]) -> NDArray[np.bool_]:
        return (self.start * 1e6 <= times_us) & (times_us < self.end * 1e6)


def let_run(load: Load, log: Path, seconds: float) -> None:
    """For that long, and at a low rate or on a slow machine until some requests are logged."""

    def logged() -> int:
        return log.stat().st_size if log.exists() else 0

    enough = logged() + 2 * LOG_BUFFER_BYTES
    time.sleep(seconds)
    while load.poll() is None and logged() < enough:
        time.sleep(0.01)


def measure_window(
    stack: Stack,
    load: Load,
    log: Path,
    seconds: float,
    clock: Callable[[], float],
) -> Window:
    """`clock` is the one whose times are in the log."""
    with stack.counting_cpu() as cpu:
        start = clock()
        let_run(load, log, seconds)
        end = clock()
    return Window(cpu, start, end)
