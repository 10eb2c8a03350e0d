"""The benchmark that tools/bench runs. docs/performance.md has the method.

    workload, model     the data, and what each feed must then hold
    stack, traffic      servers with their CPU clocks, and the load generator in load/
    deployment          a stack with a workload in it, which can be put back as it was
    sql_join, textbook  the baselines
    pgbench, window     the baselines' load generator, and the stretch of steady load that counts
    visits              app traffic, which feedd_visits and sql_visits send to the two sides
    *_rows, sweep       the measurements; main lists them
    prediction          judges `feedctl tune` by the sweep
"""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "tools"))  # for lib/


class Failure(Exception):
    """A request failed, a page was wrong, or a measurement was not of what it claims."""


def require(condition: object, problem: str) -> None:
    if not condition:
        raise Failure(problem)
