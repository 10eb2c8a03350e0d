"""Reactions, polls, bookmarks, pins, muted words, and all else that a screen shows."""

import json

import pytest

from harness import at_once, eventually, expect, ids, invalid, not_found, problem
from harness.client import segment
from harness.events import Listener
from harness.routes import find_text
from harness.social import EVERYTHING, in_seconds


@pytest.fixture
def stack(social_stack):
    return social_stack


def shown(api, user, path="/feed"):
    return api.page(user, path, **EVERYTHING)


def test_reactions_are_counted_once_for_each_user_and_kind(stack, api, other_api, user):
    ann, fans = user(), [user() for _ in range(12)]
    post = api.post(ann)["id"]
    repost = api.repost(fans[0], post)["id"]
    assert shown(other_api, fans[0])["posts"][0]["reactions"] == []
    at_once(24, stack.apis, lambda each, n: each.put(fans[n // 2], f"/post/{post}/reactions/heart"))
    api.put(fans[0], f"/post/{repost}/reactions/{segment('🎉')}")
    api.remove(fans[1], f"/post/{post}/reactions/heart")
    invalid(api.request("PUT", f"/post/{post}/reactions/boo", ann), "reactions.kinds")
    assert shown(other_api, fans[0])["posts"][0]["reactions"] == ["heart", "🎉"]

    def counts_are(**wanted):
        return lambda: other_api.show(ann, post)["counts"]["reactions"] == wanted

    eventually(counts_are(heart=11, **{"🎉": 1}))
    assert len(set(api.users(f"/post/{post}/reactions/heart", ann, limit=5))) == 11
    api.set_user(fans[0], state="suspended")
    eventually(counts_are(heart=10))
    assert len(api.users(f"/post/{post}/reactions/heart", ann)) == 10
    api.set_user(fans[0], state="active")
    api.erase(fans[2])
    eventually(counts_are(heart=10, **{"🎉": 1}))


def test_the_kinds_of_reactions_change_while_feedd_runs(new_stack):
    stack = new_stack().without_fsync()
    api = stack.api
    post = api.post("ann")["id"]
    invalid(api.request("PUT", f"/post/{post}/reactions/wow", "ann"), "reactions.kinds")
    assert "-> heart,wow" in stack.feedctl("config", "set", "reactions.kinds=heart, wow").stdout
    api.put("ann", f"/post/{post}/reactions/wow")
    assert shown(api, "ann")["posts"][0]["reactions"] == ["wow"]
    for kinds, own in ("wow,heart", ["wow"]), ("heart", []), ("sad,heart,wow", ["wow"]):
        stack.feedctl("config", "set", f"reactions.kinds={kinds}")
        assert shown(api, "ann")["posts"][0]["reactions"] == own
        eventually(lambda: list(api.show("ann", post)["counts"]["reactions"]) == own)
    assert "letters" in stack.feedctl("config", "set", "reactions.kinds=a/b", check=False).stderr
    stack.feedctl("config", "rollback")
    assert stack.feedctl_json("config", "show")["settings"]["reactions.kinds"] == "heart"


def test_a_user_has_one_vote_until_the_poll_closes(stack, api, other_api, user):
    ann, bob = user(), user()
    created = api.post(ann, None, poll={"options": ["a", "b", "c"]})
    assert created["poll"] == {"options": ["a", "b", "c"], "votes": [0, 0, 0]}
    path = f"/post/{created['id']}/vote"
    assert shown(other_api, ann)["posts"][0]["vote"] is None
    at_once(6, stack.apis, lambda each, n: each.put(ann, path, option=n % 3))
    api.put(ann, path, option=0)
    api.put(bob, path, option=2)
    assert shown(other_api, ann)["posts"][0]["vote"] == 0
    eventually(lambda: other_api.show(bob, created["id"])["poll"]["votes"] == [1, 0, 1])
    for option in 3, -1, "1", None:
        invalid(api.request("PUT", path, bob, json={"option": option}), "option")
    plain = api.post(ann)["id"]
    invalid(api.request("PUT", f"/post/{plain}/vote", bob, json={"option": 0}), "poll")

    closing = api.post(ann, poll={"options": ["a", "b"], "closes_at": in_seconds(1.5)})["id"]
    vote = {"method": "PUT", "path": f"/post/{closing}/vote", "user": bob, "json": {"option": 1}}
    eventually(lambda: api.request(**vote).status_code != 204)
    problem(api.request(**vote), 409, "poll_closed")


def test_bookmarks_likes_and_pins_come_latest_chosen_first(stack, api, other_api, user):
    ann, bob = user(), user()
    posts = api.post_many(ann, 7)
    chosen = [posts[n] for n in (3, 0, 6, 1, 5)]
    for post in chosen + chosen[:1]:
        api.put(ann, f"/post/{post}/pin")
        api.put(ann, f"/post/{post}/bookmark")
        api.like(ann, post)
    for path in "/bookmarks", f"/users/{ann}/likes", f"/users/{ann}/pins":
        assert api.walk(ann, path, limit=2) == chosen[::-1]
        invalid(api.get(path, ann, order="top"), "order")
    marked = [post["id"] for post in shown(other_api, ann)["posts"] if post["bookmarked"]]
    assert sorted(marked) == sorted(chosen)
    not_found(api.get(f"/users/{ann}/likes", bob))
    assert api.walk(bob, "/bookmarks") == []

    problem(api.request("PUT", f"/post/{posts[2]}/pin", ann), 422, "limit_reached", "5 pins")
    api.delete(ann, chosen[0])
    api.put(ann, f"/post/{posts[2]}/pin")
    api.remove(ann, f"/post/{chosen[1]}/pin")
    assert api.walk(bob, f"/users/{ann}/pins") == [posts[2], *chosen[:1:-1]]


@pytest.mark.parametrize(
    "words, hidden, kept",
    [
        ("cat", ["A CAT!", "my cat's toy", "#Cat", "ｃａｔ"], ["category", "bobcat", "çat"]),
        ("ice  cream", ["Ice\ncream"], ["ice creams", "icecream"]),
        ("STRASSE", ["die Straße hier"], ["Straßenbahn"]),
        ("İzmir", ["İZMIR'de"], ["izmir", "İzmirli"]),
        ("แมว", ["ฉันรักแมวมาก"], ["ฉันรักหมา"]),
        ("ネコ", ["黒いネコちゃん", "クロネコヤマト", "ﾈｺ"], ["ねこ"]),
    ],
)
def test_muted_words_hide_whole_words_in_past_posts_too(stack, api, user, words, hidden, kept):
    reader, ann = user(), user()
    api.follow(reader, ann)
    posts = [api.post(ann, text)["id"] for text in hidden + kept]
    api.post(reader, hidden[0])
    stack.drain()
    api.put(reader, f"/muted-words/{segment(words)}")
    assert [post["text"] for post in api.page(reader)["posts"]] == [hidden[0], *kept[::-1]]
    assert api.walk(reader, f"/users/{ann}/posts") == posts[::-1]
    stack.feedctl("verify", reader)
    api.remove(reader, f"/muted-words/{segment(words.upper())}")
    assert len(api.walk(reader)) == len(posts) + 1


def test_mutes_of_users_and_words_end_at_their_time(stack, api, user):
    reader, ann, bob, cy = (user() for _ in range(4))
    api.follow(reader, ann, bob, cy)
    posts = [api.post(ann)["id"], api.post(bob, topics=["Cats"])["id"], api.post(cy)["id"]]
    stack.drain()
    invalid(api.request("PUT", f"/mutes/{ann}", reader, json={"until": in_seconds(-1)}), "past")
    with Listener(api, reader) as stream, stack.stopped("worker0"):
        api.put(reader, "/muted-words/cats", until=in_seconds(2))
        assert stream.next() == ("refresh", {})
        for muted in ann, cy:
            api.put(reader, f"/mutes/{muted}", until=in_seconds(2))
        api.mute(reader, cy)
        assert api.walk(reader) == []
        assert api.page(reader, "/muted-words")["muted_words"][0]["until"] is not None
    eventually(lambda: api.walk(reader) == posts[1::-1])
    assert api.users("/mutes", reader) == [cy]
    assert api.page(reader, "/muted-words")["muted_words"] == []


def test_one_request_has_all_that_a_screen_shows(stack, api, user):
    reader, ann, bob, rude, *fans = (user() for _ in range(8))
    api.set_user(ann, data={"name": "Ann"})
    api.follow(reader, ann)
    parent = api.post(bob)["id"]
    post = api.post(ann, reply_to=parent, mentions=[fans[0]])["id"]
    comments = [api.post(who, reply_to=post, comment=True)["id"] for who in (bob, ann, bob, rude)]
    for fan in *fans, rude:
        api.like(fan, post)
    api.like(reader, comments[2])
    api.block(rude, reader)
    stack.drain()

    page = shown(api, reader)
    [item] = page["posts"]
    assert item["parent"]["id"] == parent
    replies = item["previews"]["replies"]
    assert ids(replies) == [comments[2], comments[1]]
    assert [each["liked"] for each in replies] == [True, False]
    assert item["previews"]["likers"] == fans[:0:-1]
    assert page["profiles"].keys() == {ann, bob, *fans}
    assert page["profiles"][ann] == {"data": {"name": "Ann"}, "private": False}
    assert api.show(reader, post, **EVERYTHING) == {**item, "profiles": page["profiles"]}

    api.block(ann, bob)
    api.unlike(fans[-1], post)
    api.set_user(ann, data={"name": "Anne"})
    eventually(lambda: shown(api, reader)["posts"][0]["previews"]["likers"] == fans[-2::-1])
    page = shown(api, reader)
    assert ids(page["posts"][0]["previews"]["replies"]) == [comments[1]]
    assert page["profiles"][ann]["data"] == {"name": "Anne"}
    likers = api.page(reader, f"/post/{post}/likes", **{"with": "profiles"})
    assert likers["profiles"].keys() == set(likers["users"]) == set(fans[:-1])


def test_profiles_hold_the_apps_data(api, user):
    ann, bob, rude = user(), user(), user()
    assert api.set_user(ann, data={"name": "Ann"})["data"] == {"name": "Ann"}
    assert api.set_user(ann, private=True)["data"] == {"name": "Ann"}
    large = {"data": {"name": "x" * 4096}}
    problem(api.request("PATCH", f"/users/{ann}", json=large), 413, "too_large", "4096")
    api.block(rude, bob)
    found = expect(api.get("/users", bob, id=[rude, bob, ann]), 200)["users"]
    assert found == [api.profile(bob, bob), api.profile(ann, bob)]


def test_the_app_merges_into_meta_without_editing(api, user):
    ann = user()
    post = api.post(ann)["id"]
    api.edit(None, post, meta={"label": "spam", "score": 1e300})
    edited = api.edit(None, post, meta={"label": None, "preview": {"title": "x"}})
    assert edited["meta"] == {"score": 1e300, "preview": {"title": "x"}}
    assert "edited_at" not in edited
    problem(api.request("PATCH", f"/post/{post}", ann, json={"meta": {}}), 403, "forbidden")
    api.edit(None, post, meta={"a": "x" * 10_000})
    more = {"meta": {"b": "x" * 10_000}}
    problem(api.request("PATCH", f"/post/{post}", json=more), 413, "too_large", "meta")
    assert api.edit(ann, post, text="edited")["meta"].keys() == {"score", "preview", "a"}


def test_all_of_it_is_exported_imported_and_erased(stack, api, new_stack, user):
    ann, bob, shy, name = user("ann"), user("bob"), user("shy"), user("name")
    api.make_group(name, ann)
    api.set_user(shy, private=True)
    api.set_user(ann, data={"name": name})
    poll = {"options": ["a", "b"], "closes_at": in_seconds(3600)}
    post = api.post(ann, topics=[name], mentions=[bob], poll=poll, reply_policy="mentioned")["id"]
    api.edit(None, post, meta={"label": 1})
    api.post(ann, group=name, expires_at=in_seconds(3600))
    api.post(ann, reply_to=api.post(ann, audience="followers")["id"], comment=True)
    api.remove(ann, f"/post/{post}/replies/{api.post(ann, reply_to=post)['id']}")
    for path in f"topics/{name}/follow", f"lists/{name}/members/{bob}", f"follow-requests/{shy}":
        api.put(ann, f"/{path}")
    for path in "pin", "bookmark", "reactions/wow":
        api.put(ann, f"/post/{post}/{path}")
    api.put(ann, f"/post/{post}/vote", option=1)
    for path in f"/mutes/{shy}", f"/muted-words/{name}-word":
        api.put(ann, path, until=in_seconds(3600))
    mention = api.post(bob, mentions=[shy, ann, bob])["id"]
    api.put(bob, f"/lists/l/members/{ann}")
    stack.drain()
    exported = api.export(ann)
    assert len({json.loads(line)["type"] for line in exported.splitlines()}) == 13

    copy = new_stack({"reactions.kinds": "heart, wow 🎉"}).without_fsync()
    group = json.dumps({"type": "group", "name": name}) + "\n"
    for _ in range(2):
        copy.feedctl("import", "records", "-", input=exported + group)
    copy.drain()
    assert sorted(copy.api.export(ann).splitlines()) == sorted(exported.splitlines())
    eventually(lambda: shown(copy.api, ann)["posts"] == shown(api, ann)["posts"])
    assert copy.api.profile(ann) == api.profile(ann)

    api.erase(ann)
    stack.drain()
    assert find_text(stack, ann) == [] and find_text(stack, name) == ["users"]  # the group's row
    assert api.show(bob, mention)["mentions"] == [shy, bob]
    api.set_user(ann, state="active")
    assert api.users("/lists/l/members", bob) == api.users(f"/groups/{name}/members") == []
    assert api.walk(ann) == api.walk(ann, "/bookmarks") == []
