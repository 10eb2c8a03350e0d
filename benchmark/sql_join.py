"""The SQL baseline: the same data in one PostgreSQL of its own, read by a join under pgbench."""

import io
import itertools
import math
import signal
import subprocess
import time
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from . import require
from .figures import Cost
from .model import LIVE_TEXT, Model
from .stack import Stack
from .workload import Workload, text_of

SQL = Path(__file__).parent / "sql"
PGBENCH = "/usr/lib/postgresql/15/bin/pgbench"
FORMS = ("page_lateral", "page_narrowed")
LOG_BUFFER_BYTES = 4096
READING_CLIENTS = 8


def let_run(pgbench: "subprocess.Popen[str]", log: Path, seconds: float) -> None:
    """For that long, and on a slow machine until it has logged some transactions."""

    def logged() -> int:
        return log.stat().st_size if log.exists() else 0

    enough = logged() + 2 * LOG_BUFFER_BYTES
    time.sleep(seconds)
    while pgbench.poll() is None and logged() < enough:
        time.sleep(0.01)


class SqlJoin:
    def __init__(self, stack: Stack, workload: Workload, postgres_mb: int | None) -> None:
        self.stack = stack
        self.workload = workload
        self.authors: list[int] = np.append(workload.imported, workload.live).tolist()
        loaded = stack.folder / "loaded"
        if not loaded.exists():
            if postgres_mb:
                stack.give_postgres_memory(postgres_mb)
            self._load()
            loaded.touch()
        stack.sql(
            "SELECT pg_prewarm(oid) FROM pg_class WHERE relname ~ '^(follows|posts)(_|$)'"
            " AND relkind IN ('r', 'i') AND relnamespace = 'public'::regnamespace"
        )

    def _load(self) -> None:
        path = self.stack.folder / "follows"
        self.workload.write_follows(path)
        posts = (f"{key}\t{author}\t{text_of(key)}\n" for key, author in enumerate(self.authors))
        with self.stack.cursor("pg0") as cursor, path.open() as follows:
            cursor.execute((SQL / "tables.sql").read_text())
            cursor.copy_from(follows, "follows", sep=" ")
            selves = "INSERT INTO follows SELECT n, n FROM generate_series(0, %s - 1) AS n"
            cursor.execute(selves, [self.workload.graph.users])
            cursor.copy_from(io.StringIO("".join(posts)), "posts", columns=("id", "author", "text"))
            cursor.execute((SQL / "indexes.sql").read_text())
            cursor.execute("VACUUM (FREEZE, ANALYZE) follows, posts")
            cursor.execute("CHECKPOINT")
        path.unlink()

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
            due = list(itertools.islice(self.model.feed(reader), 20))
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
        """Counts the first script's transactions, once connections and plans are made."""
        log = self.stack.folder / "pgbench"
        variables = {"users": self.workload.graph.users, "stride": self.workload.stride}
        command = [PGBENCH, "--host=127.0.0.1", f"--port={self.stack.port('pg0')}"]
        command += ["--username=postgres", "--no-vacuum", "--protocol=prepared", "--log"]
        command += [f"--client={clients}", f"--log-prefix={log}", f"--file={scripts[0]}"]
        command += [f"--file={script}" for script in scripts[1:]]
        command += [f"--define={name}={value}" for name, value in variables.items()]
        command += [f"--define=text={LIVE_TEXT}", f"--time={math.ceil(seconds) + 120}", "postgres"]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True) as process:
            written = Path(f"{log}.{process.pid}")
            let_run(process, written, min(seconds / 3, 1))
            with self.stack.counting_cpu() as cpu:
                start = time.time()
                let_run(process, written, seconds)
                end = time.time()
            process.send_signal(signal.SIGALRM)  # which is how --time ends it
            _, errors = process.communicate()
        require(process.returncode == 0, f"pgbench failed: {errors.strip()}")
        script, whole, micro = np.loadtxt(written, usecols=(3, 4, 5), unpack=True, ndmin=2)
        written.unlink()
        ended = whole + micro / 1e6
        count = np.count_nonzero((script == 0) & (start <= ended) & (ended < end))
        return Cost({"pg0": cpu["pg0"]}, count, end - start)
