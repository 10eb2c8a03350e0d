"""The servers of one folder of tools/stack, and what they have spent."""

import configparser
import contextlib
import os
import re
import subprocess
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import httpx
import psycopg2
import redis

from . import ROOT, Failure, require

Cpu = dict[str, float]  # seconds, by the name of the process


def run(*command: object, **options: Any) -> str:
    words = [str(word) for word in command]
    result = subprocess.run(words, capture_output=True, text=True, **options)
    if result.returncode:
        raise Failure(f"{Path(words[0]).name} failed: {result.stderr.strip()}")
    return str(result.stdout)


def own_cpu(pid: int) -> float:
    """Reads the clock that clock_getcpuclockid() names: all threads, to the nanosecond."""
    return time.clock_gettime(~pid << 3 | 2)


def children_of(pid: int) -> list[int]:
    return [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def family_cpu(pid: int) -> float:
    """With its children. Of those that have ended, the kernel tells only whole ticks."""
    while True:
        children = children_of(pid)
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        ended = (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")
        with contextlib.suppress(OSError):  # a child has just ended
            living = sum(map(own_cpu, [pid, *children]))
            if children_of(pid) == children:
                return ended + living


def megabytes_of(pid: int, field: str) -> float:
    """A field of /proc/PID/status, such as VmRSS."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition(f"{field}:")[2].split()[0]) / 1024


class Stack:
    def __init__(self, folder: Path, build: Path) -> None:
        self.folder = folder
        self.build = build
        self.source = ROOT  # whose tools/stack runs it
        self.config = folder / "feedd.ini"
        self._http = httpx.Client(trust_env=False, timeout=60)
        self._connections: dict[str, Any] = {}

    def tool(self, *arguments: object) -> str:
        while self._connections:
            self._connections.popitem()[1].close()
        return run(self.source / "tools/stack", *arguments, "--dir", self.folder)

    def up(self, settings: Mapping[str, object] = {}, **counts: int) -> None:
        options = [f"--{name}={count}" for name, count in counts.items()]
        options += [f"--set={key}={value}" for key, value in settings.items()]
        self.tool("up", "--build", self.build, *options)

    def down(self) -> None:
        if (self.folder / "run").exists():
            self.tool("down")

    def feedctl(self, *arguments: object, config: Path | None = None) -> str:
        """It yields to the load generator, whose lateness would count as feedd's."""
        program = self.folder / "bin/feedctl"
        return run("nice", "-19", program, "--config", config or self.config, *arguments)

    def settings(self) -> configparser.ConfigParser:
        parser = configparser.ConfigParser(interpolation=None)
        parser.read(self.config)
        return parser

    def names(self, kind: str = "") -> list[str]:
        """Of the processes that are running."""
        return sorted(path.stem for path in self.folder.glob(f"run/{kind}*.pid"))

    def pid(self, name: str) -> int:
        return int((self.folder / f"run/{name}.pid").read_text())

    def port(self, name: str) -> int:
        return int((self.folder / f"run/{name}.port").read_text())

    def redis(self, name: str = "redis0") -> Any:
        return redis.Redis("127.0.0.1", self.port(name))

    def cursor(self, server: str) -> Any:
        if server not in self._connections:
            connection = psycopg2.connect(host="127.0.0.1", port=self.port(server), user="postgres")
            connection.autocommit = True
            self._connections[server] = connection
        return self._connections[server].cursor()

    def sql(self, statement: str, *values: object) -> list[Any]:
        """Runs on every PostgreSQL server, and returns the rows of them all."""
        rows = []
        for server in self.names("pg"):
            with self.cursor(server) as cursor:
                cursor.execute(statement, values or None)
                rows += cursor.fetchall() if cursor.description else []
        return rows

    def give_postgres_memory(self, megabytes: int) -> None:
        self.sql(f"ALTER SYSTEM SET shared_buffers = '{megabytes}MB'")
        for server in self.names("pg"):
            self.tool("stop", server)
            self.tool("start", server)

    def get(self, name: str, path: str, token: str = "") -> httpx.Response:
        url = f"http://127.0.0.1:{self.port(name)}{path}"
        headers = {"Authorization": token} if token else {}
        response = self._http.get(url, headers=headers)
        require(response.status_code == 200, f"GET {path} gave {response.text}")
        return response

    def post(self, name: str, path: str, token: str, body: object) -> httpx.Response:
        url = f"http://127.0.0.1:{self.port(name)}{path}"
        response = self._http.post(url, headers={"Authorization": token}, json=body)
        require(response.is_success, f"POST {path} gave {response.text}")
        return response

    def metrics(self, name: str) -> Counter[str]:
        """Without the prefix, and with labels as in cache_loads_total{cache="posts"}."""
        lines = re.findall(r"^feedd_(\S+) (\S+)$", self.get(f"{name}-admin", "/metrics").text, re.M)
        return Counter({metric: int(float(value)) for metric, value in lines})

    def counters(self) -> Counter[str]:
        """Summed over the feedd processes."""
        sums = sum(map(self.metrics, self.names("api") + self.names("worker")), Counter[str]())
        return Counter({metric: value for metric, value in sums.items() if "_total" in metric})

    def cpu(self) -> Cpu:
        return {name: family_cpu(self.pid(name)) for name in self.names()}

    @contextlib.contextmanager
    def counting_cpu(self) -> Iterator[Cpu]:
        """The result is filled in when the block ends."""
        spent: Cpu = {}
        before = self.cpu()
        yield spent
        spent.update({name: seconds - before[name] for name, seconds in self.cpu().items()})

    def megabytes(self, name: str, field: str) -> float:
        return megabytes_of(self.pid(name), field)
