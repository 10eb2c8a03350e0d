"""The home feed and an author's posts: what they hold, paging and polling."""

import re

import pytest

from harness import ids, invalid


def newest_first(*lists):
    return sorted((post_id for each in lists for post_id in each), key=int, reverse=True)


@pytest.fixture
def friend(user):
    return user("friend")


@pytest.fixture
def reader(api, user, friend, celebrity):
    """Follows one pushed author and one pulled one."""
    name = user("reader")
    api.follow(name, friend, celebrity)
    return name


def test_an_unknown_user_has_an_empty_feed(api, user):
    page = api.page(user())
    assert page == {"posts": [], "next": None, "newer": page["newer"]}
    assert isinstance(page["newer"], str)


def test_ones_own_post_shows_at_once_on_any_process(api, other_api, user, celebrity):
    for author in [user(), celebrity]:
        expected = []
        for writer, viewer in [(api, other_api), (other_api, api)] * 3:
            expected.insert(0, writer.post(author)["id"])
            assert viewer.walk(author) == expected


@pytest.mark.parametrize("read_before", [True, False], ids=["delivered", "rebuilt"])
def test_a_feed_merges_its_sources_to_any_depth(
    stack, api, other_api, user, reader, friend, celebrity, read_before
):
    if read_before:
        assert api.walk(reader) == []
    posts = []
    for _ in range(15):
        posts += api.post_many(friend, 3) + api.post_many(celebrity, 1) + api.post_many(reader, 1)
        api.post(user("stranger"))
    stack.drain()

    for limit in [1, 7, 20, 100]:
        assert api.walk(reader, limit=limit) == newest_first(posts)
    assert other_api.walk(reader) == newest_first(posts)


def test_a_page_has_20_posts_unless_asked(api, user):
    author = user()
    posts = api.post_many(author, 21)
    assert ids(api.page(author)["posts"]) == posts[:20]
    assert ids(api.page(author, limit=1)["posts"]) == posts[:1]
    assert ids(api.page(author, limit=100)["posts"]) == posts


@pytest.mark.parametrize("limit", ["0", "101", "-1", "ten", "1.5", "9" * 30])
def test_a_bad_limit_is_refused(api, user, limit):
    invalid(api.get("/feed", user(), limit=limit), "limit")


def test_cursors_are_url_safe_and_work_on_any_process(api, other_api, user):
    author = user()
    posts = api.post_many(author, 5)
    first = api.page(author, limit=2)
    assert re.fullmatch(r"[\w.~-]+", first["next"] + first["newer"], re.ASCII)
    for each in [api, other_api, api]:
        assert each.walk(author, cursor=first["next"]) == posts[2:]


@pytest.mark.parametrize("name", ["cursor", "since"])
def test_a_bad_cursor_is_refused(api, user, name):
    author = user()
    api.post_many(author, 2)
    real = api.page(author, limit=1)["next" if name == "cursor" else "newer"]
    for bad in ["nonsense", "null", real[:-3], real + "AAAA", "é", "A" * 4000]:
        invalid(api.get("/feed", author, **{name: bad}), name)


def test_an_authors_page_has_their_posts_alone(api, other_api, user, friend):
    author = user()
    api.follow(author, friend)
    api.post(friend)
    posts = api.post_many(author, 25)
    for viewer in [None, author, user("stranger")]:
        assert other_api.walk(viewer, f"/users/{author}/posts") == posts
    assert api.walk(None, f"/users/{user()}/posts") == []


def test_a_poll_gives_what_has_arrived_and_nothing_older(stack, api, reader, friend, celebrity):
    api.post(friend)
    api.post(celebrity)
    stack.drain()
    newer = api.page(reader)["newer"]
    assert api.poll(reader, newer)[0] == []

    posts = [api.post(author)["id"] for author in [friend, celebrity, reader]]
    stack.drain()
    arrived, newer = api.poll(reader, newer)
    assert arrived == newest_first(posts)
    assert api.poll(reader, newer)[0] == []


def test_a_poll_of_several_pages_ends_where_it_began(
    stack, api, other_api, reader, friend, celebrity
):
    api.post_many(friend, 3)
    stack.drain()
    newer = api.page(reader)["newer"]
    posts = newest_first(api.post_many(friend, 30), api.post_many(celebrity, 5))
    stack.drain()

    arrived, newer = other_api.poll(reader, newer, limit=4)
    assert arrived == posts
    assert api.poll(reader, newer)[0] == []


def test_polling_while_posts_arrive_misses_none(stack, api, reader, friend, celebrity):
    newer = api.page(reader)["newer"]
    made, seen = set(), set()
    for n in range(30):
        made.add(api.post([friend, celebrity, friend][n % 3])["id"])
        arrived, newer = stack.apis[n % 2].poll(reader, newer)
        seen.update(arrived)
    stack.drain()
    seen.update(api.poll(reader, newer)[0])
    assert seen == made


def test_a_poll_reports_no_edit_and_no_post_from_before_a_follow(stack, api, user, reader, friend):
    stranger = user()
    edited, earlier = api.post(friend)["id"], api.post(stranger)["id"]
    stack.drain()
    newer = api.page(reader)["newer"]

    api.edit(friend, edited, text="changed")
    api.follow(reader, stranger)
    stack.drain()
    assert api.poll(reader, newer)[0] == []
    assert api.walk(reader) == newest_first([edited, earlier])
