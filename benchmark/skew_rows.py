"""One author with a million followers, and one post that everyone wants."""

import itertools
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from operator import methodcaller

from . import require, traffic
from .deployment import POST_LOADS, Deployment
from .figures import Figure, at_least, at_most, typical
from .model import Read
from .session import Session
from .traffic import POST, Log, Pace
from .workload import audience_workload

CLIENTS = 64
STAMPEDE = 10_000


def posting_time(session: Session, feedd: Deployment, star: int) -> Figure:
    def median_ms(author: int) -> float:
        posts = [author] * session.scaled(300)
        return feedd.run(posts=posts, pace=Pace(clients=1)).log.latency_ms(POST, 50)

    pairs = session.repeat(lambda _: (median_ms(star), median_ms(1)))
    return Figure(
        f"Time to post with {star:,} followers ÷ with none",
        "×",
        [a / b for a, b in pairs],
        at_most(1.25, 1),
        " ÷ ".join(typical(side) for side in zip(*pairs)) + " ms",
    )


def burst_of_followers(session: Session, feedd: Deployment, star: int) -> Figure:
    """Others post as fast as they can, and so do the newcomers follow."""

    def follow() -> Log:
        folder = feedd.stack.folder / "burst"
        folder.mkdir(exist_ok=True)
        paths = (f"/following/{star}?user={next(newcomers)}" for _ in range(session.scaled(60_000)))
        traffic.write_script(folder / "posts", ((path, feedd.key, "{}") for path in paths))
        traffic.write_script(folder / "pages", [])
        pace = Pace(seconds + 1, clients=CLIENTS, post_share=1)
        traffic.generate(session.generator, folder, [feedd.stack.port("api0")], pace, None)
        return traffic.read_log(folder, pace)

    def rate_of(log: Log) -> float:
        return log.count(POST) / (log.end - log.start)

    def post() -> float:
        authors = list(range(1, min(star, 10_000)))
        return rate_of(feedd.run(posts=authors, pace=Pace(seconds, clients=CLIENTS)).log)

    def measure(_: int) -> tuple[float, float, float]:
        alone = post()
        with ThreadPoolExecutor(1) as pool:
            burst = pool.submit(follow)
            time.sleep(0.5)
            return post(), alone, rate_of(burst.result())

    seconds, newcomers = session.size.seconds, itertools.count(2 * star)
    during, alone, follows = zip(*session.repeat(measure))
    return Figure(
        "Others' posts a second during a burst of new followers ÷ without",
        "×",
        [a / b for a, b in zip(during, alone)],
        at_least(0.5),
        f"{typical(during)} ÷ {typical(alone)}, beside {typical(follows)} follows a second",
    )


def stampede(session: Session, feedd: Deployment) -> Figure:
    """PostgreSQL is held up for a moment, so that the requests do wait together."""

    def measure(_: int) -> float:
        [(post,)] = feedd.stack.sql("SELECT id FROM feedd.posts LIMIT 1")[:1]
        feedd.stack.tool("stop", "api0")
        feedd.stack.tool("start", "api0")
        holders = [feedd.stack.cursor(server) for server in feedd.stack.names("pg")]
        with ThreadPoolExecutor(len(holders)) as pool:
            held = pool.map(methodcaller("execute", hold), holders)
            pace = Pace(clients=count, connections=128)
            result = feedd.run([Read(0, f"/post/{post}")] * count, pace=pace)
            list(held)
        require(len(result.log.records) == count, "not every request was answered")
        return result.counters[POST_LOADS]

    count, hold = session.scaled(STAMPEDE), "BEGIN; LOCK feedd.posts; SELECT pg_sleep(1); END"
    name = f"Queries when {count:,} clients ask for one uncached post"
    return Figure(name, "", session.repeat(measure), at_most(1))


def skew(session: Session) -> Iterator[Figure]:
    star = session.size.audience
    with session.another_feedd("audience", audience_workload(star)) as feedd:
        feedd.reset()
        feedd.set_threshold(star // 100)
        yield posting_time(session, feedd, star)
        yield stampede(session, feedd)
        yield burst_of_followers(session, feedd, star)
