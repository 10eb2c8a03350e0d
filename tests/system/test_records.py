"""A way in and a way out: `import records`, exports and erasure."""

import json

import pytest

from harness import eventually, expect, ids, not_found, problem
from harness.routes import find_text
from harness.scene import Scene


def load(stack, records, *options):
    """Returns the figures that are not zero, and what went to standard error."""
    text = records if isinstance(records, str) else "".join(json.dumps(r) + "\n" for r in records)
    result = stack.feedctl("import", "records", "-", "--json", *options, input=text)
    return {name: n for name, n in json.loads(result.stdout).items() if n}, result.stderr


def lines(export):
    return sorted(export.splitlines())


def live_a_little(stack):
    """Gives ann some of everything."""
    api = stack.api
    old = [{"type": "post", "author": "ann", "text": f"ann's old {n}"} for n in range(70)]
    load(stack, old + [{"type": "follow", "user": f"fan{n}", "target": "ann"} for n in range(140)])
    bobs = api.post("bob")["id"]
    own = api.post("ann", "ann's words", key="ann's-key", data={"ann's": [1.5, None]})["id"]
    api.edit("ann", own, text="ann's edit")
    api.edit(None, api.post("ann", "ann's reply", reply_to=bobs)["id"], hidden=True)
    api.repost("ann", bobs)
    body = {"text": "ann's quote", "repost_of": own}
    expect(
        api.request("POST", "/post", "ann", json=body, headers={"Idempotency-Key": "ann's"}), 201
    )
    api.edit("ann", api.post("ann", "emptied", repost_of=bobs, reply_to=bobs)["id"], text="")
    api.post("bob", reply_to=own)
    expect(api.request("DELETE", "/users/ann/posts/ann's-gone", "ann"), 204)
    for name, post in ("ann", bobs), ("ann", own), ("bob", own):
        api.like(name, post)
    api.follow("ann", "bob", "cat")
    api.follow("bob", "ann")
    api.mute("ann", "cat")
    api.block("ann", "troll")
    api.block("wary", "ann")
    expect(api.request("PUT", "/feed/marker", "ann", json={"last_read": bobs}), 200)
    api.set_user("ann", private=True)
    stack.drain()
    return bobs, own


def test_exports_round_trip_to_another_installation(new_stack):
    first, second = new_stack(), new_stack(pg=1)
    live_a_little(first)
    exports = {name: first.api.export(name) for name in ["bob", "ann"]}
    types = {json.loads(line)["type"] for line in lines(exports["ann"])}
    assert types == {"user", "post", "follow", "mute", "block", "like"}
    count = len(lines(exports["ann"]))
    assert load(first, exports["ann"]) == ({"lines": count, "known": count}, "")

    for export in exports.values():
        load(second, export)
    assert load(second, exports["ann"]) == ({"lines": count, "known": count}, "")
    for name, export in exports.items():
        assert lines(second.api.export(name)) == lines(export)
        assert second.api.profile(name) == first.api.profile(name)
        feeds = [
            stack.api.page(name, limit=100, **{"with": "liked,reposted"})
            for stack in (first, second)
        ]
        assert feeds[0]["posts"] == feeds[1]["posts"]
    again = second.api.request("POST", "/post", "ann", json={"text": "a", "key": "ann's-key"})
    assert expect(again, 200)["text"] == "ann's edit"
    second.feedctl("verify", "ann", "bob")


def test_erasure_leaves_no_text_and_an_export_brings_all_back(new_stack):
    stack = new_stack(api=2)
    api = stack.api
    bobs, own = live_a_little(stack)
    export, profile, feed = api.export("ann"), api.profile("ann"), api.page("bob", limit=100)
    assert stack.apis[1].page("bob", limit=100)["posts"] == feed["posts"]
    assert len(find_text(stack, "ann")) == 5

    with stack.stopped("worker0"):
        assert expect(api.request("DELETE", "/users/ann"), 202)["state"] == "erasing"
        assert "ann" not in api.get("/feed", "bob").text
        problem(api.request("PATCH", "/users/ann", json={"state": "active"}), 409, "conflict")
    stack.drain()
    erased = {"followers": 0, "following": 0, "posts": 0, "private": False, "state": "erased"}
    assert erased.items() < expect(api.request("DELETE", "/users/ann"), 202).items()
    assert find_text(stack, "ann") == []
    for each in stack.apis:
        assert "ann" not in each.get("/feed", "bob").text
        not_found(each.get(f"/post/{own}"))
        assert each.show(None, bobs)["counts"] == {"likes": 0, "replies": 0, "reposts": 0}
    assert api.profile("fan7")["following"] == api.profile("cat")["followers"] == 0
    redis = stack.redis()
    stored = [redis.get(key) for key in redis.keys()]
    stored += [path.read_bytes() for path in stack.dir.glob("data/nats0/**/*.blk")]
    assert stored and not any(b"ann" in value for value in stored)

    for method, path, actor, body in [
        ("POST", "/post", "ann", {"text": "a"}),
        ("PUT", f"/post/{bobs}/like", "ann", None),
        ("PUT", "/feed/marker", "ann", {"last_read": bobs}),
        ("PUT", "/following/bob", "ann", None),
        ("PUT", "/following/ann", "bob", None),
        ("PATCH", "/users/ann/posts/k", None, {"text": "a"}),
        ("PATCH", "/users/ann", None, {"private": True}),
        ("GET", "/users/ann/export", None, None),
    ]:
        problem(api.request(method, path, actor, json=body), 410, "gone", "erased")
    assert set(load(stack, export)[0]) == {"lines", "deleted"}
    stack.feedctl("import", "follows", "-", input="ann dan\neve ann\n")
    stack.drain()
    assert find_text(stack, "ann") == [] and api.profile("eve")["following"] == 0

    api.set_user("ann", state="active")
    problem(api.request("PUT", "/following/wary", "ann"), 403, "blocked")
    load(stack, export)
    assert lines(api.export("ann")) == lines(export) and api.profile("ann") == profile
    assert api.page("bob", limit=100)["posts"] == feed["posts"]


def test_records_refer_to_posts_by_key_in_any_order(stack, api, user):
    ann, bob = user(), user()
    first, nowhere = {"author": ann, "key": 1}, {"author": ann, "key": 99}

    def post(author, key, day, **fields):
        return {
            "type": "post",
            "author": author,
            "key": key,
            "created_at": f"2024-03-0{day}",
            **fields,
        }

    figures, notes = load(
        stack,
        [
            {"type": "like", "user": bob, "post": first, "created_at": "2024-04-02"},
            {"type": "Like", "user": ann, **first, "created_at": "2024-04-01"},
            {"type": "like", "user": bob, "post": nowhere},
            post(bob, 3, 3, repost_of=first),
            post(bob, 2, 2, text="reply", reply_to=first),
            post(bob, 4, 4, repost_of=nowhere),
            post(bob, 5, 5, text="orphan", reply_to=nowhere),
            post(ann, 1, 1, text="first"),
            {"type": "follow", "follower": ann, "followee": bob},
        ],
    )
    assert figures == {"lines": 9, "new": 7, "unmatched": 3}
    assert sorted(line.split(":")[0] for line in notes.splitlines()) == [
        "line 3",
        "line 6",
        "line 7",
    ]
    orphan, repost, reply, original = api.page(ann)["posts"]
    assert repost["original"] == original
    assert api.get(f"/post/{orphan['reply_to']}").status_code == 404
    assert orphan["id"] not in api.walk(ann, exclude="replies")
    assert original["created_at"] == "2024-03-01T00:00:00.000Z"
    assert original["counts"] == {"likes": 2, "replies": 1, "reposts": 1}
    assert api.walk(ann, f"/post/{original['id']}/replies") == [reply["id"]]
    assert api.users(f"/post/{original['id']}/likes") == [bob, ann]

    late = post(nowhere["author"], nowhere["key"], 1, text="late")
    for _ in range(2):
        load(stack, [post(bob, 5, 5, text="orphan", reply_to=nowhere), late])
        parent = api.show(bob, api.show(bob, orphan["id"])["reply_to"])
        assert parent["text"] == "late" and parent["counts"]["replies"] == 1


@pytest.mark.parametrize("parent_key", [22, 21], ids=["to itself", "to another"])
@pytest.mark.parametrize("first", ["post", "reply", "both"])
def test_a_reply_with_a_posts_key_is_refused(stack, api, user, first, parent_key):
    """As the row ids of two tables give."""
    ann = user()
    post = {"type": "post", "author": ann, "key": 22, "text": "post"}
    other = post | {"key": 21}
    reply = post | {"text": "reply", "reply_to": {"author": ann, "key": parent_key}}
    if first == "reply" and parent_key == 22:
        reply["reply_to"] = {"author": ann, "key": 20}
        other["key"] = 20
    stored, given = {
        "post": ([other, post], [other, reply]),
        "reply": ([other, reply], [other, post]),
        "both": ([other], [post, reply]),
    }[first]
    load(stack, stored)
    before = api.export(ann)
    text = "".join(json.dumps(record) + "\n" for record in given)
    result = stack.feedctl("import", "records", "-", input=text, check=False)
    assert result.returncode == 1 and "line 2: " in result.stderr and "prefix" in result.stderr
    assert api.export(ann) == before


def test_imported_likes_and_replies_of_a_plain_repost_go_to_its_original(stack, api, user):
    ann, bob, cat = user(), user(), user()
    post = api.post(ann, key="p")["id"]
    api.post(bob, None, repost_of=post, key="live")
    live = {"author": bob, "key": "live"}
    records = [{"type": "post", "author": cat, "key": "new", "repost_of": live}]
    for name, repost in (ann, {"author": bob, "key": "live"}), (bob, {"author": cat, "key": "new"}):
        records.append({"type": "like", "user": name, "post": repost})
        records.append({"type": "post", "author": name, "text": "a", "reply_to": repost})
    load(stack, records)
    assert api.show(None, post)["counts"] == {"likes": 2, "replies": 2, "reposts": 2}


def test_a_chain_of_reposts_leads_to_its_original_and_a_circle_to_nothing(stack, api, user):
    ann, bob = user(), user()

    def repost(key, original):
        link = {"author": ann, "key": original}
        return {"type": "post", "author": ann, "key": key, "repost_of": link}

    records = [{"type": "like", "user": bob, "author": ann, "key": key} for key in (2, "a")]
    records += [repost(2, 1), repost(1, 0), {"type": "post", "author": ann, "key": 0, "text": "x"}]
    figures, _ = load(stack, [*records, repost("a", "b"), repost("b", "a")])
    assert figures == {"lines": 7, "new": 4, "unmatched": 3}
    assert expect(api.get(f"/users/{ann}/posts/0", ann), 200)["counts"]["likes"] == 1


def test_an_import_undoes_nothing(stack, api, user):
    ann, bob, cat = user(), user(), user()
    post = api.post(bob)["id"]
    records = [
        {"type": "user", "id": ann, "private": True},
        {"type": "like", "user": ann, "post": post},
        {"type": "mute", "user": ann, "target": bob},
        {"type": "follow", "user": cat, "target": ann},
        {"type": "block", "user": ann, "target": cat},
        {"type": "post", "author": ann, "text": "undated"},
    ]
    load(stack, records)
    assert api.profile(ann)["followers"] == api.profile(cat)["following"] == 0
    assert api.page(ann)["posts"][0]["created_at"] > "2026"
    api.set_user(ann, private=False)
    api.unlike(ann, post)
    api.unmute(ann, bob)
    api.unblock(ann, cat)
    before = api.export(ann)
    assert load(stack, records)[0] == {"lines": 6, "known": 6} and api.export(ann) == before


@pytest.mark.parametrize(
    "record, naming",
    [
        ({"author": "a", "text": "b"}, "type"),
        (
            {"type": "post", "author": "a", "text": "b", "id": 17, "created_at": "2024-01-01"},
            "as key",
        ),
        ({"type": "post", "author": "a", "text": "b", "reply_to": 17}, "app's own key"),
        ({"type": "post", "author": "a", "repost_of": {"key": "k"}}, "repost_of: author"),
        ({"type": "like", "user": "a"}, "post is missing"),
        ({"type": "mute", "user": "a", "whom": "b"}, "target is missing"),
        ({"type": "user", "id": "a", "state": "erased"}, "state"),
        ({"type": "user", "id": "a", "deleted_at": "2024-01-01"}, "DELETE /users/"),
    ],
)
def test_a_bad_record_is_named_and_nothing_is_imported(stack, api, user, record, naming):
    name = user()
    text = json.dumps({"type": "post", "author": name, "text": "a"}) + "\n\n" + json.dumps(record)
    result = stack.feedctl("import", "records", "-", input=text, check=False)
    assert result.returncode == 1 and "line 3" in result.stderr and naming in result.stderr
    assert api.profile(name)["posts"] == 0


def test_an_erasure_waits_for_a_post_that_is_on_its_way(new_stack):
    stack = new_stack()
    scene = Scene(stack)
    with stack.redis_rules("-eval", "-evalsha"):
        stack.api.post(scene.ann, "last words")
        stack.api.erase(scene.ann)
        eventually(lambda: stack.api.profile(scene.ann)["followers"] == 0)
        assert stack.api.profile(scene.ann)["state"] == "erasing"
        assert scene.undelivered(scene.ann)
    stack.hurry_relay()
    stack.drain()
    eventually(lambda: stack.api.profile(scene.ann)["state"] == "erased")
    assert find_text(stack, "last words") == ids(stack.api.page(scene.reader)["posts"]) == []
