"""Copies of an installation, and installations for tests."""

import pytest

from harness import eventually, expect, not_found
from harness.scene import Scene
from harness.stack import PG_BIN, run


def conninfo(stack, name):
    return stack.setting(f"servers.{name}")


def copy_by_dump(original, copy):
    for name in original.pg_names:
        copy.sql(name, "DROP SCHEMA feedd CASCADE")
        dump = run(f"{PG_BIN}/pg_dump", "--schema=feedd", conninfo(original, name)).stdout
        run(f"{PG_BIN}/psql", "-vON_ERROR_STOP=1", conninfo(copy, name), input=dump)
    return {}


def copy_by_files(original, copy):
    """Such a copy has the original's system identifier, and all else that is stored."""
    settings = {}
    for name in original.pg_names:
        standby, settings[f"servers.{name}"] = original.add_pg(name)
        original.promote(standby)
    original.replaced |= set(original.pg_names[2:])
    return settings


@pytest.mark.parametrize("make_copy", [copy_by_dump, copy_by_files])
def test_an_undeclared_copy_touches_no_timeline_or_job_of_the_original(new_stack, make_copy):
    production, staging = new_stack(), new_stack(api=0, workers=0)
    scene = Scene(production)
    scene.assert_exact(before := scene.post(scene.ann))
    shared = {key: production.setting(key) for key in ["redis.address", "nats.url"]}
    staging.up(shared | make_copy(production, staging), api=1, workers=1)
    scene.assert_exact(before, after := scene.post(scene.ann))
    timeline = production.redis().get(scene.key(scene.reader))

    staging.api.follow(scene.reader, "stranger")
    assert staging.api.walk(scene.reader) == before
    staged = staging.api.post(scene.ann)["id"]
    staging.api.like(scene.reader, staged)
    staging.feedctl("import", "follows", "-", input=f"follower,followee\n{scene.reader},other")
    staging.feedctl("config", "set", "timeline.idle=1m")
    staging.drain()
    assert staging.api.walk(scene.reader) == [staged, *before]
    assert production.redis().get(scene.key(scene.reader)) == timeline
    assert production.redis().ttl(scene.key(scene.reader)) > 60

    scene.assert_exact(before, after, [scene.post(scene.ann)[0] for _ in range(6)])
    assert production.metric("feedd_relayed_total") == staging.metric("feedd_relayed_total") == 0
    staging.down()


def test_timelines_outlast_a_restart_of_the_home_server_or_of_feedd(new_stack):
    stack = new_stack()
    scene = Scene(stack)
    scene.assert_exact(posts := scene.post(scene.ann))
    key, build = scene.key(scene.reader), scene.timeline().token
    stack.restart("pg0")
    eventually(lambda: stack.readiness() == "ready")
    stack.restart("api0", "worker0")
    scene.assert_exact(posts)
    assert (scene.key(scene.reader), scene.timeline().token) == (key, build)


def test_a_process_that_missed_a_new_namespace_takes_it_up(new_stack):
    stack = new_stack()
    scene = Scene(stack)
    scene.assert_exact(posts := scene.post(scene.ann))
    key = scene.key(scene.reader)
    stack.stop("api0")
    with stack.frozen("worker0"):
        stack.restart("pg0")
        stack.start("api0")
    assert scene.key(scene.reader) != key
    eventually(lambda: "took up a namespace" in stack.log("worker0").partition("ready")[2])
    scene.assert_exact(posts, scene.post(scene.ann))


def test_a_declared_copy_is_another_installation(new_stack):
    production, staging = new_stack(), new_stack(api=0, workers=0)
    post = production.api.post("ann")["id"]
    production.drain()
    copy_by_dump(production, staging)
    staging.feedctl("restored", "--as-copy")
    identities = [set(one.sql_all("SELECT cluster FROM server")) for one in (production, staging)]
    assert len(identities[1]) == 1 and identities[0] != identities[1]
    assert staging.up(api=1, workers=1).api.walk("ann") == [post]


def test_reset_empties_a_running_installation_where_it_is_allowed(new_stack):
    stack = new_stack(api=2)
    scene = Scene(stack)
    posts = scene.post(scene.ann), scene.post(scene.star)
    stack.api.like(scene.reader, posts[0][0])
    stack.api.post(scene.bob, key="k")
    stack.api.set_user(scene.bob, state="suspended")
    stack.api.set_user(scene.ann, private=True)
    scene.assert_exact(*posts)

    forbidden = stack.feedctl("reset", "--yes", env={"FEEDD_ADMIN_ALLOW_RESET": "no"}, check=False)
    assert "allow_reset" in forbidden.stderr
    assert "--yes" in stack.feedctl("reset", check=False).stderr
    scene.assert_exact(*posts)

    stack.feedctl("reset", "--yes")
    for api in stack.apis:
        assert api.walk(scene.reader) == []
        not_found(api.get(f"/post/{posts[1][0]}"))
    assert not stack.sql_all("SELECT FROM users UNION ALL SELECT FROM likes")
    stack.api.follow(scene.reader, scene.bob, scene.star)
    body = {"text": "a", "key": "k"}
    again = expect(stack.api.request("POST", "/post", scene.bob, json=body), 201)
    stack.drain()
    assert [api.walk(scene.reader) for api in stack.apis] == [[again["id"]]] * 2
