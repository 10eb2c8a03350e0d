"""Users who act at random, each on a thread of their own, and put what they see in a History."""

import base64
import itertools
import math
import random
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import httpx

from .client import CONNECTION_ERRORS, Client, Json, expect, ids
from .history import Attempt, Flag, History, Post, Read, Span
from .stack import Stack, eventually


def settled_point(newer: str) -> int:
    """The id on which a `newer` cursor rests."""
    return int.from_bytes(base64.urlsafe_b64decode(newer + "==")[1:9], "big")


@dataclass
class Write:
    """A write and its retries. If it has no response, the client has given up."""

    attempts: list[Attempt]
    response: httpx.Response | None = None

    @property
    def span(self) -> Span:
        end = math.inf if self.response is None else self.attempts[-1].span.end
        return Span(self.attempts[0].span.start, end)

    def spans(self) -> list[Span]:
        """Each attempt may take effect, and one that failed may do so at any later time."""
        return [Span(a.span.start, math.inf) if a.failed else a.span for a in self.attempts]


class Person:
    """Makes each call to one of `processes`, chosen at random."""

    def __init__(
        self, stack: Stack, history: History, name: str, processes: list[int], **options: Any
    ) -> None:
        self.history, self.name = history, name
        self.apis = {n: Client(stack.urls[n], stack.key, **options) for n in processes}
        self.random = random.Random(name)
        self.others = [user for user in history.users if user != name]
        self.live_posts: list[Post] = []
        self.serials = itertools.count()
        self.since: str | None = None

    def close(self) -> None:
        for api in self.apis.values():
            api.close()

    def _attempt(self, method: str, path: str, **options: Any) -> tuple[Attempt, Any]:
        process = self.random.choice(list(self.apis))
        start, response = time.monotonic(), None
        try:
            response = self.apis[process].request(method, path, self.name, **options)
        except CONNECTION_ERRORS:
            self.apis[process].reconnect()
        status = None if response is None else response.status_code
        attempt = Attempt(method, process, Span(start, time.monotonic()), status)
        self.history.attempts.append(attempt)
        return attempt, response

    def _write(self, method: str, path: str, **options: Any) -> Write:
        """A retry repairs what the first attempt left undone, so some writes must go without."""
        write = Write([])
        while True:
            attempt, response = self._attempt(method, path, **options)
            write.attempts.append(attempt)
            if not attempt.failed:
                write.response = response
                return write
            if self.random.random() < 0.3:
                return write
            time.sleep(0.1)

    def post(self) -> None:
        label = f"{self.name}.{next(self.serials)}"
        body = {"text": label, "data": {"label": label}}
        link = None
        if self.live_posts and self.random.random() < 0.3:
            field, count = self.random.choice([("reply_to", "replies"), ("repost_of", "reposts")])
            link = count, self.random.choice(self.live_posts[-5:]).id
            body[field] = str(link[1])
        if self.random.random() < 0.5:
            write = self._write("POST", "/post", json={**body, "key": label})
        else:
            write = self._write("POST", "/post", json=body, headers={"Idempotency-Key": label})
        post = Post(0, self.name, label, write.span, Flag.at_first(label), link=link)
        if write.response is None:
            self.history.posts_in_doubt[label] = post
            return
        found_by_key = write.response.status_code == 200 and len(write.attempts) > 1
        post.id = int(expect(write.response, 200 if found_by_key else 201)["id"])
        self.live_posts.append(post)
        self.history.posts[post.id] = post

    def edit(self) -> None:
        if self.live_posts:
            post, text = self.random.choice(self.live_posts[-5:]), f"edit {next(self.serials)}"
            write = self._write("PATCH", f"/post/{post.id}", json={"text": text})
            post.text.writes += [(span, text) for span in write.spans()]
            if write.response is not None:
                expect(write.response, 200)

    def delete(self) -> None:
        if self.live_posts:
            post = self.live_posts.pop()
            write = self._write("DELETE", f"/post/{post.id}")
            post.deleted = write.span
            if write.response is not None:
                expect(write.response, 204)
                post.deleted_at_process = write.attempts[-1].process

    def like(self) -> None:
        """A like gets 404 across a block or after a deletion. An unlike takes effect even then."""
        if posts := list(self.history.posts)[-5:]:
            post, wanted = self.random.choice(posts), self.random.random() < 0.7
            write = self._write("PUT" if wanted else "DELETE", f"/post/{post}/like")
            spans = write.spans()
            if write.attempts[-1].status != 404 and write.response is not None:
                expect(write.response, 204)
            elif write.response is not None and wanted:
                spans.pop()
            flag = self.history.likes.setdefault((self.name, post), Flag.at_first(False))
            flag.writes += [(span, wanted) for span in spans]

    def mark(self) -> None:
        if self.live_posts:
            post = self.random.choice(self.live_posts[-5:]).id
            write = self._write("PUT", "/feed/marker", json={"last_read": str(post)})
            if write.response is not None:
                last_read = int(expect(write.response, 200)["last_read"])
                assert last_read >= max(post, self.history.markers.get(self.name, 0))
                self.history.markers[self.name] = last_read

    def relate(self, kind: str, other: str, wanted: bool) -> None:
        write = self._write("PUT" if wanted else "DELETE", f"/{kind}/{other}")
        spans = write.spans()
        if (kind, wanted, write.attempts[-1].status) == ("following", True, 403):
            spans.pop()
        elif write.response is not None:
            expect(write.response, 204)
        self.history.relations[kind][self.name, other].writes += [(s, wanted) for s in spans]
        if kind == "blocks" and wanted:
            for pair in (self.name, other), (other, self.name):
                self.history.follows[pair].writes.extend([(span, False) for span in spans])

    def follow(self) -> None:
        self.relate("following", self.random.choice(self.others), self.random.random() < 0.6)

    def mute(self) -> None:
        self.relate("mutes", self.random.choice(self.others), self.random.random() < 0.2)

    def block(self) -> None:
        other = self.random.choice(self.others)
        self.relate("blocks", other, True)
        self.relate("blocks", other, False)

    def _pages(self, most: int, limit: int, since: str | None = None) -> tuple[Read, str] | None:
        """The read and its `newer`, unless a page has failed or is partial."""
        start, processes = time.monotonic(), set()
        pages: list[Json] = []
        params = {"since": since}
        while len(pages) < most and params.get("cursor", "") is not None:
            attempt, response = self._attempt("GET", "/feed", params={"limit": limit, **params})
            if attempt.failed:
                return None
            pages.append(expect(response, 200))
            if "partial" in pages[-1]:
                assert since in (None, pages[-1]["newer"]), "a partial page has advanced a poll"
                self.history.partial_pages.append(attempt)
                return None
            processes.add(attempt.process)
            params = {"cursor": pages[-1]["next"]}
        read = Read(
            self.name,
            Span(start, time.monotonic()),
            processes,
            ids=[int(post) for page in pages for post in ids(page["posts"])],
            whole=pages[-1]["next"] is None,
            above=0 if since is None else settled_point(since),
            vouched=settled_point(pages[0]["newer"]),
        )
        return read, pages[0]["newer"]

    def read(self) -> None:
        if result := self._pages(self.random.choice([1, 1, 3]), self.random.choice([5, 30])):
            self.history.reads.append(result[0])

    def poll(self) -> bool:
        if result := self._pages(1000, self.random.choice([10, 100]), self.since):
            read, self.since = result
            self.history.polls[self.name].append(read)
        return result is not None

    def arrive(self, follows: int) -> None:
        """Everyone must have arrived before anyone acts."""
        for other in self.random.sample(self.others, follows):
            self.relate("following", other, True)
        eventually(self.poll)

    def act(self) -> None:
        weights: dict[Callable[[], object], int] = {
            self.post: 12,
            self.poll: 10,
            self.follow: 5,
            self.like: 4,
            self.mark: 1,
            self.edit: 2,
            self.delete: 2,
            self.mute: 2,
            self.block: 1,
        }
        [action] = self.random.choices(list(weights), list(weights.values()))
        action()
        if action != self.poll and self.random.random() < 0.5:
            self.read()
