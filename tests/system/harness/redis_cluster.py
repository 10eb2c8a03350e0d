"""What an operator does to a stack's Redis Cluster."""

import re
from typing import Any

import redis

from .stack import Stack, eventually

# Those of feedd's keys, which have 64 hash tags.
TAGS = [f"{{{tag:02x}}}" for tag in range(64)]


class RedisCluster:
    def __init__(self, stack: Stack) -> None:
        self.stack = stack

    def command(self, name: str, *words: object) -> Any:
        with self.stack.redis(name) as server:
            return server.execute_command(*words)

    def set_slot(self, name: str, slot: object, *words: object) -> None:
        """Valkey refuses this for as long as the node's replica is catching up."""

        def is_taken() -> bool:
            try:
                self.command(name, "CLUSTER", "SETSLOT", slot, *words)
            except redis.ResponseError as refusal:
                if "NOREPLICAS" not in str(refusal):
                    raise
                return False
            return True

        eventually(is_taken, timeout=60)

    def id_of(self, name: str) -> bytes:
        return bytes(self.command(name, "CLUSTER", "MYID"))

    def slot_of(self, key: str) -> int:
        return int(self.command("redis0", "CLUSTER", "KEYSLOT", key))

    def owner_of(self, slot: int, asking: str = "redis0") -> str:
        names = {self.stack.port(name): name for name in self.stack.redis_names}
        ranges = self.command(asking, "CLUSTER", "SLOTS")
        return next(names[node[1]] for first, last, node, *_ in ranges if first <= slot <= last)

    def primaries(self) -> list[str]:
        return [n for n in self.stack.redis_names if self.command(n, "ROLE")[0] == b"master"]

    def is_agreed(self) -> bool:
        """Whether every node serves, and sees the same primaries for all slots."""
        views = {
            str([(first, node[1]) for first, _, node, *_ in self.command(name, "CLUSTER", "SLOTS")])
            for name in self.stack.redis_names
        }
        states = (self.command(name, "CLUSTER", "INFO") for name in self.stack.redis_names)
        return len(views) == 1 and all(b"cluster_state:ok" in state for state in states)

    def close_open_slots(self) -> None:
        """A node that starts from an old snapshot opens the slots that it has keys of but does not
        own, and then ignores who takes them over."""
        for name in self.primaries():
            for slot in re.findall(rb"\[(\d+)-<-", self.command(name, "CLUSTER", "NODES")):
                self.set_slot(name, slot, "STABLE")

    def replica_of(self, primary: str) -> str:
        [(_, port, _)] = eventually(lambda: list(self.command(primary, "ROLE")[2]))
        return next(name for name in self.stack.redis_names if self.stack.port(name) == int(port))

    def begin_migration(self, slot: int, source: str, target: str) -> None:
        self.set_slot(target, slot, "IMPORTING", self.id_of(source))
        self.set_slot(source, slot, "MIGRATING", self.id_of(target))

    def migrate_keys(self, slot: int, source: str, target: str, most: int = 10_000) -> None:
        if keys := self.command(source, "CLUSTER", "GETKEYSINSLOT", slot, most):
            address = "127.0.0.1", self.stack.port(target)
            self.command(source, "MIGRATE", *address, "", 0, 5000, "REPLACE", "KEYS", *keys)

    def end_migration(self, slot: int, source: str, target: str) -> None:
        self.migrate_keys(slot, source, target)
        for name in dict.fromkeys([target, source, *self.primaries()]):
            self.set_slot(name, slot, "NODE", self.id_of(target))

    def migrate(self, slot: int, target: str) -> None:
        if (source := self.owner_of(slot)) != target:
            self.begin_migration(slot, source, target)
            self.end_migration(slot, source, target)
