"""A stack that holds a workload, with the model that its pages are checked against.

Measurements add posts and timelines. So that none depends on what ran before it, each starts with
reset() or warm(), which put back the posts and timelines of a snapshot and restart feedd.
"""

import contextlib
import dataclasses
import functools
import json
import math
import pickle
import random
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jwt

from . import ROOT, require, traffic
from .figures import Cost
from .model import LIVE_TEXT, Model, Post, Read
from .stack import Cpu, Stack
from .traffic import PAGE, POST, Log, Pace
from .workload import Workload, text_of

REWIND = (Path(__file__).parent / "sql/rewind.sql").read_text()
PREWARM = (Path(__file__).parent / "sql/prewarm.sql").read_text()
IMPORT_START_MS = 1_700_000_000_000
USER_RATE = 10**9  # the quota is still counted, and never reached
GENTLY = Pace(clients=32, sample=100)  # for pages that need PostgreSQL
BACKLOG_SECONDS_MAX = 300
TIMELINE_KEYS = "feedd:*:{??}:*"
POST_LOADS = 'cache_loads_total{cache="posts"}'
READER_LOADS = 'cache_loads_total{cache="readers"}'


@dataclass
class Round:
    log: Log
    cpu: Cpu  # of every server, from the first request until all is delivered
    seconds: float  # likewise
    counters: Counter[str]  # what feedd's metrics gained
    generator_cpu: float

    def cost(self, count: int) -> Cost:
        return Cost(self.cpu, count, self.seconds)

    @property
    def page_cost(self) -> Cost:
        return self.cost(self.log.count(PAGE))

    @property
    def postgres_reads(self) -> int:
        return sum(self.counters[name] for name in (POST_LOADS, READER_LOADS, "index_reads_total"))


@dataclass
class Snapshot:
    last_id: int
    live: list[Post]
    timelines: dict[bytes, bytes]


class Deployment:
    def __init__(self, stack: Stack, workload: Workload, cache_mb: float, generator: Path) -> None:
        self.stack = stack
        self.generator = generator
        self.redis_stack = stack  # which holds the timelines
        self.workload = workload
        self.model = Model(workload.graph, workload.imported.tolist())
        self.readers = range(workload.readers)
        self._settings = {"cache.size": f"{round(cache_mb * 1024)}KB"}
        if stack.source == ROOT:  # the baselines have none, and nor has a past release
            self._settings["notifications.enabled"] = "false"
        self._random = random.Random(0)
        self._is_warm = False
        self._imported = stack.folder / "imported.pickle"
        self._warmed = stack.folder / "warmed.pickle"
        self.token = functools.cache(self._sign)

    # Loading, and going back.

    def start(self, postgres_mb: int | None = None) -> None:
        """Imports the workload, unless an earlier run has."""
        self.stack.up({**self._settings, "limits.user_rate": USER_RATE}, api=0, workers=0)
        auth = self.stack.settings()["auth"]
        self.key, self._secret = f"Bearer {auth['server_keys']}", auth["jwt_secrets"]
        if not self._imported.exists():
            if postgres_mb:
                self.stack.give_postgres_memory(postgres_mb)
            self._import()
        self.stack.sql(PREWARM)

    def _import(self) -> None:
        path = self.stack.folder / "import"
        self.workload.write_follows(path)
        self.stack.feedctl("import", "follows", path)
        with path.open("w") as file:
            file.writelines(
                f'{{"author":{author},"created_at":{IMPORT_START_MS + 1000 * key},'
                f'"text":"{text_of(key)}"}}\n'
                for key, author in enumerate(self.workload.imported.tolist())
            )
        self.stack.feedctl("import", "posts", path)
        path.unlink()
        self.stack.sql("VACUUM ANALYZE")
        self.stack.sql("CHECKPOINT")
        self._imported.write_bytes(pickle.dumps(Snapshot(self._last_id(), [], {})))

    def _last_id(self) -> int:
        return max(int(id or 0) for id, in self.stack.sql("SELECT max(id) FROM feedd.posts"))

    def reset(self) -> None:
        """Leaves Redis and PostgreSQL as the last snapshot has them, and feedd newly started."""
        path = self._warmed if self._warmed.exists() else self._imported
        snapshot: Snapshot = pickle.loads(path.read_bytes())
        self._is_warm = False
        if self._has_backlog():  # from a run that was cut short
            self.stack.up(self._settings)
            self.wait_for_delivery()
        if self.stack.names("api"):
            self.stack.up(api=0, workers=0)
        self.stack.sql(REWIND, snapshot.last_id, snapshot.last_id)
        self.stack.sql("VACUUM feedd.posts, feedd.author_posts, feedd.users, feedd.outbox")
        self.model.forget_live()
        self.model.add_live(snapshot.live)
        with self.stack.redis().pipeline(transaction=False) as pipeline:
            pipeline.flushall()
            for key, value in snapshot.timelines.items():
                pipeline.restore(key, 24 * 3600 * 1000, value)
            pipeline.execute()
        self.stack.up()
        self.set_threshold(self.workload.threshold)

    def warm(self) -> None:
        """Leaves every reader with a timeline, live posts since its build, and all in the cache."""
        if self._is_warm:
            return
        self.reset()
        if self._warmed.exists() and self.verify([0]).counters["rebuilds_total"]:
            self._warmed.unlink()  # Redis has restarted, which voids the snapshot's timelines
            self.reset()
        if not self._warmed.exists():
            self.read_all()
            self.run(posts=self.workload.live.tolist(), pace=Pace(clients=64))
            self._save_snapshot()
        self.read_all()
        self._is_warm = True

    def _save_snapshot(self) -> None:
        client = self.stack.redis()
        keys = client.keys()
        with client.pipeline(transaction=False) as pipeline:
            for key in keys:
                pipeline.dump(key)
            timelines = dict(zip(keys, pipeline.execute()))
        snapshot = Snapshot(self._last_id(), self.model.live, timelines)
        self._warmed.write_bytes(pickle.dumps(snapshot))

    def redis_servers(self) -> list[Any]:
        return [self.redis_stack.redis(name) for name in self.redis_stack.names("redis")]

    def flush_timelines(self) -> None:
        for server in self.redis_servers():
            server.flushall()

    def count_timelines(self) -> int:
        return sum(len(server.keys(TIMELINE_KEYS)) for server in self.redis_servers())

    @contextlib.contextmanager
    def timelines_in(self, cluster: Stack) -> Iterator[None]:
        self.stack.up({"redis.cluster": cluster.settings()["redis"]["cluster"]})
        self.redis_stack = cluster
        try:
            yield
        finally:
            self.redis_stack = self.stack
            self.stack.up({"redis.cluster": ""})

    def set_apis(self, count: int) -> None:
        self._is_warm = False
        self.stack.up(api=count)

    def set_threshold(self, threshold: int) -> None:
        """As an operator would: by editing the settings, here a copy, and reloading."""
        self._is_warm = False
        settings = self.stack.settings()
        settings["fanout"]["threshold"] = str(threshold)
        edited = self.stack.folder / "edited.ini"
        edited.touch(mode=0o600)
        with edited.open("w") as file:
            settings.write(file)
        self.stack.feedctl("config", "reload", "--force", config=edited)

    # Traffic.

    def _sign(self, user: int, scope: str = "") -> str:
        claims = {"sub": str(user), "exp": int(time.time()) + 7 * 24 * 3600}
        claims |= {"scope": scope} if scope else {}
        return f"Bearer {jwt.encode(claims, self._secret)}"

    def pages(self, users: Iterable[int] | None = None) -> list[Read]:
        """The first page of each active reader, or of `users`, in random order."""
        reads = [Read(user) for user in (self.readers if users is None else users)]
        self._random.shuffle(reads)
        return reads

    def watchers(self, authors: Sequence[int], one_in: int) -> dict[int, int]:
        """For one post in so many, by its place: an active reader who follows the author."""
        chosen: dict[int, int] = {}
        for place, author in enumerate(authors):
            if place >= len(chosen) * one_in:
                followers = self.workload.graph.followers(author)
                if active := int(followers.searchsorted(len(self.readers))):
                    chosen[place] = int(followers[self._random.randrange(active)])
        return chosen

    def read_all(self, api: str = "api0") -> None:
        self.run(self.pages(), pace=GENTLY, apis=[api])

    def verify(self, users: Iterable[int]) -> Round:
        return self.run(self.pages(users), pace=dataclasses.replace(GENTLY, sample=1))

    def run(
        self,
        reads: Sequence[Read] = (),
        posts: Sequence[int] = (),
        *,
        pace: Pace,
        watchers: Mapping[int, int] = {},
        apis: Sequence[str] = (),
        once: bool = False,
    ) -> Round:
        """Sends reads, and posts by the authors given. Fails unless all succeed and are right."""
        self._write_scripts(reads, posts, watchers)
        if not reads or not posts:
            pace = dataclasses.replace(pace, post_share=float(not reads))
        once = once or (pace.seconds == math.inf and not pace.until)
        count = len(reads) + len(posts) if once else None
        was_warm = self._is_warm
        result = self.send(pace, count, delivers=bool(posts), apis=apis)
        self._check(result, reads, posts)
        self._is_warm = was_warm and not posts and not result.postgres_reads
        return result

    def like(self, likes: Sequence[tuple[int, str]], pace: Pace) -> Round:
        """Sends each pair of a user and a post at most once. They count as posts in the log."""
        lines = ((f"/post/{post}/like?user={user}", self.key, "{}") for user, post in likes)
        self._write_scripts((), (), {})
        traffic.write_script(self.stack.folder / "posts", lines)
        pace = dataclasses.replace(pace, post_share=1)
        return self.send(pace, len(likes), delivers=False, apis=["api0"])

    def send(
        self, pace: Pace, count: int | None, *, delivers: bool, apis: Sequence[str] = ()
    ) -> Round:
        """Sends the scripts that are in the stack's folder, and checks only the statuses."""
        ports = [self.stack.port(api) for api in apis or self.stack.names("api")]
        self._is_warm = False
        before = self.stack.counters()
        with self.stack.counting_cpu() as cpu:
            own = traffic.generate(self.generator, self.stack.folder, ports, pace, count)
            delivered = self.wait_for_delivery() if delivers else 0
        log = traffic.read_log(self.stack.folder, pace)
        seconds = max(log.end, delivered) - log.start
        return Round(log, cpu, seconds, self.stack.counters() - before, own)

    def _write_scripts(
        self, reads: Sequence[Read], posts: Sequence[int], watchers: Mapping[int, int]
    ) -> None:
        body = json.dumps({"text": LIVE_TEXT})
        lines = [[f"/post?user={author}", self.key, body] for author in posts]
        for place, watcher in watchers.items():
            lines[place].append(self.token(watcher))
        traffic.write_script(self.stack.folder / "posts", lines)
        traffic.write_script(
            self.stack.folder / "pages", ((r.path, self.token(r.user)) for r in reads)
        )

    def _has_backlog(self) -> bool:
        return any(id for id, in self.stack.sql("SELECT min(id) FROM feedd.outbox"))

    def wait_for_delivery(self) -> float:
        """Returns when the last write was done. `feedctl drain` would add its own time."""
        deadline = time.monotonic() + BACKLOG_SECONDS_MAX
        while self._has_backlog():
            require(time.monotonic() < deadline, "the backlog is not being delivered")
            time.sleep(0.01)
        return time.monotonic()

    def _check(self, result: Round, reads: Sequence[Read], posts: Sequence[int]) -> None:
        require(not result.counters["partial_pages_total"], "some pages were partial")
        answers = result.log.answers
        new = [
            Post(int(json.loads(a.body)["id"]), posts[a.line]) for a in answers if a.kind == POST
        ]
        self.model.add_live(new)
        settling = {post.key for post in new}
        for answer in answers:
            if answer.kind == PAGE and reads[answer.line].path.startswith("/feed"):
                self.model.check(reads[answer.line], answer.body, settling)
        if posts:
            self.stack.feedctl("drain")
        if posts and reads:
            self.verify(read.user for read in reads[:50])

    def unknown_posts(self) -> list[Post]:
        """The live posts that PostgreSQL has and the model lacks."""
        imported: Snapshot = pickle.loads(self._imported.read_bytes())
        query = """SELECT id, author_name::int4, coalesce(repost_of, 0) FROM feedd.posts
                   WHERE id > %s"""
        stored = {Post(*row) for row in self.stack.sql(query, imported.last_id)}
        return list(stored.difference(self.model.live))

    def origins(self, users: Iterable[int]) -> Counter[str]:
        """Where the posts on some first pages came from: timeline, pulled or index."""
        paths = (f"/feed?explain=true&user={user}" for user in users)
        pages = (self.stack.get("api0", path, self.key).json() for path in paths)
        return Counter(origin for page in pages for origin in page["explain"]["origins"])
