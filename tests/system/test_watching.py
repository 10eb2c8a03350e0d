"""What a stream adds for a client with live state: `watch`, `with` and `earlier`."""

import pytest

from harness import invalid
from harness.events import Listener

WATCH_EVENTS = "counts", "update", "gone"
NONE = {"likes": 0, "replies": 0, "reposts": 0, "reactions": {}}


@pytest.fixture
def stack(social_stack):
    return social_stack


def test_a_watched_post_of_a_stranger_is_kept_current(stack, api, other_api, user):
    author, reader, fan = user("author"), user("reader"), user("fan")
    post = api.post(author, poll={"options": ["a", "b"]})["id"]
    with Listener(other_api, reader, watch=post, **{"with": "liked,vote"}) as stream:
        state = {"id": post, "counts": NONE, "votes": [0, 0], "liked": False, "vote": None}
        assert stream.next() == ("counts", state)
        api.like(reader, post)
        state |= {"counts": NONE | {"likes": 1}, "liked": True}
        assert stream.next() == ("counts", state)
        api.put(fan, f"/post/{post}/vote", option=1)
        assert stream.next() == ("counts", state | {"votes": [0, 1]})
        api.edit(author, post, text="changed")
        assert stream.next() == ("update", api.show(reader, post, **{"with": "liked,vote"}))
        for hide, show in [
            (lambda: api.block(author, reader), lambda: api.unblock(author, reader)),
            (lambda: api.edit(None, post, hidden=True), lambda: api.edit(None, post, hidden=False)),
            (lambda: api.set_user(author, private=True), lambda: api.follow(reader, author)),
        ]:
            hide()
            assert stream.next_of(*WATCH_EVENTS) == ("gone", {"id": post})
            show()
            assert stream.next_of(*WATCH_EVENTS).data["text"] == "changed"
        api.delete(author, post)
        assert stream.next_of(*WATCH_EVENTS) == ("gone", {"id": post})


def test_it_begins_with_what_has_happened_and_tells_nothing_of_the_unseen(stack, api, user):
    author, reader = user("author"), user("reader")
    edited, original = api.post(author)["id"], api.post(author)["id"]
    secret = api.post(author, audience="followers")["id"]
    quote = api.post(user(), repost_of=original)["id"]
    repost = api.repost(user(), original)["id"]
    api.edit(author, edited, text="changed")
    stack.drain()
    with Listener(api, reader, watch=f"{repost},{secret},{edited},{quote},1") as stream:
        first = [stream.next() for _ in range(5)]
        assert [(event.name, event.post) for event in first] == [
            ("gone", "1"),
            ("update", edited),
            ("gone", secret),
            ("update", quote),
            ("counts", original),
        ]
        api.like(user(), original)
        counts = NONE | {"likes": 1, "reposts": 2}
        assert stream.next() == ("counts", {"id": original, "counts": counts})
        api.delete(author, original)
        assert stream.next() == ("update", api.show(reader, quote))
        assert stream.next() == ("gone", {"id": repost})


def test_a_post_that_is_gone_at_the_start_can_come_back(api, user):
    author = user("author")
    post = api.post(author)["id"]
    api.set_user(author, private=True)
    with Listener(api, user(), watch=post) as stream:
        assert stream.next() == ("gone", {"id": post})
        api.set_user(author, private=False)
        assert stream.next() == ("update", api.show(None, post))


def test_new_posts_and_notifications_come_with_what_a_screen_needs(stack, api, user):
    author, reader = user("author"), user("reader")
    api.set_user(author, data={"name": "Al"})
    api.follow(reader, author)
    mine = api.post(reader)["id"]
    api.like(reader, mine)
    stack.drain()
    wanted = {"with": "liked,profiles", "also": "notifications"}
    with Listener(api, reader, **wanted) as stream:
        stream.next_of("unseen")
        api.repost(author, mine)
        for _ in "post", "notification":
            profiles = stream.next_of("profiles").data["profiles"]
            assert profiles[author] == {"data": {"name": "Al"}, "private": False}
            event = stream.next()
            assert event.data.get("post", event.data)["liked"] is True


def test_earlier_tells_of_a_follow_live_and_on_resuming(stack, api, user):
    reader = user("reader")
    since = api.page(reader)["newer"]
    with Listener(api, reader, earlier="true") as stream, Listener(api, reader) as plain:
        stream.read(), plain.read()
        api.follow(reader, user())
        assert stream.next() == ("earlier", {})
        assert plain.until(api.post(reader)["id"]) == []
    with Listener(api, reader, since, earlier="true") as stream:
        assert stream.next() == ("earlier", {})


def test_mistakes_are_named(api, user):
    invalid(api.get("/feed/stream", user(), watch="1,x"), "watch: number 2")
    invalid(api.get("/feed/stream", user(), watch=",".join("1" * 101)), "more than 100")
    invalid(api.get("/feed/stream", user(), **{"with": "hidden"}), "hidden")
