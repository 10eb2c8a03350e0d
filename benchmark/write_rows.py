"""What posts and their delivery cost."""

import itertools
import random
from collections.abc import Iterable, Iterator

from . import require, timelines
from .deployment import Deployment, Round
from .figures import NO_TARGET, Cost, Figure, Target, at_least, at_most, cpu_ratio, typical
from .session import Session
from .textbook import Textbook
from .traffic import POST, Pace
from .workload import Workload, audience_workload

POSTING = Pace(clients=64)


def posts(session: Session) -> Iterator[Figure]:
    def measure(number: int) -> Cost:
        pace = Pace(seconds, clients=POSTING.clients)
        result = feedd.run(posts=feedd.workload.authors(session.scaled(50_000), number), pace=pace)
        feedd.verify(feedd.readers[:50])
        return result.cost(result.log.count(POST))

    def compare(name: str, target: Target) -> Figure:
        theirs, ours = session.alternate(lambda: sql.inserts(seconds, POSTING.clients), measure)
        return Figure(
            name,
            "×",
            [a.rate / b.rate for a, b in zip(ours, theirs)],
            target,
            " ÷ ".join(typical(cost.rate for cost in side) for side in (ours, theirs)),
            {"feedd": [c.as_json() for c in ours], "sql": [c.as_json() for c in theirs]},
        )

    sql, feedd, seconds = session.sql, session.feedd, session.size.seconds * 2 / 3
    sql.reset()
    feedd.warm()
    name = "Durable posts a second, all delivered ÷ pgbench's single-row inserts"
    yield compare(name, at_least(0.6, 1))
    sql.reset()
    feedd.warm()
    feedd.set_threshold(0)
    yield compare("The same with every post pulled", NO_TARGET)


def large_authors(workload: Workload, deliveries_max: int, audience_max: int) -> list[int]:
    """Pushed authors with a tenth of the threshold or more; failing that, the ten largest."""
    counts = workload.graph.follower_counts
    pushed = ((0 < counts) & (counts < workload.threshold)).nonzero()[0]
    require(len(pushed), "no author with followers is pushed")
    least = min(workload.threshold // 10, sorted(counts[pushed])[-10:][0])
    authors: list[int] = pushed[counts[pushed] >= least].tolist()
    random.Random(0).shuffle(authors)
    audience: set[int] = set()
    for taken, author in enumerate(authors):
        if counts[authors[:taken]].sum() >= deliveries_max or len(audience) >= audience_max:
            return authors[:taken]
        audience.update(workload.graph.followers(author).tolist())
    return authors


def push(feedd: Deployment, authors: list[int], followers: Iterable[int]) -> Round:
    """Each author posts once, into planted timelines. Some of `followers` then read."""
    keys = feedd.count_timelines()
    result = feedd.run(posts=authors, pace=POSTING)
    due = feedd.workload.graph.follower_counts[authors].sum()
    require(result.counters["deliveries_total"] >= due, "not every post was pushed")
    rebuilds = feedd.verify(itertools.islice(followers, 20)).counters["rebuilds_total"]
    require(not rebuilds and feedd.count_timelines() == keys, "some timelines were not warm")
    return result


def delivery(session: Session) -> Iterator[Figure]:
    feedd, graph = session.feedd, session.workload.graph
    authors = large_authors(session.workload, 10**6, 100_000)
    deliveries = [(author, user) for author in authors for user in graph.followers(author).tolist()]
    audience = {user for _, user in deliveries}
    feedd.reset()
    timelines.plant(feedd, audience, timelines.FULL)
    baseline, count = Textbook(session.baseline_stack), session.scaled(10_000)
    baseline.load_full_timelines(count, timelines.CAP)
    unused_keys = itertools.count(timelines.CAP)

    def to_sorted_sets() -> Cost:
        keys = dict(zip(authors, unused_keys))
        share = deliveries[: session.scaled(150_000)]
        return baseline.deliver([(keys[a], user % count) for a, user in share], timelines.CAP)

    theirs, ours = session.alternate(
        to_sorted_sets, lambda _: push(feedd, authors, audience).cost(len(deliveries))
    )
    feedd.stack.redis().flushall()
    baseline.clear()

    least = graph.follower_counts[authors].min()
    name = f"Delivery to {least:,}+ followers: Redis's CPU with sorted sets ÷ ours in all processes"
    figure = cpu_ratio(name, at_least(4, 10), textbook=theirs, feedd=ours)
    figure.details |= {"authors": len(authors), "timelines": len(audience)}
    yield figure


def entry_bytes(session: Session) -> Iterator[Figure]:
    """These timelines are built by reading and filled by posting, as the allocator sees them."""

    def weigh_after(count: int) -> float:
        feedd.run(posts=[author] * count, pace=Pace(clients=16))
        size, shortest = timelines.bytes_per_entry(feedd)
        require(shortest >= timelines.CAP, "the timelines are not full")
        return size

    feedd = session.feedd
    author = min(
        large_authors(session.workload, 10**6, 10**6),
        key=lambda user: int(session.workload.graph.follower_counts[user]),
    )
    readers = session.workload.graph.followers(author)[:200].tolist()
    feedd.reset()
    feedd.stack.redis().flushall()
    feedd.verify(readers)
    untrimmed = weigh_after(timelines.CAP)
    sizes = session.repeat(lambda n: weigh_after(len(timelines.FULL) // 3 if n else 100))
    require(not feedd.verify(readers).counters["rebuilds_total"], "some timelines were dropped")
    basis = f"{untrimmed:.3g} around their first trim"
    details = {"timelines": len(readers), "after_cap_posts": untrimmed}
    yield Figure("Redis bytes an entry, full timelines", "", sizes, at_most(12, 9), basis, details)


def audience(session: Session) -> Iterator[Figure]:
    size = session.size.audience
    with session.another_feedd("audience", audience_workload(size)) as feedd:
        feedd.reset()
        timelines.plant(feedd, range(size), timelines.NEWLY_BUILT)
        results = session.repeat(lambda _: push(feedd, [size], range(0, size, size // 20)))
    for result in results:
        require(result.counters["timeline_writes_total"] >= size, "some timelines were left out")
    costs = [result.cost(size) for result in results]
    yield Figure(
        f"One post pushed to {size:,} warm timelines",
        " s",
        [cost.seconds for cost in costs],
        at_most(3.5 * size / 10**6, 1.5 * size / 10**6),
        f"{typical(cost.microseconds for cost in costs)} µs of CPU each",
        {"rounds": [cost.as_json() for cost in costs]},
    )
