"""A stack of real servers, run by tools/stack."""

import configparser
import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

import httpx
import psycopg2
import redis

from .client import Client

ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("FEEDD_TEST_BUILD", ROOT / "build")).resolve()
PG_BIN = os.environ.get("STACK_PG_BIN", "/usr/lib/postgresql/15/bin")
REDIS_SERVER = os.environ.get("STACK_REDIS_SERVER", "redis-server")

# The sanitizers' own exit status is 1, which a program may also use for a plain failure.
SANITIZER_STATUS = 86
SANITIZER_REPORT = re.compile(r"^.*(Sanitizer|: runtime error: ).*(\n.*){0,60}", re.MULTILINE)
# Small enough that a few requests cross the cap and the threshold.
SETTINGS = {"timeline.cap": 20, "fanout.threshold": 3}
# For the parts that are off unless they are set up.
PARTS = {"messages.enabled": "true", "messages.presence": "2s"}
PARTS |= {"files.store": "{dir}/data/files", "links.base_url": "https://sho.example"}

ENVIRONMENT = {
    **{name: value for name, value in os.environ.items() if not name.startswith("FEEDD_")},
    "PATH": f"{PG_BIN}:{os.environ['PATH']}",
    "FEEDD_POSTGRES_ALLOW_FSYNC_OFF": "true",  # see without_fsync()
    "ASAN_OPTIONS": f"exitcode={SANITIZER_STATUS}:detect_stack_use_after_return=1",
    "LSAN_OPTIONS": "print_suppressions=0",
    "TSAN_OPTIONS": f"exitcode={SANITIZER_STATUS}",
    "UBSAN_OPTIONS": f"exitcode={SANITIZER_STATUS}:halt_on_error=1:print_stacktrace=1",
}

T = TypeVar("T")


def eventually(condition: Callable[[], T], timeout: float = 20) -> T:
    """Waits for a true value and returns it. The timeout only keeps a failure from hanging."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still {value!r} after {timeout} seconds"
        time.sleep(0.05)
    return value


def waiting_for(table: str) -> str:
    """Lists the queries that wait for a lock on it, but for a worker's search for what is due."""
    return f"""SELECT 1 FROM pg_locks JOIN pg_stat_activity USING (pid)
               WHERE NOT granted AND relation = '{table}'::regclass AND query !~ 'mute_until_ms'"""


def run(
    *command: object,
    check: bool = True,
    env: Mapping[str, str] | None = None,
    timeout: float = 180,
    **options: Any,
) -> "subprocess.CompletedProcess[Any]":
    """Runs a program with its output captured, as text unless `text=False`.

    A crash or a sanitizer's report fails even without `check`.
    """
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    options.setdefault("text", True)
    result = subprocess.run(
        [str(word) for word in command],
        env={**ENVIRONMENT, **(env or {})},
        capture_output=True,
        timeout=timeout,
        **options,
    )
    crashed = result.returncode < 0 or result.returncode == SANITIZER_STATUS
    assert not crashed and not (
        check and result.returncode
    ), f"{result.args} ended with {result.returncode}:\n{result.stdout}{result.stderr}"
    return result


def state_version(connection: Any) -> None:
    """Lets a connection write, as one that was made for whichever schema the server has."""
    with connection, connection.cursor() as cursor:
        cursor.execute(
            """DO $$ BEGIN
                   PERFORM set_config('feedd.schema_version', schema_version::text, false)
                   FROM feedd.server;
               EXCEPTION WHEN undefined_table THEN
               END $$"""
        )


class Stack:
    """One folder of tools/stack. Processes go by its names: api0, worker0, pg1, redis0, nats0."""

    def __init__(self, folder: Path) -> None:
        self.dir = folder
        self.build = BUILD  # whose programs `up` and `feedctl` run
        self.source = ROOT  # whose tools/stack runs them
        self.config = folder / "feedd.ini"
        self.files = folder / "data/files"
        self.env: dict[str, str] = {}
        self.replaced: set[str] = set()  # servers whose standby has taken their place
        self._clients: list[Client] = []
        self._apis: list[Client] = []
        self._up_options: list[object] = []

    # Starting and stopping.

    def tool(self, *arguments: object, **options: Any) -> "subprocess.CompletedProcess[Any]":
        return run(self.source / "tools/stack", *arguments, "--dir", self.dir, **options)

    def up(self, settings: Mapping[str, object] | None = None, **options: object) -> "Stack":
        """`options` are those of tools/stack, such as api=2; without any, the last ones hold."""
        if options:
            self._up_options = [f"--{name}={value}" for name, value in options.items()]
        sets = [f"--set={key}={value}" for key, value in (settings or {}).items()]
        if any("{dir}/data/files" in each for each in sets):
            self.files.mkdir(parents=True, exist_ok=True)
            sets = [each.replace("{dir}", str(self.dir)) for each in sets]
        self.tool("up", "--build", self.build, *self._up_options, *sets)
        exported = run("sh", "-c", '. "$0" && env -0', self.dir / "env").stdout
        self.env = dict(entry.split("=", 1) for entry in exported.split("\0") if entry)
        self.use_urls(self.urls)
        return self

    def use_urls(self, urls: list[str]) -> None:
        """New clients reach the API processes there, until the next `up`."""
        self.env["FEEDD_URLS"] = " ".join(urls)
        self._apis = [self.client(self.key, api) for api in range(len(urls))]

    def down(self) -> None:
        """Stops everything, and fails if a feedd process crashed, leaked or ended badly."""
        while self._clients:
            self._clients.pop().close()
        if not (self.dir / "run").exists():
            return
        names = self.feedd_names()
        ended_early = [name for name in names if self.exit_status(name) is not None]
        self.tool("down")
        self._check_logs()
        assert not ended_early, f"{ended_early} ended unasked:\n{self.log(ended_early[0])[-3000:]}"
        for name in names:
            self._check_exit(name)

    def remove(self) -> None:
        """Goes down for good. The data is large and goes too; the logs stay."""
        try:
            self.down()
        finally:
            shutil.rmtree(self.dir / "data", ignore_errors=True)

    def set_environment(self, name: str, **variables: object) -> None:
        """Adds to what a process gets at each start."""
        with open(self.dir / f"{name}.env", "a") as file:
            file.writelines(f"{variable}={value}\n" for variable, value in variables.items())

    def environment(self, name: str) -> dict[str, str]:
        """What set_environment() has given it."""
        path = self.dir / f"{name}.env"
        lines = path.read_text().splitlines() if path.exists() else []
        return dict(line.split("=", 1) for line in lines)

    def start(self, *names: str) -> None:
        for name in names:
            self.tool("start", name)
            self._reconnect(name)

    def stop(self, *names: str) -> None:
        for name in names:
            self._check_running(name)
            self.tool("stop", name)
            if name.startswith(("api", "worker")):
                self._check_exit(name)

    def kill(self, *names: str) -> None:
        for name in names:
            self._check_running(name)
            self.tool("kill", name)

    def restart(self, *names: str) -> None:
        self.stop(*names)
        self.start(*names)

    @contextlib.contextmanager
    def stopped(self, *names: str) -> Iterator[None]:
        self.stop(*names)
        try:
            yield
        finally:
            self.start(*names)

    def freeze(self, name: str) -> None:
        self._signal_family(name, signal.SIGSTOP)

    def thaw(self, name: str) -> None:
        self._signal_family(name, signal.SIGCONT)

    @contextlib.contextmanager
    def frozen(self, name: str) -> Iterator[None]:
        self.freeze(name)
        try:
            yield
        finally:
            self.thaw(name)

    # Processes.

    def pid(self, name: str) -> int:
        return int((self.dir / f"run/{name}.pid").read_text())

    def port(self, name: str) -> int:
        """A feedd process's admin port goes by a name such as api0-admin."""
        return int((self.dir / f"run/{name}.port").read_text())

    def exit_status(self, name: str) -> int | None:
        path = self.dir / f"run/{name}.exit"
        text = path.read_text() if path.exists() else ""
        return int(text) if text else None

    def feedd_names(self) -> list[str]:
        """The APIs and workers that were started and not stopped."""
        names = sorted(path.stem for path in self.dir.glob("run/*.pid"))
        return [name for name in names if name.startswith(("api", "worker"))]

    def log(self, name: str) -> str:
        return (self.dir / f"log/{name}.log").read_text(errors="replace")

    def admin(self, path: str, name: str = "api0") -> httpx.Response:
        url = f"http://127.0.0.1:{self.port(f'{name}-admin')}{path}"
        return httpx.get(url, trust_env=False, verify=False, timeout=30)

    def readiness(self, name: str = "api0") -> str:
        """What /readyz says: ready, degraded, or with a 503, unready."""
        answer = self.admin("/readyz", name)
        return str(answer.json()["status"]) if answer.status_code == 200 else "unready"

    def metrics(self, name: str = "api0") -> dict[str, float]:
        """Every sample, by its name and labels as they are printed."""
        lines = self.admin("/metrics", name).text.splitlines()
        samples = (line.rsplit(" ", 1) for line in lines if line and not line.startswith("#"))
        return {series: float(value) for series, value in samples}

    def metric(self, metric: str, *names: str) -> float:
        """The sum over all labels, and over the named processes or else all that run."""
        return sum(
            value
            for name in names or self.feedd_names()
            for series, value in self.metrics(name).items()
            if metric in (series, series.partition("{")[0])
        )

    # The API.

    @property
    def key(self) -> str:
        return self.env["FEEDD_KEY"]

    @property
    def urls(self) -> list[str]:
        return self.env["FEEDD_URLS"].split()

    @property
    def apis(self) -> list[Client]:
        """A client with the server key for each API process."""
        return self._apis

    @property
    def api(self) -> Client:
        return self._apis[0]

    def client(self, token: str | None, api: int = 0, **options: Any) -> Client:
        """A client that is closed with the stack."""
        self._clients.append(Client(self.urls[api], token, **options))
        return self._clients[-1]

    # feedctl.

    def console(self, token: str | None, process: str = "api0") -> Client:
        url = f"http://127.0.0.1:{self.port(f'{process}-admin')}"
        return Client(url, token, http1=True, http2=False)

    def feedctl(self, *arguments: object, **options: Any) -> "subprocess.CompletedProcess[Any]":
        """Takes the options of `run`, such as check=False and input=."""
        options["env"] = {"FEEDD_CONFIG": str(self.config), **options.get("env", {})}
        return run(self.build / "tools/feedctl/feedctl", *arguments, **options)

    def feedctl_json(self, *arguments: object) -> Any:
        return json.loads(self.feedctl(*arguments, "--json").stdout)

    def drain(self) -> None:
        self.feedctl("drain")

    def token(self, user: str, scope: str | None = None) -> str:
        scopes = ["--scope", scope] if scope else []
        return str(self.feedctl("token", user, *scopes).stdout.strip())

    def setting(self, key: str) -> str:
        """What the stack's file says."""
        parser = configparser.ConfigParser(interpolation=None)
        parser.read(self.config)
        return parser.get(*key.split("."))

    # PostgreSQL and Redis.

    @property
    def pg_names(self) -> list[str]:
        return sorted({path.stem for path in self.dir.glob("run/pg*.port")} - self.replaced)

    def connect(self, server: str = "pg0") -> Any:
        """A psycopg2 connection, outside autocommit, for the caller to close."""
        password = self.dir / "run/password"
        connection = psycopg2.connect(
            password=password.read_text().strip() if password.exists() else None,
            host="127.0.0.1",
            port=self.port(server),
            user="postgres",
            dbname="postgres",
            options="-c search_path=feedd",
        )
        state_version(connection)
        return connection

    def sql(self, server: str, query: str, *values: object) -> list[tuple[Any, ...]]:
        with contextlib.closing(self.connect(server)) as connection:
            connection.autocommit = True
            cursor = connection.cursor()
            cursor.execute(query, values or None)
            return list(cursor) if cursor.description is not None else []

    def sql_all(self, query: str, *values: object) -> list[tuple[Any, ...]]:
        """The rows from every server, one after another."""
        return [row for server in self.pg_names for row in self.sql(server, query, *values)]

    def without_fsync(self) -> "Stack":
        """For a test that makes thousands of commits, one after another."""
        self.sql_all("ALTER SYSTEM SET fsync = off")
        self.sql_all("SELECT pg_reload_conf()")
        return self

    def add_pg(self, *standby_of: str) -> tuple[str, str]:
        """Starts one more server, and returns its name and its connection string."""
        name = f"pg{len(self.pg_names)}"
        return name, self.tool("add-pg", *standby_of).stdout.strip()

    def promote(self, standby: str) -> None:
        """A statement that waited would hold a snapshot, which can block the last of the replay."""
        self.sql(standby, "SELECT pg_promote(wait => false)")
        eventually(lambda: self.sql(standby, "SELECT NOT pg_is_in_recovery()") == [(True,)])

    @property
    def redis_names(self) -> list[str]:
        return [f"redis{n}" for n in range(len(self.env["FEEDD_REDIS_PORTS"].split()))]

    def redis(self, name: str = "redis0") -> Any:
        return redis.Redis(port=self.port(name), host="127.0.0.1")

    def timeline_key(self, number: int) -> str:
        [(namespace,)] = self.sql("pg0", "SELECT namespace FROM cluster")
        return f"feedd:{namespace:08x}:{{{number % 64:02x}}}:{number % 2**64:016x}"

    def timeline_keys(self) -> list[bytes]:
        return list(self.redis().keys("feedd:*:{??}:*"))

    def flush_redis(self, *names: str) -> None:
        for name in names or self.redis_names:
            with contextlib.suppress(redis.ReadOnlyError):  # a replica follows its primary
                self.redis(name).flushall()

    def hurry_relay(self) -> None:
        """Cuts short the seconds for which the relay leaves a row alone."""
        self.sql_all("UPDATE outbox SET due_at = now()")

    @contextlib.contextmanager
    def redis_rules(self, *rules: str) -> Iterator[None]:
        self.redis().execute_command("ACL", "SETUSER", "default", *rules)
        try:
            yield
        finally:
            self.redis().execute_command("ACL", "SETUSER", "default", "+@all", "allkeys")

    @contextlib.contextmanager
    def redis_memory(self, limit: int, policy: str, name: str = "redis0") -> Iterator[None]:
        server = self.redis(name)
        before = server.config_get("maxmemory*")
        server.config_set("maxmemory-policy", policy)
        server.config_set("maxmemory", limit)
        try:
            yield
        finally:
            for key in "maxmemory", "maxmemory-policy":
                server.config_set(key, before[key])

    def _signal_family(self, name: str, number: int) -> None:
        os.kill(self.pid(name), number)
        for child in run("pgrep", "--parent", self.pid(name), check=False).stdout.split():
            with contextlib.suppress(ProcessLookupError):
                os.kill(int(child), number)

    def _reconnect(self, name: str) -> None:
        if name.startswith("api"):
            url = self.urls[int(name.removeprefix("api"))]
            for client in self._clients:
                if client.url == url:
                    client.reconnect()

    def _check_running(self, name: str) -> None:
        status = self.exit_status(name)
        assert status is None, f"{name} has already ended with {status}:\n{self.log(name)[-6000:]}"

    def _check_exit(self, name: str) -> None:
        status = self.exit_status(name)
        assert status == 0, f"{name} ended with {status}:\n{self.log(name)[-6000:]}"

    def _check_logs(self) -> None:
        for path in [*self.dir.glob("log/api*.log"), *self.dir.glob("log/worker*.log")]:
            report = SANITIZER_REPORT.search(self.log(path.stem))
            assert not report, f"in {path}:\n{report.group()}"


@contextlib.contextmanager
def stack_in(folder: Path) -> Iterator[Stack]:
    stack = Stack(folder)
    try:
        yield stack
    finally:
        stack.remove()
