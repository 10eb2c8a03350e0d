"""Follows, mutes and blocks, and the profiles and lists that show them."""

import pytest

from harness import at_once, expect, invalid, not_found, problem

UNRELATED = {"following": False, "followed_by": False, "muting": False, "blocking": False}


@pytest.fixture
def reader(user):
    return user("reader")


@pytest.fixture(params=["pushed", "pulled"])
def author(request, user):
    return request.getfixturevalue("celebrity") if request.param == "pulled" else user("author")


def counts(api, name):
    profile = api.profile(name)
    return profile["followers"], profile["following"]


def test_a_follow_and_an_unfollow_show_at_once_on_any_process(api, other_api, reader, author):
    posts = api.post_many(author, 3)
    for writer, viewer in [(api, other_api), (other_api, api)]:
        assert viewer.walk(reader) == []
        writer.follow(reader, author)
        assert viewer.walk(reader) == posts
        writer.unfollow(reader, author)
    assert api.walk(reader) == other_api.walk(reader) == []


def test_repeats_count_once(api, user, reader):
    other = user()
    api.follow(reader, other, other)
    assert (counts(api, reader), counts(api, other)) == ((0, 1), (1, 0))
    api.unfollow(reader, other, other, user("never-followed"))
    assert counts(api, reader) == counts(api, other) == (0, 0)


@pytest.mark.parametrize("relation", ["following", "mutes", "blocks"])
def test_nobody_relates_to_themselves(api, reader, relation):
    invalid(api.request("PUT", f"/{relation}/{reader}", reader))


def test_a_profile_has_the_documented_shape(stack, api, user):
    name = user()
    api.follow(name, user(), user())
    api.follow(user(), name)
    api.post_many(name, 3)
    public = dict(id=name, followers=1, following=2, posts=3, private=False, state="active")
    assert api.profile(name) == {**public, "delivery": "push"}
    assert stack.client(stack.token(name)).profile(name) == public


def test_an_unknown_user_has_an_empty_profile(api, user):
    name = user()
    profile = api.profile(name)
    assert [profile[key] for key in ["id", "followers", "following", "posts"]] == [name, 0, 0, 0]
    assert api.users(f"/users/{name}/followers") == api.users(f"/users/{name}/following") == []


def test_delivery_turns_at_the_threshold(api, user):
    name, fans = user(), [user("fan") for _ in range(3)]
    for fan, delivery in zip(fans, ["push", "push", "pull"]):
        api.follow(fan, name)
        assert api.profile(name)["delivery"] == delivery
    api.unfollow(fans[0], name)
    assert api.profile(name)["delivery"] == "push"


@pytest.mark.parametrize(
    "add, remove, path",
    [
        ("follow", "unfollow", "/users/{}/following"),
        ("mute", "unmute", "/mutes"),
        ("block", "unblock", "/blocks"),
    ],
)
def test_a_users_own_lists_are_newest_first(api, other_api, user, reader, add, remove, path):
    others = [user() for _ in range(9)]
    getattr(api, add)(reader, *others, others[0])
    getattr(api, remove)(reader, others.pop(4))
    for limit in [1, 4, 100]:
        assert other_api.users(path.format(reader), reader, limit) == others[::-1]


def test_followers_are_listed_and_paged(api, user):
    name, fans = user(), [user("fan") for _ in range(9)]
    for fan in fans:
        api.follow(fan, name)
    api.unfollow(fans.pop(4), name)
    path = f"/users/{name}/followers"
    assert api.page(None, path) == {"users": fans[::-1], "next": None}
    assert api.users(path, limit=3) == fans[::-1]
    invalid(api.get(path, limit=101), "limit")
    invalid(api.get(path, cursor="nonsense"), "cursor")


def test_a_mute_hides_posts_and_keeps_the_follow(stack, api, other_api, reader, author):
    api.follow(reader, author)
    before = api.post_many(author, 2)
    stack.drain()
    assert other_api.walk(reader) == before

    api.mute(reader, author)
    assert other_api.walk(reader) == []
    meanwhile = api.post_many(author, 2)
    stack.drain()
    assert other_api.walk(reader) == []
    assert api.users(f"/users/{reader}/following") == [author]

    api.unmute(reader, author)
    assert other_api.walk(reader) == meanwhile + before


def test_a_mute_works_one_way(api, user, reader):
    other = user()
    posts = api.post_many(reader, 1)
    api.mute(reader, other)
    api.follow(other, reader)
    assert api.walk(other) == posts
    assert api.users("/mutes", other) == []


def test_a_block_ends_follows_both_ways_for_good(stack, api, other_api, reader, author):
    api.follow(reader, author)
    api.follow(author, reader)
    own = {name: api.post_many(name, 1) for name in [reader, author]}
    followers = api.profile(author)["followers"]
    stack.drain()
    assert len(other_api.walk(reader)) == len(other_api.walk(author)) == 2

    for change in [api.block, api.unblock]:
        change(reader, author)
        assert {name: other_api.walk(name) for name in own} == own
        assert (counts(api, reader), counts(api, author)) == ((0, 0), (followers - 1, 0))


def test_a_block_bars_a_new_follow_until_it_is_lifted(api, user, reader):
    other = user()
    api.block(reader, other)
    for one, two in [(reader, other), (other, reader)]:
        problem(api.request("PUT", f"/following/{two}", one), 403, "blocked")
    api.unblock(other, reader)  # not theirs to lift
    problem(api.request("PUT", f"/following/{reader}", other), 403, "blocked")

    api.unblock(reader, other)
    api.follow(other, reader)
    assert api.users(f"/users/{reader}/followers") == [other]


def test_a_block_hides_each_from_the_other_on_every_route(api, other_api, user, reader):
    other = user()
    posts = {name: api.post(name, key="k")["id"] for name in [reader, other]}

    def paths(name):
        tails = ["", "/posts", "/posts/k", "/followers", "/following"]
        return [f"/post/{posts[name]}", *(f"/users/{name}{tail}" for tail in tails)]

    for path in paths(reader):
        expect(other_api.get(path, other), 200)
    api.block(reader, other)
    for viewer, hidden in [(reader, other), (other, reader)]:
        for path in paths(hidden):
            not_found(other_api.get(path, viewer))
            expect(other_api.get(path, user("bystander")), 200)
            expect(other_api.get(path), 200)
        visible = expect(other_api.get("/posts", viewer, ids=",".join(posts.values())), 200)
        assert [post["author"] for post in visible["posts"]] == [viewer]


def test_relationships_reports_each_flag(api, other_api, user, reader):
    others = {flag: user(flag) for flag in UNRELATED}
    stranger = user()
    api.follow(reader, others["following"])
    api.follow(others["followed_by"], reader)
    api.mute(reader, others["muting"])
    api.block(reader, others["blocking"])

    answer = expect(other_api.get("/relationships", reader, id=[*others.values(), stranger]), 200)
    assert answer["relationships"] == [
        *({"id": name, **UNRELATED, flag: True} for flag, name in others.items()),
        {"id": stranger, **UNRELATED},
    ]


def test_relationships_takes_up_to_100_users(api, user, reader):
    names = [user() for _ in range(101)]
    answer = expect(api.get("/relationships", reader, id=names[:100]), 200)
    assert len(answer["relationships"]) == 100
    invalid(api.get("/relationships", reader, id=names), "100")
    invalid(api.get("/relationships", reader, id="a b"), "id")


def test_follows_mutes_and_blocks_each_have_a_limit(new_stack):
    limits = {"limits.follows": 2, "limits.mutes": 3, "limits.blocks": 4}
    stack = new_stack(limits, api=2)
    for path, verb in [("following", "follow"), ("mutes", "mute"), ("blocks", "block")]:
        limit = limits[f"limits.{verb}s"]

        def put(api, number):
            return api.request("PUT", f"/{path}/{verb}{number}", "alice")

        answers = at_once(limit + 3, stack.apis, put)
        taken = [number for number, answer in enumerate(answers) if answer.status_code == 204]
        refused = [number for number in range(len(answers)) if number not in taken]
        assert len(taken) == limit
        for number in refused:
            problem(answers[number], 422, f"{verb}_limit", f"{verb} at most {limit}")
        listed = stack.api.users(
            f"/users/alice/{path}" if verb == "follow" else f"/{path}", "alice"
        )
        assert sorted(listed) == [f"{verb}{number}" for number in taken]

        expect(put(stack.api, taken[0]), 204)
        for _ in range(2):
            expect(stack.api.request("DELETE", f"/{path}/{verb}{taken[0]}", "alice"), 204)
        assert [put(stack.api, number).status_code for number in refused] == [204, 422, 422]
