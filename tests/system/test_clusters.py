"""Redis Cluster, a JetStream cluster, and PostgreSQL's failover."""

import contextlib
import time

import pytest

from harness import eventually
from harness.history import History
from harness.under_load import assert_unnoticed, run_round
from harness.redis_cluster import TAGS, RedisCluster
from harness.scene import Scene


def has_refused(cluster, code):
    stats = (cluster.stack.redis(name).info("errorstats") for name in cluster.primaries())
    return any(f"errorstat_{code}" in each for each in stats)


def test_deliveries_and_reads_follow_a_slot_through_its_migration(new_stack):
    stack = new_stack({"fanout.threshold": 1000}, redis=3).without_fsync()
    api, cluster, scene = stack.api, RedisCluster(stack), Scene(stack)
    fans = [f"fan{n}" for n in range(260)]
    stack.feedctl("import", "follows", "-", input="".join(f"{fan} ann\n" for fan in fans))
    by_tag = {}
    for name, number in stack.sql_all("SELECT name, number FROM users WHERE name LIKE 'fan___'"):
        by_tag.setdefault(TAGS[number % 64], []).append(name)
    tag, readers = max(by_tag.items(), key=lambda item: len(item[1]))
    slot, feed = cluster.slot_of(tag), []
    source = cluster.owner_of(slot)
    target = next(name for name in cluster.primaries() if name != source)

    def post_and_read():
        feed.insert(0, api.post("ann")["id"])
        stack.drain()
        assert all(api.walk(reader) == feed for reader in readers)

    post_and_read()
    assert cluster.command(source, "CLUSTER", "COUNTKEYSINSLOT", slot) >= len(readers) >= 3
    cluster.begin_migration(slot, source, target)
    cluster.migrate_keys(slot, source, target, most=2)
    post_and_read()
    post_and_read()
    assert has_refused(cluster, "ASK") and has_refused(cluster, "TRYAGAIN")
    cluster.end_migration(slot, source, target)
    post_and_read()
    cluster.migrate(slot, source)
    post_and_read()
    assert stack.metric("feedd_relayed_total") == 0, "a delivery had to be tried again"

    scene.assert_exact([])
    keys = sum(stack.redis(name).dbsize() for name in stack.redis_names)
    assert stack.feedctl_json("status")["redis"]["keys"] == keys
    stack.feedctl("verify")
    stack.feedctl("config", "set", "timeline.idle=1h")
    for name in stack.redis_names:
        assert all(0 < stack.redis(name).ttl(key) <= 3600 for key in stack.redis(name).keys())


@pytest.mark.long
def test_migrating_every_slot_goes_unnoticed(new_stack):
    stack = new_stack({"api.heartbeat": "500ms"}, redis=3, api=2).without_fsync()
    cluster = RedisCluster(stack)

    def migrate_all():
        for slot in map(cluster.slot_of, TAGS):
            source = cluster.owner_of(slot)
            target = f"redis{(int(source[-1]) + 1) % 3}"
            cluster.begin_migration(slot, source, target)
            time.sleep(0.03)
            cluster.end_migration(slot, source, target)

    assert_unnoticed(stack, migrate_all)
    assert has_refused(cluster, "MOVED")


def fail_over_losing_a_post(scene, cluster, slot):
    """Returns the post, which only the old primary had delivered."""
    stack, primary = scene.stack, cluster.owner_of(slot)
    replica = cluster.replica_of(primary)
    cluster.command(primary, "WAIT", 1, 10_000)
    eventually(lambda: cluster.command(replica, "CLUSTER", "COUNTKEYSINSLOT", slot))
    cluster.command(replica, "CONFIG", "SET", "masterauth", "wrong")
    cluster.command(primary, "CLIENT", "KILL", "TYPE", "replica")
    lost = scene.post(scene.ann)
    stack.drain()
    with stack.redis(replica) as server:
        server.readonly()
        assert int(lost[0]).to_bytes(8, "big") not in server.get(scene.key(scene.reader))
    stack.kill(primary)
    cluster.command(replica, "CLUSTER", "FAILOVER", "TAKEOVER")
    cluster.command(replica, "CONFIG", "SET", "masterauth", "")
    stack.start(primary)
    eventually(cluster.is_agreed)
    return lost


@pytest.mark.parametrize("slot_comes_back", [False, True])
def test_a_failover_that_loses_writes_loses_no_post(new_stack, slot_comes_back):
    stack = new_stack(redis=6)
    cluster, scene = RedisCluster(stack), Scene(stack)
    first = scene.post(scene.ann)
    scene.assert_exact(first)
    slot = cluster.slot_of(scene.key(scene.reader))
    home = cluster.owner_of(slot)
    if slot_comes_back:  # unread meanwhile, so the timeline still has its first node's stamp
        cluster.migrate(slot, next(name for name in cluster.primaries() if name != home))
        eventually(cluster.is_agreed)
    lost = fail_over_losing_a_post(scene, cluster, slot)
    if slot_comes_back:
        cluster.migrate(slot, home)
        time.sleep(1)  # for which a process keeps a node's stamp
    scene.assert_exact(first, lost)
    scene.assert_exact(first, lost, scene.post(scene.bob))


@pytest.mark.parametrize("count", [1, pytest.param(3, marks=pytest.mark.long)])
def test_jobs_flow_through_the_loss_of_a_nats_node(new_stack, count):
    stack = new_stack(nats=3)
    scene, posts = Scene(stack), []

    def is_delivered_by_a_job():
        relayed = stack.metric("feedd_relayed_total")
        posts.extend(scene.post(scene.ann))
        stack.drain()
        return stack.metric("feedd_relayed_total") == relayed

    for name in ["nats0", "nats1", "nats2"][:count]:
        eventually(is_delivered_by_a_job, 60)
        stack.kill(name)
        eventually(is_delivered_by_a_job, 60)
        scene.assert_exact(posts)
        stack.start(name)


@pytest.mark.parametrize(
    "server, fate", [("pg0", "kill"), pytest.param("pg1", "freeze", marks=pytest.mark.long)]
)
def test_postgres_fails_over_with_no_restart(new_stack, server, fate):
    stack = new_stack({"api.heartbeat": "500ms", "postgres.timeout": "1500ms"}, api=2)
    standby, _ = stack.add_pg(server)
    stack.sql(server, f"ALTER SYSTEM SET synchronous_standby_names = '{standby}'")
    stack.sql(server, "SELECT pg_reload_conf()")
    # The standby is listed first where the primary is killed, and must be passed over until then.
    ports = [
        stack.port(name) for name in ((standby, server) if fate == "kill" else (server, standby))
    ]
    hosts = "host=127.0.0.1,127.0.0.1 port={},{} user=postgres dbname=postgres".format(*ports)
    stack.up({f"servers.{server}": hosts})
    pids = [stack.pid(name) for name in stack.feedd_names()]

    def fail_over():
        time.sleep(1.5)
        getattr(stack, fate)(server)
        stack.replaced.add(server)
        stack.promote(standby)
        eventually(lambda: stack.readiness() == "ready")
        time.sleep(1.5)

    history = History([f"user{n}" for n in range(6)])
    with contextlib.ExitStack() as cleanup:
        if fate == "freeze":
            cleanup.callback(stack.kill, server)
        run_round(stack, history, fail_over)
    assert [stack.pid(name) for name in stack.feedd_names()] == pids
    assert len(history.posts) > 10
