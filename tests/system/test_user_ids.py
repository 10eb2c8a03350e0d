"""User ids are the app's own, and stay text wherever they go."""

import pytest

from harness import invalid, segment

VALID = [
    "42",
    "0",
    "007",
    "auth0|5f7c",
    "did:plc:ab12",
    "zoë@example.org",
    "123e4567-e89b-12d3-a456-426614174000",
    "a+b&c=d?e#f",
    "100%25",
    "%s%n",
    "o'hara\";--",
    "{a,b}\\",
    "NULL",
    "...",
    "東京🙂",
    "é" * 64,
]
INVALID = ["a b", "a/b", "a\tb", "a\nb", "a\x00b", "a\x7fb", "a\x85b", "é" * 64 + "x"]


@pytest.mark.parametrize("name", VALID, ids=range(len(VALID)))
def test_a_valid_id_works_everywhere(stack, api, other_api, user, name):
    fan, idol = user("fan"), user("idol")
    post = api.post(name)
    api.follow(fan, name)
    api.follow(name, idol)

    assert post["author"] == other_api.profile(name)["id"] == name
    assert other_api.page(fan)["posts"] == [post]
    assert other_api.page(None, f"/users/{segment(name)}/posts")["posts"] == [post]
    assert other_api.users(f"/users/{fan}/following") == [name]
    assert other_api.users(f"/users/{idol}/followers") == [name]
    assert stack.client(stack.token(name)).page(None)["posts"] == [post]


def test_case_and_spelling_matter(api, user):
    stem = user()
    names = [stem + tail for tail in ["e", "E", "\u00e9", "e\u0301"]]
    posts = [api.post(name)["id"] for name in names]
    assert [api.walk(name) for name in names] == [[post] for post in posts]


def test_a_plus_in_a_path_is_a_plus(api, user):
    fan, idol = user(), user() + "+tag@example.org"
    api.request("PUT", f"/following/{idol}", fan)
    assert api.users(f"/users/{fan}/following") == [idol]


@pytest.mark.parametrize("name", [*INVALID, "", ".", ".."], ids=range(len(INVALID) + 3))
def test_an_invalid_id_cannot_act(api, name):
    invalid(api.get("/feed", name), "user")
    invalid(api.request("POST", "/post", name, json={"text": "hi"}), "user")


@pytest.mark.parametrize("name", INVALID, ids=range(len(INVALID)))
def test_an_invalid_id_cannot_be_followed(api, user, name):
    fan = user()
    invalid(api.request("PUT", f"/following/{segment(name)}", fan))
    assert api.profile(fan)["following"] == 0


def test_an_id_is_utf8(api, user):
    invalid(api.request("PUT", "/following/zo%EB", user()), "UTF-8")
