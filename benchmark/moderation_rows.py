"""What a long queue of reports costs beside a short one."""

import contextlib
from collections.abc import Iterator

from . import require, traffic
from .deployment import Deployment
from .figures import Cost, Figure, at_most, cpu_ratio
from .notification_rows import write
from .session import Session
from .traffic import Pace

SHORT = 100


def fill_queue(feedd: Deployment, size: int) -> None:
    """Each report is on another user, and so is an item of its own."""
    reports = (
        (f"/reports?user=reporter{n // 50}", {"user": f"target{n}", "reason": "spam"})
        for n in range(size)
    )
    write(feedd, reports, Pace(clients=64, post_share=1))
    feedd.stack.sql("VACUUM ANALYZE")


def pages_of(feedd: Deployment, size: int) -> list[str]:
    """The path of every fifth page."""
    paths, seen = ["/reports?state=open"], 0
    while True:
        page = feedd.stack.get("api0", f"{paths[-1]}&limit=100", feedd.key).json()
        seen += len(page["reports"])
        if page["next"] is None:
            require(seen == size, f"the queue has {seen} items, and not {size}")
            return paths
        paths.append(f"/reports?state=open&cursor={page['next']}")


def queue(session: Session) -> Iterator[Figure]:
    def cost(feedd: Deployment, paths: list[str]) -> Cost:
        traffic.write_script(feedd.stack.folder / "posts", [])
        traffic.write_script(feedd.stack.folder / "pages", [(path, feedd.key) for path in paths])
        return feedd.send(Pace(session.size.seconds, clients=4), None, delivers=False).page_cost

    sizes = session.size.users, SHORT
    with contextlib.ExitStack() as stacks:
        sides = []
        for size in sizes:
            feedd = stacks.enter_context(session.another_feedd(f"queue-{size}", session.tenth))
            feedd.reset()
            fill_queue(feedd, size)
            sides.append((feedd, pages_of(feedd, size)))
        long, short = zip(*session.repeat(lambda _: [cost(*side) for side in sides]))
    name = f"Pages from all over a queue of {sizes[0]:,} reports ÷ of {SHORT}"
    yield cpu_ratio(name, at_most(1.2, 1), long=long, short=short)
