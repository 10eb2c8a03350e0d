"""What a few clients get who each wait for their answer, as the workers of a small backend do."""

from collections.abc import Callable, Iterator

from .deployment import Round
from .figures import Figure, at_least, typical
from .session import Session
from .traffic import PAGE, POST, Pace

FEW = 8


def few_clients(session: Session) -> Iterator[Figure]:
    """They must not be taken for a crowd, whose batches wait for more."""

    def compare(name: str, kind: int, send: Callable[[Pace], Round]) -> Figure:
        def rate(clients: int) -> float:
            log = send(Pace(session.size.seconds * 2 / 3, clients=clients)).log
            return log.count(kind) / (log.end - log.start)

        few, one = zip(*session.repeat(lambda _: (rate(FEW), rate(1))))
        return Figure(
            f"{name} a second from {FEW} clients ÷ from one",
            "×",
            [a / b for a, b in zip(few, one)],
            at_least(2),
            f"{typical(few)} ÷ {typical(one)}",
        )

    feedd = session.feedd
    feedd.warm()
    pages, authors = feedd.pages(), feedd.workload.authors(session.scaled(50_000), 0)
    yield compare("Warm pages", PAGE, lambda pace: feedd.run(pages, pace=pace))
    yield compare("Posts", POST, lambda pace: feedd.run(posts=authors, pace=pace))
