"""What notifications cost: under app traffic, for a badge, and for a celebrity."""

import contextlib
import itertools
import json
import statistics
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

from . import require, traffic
from .app_rows import TARGETS, seed_of
from .deployment import Deployment, Round
from .feed_rows import READERS, page_cost
from .feedd_visits import FeeddVisits
from .figures import NO_TARGET, Cost, Figure, at_most, cpu_ratio, number
from .like_rows import CROWD
from .session import Session
from .traffic import POST, Pace

GROUPS = 5  # unseen, for each reader: three posts with three likes, a day's follows, and a mention


@contextlib.contextmanager
def notifying(feedd: Deployment) -> Iterator[Deployment]:
    feedd.stack.up({"notifications.enabled": "true"})
    try:
        yield feedd
    finally:
        feedd.stack.up({"notifications.enabled": "false"})
        feedd.stack.sql("TRUNCATE feedd.notices, feedd.pending_notifications")


def write(
    feedd: Deployment, requests: Iterable[tuple[str, object]], pace: Pace, delivers: bool = False
) -> Round:
    lines = [(path, feedd.key, json.dumps(body)) for path, body in requests]
    traffic.write_script(feedd.stack.folder / "pages", [])
    traffic.write_script(feedd.stack.folder / "posts", lines)
    return feedd.send(pace, len(lines), delivers=delivers)


def app_traffic(session: Session) -> Iterator[Figure]:
    """The same visits on two stacks, which take turns."""
    rate, seconds = min(TARGETS), session.size.seconds
    with contextlib.ExitStack() as stacks:
        on, off = (
            stacks.enter_context(session.another_feedd(name, session.tenth))
            for name in ("notifying", "silent")
        )
        sides = [FeeddVisits(stacks.enter_context(notifying(on))), FeeddVisits(off)]
        for side in sides:
            side.warm()
            side.serve(rate, seconds, 1)
        pairs = session.repeat(
            lambda n: [side.serve(rate, seconds, seed_of(rate, 800 + n)).cost for side in sides]
        )
        require(on.stack.counters()["notifications_total"], "nobody was notified")
    above, below = zip(*pairs)
    name = f"App traffic at {rate:,} pages a second: with notifications ÷ without"
    yield cpu_ratio(name, at_most(1.3, 1.1), notifying=above, silent=below)


def notify_readers(feedd: Deployment, readers: range) -> None:
    """Those who act are not among the readers."""
    pace, tag = Pace(clients=64, post_share=1), f"bell-{time.time_ns()}"
    own = list(itertools.product(readers, range(3)))
    posts: list[tuple[str, object]] = []
    posts += [(f"/post?user={user}", {"text": "own", "key": f"{tag}-{n}"}) for user, n in own]
    posts += [(f"/post?user=fan{user}-0", {"text": "hi", "mentions": [user]}) for user in readers]
    write(feedd, posts, pace)
    paths = [f"/following/{user}?user=fan{user}-{n}" for user, n in own]
    for fan in range(3):
        paths += [f"/users/{user}/posts/{tag}-{n}/like?user=fan{user}-{fan}" for user, n in own]
    write(feedd, ((path, {}) for path in paths), pace)
    feedd.stack.feedctl("drain")


def badge(session: Session) -> Iterator[Figure]:
    def cost(path: str, users: range) -> Cost:
        return page_cost(feedd, [(path, feedd.token(user)) for user in users], session.size.seconds)

    with session.another_feedd("badges", session.tenth) as feedd, notifying(feedd):
        readers, count = feedd.readers[:READERS], "/notifications/count"
        busy, quiet = readers[::2], readers[1::2]
        feedd.reset()
        notify_readers(feedd, busy)
        unseen = feedd.stack.get("api0", count, feedd.token(busy[0])).json()["unseen"]
        require(unseen >= GROUPS, f"a badge shows {unseen}")
        rounds = session.repeat(
            lambda _: (cost(count, busy), cost(count, quiet), cost("/feed", busy))
        )
    some, none, bare = zip(*rounds)
    name = "Warm badge of {} unseen ÷ a bare home page"
    yield cpu_ratio(name.format(GROUPS), at_most(1, 0.5), badge=some, bare=bare)
    yield cpu_ratio(name.format(0), at_most(1, 0.5), badge=none, bare=bare)


def celebrity(session: Session) -> Iterator[Figure]:
    """While a crowd likes or follows, a bystander is mentioned again and again."""

    def bell_of(user: str) -> list[dict[str, int]]:
        return list(get(f"/notifications?user={user}")["notifications"])

    def get(path: str) -> dict[str, list[dict[str, int]]]:
        return dict(stack.get("api0", path, feedd.key).json())

    def delay_ms() -> float:
        name, start = f"bystander{time.time_ns()}", time.monotonic()
        stack.post("api0", "/post?user=friend", feedd.key, {"text": "hi", "mentions": [name]})
        while not bell_of(name):
            require(time.monotonic() < start + 60, "a bystander is not notified")
            time.sleep(0.02)
        return (time.monotonic() - start) * 1000

    def burst(what: str, star: str, path: str, clients: int) -> Iterator[Figure]:
        requests: list[tuple[str, object]] = [(f"{path}?user={user}", {}) for user in crowd]
        with ThreadPoolExecutor(1) as pool:
            sending = pool.submit(write, feedd, requests, Pace(clients=clients, post_share=1))
            delays = [delay_ms()]
            while not sending.done():
                delays.append(delay_ms())
        result = sending.result()
        stack.feedctl("drain")
        start = time.monotonic()
        counted = sum(group["count"] for group in bell_of(star))
        read_ms = (time.monotonic() - start) * 1000
        require(counted == result.log.count(POST), f"{counted} {what} are counted")
        writes = max(result.counters["notifications_total"] - len(delays), 0) / result.seconds
        basis = f"{number(counted / result.seconds)} a second; then a page takes {read_ms:.0f} ms"
        name = f"Writes a second for the recipient of {counted:,} {what}"
        yield Figure(name, "", [writes], at_most(5), basis)
        basis = f"the median; {number(idle)} ms when idle"
        name = "A bystander's notification meanwhile"
        yield Figure(name, " ms", [statistics.median(delays)], NO_TARGET, basis)

    with session.another_feedd("celebrity", session.tenth) as feedd, notifying(feedd):
        stack, crowd = feedd.stack, range(session.size.users)
        idle = statistics.median(delay_ms() for _ in range(9))
        stars = [f"star{n}-{time.time_ns()}" for n in range(2)]
        post = stack.post("api0", f"/post?user={stars[0]}", feedd.key, {"text": "hi"}).json()["id"]
        yield from burst("likes", stars[0], f"/post/{post}/like", CROWD - 1)  # and the friend
        yield from burst("follows", stars[1], f"/following/{stars[1]}", 64)
