"""Reports, the log, suspensions, roles in groups, and keys with rights."""

import itertools
import json

import pytest

from harness import at_once, eventually, expect, ids, invalid, not_found, problem
from harness.bell import events
from harness.moderation import actions, listed, log, queue, report, set_state
from harness.routes import find_text
from harness.social import in_seconds, sees, try_post
from harness.tokens import KEYS


@pytest.fixture
def stack(social_stack):
    return social_stack


def item_of(api, id, state="open", user=None):
    return next((item for item in queue(api, user, state=state) if item["id"] == id), None)


def send_report(api, reporter, headers=None, **fields):
    body = {"reason": "spam", **fields}
    return api.request("POST", "/reports", reporter, json=body, headers=headers)


def test_reports_gather_into_one_item_that_keeps_the_post_as_it_was(api, user):
    author, first, second, third = user("author"), user(), user(), user()
    data = {"huge": 1e300, "nothing": None}
    post = api.post(author, "rude", data=data, key="k")["id"]
    key = {"Idempotency-Key": "k"}
    item = expect(send_report(api, first, key, post=post, text="look"), 201)["id"]
    assert expect(send_report(api, first, key, post=post, text="look"), 201)["id"] == item
    assert expect(send_report(api, first, post=post, reason="abuse"), 200)["id"] == item
    assert report(api, second, post=api.repost(third, post)["id"]) == item
    api.edit(author, post, text="ruder")
    assert report(api, third, "abuse", post={"author": author, "key": "k"}) == item
    api.delete(author, post)

    found = item_of(api, item)
    assert (found["post"], found["author"], found["count"]) == (post, author, 3)
    assert found["reasons"] == {"spam": 2, "abuse": 1}
    assert (found["copy"]["text"], found["copy"]["data"]) == ("rude", data)
    assert [
        (each["reporter"], each.get("text"), each.get("copy", {}).get("text"))
        for each in listed(api, f"/reports/{item}", "reports")
    ] == [(third, None, "ruder"), (second, None, None), (first, "look", None)]
    not_found(send_report(api, user(), post=post))


def test_an_item_is_closed_once_and_a_new_reporter_opens_it_again(stack, api, user):
    target, first, name = user("target"), user(), user("moderator")
    moderator = stack.client(stack.token(name, "moderate"))
    item = report(api, first, user=target)
    for _ in range(2):
        closed = set_state(moderator, None, item, "dismissed", reason="harmless")
    assert closed["user"] == target and closed == item_of(api, item, "dismissed")
    report(api, first, user=target)
    assert item_of(api, item) is None
    for n in range(25):
        report(api, user(), f"reason {n}", user=target)
    assert len((reasons := item_of(api, item)["reasons"])) == 21 and reasons["other"] == 6
    set_state(api, None, item, "resolved")
    set_state(api, None, item, "open")
    fields = "action", "by", "key", "reason"
    assert [tuple(map(entry.get, fields)) for entry in log(api, about=target)] == [
        ("report.dismissed", name, None, "harmless"),
        ("report.resolved", None, "server_keys.1", None),
        ("report.reopened", None, "server_keys.1", None),
    ]
    not_found(api.request("PATCH", "/reports/1", json={"state": "open"}))


def test_a_report_needs_a_target_that_the_reporter_can_see(api, user):
    author, reporter = user("author"), user("reporter")
    secret, own = api.post(author, audience="followers")["id"], api.post(reporter)["id"]
    not_found(send_report(api, reporter, post=secret))
    for fields, naming in [
        ({}, "post or user"),
        ({"post": secret, "user": author}, "post or user"),
        ({"user": author, "reason": ""}, "reason"),
        ({"user": author, "text": 1}, "text"),
        ({"user": reporter}, "themselves"),
        ({"post": own}, "own post"),
    ]:
        invalid(send_report(api, reporter, **fields), naming)
    problem(send_report(api, reporter, user=author, text="a" * 4097), 413, "too_large", "text")
    api.block(author, reporter)
    report(api, reporter, user=author)


def test_the_reported_user_never_learns_who_reported(stack, api, user):
    name, reporter, group, colleague = user("reported"), user("reporter"), user("group"), user()
    api.make_group(group)
    for each in name, colleague:
        api.put(None, f"/groups/{group}/members/{each}", role="moderator")
    post = api.post(name, group=group)["id"]
    items = report(api, reporter, text="telling", post=post), report(api, reporter, user=name)
    set_state(api, None, items[1], "resolved", reason=f"as {reporter} says")
    for scope in "read graph", "moderate":
        own = stack.client(stack.token(name, scope))
        assert not item_of(own, items[0]) and not item_of(own, items[1], "resolved")
        assert reporter not in json.dumps(log(own, about=name))
        for item in items:
            not_found(own.get(f"/reports/{item}"))
            not_found(own.request("PATCH", f"/reports/{item}", json={"state": "dismissed"}))
    assert reporter not in api.export(name) + api.get("/notifications", name).text
    [seen] = listed(api, f"/reports/{items[0]}", "reports", colleague)
    assert seen["text"] == "telling" and "reporter" not in seen
    exported = [json.loads(line) for line in api.export(reporter).splitlines()[1:]]
    assert {(each["type"], each.get("post"), each.get("user")) for each in exported} == {
        ("report", post, None),
        ("report", None, name),
    }


def test_the_quota_the_time_kept_a_move_and_erasure(new_stack):
    settings = {"moderation.daily_reports": 4, "moderation.keep": "1s", "events.types": "all"}
    stack = new_stack(settings).without_fsync()
    api = stack.api
    posts = [api.post("offender", f"evidence {n}")["id"] for n in range(9)]
    answers = at_once(9, [api], lambda client, n: send_report(client, "keen", post=posts[n]))
    assert sorted(answer.status_code for answer in answers) == [201] * 4 + [429] * 5
    assert all("retry-after" in each.headers for each in answers if each.status_code == 429)
    items = queue(api)
    report(api, "keen", post=items[0]["post"])
    for post in posts:
        api.delete("offender", post)

    stack.feedctl("shard", "move", "0-255", "pg1")
    assert queue(api) == items
    moderator = stack.client(stack.token("warden", "moderate"))
    set_state(moderator, None, items[0]["id"], "resolved", reason="about the offender")
    eventually(lambda: not find_text(stack, items[0]["copy"]["text"]))
    assert queue(api) == items[1:]
    stack.drain()
    found = [each for each in events(api)[0] if not each["type"].startswith("post.")]
    assert [each["type"] for each in found] == ["report.created"] * 4 + ["moderation.logged"]
    assert {(each["data"]["reporter"], each["data"]["user"]) for each in found[:4]} == {
        ("keen", "offender")
    }
    [entry] = log(api)
    assert found[-1]["data"] | {"id": entry["id"], "created_at": entry["created_at"]} == entry

    for name in "keen", "warden", "offender":
        api.erase(name)
        eventually(lambda: api.profile(name)["state"] == "erased")
        assert find_text(stack, name) == []
        assert len(queue(api)) == (0 if name == "offender" else 3)
    assert find_text(stack, "evidence") == [] and actions(api, "offender") == ["user.erased"]
    erased = listed(api, "/moderation/users", "users", state="erased")
    assert [(each["state"], each["key"]) for each in erased] == [("erased", "server_keys.1")] * 3
    api.remove(None, "/users/offender/suspended")
    assert api.profile("offender")["state"] == "erased"


def test_a_suspension_is_logged_listed_and_can_end_by_itself(stack, api, user):
    name, other, warden = user("offender"), user("other"), user("warden")
    post, moderator = api.post(name)["id"], stack.client(stack.token(warden, "moderate"))
    api.set_user(other, state="suspended", until=in_seconds(1.5))
    api.set_user(other, state="suspended", reason="for good")
    moderator.put(None, f"/users/{name}/suspended", until=in_seconds(3600), reason="cool off")
    until = api.profile(name)["until"]
    assert not sees(api, "reader", post) and until in api.export(name)
    found = {each["id"]: each for each in listed(api, "/moderation/users", "users")}
    assert list(map(found[name].get, ["by", "reason", "until"])) == [warden, "cool off", until]

    api.set_user(name, state="suspended", until=in_seconds(1.5))
    eventually(lambda: sees(api, "reader", post))
    assert api.profile(other)["state"] == "suspended" and "until" not in api.profile(name)
    assert actions(api, name) == ["user.suspended", "user.suspended", "user.restored"]
    moderator.remove(None, f"/users/{other}/suspended")
    assert api.profile(other)["state"] == "active"
    for state, seconds in ("active", 9), ("suspended", -9):
        body = {"state": state, "until": in_seconds(seconds)}
        invalid(api.request("PATCH", f"/users/{name}", json=body), "until")
    problem(moderator.request("PUT", f"/users/{warden}/suspended"), 403, "forbidden", "themselves")


def test_a_private_group_runs_itself(stack, api, user):
    group, boss, ann, bob = user("group"), user("boss"), user("ann"), user("bob")
    api.make_group(group, private=True)

    def put(by, name, **body):
        return api.request("PUT", f"/groups/{group}/members/{name}", by, json=body)

    def with_role(role, by=boss):
        return api.page(by, f"/groups/{group}/members", role=role)["users"]

    expect(put(None, boss, role="moderator"), 204)
    post = api.post(boss, group=group)["id"]
    problem(put(boss, ann), 403, "forbidden", "has not asked")
    for name in ann, bob, bob:
        assert expect(put(name, name), 202) == {"role": "requested"}
    assert with_role("requested") == [bob, ann] and not sees(api, ann, post)
    problem(put(ann, ann, role="moderator"), 403, "forbidden")
    path, warden = f"/groups/{group}/members", stack.client(stack.token(ann, "graph moderate"))
    problem(warden.request("PUT", f"{path}/{ann}", json={"role": "moderator"}), 403, "forbidden")
    problem(stack.client(KEYS["no_moderate"]).get(path, role="requested"), 403, "forbidden")
    expect(put(ann, ann, role="member"), 202)
    expect(put(boss, ann), 204)
    api.remove(boss, f"/groups/{group}/members/{bob}")
    assert with_role("requested") == [] and api.walk(ann) == [post] and not sees(api, bob, post)
    problem(api.get(f"/groups/{group}/members", ann, role="banned"), 403, "forbidden")
    problem(put(ann, boss, role="banned"), 403, "forbidden")

    hers = api.edit(ann, api.post(ann, group=group)["id"], text="rude")["id"]
    expect(put(boss, ann, role="banned", reason="rude"), 204)
    problem(api.request("PATCH", f"/post/{hers}", ann, json={"text": "ruder"}), 403, "forbidden")
    assert api.walk(ann) == [] and with_role("banned") == [ann] and with_role("member") == [boss]
    api.remove(ann, f"/groups/{group}/members/{ann}")
    for by, body in (ann, {}), (ann, {"role": "member"}), (boss, {}), (None, {}):
        problem(put(by, ann, **body), 403, "banned")
    problem(try_post(api, ann, group=group), 403, "forbidden")
    assert json.loads(api.export(ann).splitlines()[0])["roles"] == {group: "banned"}
    for role in "member", "moderator":
        expect(put(boss, ann, role=role), 204)
    expect(put(ann, ann), 204)
    assert with_role("moderator", ann) == [ann, boss]
    for role in "banned", "member":
        expect(put(ann, bob, role=role), 204)
    assert with_role("member") == [ann, boss]
    expect(put(ann, boss, role="member"), 204)
    problem(api.get("/moderation/log", boss), 403, "forbidden")
    assert [entry["action"].removeprefix("member.") for entry in log(api, ann)] == [
        *"promoted admitted declined banned unbanned promoted banned unbanned demoted".split()
    ]
    api.remove(None, f"/groups/{group}")
    eventually(lambda: api.get("/moderation/log", ann).status_code == 403)


def test_roles_and_the_end_of_a_suspension_are_imported_but_undo_nothing(stack, api, user):
    group, boss, pest, until = user("group"), user("boss"), user("pest"), in_seconds(3600)
    suspension = {"state": "suspended", "until": until}
    records = [
        {"type": "group", "name": group},
        {"type": "user", "id": boss, "roles": {group: "moderator"}},
        {"type": "user", "id": pest, "roles": {group: "banned"}, **suspension},
        *({"type": "membership", "user": name, "group": group} for name in (boss, pest)),
        {"type": "report", "reporter": boss, "user": pest, "reason": "spam"},
    ]
    text, path = "\n".join(map(json.dumps, records)), f"/groups/{group}/members"
    stack.feedctl("import", "records", "-", input=text)
    assert api.profile(pest)["until"][:19] == until[:19]
    api.set_user(pest, state="active")
    assert api.page(None, path, role="moderator")["users"] == api.users(path) == [boss]
    problem(api.request("PUT", f"{path}/{pest}", pest), 403, "banned")
    api.put(None, f"{path}/{boss}", role="member")
    stack.feedctl("import", "records", "-", input=text)
    assert api.page(None, path, role="moderator")["users"] == []


def test_a_groups_moderator_cannot_undo_the_app_or_see_outside(api, user):
    group, boss, author, stranger = user("group"), user("boss"), user("author"), user()
    api.make_group(group, author)
    api.put(None, f"/groups/{group}/members/{boss}", role="moderator")
    outside = api.post(stranger, "outside")["id"]
    quote = api.post(author, group=group, repost_of=outside)["id"]
    comment = api.post(author, reply_to=quote, comment=True, held=True)["id"]
    own = api.post(boss, group=group, held=True)["id"]
    api.put(None, f"/post/{outside}/hidden")
    found = listed(api, "/moderation/posts", "posts", boss, state="all")
    assert ids(found) == [own, comment, quote] and "outside" not in json.dumps(found)
    api.remove(boss, f"/post/{comment}/hidden")
    for _ in range(2):
        api.put(boss, f"/post/{quote}/hidden", reason="off topic")
    assert ids(listed(api, "/moderation/posts", "posts", boss, state="hidden")) == [quote]
    api.remove(boss, f"/post/{quote}/hidden")
    api.edit(None, quote, hidden=True, reason="illegal")
    for method, post in itertools.product(["PUT", "DELETE"], [quote, own, outside, 1]):
        problem(api.request(method, f"/post/{post}/hidden", boss), 403, "forbidden")
    problem(api.get("/reports", boss, group="other"), 403, "forbidden")
    assert api.show(None, quote)["hidden_reason"] == "illegal"
    assert actions(api, author) == ["post.released", "post.hidden", "post.shown", "post.hidden"]


def test_a_route_that_also_moderates_goes_by_its_fields(stack, api, user):
    name, group = user(), api.make_group(user("group"))
    post, member = f"/post/{api.post(name)['id']}", f"/groups/{group}/members/{name}"
    writer, moderator = (stack.client(KEYS[f"only_{right}"]) for right in ("write", "moderate"))
    for method, path, usual, ruling in [
        ("PUT", member, {}, {"role": "moderator"}),
        ("PATCH", post, {"text": "edited"}, {"hidden": True, "reason": "why"}),
        ("PATCH", f"/users/{name}", {"private": True}, {"state": "suspended"}),
    ]:
        for client, body in (writer, ruling), (moderator, usual), (writer, usual | ruling):
            problem(client.request(method, path, json=body), 403, "forbidden")
        if usual:
            problem(moderator.request(method, path, json=usual | ruling), 403, "forbidden", "write")
        for client, body in (writer, usual), (moderator, ruling):
            assert client.request(method, path, json=body).is_success
    assert [entry["key"] for entry in log(api, about=name)] == ["only_moderate"] * 3


def test_each_keys_use_is_counted_and_the_console_heeds_its_rights(stack, api):
    def uses():
        return {name: count for name, count in stack.metrics().items() if "key_uses" in name}

    before = uses()
    for name, path, status in [
        ("only_read", "vitals", 403),
        ("only_read", "api/feed/public", 200),
        ("only_read", "api/reports", 403),
        ("only_read", "api/feed/stream", 404),
        ("only_administer", "vitals", 200),
        ("only_administer", "feed?user=ann", 403),
    ]:
        with stack.console(KEYS[name]) as console:
            expect(console.get(f"/console/{path}"), status)
    with stack.console(stack.token("ann", "read moderate")) as console:
        problem(console.get("/console/api/reports"), 403, "forbidden", "server key")
    grown = {name.split('"')[1]: count - before[name] for name, count in uses().items()}
    unused = dict.fromkeys([*KEYS, "server_keys.1"], 0)
    assert grown == unused | {"only_read": 3, "only_administer": 2}
