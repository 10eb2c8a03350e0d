"""Makes and weighs timelines in Redis itself. It knows the layout of src/feed/timeline.h."""

import itertools
from collections import defaultdict
from collections.abc import Container

from . import require
from .deployment import TIMELINE_KEYS, Deployment

CAP = 800
FULL = range(CAP + CAP // 64, CAP + CAP // 4 + 1)  # the lengths from one trim to the next
NEWLY_BUILT = range(64, 65)
HEADER_SIZE, FLOOR_AT, BUILT_AT, ID_SIZE = 96, 24, 32, 8
KEYS_PER_CALL = 200
SET_ALL = "for _, key in ipairs(KEYS) do redis.call('SET', key, ARGV[1], 'EX', 86400) end"


def plant(feedd: Deployment, users: Container[int], lengths: range) -> None:
    """Gives these users a timeline, and nobody else, far sooner than reading their feeds would.

    Each has the header of a real one, its floor at the present, and only ids at that floor. That is
    a true timeline for any user: it claims nothing of the past, and gets all that is pushed later.
    """
    feedd.flush_timelines()
    feedd.stack.feedctl("drain")
    by_tag: dict[str, list[tuple[int, str]]] = defaultdict(list)
    [(namespace,)] = feedd.stack.sql("SELECT namespace FROM feedd.cluster")
    numbered = "SELECT name::int8, number FROM feedd.users WHERE name ~ '^[0-9]+$'"
    for user, number in feedd.stack.sql(numbered):
        if user in users:
            tag = f"{{{number & 63:02x}}}"
            by_tag[tag].append((user, f"feedd:{namespace:08x}:{tag}:{number % 2**64:016x}"))
    feedd.verify(members[0][0] for members in by_tag.values())
    servers = {key.decode(): server for server in feedd.redis_servers() for key in server.keys()}
    next_length = itertools.cycle(lengths)
    for members in by_tag.values():
        keys = [key for _, key in members]
        real = servers[keys[0]].get(keys[0])
        for first in range(0, len(keys), KEYS_PER_CALL):
            batch = keys[first : first + KEYS_PER_CALL]
            built, journal = real[BUILT_AT:][:ID_SIZE], real[BUILT_AT + ID_SIZE : HEADER_SIZE]
            value = real[:FLOOR_AT] + built * 2 + journal + built * next(next_length)
            servers[keys[0]].eval(SET_ALL, len(batch), *batch, value)
    planted = sum(map(len, by_tag.values()))
    require(feedd.count_timelines() == planted, "the timelines do not fit in Redis")


def bytes_per_entry(feedd: Deployment) -> tuple[float, int]:
    """Over all timelines, with their keys and what the allocator adds; and the fewest entries."""
    client = feedd.stack.redis()
    keys = client.keys(TIMELINE_KEYS)
    lengths = [(client.strlen(key) - HEADER_SIZE) // ID_SIZE for key in keys]
    return sum(map(client.memory_usage, keys)) / sum(lengths), min(lengths)
