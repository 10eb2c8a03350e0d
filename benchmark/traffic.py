"""Runs the load generator, whose side of these formats is in the headers of load/."""

import math
import resource
import subprocess
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import Failure, require

PAGE, POST, SIGHTING, FURTHER_PAGE, LIKE, REPLY, REPOST = range(7)
RECORD = np.dtype([("start_us", "i8"), ("end_us", "i8"), ("kind", "i4"), ("status", "i4")])

Load = subprocess.Popen[str]  # the generator or pgbench, while it runs


@dataclass(frozen=True)
class Pace:
    seconds: float = math.inf  # without this or `until`, each request is sent once
    rate: float = 0  # requests a second; 0 is a closed loop
    clients: int = 256  # of a closed loop
    connections: int = 16  # and more while these have no stream free
    rest_us: int = 0  # the generator sleeps this long between rounds, to take less CPU
    may_refuse: bool = False  # a 503 for overload is then no failure
    may_time_out: bool = False  # nor is any other 503
    post_share: float = 0  # of the requests, where there are both pages and posts
    sample: int = 500  # one page in this many is kept, and checked
    until: Callable[[Load], None] | None = None  # runs under the load, which ends when it returns
    visits: Mapping[str, float] | None = None  # options that make visits of the pages


class Answer(NamedTuple):
    kind: int
    line: int  # of its script
    status: int
    body: str


@dataclass
class Log:
    records: NDArray[Any]  # of the requests that were served
    refusals: NDArray[Any]
    answers: list[Answer]  # every post, and a sample of the pages

    def count(self, kind: int) -> int:
        return int(np.count_nonzero(self.records["kind"] == kind))

    @property
    def start(self) -> float:
        """On the clock of time.monotonic(), as is `end`."""
        return float(self.records["start_us"].min() / 1e6)

    @property
    def end(self) -> float:
        return float(self.records["end_us"].max() / 1e6)

    def latency_ms(
        self, kind: int, percentile: float, start: float = 0, end: float = math.inf
    ) -> float:
        """Of the requests that were due between two times."""
        due = self.records["start_us"] / 1e6
        chosen = self.records[(self.records["kind"] == kind) & (start <= due) & (due < end)]
        return percentile_ms(chosen, percentile)

    def refusal_ms(self, percentile: float) -> float:
        return percentile_ms(self.refusals, percentile)


def percentile_ms(records: NDArray[Any], percentile: float) -> float:
    require(len(records), "there was no request to time")
    return float(np.percentile(records["end_us"] - records["start_us"], percentile) / 1000)


def write_script(path: Path, lines: Iterable[Sequence[str]]) -> None:
    path.write_text("".join("\t".join(fields) + "\n" for fields in lines))


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def generate(program: Path, folder: Path, ports: list[int], pace: Pace, count: int | None) -> float:
    """Sends the scripts `pages` and `posts` in a folder, and leaves its output there. Returns the
    CPU time of the generator, with that of any program which `pace.until` runs."""
    before = children_cpu()
    command = [str(program), *(f"port={port}" for port in ports)]
    command += [f"{name}={folder / name}" for name in ("pages", "posts", "records", "bodies")]
    for name in "seconds", "rate", "clients", "connections", "rest_us", "post_share", "sample":
        command.append(f"{name}={getattr(pace, name)}")
    command += [f"{name}={value}" for name, value in (pace.visits or {}).items()]
    if count is not None:
        command.append(f"count={count}")
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True) as process:
        try:
            if pace.until and process.stdout and process.stdout.readline():
                pace.until(process)
                process.terminate()
            _, errors = process.communicate()
        finally:
            process.kill()
    require(process.returncode == 0, errors.strip() or "the load generator failed")
    return children_cpu() - before


def read_log(folder: Path, pace: Pace) -> Log:
    def is_excused(body: str) -> bool:
        return pace.may_time_out or (pace.may_refuse and '"code":"overloaded"' in body)

    with (folder / "bodies").open() as lines:
        fields = (line.split(" ", 3) for line in lines)
        answers = [
            Answer(int(kind), int(line), int(status), body)
            for kind, line, status, body in fields
            if not (status == "503" and is_excused(body))
        ]
    records = np.fromfile(folder / "records", RECORD)
    failed = [answer for answer in answers if answer.status not in (200, 201, 204)]
    if failed:
        first = f"{failed[0].status or 'a reset'} {failed[0].body.strip()}"
        raise Failure(f"{len(failed)} of {len(records)} requests failed, first with {first}")
    refused = records["status"] == 503
    return Log(records[~refused], records[refused], answers)
