"""The SQL baseline: the same data in one PostgreSQL of its own, read by a join under pgbench."""

import io
import itertools
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from . import pgbench, require
from .figures import Cost
from .model import LIVE_TEXT, Model
from .stack import Stack
from .workload import Workload, text_of

SQL = Path(__file__).parent / "sql"
FORMS = ("page_lateral", "page_narrowed")
READING_CLIENTS = 8


def authors_of(workload: Workload) -> list[int]:
    """Of the baseline's posts, by their ids."""
    return list(np.append(workload.imported, workload.live).tolist())


def load(stack: Stack, workload: Workload, tables: Path) -> None:
    path = stack.folder / "follows"
    workload.write_follows(path)
    posts = (f"{key}\t{by}\t{text_of(key)}\n" for key, by in enumerate(authors_of(workload)))
    with stack.cursor("pg0") as cursor, path.open() as follows:
        cursor.execute(tables.read_text())
        cursor.copy_from(follows, "follows", sep=" ")
        selves = "INSERT INTO follows SELECT n, n FROM generate_series(0, %s - 1) AS n"
        cursor.execute(selves, [workload.graph.users])
        cursor.copy_from(io.StringIO("".join(posts)), "posts", columns=("id", "author", "text"))
        cursor.execute((SQL / "indexes.sql").read_text())
        cursor.execute("VACUUM (FREEZE, ANALYZE) follows, posts")
        cursor.execute("CHECKPOINT")
    path.unlink()


def load_once(stack: Stack, workload: Workload, tables: Path, postgres_mb: int | None) -> None:
    """Loads the workload unless an earlier run has, and puts it in memory."""
    loaded = stack.folder / "loaded"
    if not loaded.exists():
        if postgres_mb:
            stack.give_postgres_memory(postgres_mb)
        load(stack, workload, tables)
        loaded.touch()
    stack.sql(
        "SELECT pg_prewarm(oid) FROM pg_class WHERE relname ~ '^(follows|posts)(_|$)'"
        " AND relkind IN ('r', 'i') AND relnamespace = 'public'::regnamespace"
    )


class SqlJoin:
    def __init__(self, stack: Stack, workload: Workload, postgres_mb: int | None) -> None:
        self.stack = stack
        self.workload = workload
        self.authors = authors_of(workload)
        load_once(stack, workload, SQL / "tables.sql", postgres_mb)

    @cached_property
    def model(self) -> Model:
        return Model(self.workload.graph, self.authors)

    def reset(self) -> None:
        self.stack.sql("DELETE FROM posts WHERE id >= %s", len(self.authors))
        self.stack.sql("VACUUM posts")

    def _check(self, form: str) -> None:
        query = (SQL / f"{form}.sql").read_text().replace(":reader", "%s")
        for reader in range(min(self.workload.readers, 50)):
            served = [row[:2] for row in self.stack.sql(query, reader)]
            due = [post[:2] for post in itertools.islice(self.model.feed(reader), 20)]
            require(served == due, f"{form}.sql gives user {reader} the wrong page")

    @cached_property
    def form(self) -> str:
        """The cheaper query on this data. It is found once for a folder."""
        path = self.stack.folder / "form"
        if not path.exists():
            self.reset()
            for form in FORMS:
                self._check(form)
            path.write_text(min(FORMS, key=lambda form: self._read(form, 0.5).microseconds))
        return path.read_text()

    def _reading_script(self, form: str) -> Path:
        path = self.stack.folder / "page.sql"
        draw = f"\\set reader random(0, {self.workload.readers - 1})\n"
        path.write_text(draw + (SQL / f"{form}.sql").read_text())
        return path

    def _read(self, form: str, seconds: float) -> Cost:
        return self._pgbench([self._reading_script(form)], READING_CLIENTS, seconds)

    def pages(self, seconds: float) -> Cost:
        return self._read(self.form, seconds)

    def pages_among_posts(self, seconds: float, pages_per_post: int) -> Cost:
        scripts = [f"{self._reading_script(self.form)}@{pages_per_post}", SQL / "insert.sql"]
        return self._pgbench(scripts, READING_CLIENTS, seconds)

    def inserts(self, seconds: float, clients: int) -> Cost:
        return self._pgbench([SQL / "insert.sql"], clients, seconds)

    def counts(self, seconds: float, clients: int) -> Cost:
        self.stack.sql("DROP TABLE IF EXISTS counter")
        self.stack.sql("CREATE TABLE counter AS SELECT 1 AS post, 0::int8 AS likes")
        return self._pgbench([SQL / "count.sql"], clients, seconds)

    def _pgbench(self, scripts: Sequence[object], clients: int, seconds: float) -> Cost:
        """Counts the first script's transactions."""
        workload = self.workload
        variables = {"users": workload.graph.users, "stride": workload.stride, "text": LIVE_TEXT}
        window, log = pgbench.run(self.stack, scripts, variables, [f"--client={clients}"], seconds)
        count = np.count_nonzero((log["kind"] == 0) & window.holds(log["end_us"]))
        return Cost(window.cpu, count, window.end - window.start)
