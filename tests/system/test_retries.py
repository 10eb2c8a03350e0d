"""A repeated post takes effect once: by Idempotency-Key, or by the app's own key."""

import pytest

from harness import at_once, expect, invalid, not_found, problem, segment


def send(api, author, idempotency_key, **body):
    headers = {"Idempotency-Key": idempotency_key} if idempotency_key is not None else {}
    return api.request("POST", "/post", author, json=body, headers=headers)


def test_a_repeat_gets_the_first_answer(api, other_api, user):
    author = user()
    first = expect(send(api, author, "once", text="hi"), 201)
    assert expect(send(other_api, author, "once", text="hi"), 201) == first
    assert api.walk(author) == [first["id"]]
    assert api.profile(author)["posts"] == 1


def test_a_repeat_with_another_body_is_refused(api, user):
    author = user()
    first = expect(send(api, author, "once", text="hi"), 201)
    for body in [{"text": "ho"}, {"text": "hi", "data": {"a": 1}}, {"text": "hi", "key": "k"}]:
        problem(send(api, author, "once", **body), 422, "idempotency_key_reused")
    assert api.page(author)["posts"] == [first]


def test_idempotency_keys_are_per_user(api, user):
    first, second = (expect(send(api, user(), "same", text="hi"), 201) for _ in range(2))
    assert first["id"] != second["id"]


def test_a_refused_request_does_not_use_its_key_up(api, user):
    author = user()
    invalid(send(api, author, "once", text=5))
    expect(send(api, author, "once", text="mended"), 201)


def test_a_repeat_names_the_same_original_when_the_repost_between_is_gone(api, user):
    author, reposter = user(), user()
    original = api.post(user())["id"]
    between = api.repost(reposter, original)["id"]
    first = expect(send(api, author, "once", repost_of=between), 201)
    api.delete(reposter, between)
    again = expect(send(api, author, "once", repost_of=between), 201)
    assert (again["id"], again["repost_of"]) == (first["id"], original)


def test_a_known_key_shows_a_hidden_post_only_to_a_server_key(stack, api, user):
    author, body = user(), {"text": "hi", "key": "k"}
    post = api.edit(None, expect(send(api, author, None, **body), 201)["id"], hidden=True)
    own = stack.client(stack.token(author, "post"))
    not_found(own.request("POST", "/post", json=body))
    assert expect(send(api, author, None, **body), 200) == post


def test_a_repeat_neither_undoes_an_edit_nor_a_delete(api, user):
    author = user()
    first = expect(send(api, author, "once", text="draft"), 201)
    api.edit(author, first["id"], text="final")
    assert expect(send(api, author, "once", text="draft"), 201) == first
    assert [post["text"] for post in api.page(author)["posts"]] == ["final"]

    api.delete(author, first["id"])
    assert expect(send(api, author, "once", text="draft"), 201) == first
    not_found(api.get(f"/post/{first['id']}"))
    assert api.walk(author) == []


def test_an_idempotency_key_has_up_to_255_characters(api, user):
    expect(send(api, user(), "k" * 255, text="hi"), 201)
    invalid(send(api, user(), "k" * 256, text="hi"), "Idempotency-Key")
    invalid(send(api, user(), b"caf\xe9", text="hi"), "Idempotency-Key")


def test_concurrent_repeats_make_one_post(stack, api, user):
    author = user()
    answers = at_once(12, stack.apis, lambda client, _: send(client, author, "once", text="hi"))
    assert {answer.status_code for answer in answers} <= {201, 409}
    made = {answer.json()["id"] for answer in answers if answer.status_code == 201}
    assert len(made) == 1 and api.walk(author) == list(made)


def test_a_known_key_gives_its_post_unchanged(api, other_api, user):
    author = user()
    first = api.post(author, "first", key="order-1")
    assert first["key"] == "order-1"
    assert expect(send(other_api, author, None, text="second", key="order-1"), 200) == first
    assert api.walk(author) == [first["id"]]


def test_a_repeat_of_a_post_with_a_known_key_gets_200_again(api, user):
    author = user()
    first = api.post(author, "first", key="k")
    for _ in range(2):
        assert expect(send(api, author, "once", text="second", key="k"), 200) == first


def test_keys_are_per_author_and_case_matters(api, user):
    author = user()
    posts = [api.post(author, key="k"), api.post(author, key="K"), api.post(user(), key="k")]
    assert len({post["id"] for post in posts}) == 3


def test_concurrent_posts_with_one_key_make_one_post(stack, api, user):
    author = user()
    answers = at_once(12, stack.apis, lambda c, n: send(c, author, None, text=f"{n}", key="k"))
    assert sorted(answer.status_code for answer in answers) == [200] * 11 + [201]
    (post,) = api.page(author)["posts"]
    assert [answer.json() for answer in answers] == [post] * 12


def test_a_deleted_key_is_gone_for_good(api, user):
    author = user()
    api.delete(author, api.post(author, key="k")["id"])
    problem(send(api, author, None, text="again", key="k"), 410, "gone")


def test_deleting_an_unknown_key_records_it(api, user):
    author = user()
    expect(api.request("DELETE", f"/users/{author}/posts/late", author), 204)
    problem(send(api, author, None, text="too late", key="late"), 410, "gone")
    assert api.profile(author)["posts"] == 0


@pytest.mark.parametrize("key", ["42", "zoë?a=b#c%20", "'\"\\{,}", "k" * 255], ids=range(4))
def test_a_post_is_found_by_any_valid_key(api, user, key):
    author = user()
    post = api.post(author, key=key)
    assert expect(api.get(f"/users/{author}/posts/{segment(key)}"), 200) == post


@pytest.mark.parametrize("key", ["", "a b", "a/b", ".", "..", "a\tb", "é" * 128, 7.5], ids=range(8))
def test_a_bad_key_is_refused(api, user, key):
    invalid(send(api, user(), None, text="hi", key=key), "key")
