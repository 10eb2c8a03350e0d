"""Has users act on two APIs while something happens to the stack, and then judges the record."""

import contextlib
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

from .guests import Audience, Community, Gate, Leaver, Moderation
from .history import History, Span
from .messages import Chatters
from .outcome import assert_exact, resolve_doubts
from .people import Person
from .stack import Stack, eventually

Actor = Person | Moderation | Community | Gate | Chatters


def gather_people(stack: Stack, history: History) -> Iterator[Person]:
    """Some keep to one process, and so go on while the other is frozen."""
    for number, name in enumerate(history.users):
        processes, http2 = [[0, 1], [0], [0, 1], [1]][number % 4], number < len(history.users) / 2
        yield Person(stack, history, name, processes, http2=http2, http1=not http2)


def act_during(
    events: Callable[[], object], people: list[Actor], leaver: Leaver
) -> None:
    over = threading.Event()

    def live(person: Actor) -> None:
        while not over.wait(0.04):
            person.act()

    with ThreadPoolExecutor(len(people) + 1) as pool:
        leaving = pool.submit(leaver.leave, after=1)
        lives = pool.map(live, people)
        try:
            events()
        finally:
            over.set()
        list(lives)
        leaving.result()


def wait_for_parts(stack: Stack) -> None:
    pids = {stack.pid(name) for name in stack.feedd_names()}

    def are_listed() -> bool:
        status = stack.feedctl("status", check=False)
        return status.returncode == 0 and all(f"pid {pid} " in status.stdout for pid in pids)

    eventually(are_listed)


def within_ten_seconds(check: Callable[..., None], *arguments: object) -> None:
    deadline = time.monotonic() + 10
    while time.monotonic() < deadline:
        with contextlib.suppress(AssertionError):
            return check(*arguments)
        time.sleep(0.2)
    check(*arguments)


def run_round(stack: Stack, history: History, events: Callable[[], object]) -> float:
    """Returns the seconds from the last part's return until all was delivered and exact."""
    with contextlib.ExitStack() as cleanup:
        people = [
            cleanup.enter_context(contextlib.closing(p)) for p in gather_people(stack, history)
        ]
        for person in people:
            person.arrive(follows=4)
        audience = cleanup.enter_context(contextlib.closing(Audience(stack, history)))
        moderation = Moderation(stack, history)
        has_reactions = stack.feedctl_json("config", "show")["settings"]["reactions.kinds"]
        communities: list[Community | Gate | Chatters] = []
        if has_reactions:
            communities = [Community(stack, history), Gate(stack, history)]
        if stack.api.get("/conversations", history.users[0]).status_code != 404:
            communities.append(Chatters(stack, history))
        act_during(events, [*people, moderation, *communities], leaver := Leaver(stack, history))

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
        within_ten_seconds(moderation.assert_counts_equal_lists)
        for community in communities:
            community.finish()
            within_ten_seconds(community.assert_all_holds)
        for person in people:
            eventually(person.poll)
    history.check_pages()
    return recovery


def assert_unnoticed(stack: Stack, events: Callable[[], object]) -> History:
    """Besides all that a round checks, no request fails and no page is partial."""
    history = History([f"user-{uuid.uuid4().hex[:8]}-{n}" for n in range(6)])
    run_round(stack, history, events)
    assert not [attempt for attempt in history.attempts if attempt.failed]
    assert not history.partial_pages
    assert len(history.posts) > 10, "hardly anything happened meanwhile"
    return history
