"""Holds what `feedctl tune` predicts against the sweep, and fits its prices to one."""

from collections.abc import Iterator

import numpy as np

from .figures import Figure, at_least, at_most
from .sweep import Point, by_mix

PULL_TO_PRESENT = 0.15  # keeps a price that the sweep cannot tell from another's where it is
STEPS = 200


def worst_error(pairs: list[tuple[float, float]]) -> list[float]:
    """In percent of the measured value, which is the second of each pair."""
    return [max((abs(said / seen - 1) * 100 for said, seen in pairs if seen), default=0)]


def judge(points: list[Point]) -> Iterator[Figure]:
    basis = f"over {len(points)} points"
    deliveries = [(p.predicted.deliveries_per_second, p.deliveries_per_second) for p in points]
    yield Figure(
        "`tune`: worst error in deliveries", "%", worst_error(deliveries), at_most(5), basis
    )
    cores = [(point.predicted.cores, point.cores) for point in points]
    yield Figure("`tune`: worst error in CPU", "%", worst_error(cores), at_most(20), basis)
    for mix, curve in by_mix(points).items():
        chosen = next(point for point in curve if point.predicted.recommended)
        cheapest = min(curve, key=lambda point: point.cores)
        yield Figure(
            f"`tune`: CPU at its threshold above the cheapest, {mix.name}",
            "%",
            worst_error([(chosen.cores, cheapest.cores)]),
            at_most(10),
            f"{chosen.threshold:,} against {cheapest.threshold:,}",
        )
        for end, point in ("pull", curve[0]), ("push", curve[-1]):
            if mix.overflowing_posts:
                name = f"CPU of pure {end} ÷ the cheapest threshold's, {mix.name}"
                yield Figure(name, "×", [point.cores / cheapest.cores], at_least(1.1))


def fit(points: list[Point]) -> dict[str, float]:
    """Least squares in the logarithms, so errors count by ratio and no price turns negative."""
    present = points[0].predicted.prices_us
    work = np.array([[point.predicted.work[kind] for kind in present] for point in points])
    measured = np.log([point.cores * 1e6 for point in points])
    start = np.log(list(present.values()))
    prices = start.copy()
    for _ in range(STEPS):
        parts = work * np.exp(prices)
        totals = parts.sum(axis=1)
        slopes = np.vstack([parts / totals[:, None], PULL_TO_PRESENT * np.eye(len(prices))])
        misses = np.append(measured - np.log(totals), PULL_TO_PRESENT * (start - prices))
        prices += np.linalg.lstsq(slopes, misses, rcond=None)[0] / 4
    return dict(zip(present, np.exp(prices).tolist()))


def prices_source(prices: dict[str, float]) -> str:
    rows = "".join(
        f"    [WORK_{kind.upper()}] = {float(f'{us:.3g}'):g},\n" for kind, us in prices.items()
    )
    return (
        '/* Written by `tools/bench --only sweep --fit`. */\n#include "feed/cost.h"\n\n'
        f"/* clang-format off */\nconst double cost_prices[WORK_KINDS] = {{\n{rows}}};\n"
        "/* clang-format on */\n"
    )
