"""Editing and deleting posts, by id and by the app's key."""

import pytest

from harness import at_once, expect, invalid, not_found, problem


@pytest.fixture
def author(user):
    return user("author")


@pytest.fixture
def post(api, author):
    return api.post(author, "draft", data={"old": 1}, key="k")


@pytest.fixture(params=["by id", "by key"])
def path(request, author, post):
    return f"/post/{post['id']}" if request.param == "by id" else f"/users/{author}/posts/k"


def test_an_edit_replaces_only_what_it_names(api, author, post, path):
    edited = expect(api.request("PATCH", path, author, json={"text": "final"}), 200)
    assert edited == {**post, "text": "final", "edited_at": edited["edited_at"]}
    assert edited["edited_at"] >= post["created_at"]

    again = expect(api.request("PATCH", path, author, json={"data": {"new": 2}}), 200)
    assert (again["text"], again["data"]) == ("final", {"new": 2})
    assert expect(api.get(path), 200) == again


def test_an_edit_keeps_its_place_and_reaches_every_process(stack, api, other_api, author, post):
    newer = api.post(author, "newer")
    for each in stack.apis:
        assert each.page(author)["posts"] == [newer, post]

    edited = api.edit(author, post["id"], text="final")
    assert api.page(author)["posts"] == [newer, edited]
    stack.drain()
    assert other_api.page(author)["posts"] == [newer, edited]


def test_an_edit_shows_at_once_on_every_thread_of_its_process(api, author, post):
    for round_number in range(3):
        text = f"version {round_number}"
        api.edit(author, post["id"], text=text)
        seen = at_once(8, [api], lambda client, _: client.page(author)["posts"][0]["text"])
        assert seen == [text] * 8


def test_concurrent_edits_leave_every_process_agreeing(stack, other_api, author, post):
    at_once(10, stack.apis, lambda client, n: client.edit(author, post["id"], text=f"edit {n}"))
    stack.drain()
    ((stored,),) = stack.sql_all("SELECT text FROM posts WHERE id = %s", post["id"])
    assert [each.page(author)["posts"][0]["text"] for each in stack.apis] == [stored] * 2


def test_a_bad_edit_changes_nothing(api, author, post):
    path = f"/post/{post['id']}"
    for body, naming in [
        ({}, "text"),
        ({"text": 5}, "text"),
        ({"text": "fine", "data": []}, "data"),
        ({"text": "fine", "key": "other"}, "key"),
        ({"text": "fine", "author": "other"}, "author"),
    ]:
        invalid(api.request("PATCH", path, author, json=body), naming)
    problem(api.request("PATCH", path, author, json={"text": "x" * 16385}), 413, "too_large")
    assert expect(api.get(path), 200) == post


def test_a_delete_can_be_repeated_and_counts_once(api, author, post, path):
    kept = api.post(author)
    for _ in range(2):
        expect(api.request("DELETE", path, author), 204)
        not_found(api.get(path))
        assert api.walk(author) == api.walk(None, f"/users/{author}/posts") == [kept["id"]]
        assert api.profile(author)["posts"] == 1
    not_found(api.request("PATCH", path, author, json={"text": "back"}))


@pytest.mark.parametrize("pulled", [False, True], ids=["pushed", "pulled"])
def test_a_delete_reaches_followers_everywhere(stack, api, other_api, user, celebrity, pulled):
    author, reader = celebrity if pulled else user("author"), user("reader")
    api.follow(reader, author)
    api.walk(reader)
    doomed, kept = api.post_many(author, 2)
    stack.drain()
    assert api.walk(reader) == other_api.walk(reader) == [doomed, kept]

    api.delete(author, doomed)
    assert api.walk(reader) == [kept]
    stack.drain()
    assert other_api.walk(reader) == [kept]


def test_a_deleted_posts_text_is_in_no_table(stack, api, author):
    secret = f"regretted by {author}"
    api.delete(author, api.post(author, secret)["id"])
    stack.drain()
    for table in ["posts", "outbox"]:
        assert stack.sql_all(f"SELECT id FROM {table} WHERE text = %s", secret) == []


def test_another_user_may_not_change_a_post(api, user, post, path):
    problem(api.request("PATCH", path, user(), json={"text": "mine"}), 403, "forbidden")
    problem(api.request("DELETE", path, user()), 403, "forbidden")
    assert expect(api.get(path), 200) == post


def test_the_app_may_change_any_post(api, author, path):
    edited = expect(api.request("PATCH", path, json={"text": "moderated"}), 200)
    assert (edited["author"], edited["text"]) == (author, "moderated")
    expect(api.request("DELETE", path), 204)
    assert api.walk(author) == []


def test_what_never_existed_is_not_found(api, author):
    not_found(api.request("PATCH", "/post/12345", author, json={"text": "a"}))
    not_found(api.request("DELETE", "/post/12345", author))
    not_found(api.get(f"/users/{author}/posts/unused"))
    not_found(api.request("PATCH", f"/users/{author}/posts/unused", author, json={"text": "a"}))
