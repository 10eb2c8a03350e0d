"""App traffic on the SQL baseline: one PostgreSQL of its own, under pgbench.

pgbench times whole scripts and has no loops, so each kind of request is a script, drawn by its
share. A client keeps its visit in variables: a first page begins a new visit, and every other
script carries on the one in hand. That gives the same requests, to the same depths, as feedd gets.
"""

import itertools
import math
import re
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from . import pgbench, require
from .model import LIVE_TEXT, NO_BOUND, Model
from .sql_join import SQL, authors_of, load_once
from .stack import Stack
from .traffic import FURTHER_PAGE, LIKE, PAGE, POST, REPLY, REPOST
from .visits import LATENCY_MS, SHARES, Served
from .workload import Workload

VISITS = SQL / "visits"
FORMS = ("ids_lateral", "ids_narrowed")
TOP = NO_BOUND - 1  # the cursor of a first page
PROBING_RATE = 1000


class Pool(NamedTuple):
    clients: int
    drop_after_ms: int  # pgbench drops a request this late, as feedd refuses what it cannot take


# Pages do not wait behind commits, nor behind the queue that formed while the clients connected.
PROMPT_POOL = Pool(16, LATENCY_MS)


def frugal_pool(rate: float) -> Pool:
    """Few clients keep the processor's caches warm, and so take the least CPU."""
    return Pool(min(max(math.ceil(rate / 300), 2), PROMPT_POOL.clients), 250)


def page_query(form: str) -> str:
    return (VISITS / "page.sql").read_text().format(ids=(VISITS / f"{form}.sql").read_text())


class SqlVisits:
    def __init__(self, stack: Stack, workload: Workload, postgres_mb: int | None) -> None:
        self.stack = stack
        self.workload = workload
        self._authors = authors_of(workload)
        load_once(stack, workload, VISITS / "tables.sql", postgres_mb)

    def reset(self) -> None:
        self.stack.sql((VISITS / "rewind.sql").read_text(), len(self._authors))
        self.stack.sql("VACUUM posts")

    def serve(self, rate: float, seconds: float, seed: int) -> Served:
        """At so many pages a second, for the least CPU."""
        return self._serve(self.form, rate, seconds, seed, frugal_pool(rate))

    def serve_promptly(self, rate: float, seconds: float, seed: int) -> Served:
        return self._serve(self.form, rate, seconds, seed, PROMPT_POOL)

    @cached_property
    def form(self) -> str:
        """The cheaper query on this data. It is found once for a folder."""

        def cost(form: str) -> float:
            self.reset()
            served = self._serve(form, PROBING_RATE, 1, 0, frugal_pool(PROBING_RATE))
            return served.cost.microseconds

        path = self.stack.folder / "form"
        if not path.exists():
            self.reset()
            model = Model(self.workload.graph, self._authors)
            for form in FORMS:
                self._check_pages(form, model)
            path.write_text(min(FORMS, key=cost))
            self.reset()
        return path.read_text()

    def _check_pages(self, form: str, model: Model) -> None:
        for reader in range(min(self.workload.readers, 50)):
            due = (post[:2] for post in model.feed(reader))
            values = {"reader": reader, "before": TOP, "top": TOP, "place": 1}
            for _ in range(2):
                query = re.sub(r":(\w+)", lambda name: str(values[name[1]]), page_query(form))
                rows = self.stack.sql(query)
                is_right = [row[:2] for row in rows] == list(itertools.islice(due, 20))
                require(is_right, f"{form}.sql gives user {reader} the wrong page")
                if len(rows) < 20:
                    break
                values["before"] = rows[-1][-2]

    def _scripts(self, form: str) -> dict[int, Path]:
        page = f"\\set place random(1, 20)\n\\set seen_next :top\n{page_query(form)} \\aset seen_\n"
        first, further = (self.stack.folder / f"{name}.sql" for name in ("first", "further"))
        begin = f"\\set reader random(0, {self.workload.readers - 1})\n\\set before :top\n"
        first.write_text((VISITS / "connect.sql").read_text() + begin + page)
        further.write_text("\\set before :seen_next\n" + page)
        return {
            PAGE: first,
            FURTHER_PAGE: further,
            LIKE: VISITS / "like.sql",
            POST: SQL / "insert.sql",
            REPLY: VISITS / "reply.sql",
            REPOST: VISITS / "repost.sql",
        }

    def _serve(self, form: str, rate: float, seconds: float, seed: int, pool: Pool) -> Served:
        def is_ready() -> bool:
            ready = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'ready'"
            return bool(self.stack.sql(ready)[0][0] >= pool.clients)

        scripts = self._scripts(form)
        weighted = [f"{path}@{round(SHARES[kind] * 1000)}" for kind, path in scripts.items()]
        variables = {"users": self.workload.graph.users, "stride": self.workload.stride}
        variables |= {"top": TOP, "is_new": 1, "reader": 0, "seen_next": TOP, "seen_picked": 0}
        options = [f"--client={pool.clients}", f"--rate={rate * sum(SHARES.values())}"]
        options += [f"--latency-limit={pool.drop_after_ms}", f"--random-seed={seed}"]
        before = self._count_writes()
        window, records = pgbench.run(
            self.stack, weighted, {**variables, "text": LIVE_TEXT}, options, seconds, is_ready
        )
        records["kind"] = np.array(list(scripts))[records["kind"]]
        served = Served(rate, window, records)
        served.check_mix()
        self._check_writes(served, np.subtract(self._count_writes(), before).tolist())
        return served

    def _count_writes(self) -> list[int]:
        return list(self.stack.sql((VISITS / "writes.sql").read_text(), len(self._authors))[0])

    def _check_writes(self, served: Served, gained: list[int]) -> None:
        """A like that is repeated adds nothing, so only the new posts have an exact number."""
        done = served.mix
        posts, replies, likes, counted_likes = gained
        require(posts == done[POST], f"the baseline has gained {posts} posts")
        require(replies == done[REPLY], f"the baseline has gained {replies} replies")
        require(likes == counted_likes, f"the baseline counts {counted_likes} of {likes} likes")
        require(likes <= done[LIKE], f"the baseline has gained {likes} likes")
