"""feedctl migrate, on databases that each test makes for itself."""

import contextlib
import json
import shutil
import uuid
from concurrent.futures import ThreadPoolExecutor

import psycopg2
import pytest

from harness import Stack
from harness.stack import state_version


class Databases:
    """Databases of one PostgreSQL, each of which can stand for a server."""

    def __init__(self, stack, folder):
        self.stack, self.folder = stack, folder

    def new(self, encoding="UTF8"):
        name = f"db_{uuid.uuid4().hex}"
        options = f"TEMPLATE template0 ENCODING '{encoding}' LOCALE 'C'"
        self.stack.sql("pg0", f"CREATE DATABASE {name} {options}")
        return name

    def conninfo(self, database):
        return f"host=127.0.0.1 port={self.stack.port('pg0')} user=postgres dbname={database}"

    def sql(self, database, query):
        with contextlib.closing(psycopg2.connect(self.conninfo(database))) as connection:
            state_version(connection)
            connection.autocommit = True
            cursor = connection.cursor()
            cursor.execute(f"SET search_path = feedd; {query}")
            return list(cursor) if cursor.description else []

    def is_empty(self, database):
        return self.sql(database, "SELECT to_regnamespace('feedd')") == [(None,)]

    def migrate(self, *options, check=True, **servers):
        lines = [f"{name} = {self.conninfo(database)}" for name, database in servers.items()]
        config = self.folder / f"{uuid.uuid4().hex}.ini"
        head = [f"auth.server_keys = {'k' * 32}", "fanout.threshold = 5k", "[servers]"]
        config.write_text("\n".join(head + lines))
        return self.stack.feedctl("migrate", "--config", config, *options, check=check)

    def refusal(self, **servers):
        result = self.migrate(check=False, **servers)
        assert result.returncode == 1
        return result.stderr

    def assert_whole(self, *databases):
        """The databases are one cluster, in the order of their nodes."""
        home = databases[0]
        [(cluster,)] = self.sql(home, "SELECT id FROM cluster")
        shard_map = self.sql(home, "SELECT shard, node FROM shard_map ORDER BY shard")
        assert [shard for shard, _ in shard_map] == list(range(256))
        for node, database in enumerate(databases):
            assert self.sql(database, "SELECT cluster, node FROM server") == [(cluster, node)]
            assert self.sql(database, "SELECT last_id FROM clock") == [(node,)]
            owned = self.sql(database, "SELECT shard FROM local_shards ORDER BY shard")
            assert owned == [(shard,) for shard, owner in shard_map if owner == node]
            assert abs(len(owned) - 256 / len(databases)) < 1
        threshold = "SELECT version, live -> 'fanout.threshold' FROM settings"
        assert self.sql(home, threshold) == [(1, 5000)]


@pytest.fixture(scope="module")
def databases(tmp_path_factory):
    stack = Stack(tmp_path_factory.mktemp("migrate"))
    try:
        yield Databases(stack.up(pg=1, api=0, workers=0), tmp_path_factory.mktemp("configs"))
    finally:
        stack.down()
        shutil.rmtree(stack.dir / "data", ignore_errors=True)


@pytest.fixture(scope="module")
def cluster(databases):
    """Two migrated databases, which tests leave as they are."""
    a, b = databases.new(), databases.new()
    databases.migrate(a=a, b=b)
    return a, b


def test_spreads_the_shards_and_can_be_repeated(databases):
    a, b, c = (databases.new() for _ in range(3))
    assert databases.migrate(a=a, b=b, c=c).stdout.count("created") == 3
    identity = databases.sql(a, "SELECT cluster::text FROM cluster")
    databases.sql(c, "DROP FUNCTION take_ids")

    assert databases.migrate(a=a, c=c, b=b).stdout.count("up to date") == 3
    databases.assert_whole(a, b, c)
    assert databases.sql(a, "SELECT cluster::text FROM cluster") == identity
    assert databases.sql(c, "SELECT take_ids(1) & 1023") == [(2,)]


def test_a_dry_run_on_empty_databases_tells_what_a_run_then_does(databases):
    servers = {name: databases.new() for name in "abc"}
    assert databases.migrate("--dry-run", **servers).stdout.count("would be created") == 3
    plan = json.loads(databases.migrate("--dry-run", "--json", **servers).stdout)
    assert all(map(databases.is_empty, servers.values()))

    assert json.loads(databases.migrate("--json", **servers).stdout) == plan | {"dry_run": False}
    for server, database in zip(plan["servers"], servers.values()):
        assert databases.sql(database, "SELECT count(*) FROM local_shards") == [(server["shards"],)]
        assert server["migrations"][-1]["version"] == plan["schema"]


def test_several_at_once_make_one_cluster(databases):
    a, b = databases.new(), databases.new()
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: databases.migrate(a=a, b=b), range(4)))
    assert sum(result.stdout.count("created") for result in results) == 2
    databases.assert_whole(a, b)


def test_a_failed_script_leaves_nothing_and_the_next_run_goes_on(databases):
    a, b = databases.new(), databases.new()
    databases.sql(
        b,
        """CREATE FUNCTION public.fail() RETURNS event_trigger LANGUAGE plpgsql
               AS $$ BEGIN RAISE 'the disk is full'; END $$;
           CREATE EVENT TRIGGER fail ON ddl_command_start WHEN TAG IN ('CREATE INDEX')
               EXECUTE FUNCTION public.fail()""",
    )
    assert "the disk is full" in databases.refusal(a=a, b=b)
    assert databases.is_empty(b)

    databases.sql(b, "DROP EVENT TRIGGER fail")
    databases.migrate(a=a, b=b)
    databases.assert_whole(a, b)


def test_goes_on_from_an_interruption_while_servers_join(databases):
    a, b, c = (databases.new() for _ in range(3))
    databases.migrate(a=a, b=b, c=c)
    databases.sql(a, "UPDATE servers SET joined = false WHERE node > 0")
    databases.sql(c, "TRUNCATE clock, local_shards; UPDATE server SET cluster = 0, node = 0")
    databases.migrate(a=a, b=b, c=c)
    databases.assert_whole(a, b, c)
    assert databases.sql(a, "SELECT bool_and(joined) FROM servers") == [(True,)]


def test_checks_every_server_before_it_changes_any(databases, cluster):
    home = databases.new()
    assert "b: the database's encoding is LATIN1" in databases.refusal(
        a=home, b=databases.new("LATIN1")
    )
    assert "b: this database is listed twice" in databases.refusal(a=home, b=home)
    assert "b belongs to another cluster" in databases.refusal(a=home, b=cluster[1])
    assert "does not exist" in databases.refusal(a=home, b="missing")
    assert databases.is_empty(home)


def test_refuses_a_list_that_no_longer_matches_the_map(databases, cluster):
    a, b = cluster
    empty = databases.new()
    assert "names b, which [servers] lacks" in databases.refusal(a=a)
    assert "lists c, which is not in the shard map" in databases.refusal(a=a, b=b, c=empty)
    assert "b is first in [servers] but is not the home" in databases.refusal(b=b, a=a)
    assert "another name in the shard map" in databases.refusal(b=a, a=b)
    assert "b should hold 128 shards" in databases.refusal(a=a, b=empty)
    assert databases.is_empty(empty)
    databases.assert_whole(a, b)


def test_refuses_a_newer_schema(databases):
    a = databases.new()
    databases.migrate(a=a)
    databases.sql(a, "UPDATE server SET schema_version = 99999")
    assert "schema 99999, which is newer" in databases.refusal(a=a)
