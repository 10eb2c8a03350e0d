"""App traffic, the headline: the same visits on feedd and on one PostgreSQL."""

import functools
import itertools
import math
import statistics
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from .feedd_visits import FeeddVisits
from .figures import NO_TARGET, Cost, Figure, at_least, at_most, cpu_ratio, number, typical
from .overload_rows import EXCESS, REST_US
from .session import Session
from .visits import LATENCY_MS, Served

TARGETS = {1000: at_least(2, 4), 2500: at_least(3, 8)}  # by pages a second
LOW_RATES = (30, 100, 300)
PROCESSES = {"API": "api", "PostgreSQL": "pg", "Redis": "redis", "NATS": "nats", "worker": "worker"}
PEAK_PRECISION = 1.1
CAPACITY_PRECISION = 1.03  # a peak that is found too low would flatter the flood
PEAK_FLOOR = 100  # pages a second, below which the search gives up


class Rounds(NamedTuple):
    sql: list[Served]
    feedd: list[Served]


def seed_of(rate: float, turn: int) -> int:
    """No two rounds may have the same visits, or the second would find all in the caches."""
    return (round(rate) * 1000 + turn) % 2**32


@functools.cache
def at_rate(session: Session, rate: int) -> Rounds:
    """The two sides take turns, so that a change in the machine's speed reaches both."""
    sql, feedd, seconds = session.sql_visits, session.feedd_visits, session.size.seconds
    rounds = Rounds([], [])
    for turn in range(session.size.rounds):
        rounds.sql.append(sql.serve(rate, seconds, seed_of(rate, turn)))
        rounds.feedd.append(feedd.serve(rate, seconds, seed_of(rate, turn)))
    return rounds


def mostly_held(rounds: Sequence[Served]) -> bool:
    return 2 * sum(not each.shortfall for each in rounds) > len(rounds)


def shortfall(who: str, rounds: Sequence[Served]) -> str:
    reasons = [each.shortfall for each in rounds if each.shortfall]
    if not reasons:
        return ""
    rate = typical(each.cost.rate for each in rounds)
    share = f"{len(reasons)} of {len(rounds)} rounds"
    return f"**{who} did not hold the rate** in {share} ({reasons[0]}), and served {rate} a second"


def ratio(session: Session, rate: int) -> Figure:
    rounds = at_rate(session, rate)
    sql, ours = ([each.cost for each in side] for side in rounds)
    name = f"App traffic at {rate:,} pages a second: SQL baseline's CPU ÷ ours"
    figure = cpu_ratio(name, TARGETS.get(rate, NO_TARGET), sql=sql, feedd=ours)
    notes = shortfall("feedd", rounds.feedd), shortfall("the baseline", rounds.sql)
    figure.basis = "; ".join(filter(None, [figure.basis, *notes]))
    figure.is_void = not mostly_held(rounds.feedd)
    figure.details = {name: [n.as_json() for n in side] for name, side in rounds._asdict().items()}
    figure.details["sql_form"] = session.sql_visits.form
    return figure


def by_process(costs: Sequence[Cost], scale: float) -> str:
    def spent(cost: Cost, kind: str) -> float:
        return sum(cpu for name, cpu in cost.cpu.items() if name.startswith(kind)) / cost.count

    return ", ".join(
        f"{title} {typical(spent(cost, kind) * scale for cost in costs)}"
        for title, kind in PROCESSES.items()
    )


def app(session: Session) -> Iterator[Figure]:
    for rate in session.rates or TARGETS:
        yield ratio(session, rate)
        ours = at_rate(session, rate).feedd
        costs = [each.cost for each in ours]
        p99 = typical(each.page_ms(99) for each in ours)
        yield Figure(
            f"Our CPU for a page at {rate:,} a second",
            " µs",
            [cost.microseconds for cost in costs],
            basis=f"{by_process(costs, 1e6)}; a page's p99 is {p99} ms",
        )


def idle_costs(session: Session) -> tuple[list[Cost], list[Cost]]:
    """Of the baseline and of feedd, for each second."""

    def measure(_: int) -> tuple[Cost, Cost]:
        with sql.counting_cpu() as theirs, feedd.counting_cpu() as ours:
            time.sleep(seconds)
        each_second = {name: cpu / seconds for name, cpu in ours.items()}
        return Cost({"pg0": theirs["pg0"] / seconds}, 1, 1), Cost(each_second, 1, 1)

    sql, feedd = session.sql_visits.stack, session.feedd_visits.feedd.stack
    seconds = session.size.seconds
    pairs = session.repeat(measure)
    return [pair[0] for pair in pairs], [pair[1] for pair in pairs]


def break_even(excess: Mapping[int, float]) -> float:
    """From what rate on our excess of CPU stays below zero, taking it as straight between rates."""
    rates = sorted(excess, reverse=True)
    if excess[rates[0]] >= 0:
        return math.inf
    for high, low in itertools.pairwise(rates):
        if excess[low] >= 0:
            return low + (high - low) * excess[low] / (excess[low] - excess[high])
    return rates[-1]


def low_rates(session: Session) -> Iterator[Figure]:
    def median_us(costs: Sequence[Cost]) -> float:
        return statistics.median(cost.microseconds for cost in costs)

    sql, ours = idle_costs(session)
    for name, costs, basis in (
        ("An idle feedd with its servers", ours, by_process(ours, 100)),
        ("An idle PostgreSQL, the baseline", sql, ""),
    ):
        shares = [cost.microseconds / 10_000 for cost in costs]
        yield Figure(name, "% of a core", shares, basis=basis)

    yield from (ratio(session, rate) for rate in LOW_RATES)
    excess = {0: median_us(ours) - median_us(sql)}
    for rate in *LOW_RATES, *TARGETS:
        rounds = at_rate(session, rate)
        sql, ours = ([each.cost for each in side] for side in rounds)
        excess[rate] = rate * (median_us(ours) - median_us(sql))
        if not mostly_held(rounds.feedd):  # work that was not done is no saving
            excess[rate] = max(excess[rate], 0)
    yield Figure(
        "Pages a second from which feedd takes less CPU than the baseline",
        "",
        [break_even(excess)],
        basis=f"between the rates measured, up to {max(excess):,}",
        details={"excess_cpu_us_each_second": excess},
    )


def scale(session: Session) -> Iterator[Figure]:
    rate, seconds, whole = min(TARGETS), session.size.seconds, session.feedd_visits
    with session.another_feedd("tenth", session.tenth) as small:
        tenth = FeeddVisits(small)
        tenth.warm()
        tenth.serve(rate, seconds, 1)
        pairs = session.repeat(
            lambda n: [side.serve(rate, seconds, seed_of(rate, 900 + n)) for side in (whole, tenth)]
        )
    above, below = ([each.cost for each in side] for side in zip(*pairs))
    name = f"App traffic at {rate:,} pages a second: this workload ÷ a tenth of it"
    yield cpu_ratio(name, at_most(1.5, 1.1), whole=above, tenth=below)


def highest_rate(
    holds: Callable[[float], bool], guess: float, step: float, precision: float = PEAK_PRECISION
) -> float:
    """The highest rate that was tried and held, or 0 if none did."""
    held, failed, rate = 0.0, math.inf, guess
    while failed > max(held * precision, PEAK_FLOOR):
        held, failed = (rate, failed) if holds(rate) else (held, rate)
        if failed == math.inf:
            rate *= step
        else:
            rate = math.sqrt(held * failed) if held else rate / step
    return held


def peak(session: Session) -> Iterator[Figure]:
    """Each round is a search, which begins where the one before it ended."""

    def search(side: str, serve: Callable[[float, float, int], Served]) -> float:
        def holds(rate: float) -> bool:
            served = serve(rate, session.size.seconds, seed_of(rate, 500 + len(trials[side])))
            trials[side].append(served.as_json())
            return served.is_prompt

        last = peaks[side][-1] if peaks[side] else 0
        return highest_rate(holds, last, 1.2) if last else highest_rate(holds, min(TARGETS), 2)

    sql, feedd = session.sql_visits, session.feedd_visits
    peaks: dict[str, list[float]] = {"sql": [], "feedd": []}
    trials: dict[str, list[object]] = {"sql": [], "feedd": []}
    for _ in range(session.size.rounds):
        peaks["sql"].append(search("sql", sql.serve_promptly))
        peaks["feedd"].append(search("feedd", feedd.serve))
    figure = Figure(
        f"App traffic, most pages a second with p99 under {LATENCY_MS} ms: ours ÷ SQL baseline's",
        "×",
        [ours / max(theirs, PEAK_FLOOR) for theirs, ours in zip(*peaks.values())],
        at_least(4, 15),
        f"{typical(peaks['feedd'])} ÷ {typical(peaks['sql'])} a second",
        {"peaks": peaks, "trials": trials},
    )
    if not all(peaks["sql"]):
        figure.basis += f"; **the baseline held no rate** down to {number(PEAK_FLOOR)}"
        figure.is_void = True
    yield figure


def overload(session: Session) -> Iterator[Figure]:
    """The peak is the highest rate that is held, whatever its p99. Each round searches for it
    anew, since the machine's speed drifts by more than a flood costs."""

    def serve(rate: float) -> Served:
        tried[rate] = feedd.serve(rate, session.size.seconds, seed_of(rate, next(turns)), REST_US)
        return tried[rate]

    def holds(rate: float) -> bool:
        return not serve(rate).shortfall

    feedd, turns, tried = session.feedd_visits, itertools.count(700), dict[float, Served]()
    capacity = highest_rate(holds, min(TARGETS), 2, 2)
    pairs = []
    for _ in range(session.size.rounds):
        tried.clear()
        capacity = highest_rate(holds, capacity or PEAK_FLOOR, 1.12, CAPACITY_PRECISION)
        held = tried[capacity] if capacity else serve(PEAK_FLOOR)
        pairs.append((held, serve(EXCESS * held.offered)))
    peaks, floods = ([each.cost.rate for each in side] for side in zip(*pairs))
    yield Figure(
        f"App traffic: pages served of {EXCESS} times the peak ÷ the peak",
        "×",
        [flood / peak for peak, flood in zip(peaks, floods)],
        at_least(0.85),
        f"{typical(floods)} ÷ {typical(peaks)} a second",
        {"rounds": [[each.as_json() for each in pair] for pair in pairs]},
    )
    peaks, floods = ([each.writes_a_second for each in side] for side in zip(*pairs))
    yield Figure(
        "Likes and posts served then ÷ at the peak",
        "×",
        [flood / max(peak, 1) for peak, flood in zip(peaks, floods)],
        at_least(0.85),
        f"{typical(floods)} ÷ {typical(peaks)} a second",
    )
