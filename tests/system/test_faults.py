"""Clients at work while faults strike. harness/history.py and harness/outcome.py judge the record.

FAULT_SEED replays a schedule. It fixes the faults and their times, but not how threads interleave.
"""

import contextlib
import gc
import os
import random
from collections import Counter

import pytest

from harness.bell import events
from harness.clocks import Clocks
from harness.crash_points import allow_crashes
from harness.disks import own_disks
from harness.faults import APIS, CLUSTER_KINDS, DISK_KINDS, KINDS, NATS, POSTGRES, REDIS, WORKERS
from harness.faults import NATS_NODES, REDIS_NODES, Injector, schedule
from harness.history import History
from harness.network import CLIENT, PEERS, Network
from harness.under_load import run_round, within_ten_seconds
from harness.outcome import assert_exact, assert_logged_once
from harness.stack import SETTINGS, stack_in

PEOPLE = 8
DEADLINE = 2  # below postgres.timeout, so that it is what ends a request to a frozen server
LATENESS = 3  # what a busy machine may add to it


@pytest.fixture(params=["single", pytest.param("clustered", marks=pytest.mark.long)])
def injector(tmp_path, request):
    clustered = request.param == "clustered"
    is_long = "2000_faults" in request.node.name
    kinds = CLUSTER_KINDS if clustered else KINDS
    with contextlib.ExitStack() as cleanup, stack_in(tmp_path) as stack:
        clocks = Clocks(stack, *APIS, *WORKERS, *POSTGRES, *REDIS)
        cleanup.callback(clocks.close)
        allow_crashes(stack, *APIS, *WORKERS)
        stack.set_environment("api0", FEEDD_API_THREADS=2)
        stack.set_environment("api1", FEEDD_CACHE_SIZE="32KB")
        settings = {**SETTINGS, "fanout.threshold": 5, "api.timeout": f"{DEADLINE}s"}
        settings |= {"api.heartbeat": "500ms", "reactions.kinds": "heart"}
        settings |= {"events.types": "post.created", "messages.enabled": "true"}
        servers = {"redis": 6, "nats": 3} if clustered else {}
        stack.up(settings, api=0, workers=0, **servers)
        if is_long and os.geteuid() == 0:
            cleanup.enter_context(own_disks(stack, *POSTGRES, *REDIS, *NATS))
            kinds = kinds + DISK_KINDS
        groups = (POSTGRES, REDIS_NODES, NATS_NODES) if clustered else (POSTGRES, REDIS, NATS)
        network = Network(stack, APIS + WORKERS, *groups)
        cleanup.callback(network.close)
        stack.tool("down")
        stack.up(api=2, workers=2, **servers)
        network.reroute_clients(APIS)
        yield Injector(stack, clocks, kinds, network)

        # A part that went round its relays would have felt none of their faults.
        used = [(CLIENT, "api0"), ("api0", "pg1"), ("worker1", "redis0")]
        used += [("redis0", PEERS), ("nats0", PEERS)] if clustered else []
        used += [("pg0", PEERS)] if clustered and is_long else []  # a few moves may all fail
        for pair in used:
            assert any(link.connections for link, *_ in network.between(*pair)), pair


def longest_request(history, absences):
    """Time for which the API process itself was frozen, or cut off from clients, does not count."""
    return max(
        attempt.span.length - sum(map(attempt.span.overlap, absences[f"api{attempt.process}"]))
        for attempt in history.attempts
    )


def run_schedule(injector, seed, checks, faults_each):
    histories, recoveries, requests = [], [], []
    cursor = events(injector.stack.api)[1]
    for number, waves in enumerate(schedule(seed, checks, faults_each, injector.kinds)):
        print(f"FAULT_SEED={seed}, before check {number}:", *waves, sep="\n  ", flush=True)
        history = History([f"user{seed}-{number}-{n}" for n in range(PEOPLE)])
        recoveries.append(run_round(injector.stack, history, lambda: injector.run_all(waves)))
        requests.append(longest_request(history, injector.out_of_reach))
        assert requests[-1] < DEADLINE + LATENESS
        histories.append(history)
        gc.freeze()  # a collection of all histories would stop the clients and the relays for long
        cursor = assert_logged_once(injector.stack, history, cursor)
        print(f"  exact after {recoveries[-1]:.1f} s; longest request {requests[-1]:.2f} s")
    for history in histories[:-1]:  # later faults have taken nothing back
        within_ten_seconds(assert_exact, injector.stack, history)
    injector.stack.feedctl("shard", "verify")

    statuses = Counter(attempt.status for history in histories for attempt in history.attempts)
    owed = sum((history.owed for history in histories), Counter())
    partial = sum(len(history.partial_pages) for history in histories)
    print(f"faults: {injector.tally()}\nanswers: {statuses}, {partial} partial\nchecked: {owed}")
    print(f"slowest recovery: {max(recoveries):.1f} s; longest request: {max(requests):.2f} s")
    assert statuses[503] and statuses[None], "the clients have noticed nothing"
    assert owed["vouched posts"] > 50 and owed["own posts"] > 50 and owed["polled posts"] > 50
    assert owed["streamed posts"] > 20 and any(history.likes for history in histories)


def test_a_seed_fixes_the_schedule():
    assert schedule(7, 5, 10, KINDS) == schedule(7, 5, 10, KINDS) != schedule(8, 5, 10, KINDS)


def test_the_promises_hold_through_a_fault_of_each_kind(injector):
    seed = int(os.environ.get("FAULT_SEED", 1))
    run_schedule(injector, seed, checks=1, faults_each=len(injector.kinds))


@pytest.mark.long
def test_the_promises_hold_through_2000_faults(injector):
    """Full disks are among them only for root."""
    seed = int(os.environ.get("FAULT_SEED", random.randrange(10**6)))
    run_schedule(injector, seed, checks=40, faults_each=50)
