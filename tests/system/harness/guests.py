"""Users beside those of a History: one listens to a stream, one is erased, two are moderated."""

import contextlib
import itertools
import random
import threading
import time

from .client import CONNECTION_ERRORS
from .events import Listener, Unavailable
from .history import NEVER, History
from .routes import find_text
from .stack import Stack, eventually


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
        assert api.show("stranger", self.post)["counts"] == {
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
