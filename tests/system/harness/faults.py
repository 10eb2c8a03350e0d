"""Faults, and a schedule of them that follows from a seed. Each fault ends with its part back."""

import contextlib
import itertools
import random
import re
import shutil
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import psycopg2
import redis

from .clocks import Clocks
from .crash_points import API_POINTS, WORKER_POINTS, Trap
from .disks import full_disk
from .history import Span
from .network import CLIENT, FEEDCTL, PEERS, Network
from .redis_cluster import TAGS, RedisCluster
from .stack import Stack, eventually

APIS, WORKERS, POSTGRES = ["api0", "api1"], ["worker0", "worker1"], ["pg0", "pg1"]
REDIS, NATS = ["redis0"], ["nats0"]
REDIS_NODES, NATS_NODES = [f"redis{n}" for n in range(6)], ["nats0", "nats1", "nats2"]

# A method of Injector, and the processes or links that it may be given.
Kinds = list[tuple[str, list[str]]]


WAYS_TO_BREAK = "cut", "silence", "mute", "deafen", "slow_down"
MOVE_LINKS = [("pg0", "pg1"), ("pg1", "pg0"), (FEEDCTL, "pg0"), (FEEDCTL, "pg1")]


def link_kinds(*links: Iterable[tuple[str, str]]) -> Kinds:
    targets = [f"{source}>{target} link" for source, target in itertools.chain(*links)]
    return [(way, targets) for way in WAYS_TO_BREAK]


def feedd_links(servers: list[str]) -> Iterable[tuple[str, str]]:
    return [*itertools.product(APIS + WORKERS, servers), *itertools.product([CLIENT] * 2, APIS)]


def cluster_links(nodes: list[str]) -> Iterable[tuple[str, str]]:
    """Half of them take a node from all of its peers, while feedd still reaches both sides."""
    pairs = [(source, target) for source in nodes for target in nodes if source != target]
    return [*pairs, *((source, PEERS) for source, _ in pairs)]


KINDS: Kinds = [
    *(("kill", targets) for targets in (APIS, WORKERS, POSTGRES, REDIS, NATS)),
    *(("freeze", targets) for targets in (APIS, WORKERS, POSTGRES, REDIS, NATS)),
    *(("shift_clock", targets) for targets in (APIS, WORKERS, POSTGRES, REDIS)),
    *(("stop", targets) for targets in (APIS, WORKERS, POSTGRES)),
    *(("crash", targets) for targets in (APIS, WORKERS)),
    *((kind, REDIS) for kind in ("flush", "forget_scripts", "fill", "evict", "restore_snapshot")),
    ("wipe", NATS),
    ("kill_in_commit", POSTGRES),
    *link_kinds(feedd_links(POSTGRES + REDIS + NATS)),
]

CLUSTER_KINDS: Kinds = [
    *(("kill", targets) for targets in (APIS, WORKERS, POSTGRES, REDIS_NODES, NATS_NODES)),
    *(("freeze", targets) for targets in (APIS, WORKERS, POSTGRES, REDIS_NODES, NATS_NODES)),
    *((kind, REDIS_NODES) for kind in ("flush", "forget_scripts", "fill", "fail_over")),
    ("migrate_slots", ["redis-cli"]),
    ("move_shards", ["feedctl"]),
    ("move_shards_over_a_bad_link", ["feedctl"]),
    *link_kinds(feedd_links(POSTGRES + REDIS_NODES + NATS_NODES)),
    *link_kinds(cluster_links(REDIS_NODES), 3 * [*cluster_links(NATS_NODES)]),
]

DISK_KINDS: Kinds = [("fill_disk", targets) for targets in (POSTGRES, REDIS, NATS)]

# Forward they pass the HTTP idle timeout, but stay short since ids never come back from them.
CLOCK_OFFSETS = [-3600, -5, 5, 150]


@dataclass(frozen=True)
class Fault:
    kind: str
    target: str
    delay: float  # from the start of its wave
    seconds: float
    variant: int  # chooses the crash point or the clock's offset


Wave = list[Fault]  # faults that overlap, each in a process of its own


def draw_faults(chance: random.Random, kinds: Kinds) -> Iterator[Fault]:
    """Goes through all the kinds before it repeats one. A few faults outlast every timeout."""
    while True:
        for kind, targets in chance.sample(kinds, len(kinds)):
            seconds = chance.uniform(3, 7) if chance.random() < 0.12 else chance.uniform(0.1, 1.5)
            delay, variant = chance.uniform(0.1, 0.7), chance.randrange(1000)
            yield Fault(kind, chance.choice(targets), round(delay, 2), round(seconds, 2), variant)


def schedule(seed: int, checks: int, faults_each: int, kinds: Kinds) -> list[list[Wave]]:
    """The waves before each check."""
    chance = random.Random(seed)
    faults = draw_faults(chance, kinds)
    rounds = []
    for _ in range(checks):
        waves: list[Wave] = [[]]
        for _ in range(faults_each):
            fault = next(faults)
            taken = [other.target for other in waves[-1]]
            # A slot's migration cannot go on without its nodes.
            is_alone = "redis-cli" in (fault.target, *taken) and bool(taken)
            if is_alone or fault.target in taken or len(taken) >= chance.choice([1, 3, 3, 4, 4]):
                waves.append([])
            waves[-1].append(fault)
        rounds.append(waves)
    return rounds


def within(seconds: float, condition: Callable[[], object]) -> bool:
    deadline = time.monotonic() + seconds
    while not (met := bool(condition())) and time.monotonic() < deadline:
        time.sleep(0.02)
    return met


def kill_in_commit(stack: Stack, server: str, patience: float) -> bool:
    """Kills a server, if it can when a commit is on disk but not yet answered. Says if it was."""
    stack.sql(server, "ALTER SYSTEM SET synchronous_standby_names = 'absent'")
    stack.sql(server, "SELECT pg_reload_conf()")
    waiting = "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
    caught = within(patience, lambda: stack.sql(server, waiting))
    stack.sql(server, "ALTER SYSTEM RESET synchronous_standby_names")
    stack.kill(server)
    return caught


class Injector:
    def __init__(self, stack: Stack, clocks: Clocks, kinds: Kinds, network: Network) -> None:
        self.stack, self.clocks, self.kinds, self.network = stack, clocks, kinds, network
        self.out_of_reach: dict[str, list[Span]] = defaultdict(list)
        self.done: list[str] = []

    def tally(self) -> dict[str, int]:
        return dict(sorted(Counter(self.done).items()))

    def run_all(self, waves: list[Wave]) -> None:
        for wave in waves:
            with ThreadPoolExecutor(len(wave)) as pool:
                list(pool.map(self._inject, wave))
        if self.stack.sql("pg0", "SELECT 1 FROM move"):
            eventually(lambda: not self.stack.feedctl("shard", "rebalance", check=False).returncode)

    def _inject(self, fault: Fault) -> None:
        time.sleep(fault.delay)
        if fault.target[-1].isdigit():
            self.clocks.tidy_after(self.stack.pid(fault.target))
        outcome = getattr(self, fault.kind)(fault)
        self.done.append(outcome or f"{fault.kind} {re.sub('[0-9]', '', fault.target)}")

    def _start_later(self, fault: Fault) -> None:
        time.sleep(fault.seconds)
        self.stack.start(fault.target)

    # Any process.

    def kill(self, fault: Fault) -> None:
        self.stack.kill(fault.target)
        self._start_later(fault)

    def stop(self, fault: Fault) -> None:
        self.stack.stop(fault.target)
        self._start_later(fault)

    def freeze(self, fault: Fault) -> None:
        start = time.monotonic()
        with self.stack.frozen(fault.target):
            time.sleep(fault.seconds)
        self.out_of_reach[fault.target].append(Span(start, time.monotonic()))

    def shift_clock(self, fault: Fault) -> None:
        with self.clocks.shifted(CLOCK_OFFSETS[fault.variant % len(CLOCK_OFFSETS)], fault.target):
            time.sleep(fault.seconds / 2)

    def crash(self, fault: Fault) -> str | None:
        """A process that does not pass the point in time is killed wherever it is."""
        points = API_POINTS if fault.target in APIS else WORKER_POINTS
        trap = Trap(self.stack, fault.target, points[fault.variant % len(points)])
        within(2, trap.has_killed)
        if trap.disarm():
            self.kill(fault)
            return f"kill {fault.target[:-1]}"
        self._start_later(fault)
        return None

    # Links.

    def _break_link(self, source: str, target: str, way: str, fault: Fault) -> None:
        start = time.monotonic()
        with self.network.broken(source, target, way, delay=(20 + fault.variant % 400) / 1000):
            time.sleep(fault.seconds)
        if source == CLIENT:
            self.out_of_reach[target].append(Span(start, time.monotonic()))

    def break_link(self, fault: Fault) -> None:
        source, target = fault.target.removesuffix(" link").split(">")
        self._break_link(source, target, fault.kind, fault)

    cut = silence = mute = deafen = slow_down = break_link

    # Disks.

    def fill_disk(self, fault: Fault) -> None:
        """Each kind of server may give up or end over it, so it is restarted afterwards."""
        stack, server = self.stack, fault.target
        with full_disk(stack, server):
            with contextlib.suppress(psycopg2.Error, redis.RedisError):
                if server in REDIS:
                    stack.redis(server).config_set("save", "3600 1")  # a failed save stops writes
                    stack.redis(server).bgsave()
                elif server in POSTGRES and fault.variant % 2:
                    stack.sql(server, "SELECT pg_switch_wal()")
            time.sleep(fault.seconds)
        stack.tool("kill", server)
        stack.start(server)

    # Redis.

    def flush(self, fault: Fault) -> None:
        self.stack.flush_redis(fault.target)

    def forget_scripts(self, fault: Fault) -> None:
        self.stack.redis(fault.target).script_flush()

    def fill(self, fault: Fault) -> None:
        with self.stack.redis_memory(1, "noeviction", fault.target):
            time.sleep(fault.seconds)

    def evict(self, fault: Fault) -> None:
        server = self.stack.redis()
        evicted = server.info()["evicted_keys"]
        deadline = time.monotonic() + fault.seconds
        with self.stack.redis_memory(server.info()["used_memory"] + 200_000, "allkeys-random"):
            while time.monotonic() < deadline or server.info()["evicted_keys"] == evicted:
                with contextlib.suppress(redis.ResponseError):
                    server.set(f"ballast:{time.monotonic()}", bytes(50_000), px=2000)
                time.sleep(0.02)

    def restore_snapshot(self, fault: Fault) -> None:
        self.stack.redis().save()
        time.sleep(fault.seconds)
        self.stack.kill(fault.target)
        self.stack.start(fault.target)
        (self.stack.dir / "data" / fault.target / "dump.rdb").unlink()

    def fail_over(self, fault: Fault) -> None:
        """It lasts until a replica has taken the node's place, if it is a primary."""
        with self.stack.frozen(fault.target):
            time.sleep(4)

    def migrate_slots(self, fault: Fault) -> None:
        cluster, chance = RedisCluster(self.stack), random.Random(fault.variant)
        cluster.close_open_slots()
        eventually(cluster.is_agreed)
        for tag in chance.sample(TAGS, 24):
            slot = cluster.slot_of(tag)
            source = cluster.owner_of(slot)
            target = chance.choice([name for name in cluster.primaries() if name != source])
            cluster.begin_migration(slot, source, target)
            time.sleep(fault.seconds / 24)
            cluster.end_migration(slot, source, target)

    # NATS and PostgreSQL.

    def move_shards(self, fault: Fault) -> None:
        """It may fail for another fault, and is then concluded by the next."""
        first = fault.variant % 128
        target = POSTGRES[fault.variant % 2]
        command = "shard", "move", f"{first}-{first + 127}", target
        self.stack.feedctl(*command, check=False, env=self.network.feedctl_environment)

    def move_shards_over_a_bad_link(self, fault: Fault) -> None:
        chance = random.Random(fault.variant)
        with ThreadPoolExecutor(1) as pool:
            move = pool.submit(self.move_shards, fault)
            time.sleep(chance.uniform(0, 1))
            self._break_link(*chance.choice(MOVE_LINKS), chance.choice(WAYS_TO_BREAK), fault)
        move.result()

    def wipe(self, fault: Fault) -> None:
        self.stack.kill(fault.target)
        shutil.rmtree(self.stack.dir / "data" / fault.target / "jetstream")
        self._start_later(fault)

    def kill_in_commit(self, fault: Fault) -> str | None:
        caught = kill_in_commit(self.stack, fault.target, patience=2)
        self._start_later(fault)
        return None if caught else "kill pg"
