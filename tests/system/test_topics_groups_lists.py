"""The feeds besides the home feed, and how topics and groups join that."""

import json

import pytest

from harness import eventually, expect, ids, invalid, not_found, problem
from harness.client import segment
from harness.events import Listener
from harness.routes import find_text
from harness.social import sees, try_post


@pytest.fixture
def stack(social_stack):
    return social_stack


def topic(name):
    return f"/topics/{segment(name)}/posts"


@pytest.mark.parametrize(
    "same, others",
    [
        (["#Zähler", "ZÄHLER", "za\u0308hler", "＃zähler"], ["Zahler"]),
        (["Straße", "STRASSE", "ſtrasse"], ["Strase"]),
        (["İzmir", "İZMIR", "i\u0307zmir"], ["izmir", "ızmir"]),
        (["กิน"], ["กน", "กัน"]),
        (["ガンダム", "ｶﾞﾝﾀﾞﾑ"], ["カンタム", "がんだむ"]),
        (["machine learning", "Machine\u00a0 Learning"], ["machinelearning"]),
    ],
)
def test_topics_are_equal_under_nfkc_and_case_folding(stack, api, user, same, others):
    own = user("")
    posts = {name: api.post(own, topics=[name + own])["id"] for name in same + others}
    for name in same:
        assert api.walk(own, topic(name + own)) == [posts[each] for each in reversed(same)]
    for name in others:
        assert api.walk(own, topic(name + own)) == [posts[name]]


def test_a_post_by_a_followee_in_two_followed_topics_comes_once(stack, api, user):
    reader, ann, bob, c, d = (user() for _ in range(5))
    earlier = api.post(bob, topics=[c])["id"]
    api.follow(reader, ann)
    for name in c, d:
        api.put(reader, f"/topics/{name}/follow")
    both = api.post(ann, topics=[c, "#" + d, c.upper()])
    api.post(bob)
    stack.drain()
    assert both["topics"] == [c, d]
    assert api.walk(reader) == [both["id"], earlier]
    assert [page["topics"] for page in api.pages(reader, "/topics", 1)] == [[d], [c]]
    assert api.profile(reader)["following"] == 1

    api.remove(reader, f"/topics/{c}/follow")
    assert api.walk(reader) == [both["id"]]


def test_only_public_posts_reach_topics_and_the_public_feed(stack, api, user):
    reader, ann, shy, name = (user() for _ in range(4))
    api.follow(reader, ann, shy)
    since = api.page(reader, "/feed/public")["newer"]
    open_post = api.post(ann, topics=[name])["id"]
    shys = api.post(shy, topics=[name])["id"]
    under_shy = api.post(ann, topics=[name], reply_to=shys)["id"]
    limited = api.post(ann, topics=[name], audience="followers")["id"]
    api.post(reader, topics=[name], reply_to=limited)
    api.post(reader, topics=[name], reply_to=open_post, comment=True)
    api.post(ann, topics=[name], group=api.make_group(user(), ann))
    api.repost(reader, open_post)

    for is_private in False, True, False:
        api.set_user(shy, private=is_private)
        stack.drain()
        for viewer, query in (reader, {}), (shy, {}), (None, {}), (None, {"viewer": "anonymous"}):
            wanted = [open_post] if is_private else [under_shy, shys, open_post]
            assert ids(api.page(viewer, topic(name), **query)["posts"]) == wanted
            public = ids(api.page(viewer, "/feed/public", since=since, **query)["posts"])
            assert public == [post for post in wanted if post != under_shy]


def test_a_users_own_post_shows_at_once_on_a_process_that_has_not_heard_of_it(new_stack):
    stack = new_stack(api=2).without_fsync()
    api, other = stack.apis
    api.make_group("g", "ann")
    api.put("ann", "/lists/l/members/ann")
    stack.drain()
    paths = [topic("c"), "/feed/public", "/lists/l/posts"]
    with stack.stopped("nats0"):  # no hint wakes the other process
        for _ in range(10):
            post = api.post("ann", topics=["c"])["id"]
            for path in paths:
                assert ids(other.page("ann", path, limit=1)["posts"]) == [post]
            post = api.post("ann", group="g")["id"]
            for path in "/feed", "/groups/g/posts":
                assert ids(other.page("ann", path, limit=1)["posts"]) == [post]


def test_a_groups_posts_reach_its_members_and_no_follower(stack, api, user):
    ann, member, fan = user(), user(), user()
    group = api.make_group(user(), ann, data={"title": "C"})
    api.follow(fan, ann)
    api.put(fan, f"/lists/l/members/{ann}")
    post = api.post(ann, group=group)["id"]
    problem(try_post(api, member, group=group), 403, "forbidden", "members")
    problem(try_post(api, member, reply_to=post), 403, "forbidden", "members")
    problem(try_post(api, ann, group=user()), 404, "not_found", "group")
    invalid(try_post(api, ann, group=group, audience="followers"), "audience")

    api.put(member, f"/groups/{group}/members/{member}")
    reply = api.post(member, reply_to=post)
    stack.drain()
    assert reply["group"] == group
    assert api.walk(member) == api.walk(fan, f"/groups/{group}/posts") == [reply["id"], post]
    assert api.walk(fan) == api.walk(fan, "/lists/l/posts") == []
    assert api.walk(fan, f"/users/{ann}/posts") == [] and api.profile(ann)["posts"] == 0
    problem(try_post(api, fan, repost_of=post), 403, "private")
    assert api.users(f"/groups/{group}/members", fan, limit=1) == [member, ann]
    assert api.page(member, "/groups")["groups"] == [group]


def test_a_private_group_is_for_its_present_members(stack, api, user):
    shy, member, stranger = user(), user(), user()
    group = api.make_group(user(), shy, member, data={"title": "C"})
    api.set_user(shy, private=True)
    post = api.post(shy, group=group, mentions=[stranger])["id"]
    assert sees(api, stranger, post)

    path = f"/groups/{group}"
    wanted = {"name": group, "private": True, "data": {"title": "C"}}
    assert expect(api.request("PUT", path, json={"private": True}), 200) == wanted
    assert expect(api.get(path, stranger), 200) == wanted
    problem(api.request("PUT", path, json={"private": False}), 409, "conflict", "private")
    expect(api.request("PUT", f"{path}/members/{stranger}", stranger), 202)
    api.put(member, f"{path}/members/{member}")
    assert sees(api, member, post) and not sees(api, stranger, post)
    for end in "posts", "members":
        not_found(api.get(f"{path}/{end}", stranger))
        not_found(api.get(f"{path}/{end}", viewer="anonymous"))

    stack.drain()
    with Listener(api, member) as home, Listener(api, member, feed=f"{path}/posts") as own:
        api.remove(member, f"{path}/members/{member}")
        assert not sees(api, member, post) and api.walk(member) == []
        assert home.next() == ("retract", {"group": group})
        assert own.read_to_end() == [("retract", {"group": group})]


def test_deleting_a_group_deletes_its_posts_and_bars_its_name(stack, api, user):
    ann, secret = user(), user("secret")
    group = api.make_group(user("group"), ann, data={"title": secret})
    post = api.post(ann, secret, group=group)["id"]
    comment = api.post(ann, secret, reply_to=post, comment=True)["id"]
    not_found(api.request("DELETE", f"/groups/{user()}"))
    for _ in range(2):
        api.remove(None, f"/groups/{group}")
        assert not sees(api, ann, post) and not sees(api, None, comment)
        assert api.walk(ann) == [] and api.page(ann, "/groups")["groups"] == []
        not_found(api.get(f"/groups/{group}"))
        problem(api.request("PUT", f"/groups/{group}"), 410, "gone")
        stack.drain()
    assert find_text(stack, secret) == find_text(stack, group) == []


def test_a_list_shows_its_members_earlier_posts_at_once(stack, api, other_api, user):
    reader, ann, bob, shy = (user() for _ in range(4))
    posts = {author: api.post(author)["id"] for author in (ann, bob, shy)}
    api.set_user(shy, private=True)
    stack.drain()
    not_found(api.get("/lists/work/posts", reader))
    for count, member in enumerate([bob, ann, shy, user()]):
        api.put(reader, f"/lists/work/members/{member}")
        assert other_api.walk(reader, "/lists/work/posts") == [posts[bob], posts[ann]][: count + 1]
    assert api.users("/lists/work/members", reader, limit=3) == [member, shy, ann, bob]
    assert api.walk(reader) == []
    not_found(api.get("/lists/work/posts", ann))

    with Listener(api, reader, feed="/lists/work/posts") as stream:
        api.remove(reader, f"/lists/work/members/{bob}")
        assert stream.next() == ("retract", {"user": bob})
        assert stream.posts_until(api.post(ann)["id"]) == []
        api.remove(reader, "/lists/work")
        assert stream.read_to_end()[-1] == ("refresh", {})
    assert api.page(reader, "/lists")["lists"] == []
    api.put(reader, f"/lists/work/members/{bob}")
    assert api.users("/lists/work/members", reader) == [bob]


def test_the_limits_on_lists_are_named(stack, api, user):
    owner = user()
    records = [{"type": "list", "user": owner, "list": n} for n in range(100)]
    stack.feedctl("import", "records", "-", input="\n".join(map(json.dumps, records)))
    api.put(owner, "/lists/0/members/ann")
    problem(api.request("PUT", "/lists/new/members/ann", owner), 422, "limit_reached", "100 lists")
    not_found(api.get("/lists/new/members", owner))


def test_each_feed_can_be_ranked_polled_streamed_and_explained(stack, api, user):
    reader, ann, name = user(), user(), user()
    api.make_group(name, ann)
    api.put(reader, f"/lists/{name}/members/{ann}")
    quoted = api.post(user())["id"]
    feeds = {
        topic(name): {"topics": [name]},
        f"/groups/{name}/posts": {"group": name},
        f"/lists/{name}/posts": {},
        f"/post/{quoted}/quotes": {"repost_of": quoted},
        "/feed/public": {},
    }
    for path, fields in feeds.items():
        stack.drain()
        since = api.page(reader, path)["newer"]
        with Listener(api, reader, feed=path) as stream:
            liked, newest = (api.post(ann, **fields)["id"] for _ in range(2))
            assert stream.posts_until(newest) == [liked]
            api.like(reader, liked)
            api.edit(ann, newest, text="edited")
            assert stream.next().data["text"] == "edited"
            stack.drain()
            assert api.walk(reader, path, 1, since=since) == [newest, liked]
            eventually(lambda: api.walk(reader, path, since=since, order="top") == [liked, newest])
            api.delete(ann, newest)
            assert stream.next() == ("delete", {"id": newest})
        with Listener(api, reader, since, feed=path) as resumed:
            assert resumed.posts_until(liked) == []
        if "quotes" not in path:
            rules = [
                api.page(reader, path, explain="true", post=post)["explain"]["rule"]
                for post in (liked, newest, api.post(reader, reply_to=quoted)["id"])
            ]
            assert rules == ["shown", "deleted", "not_in_feed"]


def test_imported_posts_join_feeds_that_are_cached_already(stack, api, user):
    reader, ann, name = user(), user(), user()
    api.put(reader, f"/topics/{name}/follow")
    api.put(reader, f"/lists/l/members/{ann}")
    paths = ["/feed", topic(name), "/lists/l/posts"]
    assert [api.walk(reader, path) for path in paths] == [[]] * 3
    rows = f'author,text,topics,created_at\n{ann},old,"[""{name}""]",2020-01-01\n'
    rows += f'{ann},new,"[""{name}""]",\n'
    stack.feedctl("import", "posts", "-", input=rows)
    stack.drain()
    for path in paths:
        assert [post["text"] for post in api.page(reader, path)["posts"]] == ["new", "old"]
    stack.feedctl("verify", reader)
