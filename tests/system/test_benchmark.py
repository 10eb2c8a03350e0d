"""tools/bench, at a size that shows only that it works."""

import json
from xml.etree import ElementTree

import pytest

from harness import BUILD, ROOT, run

ROWS = "warm h2load textbook idle scale celebrities processes mixed cold floor posts delivery bytes"
ROWS += " audience skew cluster likes streams latency reload memory overload limits import"
ROWS += " sweep reshard"
SOME_ROWS = "warm textbook mixed cold posts delivery likes streams sweep"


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
    for figures in report["rows"].values():
        assert figures and all(each["values"] and each["name"] in table for each in figures)
    deliveries = {point["threshold"]: point["deliveries_per_second"] for point in report["sweep"]}
    assert deliveries[0] == 0 < deliveries[max(deliveries)]
    assert ElementTree.parse(tmp_path / "curve.svg").findall(".//{*}polyline")
