"""An upgrade from the first release to this build, under reads and writes."""

import itertools
import os
import shutil
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx

from . import ROOT, require
from .deployment import Deployment
from .figures import Figure, at_most, number
from .model import LIVE_TEXT, Post, served_post
from .session import Session, step
from .stack import Stack, run
from .traffic import Pace

RELEASE = "0.1.0"
RATE = 100  # requests a second
TURNS = ("page", "post", "page", "like", "page", "follow")
CALM_SECONDS = 1  # without a failure, which ends a stretch of them
TIMEOUT_SECONDS = 15
RECOVERY_SECONDS_MAX = 60
WAITING_MAX = 500


@dataclass
class Request:
    kind: str
    user: int
    subject: str  # the post that is liked, the user who is followed, or a post's Idempotency-Key
    due: float = 0
    ended: float = 0
    status: int = 0  # or 0 if no answer came
    answer: Any = None

    @property
    def failed(self) -> bool:
        return self.status in (0, 503) or bool(self.answer and self.answer.get("partial"))


def longest_stretch(failures: Sequence[tuple[float, float]]) -> float:
    """Each failure lasts from when it was due until it ended. Short gaps between them count too."""
    longest, start, end = 0.0, 0.0, -float("inf")
    for due, ended in sorted(failures):
        if due > end + CALM_SECONDS:
            start = due
        end = max(end, ended)
        longest = max(longest, end - start)
    return longest


class Client:
    """Unlike the load generator, it outlasts a restart of the server."""

    def __init__(self, feedd: Deployment, posts: Sequence[str]) -> None:
        self.feedd = feedd
        self.sent: list[Request] = []
        self.stop = threading.Event()
        self._posts = posts
        self.http = httpx.Client(
            base_url=f"http://127.0.0.1:{feedd.stack.port('api0')}",
            headers={"Authorization": feedd.key},
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=0),
            timeout=TIMEOUT_SECONDS,
            trust_env=False,
        )

    def _requests(self) -> Iterator[Request]:
        """Only idle users follow, which leaves the readers' feeds as the model has them."""
        workload = self.feedd.workload
        authors = itertools.cycle(workload.authors(10_000, 0))
        idle = range(workload.readers, workload.graph.users)
        for n, kind in enumerate(itertools.cycle(TURNS)):
            turn, reader = n // len(TURNS), n % workload.readers
            if kind == "post":
                yield Request(kind, next(authors), str(n))
            elif kind == "follow":
                yield Request(kind, idle[turn % len(idle)], str(reader))
            else:
                yield Request(kind, reader, self._posts[turn % len(self._posts)])

    def send(self, request: Request) -> None:
        method, path, body = {
            "page": ("GET", "/feed", None),
            "post": ("POST", "/post", {"text": LIVE_TEXT}),
            "like": ("PUT", f"/post/{request.subject}/like", None),
            "follow": ("PUT", f"/following/{request.subject}", None),
        }[request.kind]
        headers = {"Idempotency-Key": request.subject} if request.kind == "post" else {}
        try:
            response = self.http.request(
                method, path, params={"user": request.user}, json=body, headers=headers
            )
            request.answer = response.json() if response.content else None
            request.status = response.status_code
        except httpx.TransportError:
            request.status = 0
        request.ended = time.monotonic()

    def keep_sending(self) -> None:
        start = time.monotonic()
        with ThreadPoolExecutor(WAITING_MAX) as pool:
            calls = []
            for n, request in enumerate(self._requests()):
                request.due = start + n / RATE
                if self.stop.wait(request.due - time.monotonic()):
                    break
                self.sent.append(request)
                calls.append(pool.submit(self.send, request))
        for call in calls:
            call.result()

    def wait_for_calm(self) -> None:
        """Until all the requests of some second from now on have succeeded."""
        deadline = time.monotonic() + RECOVERY_SECONDS_MAX
        while True:
            first = len(self.sent)
            time.sleep(CALM_SECONDS)
            recent = self.sent[first:]
            while not all(each.ended for each in recent) and time.monotonic() < deadline:
                time.sleep(0.05)
            if recent and not any(each.failed for each in recent):
                return
            require(time.monotonic() < deadline, "requests keep failing")


def check_writes(client: Client, writes: Sequence[Request]) -> None:
    feedd = client.feedd

    def get(path: str) -> Any:
        return feedd.stack.get("api0", path, feedd.key).json()

    for write in writes:
        if write.kind == "post":
            due = Post(int(write.answer["id"]), write.user)
            is_kept = [due] == [served_post(n) for n in get(f"/posts?ids={due.key}")["posts"]]
        elif write.kind == "like":
            is_kept = get(f"/post/{write.subject}?with=liked&user={write.user}")["liked"]
        else:
            answer = get(f"/relationships?id={write.subject}&user={write.user}")
            is_kept = answer["relationships"][0]["following"]
        require(is_kept, f"an acknowledged {write.kind} by user {write.user} is lost")


def check_feeds(client: Client) -> None:
    """Every post is sent again with its key, and must then be in its followers' feeds once."""
    feedd = client.feedd
    posts = []
    for first in (request for request in client.sent if request.kind == "post"):
        again = Request(first.kind, first.user, first.subject)
        client.send(again)
        require(again.status == 201, f"a post that was sent again got {again.status}")
        require(first.failed or again.answer["id"] == first.answer["id"], "a key was forgotten")
        posts.append(Post(int(again.answer["id"]), again.user))
    feedd.model.add_live(posts)
    feedd.stack.feedctl("drain")
    watchers = feedd.watchers([post.author for post in posts], 1)
    feedd.verify({*watchers.values(), *feedd.readers[:100]})


def load_release(session: Session, stack: Stack) -> Deployment:
    feedd = Deployment(stack, session.workload, session.size.cache_mb, session.generator)
    feedd.start(session.size.postgres_mb)
    stack.up({"fanout.threshold": session.workload.threshold})
    feedd.read_all()
    feedd.run(posts=session.workload.live.tolist(), pace=Pace(clients=64))
    return feedd


def upgrade_under_load(session: Session, feedd: Deployment) -> Figure:
    stack = feedd.stack
    client = Client(feedd, [str(post.key) for post in feedd.model.live])
    with client.http, ThreadPoolExecutor(1) as pool:
        sending = pool.submit(client.keep_sending)
        try:
            client.wait_for_calm()
            start = time.monotonic()
            stack.build, stack.source = session.build, ROOT
            stack.up()
            seconds = time.monotonic() - start
            client.wait_for_calm()
        finally:
            client.stop.set()
        sending.result()

        for name in stack.names("api") + stack.names("worker"):
            is_new = os.path.samefile(f"/proc/{stack.pid(name)}/exe", stack.build / "src/app/feedd")
            require(is_new, f"{name} does not run the new build")
        failed = [each for each in client.sent if each.failed]
        served = [each for each in client.sent if not each.failed]
        for each in served:
            require(each.status < 300, f"a {each.kind} got {each.status}: {each.answer}")
        writes = [each for each in served if each.kind != "page"]
        check_writes(client, writes)
        check_feeds(client)

    slowest = max(each.ended - each.due for each in served)
    unanswered = sum(each.status == 0 for each in failed)
    return Figure(
        f"Upgrade from {RELEASE}: the longest stretch in which requests failed",
        " s",
        [longest_stretch([(each.due, each.ended) for each in failed])],
        at_most(10),
        f"{len(failed):,} of {len(client.sent):,} failed in an upgrade of {number(seconds)} s; the"
        f" slowest other took {number(slowest)} s; {len(writes):,} acknowledged writes, none lost",
        {"seconds": seconds, "failed": len(failed), "unanswered": unanswered, "slowest": slowest},
    )


def upgrade(session: Session) -> Iterator[Figure]:
    """One round, on a stack of its own, which the release's own tools/stack sets up."""
    build = Path(run(ROOT / "tools/build-release", RELEASE).strip())
    stack = session.new_stack("upgrade")

    def remove() -> None:
        stack.down()
        shutil.rmtree(stack.folder, ignore_errors=True)

    remove()  # what a run that was killed has left
    stack.build, stack.source = build, build.parent / "source"
    try:
        with step(f"loaded release {RELEASE}"):
            feedd = load_release(session, stack)
        figure = upgrade_under_load(session, feedd)
    finally:
        remove()
    yield figure
