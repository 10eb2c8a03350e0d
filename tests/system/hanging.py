"""The run that test_interrupts.py cuts short. pytest takes this file only when it is named."""

import os
import time
from collections.abc import Callable
from pathlib import Path

from harness import Stack, run

# It leaves its parent, its session and its environment, and ignores SIGTERM.
STUBBORN_DAEMON = "trap '' TERM; setsid env -i sleep 300 >/dev/null 2>&1 & echo $!"


def test_hangs(new_stack: Callable[..., Stack]) -> None:
    stack = new_stack(pg=1, workers=0)
    stack.freeze("pg0")
    stack.freeze("redis0")
    (stack.dir / "daemon").write_text(run("bash", "-c", STUBBORN_DAEMON).stdout)
    (stack.dir / "worker").write_text(str(os.getpid()))
    (stack.dir / "pytest").write_text(str(os.getppid()))
    Path(os.environ["HANGING_LINK"]).symlink_to(stack.dir)
    time.sleep(300)
