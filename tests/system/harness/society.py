"""Who sees what among users who reply, repost, like, hide and leave, by filtering and sorting."""

from dataclasses import dataclass, field

from .client import Json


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

    def _sees_alone(self, viewer: str, post: Post | None, mutes: bool) -> bool:
        if post is None or post.deleted or post.hidden:
            return False
        muted = mutes and post.author in self.users[viewer].mutes
        return not muted and self.sees_posts_of(viewer, post.author)

    def sees(self, viewer: str, post: Post, mutes: bool = False) -> bool:
        has_content = bool(post.text) or self._sees_alone(viewer, post.repost_of, mutes)
        return has_content and self._sees_alone(viewer, post, mutes)

    def newest(self) -> list[Post]:
        return sorted((p for p in self.posts if not p.deleted), key=lambda p: -int(p.id))

    def feed(self, reader: str) -> list[Post]:
        authors = {reader} | self.users[reader].following
        return [p for p in self.newest() if p.author in authors and self.sees(reader, p, True)]

    def repost_by(self, name: str, post: Post) -> str | None:
        own = (p for p in self.newest() if p.author == name and p.repost_of is post and not p.text)
        return next((repost.id for repost in own), None)

    def render(self, viewer: str, post: Post, mutes: bool = False, embed: bool = True) -> Json:
        """As with=liked,reposted gives it, less its times and data."""
        live = self.newest()
        shown: Json = {
            "id": post.id,
            "author": post.author,
            "text": post.text,
            "counts": {
                "likes": len(post.likers),
                "replies": sum(p.reply_to is post for p in live),
                "reposts": sum(p.repost_of is post for p in live),
            },
            "liked": viewer in post.likers,
            "reposted": self.repost_by(viewer, post),
        }
        if post.reply_to:
            shown["reply_to"] = post.reply_to.id
        if post.repost_of:
            shown["repost_of"] = post.repost_of.id
            if embed and self._sees_alone(viewer, post.repost_of, mutes):
                shown["original"] = self.render(viewer, post.repost_of, embed=False)
        return shown

    def relate(self, kind: str, name: str, other: str, wanted: bool) -> None:
        related: set[str] = getattr(self.users[name], kind)
        (related.add if wanted else related.discard)(other)
        if kind == "blocks" and wanted:
            self.users[name].following.discard(other)
            self.users[other].following.discard(name)

    def erase_and_admit_again(self, name: str) -> None:
        """Other users' mutes and blocks stay."""
        self.users[name] = User()
        for user in self.users.values():
            user.following.discard(name)
        for post in self.posts:
            post.deleted |= post.author == name
            post.likers = [liker for liker in post.likers if liker != name]
