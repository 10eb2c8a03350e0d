"""How feedd behaves under more traffic than it can take, and under a long run of it."""

import os
import statistics
from collections.abc import Callable, Iterator

from . import cores
from .deployment import GENTLY, Deployment, Round
from .figures import Figure, at_least, at_most, number, typical
from .load_rows import churning_mix, reads_of_every_post
from .model import Read
from .session import Session
from .traffic import PAGE, POST, Pace

EXCESS = 5
CONNECTIONS = Pace.connections, 128  # as at the peak; and so many that requests share no packet
REST_US = 2000  # waking for each request, the generator would take cores from the servers
SOAK_MINUTES = 30
SOAK_RATE = 4000


def overloaded(
    session: Session,
    what: str,
    kind: int,
    clients: int,
    prepare: Callable[[], None],
    send: Callable[[Pace], Round],
    connection_counts: tuple[int, ...] = CONNECTIONS,
) -> Iterator[Figure]:
    """A post counts as served once it is delivered too."""

    def served_rate(result: Round) -> float:
        return result.log.count(kind) / result.seconds

    def flood(peak: Round, connections: int) -> Round:
        prepare()
        rate = EXCESS * served_rate(peak)
        return send(Pace(seconds, rate, connections=connections, rest_us=REST_US, may_refuse=True))

    def measure(_: int) -> list[Round]:
        prepare()
        peak = send(Pace(seconds, clients=clients))
        return [peak, *(flood(peak, connections) for connections in connection_counts)]

    seconds = session.size.seconds * 2
    peaks, *shapes = zip(*session.repeat(measure))
    for connections, floods in zip(connection_counts, shapes):
        served, peak = ([served_rate(each) for each in rounds] for rounds in (floods, peaks))
        details = {
            side: [each.cost(each.log.count(kind)).as_json() for each in rounds]
            for side, rounds in (("peak", peaks), ("overloaded", floods))
        }
        yield Figure(
            f"{what} served of {EXCESS} times the peak, on {connections} connections ÷ the peak",
            "×",
            [a / b for a, b in zip(served, peak)],
            at_least(0.8),
            f"{typical(served)} ÷ {typical(peak)} a second",
            details,
        )
        if all(len(each.log.refusals) for each in floods):
            waits = [each.log.refusal_ms(99) for each in floods]
            basis = f"those served: {typical(each.log.latency_ms(kind, 99) for each in floods)} ms"
            yield Figure(f"{what} refused then: p99 until the 503", " ms", waits, basis=basis)


def pages_of_idle_users(feedd: Deployment) -> list[Read]:
    return feedd.pages(range(feedd.workload.readers, feedd.workload.graph.users))


def overload(session: Session) -> Iterator[Figure]:
    def send_posts(pace: Pace) -> Round:
        return feedd.run(posts=feedd.workload.authors(session.scaled(50_000), 0), pace=pace)

    def send_cold_pages(pace: Pace) -> Round:
        """No user comes twice, so a run ends early if it runs out of them."""
        return feedd.run(pages_of_idle_users(feedd), pace=pace, once=True)

    def cold_pages(
        when: str, prepare: Callable[[], None], connection_counts: tuple[int, ...] = CONNECTIONS
    ) -> Iterator[Figure]:
        what = f"Cold pages, {when},"
        return overloaded(session, what, PAGE, 256, prepare, send_cold_pages, connection_counts)

    feedd = session.feedd
    feedd.warm()
    yield from overloaded(session, "Posts", POST, 1024, feedd.reset, send_posts)
    yield from cold_pages("in a new process", feedd.reset)
    if cores.can_be_split():
        with cores.postgres_apart(feedd.stack):
            when = "in a new process, with PostgreSQL on its own cores"
            yield from cold_pages(when, feedd.reset, CONNECTIONS[-1:])
    feedd.reset()
    feedd.run(pages_of_idle_users(feedd), pace=GENTLY)
    yield from cold_pages("once Redis has lost its data", feedd.flush_timelines)


def open_pools(session: Session) -> None:
    """Connections to PostgreSQL open as the load needs them, and this is the most load there is."""
    feedd = session.feedd
    pace = Pace(session.size.seconds * 2, clients=1024, may_refuse=True)
    feedd.run(posts=feedd.workload.authors(session.scaled(50_000), 0), pace=pace)
    feedd.run(pages_of_idle_users(feedd), pace=pace, once=True)


def soak(session: Session) -> Iterator[Figure]:
    """Compares the last third with the middle one. The first lets the caches fill."""

    def sample(part: int) -> dict[str, tuple[float, int]]:
        pace = Pace(session.size.seconds * 10, session.scaled(SOAK_RATE), may_refuse=True)
        answered.append(len(churning_mix(feedd, churn, part, pace).log.records))
        return {
            name: (stack.megabytes(name, "VmRSS"), len(os.listdir(f"/proc/{stack.pid(name)}/fd")))
            for name in stack.names("api") + stack.names("worker")
        }

    feedd, stack = session.feedd, session.feedd.stack
    feedd.warm()
    open_pools(session)
    churn = reads_of_every_post(feedd)
    feedd.run(churn, pace=GENTLY)
    answered: list[int] = []
    samples = [sample(part) for part in range(2 * SOAK_MINUTES)]
    third = len(samples) // 3
    minutes = number(len(samples) * session.size.seconds / 6)
    for name in samples[0]:
        for column, what, unit, bound in (0, "memory", " MB", 4), (1, "descriptors", "", 0):
            series = [each[name][column] for each in samples]
            middle, last = (statistics.median(series[n * third :][:third]) for n in (1, 2))
            yield Figure(
                f"Growth of {name}'s {what} in the last third of {minutes} minutes",
                unit,
                [last - middle],
                at_most(bound),
                f"{number(middle)} to {number(last)}, in {sum(answered):,} requests",
                {"series": series},
            )
