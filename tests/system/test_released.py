"""What earlier versions have promised: their names, and the data that they stored.

released/names.txt only grows. Each folder beside it is a small installation at a release, with what
its API answered then. To add one, run this file with NEW_RELEASE set to the folder's name.
"""

import gzip
import json
import os
import re
from pathlib import Path

import pytest

from harness import ROOT, eventually, expect, openapi, run
from harness.stack import PG_BIN

RELEASED = Path(__file__).parent / "released"
USERS = ["ann", "bob", "star", "zoë@example.org", "shy", "banned", "gone"]


def api_names():
    document = openapi.DOCUMENT
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            yield f"route {method.upper()} {path}"
            for parameter in map(openapi.resolve, operation.get("parameters", [])):
                if parameter["in"] != "path":
                    yield f"route {method.upper()} {path} {parameter['name']}"
    for name, schema in document["components"]["schemas"].items():
        yield from field_names(f"field {name}", schema)


def kinds_of(field):
    """A field that takes several kinds of value keeps each of them."""
    choices = field.get("allOf") or openapi.resolve(field).get("oneOf")
    if not choices:
        return [field.get("type") or field["$ref"].split("/")[-1]]
    return [kind for choice in choices for kind in kinds_of(choice)]


def field_names(path, schema):
    yield from (f"{path} = {value}" for value in schema.get("enum", []))
    for name, field in schema.get("items", schema).get("properties", {}).items():
        yield from (f"{path}.{name} {kind}" for kind in kinds_of(field))
        yield from field_names(f"{path}.{name}", field)


def json_names(path, value):
    for name, member in value.items() if isinstance(value, dict) else []:
        yield f"{path}.{name}"
        yield from json_names(f"{path}.{name}", member)
    for item in value if isinstance(value, list) else []:
        yield from json_names(path, item)


def operators_names(stack):
    for command in re.findall(r"^  ([a-z]+(?: [a-z]+)?) ", stack.feedctl("--help").stdout, re.M):
        usage = stack.feedctl(*command.split(), "--help").stdout
        yield from (f"feedctl {command} {flag}" for flag in re.findall(r"^  (--\S+)", usage, re.M))
    for command in "status", "shard status", "config history", "tune":
        yield from json_names(f"json {command} ", stack.feedctl_json(*command.split()))
    usage = run(stack.dir / "bin/feedd", "--help").stdout
    yield from (f"feedd {word}" for word in re.findall(r"^  (?:-., | {4})?([a-z-]+) ", usage, re.M))
    shown = stack.feedctl_json("config", "show")
    yield from (f"setting {key}" for key in [*shown["settings"], *shown["startup"]])
    yield from re.findall(r"# TYPE (\w+ \w+)", stack.admin("/metrics").text)


def test_no_public_name_is_lost(stack, api, user):
    api.follow(user(), user())
    present = {*api_names(), *operators_names(stack)}
    file = RELEASED / "names.txt"
    pinned = set(file.read_text().splitlines())
    assert not pinned - present, "programs may rely on these"
    if "NEW_RELEASE" in os.environ:
        file.write_text("".join(f"{name}\n" for name in sorted(present)))
    else:
        assert not present - pinned, f"add these to {file.relative_to(ROOT)}"


def fill(stack):
    """Leaves some of everything, and a post that is not delivered yet."""
    api = stack.api
    ann, bob, star, zoe, shy, banned, gone = USERS
    stack.feedctl(
        "import", "follows", "-", input="".join(f"{n} {star}\n" for n in USERS if n != star)
    )
    old = {"author": bob, "text": "imported", "key": "old", "created_at": "2020-02-03T04:05:06Z"}
    stack.feedctl("import", "posts", "-", input=json.dumps(old))
    api.follow(ann, bob, zoe, shy, banned, gone)
    posts = {
        name: api.post(name, f"by {name} ✓", data={"n": [1.5]}, key="k")["id"] for name in USERS
    }
    api.edit(bob, posts[bob], text="edited")
    api.post(bob, "a reply", reply_to=posts[star])
    api.repost(ann, posts[star])
    api.like(ann, posts[star])
    api.edit(None, api.post(bob, "hidden")["id"], hidden=True)
    api.delete(bob, api.post(bob, "deleted", key="deleted")["id"])
    api.mute(ann, zoe)
    api.block(bob, zoe)
    expect(api.request("PUT", "/feed/marker", ann, json={"last_read": posts[bob]}), 200)
    api.set_user(shy, private=True)
    api.set_user(banned, state="suspended")
    api.erase(gone)
    stack.feedctl("config", "set", "timeline.cap=55")
    stack.feedctl("shard", "move", "0-9", "pg1")
    stack.drain()
    stack.stop("worker0")
    api.post(bob, "still in the outbox")


def observe(stack):
    api, seen = stack.api, {}
    for name in USERS:
        paths = f"/users/{name}", f"/users/{name}/followers", "/mutes", "/blocks", "/feed/marker"
        seen[name] = {path: api.get(path, name).json() for path in paths}
        seen[name]["feed"] = api.page(name, limit=100, **{"with": "liked,reposted"})["posts"]
        seen[name]["posts"] = api.page(None, f"/users/{name}/posts")["posts"]
    seen["keys"] = [
        api.request("POST", "/post", "bob", json={"text": "x", "key": key}).status_code
        for key in ("k", "old", "deleted")
    ]
    seen["cap"] = stack.feedctl_json("config", "show")["settings"]["timeline.cap"]
    return seen


@pytest.mark.skipif("NEW_RELEASE" not in os.environ, reason="only for a release")
def test_record_this_release(new_stack):
    stack, folder = new_stack(), RELEASED / os.environ["NEW_RELEASE"]
    fill(stack)
    folder.mkdir()
    for server in stack.pg_names:
        dump = run(f"{PG_BIN}/pg_dump", "--schema=feedd", stack.setting(f"servers.{server}")).stdout
        (folder / f"{server}.sql.gz").write_bytes(gzip.compress(dump.encode(), mtime=0))
    stack.start("worker0")
    stack.drain()
    answers = {"seen": observe(stack), "cursor": stack.api.page("ann", limit=2)["next"]}
    (folder / "answers.json").write_text(json.dumps(answers, indent=1, ensure_ascii=False) + "\n")


def is_within(old, new):
    """A later version may add fields."""
    if isinstance(old, dict):
        return all(name in new and is_within(value, new[name]) for name, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(is_within, old, new))
    return old == new


def correct_first_release(seen):
    """Its answers that were wrong. The changelog lists each kind."""
    repost, original = seen["ann"]["feed"][1], seen["ann"]["feed"][1]["original"]
    repost |= {"counts": original["counts"], "liked": True, "reposted": repost["id"]}
    seen["ann"]["posts"][0]["counts"] = original["counts"]
    seen["star"]["/users/star/followers"]["users"].remove("banned")
    fewer = {"ann": "following", "star": "followers", "bob": "posts", "banned": "posts"}
    for name, count in fewer.items():
        seen[name][f"/users/{name}"][count] -= 1


CORRECTIONS = {"0.1.0": correct_first_release}


@pytest.mark.parametrize(
    "folder", sorted(filter(Path.is_dir, RELEASED.iterdir())), ids=lambda folder: folder.name
)
def test_a_releases_data_opens_whole(new_stack, folder):
    stack = new_stack(api=0, workers=0)
    for server in stack.pg_names:
        stack.sql(server, "DROP SCHEMA feedd CASCADE")
        dump = gzip.decompress((folder / f"{server}.sql.gz").read_bytes()).decode()
        run(f"{PG_BIN}/psql", "-vON_ERROR_STOP=1", stack.setting(f"servers.{server}"), input=dump)
    stack.up(api=1, workers=1)  # which migrates
    stack.drain()

    answers = json.loads((folder / "answers.json").read_text())
    seen = observe(stack)
    CORRECTIONS.get(folder.name, lambda _: None)(answers["seen"])
    assert is_within(answers["seen"], seen), seen
    rest = stack.api.page("ann", cursor=answers["cursor"], limit=100)["posts"]
    assert [post["id"] for post in rest] == [post["id"] for post in seen["ann"]["feed"][2:]]
    post = stack.api.post("bob")["id"]
    eventually(lambda: stack.api.walk("ann")[0] == post)
    stack.feedctl("shard", "verify")
