"""App traffic on feedd, and the checks of its answers."""

import json
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from . import require, traffic
from .deployment import GENTLY, Deployment, Round
from .model import LIVE_TEXT, NO_BOUND, Post, Read, served_post
from .traffic import FURTHER_PAGE, LIKE, PAGE, POST, REPLY, REPOST, Answer, Load, Pace
from .visits import HABITS, SHARES, Served
from .window import Window, measure_window

FIRST_PAGE = "/feed?with=liked,reposted"
SCOPE = "read post react"
THINK_US = 10_000  # so that each request wakes the servers by itself, as a person's would
DEPTH_MAX = 1000
WARM_DEPTH = 5  # 99% of the pages are no deeper
AUTHORS = 20_000
CHECKED_VISITS = 50  # in a second
CHECKED_LIKES = 20  # in a round


class FeeddVisits:
    def __init__(self, feedd: Deployment) -> None:
        self.feedd = feedd
        self._readers = [(FIRST_PAGE, feedd.token(user, SCOPE)) for user in feedd.readers]
        self._authors: list[int] = []

    def warm(self) -> None:
        """Every reader has been here before, and has scrolled."""
        self.feedd.warm()
        self._write_scripts(0)
        for depth in WARM_DEPTH, 1:
            habits = {"scroll": 1, "depth": depth}
            pace = Pace(clients=GENTLY.clients, sample=GENTLY.sample, visits=habits)
            self._check(self.feedd.send(pace, len(self._readers), delivers=False))

    def serve(self, rate: float, seconds: float, seed: int, rest_us: int = 0) -> Served:
        """At so many pages a second."""

        def measure(load: Load) -> None:
            time.sleep(min(seconds / 3, 1))
            log = stack.folder / "records"
            windows.append(measure_window(stack, load, log, seconds, time.monotonic))

        stack, windows = self.feedd.stack, list[Window]()
        self._write_scripts(seed)
        pace = Pace(
            rate=rate * SHARES[PAGE],
            rest_us=rest_us,
            may_refuse=True,
            may_time_out=True,
            sample=max(round(rate * SHARES[PAGE] / CHECKED_VISITS), 1),
            visits={**HABITS, "depth": DEPTH_MAX, "think_us": THINK_US, "seed": seed},
            until=measure,
        )
        result = self.feedd.send(pace, None, delivers=True)
        log = result.log
        backlog = log.start + result.seconds - log.end
        served = Served(rate, windows[0], np.concatenate([log.records, log.refusals]), backlog)
        self._check(result)
        if not len(log.refusals):  # a refusal ends its visit
            served.check_mix()
        return served

    def _write_scripts(self, seed: int) -> None:
        feedd, body = self.feedd, json.dumps({"text": LIVE_TEXT})
        self._authors = feedd.workload.authors(AUTHORS, seed)
        posts = ((f"/post?user={author}", feedd.key, body) for author in self._authors)
        traffic.write_script(feedd.stack.folder / "posts", posts)
        traffic.write_script(feedd.stack.folder / "pages", self._readers)

    def _new_posts(self, answers: list[Answer]) -> Iterator[Post]:
        for answer in answers:
            if answer.kind in (POST, REPLY, REPOST):
                body = json.loads(answer.body)
                post = served_post(body)
                author = self._authors[answer.line] if answer.kind == POST else answer.line
                require(
                    post.author == author
                    and ("reply_to" in body) == (answer.kind == REPLY)
                    and ("repost_of" in body) == (answer.kind == REPOST),
                    f"a write was answered with the wrong post: {answer.body}",
                )
                if answer.status == 201:  # a second repost of one post gets 200
                    yield post

    def _check(self, result: Round) -> None:
        """The sampled visits are held against the model, page by page."""
        feedd, answers = self.feedd, result.log.answers
        require(not result.counters["partial_pages_total"], "some pages were partial")
        new = list(self._new_posts(answers))
        if np.isin(result.log.refusals["kind"], [POST, REPLY, REPOST]).any():
            new = feedd.unknown_posts()  # a write that got a 503 may have taken effect
        feedd.model.add_live(new)
        settling = {post.key for post in new}
        before, seen, given = NO_BOUND, list[Any](), list[int]()
        for answer in answers:
            if answer.kind in (PAGE, FURTHER_PAGE):
                read = Read(answer.line, before=before if answer.kind == FURTHER_PAGE else NO_BOUND)
                given = given if read.before != NO_BOUND else []
                feedd.model.check(read, answer.body, settling, given)
                page = json.loads(answer.body)
                seen = page["posts"]
                before = served_post(seen[-1]).key if page["next"] else NO_BOUND
                has_own = all("liked" in post and "reposted" in post for post in seen)
                require(has_own, "a page lacks its reader's own likes and reposts")
            elif answer.kind == LIKE:
                is_seen = any(post["id"] == answer.body.strip() for post in seen)
                require(is_seen, "a like was of no post on its page")
        for like in [answer for answer in answers if answer.kind == LIKE][:CHECKED_LIKES]:
            path = f"/post/{like.body.strip()}?with=liked"
            post = feedd.stack.get("api0", path, feedd.token(like.line, SCOPE)).json()
            require(post["liked"], f"user {like.line}'s like of {post['id']} is lost")
        if new:
            feedd.stack.feedctl("drain")
