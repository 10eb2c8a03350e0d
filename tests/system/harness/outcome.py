"""Compares a History with what the API holds, once the clients have stopped and all has drained."""

import math
import time
from collections import Counter

from .bell import badge, events, notifications
from .client import Client, Json, ids
from .history import NEVER, Flag, History, Post, Span
from .stack import Stack


def all_posts(api: Client, user: str | None, path: str) -> list[Json]:
    return [post for page in api.pages(user, path, limit=100) for post in page["posts"]]


def resolve_doubts(api: Client, history: History, quiet_since: float) -> None:
    """Learns which of the posts and deletions without an answer have taken effect."""
    stored = {
        int(post["id"]): post["data"]["label"]
        for user in history.users
        for post in all_posts(api, None, f"/users/{user}/posts")
    }
    for id, label in stored.items():
        if post := history.posts_in_doubt.pop(label, None):
            post.id, post.written = id, Span(post.written.start, quiet_since)
            history.posts[id] = post
        assert id in history.posts, f"{label} is doubled as {id}"
    for post in history.posts.values():
        if post.deleted != NEVER and post.deleted.end == math.inf:
            post.deleted = NEVER if post.id in stored else Span(post.deleted.start, quiet_since)


def related(api: Client, history: History, kind: str, user: str, now: Span) -> set[str]:
    """Where writes raced or failed, either may have won, so the list says which."""
    path = f"/users/{user}/following" if kind == "following" else f"/{kind}"
    listed = set(api.users(path, user))
    for other in set(history.users) - {user}:
        flag = history.relations[kind][user, other]
        assert (other in listed) in flag.values(now), f"{kind} of {user} and {other}: {flag}"
    return listed


def assert_counts(api: Client, history: History, live: list[Post], now: Span) -> None:
    links = Counter(post.link for post in live)
    liked = {post for _, post in history.likes}
    for user in history.users:
        for post in all_posts(api, None, f"/users/{user}/posts"):
            id = int(post["id"])
            likers = api.users(f"/post/{id}/likes", limit=100) if id in liked else []
            for name in history.users:
                flag = history.likes.get((name, id), Flag.at_first(False))
                assert (name in likers) in flag.values(now), f"{name}'s like of {id}: {flag}"
            counts = {count: links[count, id] for count in ("replies", "reposts")}
            assert post["counts"].pop("reactions", {}) == {}
            assert post["counts"] == {"likes": len(likers), **counts}, post
        marker = api.page(user, "/feed/marker")["last_read"]
        assert int(marker or 0) >= history.markers.get(user, 0)


def assert_notified(stack: Stack, user: str, followers: set[str], unwanted: set[str]) -> None:
    """Users like each other's posts and follow each other, but link only to their own posts."""
    api, badges = stack.api, {badge(each, user) for each in stack.apis}
    found = notifications(api, user, limit=100)
    assert badges == {min(len(found), 100)}
    expected = Counter(("", follower) for follower in followers - unwanted)
    for post in all_posts(api, None, f"/users/{user}/posts"):
        if post["counts"]["likes"]:
            likers = api.users(f"/post/{post['id']}/likes", limit=100)
            expected.update((post["id"], liker) for liker in set(likers) - unwanted)
    served = Counter[tuple[str, str]]()
    for each in found:
        users = api.users(f"/notifications/{each['id']}/users", user, 100)
        assert (each["users"], each["count"]) == (users[:3], len(users))
        served.update((each.get("post", {}).get("id", ""), name) for name in users)
    assert served == expected, f"{user}'s notifications"


def assert_logged_once(stack: Stack, history: History, cursor: str) -> str:
    """The log must keep post.created. Returns the cursor after these events."""
    found, cursor = events(stack.api, cursor)
    logged = Counter(int(event["data"]["id"]) for event in found)
    assert set(logged.values()) == {1}
    assert {post.id for post in history.posts.values() if post.deleted == NEVER} <= logged.keys()
    return cursor


def assert_exact(stack: Stack, history: History) -> None:
    """No write is lost or doubled, both sides of each relation agree, and every feed is exact."""
    api, now = stack.api, Span(time.monotonic(), time.monotonic())
    following = {user: related(api, history, "following", user, now) for user in history.users}
    live = [post for post in history.posts.values() if post.deleted == NEVER]
    assert_counts(stack.apis[-1], history, live, now)
    blocks = {user: related(api, history, "blocks", user, now) for user in history.users}
    for user in history.users:
        for blocked in blocks[user]:
            assert blocked not in following[user] and user not in following[blocked]
        muted = related(api, history, "mutes", user, now)
        authors = {user} | following[user] - muted
        feed = sorted((post.id for post in live if post.author in authors), reverse=True)
        for each in stack.apis:
            shown = all_posts(each, user, "/feed")
            assert ids(shown) == [str(post) for post in feed], f"{user}'s feed at {each.url}"
            for post in shown:
                assert post["text"] in history.posts[int(post["id"])].text.values(now), post

        followers = {other for other in history.users if user in following[other]}
        followers |= history.guests
        assert set(api.users(f"/users/{user}/followers")) == followers
        blockers = {other for other in history.users if user in blocks[other]}
        assert_notified(stack, user, followers, {user} | muted | blocks[user] | blockers)
        profile = api.profile(user)
        assert (profile["following"], profile["followers"], profile["posts"]) == (
            len(following[user]),
            len(followers),
            sum(post.author == user for post in live),
        )
