"""Which database may remove bytes from a store of files that several share."""

import pytest

from harness import eventually, expect
from harness.clocks import Clocks
from harness.files import digest, fetch, put_chunk, stored_hashes, upload
from harness.stack import PARTS
from test_staging import conninfo, copy_by_dump

UNOWNED = "feedd_file_store_unowned"


def beside(production, new_stack):
    """A stack whose database is yet to be filled, and the settings that share the store."""
    return new_stack(pg=1, api=0, workers=0), {**PARTS, "files.store": production.files}


def discard(stack, content):
    stack.api.remove("ann", f"/files/{upload(stack.api, 'ann', 'waste', content)['id']}")


def assert_collects(stack, store=None):
    discard(stack, b"waste")
    eventually(lambda: digest(b"waste") not in stored_hashes(store or stack))
    assert stack.metric(UNOWNED, "worker0") == 0


def assert_keeps(stack):
    """Of two rounds of the collector, the second shows that the first has ended."""
    for content in b"first", b"second":
        discard(stack, content)
        queued = "SELECT FROM chunk_releases WHERE encode(hash, 'hex') = %s"
        eventually(lambda: stack.sql_all(queued, digest(content)))
    eventually(lambda: stack.metric(UNOWNED, "worker0") == 1)
    assert "feedctl files claim" in stack.log("worker0")
    refusal = stack.feedctl("verify", "--files", "--repair", check=False).stderr
    assert "nothing is removed" in refusal and "feedctl files claim" in refusal


def reboot(stack, clocks, minutes_behind):
    """The database is then five minutes old."""
    with stack.stopped(*stack.feedd_names()):
        older = "left(mark, 56) || lpad(to_hex(('x' || right(mark, 8))::bit(32)::int - %s), 8, '0')"
        stack.sql("pg0", f"UPDATE file_lineage SET mark = {older}", minutes_behind)
        stack.sql("pg0", "DELETE FROM processes")  # for which it would wait
        stack.restart("pg0")
        clocks.set(300 * (1 + minutes_behind), "pg0")


def test_a_reboot_keeps_the_store_and_a_snapshot_must_claim_it(new_stack, request):
    stack = new_stack(PARTS, pg=1)
    clocks = Clocks(stack, "pg0")
    request.addfinalizer(clocks.close)
    assert_collects(stack)
    reboot(stack, clocks, minutes_behind=0)
    assert_collects(stack)

    expect(put_chunk(stack.api, "ann", b"first"), 204)
    reboot(stack, clocks, minutes_behind=1)
    assert_keeps(stack)
    assert "feedctl files claim" in stack.feedctl("doctor", check=False).stdout
    assert "--yes" in stack.feedctl("files", "claim", check=False).stderr
    assert len(stored_hashes(stack)) == 2
    stack.feedctl("files", "claim", "--yes")
    eventually(lambda: not stored_hashes(stack))
    assert stack.metric(UNOWNED, "worker0") == 0


@pytest.mark.long
def test_an_undeclared_copy_removes_nothing_of_the_original(new_stack):
    production = new_stack(PARTS, pg=1)
    files = [upload(production.api, name, "a", name.encode()) for name in ("ann", "bob")]
    staging, shared = beside(production, new_stack)
    copy_by_dump(production, staging)
    staging.sql("pg0", "DELETE FROM processes")  # for which it would wait
    staging.up(shared, pg=1, api=1, workers=1)
    files.append(upload(production.api, "cy", "a", b"cy"))

    staging.api.remove("ann", f"/files/{files[0]['id']}")
    staging.api.erase("bob")
    assert_keeps(staging)
    assert_collects(production)
    with staging.stopped(*staging.feedd_names()):
        staging.feedctl("restored", "--as-copy")
    assert_collects(staging, production)
    eventually(lambda: not staging.sql_all("TABLE chunk_releases"))
    assert [fetch(production.api, file["url"]).content for file in files] == [b"ann", b"bob", b"cy"]


@pytest.mark.long
def test_the_store_stays_with_the_original_wherever_that_can_be_told(new_stack, tmp_path):
    stack = new_stack(PARTS, pg=1)
    assert_collects(stack)
    stack.feedctl("backup", tmp_path / "backup")
    stack.restart("pg0")
    eventually(lambda: stack.readiness() == "ready")
    stack.restart("api0", "worker0")
    assert_collects(stack)
    with stack.stopped(*stack.feedd_names()):
        stack.feedctl("restore", tmp_path / "backup", "--yes")
    assert_collects(stack)

    copy, shared = beside(stack, new_stack)
    copy.up(shared, pg=1, api=0, workers=0).feedctl(
        "restore", tmp_path / "backup", "--yes", "--as-copy"
    )
    assert_collects(copy.up(pg=1, api=1, workers=1), stack)


@pytest.mark.long
def test_after_a_failover_the_old_primary_is_a_copy(new_stack):
    production = new_stack(PARTS, pg=1)
    old = conninfo(production, "pg0")
    file = upload(production.api, "ann", "a", b"kept")
    standby, _ = production.add_pg("pg0")
    ports = f"{production.port('pg0')},{production.port(standby)}"
    both = f"{old} host=127.0.0.1,127.0.0.1 port={ports} target_session_attrs=read-write"
    for name in production.feedd_names():
        production.set_environment(name, FEEDD_SERVERS_PG0=both)
    production.restart(*production.feedd_names())
    production.promote(standby)
    production.sql("pg0", "ALTER SYSTEM SET default_transaction_read_only = on")
    production.sql("pg0", "SELECT pg_reload_conf()")
    others = "backend_type = 'client backend' AND pid <> pg_backend_pid()"
    production.sql("pg0", f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE {others}")
    eventually(lambda: production.sql(standby, "SELECT present_namespace()") != [(None,)])
    eventually(lambda: production.readiness() == "ready")
    assert_collects(production)

    # It has never stopped, and so has the same namespace.
    production.sql("pg0", "ALTER SYSTEM RESET default_transaction_read_only")
    production.sql("pg0", "SELECT pg_reload_conf()")
    staging, shared = beside(production, new_stack)
    staging.up(shared | {"servers.pg0": old}, pg=1, api=1, workers=1)
    staging.api.remove("ann", f"/files/{file['id']}")
    eventually(lambda: staging.metric(UNOWNED, "worker0") == 1)
    assert fetch(production.api, file["url"]).content == b"kept"
    staging.down()


@pytest.mark.long
def test_a_copy_that_was_first_in_the_store_does_not_own_what_the_original_adds(new_stack):
    production, staging = new_stack(pg=1), new_stack(pg=1, api=0, workers=0)
    copy_by_dump(production, staging)
    assert_collects(staging.up(PARTS, pg=1, api=1, workers=1))
    production.up({**PARTS, "files.store": staging.files}).restart(*production.feedd_names())
    file = upload(production.api, "ann", "a", b"kept")
    assert_collects(production, staging)
    refusal = staging.feedctl("verify", "--files", "--repair", check=False).stderr
    assert "another database has used" in refusal

    # A refresh leaves the copy's server running, and so with the instance that it has marked.
    with staging.stopped(*staging.feedd_names()):
        copy_by_dump(production, staging)
    staging.api.remove("ann", f"/files/{file['id']}")
    assert_keeps(staging)
    assert fetch(production.api, file["url"]).content == b"kept"
