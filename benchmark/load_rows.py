"""How feedd behaves under steady traffic: latency, a reload, and memory."""

import dataclasses
import random
import time
from collections.abc import Iterator

from . import require
from .deployment import GENTLY, Deployment, Round
from .figures import Figure, at_most, number, typical
from .model import Read
from .session import PAGES_PER_POST, Session
from .traffic import PAGE, POST, SIGHTING, Load, Log, Pace

POST_SHARE = 1 / (PAGES_PER_POST + 1)
WATCHED_PER_SECOND = 200
SETTLING_SECONDS = 0.2  # at the start of a round, while the connections open
TICK_SECONDS = 0.1
IDS_PER_REQUEST = 100
SOAK_PARTS = 6


def mix(feedd: Deployment, seed: int, pace: Pace, watched: bool = False) -> Round:
    authors = feedd.workload.authors(10_000, seed)
    one_in = round(pace.rate * POST_SHARE / WATCHED_PER_SECOND) or 1
    watchers = feedd.watchers(authors, one_in) if watched else {}
    pace = dataclasses.replace(pace, post_share=POST_SHARE)
    return feedd.run(feedd.pages(), authors, pace=pace, watchers=watchers)


def half_of_peak(session: Session) -> float:
    """In requests a second, pages and posts together. The peak includes delivering the posts."""
    session.feedd.warm()
    result = mix(session.feedd, session.size.rounds, Pace(session.size.seconds))
    return len(result.log.records) / result.seconds / 2


def latency(session: Session) -> Iterator[Figure]:
    rate = half_of_peak(session)
    pace = Pace(session.size.seconds, rate)
    logs = session.repeat(lambda n: mix(session.feedd, n, pace, watched=True).log)
    for name, kind, rank, target in (
        ("a page", PAGE, 99, at_most(10, 2)),
        ("a post's answer", POST, 50, at_most(10, 3)),
        ("from a post to its showing in a follower's feed", SIGHTING, 99, at_most(50, 20)),
    ):
        ms = {n: [log.latency_ms(kind, n) for log in logs] for n in (50, 99)}
        basis = f"p50 {typical(ms[50])} and p99 {typical(ms[99])} ms, at {number(rate)} a second"
        details = {"rate": rate, "ms": ms, "timed": [log.count(kind) for log in logs]}
        title = f"p{rank} at half of peak load: {name}"
        yield Figure(title, " ms", ms[rank], target, basis, details)


def reload(session: Session) -> Iterator[Figure]:
    def measure(turn: int) -> tuple[float, float, float]:
        threshold = feedd.workload.threshold // (1 if turn % 2 else 10)
        times = []

        def reload_under_load(_: Load) -> None:
            time.sleep(SETTLING_SECONDS + session.size.seconds * 2 / 3)
            times.append(time.monotonic())
            feedd.set_threshold(threshold)
            time.sleep(TICK_SECONDS)
            times.append(time.monotonic())

        log: Log = mix(feedd, turn, Pace(rate=rate, until=reload_under_load)).log
        require(feedd.stack.metrics("api0")["fanout_threshold"] == threshold, "the reload was lost")
        start, end = times
        steady = log.latency_ms(PAGE, 99, log.start + SETTLING_SECONDS, start)
        return log.latency_ms(PAGE, 99, start, end), steady, end - start

    feedd, rate = session.feedd, half_of_peak(session)
    during, steady, seconds = zip(*session.repeat(measure))
    yield Figure(
        "p99 of a page during a reload of the threshold ÷ before it",
        "×",
        [a / b for a, b in zip(during, steady)],
        at_most(3),
        f"{typical(during)} ms ÷ {typical(steady)} ms, and no request failed",
        {"rate": rate, "during_ms": during, "steady_ms": steady, "reload_seconds": seconds},
    )


def reads_of_every_post(feedd: Deployment) -> list[Read]:
    ids = [str(id) for id, in feedd.stack.sql("SELECT id FROM feedd.posts")]
    random.Random(0).shuffle(ids)
    batches = (ids[at : at + IDS_PER_REQUEST] for at in range(0, len(ids), IDS_PER_REQUEST))
    return [Read(0, f"/posts?ids={','.join(batch)}") for batch in batches]


def churning_mix(feedd: Deployment, churn: list[Read], seed: int, pace: Pace) -> Round:
    """Pages and posts, among which some of `churn` keep turning the cache over."""
    reads = feedd.pages()
    reads += random.Random(seed).sample(churn, min(len(churn), len(reads) // 50 + 1))
    random.Random(seed).shuffle(reads)
    pace = dataclasses.replace(pace, post_share=POST_SHARE)
    return feedd.run(reads, feedd.workload.authors(10_000, seed), pace=pace)


def memory(session: Session) -> Iterator[Figure]:
    """Reads of all the posts fill the cache first."""

    def soak(part: int) -> float:
        churning_mix(feedd, churn, part, Pace(session.size.seconds, clients=64))
        return feedd.stack.megabytes("api0", "VmRSS")

    feedd, setting = session.feedd, session.size.cache_mb
    feedd.warm()
    churn = reads_of_every_post(feedd)
    feedd.run(churn, pace=GENTLY)
    resident = [soak(part) for part in range(min(SOAK_PARTS, 2 * session.size.rounds))]
    peak = feedd.stack.megabytes("api0", "VmHWM")
    cached = feedd.stack.metrics("api0")["cache_bytes"] / 2**20
    basis = f"{number(peak)} MB at most, with {number(cached)} of {setting} MB cached"
    details = {"peak_mb": peak, "cached_mb": cached, "resident_mb": resident}
    yield Figure(
        "API memory above its cache setting", " MB", [peak - setting], at_most(64), basis, details
    )
    half = len(resident) // 2
    basis = f"the last {number(half * session.size.seconds)} s"
    growth = [resident[-1] - resident[half - 1]]
    yield Figure("API memory's growth over a soak", " MB", growth, at_most(4), basis)
