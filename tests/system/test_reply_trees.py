"""GET /post/{id}/thread, and taking a reply out of a thread."""

import contextlib
import json

import pytest

from harness import eventually, expect, ids, invalid, not_found, problem
from harness.proxy import Proxy, statement_text
from harness.social import sees, shape, thread, try_post


@pytest.fixture
def stack(social_stack):
    return social_stack


def test_a_thread_keeps_its_shape_around_what_is_gone_or_unseen(stack, api, user):
    ann, bob, rude, reader = (user() for _ in range(4))
    root = api.post(ann)["id"]
    first = api.post(bob, reply_to=root)["id"]
    muted = api.post(rude, reply_to=root)["id"]
    deleted = api.post(bob, reply_to=first)["id"]
    hidden = api.post(bob, reply_to=deleted)["id"]
    below = api.post(ann, reply_to=hidden, comment=True)["id"]
    leaf = api.post(bob, reply_to=first)["id"]
    gone_leaf = api.post(bob, reply_to=muted)["id"]
    for post in deleted, gone_leaf:
        api.delete(bob, post)
    api.edit(None, hidden, hidden=True)
    api.mute(reader, rude)

    wanted = [(first, 1, True), (deleted, 2, False), (hidden, 3, False), (below, 4, True)]
    for limit in 1, 2, 100:
        assert shape(thread(api, reader, root, limit)) == [*wanted, (leaf, 2, True)]
    assert shape(thread(api, ann, root))[-1] == (muted, 1, True)

    [page] = thread(api, reader, below, **{"with": "profiles,liked"})
    assert ids(page["ancestors"]) == [root, first, deleted, hidden]
    assert page["ancestors"][2] == {"id": deleted, "unavailable": True}
    assert (page["post"]["id"], page["post"]["liked"], page["posts"]) == (below, False, [])
    assert page["profiles"].keys() == {ann, bob}

    assert thread(api, reader, deleted)[0]["post"] == {"id": deleted, "unavailable": True}
    not_found(api.get(f"/post/{gone_leaf}/thread", reader))
    invalid(api.get(f"/post/{root}/thread", cursor=api.page(bob)["newer"]), "cursor")


def test_a_thread_says_nothing_of_a_post_that_is_unseen(api, user):
    ann, stranger = user(), user()
    root = api.post(user())["id"]
    for _ in range(2):
        api.post(ann, reply_to=root)
    repost = expect(try_post(api, ann, text=None, repost_of=root, audience="followers"), 201)
    not_found(api.get(f"/post/{repost['id']}/thread", stranger))

    api.post(ann, key="secret", audience="mentioned")
    cursor = thread(api, stranger, root, 1)[0]["next"]
    not_found(api.get(f"/users/{ann}/posts/secret/thread", stranger, cursor=cursor))


def test_a_deletion_that_is_cut_short_leaves_the_replies_below_in_place(new_stack):
    stack = new_stack()
    posts = import_tree(stack, "ann", [0, 1])
    stack.sql_all(f"DELETE FROM author_posts WHERE id = {posts[1]}")
    assert [id for id, *_ in shape(thread(stack.api, "bob", posts[0]))] == posts[1:]


def import_tree(stack, author, parents):
    """Post n + 1 replies to post parents[n]. Returns the ids, which rise with n."""
    posts = [{"reply_to": {"author": author, "key": parent}} for parent in parents]
    lines = (
        json.dumps({"author": author, "key": n, "text": n and "re" or "top", **links})
        for n, links in enumerate([{}, *posts])
    )
    stack.feedctl("import", "posts", "-", input="\n".join(lines))
    exported = map(json.loads, stack.api.export(author).splitlines()[1:])
    return [post["id"] for post in sorted(exported, key=lambda post: int(post["key"]))]


def test_a_deep_thread_with_more_at_every_level_is_given_whole(stack, api, user):
    depth = 250
    posts = import_tree(stack, user(), [*range(depth), *range(depth)])
    down = [(posts[n], n, True) for n in range(1, depth + 1)]
    up = [(posts[depth + n], n, True) for n in range(depth, 0, -1)]
    pages = thread(api, user(), posts[0], 50)
    assert shape(pages) == down + up
    assert max(len(page["next"] or "") for page in pages) < 2400
    assert ids(thread(api, None, posts[depth])[0]["ancestors"]) == posts[:depth]


def test_a_page_asks_for_no_more_in_a_larger_thread(new_stack):
    def work(author, parents):
        top = import_tree(stack, author, parents)[0]
        stack.sql_all("VACUUM ANALYZE")
        thread_page = f"/post/{top}/thread"
        cursor = expect(stack.api.get(thread_page), 200)["next"]
        with proxy.recording() as sent:
            assert len(expect(stack.api.get(thread_page, cursor=cursor), 200)["posts"]) == 20
        return sum(statement_text("list_children") in query.text for query in sent)

    stack = new_stack(pg=1).without_fsync()
    with contextlib.closing(Proxy(stack)) as proxy:
        stack.set_environment("api0", **proxy.environment)
        stack.restart("api0")
        assert work("wide", [0] * 3000) == work("narrow", [0] * 60) <= 3
        assert work("deep", range(1000)) == work("shallow", range(60)) <= 22
        stack.stop("api0")


def test_an_author_takes_a_reply_out_of_their_thread(stack, api, user):
    ann, bob, reader = user(), user(), user()
    root = api.post(ann)["id"]
    reply = api.post(bob, reply_to=root)["id"]
    below = api.post(reader, reply_to=reply)["id"]
    kept = api.post(reader, reply_to=root)["id"]
    comment = api.post(bob, reply_to=kept, comment=True)["id"]
    problem(api.request("DELETE", f"/post/{root}/replies/{reply}", bob), 403, "forbidden")
    not_found(api.request("DELETE", f"/post/{root}/replies/{api.post(bob)['id']}", ann))

    for post in [reply, comment] * 2:
        api.remove(ann, f"/post/{root}/replies/{post}")
    assert shape(thread(api, bob, root)) == [(kept, 1, True)]
    assert api.walk(bob, f"/post/{root}/replies") == [kept]
    eventually(lambda: [api.show(ann, p)["counts"]["replies"] for p in (root, kept)] == [1, 0])
    assert sees(api, bob, comment) and not sees(api, reader, comment)
    assert ids(thread(api, reader, below)[0]["ancestors"]) == [reply]

    api.delete(bob, reply)
    stack.drain()
    assert shape(thread(api, bob, root)) == [(kept, 1, True)]
    assert api.show(ann, root)["counts"]["replies"] == 1
