"""What feeds should hold, found by filtering and sorting, for one client that makes one call at a
time. It knows nothing of timelines, thresholds or floors.

Between drains a feed has some latitude: another user's post may be on its way, and an edit or a
delete may not have reached every process. So a check has two sides: what a page may show, and what
it owes.
"""

from dataclasses import dataclass, field

from .client import Json

Pair = tuple[str, str]


@dataclass(eq=False)
class Post:
    id: int
    author: str
    key: str | None
    versions: list[str | None]  # its texts, and None once it is deleted
    known: dict[int, int] = field(default_factory=dict)  # the oldest version for each process
    settled: bool = False
    fresh_for: set[str] = field(default_factory=set)  # readers who get it even before that

    def __repr__(self) -> str:
        return f"<{self.id} by {self.author}: {self.versions}>"

    @property
    def deleted(self) -> bool:
        return self.versions[-1] is None

    def versions_at(self, process: int) -> list[str | None]:
        return self.versions[self.known.get(process, 0) :]

    def change(self, text: str | None, process: int) -> None:
        self.known[process] = len(self.versions)
        self.versions.append(text)


@dataclass(eq=False)
class Walk:
    """Pages that follow one another by `next`."""

    reader: str
    owed: set[Post]
    barred: set[Post] = field(default_factory=set)
    cursor: str | None = None
    last_id: int = 2**63


@dataclass
class Poller:
    """A client that follows `newer` from one poll to the next."""

    since: str
    stale: set[Post]  # settled when `since` was given, and so never to come again
    unseen: set[Post] = field(default_factory=set)  # new, and in its feed ever since
    walk: Walk | None = None


class Model:
    def __init__(self) -> None:
        self.posts: dict[int, Post] = {}
        self.keys: dict[Pair, Post | None] = {}  # None for a key deleted before its use
        # (owner, other), oldest first.
        self.relations: dict[str, list[Pair]] = {"following": [], "mutes": [], "blocks": []}
        self.walks: list[Walk] = []
        self.pollers: dict[str, Poller] = {}

    # What is so.

    def related(self, kind: str, user: str) -> list[str]:
        return [other for owner, other in reversed(self.relations[kind]) if owner == user]

    def followers(self, user: str) -> list[str]:
        return [owner for owner, other in reversed(self.relations["following"]) if other == user]

    def blocked(self, one: str, other: str) -> bool:
        return bool({(one, other), (other, one)}.intersection(self.relations["blocks"]))

    def authors(self, reader: str) -> set[str]:
        return {reader, *self.related("following", reader)} - {*self.related("mutes", reader)}

    def posts_by(self, authors: set[str]) -> list[Post]:
        live = (p for p in self.posts.values() if p.author in authors and not p.deleted)
        return sorted(live, key=lambda post: post.id, reverse=True)

    def feed(self, reader: str) -> list[Post]:
        return self.posts_by(self.authors(reader))

    def due(self, reader: str) -> set[Post]:
        return {post for post in self.feed(reader) if post.settled or reader in post.fresh_for}

    def settled(self) -> set[Post]:
        return {post for post in self.posts.values() if post.settled}

    # What happens.

    def publish(self, id: int, author: str, text: str, key: str | None) -> None:
        assert id not in self.posts
        post = self.posts[id] = Post(id, author, key, [text], fresh_for={author})
        if key is not None:
            self.keys[author, key] = post
        for reader, poller in self.pollers.items():
            if author in self.authors(reader):
                poller.unseen.add(post)

    def delete(self, post: Post, process: int) -> None:
        post.change(None, process)
        self._forgive_what_has_left()

    def relate(self, kind: str, user: str, other: str, wanted: bool) -> None:
        before = self.authors(user)
        self._set(kind, (user, other), wanted)
        if kind == "blocks" and wanted:
            self._set("following", (user, other), False)
            self._set("following", (other, user), False)
        for post in self.posts_by(self.authors(user) - before):
            post.fresh_for.add(user)
        self._forgive_what_has_left()

    def settle(self) -> None:
        for post in self.posts.values():
            post.settled, post.versions, post.known = True, post.versions[-1:], {}

    def _set(self, kind: str, pair: Pair, wanted: bool) -> None:
        if wanted and pair not in self.relations[kind]:
            self.relations[kind].append(pair)
        elif not wanted and pair in self.relations[kind]:
            self.relations[kind].remove(pair)

    def _forgive_what_has_left(self) -> None:
        for walk in self.walks:
            walk.owed.intersection_update(self.feed(walk.reader))
        for reader, poller in self.pollers.items():
            poller.unseen.intersection_update(self.feed(reader))

    # Reading.

    def begin_walk(self, reader: str) -> Walk:
        self.walks.append(Walk(reader, self.due(reader)))
        return self.walks[-1]

    def begin_poll(self, reader: str, newer: str) -> Walk:
        """`newer` is from the poll's first page."""
        poller = self.pollers[reader]
        poller.walk = Walk(reader, poller.unseen & self.due(reader), barred=poller.stale)
        poller.since, poller.stale = newer, self.settled()
        self.walks.append(poller.walk)
        return poller.walk

    def check_post(self, shown: Json, process: int) -> Post:
        post = self.posts[int(shown["id"])]
        assert (shown["author"], shown.get("key")) == (post.author, post.key)
        assert shown["text"] in post.versions_at(process), f"{shown} is outdated: {post}"
        return post

    def check_page(self, walk: Walk, page: Json, process: int) -> None:
        """Takes a walk one page further."""
        poller = self.pollers.get(walk.reader)
        if poller is not None and poller.walk is not walk:
            poller = None
        authors = self.authors(walk.reader)
        for shown in page["posts"]:
            post = self.check_post(shown, process)
            assert post.author in authors, f"{post} does not belong in {walk.reader}'s feed"
            assert post.id < walk.last_id, f"{post} is repeated or out of order"
            assert post not in walk.barred, f"{post} had settled before the last poll"
            walk.last_id = post.id
            walk.owed.discard(post)
            if poller is not None:
                poller.unseen.discard(post)

        walk.cursor = page["next"]
        missed = [post for post in walk.owed if post.id > walk.last_id or walk.cursor is None]
        assert not missed, f"{walk.reader}'s {'poll' if poller else 'walk'} has missed {missed}"
        if walk.cursor is None:
            self.walks.remove(walk)
            if poller is not None:
                poller.walk = None
