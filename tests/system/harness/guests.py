"""Users beside those of a History: one listens to a stream, one is erased, and so on."""

import contextlib
import itertools
import random
import threading
import time
from collections.abc import Callable, Container, Iterator
from typing import Any

import httpx

from .bell import notifications
from .client import CONNECTION_ERRORS, Client, ids
from .events import Listener, Unavailable
from .history import NEVER, History
from .moderation import log
from .routes import find_text
from .stack import Stack, eventually

ID_NODES = 1024  # see src/feed/id.h


class Audience:
    """Follows everyone, and resumes its stream on the other API whenever it breaks."""

    def __init__(self, stack: Stack, history: History) -> None:
        self.stack, self.history, self.name = stack, history, f"audience-of-{history.users[0]}"
        history.guests.add(self.name)
        stack.api.follow(self.name, *history.users)
        self.last_id = stack.api.page(self.name)["newer"]
        self.heard: set[int] = set()
        self._over = threading.Event()
        self._thread = threading.Thread(target=self._listen)
        self._thread.start()

    def _listen(self) -> None:
        for api in itertools.cycle(self.stack.apis):
            if self._over.wait(0.1):
                return
            with contextlib.suppress(*CONNECTION_ERRORS, EOFError, Unavailable):
                with Listener(api, self.name, self.last_id) as stream:
                    while not self._over.is_set():
                        if (event := stream.read()) and event.name == "post":
                            self.heard.add(int(event.post))
                        self.last_id = stream.last_id

    def assert_heard_all(self) -> int:
        live = {post.id for post in self.history.posts.values() if post.deleted == NEVER}
        eventually(lambda: live <= self.heard)
        return len(live)

    def close(self) -> None:
        self._over.set()
        self._thread.join()


class Leaver:
    """Follows everyone too, until the erasure."""

    def __init__(self, stack: Stack, history: History) -> None:
        self.stack, self.name = stack, f"leaver-of-{history.users[0]}"
        stack.api.follow(self.name, *history.users)
        for _ in range(5):
            stack.api.like(self.name, stack.api.post(self.name, f"by {self.name}")["id"])

    def leave(self, after: float) -> None:
        time.sleep(after)
        for api in itertools.islice(itertools.cycle(self.stack.apis), 600):
            with contextlib.suppress(*CONNECTION_ERRORS), api.clone() as client:
                if client.request("DELETE", f"/users/{self.name}").status_code == 202:
                    return
            time.sleep(0.1)

    def assert_gone(self) -> None:
        assert self.stack.api.profile(self.name)["state"] == "erased"
        assert find_text(self.stack, self.name) == []


class Moderation:
    """Suspends two users and hides their replies, and lifts that, while they go on reacting."""

    def __init__(self, stack: Stack, history: History) -> None:
        api, first = stack.api, history.users[0]
        self.stack, self.host = stack, f"host-of-{first}"
        self.names = [f"offender{n}-of-{first}" for n in range(2)]
        self.post = api.post(self.host)["id"]
        self.replies = [api.post(name, reply_to=self.post)["id"] for name in self.names]
        self.random = random.Random(first)

    def act(self) -> None:
        choose = self.random.choice
        name, method = choose(self.names), choose(["PUT", "PUT", "DELETE"])
        requests: list[tuple[str, str, str | None, object]] = [
            ("PATCH", f"/users/{name}", None, {"state": choose(["suspended", "active"])}),
            ("PATCH", f"/post/{choose(self.replies)}", None, {"hidden": choose([True, False])}),
            (method, f"/post/{self.post}/like", name, None),
            (method, f"/following/{self.host}", name, None),
            (method, f"/following/{name}", self.host, None),
            ("POST", "/post", name, {"text": "again", "reply_to": self.post}),
            ("POST", "/post", name, {"repost_of": choose(self.replies)}),
        ]
        method, path, user, body = choose(requests)
        with contextlib.suppress(*CONNECTION_ERRORS), choose(self.stack.apis).clone() as client:
            client.request(method, path, user, json=body)

    def assert_counts_equal_lists(self) -> None:
        api = self.stack.api
        counts = api.show("stranger", self.post)["counts"]
        assert counts.pop("reactions", {}) == {} and counts == {
            "likes": len(api.users(f"/post/{self.post}/likes", "stranger")),
            "replies": len(api.walk("stranger", f"/post/{self.post}/replies", limit=100)),
            "reposts": 0,
        }
        profile = api.profile(self.host, "stranger")
        for kind in "followers", "following":
            assert profile[kind] == len(api.users(f"/users/{self.host}/{kind}", "stranger"))
        for name in self.names:
            listed = api.get(f"/users/{name}/posts", "stranger").is_success and api.walk(
                "stranger", f"/users/{name}/posts", limit=100
            )
            assert api.profile(name)["posts"] == len(listed or [])


class Community:
    """Two users who join and leave, post in a group and a topic, react, vote and keep a list.

    Each write is repeated until it is answered. Every feed and count must then agree with them.
    """

    def __init__(self, stack: Stack, history: History) -> None:
        api, self.name = stack.api, f"community-of-{history.users[0]}"
        self.stack, self.random = stack, random.Random(self.name)
        self.members = [f"member{n}-of-{history.users[0]}" for n in range(2)]
        self.reader = f"reader-of-{history.users[0]}"
        api.make_group(self.name, *self.members)
        api.put(self.reader, f"/lists/l/members/{self.reader}")
        self.poll = api.post(self.name, poll={"options": ["a", "b"]})["id"]
        self.posts: dict[str, list[tuple[str, str]]] = {"group": [], "topics": [], "reply_to": []}
        self.chosen: dict[str, bool] = {}
        self.votes: dict[str, int] = {}
        self.unanswered: Callable[[Client], bool] | None = None

    def _post(self) -> Callable[[Client], bool]:
        author, field = self.random.choice(self.members), self.random.choice(list(self.posts))
        value = {"group": self.name, "topics": [self.name], "reply_to": self.poll}[field]
        body = {"text": "hello", "key": self.random.getrandbits(60), field: value}
        body |= {"comment": True} if field == "reply_to" else {}

        def send(api: Client) -> bool:
            answer = api.request("POST", "/post", author, json=body)
            if answer.is_success:
                self.posts[field].append((answer.json()["id"], author))
            return is_answered(answer)

        return send

    def _choose(self) -> Callable[[Client], bool]:
        path = self.random.choice(
            [
                f"/groups/{self.name}/members/{self.reader}",
                f"/topics/{self.name}/follow",
                f"/post/{self.poll}/reactions/heart",
                *(f"/lists/l/members/{member}" for member in self.members),
            ]
        )
        wanted = self.chosen[path] = not self.chosen.get(path)
        method = "PUT" if wanted else "DELETE"
        return lambda api: is_answered(api.request(method, path, self.reader))

    def _vote(self) -> Callable[[Client], bool]:
        voter, option = self.random.choice(self.members), self.random.randrange(2)
        self.votes[voter] = option
        path, body = f"/post/{self.poll}/vote", {"option": option}
        return lambda api: is_answered(api.request("PUT", path, voter, json=body))

    def _try(self) -> bool:
        chosen = self.random.choice(self.stack.apis)
        with contextlib.suppress(*CONNECTION_ERRORS), chosen.clone() as api:
            if self.unanswered is None or self.unanswered(api):
                self.unanswered = None
        return self.unanswered is None

    def act(self) -> None:
        time.sleep(0.1)
        actions = [self._post, self._choose, self._vote]
        self.unanswered = self.unanswered or self.random.choice(actions)()
        self._try()

    def finish(self) -> None:
        eventually(self._try)

    def assert_all_holds(self) -> None:
        api, name, reader = self.stack.api, self.name, self.reader

        def newest(*fields: str, by: Container[str] = self.members) -> list[str]:
            found = [id for field in fields for id, author in self.posts[field] if author in by]
            return sorted(found, key=int, reverse=True)

        # An attempt that seemed to fail may land after a later write, so the lists say what holds.
        is_member = reader in api.users(f"/groups/{name}/members")
        follows = name in api.page(reader, "/topics")["topics"]
        listed = api.users("/lists/l/members", reader)
        assert api.walk(reader, f"/groups/{name}/posts", 100) == newest("group")
        assert api.walk(reader, f"/topics/{name}/posts", 100) == newest("topics")
        assert api.walk(reader, "/lists/l/posts", 100) == newest("topics", by=listed)
        assert api.walk(reader, limit=100) == newest(*["group"] * is_member, *["topics"] * follows)
        assert api.walk(reader, f"/post/{self.poll}/replies", 100) == newest("reply_to")

        poll = api.show(reader, self.poll)
        hearts = api.users(f"/post/{self.poll}/reactions/heart")
        assert poll["counts"]["reactions"].get("heart", 0) == len(hearts)
        votes = [api.show(voter, self.poll, **{"with": "vote"})["vote"] for voter in self.votes]
        assert None not in votes and poll["poll"]["votes"] == [votes.count(0), votes.count(1)]


class Gate:
    """Holds one user's posts and releases them, while a follower of theirs polls.

    Each write is repeated until it is answered.
    """

    def __init__(self, stack: Stack, history: History) -> None:
        self.stack, self.random = stack, random.Random(history.users[0])
        self.author, self.reader = (f"{role}-of-{history.users[0]}" for role in ("held", "poller"))
        stack.api.follow(self.reader, self.author)
        self.newer = stack.api.page(self.reader)["newer"]
        self.held: list[str] = []
        self.released: list[str] = []
        self.polled: set[str] = set()
        self.steps = self._write()

    def _ask(self, method: str, path: str, user: str | None, **options: Any) -> Any:
        chosen = self.random.choice(self.stack.apis)
        with contextlib.suppress(*CONNECTION_ERRORS), chosen.clone() as api:
            answer = api.request(method, path, user, **options)
            if is_answered(answer):
                return answer.json() if answer.content else {}
        return None

    def _write(self) -> Iterator[bool]:
        """Says after each attempt whether a write is still owed."""
        for key in itertools.count():
            body = {"text": "hello", "key": key, "held": True, "mentions": [self.reader]}
            while (post := self._ask("POST", "/post", self.author, json=body)) is None:
                yield True
            self.held.append(post["id"])
            yield False
            if len(self.held) > 2:
                self.released.append(self.held.pop(0))
                while self._ask("DELETE", f"/post/{self.released[-1]}/hidden", None) is None:
                    yield True

    def _poll(self) -> bool:
        query, newer = {"since": self.newer, "limit": 2}, None
        while page := self._ask("GET", "/feed", self.reader, params=query):
            self.polled.update(ids(page["posts"]))
            assert self.polled <= set(self.released), "a held post has shown"
            newer, query = newer or page["newer"], {"cursor": page["next"]}
            if page["next"] is None:
                self.newer = newer
                return True
        return False

    def act(self) -> None:
        time.sleep(0.2)
        next(self.steps)
        self._poll()

    def finish(self) -> None:
        eventually(lambda: not next(self.steps))

    def assert_all_holds(self) -> None:
        api = self.stack.api
        assert self._poll() and self.polled == set(self.released)
        entries = log(api, about=self.author)
        assert sorted(entry["post"] for entry in entries) == self.released
        # Two servers' ids are in order only as far as their clocks agree, and faults move those.
        for node in {int(entry["id"]) % ID_NODES for entry in entries}:
            posts = [entry["post"] for entry in entries if int(entry["id"]) % ID_NODES == node]
            assert posts == sorted(posts)
        notified = [each["post"]["id"] for each in notifications(api, self.reader, 100)]
        assert sorted(notified) == self.released
        assert api.profile(self.author)["posts"] == len(self.released)


def is_answered(answer: httpx.Response) -> bool:
    assert answer.is_success or answer.status_code == 503, answer.text
    return answer.is_success
