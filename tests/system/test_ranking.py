"""`order=top`, and the read marker."""

import json

from harness import expect, ids, invalid


def test_top_ranks_by_live_weights(new_stack):
    stack = new_stack()
    api = stack.api
    old, liked, answered, new = (api.post("author")["id"] for _ in range(4))
    for fan in "abc":
        api.like(fan, liked)
    api.post("a", reply_to=answered)
    stack.drain()
    assert api.walk("author", limit=3, order="top") == [liked, answered, new, old]
    stack.feedctl("config", "set", "ranking.replies=10")
    assert api.walk("author", "/users/author/posts", order="top") == [answered, liked, new, old]
    stack.feedctl("config", "set", "ranking.likes=0", "ranking.replies=0")
    assert api.walk("author", order="top") == [new, answered, liked, old]


def test_top_gives_each_post_once_while_counts_change(stack, api, other_api, user):
    reader, author = user(), user()
    lines = (json.dumps({"author": author, "text": str(n)}) + "\n" for n in range(230))
    stack.feedctl("import", "posts", "-", input="".join(lines))
    api.follow(reader, author)
    posts = api.walk(reader, limit=100)
    api.like(reader, posts[99])
    api.like(reader, posts[100])
    stack.drain()

    page = api.page(reader, order="top", limit=30)
    seen = ids(page["posts"])
    assert seen[0] == posts[99]
    api.delete(author, gone := posts[60])
    while page["next"]:
        api.like(user(), seen[-1])
        api.like(user(), posts[min(len(seen) + 20, 229)])
        api.post(author)
        stack.drain()
        page = other_api.page(reader, cursor=page["next"], limit=70)
        seen += ids(page["posts"])
    assert sorted(seen) == sorted(set(posts) - {gone}) and set(seen[:99]) < set(posts[:100])


def test_a_cursor_keeps_its_order(api, user):
    author = user()
    api.post_many(author, 3)
    newest, top = (api.page(author, limit=1, order=order)["next"] for order in ["newest", "top"])
    invalid(api.get("/feed", author, cursor=newest, order="top"), "order")
    invalid(api.get("/feed", author, cursor=top, order="newest"), "order")
    assert api.page(user(), cursor=top, order="top")["posts"] == []


def test_the_marker_moves_forward_and_counts_what_shows(stack, api, other_api, user):
    reader, author, muted = user(), user(), user()

    def move(client, post):
        return client.request("PUT", "/feed/marker", reader, json={"last_read": post})

    assert expect(api.get("/feed/marker", reader), 200) == {"last_read": None, "unread": 0}
    api.follow(reader, author, muted)
    posts = api.post_many(author, 30)
    for name in reader, muted:
        api.post(name)
    api.mute(reader, muted)
    api.delete(author, posts[0])
    stack.drain()
    assert expect(api.get("/feed/marker", reader), 200) == {"last_read": None, "unread": 29}

    marker = {"last_read": posts[5], "unread": 4}
    assert expect(move(api, posts[5]), 200) == marker
    assert expect(move(other_api, posts[9]), 200) == marker
    for bad in [None, "soon", str(2**63 - 1)]:
        invalid(move(api, bad), "last_read")
    assert expect(other_api.get("/feed/marker", reader), 200) == marker


def test_unread_stops_at_its_limit(stack, api, user):
    reader, author = user(), user()
    lines = (json.dumps({"author": author, "text": str(n)}) + "\n" for n in range(1050))
    stack.feedctl("import", "posts", "-", input="".join(lines))
    api.follow(reader, author)
    assert expect(api.get("/feed/marker", reader), 200) == {"last_read": None, "unread": 1000}
