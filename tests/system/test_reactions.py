"""Replies, reposts, quotes and likes."""

import contextlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import at_once, eventually, expect, ids, invalid, not_found, problem


def counts(api, post):
    return tuple(api.show(None, post)["counts"].values())


def test_replies_are_counted_listed_and_excluded(stack, api, other_api, user):
    author, reader, repliers = user(), user(), [user() for _ in range(9)]
    parent = api.post(author)["id"]
    assert counts(other_api, parent) == (0, 0, 0)
    replies = [api.post(name, reply_to=parent) for name in repliers][::-1]
    assert replies[0]["reply_to"] == parent
    api.delete(None, replies.pop(3)["id"])
    eventually(lambda: counts(other_api, parent) == (0, 8, 0))
    assert other_api.walk(reader, f"/post/{parent}/replies", limit=3) == ids(replies)

    api.mute(reader, repliers[-1])
    api.block(repliers[-2], reader)
    assert api.walk(reader, f"/post/{parent}/replies") == ids(replies[2:])
    api.delete(author, parent)
    not_found(api.get(f"/post/{parent}/replies", reader))
    assert api.show(reader, replies[-1]["id"])["reply_to"] == parent


def test_exclusions_last_through_a_walk(api, user):
    author, target = user(), api.post(user())["id"]
    made = {kind: [] for kind in ["own", "replies", "reposts", "quotes"]}
    for _ in range(4):
        made["own"].append(api.post(author)["id"])
        made["replies"].append(api.post(author, reply_to=target)["id"])
        made["reposts"].append(api.repost(author, api.post(user())["id"])["id"])
        made["quotes"].append(api.post(author, repost_of=target)["id"])
    for path in ["/feed", f"/users/{author}/posts"]:
        for exclude in ["replies", "reposts", "reposts,replies"]:
            kept = [post for kind in made if kind not in exclude for post in made[kind]]
            assert api.walk(author, path, 3, exclude=exclude) == sorted(kept, reverse=True)


def test_an_original_is_embedded_and_follows_its_edits(stack, api, other_api, user):
    author, sharer, reader = user(), user(), user()
    api.follow(reader, sharer)
    original = api.post(author, "first")["id"]
    repost, quote = api.repost(sharer, original), api.post(sharer, "look", repost_of=original)
    assert (repost["text"], repost["repost_of"]) == ("", original)
    assert repost["original"]["text"] == quote["original"]["text"] == "first"

    def embedded():
        return [post.get("original") for post in other_api.page(reader)["posts"]]

    stack.drain()
    assert embedded() == [api.show(None, original)] * 2
    assert counts(api, original) == (0, 0, 2)
    api.edit(author, original, text="second")
    eventually(lambda: [post["text"] for post in embedded()] == ["second"] * 2)

    api.delete(author, original)
    eventually(lambda: embedded() == [None])
    assert api.walk(reader) == [quote["id"]]
    not_found(api.get(f"/post/{repost['id']}", sharer))
    api.delete(sharer, repost["id"])
    assert api.profile(sharer)["posts"] == 1


def test_a_second_repost_of_what_no_longer_shows_is_refused(api, user):
    sharer, original = user(), api.post(user())["id"]
    api.repost(sharer, original)
    api.edit(None, original, hidden=True)
    not_found(api.request("POST", "/post", sharer, json={"repost_of": original}))


def test_a_user_reposts_a_post_once(stack, api, user):
    sharer, second = user(), user()
    original = api.post(user())["id"]

    def repost(client, _):
        return client.request("POST", "/post", sharer, json={"repost_of": original, "text": ""})

    answers = at_once(12, stack.apis, repost)
    assert sorted(answer.status_code for answer in answers) == [200] * 11 + [201]
    [repost_id] = {answer.json()["id"] for answer in answers}
    assert api.repost(second, repost_id)["repost_of"] == original
    invalid(api.request("PATCH", f"/post/{repost_id}", sharer, json={"text": "a"}), "plain repost")
    assert api.show(sharer, original, **{"with": "reposted"})["reposted"] == repost_id

    api.delete(sharer, repost_id)
    assert api.show(sharer, original, **{"with": "reposted"})["reposted"] is None
    stack.drain()
    assert counts(api, original) == (0, 0, 1)
    assert api.repost(sharer, original)["id"] != repost_id


@pytest.mark.parametrize("field", ["reply_to", "repost_of"])
def test_a_link_must_name_a_post_that_the_author_sees(api, user, field):
    author, blocker = user(), user()
    deleted, barred = api.post(user())["id"], api.post(blocker)["id"]
    body, headers = {"text": "hi", field: deleted}, {"Idempotency-Key": "once"}
    first = expect(api.request("POST", "/post", author, json=body, headers=headers), 201)
    api.delete(None, deleted)
    api.block(blocker, author)

    for target in [deleted, barred, "1785834712657297409"]:
        refused = api.request(
            "POST", "/post", author, json={"text": "hi", "key": "k", field: target}
        )
        problem(refused, 404, "not_found", field)
    for value in ["", "abc", 0, -1, 1.5, {}, str(2**63)]:
        invalid(api.request("POST", "/post", author, json={"text": "hi", field: value}), field)
    again = expect(api.request("POST", "/post", author, json=body, headers=headers), 201)
    assert again["id"] == first["id"]
    other = api.request("POST", "/post", author, json={**body, field: barred}, headers=headers)
    problem(other, 422, "idempotency_key_reused")
    assert api.post(author, key="k") and api.profile(author)["posts"] == 2


def test_a_reply_needs_something_to_say(api, user):
    post = api.post(user())["id"]
    for body in [{"reply_to": post}, {"reply_to": post, "repost_of": post}]:
        invalid(api.request("POST", "/post", user(), json=body), "text or data")


def test_a_like_counts_once_and_lists_newest_first(stack, api, other_api, user):
    post, fans = api.post(user())["id"], [user() for _ in range(10)]
    assert counts(other_api, post) == (0, 0, 0)
    for fan in fans:
        api.like(fan, post)
    at_once(12, stack.apis, lambda client, _: client.like(fans[0], post))
    at_once(12, stack.apis, lambda client, _: client.unlike(fans[1], post))
    api.unlike(user(), post)
    eventually(lambda: counts(other_api, post) == counts(api, post) == (9, 0, 0))
    assert api.users(f"/post/{post}/likes", limit=4) == [*fans[:1:-1], fans[0]]

    api.block(fans[2], fans[3])
    assert fans[2] not in api.users(f"/post/{post}/likes", fans[3])
    assert api.edit(None, post, text="edited")["counts"]["likes"] == 9


def test_with_gives_the_callers_own_state_on_every_route(api, user):
    reader, author = user(), user()
    api.follow(reader, author)
    liked = api.post(author, key="k")["id"]
    reply = api.post(author, reply_to=liked)["id"]
    api.like(reader, liked)
    repost = api.repost(reader, liked)["id"]
    both = {"with": "liked,reposted"}

    def states(posts):
        return {post["id"]: (post["liked"], post["reposted"]) for post in posts}

    yes, no = {liked: (True, repost)}, {reply: (False, None)}
    feed = eventually(lambda: len(p := api.page(reader, **both)["posts"]) == 3 and p)
    assert states([feed[0]["original"]]) == yes and states(feed[1:]) == yes | no
    assert states(api.page(reader, f"/users/{author}/posts", **both)["posts"]) == yes | no
    assert states(api.page(reader, f"/post/{liked}/replies", **both)["posts"]) == no
    assert states(api.page(reader, "/posts", ids=f"{liked},{reply}", **both)["posts"]) == yes | no
    assert states([api.page(reader, f"/users/{author}/posts/k", **both)]) == yes
    assert states([api.show(author, liked, **both)]) == {liked: (False, None)}
    assert "reposted" not in api.show(reader, liked, **{"with": "liked"})
    invalid(api.get(f"/post/{liked}", **both), "user")


def test_a_like_can_be_taken_back_from_a_post_that_no_longer_shows(stack, api, user):
    author, fan = user(), user()
    post = api.post(author)["id"]
    api.like(fan, post)
    api.block(author, fan)
    not_found(api.request("PUT", f"/post/{post}/like", fan))
    not_found(api.request("DELETE", f"/post/{post}/like", fan))
    stack.drain()
    assert counts(api, post) == (0, 0, 0)


def test_a_hot_post_is_spread_gathered_and_outlives_redis(new_stack):
    stack = new_stack(api=2, workers=0)
    post = stack.api.post("star")["id"]

    def like_and_waver(client, number):
        for n in range(12):
            client.like(f"fan{number}-{n}", post)
            (client.like if n % 3 else client.unlike)("waverer", post)

    at_once(16, stack.apis, like_and_waver)
    stack.kill("redis0")
    eventually(lambda: all(counts(api, post) == (16 * 12 + 1, 0, 0) for api in stack.apis))
    for server in stack.pg_names:
        [(rows, most)] = stack.sql(server, "SELECT count(*), max(likes) FROM counts")
        assert rows > 30 and most < 12


def test_a_like_does_not_wait_for_the_clock(new_stack):
    """Nor is a count logged past a post whose commit is still open."""
    stack = new_stack({"fanout.threshold": 0, "postgres.timeout": "30s"}, pg=1)
    api = stack.api
    api.follow("reader", "star")
    post = api.post("star")["id"]
    api.like("star", post)
    stack.drain()
    newer = api.page("reader")["newer"]
    with contextlib.closing(stack.connect()) as connection, ThreadPoolExecutor(1) as pool:
        connection.cursor().execute("LOCK outbox IN SHARE MODE")
        with api.clone() as poster:
            posting = pool.submit(poster.post, "star")
            held = "SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query ~ %s"
            eventually(lambda: stack.sql("pg0", held, "commit_posts"))
            api.like("reader", post)
            connection.rollback()
            second = posting.result()["id"]
    stack.drain()
    assert api.poll("reader", newer)[0] == [second] and counts(api, post) == (2, 0, 0)
