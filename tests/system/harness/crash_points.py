"""The test's side of src/base/crash_point.h."""

import re

from .stack import ROOT, Stack, eventually

KILLED = 128 + 9

ALL_POINTS = sorted(
    name
    for source in ROOT.glob("src/**/*.c")
    for name in re.findall(r'crash_point\("([^"]+)"\)', source.read_text())
)
MOVE_POINTS = [name for name in ALL_POINTS if name.startswith("move.")]
MIGRATE_POINTS = [name for name in ALL_POINTS if name.startswith("migrate.")]
POINTS = [name for name in ALL_POINTS if name not in MOVE_POINTS + MIGRATE_POINTS]
WORKERS_OWN = "fan_out.", "relay.", "erasure.", "notifications."
WORKER_POINTS = [name for name in POINTS if name.startswith(WORKERS_OWN)]
TESTED_APART = "webhook.", "chunk.", "link."
API_POINTS = [name for name in POINTS if not name.startswith((*WORKERS_OWN, *TESTED_APART))]


def allow_crashes(stack: Stack, *processes: str) -> None:
    """From each process's next start."""
    for process in processes:
        folder = stack.dir / "crash-points" / process
        folder.mkdir(parents=True)
        stack.set_environment(process, CRASH_POINTS=folder)


class Trap:
    """Kills a process the next time that it passes a point."""

    def __init__(self, stack: Stack, process: str, point: str) -> None:
        self._stack, self._process = stack, process
        self._file = stack.dir / "crash-points" / process / point
        self._file.touch()

    def has_killed(self) -> bool:
        return self._stack.exit_status(self._process) == KILLED

    def disarm(self) -> bool:
        """If it is too late for that, waits for the process's end and returns false."""
        try:
            self._file.unlink()
        except FileNotFoundError:
            eventually(self.has_killed)
            return False
        return True
