"""Likes, on one hot post and spread over many."""

import itertools
import random
from collections.abc import Iterator, Sequence

from . import require
from .figures import Cost, Figure, at_least, typical
from .session import Session
from .traffic import POST, Pace

CLIENTS = 64
CROWD = 1024  # a hot post's likes come from many users, who do not wait for each other
SPREAD = 1000


def ratio(name: str, target: float, above: Sequence[Cost], below: Sequence[Cost]) -> Figure:
    return Figure(
        name,
        "×",
        [a.rate / b.rate for a, b in zip(above, below)],
        at_least(target),
        " ÷ ".join(typical(cost.rate for cost in side) for side in (above, below)) + " a second",
        {"above": [cost.as_json() for cost in above], "below": [cost.as_json() for cost in below]},
    )


def likes(session: Session) -> Iterator[Figure]:
    """Each round has posts of its own, which have their first like before it begins."""

    def measure(count: int, clients: int = CLIENTS) -> Cost:
        posts = list(itertools.islice(unused, count))
        feedd.like([(0, post) for post in posts], Pace(clients=CLIENTS))
        users = random.Random(0).sample(range(1, user_count), user_count - 1)
        pace = Pace(seconds, clients=clients)
        result = feedd.like(list(zip(users, itertools.cycle(posts))), pace)
        feedd.stack.feedctl("drain")
        shown = feedd.stack.get("api0", f"/post/{posts[0]}", feedd.key).json()["counts"]["likes"]
        sent = result.log.count(POST)
        require(shown == 1 + len(range(0, sent, count)), f"a post shows {shown} likes")
        return result.cost(sent)

    feedd, seconds = session.feedd, session.size.seconds * 2 / 3
    user_count, spread = feedd.workload.graph.users, session.scaled(SPREAD)
    feedd.reset()
    wanted = (spread + 2) * (session.size.rounds + 1)
    unused = (str(id) for id, in feedd.stack.sql("SELECT id FROM feedd.posts LIMIT %s", wanted))
    measure(1)
    rounds = session.repeat(
        lambda _: (session.sql.counts(seconds, CLIENTS), measure(1), measure(spread))
    )
    row, hot, many = zip(*rounds)
    rates = session.repeat(lambda _: measure(1, CROWD).rate)
    name = f"Likes a second on one post, from {CROWD:,} clients"
    yield Figure(name, "", rates, at_least(25_000, 40_000))
    yield ratio(f"Likes on one post ÷ spread over {spread:,}", 0.8, hot, many)
    yield ratio("Likes on one post ÷ pgbench on one counter row", 5, hot, row)
