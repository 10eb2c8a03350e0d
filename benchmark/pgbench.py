"""Runs pgbench, with prepared statements, on the first PostgreSQL server of a stack."""

import math
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import require
from .stack import Stack
from .traffic import RECORD
from .window import Window, let_run, measure_window

PROGRAM = "/usr/lib/postgresql/15/bin/pgbench"


def read_log(path: Path) -> NDArray[Any]:
    """As the load generator's records, with the script for a kind and 503 for `skipped`."""
    lines = path.read_text().replace("skipped", "-1").splitlines()
    latency, script, whole, micro = np.loadtxt(lines, np.int64, usecols=(2, 3, 4, 5), ndmin=2).T
    records = np.empty(len(lines), RECORD)
    records["end_us"] = whole * 10**6 + micro
    records["start_us"] = records["end_us"] - latency
    records["kind"] = script
    records["status"] = np.where(latency < 0, 503, 200)
    return records


def run(
    stack: Stack,
    scripts: Sequence[object],
    variables: Mapping[str, object],
    options: Sequence[str],
    seconds: float,
    is_ready: Callable[[], bool] | None = None,
) -> tuple[Window, NDArray[Any]]:
    """The window opens once connections and plans are made, and `is_ready` if that is given."""
    prefix = stack.folder / "pgbench"
    command = [PROGRAM, "--host=127.0.0.1", f"--port={stack.port('pg0')}", "--username=postgres"]
    command += ["--no-vacuum", "--protocol=prepared", "--log", f"--log-prefix={prefix}", *options]
    command += [f"--file={script}" for script in scripts]
    command += [f"--define={name}={value}" for name, value in variables.items()]
    command += [f"--time={math.ceil(seconds) + 120}", "postgres"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True) as process:
        log = Path(f"{prefix}.{process.pid}")
        try:
            if is_ready is None:
                let_run(process, log, min(seconds / 3, 1))
            else:
                while process.poll() is None and not is_ready():
                    time.sleep(0.05)
                time.sleep(min(seconds / 3, 1))
            window = measure_window(stack, process, log, seconds, time.time)
            process.send_signal(signal.SIGALRM)  # which is how --time ends it
            _, errors = process.communicate()
        finally:
            process.kill()
    require(process.returncode == 0, f"pgbench failed: {errors.strip()}")
    records = read_log(log)
    log.unlink()
    return window._replace(cpu={"pg0": window.cpu["pg0"]}), records
