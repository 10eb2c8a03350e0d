"""Two users beside those of a History: one listens to a stream, and one is erased."""

import contextlib
import itertools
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
