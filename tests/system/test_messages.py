"""Direct messages, receipts, presence and typing."""

import json

import pytest

from harness import at_once, eventually, expect, invalid, not_found, problem
from harness.bell import events
from harness.events import Listener
from harness.messages import Device, history_of, inbox, send, set_settings, start
from harness.messages import try_send, try_start
from harness.moderation import queue, report
from harness.routes import find_text
from harness.stack import PARTS
from harness.tokens import sign

ALSO = {"also": "messages"}


@pytest.fixture
def stack(social_stack):
    return social_stack


def outline(messages):
    keys = "text", "joined", "left", "deleted", "hidden"
    return [(m["seq"], *(m[k] if k == "text" else k for k in keys if k in m)) for m in messages]


def test_it_is_off_unless_enabled(shared_stack, user):
    not_found(shared_stack.api.get("/conversations", user()))
    invalid(shared_stack.api.get("/feed/stream", user(), **ALSO), "also")


def test_senders_on_any_process_get_one_order_and_a_key_makes_one_message(stack, api, user):
    ann, bob = user("ann"), user("bob")
    made = at_once(6, stack.apis, lambda c, n: try_start(c, *[(ann, bob), (bob, ann)][n % 2]))
    assert sorted(answer.status_code for answer in made) == [200] * 5 + [201]
    [chat] = {answer.json()["id"] for answer in made}

    def talk(client, n):
        return [try_send(client, (ann, bob)[n % 2], chat, f"{k}", key=k) for k in range(10)]

    answers = sum(at_once(8, stack.apis, talk), [])
    assert sorted(answer.status_code for answer in answers) == [200] * 60 + [201] * 20
    whole = history_of(api, ann, chat)
    assert [message["seq"] for message in whole] == list(range(1, 21))
    assert all(answer.json() == whole[answer.json()["seq"] - 1] for answer in answers)
    assert whole == history_of(api, bob, chat) == history_of(api, None, chat)


def test_an_idempotency_key_repeats_the_first_answer(api, user):
    ann, once = user("ann"), {"headers": {"Idempotency-Key": "k"}}
    others = user(), user()
    group, again = (expect(try_start(api, ann, *others, **once), 201) for _ in range(2))
    assert group == again and start(api, ann, *others) != group["id"]
    problem(try_start(api, ann, *others, user(), **once), 422, "idempotency_key_reused")
    path = f"/conversations/{group['id']}/messages"
    sent = [api.request("POST", path, ann, json={"text": text}, **once) for text in "aab"]
    assert expect(sent[0], 201) == expect(sent[1], 201) and "key" not in sent[0].json()
    problem(sent[2], 422, "idempotency_key_reused")


def test_every_device_hears_all_live_and_after_an_absence(stack, api, other_api, user):
    ann, bob = user("ann"), user("bob")
    with Listener(api, bob, **ALSO) as here, Listener(other_api, bob, **ALSO) as there:
        chat = start(api, ann, bob)
        path = f"/conversations/{chat}"
        for stream in here, there:
            assert stream.next() == ("conversation", {"id": chat})
        first = send(api, ann, chat, "<b>one</b>")
        assert here.next() == there.next() == ("message", first)
        api.put(bob, f"{path}/marker", read=1)
        receipt = {"conversation": chat, "user": bob, "delivered": 1, "read": 1}
        assert here.next() == there.next() == ("receipt", receipt)
    edited = api.request("PATCH", f"{path}/messages/1", ann, json={"text": "uno"}).json()
    missed = [send(api, ann, chat, f"{n}") for n in range(60)]
    api.remove(ann, f"{path}/messages/2")
    group = start(api, ann, bob, user())
    last = send(api, ann, group)
    stack.drain()
    heard, deleted = [], {"conversation": chat, "seq": 2, "deleted": True}
    with Listener(other_api, bob, here.last_id, **ALSO) as resumed:
        while last not in heard or deleted not in heard:
            heard.append(resumed.next_of("message").data)
    assert [each for each in heard if each != last] == [edited, *missed[1:], deleted]


def test_joining_and_leaving_decide_what_a_member_reads(stack, api, user):
    ann, bob, cy, di = (user(name) for name in ("ann", "bob", "cy", "di"))
    chat = start(api, ann, bob, cy)
    members = f"/conversations/{chat}/members"
    send(api, ann, chat, "before")
    not_found(api.request("PUT", f"{members}/{di}", di))
    api.put(bob, f"{members}/{di}")
    api.put(bob, f"{members}/{di}")
    send(api, di, chat, "during")
    problem(api.request("DELETE", f"{members}/{di}", bob), 403, "forbidden", "owner")
    with Listener(api, di, **ALSO) as stream:
        api.remove(ann, f"{members}/{di}")
        send(api, ann, chat, "away")
        while (event := stream.next_of("message")).data["seq"] < 4:
            pass
        assert event.data["left"] == di
        for route in "", "/messages":
            not_found(api.get(f"/conversations/{chat}{route}", di))
        stack.drain()
        assert inbox(api, di) == [] and "away" not in api.export(di)
        api.put(cy, f"{members}/{di}")
        again = [stream.next_of("message").data for _ in range(4)]
    seen = [(2, "joined"), (3, "during"), (4, "left"), (6, "joined")]
    assert outline(history_of(api, di, chat, limit=1)) == outline(again) == seen
    not_found(api.request("DELETE", f"/conversations/{chat}/messages/5", di))
    api.remove(ann, f"{members}/{ann}")
    assert api.page(bob, f"/conversations/{chat}")["owner"] in (bob, cy)
    invalid(api.request("PUT", f"/conversations/{start(api, ann, bob)}/members/{cy}", ann), "pair")


def test_a_suspension_and_its_end_reach_streams_and_cursors(stack, api, other_api, user):
    ann, bob = user("ann"), user("bob")
    chats, device = [start(api, ann, bob), start(api, bob, ann, user())], Device(bob)
    path = f"/conversations/{chats[1]}/messages"
    for _ in range(200):  # as many as one step looks at
        send(api, bob, chats[1])
    sent = [send(api, ann, chat) for chat in chats]
    invalid(api.request("PATCH", f"{path}/201", ann, json={"text": ""}), "needs text")
    hidden = [{"conversation": m["conversation"], "seq": m["seq"], "hidden": True} for m in sent]
    stack.drain()
    with Listener(other_api, bob, **ALSO) as stream:
        for state, expected in ("suspended", hidden), ("active", sent):
            device.catch_up(api, limit=100)
            api.set_user(ann, state=state)
            heard = [stream.next_of("message").data for _ in chats]
            assert sorted(heard, key=lambda message: message["seq"]) == expected
            stack.drain()
            device.catch_up(api)
            assert [device.history(chat)[-1] for chat in chats] == expected


def test_a_group_has_at_most_256_members_and_each_gets_it(stack, api, user):
    ann, *others = (user() for _ in range(257))
    problem(try_start(api, ann, *others), 422, "limit_reached")
    chat = start(api, ann, *others[1:], ann, others[1])
    full = api.request("PUT", f"/conversations/{chat}/members/{others[0]}", ann)
    problem(full, 422, "limit_reached")
    send(api, ann, chat)
    stack.drain()
    assert all(inbox(api, member)[0]["unread"] == 1 for member in others[1::16])
    for members in [], [ann], "bob", [None], ["a b"]:
        invalid(api.request("POST", "/conversations", ann, json={"members": members}), "members")


def test_blocks_and_settings_say_who_may_write(api, other_api, user):
    ann, bob, cy = user("ann"), user("bob"), user("cy")
    chat, group = start(api, ann, bob), start(api, ann, cy, user())
    send(api, ann, chat, key="k")
    api.block(bob, ann)
    for one, other in (ann, bob), (bob, ann):
        problem(try_send(other_api, one, chat), 403, "blocked")
        problem(try_start(api, one, other), 403, "blocked")
        problem(try_start(api, one, other, cy), 403, "blocked")
    edit = api.request("PATCH", f"/conversations/{chat}/messages/1", ann, json={"text": "x"})
    problem(edit, 403, "blocked")
    problem(api.request("PUT", f"/conversations/{group}/members/{bob}", ann), 403, "blocked")
    assert expect(try_send(api, ann, chat, key="k"), 200)["seq"] == 1
    api.unblock(bob, ann)

    choice = {"from": "following"}
    assert set_settings(api, bob, **choice) == choice | {"presence": True}
    problem(try_start(api, cy, bob), 403, "messages_closed")
    problem(api.request("PUT", f"/conversations/{group}/members/{bob}", cy), 403, "messages_closed")
    api.follow(bob, cy)
    start(api, cy, bob)
    set_settings(api, bob, **{"from": "nobody"})
    assert expect(try_start(api, ann, bob), 200)["id"] == chat and send(api, ann, chat)["seq"] == 2


@pytest.mark.parametrize("others", [1, 2])
def test_catching_up_in_small_pages_loses_no_receipt(stack, api, user, others):
    ann, bob = user("ann"), user("bob")
    since = api.page(bob, "/conversations")["newer"]
    chat = start(api, ann, *[bob, user()][:others])
    send(api, ann, chat)
    stack.drain()
    later = api.page(bob, "/conversations")["newer"]
    api.put(ann, f"/conversations/{chat}/marker", read=1)
    stack.drain()
    receipt = {"conversation": chat, "user": ann, "delivered": 1, "read": 1}
    assert api.page(bob, "/conversations/changes", since=later)["receipts"] == [receipt]

    for _ in range(5):
        send(api, ann, chat)
    stack.drain()
    pages = list(api.pages(bob, "/conversations/changes", 2, since=since))
    assert [each for page in pages for each in page["receipts"]] == [receipt]
    assert [each for page in pages for each in page["conversations"]] == [chat]


def test_a_reply_shows_presence_and_a_block_hides_receipts(api, user):
    ann, bob = user("ann"), user("bob")
    chat = start(api, ann, bob)
    send(api, bob, chat)
    assert [each["id"] for each in api.page(ann, "/presence", id=bob)["presence"]] == [bob]
    api.block(ann, bob)
    api.put(ann, f"/conversations/{chat}/marker", read=1)
    assert api.page(bob, f"/conversations/{chat}")["markers"][ann] == {"delivered": 0, "read": 0}
    assert api.page(ann, f"/conversations/{chat}")["unread"] == 0


def test_a_token_needs_the_scope_to_stream_them(stack, user):
    with stack.client(sign(stack.setting("auth.jwt_secrets"), user(), scope="read")) as reader:
        problem(reader.get("/feed/stream", **ALSO), 403, "forbidden", "message")


def test_presence_and_typing_reach_only_those_who_may_know_and_write_nothing(stack, api, user):
    ann, bob, fan = user("ann"), user("bob"), user("fan")
    chat = start(api, bob, ann)
    send(api, bob, chat)
    api.follow(fan, ann)

    def known(viewer):
        return [each["online"] for each in api.page(viewer, "/presence", id=ann)["presence"]]

    assert known(bob) == []
    send(api, ann, chat)
    assert known(bob) == [False]
    stack.drain()
    clocks = stack.sql_all("SELECT last_id FROM clock")
    looks = {**ALSO, "presence": ann}
    with Listener(api, bob, **looks) as looking, Listener(api, fan, **looks) as shut_out:
        assert looking.next_of("presence").data == {"id": ann, "online": False, "last_seen": None}
        with Listener(api, bob, **ALSO) as partner, Listener(stack.apis[1], ann):
            for stream in looking, partner:
                assert stream.next_of("presence").data["online"]
            assert (known(bob), known(fan)) == ([True], [])
            api.put(ann, f"/conversations/{chat}/typing")
            api.remove(ann, f"/conversations/{chat}/typing")
            assert [looking.next_of("typing").data["typing"] for _ in range(2)] == [True, False]
        gone = looking.next_of("presence").data
        assert not gone["online"] and gone["last_seen"] and known(bob) == [False]
        assert max(stack.sql_all("SELECT last_id FROM clock")) == max(clocks)
        assert shut_out.until(api.post(fan)["id"]) == []

    api.follow(ann, fan)
    api.block(bob, ann)
    assert (known(bob), known(fan)) == ([], [False])
    set_settings(api, ann, presence=False)
    assert known(fan) == []


def test_a_report_keeps_a_copy_and_an_erasure_leaves_nothing(stack, api, user):
    ann, bob, cy, secret = user("ann"), user("bob"), user("cy"), user("secret")
    pair, group = start(api, ann, bob), start(api, ann, bob, cy)
    for chat in pair, group:
        send(api, ann, chat, secret, key=secret, data={"a": secret})
        send(api, bob, chat, "kept")
    api.remove(ann, f"/conversations/{group}/members/{cy}")
    api.remove(ann, f"/conversations/{group}/members/{ann}")
    named = {"conversation": pair, "seq": 1}
    item = report(api, bob, message=named)
    not_found(api.request("POST", "/reports", cy, json={"message": named, "reason": "spam"}))
    api.remove(ann, f"/conversations/{pair}/messages/1")
    [listed] = [each for each in queue(api) if each["id"] == item]
    assert (listed["user"], listed["message"], listed["copy"]["text"]) == (ann, named, secret)

    device = Device(bob)
    stack.drain()
    device.catch_up(api)
    api.erase(ann)
    stack.drain()
    assert find_text(stack, secret) == find_text(stack, ann) == []
    device.catch_up(api)
    left = [(1, "deleted"), (2, "kept"), (3, "left"), (4, "deleted")]
    assert outline(device.history(group)) == outline(history_of(api, bob, group)) == left
    problem(try_send(api, bob, pair), 410, "gone")
    problem(try_start(api, cy, ann), 410, "gone")
    api.set_user(ann, state="active")
    assert start(api, ann, bob) == pair and history_of(api, ann, pair) == []


def test_exports_rebuild_conversations_and_an_apps_table_becomes_some(stack, api, user, new_stack):
    ann, bob, cy, di = names = [user(name) for name in ("ann", "bob", "cy", "di")]
    pair, group = start(api, ann, bob), start(api, ann, bob, cy)
    set_settings(api, ann, **{"from": "following"})
    for n in range(205):
        send(api, (ann, bob)[n % 2], pair, f"{n}")
    send(api, cy, group, "early")
    api.remove(cy, f"/conversations/{group}/members/{cy}")
    api.put(bob, f"/conversations/{group}/members/{di}")
    send(api, di, group, "late", data={"a": 1.5}, key="k")
    api.remove(ann, f"/conversations/{pair}/messages/205")
    api.put(bob, f"/conversations/{pair}/marker", read=100)
    stack.drain()

    def all_of(api, name):
        return {
            tuple(each["members"]): (
                each["unread"],
                [m | {"conversation": 0} for m in history_of(api, name, each["id"], 100)],
            )
            for each in inbox(api, name)
        }

    settings = {**PARTS, "events.types": "message.created", "messages.daily_conversations": 2}
    copy = new_stack(settings).without_fsync()
    records = "".join(map(api.export, names))
    assert "early" not in api.export(ann)
    for _ in range(2):
        copy.feedctl("import", "records", "-", input=records)
    for name in names:
        assert all_of(copy.api, name) == all_of(api, name)
    assert copy.api.page(ann, "/conversations/settings")["from"] == "following"

    table = "Sender,Recipient,Body,Date\nb,a,second,2020-01-02\na,b,first,2020-01-01\n"
    for _ in range(2):
        copy.feedctl("import", "records", "--type=message", "-", input=table)
    [old] = inbox(copy.api, "a")
    assert outline(history_of(copy.api, "a", old["id"])) == [(1, "first"), (2, "second")]
    assert old["unread"] == 0 and events(copy.api)[0] == []
    stray = json.dumps({"type": "message", "author": "a", "conversation": "none", "text": "x"})
    assert "line 1" in copy.feedctl("import", "records", "-", input=stray, check=False).stderr

    lone = [{"type": "conversation", "id": "g", "group": True, "members": ["a", "b"]}]
    lone += [{"type": "message", "conversation": "g", "author": "a", "left": "cyril"}]
    post = {"type": "post", "author": "a", "key": "k", "text": "among records with no date"}
    lone = [post, post | {"key": "r", "reply_to_author": "a", "reply_to_key": "k"}, *lone]
    copy.feedctl("import", "records", "-", input="\n".join(map(json.dumps, lone)))
    assert len(copy.api.page(None, "/users/a/posts")["posts"]) == 2
    copy.api.erase("cyril")
    copy.drain()
    assert not find_text(copy, "cyril")

    send(copy.api, "a", old["id"])
    [event] = eventually(lambda: events(copy.api)[0])
    assert event["data"] == {"conversation": old["id"], "seq": 3, "author": "a", "to": "b"}
    start(copy.api, "a", "c"), start(copy.api, "a", "d")
    refused = try_start(copy.api, "a", "e")
    problem(refused, 429, "rate_limited", "2 conversations")
    assert int(refused.headers["retry-after"]) > 0 and try_start(copy.api, "a", "c").is_success

    with copy.stopped("nats0"), Listener(copy.api, "b", **ALSO) as stream:
        send(copy.api, "a", old["id"], "without NATS")
        while stream.next_of("message").data.get("text") != "without NATS":
            pass
