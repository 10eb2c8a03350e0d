"""Many clients at once, under reloads, flushes and stalls. harness/history.py judges the record."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from harness import eventually
from harness.history import History, Span
from harness.outcome import assert_exact
from harness.people import Person

USERS = [f"user{n}" for n in range(10)]
ACTIONS_EACH = 150


def drain(stack, history):
    start = time.monotonic()
    stack.drain()
    history.drains.append(Span(start, time.monotonic()))


def live(person):
    for _ in range(ACTIONS_EACH):
        person.act()


def disturb(stack, history, done):
    """Goes round at least once."""
    choice = random.Random(1).choice
    while True:
        threshold, cap = choice([0, 4, 5, 6, 1000]), choice([3, 20, 100])
        stack.feedctl("config", "set", f"fanout.threshold={threshold}", f"timeline.cap={cap}")
        with stack.frozen("worker0"), stack.frozen("worker1"):
            done.wait(0.4)
        drain(stack, history)
        stack.redis().flushall()
        if done.wait(0.2):
            return


def test_concurrent_clients_keep_the_promises(new_stack):
    patient = {"api.timeout": "30s", "postgres.timeout": "30s", "api.threads": 2}
    stack = new_stack({"fanout.threshold": 5, **patient}, api=2, workers=2)
    stack.stop("api1")
    stack.tool("start", "api1", env={"FEEDD_CACHE_SIZE": "32KB"})
    history, done = History(USERS), threading.Event()
    people = [Person(stack, history, name, processes=[0, 1]) for name in USERS]
    for person in people:
        person.arrive(follows=5)

    with ThreadPoolExecutor(len(people) + 1) as pool:
        disturber = pool.submit(disturb, stack, history, done)
        try:
            list(pool.map(live, people))
        finally:
            done.set()
        disturber.result()
    drain(stack, history)
    for person in people:
        eventually(person.poll)
        person.close()

    assert not [a for a in history.attempts if a.status is None or (a.failed and a.method != "GET")]
    history.check_pages()
    assert_exact(stack, history)
    assert len(history.owed) == 5 and min(history.owed.values()) > 50, history.owed
