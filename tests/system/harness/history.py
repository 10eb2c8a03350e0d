"""What many clients did and saw, with when each call began and ended, and the promises over that.

A write takes effect at some moment within its call. So a check asks what is sure: it owes a page a
post only if every order of the overlapping calls would, and bars one only if every order would.
A write that failed has no end: it may take effect at any later time, or never.
"""

import itertools
import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")
Relations = dict[tuple[str, str], "Flag[bool]"]


@dataclass(frozen=True)
class Span:
    start: float
    end: float

    @property
    def length(self) -> float:
        return self.end - self.start

    def overlap(self, other: "Span") -> float:
        return max(min(self.end, other.end) - max(self.start, other.start), 0)


NEVER = Span(math.inf, math.inf)


@dataclass
class Attempt:
    """One request. It has no status if its connection failed."""

    method: str
    process: int
    span: Span
    status: int | None

    @property
    def failed(self) -> bool:
        return self.status in (None, 503)


@dataclass
class Flag(Generic[T]):
    """A relation or a post's text, as the writes that set it."""

    writes: list[tuple[Span, T]]

    @classmethod
    def at_first(cls, value: T) -> "Flag[T]":
        return cls([(Span(-2, -1), value)])

    def values(self, during: Span) -> set[T]:
        """Those that it may have had: all that were neither overwritten before nor set after."""
        overwritten = max(span.start for span, _ in self.writes if span.end < during.start)
        begun = ((span, to) for span, to in self.writes if span.start <= during.end)
        return {to for span, to in begun if overwritten <= span.end}


@dataclass
class Post:
    id: int
    author: str
    label: str  # in its data, by which a post is known whose id never came back
    written: Span
    text: Flag[str]
    deleted: Span = NEVER
    deleted_at_process: int | None = None
    link: tuple[str, int] | None = None  # "replies" or "reposts", and the post that it counts for


@dataclass
class Read:
    """Pages that follow one another by `next`, all from one process or from several."""

    reader: str
    span: Span
    processes: set[int]
    ids: list[int]
    whole: bool  # it went on to the end
    above: int  # the id on which its `since` rests, or 0
    vouched: int  # the id on which its `newer` rests


class History:
    """Threads may add to it at once. Its checks count the posts that they have found to be owed."""

    def __init__(self, users: list[str]) -> None:
        self.users = users
        self.attempts: list[Attempt] = []
        self.partial_pages: list[Attempt] = []
        self.posts: dict[int, Post] = {}
        self.posts_in_doubt: dict[str, Post] = {}  # by label
        self.relations: dict[str, Relations] = {
            kind: {(user, other): Flag.at_first(False) for user in users for other in users}
            for kind in ("following", "mutes", "blocks")
        }
        self.follows, self.mutes = self.relations["following"], self.relations["mutes"]
        self.likes: dict[tuple[str, int], Flag[bool]] = {}
        self.markers: dict[str, int] = {}  # the highest that was acknowledged
        self.guests: set[str] = set()  # who follow everyone, and do nothing else
        self.reads: list[Read] = []
        self.polls: dict[str, list[Read]] = defaultdict(list)  # each from the last one's `newer`
        self.drains: list[Span] = []
        self.owed: Counter[str] = Counter()

    def _sees(self, reader: str, author: str, during: Span) -> set[bool]:
        """Whether the author's posts belonged in the reader's feed, which may be both."""
        if reader == author:
            return {True}
        follows = self.follows[reader, author].values(during)
        mutes = self.mutes[reader, author].values(during)
        return {following and not muting for following in follows for muting in mutes}

    def _settled_before(self, moment: float) -> float:
        """What was answered before the time that this returns had been delivered by `moment`."""
        return max((drain.start for drain in self.drains if drain.end < moment), default=-math.inf)

    def _followed_at(self, reader: str, author: str, read: Span) -> float:
        """When the latest follow that was answered before the read began."""
        writes = self.follows[reader, author].writes
        return max((span.start for span, to in writes if to and span.end < read.start), default=0)

    def check_shown(self, read: Read) -> None:
        """Newest first, each once, and nothing that had surely left the feed."""
        assert read.ids == sorted(set(read.ids), reverse=True), read
        settled = self._settled_before(read.span.start)
        posts = [self.posts[id] for id in read.ids]
        for author in {post.author for post in posts}:
            assert True in self._sees(read.reader, author, read.span), f"{author} is in {read}"
        for post in posts:
            known_by = read.span.start if read.processes == {post.deleted_at_process} else settled
            assert post.deleted.end >= known_by, f"{post} is in {read}"

    def check_fresh(self, read: Read) -> None:
        """It has the reader's own posts, those that a follow has brought, all settled ones, and
        all that its own `newer` vouches for."""
        settled = self._settled_before(read.span.start)
        due: dict[str, tuple[float, str]] = {read.reader: (read.span.start, "own posts")}
        for reader, author in self.follows:
            if read.reader == reader != author and self._sees(reader, author, read.span) == {True}:
                followed = self._followed_at(reader, author, read.span)
                due[author] = max((followed, "posts from a follow"), (settled, "settled posts"))

        shown = set(read.ids)
        lowest = read.above + 1 if read.whole else min(shown, default=2**63)
        for post in self.posts.values():
            if post.author not in due or post.id < lowest or post.deleted.start <= read.span.end:
                continue
            before, reason = due[post.author]
            if post.written.end >= before:
                if post.id > read.vouched:
                    continue
                reason = "vouched posts"
            self.owed[reason] += 1
            assert post.id in shown, f"{post}, one of the {reason}, is not in {read}"

    def check_no_gaps(self, reader: str) -> None:
        """A post is polled by the first poll after a drain, or for its author by the very next,
        provided that it has stayed in the feed so long. It does not come again after that."""
        start, *polls = self.polls[reader]
        settled = [self._settled_before(poll.span.start) for poll in polls]
        polled_by = defaultdict(list)
        for number, poll in enumerate(polls):
            for id in poll.ids:
                polled_by[id].append(number)

        for post in self.posts.values():
            assert post.written.start > start.span.end
            last = next(n for n, before in enumerate(settled) if post.written.end < before)
            assert all(n <= last for n in polled_by[post.id]), f"{post} came again for {reader}"
            if post.author == reader:
                last = next(n for n, poll in enumerate(polls) if post.written.end < poll.span.start)
            wait = Span(post.written.start, polls[last].span.end)
            if self._sees(reader, post.author, wait) == {True} and post.deleted.start > wait.end:
                self.owed["polled posts"] += 1
                assert min(polled_by[post.id], default=math.inf) <= last, f"{reader} missed {post}"

    def check_pages(self) -> None:
        """All of the above. Every reader must have polled after a final drain."""
        for read in itertools.chain(self.reads, *self.polls.values()):
            self.check_shown(read)
            self.check_fresh(read)
        for reader in self.users:
            self.check_no_gaps(reader)
