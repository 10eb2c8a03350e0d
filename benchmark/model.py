"""What each feed must hold, by filtering and sorting.

A post is known by a key that sorts as its id does: its place in the import, or a live one's id.
"""

import bisect
import heapq
import itertools
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from typing import Any, NamedTuple

from . import require
from .workload import Graph, text_of

NO_BOUND = 2**63
REPEAT_WINDOW = 100
LIVE_TEXT = text_of("live")


class Post(NamedTuple):
    key: int
    author: int
    original: int = 0  # the id of the post that it reposts


class Read(NamedTuple):
    """A request by a user. For a page of their feed: its size, and the key that it starts below."""

    user: int
    path: str = "/feed"
    limit: int = 20
    before: int = NO_BOUND


def served_post(post: dict[str, Any]) -> Post:
    text = post["text"]
    if "repost_of" in post:
        original = post.get("original", {})
        is_right = text == "" and original.get("id") == post["repost_of"] and served_post(original)
        require(is_right, f"the repost {post['id']} lacks its original")
        return Post(int(post["id"]), int(post["author"]), int(post["repost_of"]))
    key = int(post["id"] if text == LIVE_TEXT else text.split()[0])
    require(text in (LIVE_TEXT, text_of(key)), f"the post {post['id']} has the wrong text")
    return Post(key, int(post["author"]))


def without_repeats(posts: Iterable[Post], given: list[int]) -> Iterator[Post]:
    """`given` has the originals of the walk so far, and gains those of these posts."""
    for post in posts:
        if not post.original or post.original not in given[-REPEAT_WINDOW:]:
            given.append(post.original)
            yield post


class Model:
    def __init__(self, graph: Graph, authors: Iterable[int]) -> None:
        self.graph = graph
        self.live: list[Post] = []
        self._keys: dict[int, list[int]] = defaultdict(list)  # by author, in rising order
        self._originals: dict[int, int] = {}
        for key, author in enumerate(authors):
            self._keys[author].append(key)

    def add_live(self, posts: list[Post]) -> None:
        self.live += posts
        for key, author, original in posts:
            bisect.insort(self._keys[author], key)
            self._originals[key] = original

    def forget_live(self) -> None:
        while self.live:
            self._keys[self.live.pop().author].pop()

    def posts_by(self, author: int) -> Iterator[Post]:
        keys = reversed(self._keys[author])
        return (Post(key, author, self._originals.get(key, 0)) for key in keys)

    def feed(self, user: int) -> Iterator[Post]:
        authors = [user, *self.graph.following(user).tolist()]
        return iter(heapq.merge(*map(self.posts_by, authors), reverse=True))

    def check(
        self, read: Read, body: str, settling: Set[int], given: list[int] | None = None
    ) -> None:
        """The page may lack the posts in `settling`, which were being delivered."""
        page = json.loads(body)
        require(not page.get("partial"), f"a page of user {read.user} is partial")
        served = [served_post(post) for post in page["posts"]]
        due = (
            post
            for post in self.feed(read.user)
            if post.key < read.before and (post.key not in settling or post in served)
        )
        shown = without_repeats(due, [] if given is None else given)
        pairs = itertools.zip_longest(served, itertools.islice(shown, read.limit))
        for place, (got, wanted) in enumerate(pairs, 1):
            require(got == wanted, f"item {place} for user {read.user} is {got}, not {wanted}")
