"""What other feeds cost beside the home feed, and a large group or thread beside a small one."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from lib import no_delay

from . import require, traffic
from .deployment import GENTLY, Deployment
from .figures import Cost, Figure, NO_TARGET, at_most, cpu_ratio
from .session import Session
from .traffic import POST, Pace
from .workload import text_of

READERS = 2000
SOURCES = 200  # topics, and as many groups
POSTS_EACH = 30
LIST_MEMBERS = 20
SCREEN = "profiles,parent,previews,liked,reposted,bookmarked,reactions,vote"

Record = dict[str, Any]


def load(feedd: Deployment, records: Iterable[Record]) -> None:
    path = feedd.stack.folder / "import"
    with path.open("w") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)
    feedd.stack.feedctl("import", "records", path)
    path.unlink()
    feedd.wait_for_delivery()
    feedd.stack.sql("VACUUM ANALYZE")


def community(feedd: Deployment, readers: range) -> Iterator[Record]:
    """Each reader has a list, and each user a name and a picture."""
    users = feedd.workload.graph.users
    for user in range(users):
        profile = {"name": f"User {user}", "picture": f"https://pictures.example/{user}.jpg"}
        yield {"type": "user", "id": user, "data": profile}
    for source in range(SOURCES):
        yield {"type": "group", "name": source}
        for n in range(source * POSTS_EACH, (source + 1) * POSTS_EACH):
            post = {"type": "post", "author": n % users, "text": text_of(n)}
            yield post | {"key": f"topic-{n}", "topics": [f"t{source}"]}
            yield post | {"key": f"group-{n}", "group": source}
    for reader in readers:
        for n in range(LIST_MEMBERS):
            member = (reader * LIST_MEMBERS + n) % min(users, SOURCES * POSTS_EACH)
            yield {"type": "list_member", "user": reader, "list": "l", "target": member}


def page_cost(feedd: Deployment, lines: list[tuple[str, str]], seconds: float) -> Cost:
    traffic.write_script(feedd.stack.folder / "posts", [])
    traffic.write_script(feedd.stack.folder / "pages", lines)
    feedd.send(GENTLY, len(lines), delivers=False)
    result = feedd.send(Pace(seconds), None, delivers=False)
    loads = result.postgres_reads
    require(loads == 0, f"{lines[0][0]} should be warm, but needed {loads} things from PostgreSQL")
    return result.page_cost


def feeds(session: Session) -> Iterator[Figure]:
    with session.another_feedd("feeds", session.tenth) as feedd:
        readers = feedd.readers[:READERS]
        feedd.reset()
        load(feedd, community(feedd, readers))
        paths = {
            "a topic": "/topics/t{}/posts",
            "a group": "/groups/{}/posts",
            "a list": "/lists/l/posts",
            "the home feed with profiles": "/feed?with=profiles",
            "the public feed": "/feed/public",
            "the home feed with all that a screen shows": f"/feed?with={SCREEN}",
        }

        def cost(path: str) -> Cost:
            lines = [(path.format(user % SOURCES), feedd.token(user)) for user in readers]
            return page_cost(feedd, lines, session.size.seconds)

        bare, *others = zip(*session.repeat(lambda _: list(map(cost, ["/feed", *paths.values()]))))
        for number, (name, costs) in enumerate(zip(paths, others)):
            target = at_most(2, 1.2) if number < 4 else NO_TARGET
            title = f"Warm page of {name} ÷ a bare home page"
            yield cpu_ratio(title, target, other=costs, bare=bare)


def groups(session: Session) -> Iterator[Figure]:
    with session.another_feedd("groups", session.tenth) as feedd:
        sizes = {"large": session.size.audience, "small": 10}
        feedd.reset()
        load(feedd, ({"type": "group", "name": name} for name in sizes))
        for name, size in sizes.items():
            load(feedd, ({"type": "membership", "user": n, "group": name} for n in range(size)))

        def cost(group: str) -> Cost:
            body = json.dumps({"text": text_of(0), "group": group})
            lines = [(f"/post?user={n % 10}", feedd.key, body) for n in range(session.scaled(5000))]
            traffic.write_script(feedd.stack.folder / "pages", [])
            traffic.write_script(feedd.stack.folder / "posts", lines)
            result = feedd.send(Pace(clients=64, post_share=1), len(lines), delivers=True)
            return result.cost(result.log.count(POST))

        large, small = zip(*session.repeat(lambda _: list(map(cost, sizes))))
        name = f"A post to a group of {sizes['large']:,} ÷ to one of 10"
        yield cpu_ratio(name, at_most(1.2, 1), large=large, small=small)


def thread_of(author: str, parents: Iterable[int]) -> Iterator[Record]:
    """Post n + 1 replies to post parents[n]."""
    yield {"type": "post", "author": author, "key": 0, "text": text_of(0)}
    for n, parent in enumerate(parents, 1):
        link = {"author": author, "key": parent}
        yield {"type": "post", "author": author, "key": n, "text": text_of(n), "reply_to": link}


def threads(session: Session) -> Iterator[Figure]:
    """In a bush, each post has ten replies. The second page of each thread is measured."""
    with session.another_feedd("threads", session.tenth) as feedd:
        many = session.scaled(100_000)
        shapes = {
            "large": [n // 10 for n in range(many)],
            "small": [n // 10 for n in range(100)],
            "deep": list(range(1000)),
            "shallow": list(range(100)),
        }
        feedd.reset()
        for author, parents in shapes.items():
            load(feedd, thread_of(author, parents))

        def cost(author: str) -> Cost:
            path = f"/users/{author}/posts/0/thread"
            url = f"http://127.0.0.1:{feedd.stack.port('api0')}"
            with no_delay.client(base_url=url, headers={"authorization": feedd.key}) as client:
                cursor = client.get(path).json()["next"]
            lines = [(f"{path}?cursor={cursor}", feedd.token(0))] * session.scaled(1000)
            traffic.write_script(feedd.stack.folder / "posts", [])
            traffic.write_script(feedd.stack.folder / "pages", lines)
            return feedd.send(Pace(clients=4), len(lines), delivers=False).page_cost

        large, small, deep, shallow = zip(*session.repeat(lambda _: list(map(cost, shapes))))
        alike = at_most(2, 1)
        name = "A page of a thread"
        yield cpu_ratio(f"{name} of {many:,} replies ÷ of 100", alike, large=large, small=small)
        yield cpu_ratio(f"{name} 1,000 deep ÷ 100 deep", alike, deep=deep, shallow=shallow)
        yield cpu_ratio(f"{name} 1,000 deep ÷ of 100, 2 deep", alike, deep=deep, small=small)
