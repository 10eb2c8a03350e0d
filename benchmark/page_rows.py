"""What a page costs."""

import json
import random
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from lib import no_delay

from . import require
from .deployment import GENTLY, Deployment
from .figures import Cost, Figure, at_least, at_most, cpu_figure, cpu_ratio, NO_TARGET, typical
from .model import Read, served_post
from .session import PAGES_PER_POST, Session
from .stack import run
from .textbook import Textbook
from .traffic import Pace
from .workload import TEXT_SIZE, celebrity_workload

DEEP = 100  # posts after the first page; a new timeline ends before that
COLD_PAGES = 1500


def warm_pages(feedd: Deployment, seconds: float, users: Iterable[int] | None = None) -> Cost:
    result = feedd.run(feedd.pages(users), pace=Pace(seconds))
    loads = result.postgres_reads
    require(loads == 0, f"pages that should be warm needed {loads} things from PostgreSQL")
    return result.page_cost


def warm(session: Session) -> Iterator[Figure]:
    feedd = session.feedd
    feedd.warm()
    origins = feedd.origins(feedd.readers[:100])
    has_celebrity = feedd.workload.graph.follower_counts.max() >= feedd.workload.threshold
    require(origins["pulled"] or not has_celebrity, "no page merges a pulled post")
    sql, ours = session.against_sql_pages(lambda _: warm_pages(feedd, session.size.seconds))
    figure = cpu_ratio("Warm page: SQL join's CPU ÷ ours", at_least(20, 40), sql=sql, feedd=ours)
    figure.details |= {"sql_form": session.sql.form, "origins": origins}
    yield figure


def h2load_pages(session: Session, users: Iterable[object], encoding: str) -> tuple[Cost, float]:
    """Also gives a page's bytes. h2load's headers never change, so it uses the server key."""
    feedd, stack = session.feedd, session.feedd.stack
    uris = stack.folder / "uris"
    start = f"http://127.0.0.1:{stack.port('api0')}/feed?user="
    uris.write_text("".join(f"{start}{user}\n" for user in users))
    count = max(session.scaled(50_000 * round(session.size.seconds)), 256)
    options = ["-n", count, "-c", 16, "-m", 16, "-H", f"authorization: {feedd.key}", "-i", uris]
    with stack.counting_cpu() as cpu:
        output = run("h2load", *options, "-H", f"accept-encoding: {encoding}")
    require(f"status codes: {count} 2xx" in output, f"some requests failed:\n{output}")
    rate = float(re.findall(r"([\d.]+) req/s", output)[0])
    size = int(re.findall(r"\((\d+)\) data", output)[0])
    return Cost(cpu, count, count / rate), size / count


def h2load(session: Session) -> Iterator[Figure]:
    session.feedd.warm()
    cost, _ = h2load_pages(session, (read.user for read in session.feedd.pages()), "identity")
    yield cpu_figure("Warm page under h2load: CPU", [cost])


def post_prose(feedd: Deployment, users: list[str]) -> None:
    """Fills a page for each from the docs. The workload's own text would shrink to nothing."""
    pages = sorted((Path(__file__).parents[1] / "docs").glob("*.md"))
    prose = " ".join(word for page in pages for word in page.read_text().split())
    starts = random.Random(0)
    url = f"http://127.0.0.1:{feedd.stack.port('api0')}"
    with no_delay.client(base_url=url, headers={"authorization": feedd.key}) as client:
        for user in users * 20:
            text = prose[starts.randrange(len(prose) - TEXT_SIZE) :][:TEXT_SIZE]
            client.post("/post", params={"user": user}, json={"text": text}).raise_for_status()
        for user in users:
            client.get("/feed", params={"user": user}).raise_for_status()
    feedd.wait_for_delivery()


def gzip(session: Session) -> Iterator[Figure]:
    users = [f"prose{number}" for number in range(50)]
    session.feedd.reset()
    post_prose(session.feedd, users)
    pairs = session.repeat(
        lambda _: [h2load_pages(session, users, each) for each in ("gzip", "identity")]
    )
    (packed, packed_sizes), (plain, plain_sizes) = (zip(*side) for side in zip(*pairs))
    require(max(packed_sizes) < min(plain_sizes), "the pages were not compressed")
    ratios = [a / b for a, b in zip(packed_sizes, plain_sizes)]
    basis = f"{typical(packed_sizes)} ÷ {typical(plain_sizes)} bytes"
    yield Figure("Warm page: bytes with gzip ÷ without", "×", ratios, basis=basis)
    yield cpu_ratio("Warm page: CPU with gzip ÷ without", NO_TARGET, gzip=packed, plain=plain)


def textbook(session: Session) -> Iterator[Figure]:
    feedd, seconds = session.feedd, session.size.seconds * 2 / 3
    feedd.warm()
    baseline = Textbook(session.baseline_stack)
    baseline.load_pages(
        feedd.model, feedd.readers[: session.scaled(5000)], feedd.workload.threshold
    )
    theirs, ours = session.alternate(
        lambda: baseline.pages(seconds), lambda _: warm_pages(feedd, seconds)
    )
    name = "Warm page: Redis's CPU alone with sorted sets and `MGET` ÷ ours"
    yield cpu_ratio(name, NO_TARGET, textbook=theirs, feedd=ours)


def mixed(session: Session) -> Iterator[Figure]:
    sql, feedd, seconds = session.sql, session.feedd, session.size.seconds
    pace = Pace(seconds, post_share=1 / (PAGES_PER_POST + 1))
    sql.reset()
    feedd.warm()
    theirs, ours = session.alternate(
        lambda: sql.pages_among_posts(seconds, PAGES_PER_POST),
        lambda n: feedd.run(feedd.pages(), feedd.workload.authors(20_000, n), pace=pace).page_cost,
    )
    name = f"The same with a post for every {PAGES_PER_POST} pages, all CPU counted"
    yield cpu_ratio(name, at_least(8, 20), sql=theirs, feedd=ours)


def processes(session: Session) -> Iterator[Figure]:
    feedd, seconds = session.feedd, session.size.seconds * 2 / 3
    feedd.warm()
    one = session.repeat(lambda _: warm_pages(feedd, seconds))
    feedd.set_apis(4)
    for api in feedd.stack.names("api")[1:]:
        feedd.read_all(api)
    four = session.repeat(lambda _: warm_pages(feedd, seconds))
    yield cpu_ratio("Warm page: four API processes ÷ one", at_most(None, 1.2), four=four, one=one)


def strangers(session: Session, number: int) -> range:
    """For each round, other users who have never read."""
    workload, rounds = session.workload, session.size.rounds
    idle = range(workload.readers, workload.graph.users)
    return idle[number :: rounds + 1][: session.scaled(COLD_PAGES)]


def cold(session: Session) -> Iterator[Figure]:
    """Rebuilds share authors' histories, so the first ones of a process are reported apart."""

    def measure(number: int) -> Cost:
        reads = feedd.pages(strangers(session, number))
        result = feedd.run(reads, pace=GENTLY)
        require(result.counters["rebuilds_total"] == len(reads), "not every page was a rebuild")
        return result.page_cost

    def measure_first(number: int) -> Cost:
        feedd.reset()
        feedd.warm()
        return measure(number)

    feedd = session.feedd
    feedd.warm()
    sql, first = session.against_sql_pages(measure_first)
    feedd.reset()
    feedd.warm()
    sql_again, ours = session.against_sql_pages(measure)
    yield cpu_ratio("Cold page: our CPU ÷ SQL join's", at_most(1.5, 1), feedd=ours, sql=sql_again)
    name = f"The same for a process's first {session.scaled(COLD_PAGES):,} rebuilds"
    yield cpu_ratio(name, NO_TARGET, feedd=first, sql=sql)


def following_pages(feedd: Deployment, reads: list[Read], limit: int) -> list[Read]:
    """Sends the reads, and gives the page after each, where the feed has one."""
    result = []
    for answer in feedd.run(reads, pace=Pace(clients=GENTLY.clients, sample=1)).log.answers:
        page = json.loads(answer.body)
        if page["next"] is not None:
            path = f"/feed?limit={limit}&cursor={page['next']}"
            last = served_post(page["posts"][-1])
            result.append(Read(reads[answer.line].user, path, limit, before=last.key))
    return result


def floor(session: Session) -> Iterator[Figure]:
    def measure(number: int) -> Cost:
        users = strangers(session, number)
        first = feedd.pages(users[: len(users) * 2 // 3 + 1])
        reads = following_pages(feedd, following_pages(feedd, first, DEEP), first[0].limit)
        require(reads, f"no feed has over {DEEP} posts")
        feedd.flush_timelines()  # and with them what the process has read ahead
        feedd.run(first, pace=GENTLY)
        result = feedd.run(reads, pace=GENTLY)
        require(result.counters["rebuilds_total"] == 0, "some pages were rebuilds too")
        require(result.counters["index_reads_total"] >= len(reads), "not all were below the floor")
        return result.page_cost

    feedd = session.feedd
    feedd.warm()
    sql, ours = session.against_sql_pages(measure)
    feedd.reset()
    yield cpu_ratio(
        "Page below the floor: our CPU ÷ SQL join's", at_most(3, 1), feedd=ours, sql=sql
    )


def scale(session: Session) -> Iterator[Figure]:
    feedd, workload, seconds = session.feedd, session.tenth, session.size.seconds * 2 / 3
    feedd.warm()
    with session.another_feedd("tenth", workload) as small:
        small.warm()
        pairs = session.repeat(
            lambda _: [warm_pages(each, seconds, small.readers) for each in (feedd, small)]
        )
    whole, tenth = zip(*pairs)
    name = f"Warm page: this workload ÷ a tenth of it, with {workload.readers:,} readers in both"
    yield cpu_ratio(name, at_most(1.5, 1.1), whole=whole, tenth=tenth)


def celebrities(session: Session) -> Iterator[Figure]:
    readers, seconds = session.scaled(100), session.size.seconds * 2 / 3
    groups = range(readers), range(readers, 2 * readers)
    with session.another_feedd("celebrities", celebrity_workload(1000, 10, readers)) as feedd:
        feedd.warm()
        origins = feedd.origins(group[0] for group in groups)
        require(set(origins) == {"pulled"}, f"not every post is pulled: {origins}")
        pairs = session.repeat(lambda _: [warm_pages(feedd, seconds, group) for group in groups])
    many, few = zip(*pairs)
    name = "Warm page: a reader of 1,000 celebrities ÷ a reader of 10"
    yield cpu_ratio(name, at_most(10, 3), many=many, few=few)
