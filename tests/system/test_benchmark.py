"""tools/bench, at a size that shows only that it works."""

import json
import math
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

from harness import BUILD, ROOT, run

sys.path.append(str(ROOT))
from benchmark import Failure, app_rows, figures, traffic, upgrade_rows, visits  # noqa: E402
from benchmark.window import Window  # noqa: E402

ROWS = "app app-low app-scale app-peak app-overload warm h2load gzip tokens feeds groups threads"
ROWS += " app-notifications badge reports"
ROWS += " textbook scale celebrities processes clients mixed cold floor posts delivery bytes"
ROWS += " audience skew cluster likes streams latency reload memory overload limits import"
ROWS += " upgrade celebrity-bell messages files links sweep reshard"
SOME_ROWS = "warm posts"


@pytest.mark.parametrize(
    "rows", [SOME_ROWS, pytest.param(ROWS, marks=pytest.mark.long)], ids=["some", "all"]
)
def test_the_rows_give_figures_and_the_sweep_a_curve(tmp_path, rows):
    files = ["--json", tmp_path / "figures.json", "--svg", tmp_path / "curve.svg"]
    if rows != ROWS:
        files += ["--only", rows.replace(" ", ",")]
    table = run(ROOT / "tools/bench", "--size=tiny", "--build", BUILD, *files, timeout=900).stdout

    report = json.loads((tmp_path / "figures.json").read_text())
    assert list(report["rows"]) == rows.split()
    for row in report["rows"].values():
        assert row and all(each["values"] and each["name"] in table for each in row)
    if "sweep" not in rows:
        return
    deliveries = {point["threshold"]: point["deliveries_per_second"] for point in report["sweep"]}
    assert deliveries[0] == 0 < deliveries[max(deliveries)]
    assert ElementTree.parse(tmp_path / "curve.svg").findall(".//{*}polyline")


def round_of_visits(pages=10_000, wait_ms=1, backlog_seconds=0, refused=0, without=None):
    """Ten seconds, in which 1,000 pages a second were offered."""
    kinds = [kind for kind, share in visits.SHARES.items() for _ in range(round(share * pages))]
    records = np.zeros(len(kinds), traffic.RECORD)
    records["kind"] = np.random.default_rng(0).permutation(kinds)
    records["start_us"] = np.linspace(0, 9e6, len(kinds))
    records["end_us"] = records["start_us"] + 1000 * wait_ms
    records["status"] = 200
    records["status"][:refused] = 503
    window = Window({"api0": 0.5, "pg0": 1.5}, 0, 10)
    return visits.Served(1000, window, records[records["kind"] != without], backlog_seconds)


def test_all_cpu_is_charged_to_pages():
    served = round_of_visits()
    served.check_mix()
    assert served.cost.microseconds == pytest.approx(200)
    assert served.is_prompt


@pytest.mark.parametrize(
    "fault, reason",
    [
        ({"pages": 8000}, "visits began"),
        ({"wait_ms": 80}, "half of the pages"),
        ({"backlog_seconds": 2}, "deliveries"),
        ({"refused": 500}, "dropped"),
    ],
)
def test_a_rate_that_was_not_held_is_told(fault, reason):
    served = round_of_visits(**fault)
    assert not served.is_prompt
    assert reason in app_rows.shortfall("feedd", [round_of_visits(), served])


@pytest.mark.parametrize("kind", visits.SHARES)
def test_a_round_that_lacks_a_kind_of_request_fails(kind):
    with pytest.raises(Failure, match="not about"):
        round_of_visits(without=kind).check_mix()


def test_a_void_figure_meets_no_target():
    figure = figures.Figure("ratio", "×", [9], figures.at_least(2, 4), is_void=True)
    assert (figure.verdict, figure.as_json()["met"]) == ("**no**", False)


@pytest.mark.parametrize(
    "excess, rate",
    [
        ({0: 30, 100: 10, 300: -10, 1000: -90}, 200),
        ({0: 30, 100: -5, 300: 10, 1000: -60}, 400),
        ({0: 30, 100: -5, 1000: 1}, math.inf),
        ({0: -1, 100: -5}, 0),
    ],
)
def test_the_break_even_is_where_feedd_becomes_cheaper_for_good(excess, rate):
    assert app_rows.break_even(excess) == rate


@pytest.mark.parametrize("limit", [150, 999, 1000, 37_000])
def test_the_search_ends_just_below_the_highest_rate(limit):
    found = app_rows.highest_rate(lambda rate: rate <= limit, 1000, 2)
    assert limit / app_rows.PEAK_PRECISION <= found <= limit
    assert app_rows.highest_rate(lambda _: False, limit, 2) == 0


def test_a_stretch_of_failures_spans_short_gaps_and_slow_failures():
    assert upgrade_rows.longest_stretch([]) == 0
    assert upgrade_rows.longest_stretch([(10, 10.5), (11, 12), (20, 21)]) == 2
    assert upgrade_rows.longest_stretch([(10, 15), (11, 11), (15.5, 16)]) == 6
