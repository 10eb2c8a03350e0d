"""Who follows whom, who reads and who posts. Users are numbered from 0, and named by number."""

import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lib.edge_list import read_graph

Ints = NDArray[np.int64]

TEXT_SIZE = 240
FILLER = "the quick brown fox jumps over the lazy dog " * 6
POSTS_PER_USER = 10
USERS_PER_LIVE_POST = 5
FOLLOWS_SIGMA = 1.0
FRIENDS = 15
GOLDEN_RATIO = (1 + math.sqrt(5)) / 2


def text_of(label: object) -> str:
    return f"{label} {FILLER}"[:TEXT_SIZE]


def rank_weights(count: int, exponent: float) -> NDArray[np.float64]:
    weights = np.arange(1, count + 1, dtype=np.float64) ** -exponent
    return np.divide(weights, weights.sum())


@dataclass
class Graph:
    users: int
    follower: Ints  # one entry for each follow, in rising order
    followee: Ints

    @staticmethod
    def of(users: int, follower: Ints, followee: Ints) -> "Graph":
        """Drops repeats, and follows of oneself."""
        pairs = np.unique((follower * users + followee)[follower != followee])
        return Graph(users, pairs // users, pairs % users)

    @cached_property
    def follower_counts(self) -> Ints:
        return np.bincount(self.followee, minlength=self.users)

    @cached_property
    def _by_followee(self) -> tuple[Ints, Ints]:
        order = np.argsort(self.followee, kind="stable")
        return self.followee[order], self.follower[order]

    def following(self, user: int) -> Ints:
        first, end = self.follower.searchsorted([user, user + 1])
        return self.followee[first:end]

    def followers(self, user: int) -> Ints:
        """In rising order."""
        followee, follower = self._by_followee
        first, end = followee.searchsorted([user, user + 1])
        return follower[first:end]


def generate_graph(users: int, mean_follows: int, seed: int) -> Graph:
    random = np.random.default_rng(seed)
    counts = random.lognormal(math.log(mean_follows) - FOLLOWS_SIGMA**2 / 2, FOLLOWS_SIGMA, users)
    wanted = np.clip(counts.round().astype(np.int64), 1, users // 4)
    by_rank, weights = random.permutation(users), rank_weights(users, 0.8)
    graph = Graph(users, np.empty(0, np.int64), np.empty(0, np.int64))
    while len(graph.follower) < 0.999 * wanted.sum():  # a followee drawn twice is drawn again
        lacking = np.repeat(np.arange(users), wanted - np.bincount(graph.follower, minlength=users))
        drawn = random.choice(by_rank, len(lacking), p=weights)
        graph = Graph.of(
            users, np.append(graph.follower, lacking), np.append(graph.followee, drawn)
        )
    return graph


def load_graph(path: Path, seed: int) -> Graph:
    follows = read_graph(path)
    order = np.random.default_rng(seed).permutation(len(follows)).tolist()
    number = dict(zip(sorted(follows), order))
    follower = np.repeat([number[user] for user in follows], [len(f) for f in follows.values()])
    followee = np.array([number[other] for others in follows.values() for other in others])
    return Graph.of(len(follows), follower, followee)


def fold_to_tenth(graph: Graph) -> Graph:
    """A tenth of the users, who follow about as many accounts as before."""
    users = max(graph.users // 10, 2)
    kept = graph.follower < users
    return Graph.of(users, graph.follower[kept], graph.followee[kept] % users)


@dataclass
class Workload:
    graph: Graph
    threshold: int
    readers: int  # the users below this number, which says nothing else about a user
    imported: Ints  # the author of each post, the oldest first
    live: Ints  # likewise for the posts that arrive once the readers have their timelines

    @property
    def stride(self) -> int:
        """The user who ranks r-th in posting is r * stride % users, so pgbench can draw one too."""
        users = self.graph.users
        return next(n for n in range(int(users / GOLDEN_RATIO), users) if math.gcd(n, users) == 1)

    @cached_property
    def posting_shares(self) -> NDArray[np.float64]:
        """Each user's share of all posts."""
        users = self.graph.users
        shares = np.empty(users)
        shares[np.arange(users) * self.stride % users] = rank_weights(users, 0.5)
        return shares

    def authors(self, count: int, seed: int) -> list[int]:
        """Authors for new posts, spread evenly over the sizes of audience in every stretch.

        Follower counts have so long a tail that plain draws would make short rounds unlike.
        """
        order = np.argsort(self.graph.follower_counts, kind="stable")
        points = (np.random.default_rng(seed).random() + np.arange(count) * GOLDEN_RATIO) % 1
        drawn = np.cumsum(self.posting_shares[order])[:-1].searchsorted(points)
        return list(order[drawn].tolist())

    def write_follows(self, path: Path) -> None:
        pairs = zip(self.graph.follower.tolist(), self.graph.followee.tolist())
        with path.open("w") as file:
            file.writelines(f"{follower} {followee}\n" for follower, followee in pairs)


def standard_workload(graph: Graph, threshold: int, readers: int, seed: int) -> Workload:
    none = np.empty(0, np.int64)
    workload = Workload(graph, threshold, min(readers, graph.users // 2), none, none)
    random = np.random.default_rng([seed, 1])
    shares = workload.posting_shares
    workload.imported = random.choice(graph.users, POSTS_PER_USER * graph.users, p=shares)
    live = random.choice(graph.users, graph.users // USERS_PER_LIVE_POST, p=shares)
    workload.live = np.append(live, graph.follower_counts.argmax())  # so that one is surely pulled
    return workload


def celebrity_workload(celebrities: int, few: int, readers: int) -> Workload:
    """The first `readers` users follow every celebrity, and as many more follow a few each."""
    stars = 2 * readers + np.arange(celebrities)
    follower = np.repeat(np.arange(2 * readers), [celebrities] * readers + [few] * readers)
    followee = np.append(np.tile(stars, readers), np.resize(stars, few * readers))
    graph = Graph.of(2 * readers + celebrities, follower, followee)
    return Workload(graph, readers, 2 * readers, np.tile(stars, POSTS_PER_USER), np.tile(stars, 4))


def overflow_workload(users: int, threshold: int, seed: int) -> Workload:
    """All follow some friends. A quarter also follow ten stars, who write one post in twenty."""
    random, stars, fans = np.random.default_rng([seed, 2]), np.arange(10), np.arange(0, users, 4)
    follower = np.append(np.repeat(np.arange(users), FRIENDS), np.repeat(fans, len(stars)))
    followee = np.append(random.integers(users, size=FRIENDS * users), np.tile(stars, len(fans)))
    workload = standard_workload(Graph.of(users, follower, followee), threshold, users, seed)
    workload.posting_shares = np.full(users, 0.95 / (users - len(stars)))
    workload.posting_shares[stars] = 0.05 / len(stars)
    return workload


def audience_workload(followers: int) -> Workload:
    """Everyone follows the last user, whose posts are pushed."""
    graph = Graph(followers + 1, np.arange(followers), np.full(followers, followers))
    return Workload(graph, followers + 1, 1, np.full(100, followers), np.full(1, followers))
