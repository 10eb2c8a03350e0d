"""Ways in which feeds give wrong or harmful results, each with the right one."""

import json

import pytest

from harness import eventually, expect, ids, invalid, not_found
from harness.events import Listener

WITH = {"with": "liked,reposted"}
NO_COUNTS = {"likes": 0, "replies": 0, "reposts": 0}


def counts(stack, post):
    stack.drain()
    return stack.api.show(None, post)["counts"]


def explain(stack, name, post):
    return json.loads(stack.feedctl("explain", name, "--post", post, "--json").stdout)


# Reposts.


def test_a_plain_repost_stands_for_its_original(stack, api, user):
    ann, bob, reader = user(), user(), user()
    post = api.post(ann)["id"]
    repost = api.repost(bob, post)["id"]
    api.like(reader, repost)
    api.like(reader, post)
    request = {"json": {"text": "a", "reply_to": repost}, "headers": {"Idempotency-Key": "k"}}
    reply = expect(api.request("POST", "/post", reader, **request), 201)
    assert reply["reply_to"] == post
    assert counts(stack, post) == {"likes": 1, "replies": 1, "reposts": 1}
    shown = api.show(reader, repost, **WITH)
    assert shown["liked"] and shown["counts"] == shown["original"]["counts"]
    assert api.users(f"/post/{repost}/likes") == [reader]
    assert api.walk(None, f"/post/{repost}/replies") == [reply["id"]]

    api.delete(bob, repost)
    assert counts(stack, post) == {"likes": 1, "replies": 1, "reposts": 0}
    assert expect(api.request("POST", "/post", reader, **request), 201) == reply


def test_a_popular_post_does_not_fill_the_feed(stack, api, user):
    reader, ann, others = user(), user(), [user() for _ in range(25)]
    api.follow(reader, ann, *others)
    stack.drain()
    newer = api.page(reader)["newer"]
    with Listener(api, reader) as stream:
        stream.read()
        post = api.post(ann)["id"]
        reposts = [api.repost(other, post)["id"] for other in others][::-1]
        stack.drain()
        for limit in 1, 2, 20:
            assert api.walk(reader, limit=limit) == [reposts[0], post]
        assert api.poll(reader, newer, limit=1)[0] == [reposts[0], post]
        assert sorted(api.walk(reader, limit=1, order="top")) == [post, reposts[0]]
        assert api.walk(reader, repeats=True) == [*reposts, post]
        assert api.page(reader, "/feed/marker")["unread"] == 2
        assert api.page(reader, "/feed/marker", repeats=True)["unread"] == 26
        assert stream.posts_until(api.post(ann)["id"]) == [post]
    assert explain(stack, reader, reposts[0])["shown"]
    assert explain(stack, reader, reposts[1])["rule"] == "repeat"


@pytest.mark.parametrize("between, comes_again", [(99, False), (100, True)])
def test_a_post_may_come_again_after_a_hundred_others(stack, api, user, between, comes_again):
    reader, ann, bob = user(), user(), user()
    api.follow(reader, ann, bob)
    post = api.post(user())["id"]
    older = api.repost(ann, post)["id"]
    others = api.post_many(ann, between)
    newer = api.repost(bob, post)["id"]
    stack.drain()
    for limit in 1, 33, 100:
        assert api.walk(reader, limit=limit) == [newer, *others] + [older] * comes_again


# Blocks and privacy.


def test_a_block_takes_replies_out_of_the_blockers_threads(stack, api, user):
    ann, bob, eve, stranger = user(), user(), user(), user()
    post = api.post(ann)["id"]
    bobs = api.post(bob, reply_to=post)["id"]
    direct, deeper = (api.post(eve, reply_to=parent)["id"] for parent in (post, bobs))
    api.block(ann, eve)
    assert api.walk(stranger, f"/post/{post}/replies") == [bobs]
    assert api.walk(stranger, f"/post/{bobs}/replies") == []
    assert api.walk(eve, f"/post/{bobs}/replies") == [deeper]
    api.unblock(ann, eve)
    assert api.walk(stranger, f"/post/{post}/replies") == [direct, bobs]


@pytest.mark.parametrize("how", ["mute", "block", "be blocked"])
def test_a_reply_to_a_shunned_account_stays_out_of_the_home_feed(stack, api, user, how):
    reader, friend, other = user(), user(), user()
    api.follow(reader, friend)
    reply = api.post(friend, reply_to=api.post(other)["id"])["id"]
    stack.drain()
    assert api.walk(reader) == [reply]
    pair = (other, reader) if how == "be blocked" else (reader, other)
    (api.mute if how == "mute" else api.block)(*pair)
    assert api.walk(reader) == [] and api.page(reader, "/feed/marker")["unread"] == 0
    assert api.walk(reader, f"/users/{friend}/posts") == [reply]
    rule = "reply_to_muted" if how == "mute" else "reply_to_blocked"
    assert explain(stack, reader, reply)["rule"] == rule
    stack.feedctl("verify", reader)


def test_a_reply_under_a_private_account_is_seen_by_its_followers_alone(stack, api, user):
    reader, friend, ann = user(), user(), user()
    api.follow(reader, friend)
    api.follow(friend, ann)
    post = api.post(ann)["id"]
    reply = api.post(friend, reply_to=post)["id"]
    deeper = api.post(friend, reply_to=reply)["id"]
    repost = api.repost(friend, deeper)["id"]
    api.set_user(ann, private=True)

    def is_seen_nowhere():
        stack.drain()
        for each in reply, deeper, repost:
            not_found(api.get(f"/post/{each}", reader))
        return api.walk(reader) == api.walk(reader, f"/users/{friend}/posts") == []

    assert is_seen_nowhere()
    assert explain(stack, reader, repost) | {"reason": ""} == {
        "user": reader,
        "post": repost,
        "shown": False,
        "rule": "private_thread",
        "reason": "",
        "on_original": True,
    }
    api.follow(reader, ann)
    assert api.walk(reader) == [repost, deeper, reply, post]
    expect(api.request("DELETE", f"/followers/{reader}", ann), 204)
    assert api.users(f"/users/{ann}/followers") == [friend] and is_seen_nowhere()
    api.erase(ann)
    assert is_seen_nowhere() and api.walk(friend) == [repost, deeper, reply]
    assert api.set_user(ann, state="active")["private"] and is_seen_nowhere()


def test_imported_replies_follow_their_thread(stack, api, user):
    ann, bob, reader = user(), user(), user()
    rows = [{"type": "user", "id": ann, "private": True}]
    rows += [
        {"type": "post", "author": bob, "key": n, "text": "a"}
        | {"reply_to": {"author": bob if n > 1 else ann, "key": n - 1}}
        for n in range(1, 40)
    ]
    api.follow(reader, bob)
    for more in [], [{"type": "post", "author": ann, "key": 0, "text": "root"}]:
        text = "\n".join(map(json.dumps, rows + more))
        stack.feedctl("import", "records", "-", input=text)
        not_found(api.get(f"/users/{bob}/posts/1", reader))
    api.post(bob, "open")
    stack.drain()
    assert len(api.walk(reader)) == 1 and len(api.walk(bob)) == 40


# Moderation.


def test_counts_and_lists_leave_out_hidden_posts_and_suspended_users(stack, api, user):
    ann, bob, cat, dan, stranger = (user() for _ in range(5))
    post = api.post(ann)["id"]
    hidden, _, kept = (api.post(name, reply_to=post)["id"] for name in (bob, cat, dan))
    api.like(cat, post)
    api.follow(cat, ann)
    api.follow(ann, cat)
    api.edit(None, hidden, hidden=True)
    api.set_user(cat, state="suspended")
    api.repost(cat, post)
    api.follow(cat, dan)
    api.like(cat, kept)

    assert counts(stack, post) == NO_COUNTS | {"replies": 1} and counts(stack, kept) == NO_COUNTS
    assert api.walk(stranger, f"/post/{post}/replies") == [kept]
    for path in f"/post/{post}/likes", f"/users/{ann}/followers", f"/users/{ann}/following":
        assert api.users(path, stranger) == []
    for name, posts in (ann, 1), (bob, 0), (cat, 0), (dan, 1):
        profile = api.profile(name, stranger)
        assert (profile["followers"], profile["following"], profile["posts"]) == (0, 0, posts)

    api.edit(None, hidden, hidden=False)
    api.set_user(cat, state="active")
    assert counts(stack, post) == {"likes": 1, "replies": 3, "reposts": 1}
    assert api.profile(dan)["followers"] == api.profile(bob)["posts"] == 1


def test_a_plain_repost_counts_only_while_its_original_shows(stack, api, user):
    ann, bob, stranger = user(), user(), user()
    first, second = api.post(ann)["id"], api.post(ann)["id"]
    repost = api.repost(bob, first)["id"]
    api.repost(bob, second)
    api.post(bob, "a quote", repost_of=first)
    steps = [
        (lambda: api.edit(None, first, hidden=True), 2),
        (lambda: api.set_user(ann, state="suspended"), 1),
        (lambda: api.edit(None, first, hidden=False), 1),
        (lambda: api.set_user(ann, state="active"), 3),
        (lambda: api.edit(None, repost, hidden=True), 2),
        (lambda: api.delete(ann, first), 2),
        (lambda: api.delete(bob, repost), 2),
    ]
    for step, expected in steps:
        step()
        stack.drain()
        listed = api.walk(stranger, f"/users/{bob}/posts")
        assert api.profile(bob)["posts"] == len(listed) == expected
    api.erase(ann)
    eventually(lambda: api.profile(bob)["posts"] == 1)  # by a worker alone


def test_many_reposts_that_are_imported_before_their_original(new_stack):
    stack = new_stack().without_fsync()
    original = {"type": "post", "author": "ann", "text": "a"}
    original |= {"id": "1785834712657297409", "created_at": "2026-12-25T22:19:09.404Z"}
    rows = [
        {"type": "post", "author": f"u{n}", "repost_of": original["id"]}
        | {"id": str(int(original["id"]) + 1024 * n), "created_at": original["created_at"]}
        for n in range(1, 1400)
    ]

    def counted():
        stack.drain()
        return sum(n for n, in stack.sql_all("SELECT sum(posts - hidden_posts) FROM users"))

    stack.feedctl("import", "records", "-", input="\n".join(map(json.dumps, rows)))
    assert counted() == 0
    stack.feedctl("import", "records", "-", input=json.dumps(original))
    assert counted() == 1400
    stack.api.delete("ann", original["id"])
    assert counted() == 0 and not stack.sql_all("TABLE pending_originals")


def test_a_large_account_leaves_the_counts_in_steps_and_may_turn_back(new_stack):
    stack = new_stack().without_fsync()
    api, many = stack.api, range(1300)
    rows = [{"type": "post", "author": "ann", "key": n, "text": "a"} for n in many]
    rows += [{"type": "like", "user": "eve", "author": "ann", "key": n} for n in many]
    stack.feedctl("import", "records", "-", input="\n".join(map(json.dumps, rows)))

    def follow(first):
        text = "".join(f"eve u{n}\nu{n} eve\n" for n in range(first, first + 700))
        stack.feedctl("import", "follows", "-", input=text)

    def totals():
        queries = "sum(likes) FROM counts", "sum(followers + following) FROM uncounted_follows"
        return [sum(n or 0 for n, in stack.sql_all(f"SELECT {query}")) for query in queries]

    follow(0)
    with stack.stopped("worker0"):
        for state in "suspended", "active", "suspended", "suspended":
            api.set_user("eve", state=state)
        assert 0 < totals()[1] + 1300 - totals()[0] < 2700
        follow(700)
        for n in many[::100]:
            expect(api.request("DELETE", f"/users/ann/posts/{n}/like", "eve"), 204)
    stack.drain()
    assert totals() == [0, 2800]
    api.set_user("eve", state="active")
    stack.drain()
    assert totals() == [1300 - 13, 0]


# Streams.


def test_a_stream_takes_back_an_author(stack, api, other_api, user):
    reader, authors = user(), [user() for _ in range(6)]
    api.follow(reader, *authors)
    stack.drain()
    ways = [
        lambda author: api.unfollow(reader, author),
        lambda author: api.mute(reader, author),
        lambda author: api.block(reader, author),
        lambda author: api.block(author, reader),
        lambda author: api.set_user(author, state="suspended"),
        lambda author: expect(api.request("DELETE", f"/followers/{reader}", author), 204),
    ]
    with Listener(other_api, reader) as stream:
        stream.read()
        start = stream.last_id
        for author, take_away in zip(authors, ways):
            take_away(author)
            assert stream.next() == ("retract", {"user": author})
    with Listener(other_api, reader, start) as stream:
        assert {stream.next().data["user"] for _ in authors} == set(authors)


def test_a_stream_takes_back_reposts_however_long_ago_it_sent_them(stack, api, user):
    reader, friend, authors = user(), user(), [user() for _ in range(4)]
    api.follow(reader, friend)
    originals = [api.post(authors[n % 4 if n < 4 else 0])["id"] for n in range(60)]
    stack.drain()
    with Listener(api, reader) as stream:
        stream.read()
        reposts = [api.repost(friend, original)["id"] for original in originals]
        assert stream.posts_until(api.post(friend)["id"]) == reposts
        api.delete(authors[0], originals[0])
        assert stream.next() == ("delete", {"id": reposts[0]})
        api.mute(reader, authors[1])
        assert stream.next() == ("delete", {"id": reposts[1]})
        api.set_user(authors[2], private=True)
        assert stream.next() == ("delete", {"id": reposts[2]})
    api.set_user(authors[3], state="suspended")
    with Listener(api, reader, stream.last_id) as resumed:
        eventually(lambda: resumed.next() == ("delete", {"id": reposts[3]}))


# Names and bodies.


def test_the_apps_keys_work_wherever_a_post_is_named(stack, api, user):
    ann, bob = str(abs(hash(user()))), user()
    post = api.post(ann, key=7)
    name, path = {"author": int(ann), "key": 7}, f"/users/{ann}/posts/7"
    reply = api.post(bob, reply_to=name)
    assert reply["reply_to"] == api.post(bob, None, repost_of=name)["repost_of"] == post["id"]
    expect(api.request("PUT", f"{path}/like", bob), 204)
    assert api.users(f"{path}/likes") == [bob]
    assert ids(api.page(bob, f"{path}/replies")["posts"]) == [reply["id"]]
    marker = api.request("PUT", "/feed/marker", bob, json={"last_read": name})
    assert expect(marker, 200)["last_read"] == post["id"]
    assert explain(stack, bob, f"{ann}/7")["rule"] == "not_followed"

    unknown = {"text": "a", "reply_to": name | {"key": 8}}
    not_found(api.request("POST", "/post", bob, json=unknown))
    invalid(api.request("POST", "/post", bob, json={"repost_of": {"key": 7}}), "author")


def test_deleting_for_an_erased_user_succeeds(stack, api, user):
    ann, bob = user(), user()
    own, bobs = api.post(ann, key="k")["id"], api.post(bob)["id"]
    api.block(bob, ann)
    api.erase(ann)
    stack.drain()
    paths = [f"/post/{own}", f"/users/{ann}/posts/k", f"/post/{bobs}/like"]
    for path in paths + [f"/{kind}/{bob}" for kind in ("following", "followers", "mutes")]:
        expect(api.request("DELETE", path, ann), 204)
    api.unblock(bob, ann)
    assert not api.page(bob, "/relationships", id=ann)["relationships"][0]["blocking"]
    assert not stack.sql_all("SELECT FROM users WHERE name = %s", ann)


@pytest.mark.parametrize(
    "value",
    [b"123\0", b"1.5\0", b"true\0", b"01", b"1.", b"+1", b".5", b"1e", b"NaN", b"'a'", b"[1,]"]
    + [b'"\t"', b'"\\x"', b'"\\ud800"', b'"\xc0\xaf"', b'"\xed\xa0\x80"', b"1/**/", b"\x0c1"],
)
def test_invalid_json_is_refused(api, user, value):
    invalid(api.request("POST", "/post", user(), content=b'{"data":{"v":[0,%s]}}' % value), "JSON")
