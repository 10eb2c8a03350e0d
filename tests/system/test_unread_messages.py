"""Unread counts of long conversations. Imports can leave gaps, so few messages span many seqs."""

import json
import random

import pytest

from harness import at_once
from harness.messages import inbox, send, start
from harness.plans import nodes
from harness.stack import PARTS

BLOCKS = 512, 8192, 131072, 2097152


@pytest.fixture
def stack(social_stack):
    return social_stack


def import_group(stack, id, members, authors):
    """`authors` are by seq, in the order in which they are imported."""
    records = [{"type": "conversation", "id": id, "group": True, "members": members}]
    records += [
        {"type": "message", "conversation": id, "author": author, "seq": seq, "text": "old"}
        for seq, author in authors.items()
    ]
    stack.feedctl("import", "records", "-", input="\n".join(map(json.dumps, records)))
    stack.drain()
    return inbox(stack.api, members[0])[0]["id"]


def test_every_unread_message_counts(stack, api, user):
    ann, bob = user("ann"), user("bob")
    chat = start(api, ann, bob)
    at_once(24, stack.apis, lambda client, _: [send(client, ann, chat) for _ in range(50)])
    stack.drain()
    assert [inbox(api, name)[0]["unread"] for name in (ann, bob)] == [0, 1200]
    api.put(bob, f"/conversations/{chat}/marker", read=100)
    api.remove(ann, f"/conversations/{chat}/messages/600")
    assert inbox(api, bob)[0]["unread"] == 1099


def test_counts_follow_markers_deletions_absences_suspensions_and_erasures(stack, api, user):
    chance = random.Random(1)
    ann, bob, cy, di = members = [user(name) for name in ("ann", "bob", "cy", "di")]
    edges = {n * size + off for size in BLOCKS for n in (1, 2, 3, 17) for off in (-1, 0, 1)}
    places = sorted(edges | {int(2 ** chance.uniform(0, 25)) for _ in range(400)})
    authors = {seq: chance.choice(members) for seq in chance.sample(places, len(places))}
    chat = import_group(stack, user("group"), members, authors)
    path = f"/conversations/{chat}"
    read, missed = dict.fromkeys(members, 0), set()

    def check(*readers, hidden=None):
        for reader in readers:
            unread = [
                seq
                for seq, author in authors.items()
                if seq > read[reader] and author not in (reader, hidden)
                if (reader, seq) not in missed
            ]
            assert api.page(reader, path)["unread"] == len(unread)

    check(*members)
    for seq in chance.sample(places, 40):
        api.remove(authors.pop(seq), f"{path}/messages/{seq}")
    check(*members)
    for seq in sorted([*edges, *chance.sample(places, 20)]):
        api.put(ann, f"{path}/marker", read=seq)
        read[ann] = seq
        check(ann)

    api.remove(bob, f"{path}/members/{bob}")
    missed.add((bob, seq := send(api, cy, chat)["seq"]))
    authors[seq] = cy
    api.put(ann, f"{path}/members/{bob}")
    authors[send(api, di, chat)["seq"]] = di
    check(*members)

    api.set_user(cy, state="suspended")
    check(ann, bob, di, hidden=cy)
    api.set_user(cy, state="active")
    check(*members)

    tallied = "SELECT DISTINCT author FROM message_tallies WHERE conversation = %s"
    assert len(stack.sql_all(tallied, chat)) == 4
    api.erase(di)
    stack.drain()
    check(ann, bob, cy, hidden=di)
    assert len(stack.sql_all(tallied, chat)) == 3


def test_a_count_reads_few_rows(stack, user):
    members = [user("ann"), user("bob")]
    authors = {seq: members[seq % 3 == 0] for seq in range(1, 3000 * 64, 64)}
    chat = import_group(stack, user("group"), members, authors)
    count = "SELECT * FROM conversations, count_messages(id, tallied, '{[1, 200000)}') WHERE id = "
    assert sum(row[-1] for row in stack.sql_all(count + chat)) == 3000
    plans = stack.sql_all(f"EXPLAIN (ANALYZE, FORMAT JSON) {count}{chat}")
    scans = [node for [[plan]] in plans for node in nodes(plan["Plan"]) if "Relation Name" in node]
    assert 0 < sum(node["Actual Rows"] * node["Actual Loops"] for node in scans) < 200


def test_tallies_move_with_their_shard(new_stack):
    stack, members = new_stack(PARTS).without_fsync(), ["ann", "bob"]
    chat = import_group(stack, "group", members, dict.fromkeys(range(1, 20_000, 200), "bob"))
    [(shard,)] = stack.sql_all("SELECT DISTINCT shard FROM message_tallies")
    [other] = [name for name in stack.pg_names if not stack.sql(name, "TABLE message_tallies")]
    stack.feedctl("shard", "move", shard, other)
    assert stack.sql(other, "TABLE message_tallies")
    stack.api.remove("bob", f"/conversations/{chat}/messages/1001")
    assert inbox(stack.api, "ann")[0]["unread"] == 99
