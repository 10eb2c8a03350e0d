"""What a measurement gives, and how it is shown."""

import math
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from . import require


@dataclass
class Cost:
    cpu: dict[str, float]  # seconds, by process
    count: int  # of operations
    seconds: float

    def __post_init__(self) -> None:
        require(self.count > 0, "nothing was done within a round")

    @property
    def microseconds(self) -> float:
        """Of CPU, for each operation."""
        return sum(self.cpu.values()) / self.count * 1e6

    @property
    def rate(self) -> float:
        return self.count / self.seconds

    def as_json(self) -> dict[str, Any]:
        by_process = {name: round(cpu / self.count * 1e6, 3) for name, cpu in self.cpu.items()}
        return {
            "count": self.count,
            "per_second": round(self.rate, 1),
            "cpu_us": round(self.microseconds, 3),
            "cpu_us_by_process": by_process,
        }


class Target(NamedTuple):
    at_least: bool
    must: float | None
    goal: float | None

    def reaches(self, value: float, bound: float | None) -> bool:
        return bound is not None and (value >= bound if self.at_least else value <= bound)


def at_least(must: float | None, goal: float | None = None) -> Target:
    return Target(True, must, goal)


def at_most(must: float | None, goal: float | None = None) -> Target:
    return Target(False, must, goal)


NO_TARGET = at_most(None)


def number(value: float) -> str:
    if math.isinf(value):
        return "∞"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def typical(values: Iterable[float]) -> str:
    return number(statistics.median(values))


@dataclass
class Figure:
    name: str
    unit: str  # as it follows the number
    values: list[float]  # one for each round
    target: Target = NO_TARGET
    basis: str = ""  # the figures behind it, in a few words
    details: dict[str, Any] = field(default_factory=dict)
    is_void: bool = False  # it was not measured as its name says, so it meets no target

    @property
    def median(self) -> float:
        return statistics.median(self.values)

    def reaches(self, bound: float | None) -> bool:
        return not self.is_void and self.target.reaches(self.median, bound)

    @property
    def verdict(self) -> str:
        if self.reaches(self.target.goal):
            return "goal"
        if self.target.must is None:
            return ""
        return "yes" if self.reaches(self.target.must) else "**no**"

    def cells(self) -> list[str]:
        sign = "≥" if self.target.at_least else "≤"
        bounds = ["" if n is None else f"{sign} {number(n)}{self.unit}" for n in self.target[1:]]
        spread = f"{number(min(self.values))} to {number(max(self.values))}"
        measured = [number(self.median) + self.unit, spread if len(self.values) > 1 else ""]
        return [self.name, *measured, *bounds, self.verdict, self.basis]

    def as_json(self) -> dict[str, Any]:
        target = self.target
        return {
            "name": self.name,
            "unit": self.unit.strip(),
            "median": self.median if math.isfinite(self.median) else None,
            "values": [value if math.isfinite(value) else None for value in self.values],
            **target._asdict(),
            "met": None if target.must is None else self.reaches(target.must),
            "details": self.details,
        }


def cpu_ratio(name: str, target: Target, **sides: Sequence[Cost]) -> Figure:
    """The first side's CPU divided by the second's, round by round."""
    above, below = sides.values()
    ratios = [a.microseconds / b.microseconds for a, b in zip(above, below)]
    basis = " ÷ ".join(f"{typical(c.microseconds for c in side)} µs" for side in sides.values())
    details = {side: [cost.as_json() for cost in costs] for side, costs in sides.items()}
    return Figure(name, "×", ratios, target, basis, details)


def cpu_figure(name: str, costs: Sequence[Cost]) -> Figure:
    basis = f"{typical(cost.rate for cost in costs)} a second"
    details = {"rounds": [cost.as_json() for cost in costs]}
    return Figure(name, " µs", [cost.microseconds for cost in costs], NO_TARGET, basis, details)


HEADINGS = ["Figure", "Median", "Spread", "Must reach", "Goal", "Met", "From"]


def markdown_table(lines: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(HEADINGS, *lines)]
    table = [HEADINGS, ["-" * width for width in widths], *lines]
    return "\n".join(f"| {' | '.join(map(str.ljust, cells, widths))} |" for cells in table)
