"""A held post reaches nobody, and arrives as new once it is released."""

import json

import pytest

from harness import eventually, expect, ids, invalid, not_found
from harness.bell import bell, events
from harness.events import Listener
from harness.moderation import actions, listed, release
from harness.social import sees, try_post

OWN = {"with": "hidden"}


@pytest.fixture
def stack(social_stack):
    return social_stack


def poll(api, reader, path, since, limit=2, **query):
    pages = api.pages(reader, path, limit, since=since, **query)
    return [id for page in pages for id in ids(page["posts"])], pages[0]["newer"]


def test_a_held_post_is_in_no_feed_count_or_bell_and_every_poll_gets_it_once(stack, api, user):
    author, reader, name = user("author"), user("reader"), user("name")
    api.follow(reader, author)
    api.make_group(name, author)
    api.put(reader, f"/lists/l/members/{author}")
    first = api.post(reader)["id"]
    fields = {"plain": {"topics": [name]}, "group": {"group": name}}
    fields |= {"reply": {"reply_to": first}, "quote": {"repost_of": first}}
    held = {kind: api.post(author, held=True, **more) for kind, more in fields.items()}
    assert all(post["hidden"] and post["held"] for post in held.values())
    feeds = {
        "/feed": "quote reply plain",
        "/lists/l/posts": "quote reply plain",
        f"/users/{author}/posts": "quote reply plain",
        f"/topics/{name}/posts": "plain",
        f"/groups/{name}/posts": "group",
        f"/post/{first}/replies": "reply",
        f"/post/{first}/quotes": "quote",
        "/feed/public": "quote plain",
    }
    assert bell(stack, reader) == [] and api.profile(author)["posts"] == 0
    assert not any(api.show(reader, first)["counts"].values())
    assert not any(sees(api, who, post["id"]) for post in held.values() for who in (reader, author))
    pages = {path: api.page(reader, path) for path in feeds}
    assert author not in json.dumps(list(pages.values()))

    release(api, *(post["id"] for post in held.values()))
    assert sorted(type for type, *_ in bell(stack, reader)) == ["quote", "reply"]
    for each in stack.apis:
        for path, kinds in feeds.items():
            found, newer = poll(each, reader, path, pages[path]["newer"])
            assert found == [held[kind]["id"] for kind in kinds.split()], path
            assert poll(each, reader, path, newer)[0] == [], path
    assert not {"hidden", "held"} & api.show(reader, held["plain"]["id"]).keys()
    counts = api.show(reader, first)["counts"]
    assert (counts["replies"], counts["reposts"], api.profile(author)["posts"]) == (1, 1, 3)


@pytest.mark.parametrize("limit", [1, 3, 100])
@pytest.mark.parametrize("order", ["newest", "top"])
def test_a_poll_pages_through_new_and_released_posts(stack, api, user, limit, order):
    author, reader = user("author"), user("reader")
    api.follow(reader, author)
    held = [api.post(author, held=True)["id"] for _ in range(105 if limit > 1 else 5)]
    stack.drain()
    since = api.page(reader)["newer"]
    new = api.post_many(author, 3)
    release(api, *held[1:])
    api.delete(author, held[1])
    stack.drain()
    found, _ = poll(stack.apis[1], reader, "/feed", since, limit, order=order)
    assert (found if order == "newest" else sorted(found)[::-1]) == new + held[:1:-1]


@pytest.mark.parametrize("missed", [0, 40])
def test_a_stream_gets_a_released_post_once_and_nothing_of_it_before(stack, api, user, missed):
    author, reader = user("author"), user("reader")
    api.follow(reader, author)
    with Listener(api, reader) as stream:
        stream.read()
        live, away, refused = (api.post(author, held=True)["id"] for _ in range(3))
        api.edit(None, refused, text="changed")
        api.delete(author, refused)
        assert stream.until(api.post(author)["id"]) == []
        stack.drain()
        release(api, live)
        assert stream.until(live) == []
        stack.drain()
        assert stream.until(api.post(author)["id"]) == []
    release(api, away)
    later = api.post_many(author, missed + 1)[::-1]
    stack.drain()
    with Listener(stack.apis[1], reader, stream.last_id) as resumed:
        assert [id for id in resumed.posts_until(later[-1]) if id == away or id in later] == [
            away,
            *later[:-1],
        ]


@pytest.mark.parametrize("between", [2, 40])
def test_a_stream_resumes_from_any_event_with_no_released_post_twice(stack, api, user, between):
    author, reader = user("author"), user("reader")
    api.follow(reader, author)
    first, second = (api.post(author, held=True)["id"] for _ in range(2))
    stack.drain()
    since = api.page(reader)["newer"]
    third = api.post(author, held=True)["id"]
    expected = []
    for held in second, third, first:
        expected += [*api.post_many(author, between)[::-1], held]
        stack.drain()
        release(api, held)
        stack.drain()
    last = api.post(author)["id"]
    stack.drain()

    resumptions = []
    with Listener(api, reader, since) as stream:
        while len(resumptions) < len(expected):
            if (event := stream.next()).name == "post":
                resumptions.append((event.post, stream.last_id))
    assert [post for post, _ in resumptions] == expected
    for n, (_, last_id) in enumerate(resumptions):
        if n % (between + 1) in (0, between - 1, between):
            with Listener(stack.apis[1], reader, last_id) as resumed:
                assert resumed.posts_until(last) == expected[n + 1 :]


def test_a_post_that_is_released_at_once_still_comes_once(stack, api, user):
    author, reader = user("author"), user("reader")
    api.follow(reader, author)
    newer, posts, polled = api.page(reader)["newer"], [], []
    with Listener(api, reader) as stream:
        stream.read()
        for _ in range(30):
            posts.append(api.post(author, held=True)["id"])
            release(api, posts[-1])
            found, newer = api.poll(reader, newer)
            polled += found
        stack.drain()
        assert sorted(polled + api.poll(reader, newer)[0]) == posts
        assert sorted(stream.posts_until(api.post(author)["id"])) == posts


def test_an_author_alone_sees_that_a_post_is_held_or_hidden_and_why(stack, api, user):
    author, other = user("author"), user("other")
    api.follow(other, author)
    held, hidden = api.post(author, held=True)["id"], api.post(author)["id"]
    api.put(None, f"/post/{hidden}/hidden", reason="<b>spam</b>")
    for path in "/feed", f"/users/{author}/posts":
        own = api.page(author, path, **OWN)["posts"]
        assert [(post["id"], post.get("held"), post.get("hidden_reason")) for post in own] == [
            (hidden, None, "<b>spam</b>"),
            (held, True, None),
        ]
        assert api.page(author, path)["posts"] == api.page(other, path, **OWN)["posts"] == []
    assert sees(api, author, held, **OWN) and not sees(api, other, held, **OWN)
    not_found(api.request("PATCH", f"/post/{held}", author, json={"text": "swapped"}))

    api.put(None, f"/post/{held}/hidden", reason="refused")
    refused = api.show(author, held, **OWN)
    assert "held" not in refused and refused["hidden_reason"] == "refused"
    stack.drain()
    since = api.page(other)["newer"]
    release(api, held, hidden, held)
    stack.drain()
    assert api.poll(other, since)[0] == [held]
    assert "hidden_reason" not in api.show(other, hidden)
    assert actions(api, author) == ["post.hidden", "post.hidden", "post.released", "post.shown"]
    invalid(try_post(api, author, held="yes"), "held")
    invalid(try_post(api, author, text=None, held=True, repost_of=hidden), "held")


def test_the_live_setting_holds_what_users_write_and_a_classifier_hears_of_it(new_stack):
    types = "post.held, post.created, notification.created"
    stack = new_stack({"events.types": types}).without_fsync()
    api, ann = stack.api, stack.client(stack.token("ann", "post read"))
    once = {"json": {"text": "before"}, "headers": {"Idempotency-Key": "k"}}
    before = expect(ann.request("POST", "/post", **once), 201)["id"]
    stack.feedctl("config", "set", "moderation.hold=on")
    assert expect(ann.request("POST", "/post", **once), 201)["id"] == before
    by_app = api.post("bob")["id"]
    invalid(try_post(ann, None, topics=["##"]), "topics")
    post = ann.post(None, key="k", mentions=["cy"], topics=["##c"])["id"]
    assert api.show(None, post)["topics"] == ["c"]
    assert expect(try_post(ann, None, key="k"), 200)["held"]
    assert "hidden" not in ann.repost(None, by_app)
    assert ann.edit(None, before, text="after")["held"] and not sees(api, "bob", before)
    stack.drain()
    assert ids(listed(api, "/moderation/posts", "posts", state="held")) == [post, before]
    assert listed(api, "/moderation/posts", "posts", state="hidden") == []
    assert ids(listed(api, "/moderation/posts", "posts", state="all")[1:]) == [post, by_app, before]
    found, cursor = events(api)
    assert [each["data"]["id"] for each in found if each["type"] == "post.held"] == [post, before]
    assert [each["type"] for each in found if post in json.dumps(each)] == ["post.held"]

    exported = api.export("ann")
    since = api.page("cy", "/feed/public")["newer"]
    release(api, post, before)
    stack.feedctl("shard", "move", "0-255", "pg1")
    stack.restart("api0")
    stack.drain()
    assert poll(stack.api, "cy", "/feed/public", since)[0] == [post]
    assert [each["type"] for each in events(api, cursor)[0]] == [
        "post.created",
        "notification.created",
    ]

    stack.feedctl("reset", "--yes")
    stack.feedctl("import", "records", "-", input=exported)
    eventually(lambda: api.get("/moderation/posts").is_success)
    assert ids(listed(api, "/moderation/posts", "posts")) == [post, before]
