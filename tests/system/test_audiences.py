"""Whom a post is for, who may reply, and requests to follow."""

import pytest

from harness import eventually, expect, invalid, not_found, problem
from harness.events import Listener
from harness.social import in_seconds, sees, try_post


@pytest.fixture
def stack(social_stack):
    return social_stack


@pytest.fixture
def cast(api, user):
    names = {role: user(role) for role in ("ann", "fan", "named", "stranger")}
    api.follow(names["fan"], names["ann"])
    return names


def who_sees(api, cast, post):
    return " ".join(role for role, name in cast.items() if sees(api, name, post))


@pytest.mark.parametrize(
    "audience, seen_by",
    [
        ("public", "ann fan named stranger"),
        ("followers", "ann fan named"),
        ("mentioned", "ann named"),
    ],
)
def test_a_thread_keeps_its_first_posts_audience(stack, api, cast, audience, seen_by):
    post = api.post(cast["ann"], audience=audience, mentions=[cast["named"]])["id"]
    reply = api.post(cast["named"], reply_to=post)["id"]
    deeper = api.post(cast["ann"], reply_to=reply, mentions=[cast["stranger"]])["id"]
    assert [who_sees(api, cast, each) for each in (post, reply, deeper)] == [seen_by] * 3
    assert sees(api, None, deeper, viewer="anonymous") == (audience == "public")
    if audience != "public":
        problem(try_post(api, cast["named"], repost_of=post), 403, "private")
        problem(try_post(api, cast["named"], repost_of=deeper), 403, "private")

    api.delete(cast["ann"], post)
    assert who_sees(api, cast, deeper) == seen_by


def test_a_mention_does_not_open_a_private_account(api, cast):
    api.set_user(cast["ann"], private=True)
    post = api.post(cast["ann"], audience="mentioned", mentions=[cast["named"], cast["fan"]])["id"]
    assert who_sees(api, cast, post) == "ann fan"


def test_a_comment_shows_in_its_thread_alone(stack, api, cast, user):
    shy, reader = user("shy"), user("reader")
    api.follow(reader, shy)
    api.set_user(shy, private=True)
    post = api.post(cast["ann"])["id"]
    comment = api.post(shy, reply_to=post, comment=True)["id"]
    api.post(shy, reply_to=post)
    invalid(try_post(api, shy, comment=True), "reply_to")
    invalid(try_post(api, shy, comment=True, reply_to=post, audience="followers"), "audience")
    stack.drain()
    assert api.walk(cast["stranger"], f"/post/{post}/replies") == [comment]
    for viewer, path in (reader, "/feed"), (shy, "/feed"), (reader, f"/users/{shy}/posts"):
        assert comment not in api.walk(viewer, path)
    assert api.profile(shy)["posts"] == expect(api.get("/feed/marker", reader), 200)["unread"] == 1
    api.delete(shy, comment)
    assert api.profile(shy)["posts"] == 1


@pytest.mark.parametrize(
    "policy, allowed",
    [("followers", "ann fan named"), ("mentioned", "ann named"), ("nobody", "ann")],
)
def test_a_reply_policy_holds_for_the_whole_thread(api, cast, policy, allowed):
    post = api.post(cast["ann"], reply_policy=policy, mentions=[cast["named"]])["id"]
    own_reply = api.post(cast["ann"], reply_to=post)["id"]
    for parent in post, own_reply:
        for role, name in cast.items():
            answer = try_post(api, name, reply_to=parent)
            expect(answer, 201) if role in allowed else problem(answer, 403, "replies_closed")

    edited = api.edit(cast["ann"], post, reply_policy="everyone")
    assert "reply_policy" not in edited and "edited_at" not in edited
    api.post(cast["stranger"], reply_to=own_reply)


def test_a_stream_is_not_told_of_posts_that_were_never_its_readers(stack, api, cast, user):
    ann, fan = cast["ann"], cast["fan"]
    post = api.post(ann)["id"]
    unseen = [
        api.post(ann, audience="mentioned"),
        api.post(ann, reply_to=api.post(user(), audience="mentioned", mentions=[ann])["id"]),
        api.post(ann, reply_to=post, comment=True),
        api.post(ann, group=api.make_group(user(), ann, private=True)),
    ]
    stack.drain()
    with Listener(api, fan) as stream:
        for each in unseen:
            api.edit(ann, each["id"], text="edited")
            api.delete(ann, each["id"])
        api.delete(ann, post)
        assert stream.next() == ("delete", {"id": post})


@pytest.mark.parametrize("path", ["/lists/l/posts", "/post/{}/quotes", "/feed/public"])
def test_a_stream_of_strangers_is_not_told_of_what_they_withhold(stack, api, user, path):
    reader, ann, shy, rude = (user() for _ in range(4))
    quoted = api.post(user())["id"]
    api.set_user(shy, private=True)
    api.block(rude, reader)
    for member in ann, shy, rude:
        api.put(reader, f"/lists/l/members/{member}")
    group = api.make_group(user(), ann, private=True)
    drafts = [(shy, {}), (rude, {}), (ann, {"audience": "followers"}), (ann, {"group": group})]
    unseen = [api.post(author, repost_of=quoted, **fields) for author, fields in drafts]
    seen = api.post(ann, repost_of=quoted)["id"]
    stack.drain()
    with Listener(api, reader, feed=path.format(quoted)) as stream:
        api.make_group(user(), private=True)
        for each in unseen:
            api.edit(each["author"], each["id"], text="edited")
            api.delete(each["author"], each["id"])
        api.delete(ann, seen)
        assert stream.next() == ("delete", {"id": seen})


def test_a_post_for_some_is_in_no_count(stack, api, cast):
    ann, post = cast["ann"], api.post(cast["stranger"])["id"]
    made = {
        audience: [
            api.post(ann, audience=audience, **{link: post})["id"]
            for link in ("reply_to", "repost_of")
        ]
        for audience in ("followers", "mentioned", "public")
    }
    for deleted in [], made["followers"]:
        for each in deleted:
            api.delete(ann, each)
        stack.drain()
        assert api.profile(ann)["posts"] == 2
        eventually(lambda: api.show(ann, post)["counts"]["replies"] == 1)
        assert api.show(ann, post)["counts"]["reposts"] == 1


@pytest.mark.parametrize("audience", ["followers", "public"])
def test_an_exported_reply_stays_closed_until_its_thread_is_there(api, cast, new_stack, audience):
    ann, fan, stranger = cast["ann"], cast["fan"], cast["stranger"]
    api.set_user(ann, private=audience == "public")
    reply = api.post(fan, reply_to=api.post(ann, audience=audience)["id"])["id"]
    deeper = api.post(fan, reply_to=reply)["id"]
    copy = new_stack()
    for name, seen_by in (fan, "fan"), (ann, "ann fan"):
        copy.feedctl("import", "records", "-", input=api.export(name))
        copy.drain()
        assert [who_sees(copy.api, cast, each) for each in (reply, deeper)] == [seen_by] * 2
        assert copy.api.export(fan).count('"restricted_thread":true') == 2
    assert copy.api.walk(stranger, f"/users/{fan}/posts") == []


def test_an_unfollow_takes_back_what_has_become_an_outside_reply(stack, api, cast):
    ann, fan, named = cast["ann"], cast["fan"], cast["named"]
    api.follow(fan, named)
    api.post(ann, reply_to=api.post(named)["id"])
    stack.drain()
    with Listener(api, fan, exclude="outside_replies") as stream:
        api.unfollow(fan, named)
        assert [stream.next(), stream.next()] == [("retract", {"user": named}), ("refresh", {})]


def test_an_unfollow_takes_back_others_replies_in_a_thread_for_followers(stack, api, cast):
    ann, fan, named = cast["ann"], cast["fan"], cast["named"]
    api.follow(fan, named)
    post = api.post(ann, audience="followers", mentions=[named])["id"]
    reply = api.post(named, reply_to=post)["id"]
    stack.drain()
    with Listener(api, fan) as stream:
        api.unfollow(fan, ann)
        assert stream.next() == ("retract", {"user": ann})
        assert stream.next() == ("delete", {"id": reply})


def test_a_request_to_follow_is_accepted_rejected_or_withdrawn(api, user):
    shy, *askers = (user() for _ in range(6))
    accepted, rejected, withdrawn, blocked, waiting = askers
    api.set_user(shy, private=True)
    post = api.post(shy)["id"]
    for asker in askers * 2:
        api.put(asker, f"/follow-requests/{shy}")
    assert api.users("/follow-requests", shy, limit=2) == askers[::-1]
    assert not sees(api, accepted, post)
    standing = api.page(accepted, "/relationships", id=[shy, waiting])["relationships"]
    assert [each.get("requested") for each in standing] == [True, None]

    for _ in range(2):
        api.put(shy, f"/followers/{accepted}")
        api.remove(shy, f"/followers/{rejected}")
        api.remove(withdrawn, f"/follow-requests/{shy}")
    api.block(shy, blocked)
    problem(api.request("PUT", f"/follow-requests/{shy}", blocked), 403, "blocked")
    api.unblock(shy, blocked)
    api.put(accepted, f"/follow-requests/{shy}")
    assert api.users("/follow-requests", shy) == [waiting]
    for asker in rejected, withdrawn, blocked, user():
        not_found(api.request("PUT", f"/followers/{asker}", shy))
    assert api.walk(accepted) == [post] and api.users(f"/users/{shy}/followers") == [accepted]


def test_only_open_requests_and_present_members_are_imported(stack, api, user):
    shy, ann, bob, cy = (user() for _ in range(4))
    api.set_user(shy, private=True)
    group = api.make_group(user(), private=True)
    tables = {
        "follow_request": ["user,target,status", f"{ann},{shy},Pending", f"{bob},{shy},accepted"],
        "membership": ["user,group_name,left_at", f"{bob},{group},2024-01-01", f"{cy},{group},"],
    }
    for type, rows in tables.items():
        stack.feedctl("import", "records", "-", "--type", type, input="\n".join(rows))
    assert api.users("/follow-requests", shy) == [ann]
    assert api.users(f"/groups/{group}/members") == [cy]


def test_a_visitor_can_stream_what_strangers_see(stack, api, user):
    ann, name = user(), user()
    path = f"/topics/{name}/posts"
    stack.drain()
    with Listener(api, None, feed=path, viewer="anonymous") as stream:
        api.post(ann, topics=[name], audience="followers")
        post = api.post(ann, topics=[name])["id"]
        assert stream.posts_until(post) == []
        api.set_user(ann, private=True)
        assert stream.next() == ("delete", {"id": post})
    for feed in "/feed", "/lists/l/posts":
        invalid(api.get("/feed/stream", feed=feed, viewer="anonymous"), "user is missing")
    invalid(api.get("/feed/stream", feed=path), "viewer=anonymous")


def test_a_request_to_follow_a_public_user_is_a_follow(api, user):
    ann, bob = user(), user()
    api.put(bob, f"/follow-requests/{ann}")
    assert api.users(f"/users/{ann}/followers") == [bob]
    assert api.users("/follow-requests", ann) == []


def test_an_expired_post_counts_as_deleted(stack, api, cast):
    ann, fan = cast["ann"], cast["fan"]
    invalid(try_post(api, ann, expires_at=in_seconds(-1)), "expires_at")
    invalid(try_post(api, ann, expires_at="2099-02-30T00:00:00Z"), "expires_at")
    invalid(try_post(api, ann, expires_at="2099-01-01T00:00:00"), "zone")
    lasting = api.post(ann, expires_at="2099-01-01T02:00:00.5+02:00")
    assert lasting["expires_at"] == "2099-01-01T00:00:00.500Z"
    with stack.stopped("worker0"):
        post = api.post(ann, key="k", reply_to=lasting["id"], expires_at=in_seconds(2))["id"]
        eventually(lambda: not sees(api, None, post))
        assert api.profile(ann)["posts"] == 2
    eventually(lambda: api.profile(ann)["posts"] == 1)
    stack.drain()
    assert api.walk(fan) == [lasting["id"]]
    eventually(lambda: api.show(fan, lasting["id"])["counts"]["replies"] == 0)
    problem(try_post(api, ann, key="k"), 410, "gone")


def test_a_table_as_psql_writes_it_gives_audiences_and_times(stack, api, user):
    ann = user()
    table = f"""author,key,comment,audience,expires_at,topics
{ann},1,one,Followers,2099-01-02 03:04:05.5+01,"[""c""]"
{ann},2,two,,NULL,
"""
    stack.feedctl("import", "posts", "-", "--map", "text=comment", input=table)
    one, two = (expect(api.get(f"/users/{ann}/posts/{key}"), 200) for key in (1, 2))
    assert (one["text"], one["audience"], one["topics"]) == ("one", "followers", ["c"])
    assert one["expires_at"] == "2099-01-02T02:04:05.500Z"
    assert two.keys() == one.keys() - {"audience", "expires_at", "topics"}


def test_outside_replies_can_be_left_out_of_every_page(stack, api, cast):
    ann, fan, named, stranger = cast.values()
    api.follow(fan, named)
    roots = {author: api.post(author)["id"] for author in cast.values()}
    replies = {author: api.post(ann, reply_to=post)["id"] for author, post in roots.items()}
    stack.drain()
    whole = api.walk(fan, limit=1)
    assert api.walk(fan, limit=1, exclude="outside_replies") == [
        post for post in whole if post != replies[stranger]
    ]
    assert replies[stranger] in whole


@pytest.mark.parametrize(
    "fields, naming",
    [
        ({"topics": "c"}, "array"),
        ({"topics": ["c"] * 11}, "limit is 10"),
        ({"topics": ["#"]}, "empty"),
        ({"topics": ["ä" * 101]}, "limit is 100"),
        ({"topics": [1]}, "strings"),
        ({"mentions": ["a b"]}, "space"),
        ({"mentions": ["a"] * 51}, "limit is 50"),
        ({"audience": "friends"}, "audience"),
        ({"reply_policy": True}, "reply_policy"),
        ({"poll": {"options": ["one"]}}, "2 to 10"),
        ({"poll": {"options": ["one", 2]}}, "option 1"),
        ({"poll": {"options": ["a", "b"], "closes_at": "2001-01-01T00:00:00Z"}}, "past"),
        ({"detached": True}, "unknown"),
        ({"text": None, "repost_of": "1", "topics": ["c"]}, "topics"),
    ],
)
def test_a_bad_field_is_named(api, user, fields, naming):
    invalid(try_post(api, user(), **fields), naming)


def test_a_retry_must_have_the_same_fields(api, user):
    def send(**fields):
        body = {"text": "hello", **fields}
        return api.request("POST", "/post", author, json=body, headers={"Idempotency-Key": "k"})

    author = user()
    first = expect(send(audience="mentioned", mentions=[7]), 201)
    assert first["mentions"] == ["7"]
    assert expect(send(mentions=["7"], audience="mentioned"), 201) == first
    problem(send(mentions=[7]), 422, "idempotency_key_reused")
