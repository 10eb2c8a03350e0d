"""Wall clocks that a test can set, one for each process, through libfaketime."""

import contextlib
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from .stack import ENVIRONMENT, Stack, run

REREAD_SECONDS = 1


class Clocks:
    """A process has its clock from its next start. NATS, being Go, cannot be given one."""

    def __init__(self, stack: Stack, *names: str) -> None:
        self._stack = stack
        self._folder = Path(tempfile.mkdtemp(prefix="feedd-clocks-"))
        self._folder.chmod(0o755)  # PostgreSQL may run as another user
        [library] = Path("/usr/lib").glob("*/faketime")
        is_sanitized = "jemalloc" not in run("ldd", stack.build / "src/app/feedd").stdout
        for name in names:
            self._write(name, 0)
            # PostgreSQL reads the time in signal handlers, where a mutex would deadlock.
            preload = library / ("libfaketime.so.1" if "pg" in name else "libfaketimeMT.so.1")
            has_jemalloc = "redis" in name or ("pg" not in name and not is_sanitized)
            stack.set_environment(
                name,
                # jemalloc reads the time while libfaketime is allocating.
                LD_PRELOAD=f"{preload}:libc.so.6" if has_jemalloc else preload,
                FAKETIME_TIMESTAMP_FILE=self._folder / name,
                FAKETIME_CACHE_DURATION=REREAD_SECONDS,
                FAKETIME_DONT_FAKE_MONOTONIC=1,
                FAKETIME_FORCE_MONOTONIC_FIX=0,
                NO_FAKE_STAT=1,
                ASAN_OPTIONS=ENVIRONMENT["ASAN_OPTIONS"] + ":verify_asan_link_order=0",
            )

    def close(self) -> None:
        shutil.rmtree(self._folder)

    def tidy_after(self, pid: int) -> None:
        """Removes what libfaketime leaves behind when a process is killed."""
        for name in f"faketime_shm_{pid}", f"sem.faketime_sem_{pid}":
            Path("/dev/shm", name).unlink(missing_ok=True)

    def set(self, offset: int, *names: str) -> None:
        """Puts clocks `offset` seconds from the true time. Returns once that is in force."""
        for name in names:
            self._write(name, offset)
        time.sleep(REREAD_SECONDS + 1 - time.time() % 1)  # libfaketime counts whole seconds

    @contextlib.contextmanager
    def shifted(self, offset: int, *names: str) -> Iterator[None]:
        self.set(offset, *names)
        try:
            yield
        finally:
            self.set(0, *names)

    def _write(self, name: str, offset: int) -> None:
        draft = self._folder / f"{name}.new"
        draft.write_text(f"{offset:+}\n")
        draft.chmod(0o644)
        draft.replace(self._folder / name)
