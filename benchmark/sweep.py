"""Measures the same traffic at each of several thresholds."""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from .deployment import Deployment, Round
from .traffic import PAGE, POST, SIGHTING, Pace

WATCHED_PER_SECOND = 20  # few, because each look for a post is one more page


@dataclass(frozen=True)
class Mix:
    name: str
    pages_per_second: float
    posts_per_second: float


@dataclass
class Point:
    """Rates and CPU are means over the rounds, for each second of the traffic offered."""

    mix: Mix
    threshold: int
    pulled_authors: int
    cores: float  # CPU seconds a second, of all servers
    cores_by_round: list[float]
    cores_by_process: dict[str, float]
    pages_per_second: float  # with the looks for watched posts
    posts_per_second: float
    pulled_posts_per_second: float
    deliveries_per_second: float  # feedd_deliveries_total
    timeline_writes_per_second: float
    largest_fan_out: int  # among the posts that were made
    redis_bytes: int
    delivery_p50_ms: float  # from a post to its showing in a follower's feed
    delivery_p99_ms: float
    page_p99_ms: float
    overrun_seconds: float  # how long the work outlasted a round; large if it did not keep up


def pure_push(feedd: Deployment) -> int:
    return int(feedd.workload.graph.follower_counts.max()) + 1


def offer(feedd: Deployment, mix: Mix, seconds: float, authors: list[int]) -> Round:
    rate = mix.pages_per_second + mix.posts_per_second
    pace = Pace(seconds, rate, post_share=mix.posts_per_second / rate)
    watchers = feedd.watchers(authors, round(mix.posts_per_second / WATCHED_PER_SECOND) or 1)
    return feedd.run(feedd.pages(), authors, pace=pace, watchers=watchers)


def measure(feedd: Deployment, mix: Mix, threshold: int, rounds: int, seconds: float) -> Point:
    """Every threshold gets the posts of the same authors."""
    each = max(round(mix.posts_per_second * seconds), 1)
    authors = feedd.workload.authors(each * rounds, seed=0)
    results = [offer(feedd, mix, seconds, authors[n * each :][:each]) for n in range(rounds)]

    def rate_of(counter: str) -> float:
        return statistics.mean(result.counters[counter] for result in results) / seconds

    def latency_of(kind: int, percentile: float) -> float:
        return statistics.median(result.log.latency_ms(kind, percentile) for result in results)

    counts = feedd.workload.graph.follower_counts
    cores = [sum(result.cpu.values()) / seconds for result in results]
    return Point(
        mix=mix,
        threshold=threshold,
        pulled_authors=int((counts >= threshold).sum()),
        cores=statistics.mean(cores),
        cores_by_round=cores,
        cores_by_process={
            name: statistics.mean(result.cpu[name] for result in results) / seconds
            for name in results[0].cpu
        },
        pages_per_second=rate_of("feed_pages_total"),
        posts_per_second=statistics.mean(result.log.count(POST) for result in results) / seconds,
        pulled_posts_per_second=rate_of('posts_total{delivery="pull"}'),
        deliveries_per_second=rate_of("deliveries_total"),
        timeline_writes_per_second=rate_of("timeline_writes_total"),
        largest_fan_out=max((int(n) for n in counts[authors] if n < threshold), default=0),
        redis_bytes=feedd.stack.redis().info("memory")["used_memory"],
        delivery_p50_ms=latency_of(SIGHTING, 50),
        delivery_p99_ms=latency_of(SIGHTING, 99),
        page_p99_ms=latency_of(PAGE, 99),
        overrun_seconds=max(max(result.seconds for result in results) - seconds, 0),
    )


def sweep(
    feedd: Deployment, mixes: Sequence[Mix], thresholds: Sequence[int], rounds: int, seconds: float
) -> Iterator[Point]:
    """Goes from the highest threshold down, so that no post is pulled that would now be pushed.

    A page pays for the pulled posts since its timeline was built. So that it meets some, a stretch
    of posts goes in at each threshold before the rounds.
    """
    feedd.warm()
    for turn, threshold in enumerate(sorted(thresholds, reverse=True), 1):
        feedd.set_threshold(threshold)
        stretch = feedd.workload.authors(len(feedd.workload.live) // 4 + 1, seed=turn)
        feedd.run(posts=stretch, pace=Pace(clients=64))
        feedd.read_all()
        for mix in mixes:
            yield measure(feedd, mix, threshold, rounds, seconds)
