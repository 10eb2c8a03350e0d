"""Measures the same traffic at each of several thresholds, and what `feedctl tune` made of it."""

import itertools
import json
import statistics
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from .deployment import Deployment, Round
from .session import DEFAULT_THRESHOLD, Session
from .traffic import PAGE, POST, SIGHTING, Pace
from .workload import overflow_workload

WATCHED_PER_SECOND = 20  # few, because each look for a post is one more page
SAMPLES_IN_A_ROUND = 2
PULLED_POSTS_PER_MB = 1365  # of cache.size; see src/feed/pulled.c


@dataclass(frozen=True)
class Mix:
    name: str
    pages_per_second: float
    posts_per_second: float
    overflowing_posts: int = 0  # if set, so many come between a reader's visits


@dataclass
class Prediction:
    cores: float
    deliveries_per_second: float
    recommended: bool
    work: dict[str, float]  # a second, by kind
    prices_us: dict[str, float]


@dataclass
class Point:
    """For each second of the traffic offered. Rates are means, and `cores` is the median of
    `cores_by_round`, in which each sample is scaled to the machine's usual speed."""

    mix: Mix
    threshold: int
    predicted: Prediction
    pulled_authors: int
    cores: float  # CPU seconds a second, of all servers
    cores_by_round: list[float]
    cores_by_process: dict[str, float]
    pages_per_second: float  # with the looks for watched posts
    posts_per_second: float
    pulled_posts_per_second: float
    deliveries_per_second: float  # feedd_deliveries_total
    timeline_writes_per_second: float
    delivery_p50_ms: float  # from a post to its showing in a follower's feed
    delivery_p99_ms: float
    page_p99_ms: float
    overrun_seconds: float  # how long the work outlasted a round; large if it did not keep up


def by_mix(points: list[Point]) -> dict[Mix, list[Point]]:
    rising = sorted(points, key=lambda point: point.threshold)
    mixes = dict.fromkeys(point.mix for point in points)
    return {mix: [point for point in rising if point.mix == mix] for mix in mixes}


def pure_push(feedd: Deployment) -> int:
    return max(int(feedd.workload.graph.follower_counts.max()) + 1, 100_000)


def offer(feedd: Deployment, mix: Mix, seconds: float, authors: list[int]) -> Round:
    rate = mix.pages_per_second + mix.posts_per_second
    pace = Pace(seconds, rate, post_share=mix.posts_per_second / rate)
    watchers = feedd.watchers(authors, round(mix.posts_per_second / WATCHED_PER_SECOND) or 1)
    return feedd.run(feedd.pages(), authors, pace=pace, watchers=watchers)


def authors_by_round(feedd: Deployment, mix: Mix, rounds: int, seconds: float) -> list[list[int]]:
    """The same at every threshold."""
    each = max(round(mix.posts_per_second * seconds), 1)
    authors = feedd.workload.authors(each * rounds, seed=0)
    return [authors[n * each :][:each] for n in range(rounds)]


def predict(
    feedd: Deployment, mix: Mix, thresholds: Sequence[int], rounds: int, seconds: float
) -> dict[int, Prediction]:
    """Lets `tune` see who posts in this mix, at the usual threshold. It is told the rates, since
    the ones that it observes are averages over minutes."""
    feedd.warm()
    start = time.monotonic()
    for authors in authors_by_round(feedd, mix, rounds, seconds):
        offer(feedd, mix, seconds, authors)
    options = {
        "pages": mix.pages_per_second,
        "posts": mix.posts_per_second,
        "window": f"{round((time.monotonic() - start + 0.5) * 1000)}ms",
    }
    if not mix.overflowing_posts:
        options["for"] = f"{round(len(feedd.model.live) / mix.posts_per_second * 2000)}ms"
    flags = [f"--{name}={value}" for name, value in options.items()]
    report = json.loads(feedd.stack.feedctl("tune", "--json", *flags, *thresholds))
    return {
        row["threshold"]: Prediction(
            row["cpu_cores"],
            row["deliveries_per_second"],
            row["threshold"] == report["recommended"],
            row["work_per_second"],
            report["prices_us"],
        )
        for row in report["curve"]
        if row["threshold"] in (*thresholds, report["recommended"])
    }


def point_of(
    feedd: Deployment,
    mix: Mix,
    threshold: int,
    predicted: Prediction,
    results: list[Round],
    seconds: float,
    usual_generator_cpu: float,
) -> Point:
    def rate_of(counter: str) -> float:
        return statistics.mean(result.counters[counter] for result in results) / seconds

    def latency_of(kind: int, percentile: float) -> float:
        return statistics.median(result.log.latency_ms(kind, percentile) for result in results)

    counts = feedd.workload.graph.follower_counts
    # The generator has the same work at every threshold, so its CPU time shows the machine's speed.
    cores = [
        sum(result.cpu.values()) / seconds * usual_generator_cpu / result.generator_cpu
        for result in results
    ]
    return Point(
        mix=mix,
        threshold=threshold,
        predicted=predicted,
        pulled_authors=int((counts >= threshold).sum()),
        cores=statistics.median(cores),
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
        delivery_p50_ms=latency_of(SIGHTING, 50),
        delivery_p99_ms=latency_of(SIGHTING, 99),
        page_p99_ms=latency_of(PAGE, 99),
        overrun_seconds=max(max(result.seconds for result in results) - seconds, 0),
    )


def sweep(
    feedd: Deployment, mixes: Sequence[Mix], thresholds: Sequence[int], rounds: int, seconds: float
) -> Iterator[Point]:
    """Each round is one pass over the thresholds, so a drift in the machine's speed reaches all.

    Every threshold starts from the same data. A page pays for the pulled posts since its timeline
    was built, so a stretch of posts goes in first. Readers come back after it, unless it is to
    overflow.
    """
    samples = rounds * SAMPLES_IN_A_ROUND
    predicted = {mix: predict(feedd, mix, thresholds, samples, seconds) for mix in mixes}
    with_recommended = {threshold for curve in predicted.values() for threshold in curve}
    stretch = mixes[0].overflowing_posts or len(feedd.workload.live) // 4 + 1
    results: dict[tuple[Mix, int], list[Round]] = defaultdict(list)
    for _, threshold in itertools.product(range(rounds), sorted(with_recommended)):
        feedd.warm()
        feedd.set_threshold(threshold)
        feedd.run(posts=feedd.workload.authors(stretch, seed=1), pace=Pace(clients=64))
        if not mixes[0].overflowing_posts:
            feedd.read_all()
        for mix in [mix for mix in mixes if threshold in predicted[mix]] * SAMPLES_IN_A_ROUND:
            measured = results[mix, threshold]
            authors = authors_by_round(feedd, mix, samples, seconds)[len(measured)]
            measured.append(offer(feedd, mix, seconds, authors))
    for (mix, threshold), measured in results.items():
        usual = statistics.median(
            result.generator_cpu for each in predicted[mix] for result in results[mix, each]
        )
        yield point_of(feedd, mix, threshold, predicted[mix][threshold], measured, seconds, usual)


def standard_sweep(session: Session, to_fit: bool) -> Iterator[Point]:
    size, feedd = session.size, session.feedd
    mixes = [
        Mix("read-heavy", session.scaled(10_000), max(session.scaled(100), 20)),
        Mix("write-heavy", session.scaled(1000), session.scaled(1000)),
    ]
    if to_fit:  # prices can be told apart only by mixes that weigh them differently
        mixes += [Mix("light", 500, 50), Mix("even", 400, 400)]
    thresholds = [0, *size.thresholds, pure_push(feedd)]
    return sweep(feedd, mixes, thresholds, size.rounds, size.seconds / 2)


def overflow_sweep(session: Session) -> Iterator[Point]:
    """A large app in small: memory holds fewer pulled posts than come between a reader's visits."""
    size, rate = session.size, max(session.scaled(500), 20)
    workload = overflow_workload(size.users // 5, DEFAULT_THRESHOLD, session.seed)
    cache_mb = workload.readers / PULLED_POSTS_PER_MB
    mix = Mix("overflowing", rate, rate, overflowing_posts=workload.readers * 5 // 4)
    with session.another_feedd("overflow", workload, cache_mb) as feedd:
        thresholds = [0, *size.thresholds[:3], pure_push(feedd)]
        yield from sweep(feedd, [mix], thresholds, size.rounds, size.seconds / 2)


def run_sweeps(session: Session, to_fit: bool) -> list[Point]:
    return [*standard_sweep(session, to_fit), *overflow_sweep(session)]
