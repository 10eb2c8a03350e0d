"""The bell. settled() also checks, each time, that every process's badge equals the list."""

import json
import time

import pytest

from harness import at_once, eventually, expect, invalid, not_found, problem
from harness.bell import badge, bell, choose, notifications, notify, see_all, settled
from harness.events import Listener
from harness.routes import find_text


@pytest.fixture
def stack(social_stack):
    return social_stack


def test_likes_are_one_group_with_a_list_of_all(stack, api, user):
    ann, fans = user("ann"), [user("fan") for _ in range(41)]
    post = api.post(ann)["id"]
    for name in ann, *fans:
        api.like(name, post)
    [group] = settled(stack, ann, **{"with": "liked"})
    assert (group["type"], group["users"], group["count"]) == ("like", fans[:-4:-1], 41)
    assert (group["post"]["id"], group["post"]["liked"]) == (post, True)
    assert (group["seen"], group["read"]) == (False, False)
    assert api.users(f"/notifications/{group['id']}/users", ann) == fans[::-1]
    not_found(api.get(f"/notifications/{group['id']}/users", fans[0]))
    not_found(api.request("PUT", f"/notifications/{group['id']}/read", fans[0]))
    page = api.page(ann, "/notifications", **{"with": "profiles"})
    assert page["profiles"].keys() == {ann, *fans[-3:]}


def test_every_type_comes_in_the_order_in_which_it_happened(stack, api, user):
    ann, *others = (user() for _ in range(10))
    post, each = api.post(ann)["id"], iter(others)
    api.like(next(each), post)
    api.put(next(each), f"/post/{post}/reactions/heart")
    api.put(others[1], f"/post/{post}/reactions/wow")
    api.repost(next(each), post)
    written = [
        api.post(next(each), **fields, mentions=[ann])["id"]
        for fields in ({"reply_to": post, "repost_of": post}, {"repost_of": post}, {})
    ]
    api.follow(next(each), ann)
    api.set_user(others[-1], private=True)
    api.put(ann, f"/follow-requests/{others[-1]}")
    assert bell(stack, others[-1]) == [("follow_request", [ann], 1)]
    api.put(others[-1], f"/followers/{ann}")

    types = "like reaction repost reply quote mention follow follow_accepted".split()
    actors = others[:7] + others[-1:]
    found = settled(stack, ann, limit=3)[::-1]
    assert [(n["type"], n["users"], n["count"]) for n in found] == [
        (type, [actor], 1) for type, actor in zip(types, actors)
    ]
    assert [n.get("post", {}).get("id") for n in found] == [post] * 3 + written + [None] * 2
    assert [n["updated_at"] for n in found] == sorted(n["updated_at"] for n in found)
    assert bell(stack, others[-1]) == [("follow", [ann], 1)]
    chosen = settled(stack, ann, types="follow,like,unheard_of", limit=1)
    assert [n["type"] for n in chosen] == ["follow", "like"]


def test_nobody_hears_of_their_own_acts_or_of_what_they_may_not_see(stack, api, user):
    ann, shy, bob = user("ann"), user("shy"), user("bob")
    post = api.post(ann, mentions=[ann])["id"]
    api.like(ann, post)
    api.repost(ann, post)
    api.post(ann, reply_to=post)
    api.set_user(shy, private=True)
    api.post(shy, mentions=[ann])
    api.repost(shy, post)
    api.post(bob, reply_to=post, audience="followers")
    group = api.make_group(user("group"), bob, ann, private=True)
    api.post(bob, group=group, mentions=[ann])
    assert bell(stack, ann) == [("mention", [bob], 1)]
    api.remove(ann, f"/groups/{group}/members/{ann}")
    assert bell(stack, ann) == []
    api.set_user(shy, private=False)
    assert bell(stack, ann) == [("repost", [shy], 1), ("mention", [shy], 1)]


def act_in_every_way(api, bob, ann, post):
    api.like(bob, post)
    api.put(bob, f"/post/{post}/reactions/heart")
    posts = [api.repost(bob, post), api.post(bob, reply_to=post), api.post(bob, mentions=[ann])]
    api.follow(bob, ann)
    return [each["id"] for each in posts]


def undo(api, ann, bob, post, posts, remove):
    api.unlike(bob, post)
    api.remove(bob, f"/post/{post}/reactions/heart")
    api.unfollow(bob, ann)
    for each in posts:
        remove(each)


ENDINGS = {
    "undone": lambda api, *scene: undo(api, *scene, lambda post: api.delete(None, post)),
    "hidden": lambda api, *scene: undo(api, *scene, lambda post: api.edit(None, post, hidden=True)),
    "muted": lambda api, ann, bob, *_: api.mute(ann, bob),
    "blocked": lambda api, ann, bob, *_: api.block(ann, bob),
    "blocking": lambda api, ann, bob, *_: api.block(bob, ann),
    "suspended": lambda api, ann, bob, *_: api.set_user(bob, state="suspended"),
    "erased": lambda api, ann, bob, *_: api.erase(bob),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_what_ends_leaves_the_list_the_count_the_badge_and_the_stream(stack, api, user, ending):
    ann, al, bob = user("ann"), user("al"), user("bob")
    post = api.post(ann)["id"]
    api.like(al, post)
    api.follow(al, ann)
    before = bell(stack, ann)
    see_all(api, ann)
    posts = act_in_every_way(api, bob, ann, post)
    assert len(settled(stack, ann)) == badge(api, ann) == 6

    with Listener(stack.apis[1], ann, also="notifications") as stream:
        assert stream.next() == ("unseen", {"unseen": 6})
        ENDINGS[ending](api, ann, bob, post, posts)
        assert bell(stack, ann) == before and badge(api, ann) == 0
        sent = [stream.next()]
        while sent[-1] != ("unseen", {"unseen": 0}):
            sent.append(stream.next())
        assert [event.name for event in sent].count("withdraw") == 4


def test_what_is_lifted_comes_back(stack, api, user):
    ann, bob = user("ann"), user("bob")
    posts = act_in_every_way(api, bob, ann, api.post(ann)["id"])
    whole = bell(stack, ann)
    with Listener(api, ann, also="notifications") as stream:
        for state, unseen in ("suspended", 0), ("active", 6):
            api.set_user(bob, state=state)
            while stream.next() != ("unseen", {"unseen": unseen}):
                pass
            assert len(bell(stack, ann)) == unseen
    for hidden in True, False:
        api.edit(None, posts[0], hidden=hidden)
        assert bell(stack, ann) == [each for each in whole if not hidden or each[0] != "repost"]


def test_a_deleted_post_takes_its_groups_along(stack, api, user):
    ann, bob = user("ann"), user("bob")
    post = api.post(ann)["id"]
    act_in_every_way(api, bob, ann, post)
    assert len(bell(stack, ann)) == 6
    api.delete(ann, post)
    assert [type for type, *_ in bell(stack, ann)] == ["follow", "mention", "reply"]


def test_only_what_came_before_the_page_is_marked_as_seen(stack, api, other_api, user):
    ann, al, bo = user("ann"), user("al"), user("bo")
    first, second = api.post_many(ann, 2)
    api.like(al, first)
    api.like(al, second)
    stack.drain()
    old = api.page(ann, "/notifications")
    api.like(bo, first)
    stack.drain()
    assert badge(other_api, ann) == 2
    api.put(ann, "/notifications/seen", until=old["newer"])
    assert badge(other_api, ann) == 1
    assert [(n["post"]["id"], n["seen"]) for n in settled(stack, ann)] == [
        (first, False),
        (second, True),
    ]
    assert [n["users"] for n in notifications(api, ann, since=old["newer"])] == [[bo, al]]
    see_all(api, ann)
    api.put(ann, "/notifications/seen", until=old["newer"])
    assert badge(other_api, ann) == 0

    api.unlike(bo, first)
    assert [n["post"]["id"] for n in settled(stack, ann)] == [second, first]
    api.like(bo, first)
    assert [n["seen"] for n in settled(stack, ann)] == [False, True]


def test_seen_and_read_reach_the_other_devices(stack, api, other_api, user):
    ann, al, bo = user("ann"), user("al"), user("bo")
    post = api.post(ann)["id"]

    def next_notification():
        name, data = stream.next()
        return name, data["count"], data["read"]

    with Listener(other_api, ann, also="notifications") as stream:
        assert stream.next() == ("unseen", {"unseen": 0})
        api.like(al, post)
        assert next_notification() == ("notification", 1, False)
        assert stream.next() == ("unseen", {"unseen": 1})
        see_all(api, ann)
        assert stream.next() == ("unseen", {"unseen": 0})
        api.put(ann, f"/notifications/{settled(stack, ann)[0]['id']}/read")
        assert next_notification() == ("notification", 1, True)
    api.like(bo, post)
    stack.drain()
    with Listener(other_api, ann, stream.last_id, also="notifications") as stream:
        assert next_notification() == ("notification", 2, False)


def test_liking_a_hundred_times_is_one_notification_that_crowds_out_no_other(stack, api, user):
    ann, al, bob, cy = (user() for _ in range(4))
    post = api.post(ann)["id"]
    for name in al, bob:
        api.like(name, post)
        stack.drain()
    for number in range(100):
        api.like(cy, post)
        api.unlike(cy, post)
        if number % 10 == 0:
            stack.drain()
    assert bell(stack, ann) == [("like", [bob, al], 2)]
    assert stack.sql_all("SELECT 1 FROM notices WHERE subject = %s", int(post)) == [(1,)] * 3


def test_strangers_neither_hide_a_friends_like_nor_bring_it_back(stack, api, user):
    ann, al, cy = user("ann"), user("al"), user("cy")
    api.follow(ann, al, cy)
    choose(api, ann, like="following")
    post = api.post(ann)["id"]

    def after_strangers():
        for _ in range(9):
            api.like(user("stranger"), post)
            stack.drain()
        [group] = settled(stack, ann)
        return group["id"], (group["users"], group["seen"], group["read"])

    api.like(al, post)
    stack.drain()
    see_all(api, ann)
    api.like(cy, post)
    id, state = after_strangers()
    assert state == ([cy, al], False, False)
    see_all(api, ann)
    api.put(ann, f"/notifications/{id}/read")
    assert after_strangers() == (id, ([cy, al], True, True))
    assert len(stack.sql_all("SELECT 1 FROM notices WHERE subject = %s", int(post))) == 8


def test_an_erased_users_like_stays_gone_when_their_id_is_used_again(stack, api, user):
    ann, al = user("ann"), user("al")
    post = api.post(ann)["id"]
    api.like(al, post)
    api.put(al, f"/post/{post}/reactions/heart")
    assert len(bell(stack, ann)) == 2
    api.erase(al)
    stack.drain()
    api.set_user(al, state="active")
    assert bell(stack, ann) == []


def test_the_badge_stops_at_a_hundred_and_pages_go_on(stack, api, user):
    ann, bob, spammer = user("ann"), user("bob"), user("spammer")
    mentions = [api.post(bob, mentions=[ann])["id"] for _ in range(105)]
    for _ in range(120):
        api.post(spammer, mentions=[ann])
    assert len(settled(stack, ann, limit=100)) == 225 and badge(api, ann) == 100
    api.mute(ann, spammer)
    assert [n["post"]["id"] for n in settled(stack, ann, limit=35)] == mentions[::-1]
    for post in mentions[:10]:
        api.delete(bob, post)
    assert len(settled(stack, ann, limit=100)) == badge(api, ann) == 95


def test_users_choose_from_whom_and_mute_threads(stack, api, other_api, user):
    ann, friend, stranger = user("ann"), user("friend"), user("stranger")
    api.follow(ann, friend)
    post = api.post(ann)["id"]
    for name in friend, stranger:
        api.like(name, post)
    reply = api.post(friend, reply_to=post)["id"]
    api.post(stranger, reply_to=reply, mentions=[ann])
    api.post(stranger, repost_of=post)
    assert len(bell(stack, ann)) == 4
    assert set(api.page(ann, "/notifications/settings").values()) == {"everyone"}

    choose(api, ann, like="following", quote="nobody")
    assert badge(other_api, ann) == 3
    assert choose(api, ann, mention="following") == api.page(ann, "/notifications/settings")
    assert bell(stack, ann) == [("reply", [friend], 1), ("like", [friend], 1)]
    choose(api, ann, like="everyone", quote="everyone", mention="everyone")
    api.put(ann, f"/post/{reply}/mute")
    assert badge(other_api, ann) == 0 and bell(stack, ann) == []
    api.remove(ann, f"/post/{post}/mute")
    assert badge(other_api, ann) == 4


def test_the_app_adds_its_own_types(stack, api, user):
    ann, al, bo = user("ann"), user("al"), user("bo")
    alone = [notify(api, ann, "badge", data={"n": n}) for n in range(2)]
    assert badge(api, ann) == 2
    groups = {
        notify(api, ann, "invite", actor=actor, group="party", data={"by": actor})
        for actor in (al, bo, al, ann)
    }
    found = settled(stack, ann)
    assert [(n["id"], n["type"], n["users"], n["count"], n["data"]) for n in found] == [
        (*groups, "invite", [al, bo], 2, {"by": al}),
        (alone[1], "badge", [], 1, {"n": 1}),
        (alone[0], "badge", [], 1, {"n": 0}),
    ]
    api.erase(al)
    choose(api, ann, badge="nobody")
    assert [(n["users"], n["data"]) for n in settled(stack, ann)] == [([bo], {"by": bo})]
    assert find_text(stack, al) == []
    gone = api.request("POST", "/notifications", json={"user": ann, "type": "x", "actor": al})
    problem(gone, 410, "gone", al)


def test_the_apps_notifications_are_safe_to_repeat(stack, api, user):
    ann = user("ann")

    def send(client, key=None, **fields):
        body, headers = {"user": ann, "type": "x", **fields}, key and {"Idempotency-Key": key}
        return client.request("POST", "/notifications", json=body, headers=headers)

    def send_with_key(client, _):
        return client.request("POST", "/notifications", json={"user": ann, "type": "x", "key": 7})

    answers = at_once(6, stack.apis, send_with_key)
    assert sorted(answer.status_code for answer in answers) == [200] * 5 + [201]
    assert len({answer.json()["id"] for answer in answers}) == 1
    assert expect(send(api, "k"), 201) == expect(send(api, "k"), 201)
    problem(send(api, "k", group="other"), 422, "idempotency_key_reused")
    api.request("POST", "/post", ann, json={"text": "x"}, headers={"Idempotency-Key": "k"})
    assert len(settled(stack, ann)) == 2 and api.profile(ann)["posts"] == 1


def test_mistakes_are_named(api, user):
    ann = user("ann")
    for body, cause in [
        ({"type": "x"}, "user"),
        ({"user": ann}, "type"),
        ({"user": ann, "type": "like"}, "feedd's own"),
        ({"user": ann, "type": "a,b"}, "comma"),
        ({"user": ann, "type": "x", "data": [1]}, "data"),
        ({"user": ann, "type": "x", "group": "a b"}, "group"),
    ]:
        invalid(api.request("POST", "/notifications", json=body), cause)
    for body, cause in ({"like": "friends"}, "following"), ({"a b": "nobody"}, "type"), ([], ""):
        invalid(api.request("PATCH", "/notifications/settings", ann, json=body), cause)
    choose(api, ann, **{f"type{n}": "nobody" for n in range(100)})
    more = api.request("PATCH", "/notifications/settings", ann, json={"like": "nobody"})
    problem(more, 422, "limit_reached", "100")
    invalid(api.request("PUT", "/notifications/seen", ann, json={"until": "1"}), "newer")
    invalid(api.get("/notifications", ann, types="like,"), "types")
    invalid(api.get("/notifications/x/users", ann), "id")
    anonymous = {"viewer": "anonymous", "feed": "/feed/public"}
    invalid(api.get("/feed/stream", also="notifications", **anonymous), "user")


def import_records(stack, records):
    stack.feedctl("import", "records", "-", input="\n".join(map(json.dumps, records)))


def test_an_import_notifies_nobody_and_brings_back_choices(stack, api, user):
    ann, bob, al = user("ann"), user("bob"), user("al")
    post = api.post(ann, key="k")["id"]
    link = {"author": ann, "key": "k"}
    import_records(
        stack,
        [
            {"type": "follow", "follower": bob, "followee": ann},
            {"type": "like", "user": bob, **link},
            {"type": "reaction", "user": bob, "kind": "heart", **link},
            {"type": "post", "author": bob, "text": "re", "reply_to": link, "mentions": [ann]},
            {"type": "post", "author": bob, "repost_of": link},
        ],
    )
    api.like(al, post)
    api.unlike(al, post)
    api.follow(al, ann)
    assert bell(stack, ann) == [("follow", [al], 1)]

    choose(api, ann, like="nobody")
    api.put(ann, f"/post/{post}/mute")
    notify(api, ann, "prize", actor=al, data={"cup": "silver"})
    records = [json.loads(line) for line in api.export(ann).splitlines()]
    assert records[0]["notifications"] == {"settings": {"like": "nobody"}, "muted_threads": [post]}
    assert records[-1].items() >= {"kind": "prize", "actor": al, "data": {"cup": "silver"}}.items()
    api.erase(ann)
    stack.drain()
    assert find_text(stack, "silver") == []
    api.set_user(ann, state="active")
    assert api.page(ann, "/notifications/settings")["like"] == "everyone"
    import_records(stack, [records[0], records[-1]])
    assert json.loads(api.export(ann).splitlines()[0]) == records[0] and bell(stack, ann) == []


def test_a_large_group_is_counted_exactly(stack, api, user):
    """Imported likes count once a live one has made the group, as they do on the post."""
    ann, fans = user("ann"), [user("fan") for _ in range(1200)]
    post = api.post(ann, key="k")["id"]
    for kind, fields in ("like", {}), ("reaction", {"kind": "heart"}):
        records = [{"type": kind, "user": fan, "post": post, **fields} for fan in [ann, *fans]]
        import_records(stack, records)
    latest = [user("late") for _ in range(6)]
    for name in latest:
        api.like(name, post)
        api.put(name, f"/post/{post}/reactions/wow")
    assert {count for *_, count in bell(stack, ann)} == {1206}

    api.mute(ann, *latest[1:], fans[0], user("bystander"))
    api.block(fans[1], ann)
    api.mute(ann, fans[1], fans[2])
    for fan in fans[2:4]:
        api.set_user(fan, state="suspended")
    for group in settled(stack, ann):
        listed = api.users(f"/notifications/{group['id']}/users", ann, 100)
        assert sorted(listed) == sorted(latest[:1] + fans[4:]) and group["count"] == len(listed)
        assert group["users"] == listed[:3] and listed[0] == latest[0]

    api.follow(ann, latest[0], latest[1], fans[3], fans[4], fans[600])
    choose(api, ann, like="following", reaction="following")
    for group in settled(stack, ann):
        listed = api.users(f"/notifications/{group['id']}/users", ann, 1)
        assert (listed, group["count"]) == (group["users"], 3)
        assert set(listed) == {latest[0], fans[4], fans[600]}


def test_without_a_worker_the_badge_and_its_stream_still_equal_the_list(new_stack):
    stack = new_stack({"reactions.kinds": "wow"}, api=2)
    api, post = stack.api, stack.api.post("me")["id"]
    repost = api.repost("fan", post)["id"]
    undone = [f"/post/{post}/like", f"/post/{post}/reactions/wow", "/following/me"]
    for path in undone:
        api.put("fan", path)
    assert len(settled(stack, "me")) == 4
    with Listener(api, "me", also="notifications") as stream, stack.stopped("worker0"):
        for left, path in zip((3, 2, 1, 0), [*undone, f"/post/{repost}"]):
            api.remove("fan", path)
            eventually(lambda: badge(stack.apis[1], "me") == left)
            while stream.next() != ("unseen", {"unseen": left}):
                pass
            assert len(notifications(api, "me")) == left
        api.like("fan", post)
        eventually(lambda: badge(stack.apis[1], "me") == 1)
        assert len(notifications(api, "me")) == 1


def test_a_burst_is_one_write_and_old_notifications_go(new_stack):
    stack = new_stack(workers=0).without_fsync()
    post = stack.api.post("ann")["id"]
    for n in range(50):
        stack.api.like(f"fan{n}", post)
        stack.api.follow(f"fan{n}", "ann")
    notify(stack.api, "bob", "prize")
    assert stack.feedctl_json("status")["notifications_waiting"] > 100
    stack.up(workers=1)
    assert [count for *_, count in bell(stack, "ann")] == [50, 50]
    assert len(stack.sql_all("TABLE notices")) == 3

    stack.up({"notifications.keep": "1s"})
    time.sleep(1)
    assert bell(stack, "ann") == bell(stack, "bob") == []
    stored = "SELECT 1 FROM notices UNION SELECT 1 FROM app_notifications"
    eventually(lambda: not stack.sql_all(stored))

    stack.up({"notifications.enabled": "false"})
    with stack.stopped("worker0"):
        stack.api.like("bob", post)
        assert stack.sql_all("TABLE pending_notifications") == []
    not_found(stack.api.get("/notifications", "ann"))
