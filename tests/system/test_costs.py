"""What reading and idle users cost, counted in commands, queries and keys."""

import contextlib
import random
import struct

import pytest

from harness import eventually, ids
from harness.scene import Scene

DATA_TABLES = "users, relations, author_posts, post_keys, idempotency, posts, likes, counts"


def commands_during(stack, action):
    """The commands that Redis receives meanwhile, those of its scripts included."""
    redis = stack.redis()
    redis.ping()
    with stack.redis().monitor() as monitor:
        action()
        redis.echo("end")
        commands = iter(lambda: monitor.next_command()["command"], "ECHO end")
        return [command.split()[0] for command in commands]


@contextlib.contextmanager
def data_tables_locked(stack):
    """Any query for users, relations, posts or counts then waits until its request has failed."""
    with contextlib.ExitStack() as connections:
        for server in stack.pg_names:
            connection = connections.enter_context(contextlib.closing(stack.connect(server)))
            connection.cursor().execute(f"LOCK TABLE {DATA_TABLES}")
        yield


def test_a_warm_page_is_one_redis_command_and_no_query(new_stack):
    stack = new_stack()
    api = stack.api
    for fan in ["reader", "fan1", "fan2"]:
        api.follow(fan, "celebrity")
    api.follow("reader", "friend")
    api.page("reader")
    for _ in range(6):
        for author in ["friend", "celebrity", "reader"]:
            api.post(author)
    original = api.post("stranger")["id"]
    api.like("fan1", original)
    api.repost("friend", original)
    api.set_user("someone", state="suspended")
    stack.drain()
    page = api.page("reader", limit=10)["posts"]
    assert page[0]["original"]["counts"] == {"likes": 1, "replies": 0, "reposts": 1}
    assert {post["author"] for post in page} == {"friend", "celebrity", "reader"}

    def read_ten_times():
        for _ in range(10):
            assert api.page("reader", limit=10)["posts"] == page

    with data_tables_locked(stack):
        commands = commands_during(stack, read_ten_times)
    assert len([command for command in commands if command != "PING"]) == 10, commands


def test_reading_stores_nothing_in_postgresql(new_stack):
    stack = new_stack()
    for path in ["/feed", "/users/other", "/users/other/posts", "/users/other/followers", "/mutes"]:
        stack.api.page("nobody", path)
    for table in DATA_TABLES.split(", "):
        assert stack.sql_all(f"SELECT * FROM {table}") == []


def test_an_idle_user_costs_no_memory_and_comes_back_to_an_exact_feed(new_stack):
    stack = new_stack({"timeline.idle": "2s"})
    api, redis = stack.api, stack.redis()
    api.follow("idle", "author")
    api.follow("never-read", "author")
    posts = api.post_many("author", 2)
    stack.drain()
    assert redis.dbsize() == 0
    assert ids(api.page("idle")["posts"]) == posts

    def dropped_despite_deliveries():
        posts.insert(0, api.post("author")["id"])
        return redis.dbsize() == 0

    eventually(dropped_despite_deliveries)
    posts[:0] = api.post_many("author", 3)
    stack.drain()
    assert redis.dbsize() == 0
    assert api.walk("idle") == api.walk("never-read") == posts


def test_a_fan_out_writes_only_to_followers_who_read(stack, api, user):
    author, active, idle = user("author"), user("active"), user("idle")
    for follower in active, idle:
        api.follow(follower, author)
    stack.drain()

    def writes_for_a_post():
        before = stack.redis().info()["rdb_changes_since_last_save"]
        api.post(author)
        stack.drain()
        return stack.redis().info()["rdb_changes_since_last_save"] - before

    assert writes_for_a_post() == 0
    api.page(active)
    assert writes_for_a_post() == 1


def test_a_fan_out_of_many_chunks_reaches_each_timeline_once(new_stack):
    """The audience takes two rounds. Readers stand at the edges of its chunks, and in one run."""
    stack = new_stack({"fanout.threshold": "1m"}).without_fsync()
    audience, chunk = 7 * 8192 + 5, 8192
    stack.feedctl(
        "import", "follows", "-", input="".join(f"{n} 0\n" for n in range(1, audience + 1))
    )
    names = dict(stack.sql_all("SELECT number, name FROM users"))
    rows = stack.sql_all("SELECT followed, other FROM relations WHERE followed > 0")
    fans = [names[number] for _, number in sorted(rows, reverse=True)]
    readers = {*fans[:40], *fans[chunk - 1 :: chunk], *fans[chunk::chunk], fans[-1]}
    for reader in readers:
        stack.api.page(reader)

    post = stack.api.post("0")["id"]
    stack.drain()
    assert stack.metric("feedd_deliveries_total", "worker0") == audience
    assert stack.metric("feedd_timeline_writes_total", "worker0") == len(readers)
    assert len(stack.timeline_keys()) == len(readers)
    for reader in readers:
        page = stack.api.page(reader, explain="true")
        assert (ids(page["posts"]), page["explain"]["origins"]) == ([post], ["timeline"])


def test_a_large_audience_takes_what_small_ones_leave_of_a_round(new_stack):
    """An even share is 5,190 followers. Readers stand at its edge, and follow a small one too."""
    stack = new_stack({"fanout.threshold": "1m"}, pg=1, workers=0).without_fsync()
    small, audience = [f"small{n}" for n in range(100)], 8000
    follows = [f"{n} large\n" for n in range(audience)]
    follows += [f"other{n} {author}\n" for author in small for n in range(257)]
    stack.feedctl("import", "follows", "-", input="".join(follows))
    query = """SELECT fan.name FROM users AS author
               JOIN relations ON owner = author.number JOIN users AS fan ON fan.number = other
               WHERE author.name = 'large' ORDER BY followed DESC, other DESC"""
    fans = [name for name, in stack.sql_all(query)]
    readers = [fans[0], *fans[5188:5193], fans[-1]]
    for reader in readers:
        stack.api.follow(reader, small[0])
        stack.api.page(reader)

    posts = [stack.api.post(author)["id"] for author in ("large", *small)]
    eventually(lambda: not stack.sql_all("SELECT FROM outbox WHERE due_at > now()"))
    stack.up(pg=1, workers=1)  # its relay finds them all overdue, and takes them in one round
    stack.drain()
    assert stack.metric("feedd_deliveries_total", "worker0") == len(follows) + len(readers)
    assert stack.metric("feedd_timeline_writes_total", "worker0") == len(readers)
    for reader in readers:
        assert stack.api.walk(reader) == posts[1::-1]


@pytest.mark.long
def test_audiences_that_overlap_share_a_longer_round(new_stack):
    """Together they have more followers than a round's usual budget."""
    stack = new_stack({"fanout.threshold": "1m"}, pg=1, workers=0).without_fsync()
    authors, fans = [f"author{n}" for n in range(70)], range(8000)
    follows = "".join(f"{fan} {author}\n" for author in authors for fan in fans)
    stack.feedctl("import", "follows", "-", input=follows)
    readers = [str(fan) for fan in fans[::40]]
    for reader in readers:
        stack.api.page(reader)

    posts = [stack.api.post(author)["id"] for author in authors]
    eventually(lambda: not stack.sql_all("SELECT FROM outbox WHERE due_at > now()"))
    stack.up(pg=1, workers=1)
    stack.drain()
    assert stack.metric("feedd_deliveries_total", "worker0") == len(authors) * len(fans)
    assert stack.metric("feedd_timeline_writes_total", "worker0") == len(readers)
    assert stack.api.walk(readers[-1]) == posts[::-1]


def test_a_trim_finds_the_highest_id_and_leaves_room_for_the_next_ones(new_stack):
    """The ids differ only in bits that a Lua number lacks, and are over a thousand."""
    stack = new_stack({"timeline.cap": 800})
    scene = Scene(stack)
    redis, key = stack.redis(), scene.key(scene.reader)
    dropped = [1, 2**52, *random.sample(range(2**60, 2**60 + 2500), 2500)]
    redis.append(key, struct.pack(f">{len(dropped) + 811}q", *dropped, *range(1, 812)))
    post = scene.post(scene.ann)
    stack.drain()
    timeline = scene.timeline()
    assert (timeline.floor, timeline.ids) == (max(dropped), [*map(str, range(1, 812)), *post])

    trimmed = redis.memory_usage(key)
    redis.append(key, bytes(8 * (1000 - 812)))
    assert redis.memory_usage(key) == trimmed < 8500


def test_reading_keeps_a_timeline_alive(new_stack):
    stack = new_stack({"timeline.idle": "1h"})
    stack.api.page("reader")
    redis = stack.redis()
    (key,) = stack.timeline_keys()
    redis.expire(key, 600)
    stack.api.page("reader")
    assert 3000 < redis.ttl(key) <= 3600


def test_a_timeline_stays_near_its_cap(new_stack):
    stack = new_stack()
    stack.api.follow("reader", "author")
    stack.api.page("reader")
    posts = stack.api.post_many("author", 150)
    stack.drain()
    redis = stack.redis()
    (key,) = stack.timeline_keys()
    assert redis.strlen(key) < 8 * 75
    assert stack.api.walk("reader", limit=50) == posts
