"""Clients at work while faults strike. harness/history.py and harness/outcome.py judge the record.

FAULT_SEED replays a schedule. It fixes the faults and their times, but not how threads interleave.
"""

import contextlib
import os
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import eventually
from harness.clocks import Clocks
from harness.crash_points import allow_crashes
from harness.faults import APIS, KINDS, POSTGRES, REDIS, WORKERS, Injector, schedule
from harness.guests import Audience, Leaver
from harness.history import History, Span
from harness.outcome import assert_exact, resolve_doubts
from harness.people import Person
from harness.stack import SETTINGS, stack_in

PEOPLE = 8
DEADLINE = 2  # below postgres.timeout, so that it is what ends a request to a frozen server
LATENESS = 3  # what a busy machine may add to it


@pytest.fixture
def injector(tmp_path):
    with contextlib.ExitStack() as cleanup, stack_in(tmp_path) as stack:
        clocks = Clocks(stack, *APIS, *WORKERS, *POSTGRES, *REDIS)
        cleanup.callback(clocks.close)
        allow_crashes(stack, *APIS, *WORKERS)
        stack.set_environment("api0", FEEDD_API_THREADS=2)
        stack.set_environment("api1", FEEDD_CACHE_SIZE="32KB")
        settings = {**SETTINGS, "fanout.threshold": 5, "api.timeout": f"{DEADLINE}s"}
        settings["api.heartbeat"] = "500ms"
        yield Injector(stack.up(settings, api=2, workers=2), clocks)


def gather_people(stack, history):
    """Some keep to one process, and so go on while the other is frozen."""
    for number, name in enumerate(history.users):
        processes, http2 = [[0, 1], [0], [0, 1], [1]][number % 4], number < PEOPLE / 2
        yield Person(stack, history, name, processes, http2=http2, http1=not http2)


def act_during(waves, injector, people, leaver):
    over = threading.Event()

    def live(person):
        while not over.wait(0.04):
            person.act()

    with ThreadPoolExecutor(len(people) + 1) as pool:
        leaving = pool.submit(leaver.leave, after=1)
        lives = pool.map(live, people)
        try:
            for wave in waves:
                injector.run(wave)
        finally:
            over.set()
        list(lives)
        leaving.result()


def wait_for_parts(stack):
    pids = {stack.pid(name) for name in stack.feedd_names()}

    def are_listed():
        status = stack.feedctl("status", check=False)
        return status.returncode == 0 and all(f"pid {pid} " in status.stdout for pid in pids)

    eventually(are_listed)


def within_ten_seconds(check, *arguments):
    deadline = time.monotonic() + 10
    while time.monotonic() < deadline:
        with contextlib.suppress(AssertionError):
            return check(*arguments)
        time.sleep(0.2)
    check(*arguments)


def run_round(injector, history, waves):
    """Returns the seconds from the last part's return until all was delivered and exact."""
    stack = injector.stack
    with contextlib.ExitStack() as cleanup:
        people = [
            cleanup.enter_context(contextlib.closing(p)) for p in gather_people(stack, history)
        ]
        for person in people:
            person.arrive(follows=4)
        audience = cleanup.enter_context(contextlib.closing(Audience(stack, history)))
        act_during(waves, injector, people, leaver := Leaver(stack, history))

        back = time.monotonic()
        wait_for_parts(stack)
        quiet = time.monotonic()
        stack.feedctl("drain", "--timeout", "60s")
        history.drains.append(Span(quiet, time.monotonic()))
        for api in stack.apis:
            api.reconnect()
        within_ten_seconds(resolve_doubts, stack.api, history, quiet - 1e-6)
        within_ten_seconds(assert_exact, stack, history)
        recovery = time.monotonic() - back
        history.owed["streamed posts"] += audience.assert_heard_all()
        leaver.assert_gone()
        for person in people:
            eventually(person.poll)
    history.check_pages()
    return recovery


def longest_request(history, frozen):
    """Time for which the API process itself was frozen does not count."""
    return max(
        attempt.span.length - sum(map(attempt.span.overlap, frozen[f"api{attempt.process}"]))
        for attempt in history.attempts
    )


def run_schedule(injector, seed, checks, faults_each):
    histories, recoveries, requests = [], [], []
    for number, waves in enumerate(schedule(seed, checks, faults_each)):
        print(f"FAULT_SEED={seed}, before check {number}:", *waves, sep="\n  ", flush=True)
        history = History([f"user{seed}-{number}-{n}" for n in range(PEOPLE)])
        recoveries.append(run_round(injector, history, waves))
        requests.append(longest_request(history, injector.frozen))
        assert requests[-1] < DEADLINE + LATENESS
        histories.append(history)
        print(f"  exact after {recoveries[-1]:.1f} s; longest request {requests[-1]:.2f} s")
    for history in histories[:-1]:  # later faults have taken nothing back
        within_ten_seconds(assert_exact, injector.stack, history)

    statuses = Counter(attempt.status for history in histories for attempt in history.attempts)
    owed = sum((history.owed for history in histories), Counter())
    partial = sum(len(history.partial_pages) for history in histories)
    print(f"faults: {injector.tally()}\nanswers: {statuses}, {partial} partial\nchecked: {owed}")
    print(f"slowest recovery: {max(recoveries):.1f} s; longest request: {max(requests):.2f} s")
    assert statuses[503] and statuses[None], "the clients have noticed nothing"
    assert owed["vouched posts"] > 50 and owed["own posts"] > 50 and owed["polled posts"] > 50
    assert owed["streamed posts"] > 20 and any(history.likes for history in histories)


def test_a_seed_fixes_the_schedule():
    assert schedule(7, 5, 10) == schedule(7, 5, 10) != schedule(8, 5, 10)


def test_the_promises_hold_through_a_fault_of_each_kind(injector):
    run_schedule(injector, int(os.environ.get("FAULT_SEED", 1)), checks=1, faults_each=len(KINDS))


@pytest.mark.long
def test_the_promises_hold_through_500_faults(injector):
    seed = int(os.environ.get("FAULT_SEED", random.randrange(10**6)))
    run_schedule(injector, seed, checks=50, faults_each=10)
