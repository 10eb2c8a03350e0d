"""What it costs to grow: one more PostgreSQL server, and a Redis Cluster."""

import json
import time
from collections.abc import Iterator
from typing import Any

from . import timelines
from .figures import Cost, Figure, at_most, cpu_ratio
from .session import PAGES_PER_POST, Session
from .traffic import PAGE, POST, Load, Pace
from .write_rows import large_authors, push

RATE_DURING_MOVE = 2100


def reshard(session: Session) -> Iterator[Figure]:
    """One round, under pages and posts, of which none may fail or be partial."""

    def rebalance(_: Load) -> None:
        start = time.monotonic()
        stack.feedctl("shard", "add", name, conninfo)
        report.update(json.loads(stack.feedctl("shard", "rebalance", "--json")))
        report["seconds"] = time.monotonic() - start

    feedd, stack, report = session.feedd, session.feedd.stack, dict[str, Any]()
    feedd.warm()
    name, conninfo = f"pg{len(stack.names('pg'))}", stack.tool("add-pg").strip()
    rate, share = max(session.scaled(RATE_DURING_MOVE), 400), 1 / (PAGES_PER_POST + 1)
    authors = feedd.workload.authors(session.scaled(50_000), 0)
    log = feedd.run(
        feedd.pages(), authors, pace=Pace(rate=rate, post_share=share, until=rebalance)
    ).log
    stack.feedctl("shard", "verify")
    if session.keeps_stacks:
        stack.feedctl("shard", "retire", name)

    rows, posts = sum(move["rows"] for move in report["moves"]), len(feedd.workload.imported)
    yield Figure(
        f"From two servers to three, with {posts:,} posts",
        " s",
        [report["seconds"]],
        at_most(120),
        f"{report['shards']} shards, {rows:,} rows",
    )
    yield Figure(
        "The longest pause of writes in that",
        " ms",
        [max(move["pause_ms"] for move in report["moves"])],
        at_most(1000),
        f"slowest post {log.latency_ms(POST, 100):.0f} ms, page {log.latency_ms(PAGE, 100):.0f} ms"
        f" of {len(log.records):,} requests",
    )


def cluster(session: Session) -> Iterator[Figure]:
    """The same feedd and PostgreSQL, first with their own Redis and then with three others."""

    def deliver(_: int) -> Cost:
        with nodes.counting_cpu() as cpu:
            cost = push(feedd, authors, audience).cost(deliveries)
        cost.cpu |= {f"cluster {name}": cpu[name] for name in cpu if name.startswith("redis")}
        return cost

    def measure() -> list[Cost]:
        timelines.plant(feedd, audience, timelines.FULL)
        deliver(0)
        costs = session.repeat(deliver)
        feedd.flush_timelines()
        return costs

    feedd, graph = session.feedd, session.workload.graph
    authors = large_authors(session.workload, 10**6, 100_000)
    audience = {user for author in authors for user in graph.followers(author).tolist()}
    deliveries = int(graph.follower_counts[authors].sum())
    nodes = session.new_stack("redis-cluster")
    nodes.up(pg=1, redis=3, api=0, workers=0)
    try:
        feedd.reset()
        single = measure()
        feedd.reset()
        with feedd.timelines_in(nodes):
            clustered = measure()
    finally:
        nodes.down()
    name = "Delivery on a Redis Cluster of three ÷ on one Redis"
    yield cpu_ratio(name, at_most(2), cluster=clustered, single=single)
