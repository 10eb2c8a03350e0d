"""A relay between every two parts of a stack that talk to each other."""

import contextlib
import itertools
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from .link import BACK, THERE, Link
from .stack import BUILD, ENVIRONMENT, Stack

CLIENT, FEEDCTL, PEERS = "client", "feedctl", "peers"


class Network:
    """A process uses its relays from its next start. The stack's ports must have been chosen."""

    def __init__(self, stack: Stack, processes: list[str], *groups: list[str]) -> None:
        """`processes` dial every server, and the servers of a group dial each other."""
        self._stack = stack
        self._links: list[tuple[str, str, Link]] = []
        self._folder = Path(tempfile.mkdtemp(prefix="feedd-network-"))
        self._folder.chmod(0o755)  # PostgreSQL may run as another user
        self._library = Path(shutil.copy(BUILD / "tests/system/reroute.so", self._folder))

        servers = list(itertools.chain(*groups))
        for name in processes:
            stack.set_environment(name, **self._rerouting(name, map(self._ports, servers)))
        self.feedctl_environment = self._rerouting(FEEDCTL, map(self._ports, servers))
        for group in groups:
            for name in group:
                peers = [peer for peer in group if peer != name]
                if peers and name.startswith("nats"):
                    self._route_nats(name, peers)
                elif peers:
                    stack.set_environment(name, **self._rerouting(name, map(self._ports, peers)))

    def close(self) -> None:
        for _, _, link in self._links:
            link.close()
        shutil.rmtree(self._folder)

    def reroute_clients(self, apis: list[str]) -> None:
        ports = (self._lay(CLIENT, name, self._stack.port(name)).port for name in apis)
        self._stack.use_urls([f"http://127.0.0.1:{port}" for port in ports])

    def _ports(self, server: str) -> tuple[str, list[int]]:
        has_bus = server.startswith("redis") and len(self._stack.redis_names) > 1
        return server, [self._stack.port(server + end) for end in ("", "-bus")[: 1 + has_bus]]

    def _lay(self, source: str, target: str, port: int) -> Link:
        self._links.append((source, target, link := Link(port)))
        return link

    def _rerouting(self, name: str, targets: Iterable[tuple[str, list[int]]]) -> dict[str, str]:
        links = [self._lay(name, target, port) for target, ports in targets for port in ports]
        return {
            "REROUTE": "".join(f" {link.target}>{link.port}" for link in links),
            "LD_PRELOAD": f"{self._library}:{self._stack.environment(name).get('LD_PRELOAD', '')}",
            "ASAN_OPTIONS": ENVIRONMENT["ASAN_OPTIONS"] + ":verify_asan_link_order=0",
        }

    def _route_nats(self, name: str, peers: list[str]) -> None:
        """Go preloads nothing. The node is given its routes, and announces one that is cut."""
        links = [self._lay(name, peer, self._stack.port(f"{peer}-bus")) for peer in peers]
        routes = ",".join(f"nats://127.0.0.1:{link.port}" for link in links)
        dead_end = self._lay("nobody", name, self._stack.port(f"{name}-bus"))
        dead_end.cut()
        wrapper = self._folder / name / "nats-server"
        wrapper.parent.mkdir()
        wrapper.write_text(
            f'#!/bin/sh\nexec {shutil.which("nats-server")} "$@" --routes {routes}'
            f" --cluster_advertise 127.0.0.1:{dead_end.port}\n"
        )
        wrapper.chmod(0o755)
        self._stack.set_environment(name, PATH=wrapper.parent)

    def between(self, source: str, target: str) -> list[tuple[Link, int, int]]:
        """The links, each with its direction from `source` and that towards it.

        The target PEERS stands for all other servers of the source's kind.
        """

        def is_target(name: str) -> bool:
            return name[:-1] == source[:-1] if target == PEERS else name == target

        return [
            (link, *((THERE, BACK) if dialler == source else (BACK, THERE)))
            for dialler, dialled, link in self._links
            if (dialler == source and is_target(dialled))
            or (dialled == source and is_target(dialler))
        ]

    @contextlib.contextmanager
    def broken(self, source: str, target: str, way: str, delay: float) -> Iterator[None]:
        """With "mute" the source is not heard, and with "deafen" it hears nothing."""
        links = self.between(source, target)
        assert links, f"{source} does not talk to {target}"
        for link, outward, inward in links:
            if way == "cut":
                link.cut()
            elif way == "slow_down":
                link.slow_down(delay)
            else:
                ways = {"silence": [outward, inward], "mute": [outward], "deafen": [inward]}
                link.silence(*ways[way])
        try:
            yield
        finally:
            for link, _, _ in links:
                link.heal()
