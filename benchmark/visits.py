"""App traffic: what a visit is, and how a round of visits is judged, the same for both sides."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import require
from .figures import Cost, number
from .traffic import FURTHER_PAGE, LIKE, PAGE, POST, REPLY, REPOST
from .window import Window

# The chances for each page, by the load generator's names.
HABITS = {"scroll": 0.4, "like": 0.3, "post": 0.03, "reply": 0.01, "repost": 0.01}

# So for each page there are this many requests of each kind.
SHARES = {
    PAGE: 1 - HABITS["scroll"],
    FURTHER_PAGE: HABITS["scroll"],
    LIKE: HABITS["like"],
    POST: HABITS["post"],
    REPLY: HABITS["reply"],
    REPOST: HABITS["repost"],
}
KIND_NAMES = {
    PAGE: "first pages",
    FURTHER_PAGE: "further pages",
    LIKE: "likes",
    POST: "posts",
    REPLY: "replies",
    REPOST: "reposts",
}

LATENCY_MS = 50
REFUSED_SHARE_MAX = 0.01
BACKLOG_SECONDS_MAX = 0.5  # with more, work was put off until after the window
DEVIATIONS = 6  # how far chance may take a count


def is_plausible(count: int, expected: float) -> bool:
    """For a Poisson count. Its root has a deviation of a half, even where the count is small."""
    return abs(math.sqrt(count + 3 / 8) - math.sqrt(expected + 3 / 8)) <= DEVIATIONS / 2


@dataclass
class Served:
    """What one side made of a round."""

    offered: float  # pages a second
    window: Window
    records: NDArray[Any]  # of the whole round, refusals included
    backlog_seconds: float = 0  # from the last answer until all was delivered

    def __post_init__(self) -> None:
        records, window = self.records, self.window
        is_page = np.isin(records["kind"], [PAGE, FURTHER_PAGE])
        refused = records["status"] == 503
        due, ended = window.holds(records["start_us"]), window.holds(records["end_us"])
        pages = int(np.count_nonzero(is_page & ended & ~refused))
        self.cost = Cost(window.cpu, max(pages, 1), window.end - window.start)  # 0 is a shortfall
        self.writes_a_second = np.count_nonzero(~is_page & ended & ~refused) / self.cost.seconds
        self.refused_share = np.count_nonzero(refused & due) / max(np.count_nonzero(due), 1)
        self._visits = int(np.count_nonzero((records["kind"] == PAGE) & due))
        waits = np.where(refused, math.inf, (records["end_us"] - records["start_us"]) / 1000)
        self._page_ms = np.sort(waits[is_page & due])

    def page_ms(self, percentile: float) -> float:
        """From when it was due. A page that was refused never came."""
        place = math.ceil(len(self._page_ms) * percentile / 100) - 1
        return float(self._page_ms[place]) if place >= 0 else math.inf

    @property
    def shortfall(self) -> str:
        """Why the rate was not held, or nothing if it was."""
        if self.refused_share > REFUSED_SHARE_MAX:
            return f"{self.refused_share:.0%} of the requests were dropped"
        if self.page_ms(50) > LATENCY_MS:
            return f"half of the pages took over {number(self.page_ms(50))} ms"
        if self.backlog_seconds > BACKLOG_SECONDS_MAX:
            return f"deliveries were {number(self.backlog_seconds)} s behind"
        if not is_plausible(self._visits, self.offered * SHARES[PAGE] * self.cost.seconds):
            return f"{number(self._visits / self.cost.seconds)} visits began each second"
        return ""

    @property
    def is_prompt(self) -> bool:
        return not self.shortfall and self.page_ms(99) < LATENCY_MS

    @property
    def mix(self) -> dict[int, int]:
        """Of what was served. pgbench logs a whole run of dropped requests under one script."""
        kinds = self.records["kind"][self.records["status"] != 503]
        return {kind: int(np.count_nonzero(kinds == kind)) for kind in SHARES}

    def check_mix(self) -> None:
        mix = self.mix
        pages = mix[PAGE] + mix[FURTHER_PAGE]
        for kind, share in SHARES.items():
            problem = f"there were {mix[kind]} {KIND_NAMES[kind]} to {pages} pages"
            require(is_plausible(mix[kind], share * pages), f"{problem}, not about {share:.0%}")

    def as_json(self) -> dict[str, Any]:
        percentiles = {f"page_p{rank}_ms": self.page_ms(rank) for rank in (50, 99)}
        return {
            "offered": self.offered,
            **self.cost.as_json(),
            **{name: ms if math.isfinite(ms) else None for name, ms in percentiles.items()},
            "requests": {KIND_NAMES[kind]: count for kind, count in self.mix.items()},
            "backlog_seconds": round(self.backlog_seconds, 3),
            "shortfall": self.shortfall,
        }
