"""How cost grows with the size of a request, and what it takes to refuse one past a limit."""

import contextlib
import itertools
import json
import resource
import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import httpx
import jwt
from lib import no_delay

from . import require
from .figures import Cost, Figure, at_most, cpu_ratio, typical
from .session import Session
from .stack import Stack

KIB, MIB = 1 << 10, 1 << 20
SPARE_MEMORY = 32 * MIB
MUTES = 100, 1000


class Api:
    """One request at a time, with the server key unless a token is given."""

    def __init__(self, stack: Stack, http: httpx.Client) -> None:
        self.stack, self.http = stack, http
        self.auth = stack.settings()["auth"]
        self.numbers = itertools.count()

    def send(self, method: str, path: str, token: str = "", **options: Any) -> httpx.Response:
        url = f"http://127.0.0.1:{self.stack.port('api0')}{path}"
        headers = {"Authorization": f"Bearer {token or self.auth['server_keys']}"}
        return self.http.request(method, url, headers=headers, **options)

    def post(self, **fields: object) -> httpx.Response:
        return self.send("POST", "/post?user=author", json=fields)

    def by_ids(self, ids: list[str]) -> httpx.Response:
        return self.send("GET", "/posts?ids=" + ",".join(ids))

    def relationships(self, count: int) -> httpx.Response:
        ids = "".join(f"&id={number}" for number in range(count))
        return self.send("GET", f"/relationships?user=author{ids}")

    def with_new_token(self, size: int) -> httpx.Response:
        claims = {"sub": "nobody", "exp": 2**32, "jti": f"{next(self.numbers):0{size * 3 // 4}}"}
        return self.send("GET", "/feed", jwt.encode(claims, self.auth["jwt_secrets"]))

    def page(self, user: str, limit: int = 20) -> httpx.Response:
        response = self.send("GET", f"/feed?user={user}&limit={limit}")
        require(len(response.json().get("posts", [])) == limit, f"{user} got {response.text:.200}")
        return response

    def cold_page(self, user: str) -> httpx.Response:
        self.stack.redis().flushall()
        return self.page(user)

    def follow_again(self, user: str) -> httpx.Response:
        self.send("DELETE", f"/following/0?user={user}")
        return self.send("PUT", f"/following/0?user={user}")


class Growth(NamedTuple):
    name: str
    sizes: tuple[int, ...]  # a usual one, ten times that, and perhaps one at the limit
    send: Callable[[int], httpx.Response]
    requests: int = 100


def nested(depth: int) -> dict[str, Any]:
    return {"a": nested(depth - 1) if depth > 1 else 1}


def load(api: Api, follows: tuple[int, ...]) -> None:
    """`followsN` follows N authors with a post each. `mutesN` mutes N others."""
    readers = {f"follows{count}": count for count in follows}
    readers |= {f"mutes{count}": follows[0] for count in MUTES}
    path = api.stack.folder / "import"
    path.write_text("".join(f"{n} {a}\n" for n, count in readers.items() for a in range(count)))
    api.stack.feedctl("import", "follows", path)
    posts = (json.dumps({"author": author, "text": "x" * 240}) for author in range(follows[-1]))
    path.write_text("\n".join(posts))
    api.stack.feedctl("import", "posts", path)
    for count in MUTES:
        for other in range(count):
            muted = api.send("PUT", f"/mutes/other{other}?user=mutes{count}")
            require(muted.is_success, muted.text)
    api.stack.sql("VACUUM ANALYZE")


def growths(api: Api, follows: tuple[int, ...]) -> list[Growth]:
    reader = f"follows{follows[-1]}"
    ids = [post["id"] for post in api.page(reader, 100).json()["posts"]]
    return [
        Growth("Post, by bytes of text", (280, 2800, 16 * KIB), lambda n: api.post(text="x" * n)),
        Growth(
            "Post, by members of data",
            (10, 100, 1500),
            lambda n: api.post(data=dict.fromkeys(map(str, range(n)), 0.1)),
        ),
        Growth("Post, by depth of data", (3, 30), lambda n: api.post(data=nested(n))),
        Growth("Page, by limit", (10, 100), lambda n: api.page(f"follows{follows[1]}", n)),
        Growth("GET /posts, by ids", (10, 100), lambda n: api.by_ids(ids[:n])),
        Growth("GET /relationships, by ids", (10, 100), api.relationships),
        Growth("A new JWT, by bytes", (300, 3000, 8000), api.with_new_token),
        Growth("Warm page, by follows", follows, lambda n: api.page(f"follows{n}")),
        Growth("Cold page, by follows", follows, lambda n: api.cold_page(f"follows{n}"), 10),
        Growth("Cold page, by mutes", MUTES, lambda n: api.cold_page(f"mutes{n}"), 10),
        Growth("Following again, by follows", follows, lambda n: api.follow_again(f"follows{n}")),
    ]


def measure_growth(session: Session, stack: Stack, growth: Growth) -> Figure:
    def measure(size: int) -> Cost:
        count, start = session.scaled(growth.requests), time.monotonic()
        with stack.counting_cpu() as cpu:
            for _ in range(count):
                response = growth.send(size)
                require(response.is_success, f"{growth.name}, at {size}: {response.text}")
        return Cost(cpu, count, time.monotonic() - start)

    for size in growth.sizes:
        growth.send(size)  # fills the caches
    usual, tenfold, *largest = zip(*session.repeat(lambda _: list(map(measure, growth.sizes))))
    name = f"{growth.name}: {growth.sizes[1]:,} ÷ {growth.sizes[0]:,}"
    figure = cpu_ratio(name, at_most(10), tenfold=tenfold, usual=usual)
    for costs in largest:
        figure.basis += f"; {typical(c.microseconds for c in costs)} µs at {growth.sizes[2]:,}"
    return figure


def excesses(api: Api, most_follows: int) -> dict[str, tuple[int, Callable[[], httpx.Response]]]:
    """Each with the status that it must get."""
    deep = '{"data":{"a":' + "[" * 60_000
    return {
        "text": (413, lambda: api.post(text="x" * 60_000)),
        "data": (413, lambda: api.post(data={"a": [0.1] * 12_000})),
        "depth": (400, lambda: api.send("POST", "/post?user=a", content=deep)),
        "body": (413, lambda: api.post(text="x" * 640 * KIB)),
        "URL": (400, lambda: api.send("GET", "/feed?user=" + "x" * 60_000)),
        "user id": (400, lambda: api.send("GET", "/feed?user=" + "x" * 1280)),
        "ids": (400, lambda: api.by_ids(["1"] * 1000)),
        "parameters": (400, lambda: api.relationships(1000)),
        "JWT": (401, lambda: api.with_new_token(80 * KIB)),
        "follows": (422, lambda: api.send("PUT", f"/following/new?user=follows{most_follows}")),
    }


def measure_refusals(session: Session, api: Api, most_follows: int) -> Iterator[Figure]:
    """In a new process, which ends if it asks for much more memory than it started with."""

    def milliseconds(name: str) -> float:
        status, send = cases[name]
        answers = [send() for _ in range(session.scaled(20))]
        require({a.status_code for a in answers} == {status}, f"{name}: {answers[-1].text:.200}")
        return statistics.median(answer.elapsed.total_seconds() for answer in answers) * 1000

    stack, cases = api.stack, excesses(api, most_follows)
    stack.tool("stop", "api0")
    stack.tool("start", "api0")
    cap = int(stack.megabytes("api0", "VmData") * MIB) + SPARE_MEMORY
    resource.prlimit(stack.pid("api0"), resource.RLIMIT_DATA, (cap, cap))
    before = stack.megabytes("api0", "VmRSS")
    rounds = session.repeat(lambda _: {name: milliseconds(name) for name in cases})
    slowest = max(cases, key=rounds[-1].__getitem__)
    times = [max(each.values()) for each in rounds]
    basis = f"{slowest}, of {len(cases)} kinds"
    yield Figure("Slowest refusal past a limit", " ms", times, at_most(100), basis, {"ms": rounds})
    gained = stack.megabytes("api0", "VmHWM") - before
    yield Figure("Memory that those refusals took", " MB", [gained], at_most(SPARE_MEMORY / MIB))


def limits(session: Session) -> Iterator[Figure]:
    usual = max(session.scaled(500), 20)
    follows = usual, 10 * usual, session.scaled(100_000)
    stack = session.new_stack("limits")
    with contextlib.ExitStack() as exits:
        exits.callback(stack.down)
        stack.up({"limits.follows": follows[-1], "limits.user_rate": 0})
        api = Api(stack, exits.enter_context(no_delay.client(timeout=60)))
        load(api, follows)
        for growth in growths(api, follows):
            yield measure_growth(session, stack, growth)
        yield from measure_refusals(session, api, follows[-1])
