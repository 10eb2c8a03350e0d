"""Makes and weighs timelines in Redis itself. It knows the layout of src/feed/timeline.h."""

import itertools
from collections.abc import Container

from . import require
from .deployment import Deployment

CAP = 800
FULL = range(CAP + CAP // 64, CAP + CAP // 10 + 1)  # the lengths from one trim to the next
NEWLY_BUILT = range(64, 65)
HEADER_SIZE, FLOOR_AT, BUILT_AT, ID_SIZE = 40, 24, 32, 8
KEYS_PER_CALL = 200
SET_ALL = "for _, key in ipairs(KEYS) do redis.call('SET', key, ARGV[1], 'EX', 86400) end"


def plant(feedd: Deployment, users: Container[int], lengths: range) -> None:
    """Gives these users a timeline, and nobody else, far sooner than reading their feeds would.

    Each has the header of a real one, its floor at the present, and only ids at that floor. That is
    a true timeline for any user: it claims nothing of the past, and gets all that is pushed later.
    """
    client = feedd.stack.redis()
    client.flushall()
    feedd.stack.feedctl("drain")
    feedd.verify([0])
    real = client.get(client.randomkey())
    client.flushall()
    built = real[BUILT_AT:HEADER_SIZE]
    rows = feedd.stack.sql("SELECT name::int8, number FROM feedd.users")
    keys = [f"feedd:{{{n & 63:02x}}}:{n % 2**64:016x}" for user, n in rows if user in users]
    for first, length in zip(range(0, len(keys), KEYS_PER_CALL), itertools.cycle(lengths)):
        batch = keys[first : first + KEYS_PER_CALL]
        client.eval(SET_ALL, len(batch), *batch, real[:FLOOR_AT] + built * (2 + length))
    require(client.dbsize() == len(keys), "the timelines do not fit in Redis")


def bytes_per_entry(feedd: Deployment) -> tuple[float, int]:
    """Over all timelines, with their keys and what the allocator adds; and the fewest entries."""
    client = feedd.stack.redis()
    keys = client.keys()
    lengths = [(client.strlen(key) - HEADER_SIZE) // ID_SIZE for key in keys]
    return sum(map(client.memory_usage, keys)) / sum(lengths), min(lengths)
