"""Who sees what among users who reply, repost, like, hide and leave, by filtering and sorting."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from .client import Json

HOME, THREAD = "home", "thread"
REPEAT_WINDOW = 100


@dataclass(eq=False)
class Post:
    id: str
    author: str
    text: str  # empty in a plain repost
    reply_to: "Post | None" = None
    repost_of: "Post | None" = None
    deleted: bool = False
    hidden: bool = False
    likers: list[str] = field(default_factory=list)  # oldest first

    @property
    def subject(self) -> "Post":
        """What it stands for."""
        return self.repost_of if self.repost_of and not self.text else self

    @property
    def root(self) -> "Post":
        return self.reply_to.root if self.reply_to else self

    @property
    def owners(self) -> set[str]:
        """The authors of a reply's parent, and of the first post of its thread."""
        return {self.reply_to.author, self.root.author} if self.reply_to else set()


def without_repeats(posts: list[Post]) -> list[Post]:
    given: list[Post] = []
    for post in posts:
        if post.text or all(each.subject is not post.subject for each in given[-REPEAT_WINDOW:]):
            given.append(post)
    return given


@dataclass
class User:
    private: bool = False
    suspended: bool = False
    last_read: int = 0
    following: set[str] = field(default_factory=set)
    mutes: set[str] = field(default_factory=set)
    blocks: set[str] = field(default_factory=set)


class Society:
    def __init__(self, names: list[str]) -> None:
        self.users = {name: User() for name in names}
        self.posts: list[Post] = []

    def blocked(self, one: str, other: str) -> bool:
        return other in self.users[one].blocks or one in self.users[other].blocks

    def sees_posts_of(self, viewer: str, name: str) -> bool:
        user = self.users[name]
        admitted = not user.private or viewer == name or name in self.users[viewer].following
        return admitted and not user.suspended and not self.blocked(viewer, name)

    def is_public(self, post: Post) -> bool:
        return not any(self.users[each.author].private for each in (post, post.root))

    def _is_admitted(self, viewer: str, name: str) -> bool:
        user = self.users[name]
        return not user.private or viewer == name or name in self.users[viewer].following

    def _sees_alone(self, viewer: str, post: Post | None, place: str) -> bool:
        if post is None or post.deleted or post.hidden:
            return False
        mutes = self.users[viewer].mutes
        if (place and post.author in mutes) or not self.sees_posts_of(viewer, post.author):
            return False
        if post.reply_to is None or post.author == viewer:
            return True
        parent = post.reply_to.author
        if place == HOME and (parent in mutes or self.blocked(viewer, parent)):
            return False
        return all(self._is_admitted(viewer, owner) for owner in post.owners)

    def sees(self, viewer: str, post: Post, place: str = "") -> bool:
        has_content = bool(post.text) or self._sees_alone(viewer, post.repost_of, place)
        return has_content and self._sees_alone(viewer, post, place)

    def replies(self, viewer: str, parent: Post) -> list[Post]:
        def is_welcome(post: Post) -> bool:
            blocked = any(post.author in self.users[owner].blocks for owner in post.owners)
            return post.author == viewer or not blocked

        replies = (p for p in self.newest() if p.reply_to is parent and is_welcome(p))
        return [post for post in replies if self.sees(viewer, post, THREAD)]

    def active(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if not self.users[name].suspended]

    def counted(self) -> list[Post]:
        return [p for p in self.newest() if not p.hidden and not self.users[p.author].suspended]

    def profile(self, name: str) -> Json:
        """Its counts, as the app gets them."""
        followers = (other for other, user in self.users.items() if name in user.following)
        counted = self.counted()
        return {
            "followers": len(self.active(followers)),
            "following": len(self.active(self.users[name].following)),
            "posts": sum(post.author == name and post.subject in counted for post in counted),
        }

    def newest(self) -> list[Post]:
        return sorted((p for p in self.posts if not p.deleted), key=lambda p: -int(p.id))

    def feed(self, reader: str) -> list[Post]:
        authors = {reader} | self.users[reader].following
        return [p for p in self.newest() if p.author in authors and self.sees(reader, p, HOME)]

    def repost_by(self, name: str, post: Post) -> str | None:
        own = (p for p in self.newest() if p.author == name and p.repost_of is post and not p.text)
        return next((repost.id for repost in own), None)

    def render(self, viewer: str, post: Post, place: str = "", embed: bool = True) -> Json:
        """As with=liked,reposted gives it, less its times and data."""
        live, subject = self.counted(), post.subject
        shown: Json = {
            "id": post.id,
            "author": post.author,
            "text": post.text,
            "counts": {
                "likes": len(self.active(subject.likers)),
                "replies": sum(p.reply_to is subject for p in live),
                "reposts": sum(p.repost_of is subject for p in live),
            },
            "liked": viewer in subject.likers,
            "reposted": self.repost_by(viewer, subject),
        }
        if post.reply_to:
            shown["reply_to"] = post.reply_to.id
        if post.repost_of:
            shown["repost_of"] = post.repost_of.id
            if embed and self._sees_alone(viewer, post.repost_of, place):
                shown["original"] = self.render(viewer, post.repost_of, embed=False)
        return shown

    def relate(self, kind: str, name: str, other: str, wanted: bool) -> None:
        related: set[str] = getattr(self.users[name], kind)
        (related.add if wanted else related.discard)(other)
        if kind == "blocks" and wanted:
            self.users[name].following.discard(other)
            self.users[other].following.discard(name)

    def erase_and_admit_again(self, name: str) -> None:
        """Other users' mutes and blocks stay, and so does privacy."""
        self.users[name] = User(private=self.users[name].private)
        for user in self.users.values():
            user.following.discard(name)
        for post in self.posts:
            post.deleted |= post.author == name
            post.likers = [liker for liker in post.likers if liker != name]
