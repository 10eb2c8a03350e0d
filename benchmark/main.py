"""Measures feedd and its baselines, and prints a Markdown table with each figure's target.

It exits 1 if a request fails or a page is wrong. A missed target shows only in the table.
"""

import argparse
import contextlib
import dataclasses
import json
import os
import shutil
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from lib.edge_list import BadEdgeList

from . import (
    ROOT,
    Failure,
    app_rows,
    client_rows,
    curve,
    feed_rows,
    file_rows,
    growth_rows,
    import_rows,
    like_rows,
    limit_rows,
    load_rows,
    message_rows,
    moderation_rows,
    notification_rows,
    overload_rows,
    page_rows,
    prediction,
    require,
    skew_rows,
    stream_rows,
    token_rows,
    upgrade_rows,
    write_rows,
)
from .figures import HEADINGS, Figure, markdown_table
from .session import SIZES, Session, step
from .stack import run
from .sweep import Point, run_sweeps

# After the headline come those that leave the readers warm, which saves warming them again.
ROWS: dict[str, Callable[[Session], Iterator[Figure]]] = {
    "app": app_rows.app,
    "app-low": app_rows.low_rates,
    "app-scale": app_rows.scale,
    "app-peak": app_rows.peak,
    "app-overload": app_rows.overload,
    "warm": page_rows.warm,
    "h2load": page_rows.h2load,
    "gzip": page_rows.gzip,
    "tokens": token_rows.tokens,
    "feeds": feed_rows.feeds,
    "groups": feed_rows.groups,
    "threads": feed_rows.threads,
    "app-notifications": notification_rows.app_traffic,
    "badge": notification_rows.badge,
    "reports": moderation_rows.queue,
    "textbook": page_rows.textbook,
    "scale": page_rows.scale,
    "celebrities": page_rows.celebrities,
    "processes": page_rows.processes,
    "clients": client_rows.few_clients,
    "mixed": page_rows.mixed,
    "cold": page_rows.cold,
    "floor": page_rows.floor,
    "posts": write_rows.posts,
    "delivery": write_rows.delivery,
    "bytes": write_rows.entry_bytes,
    "audience": write_rows.audience,
    "skew": skew_rows.skew,
    "cluster": growth_rows.cluster,
    "likes": like_rows.likes,
    "streams": stream_rows.streams,
    "latency": load_rows.latency,
    "reload": load_rows.reload,
    "memory": load_rows.memory,
    "overload": overload_rows.overload,
    "limits": limit_rows.limits,
    "import": import_rows.follows,
    "upgrade": upgrade_rows.upgrade,
    "celebrity-bell": notification_rows.celebrity,
    "messages": message_rows.messages,
    "files": file_rows.files,
    "links": file_rows.links,
    "soak": overload_rows.soak,
    "reshard": growth_rows.reshard,
}
STOLEN_NOTABLE = 5  # percent
NAMES = [*list(ROWS)[:-1], "sweep", "reshard"]  # which changes the servers, and so comes last
USUAL = [name for name in NAMES if name != "soak"]  # that takes half an hour
QUICK = "app warm scale celebrities processes mixed cold floor posts delivery bytes".split()
QUICK += ["audience", "latency", "memory", "sweep"]


@dataclasses.dataclass
class Results:
    figures: dict[str, list[Figure]] = dataclasses.field(default_factory=dict)
    points: list[Point] = dataclasses.field(default_factory=list)
    failures: dict[str, str] = dataclasses.field(default_factory=dict)
    stolen: dict[str, float] = dataclasses.field(default_factory=dict)  # percent, by row


def stolen_and_busy_ticks() -> tuple[int, int]:
    """A virtual machine's host can withhold the cores, which inflates latencies above all."""
    user, nice, system, _, _, irq, softirq, stolen = map(
        int, Path("/proc/stat").read_text().split()[1:9]
    )
    return stolen, user + nice + system + irq + softirq + stolen


def measure(session: Session, names: list[str], to_fit: bool) -> Results:
    results = Results()
    for name in names:
        stolen_before, busy_before = stolen_and_busy_ticks()
        with step(name):
            try:
                if name == "sweep":
                    results.points = run_sweeps(session, to_fit)
                    results.figures[name] = list(prediction.judge(results.points))
                else:
                    results.figures[name] = list(ROWS[name](session))
            except Failure as failure:
                results.failures[name] = str(failure)
                print(f"bench: {name} failed: {failure}", file=sys.stderr)
        stolen, busy = stolen_and_busy_ticks()
        results.stolen[name] = round(100 * (stolen - stolen_before) / max(busy - busy_before, 1), 1)
    return results


def describe(session: Session) -> dict[str, Any]:
    workload = session.workload
    processor = Path("/proc/cpuinfo").read_text().partition("model name")[2].partition("\n")[0]
    return {
        "source": session.edges.name if session.edges else f"seed {session.seed}",
        "users": workload.graph.users,
        "follows": len(workload.graph.follower),
        "posts": len(workload.imported),
        "readers": workload.readers,
        "threshold": workload.threshold,
        "rounds": session.size.rounds,
        "round_seconds": session.size.seconds,
        "cores": os.cpu_count(),
        "processor": processor.strip(" \t:"),
        "load_before": round(os.getloadavg()[0], 2),
    }


def show(setup: dict[str, Any], results: Results) -> None:
    print(
        "{users:,} users, {follows:,} follows and {posts:,} posts from {source}; {readers:,} active"
        " readers; threshold {threshold:,}; {cores} cores ({processor}).".format(**setup)
    )
    lines = [figure.cells() for figures in results.figures.values() for figure in figures]
    for name in results.failures:
        lines.append([name, "**failed**"] + [""] * (len(HEADINGS) - 2))
    if lines:
        print("", markdown_table(lines), sep="\n")
    if disturbed := [f"{row} {n:.0f}%" for row, n in results.stolen.items() if n >= STOLEN_NOTABLE]:
        print(f"\nThe host withheld CPU time during: {', '.join(disturbed)}.")
    if results.points:
        print("", "```", *curve.text_lines(results.points), "```", sep="\n")


def save(options: argparse.Namespace, setup: dict[str, Any], results: Results) -> None:
    rows = {name: [each.as_json() for each in figures] for name, figures in results.figures.items()}
    points = [dataclasses.asdict(point) for point in results.points]
    report = {"setup": setup, "rows": rows, "sweep": points, "failures": results.failures}
    if options.json:
        report["stolen_percent"] = results.stolen
        options.json.write_text(json.dumps(report, indent=2, ensure_ascii=False) + "\n")
    if options.svg and results.points:
        options.svg.write_text("\n".join(curve.svg_lines(results.points)) + "\n")
    if options.fit and results.points:
        source = prediction.prices_source(prediction.fit(results.points))
        (ROOT / "src/feed/cost_prices.c").write_text(source)


def find_build(named: Path | None) -> Path:
    build = (named or ROOT / "build").resolve()
    if named is None:
        with step("built feedd"):
            run("bash", "-c", '. "$0" && build_in "$1"', ROOT / "tools/lib/common.sh", build)
    program = build / "benchmark/load"
    require(program.exists(), f"{program} is missing: --build takes a finished Meson build")
    return build


@contextlib.contextmanager
def open_session(options: argparse.Namespace) -> Iterator[Session]:
    given = {name: value for name in ("rounds", "seconds") if (value := getattr(options, name))}
    size = dataclasses.replace(SIZES[options.size], **given)
    build = find_build(options.build)
    folder = options.dir or Path(tempfile.mkdtemp(prefix="feedd-bench-"))
    folder.mkdir(parents=True, exist_ok=True)
    session = Session(folder.resolve(), build, size, options.edges, options.seed)
    session.keeps_stacks = options.dir is not None
    session.rates = options.rate
    try:
        yield session
    finally:
        if options.dir is None:
            session.stop()
            shutil.rmtree(folder)
        for stack in session.stacks:
            if stack.names():
                print(f"still running: tools/stack down --dir {stack.folder}", file=sys.stderr)


def row_names(text: str) -> list[str]:
    names = [name.strip().lower() for name in text.split(",")]
    for name in names:
        if name not in NAMES:
            raise argparse.ArgumentTypeError(f"{name!r} is not one of {', '.join(NAMES)}")
    return [name for name in NAMES if name in names]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("tools/bench", description=__doc__)
    add = parser.add_argument
    add("--size", choices=SIZES, default="standard", help="tiny shows only that it works")
    add("--quick", dest="size", action="store_const", const="quick", help="the main rows, in 3 min")
    add("--only", type=row_names, metavar="ROW,...", help=", ".join(NAMES))
    add("--edges", type=Path, metavar="FILE", help="an edge list, in place of the generated graph")
    add("--seed", type=int, default=1, help="of the workload (%(default)s)")
    add("--rounds", type=int, help="for each figure (3)")
    add("--seconds", type=float, help="of a round (3)")
    add("--rate", type=int, action="append", default=[], help="pages a second of the row app")
    add("--build", type=Path, metavar="DIR", help="the build to run (a release build, in build/)")
    add("--dir", type=Path, help="keeps the stacks here, loaded and running, for the next run")
    add("--json", type=Path, metavar="FILE", help="writes every round, with CPU by process")
    add("--svg", type=Path, metavar="FILE", help="draws the sweep")
    add("--fit", action="store_true", help="fits the prices of `feedctl tune` to a wider sweep")
    options = parser.parse_args()
    options.only = options.only or (QUICK if options.size == "quick" else USUAL)
    for name, least in ("seed", 0), ("rounds", 1), ("seconds", 0.1):
        if (value := getattr(options, name)) is not None and not least <= value < 2**32:
            parser.error(f"--{name} must be at least {least}, and below 2^32")
    if not all(10 <= rate <= 10**6 for rate in options.rate):
        parser.error("--rate must be from 10 to 1,000,000")
    for path in options.json, options.svg:
        if path and (path.is_dir() or not os.access(path.parent, os.W_OK)):
            parser.error(f"cannot write {path}")
    return options


def main() -> int:
    options = parse_arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the stacks are stopped
    for name in [name for name in os.environ if name.startswith("FEEDD_")]:
        del os.environ[name]  # they would override the stacks' settings
    start = time.monotonic()
    try:
        with open_session(options) as session:
            setup = describe(session)
            results = measure(session, options.only, options.fit)
            setup["seconds"] = round(time.monotonic() - start)
            show(setup, results)
            save(options, setup, results)
    except (Failure, BadEdgeList, OSError) as error:
        sys.exit(f"bench: {error}")
    except KeyboardInterrupt:
        return 130
    return int(bool(results.failures))
