"""One run of the benchmark: its size, and the stacks that its rows share."""

import contextlib
import pickle
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from . import require
from .deployment import Deployment
from .feedd_visits import FeeddVisits
from .figures import Cost
from .sql_join import SqlJoin
from .sql_visits import SqlVisits
from .stack import Stack
from .workload import Graph, Workload, fold_to_tenth, generate_graph, load_graph, standard_workload

T = TypeVar("T")
DEFAULT_THRESHOLD = 10_000
PAGES_PER_POST = 20
WARMING_RATE = 1000  # pages a second, of a first round of visits that does not count


@dataclass(frozen=True)
class Size:
    users: int
    mean_follows: int
    readers: int
    audience: int  # of the one large post
    cache_mb: int
    postgres_mb: int | None  # shared_buffers, so that the data is in memory
    rounds: int
    seconds: float  # of a round
    effort: float  # scales the counts and rates of requests
    thresholds: tuple[int, ...]  # of the sweep, between its two ends


SIZES = {
    "standard": Size(100_000, 50, 20_000, 10**6, 256, 1024, 3, 3, 1, (10, 100, 1000, 10_000)),
    "quick": Size(10_000, 50, 2000, 50_000, 32, None, 3, 0.7, 0.25, (30, 300)),
    "tiny": Size(600, 10, 100, 1000, 8, None, 1, 0.3, 0.02, ()),
}


@contextlib.contextmanager
def step(what: str) -> Iterator[None]:
    start = time.monotonic()
    yield
    print(f"{time.monotonic() - start:6.1f} s  {what}", file=sys.stderr, flush=True)


class Session:
    """Each stack is started, and loaded if it is new, when a row first needs it."""

    def __init__(
        self, folder: Path, build: Path, size: Size, edges: Path | None, seed: int
    ) -> None:
        self.folder = folder
        self.build = build
        self.generator = build / "benchmark/load"
        self.size = size
        self.edges = edges
        self.seed = seed
        self.stacks: list[Stack] = []
        self.keeps_stacks = False  # for the next run, which must find them as they were
        self.rates: list[int] = []  # of the row `app`, in place of its usual ones

    def stop(self) -> None:
        while self.stacks:
            self.stacks.pop().down()

    def repeat(self, measure: Callable[[int], T]) -> list[T]:
        return [measure(number) for number in range(self.size.rounds)]

    def alternate(
        self, theirs: Callable[[], Cost], ours: Callable[[int], Cost]
    ) -> tuple[list[Cost], list[Cost]]:
        """The two sides take turns, so that a change in the machine's speed reaches both.

        pgbench's first second is not counted, and nor is a first round of ours.
        """
        ours(self.size.rounds)
        pairs = self.repeat(lambda number: (theirs(), ours(number)))
        return [pair[0] for pair in pairs], [pair[1] for pair in pairs]

    def against_sql_pages(self, ours: Callable[[int], Cost]) -> tuple[list[Cost], list[Cost]]:
        self.sql.reset()
        return self.alternate(lambda: self.sql.pages(self.size.seconds * 2 / 3), ours)

    def scaled(self, count: int) -> int:
        return max(round(count * self.size.effort), 1)

    def standard(self, graph: Graph, readers: int) -> Workload:
        """A generated graph keeps its share of celebrities at every size."""
        threshold = DEFAULT_THRESHOLD if self.edges else graph.users // 10
        return standard_workload(graph, threshold, readers, self.seed)

    def _new_workload(self) -> Workload:
        if self.edges:
            return self.standard(load_graph(self.edges, self.seed), self.size.readers)
        graph = generate_graph(self.size.users, self.size.mean_follows, self.seed)
        return self.standard(graph, self.size.readers)

    @cached_property
    def workload(self) -> Workload:
        source = self.edges and (str(self.edges.resolve()), self.edges.stat().st_mtime_ns)
        origin = self.size.users, self.seed, source
        path = self.folder / "workload.pickle"
        if not path.exists():
            with step("made the workload"):
                path.write_bytes(pickle.dumps((origin, self._new_workload())))
        workload: Workload
        stored_origin, workload = pickle.loads(path.read_bytes())
        require(stored_origin == origin, f"{self.folder} holds another size, seed or edge list")
        return workload

    @cached_property
    def tenth(self) -> Workload:
        """A tenth of the users, posts and readers."""
        if self.edges:
            graph = fold_to_tenth(self.workload.graph)
        else:
            graph = generate_graph(self.size.users // 10, self.size.mean_follows, self.seed)
        return self.standard(graph, max(self.workload.readers // 10, 1))

    def new_stack(self, name: str) -> Stack:
        self.stacks.append(Stack(self.folder / name, self.build))
        return self.stacks[-1]

    @cached_property
    def feedd(self) -> Deployment:
        stack = self.new_stack("feedd")
        deployment = Deployment(stack, self.workload, self.size.cache_mb, self.generator)
        with step("loaded feedd"):
            deployment.start(self.size.postgres_mb)
        return deployment

    @contextlib.contextmanager
    def another_feedd(
        self, name: str, workload: Workload, cache_mb: float | None = None
    ) -> Iterator[Deployment]:
        cache_mb = cache_mb or self.size.cache_mb
        deployment = Deployment(self.new_stack(name), workload, cache_mb, self.generator)
        try:
            deployment.start()
            yield deployment
        finally:
            deployment.stack.down()

    @cached_property
    def baseline_stack(self) -> Stack:
        stack = self.new_stack("baselines")
        stack.up(pg=1, api=0, workers=0)
        return stack

    @cached_property
    def sql(self) -> SqlJoin:
        with step("loaded the SQL baseline"):
            return SqlJoin(self.baseline_stack, self.workload, self.size.postgres_mb)

    @cached_property
    def feedd_visits(self) -> FeeddVisits:
        """It is warmed once, so the rows that use it must follow one another."""
        visits = FeeddVisits(self.feedd)
        with step("warmed feedd for visits"):
            visits.warm()
            visits.serve(WARMING_RATE, self.size.seconds, 1)
        return visits

    @cached_property
    def sql_visits(self) -> SqlVisits:
        stack = self.new_stack("visits-baseline")
        with step("loaded the SQL baseline for visits"):
            stack.up(pg=1, api=0, workers=0)
            visits = SqlVisits(stack, self.workload, self.size.postgres_mb)
            visits.reset()
            visits.serve(WARMING_RATE, self.size.seconds, 1)
        return visits
