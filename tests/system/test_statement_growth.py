"""No statement does more work for a large account, unless it is given more or returns more."""

import json
import re
from collections import defaultdict

import pytest

from harness import ROOT, eventually, expect, ids
from harness.events import Listener
from harness.plans import log_plans, logged_plans, nodes
from harness.proxy import statement_text
from harness.stack import PARTS
from harness.tour import tour_feeds

USUAL = 150  # enough to fill every page and batch
LARGE = 10 * USUAL
TABLES = "users relations author_posts post_keys idempotency likes counts markers posts".split()
TABLES += ["source_posts", "entries", "tallies", "notices", "app_notifications"]
# Only feedctl, the console and an upgrade send these.
NOT_THE_SERVERS = {"import_likes", "import_roles", "load_pulled", "move_reactions", "write_bodies"}
# These concern no account, and run only now and then.
SWEEPS = {"find_expired_events", "raise_event_floor", "remove_events", "sweep_reports"}
SWEEPS |= {"lease_codes", "load_link_counter"}
# A step of an erasure passes over the index entries of the rows that earlier steps deleted.
ERASURE = re.compile(r"\bwhose\b|DELETE FROM \w+ WHERE ctid|q\.comments")


def records_of(name, size):
    """`size` of each thing that a user can have, and as many likes and replies on their post 0."""
    for n in range(size):
        followee, fan = f"{name}-followee{n}", f"{name}-fan{n}"
        yield {"type": "post", "author": name, "key": n, "text": "own", "topics": [name]}
        yield {"type": "post", "author": followee, "key": 0, "text": "followed"}
        yield {"type": "post", "author": fan, "text": "re", "reply_to": {"author": name, "key": 0}}
        yield {"type": "like", "user": name, "author": followee, "key": 0}
        yield {"type": "like", "user": fan, "author": name, "key": 0}
        yield {"type": "follow", "user": name, "target": followee}
        yield {"type": "follow", "user": fan, "target": name}
        yield {"type": "mute", "user": name, "target": f"{name}-muted{n}"}
        yield {"type": "block", "user": name, "target": f"{name}-blocked{n}"}
        yield {"type": "post", "author": fan, "text": "in", "group": name, "mentions": [name]}
        yield {"type": "post", "author": fan, "text": "so", "repost_of": {"author": name, "key": 0}}
        yield {"type": "bookmark", "user": name, "author": followee, "key": 0}
        yield {"type": "reaction", "user": fan, "author": name, "key": 0, "kind": "heart"}
        yield {"type": "membership", "user": fan, "group": name}
        yield {"type": "list_member", "user": name, "list": name, "target": followee}
        yield {"type": "message", "author": fan, "to": name, "text": "one of many conversations"}
        yield {"type": "message", "author": f"{name}-fan0", "to": name, "text": f"a long one: {n}"}


def end_most_likes(stack, name):
    """Leaves rows that an export must pass over."""
    own = "liker = (SELECT number FROM users WHERE name = %s)"
    last = f"(SELECT max(post) FROM likes WHERE {own})"
    stack.sql_all(f"UPDATE likes SET since = -1 WHERE {own} AND post < {last}", name, name)


def use_account(stack, name):
    api, other = stack.api, f"{name}-fan0"
    hit = expect(api.get(f"/users/{name}/posts/0", name), 200)["id"]
    tour_feeds(stack, name, other, hit)
    since = api.page(name)["newer"]
    post = api.post(name, key="new")["id"]
    once = {"json": {"text": "once"}, "headers": {"Idempotency-Key": "k"}}
    expect(api.request("POST", "/post", name, **once), 201)
    api.post(other, reply_to=hit)
    api.like(name, post)
    # Logged alone, the hit's counters are not averaged with those of other posts.
    eventually(lambda: not stack.sql_all("TABLE pending_changes"))
    api.unlike(other, hit)
    eventually(lambda: not stack.sql_all("TABLE pending_changes"))
    api.edit(name, post, text="edited")
    api.edit(None, post, hidden=True)
    api.delete(name, api.repost(name, hit)["id"])
    expect(api.request("DELETE", f"/users/{name}/posts/1", name), 204)
    for relate in api.follow, api.mute, api.block:
        relate(name, f"{name}-stranger")
    api.set_user(name, private=True)
    newest = api.post_many(f"{name}-followee0", 40)[0]
    stack.drain()
    with Listener(api, name, since) as stream:
        stream.until(newest)

    for path in "/feed", f"/users/{name}/posts", f"/post/{hit}/replies":
        first = api.page(name, path, limit=50, **{"with": "liked,reposted"})
        api.page(name, path, cursor=first["next"])
    oldest = ids(api.page(name, limit=100)["posts"])[-1]
    expect(api.request("PUT", "/feed/marker", name, json={"last_read": oldest}), 200)
    lists = [f"/users/{name}/following", f"/users/{name}/followers", "/mutes", "/blocks"]
    for path in *lists, f"/post/{hit}/likes":
        api.page(name, path, cursor=api.page(name, path)["next"])
    expect(api.get("/relationships", name, id=other), 200)
    for state in "suspended", "active":
        api.set_user(name, state=state)
        stack.drain()
    api.export(name)
    api.erase(name)
    eventually(lambda: api.profile(name)["state"] == "erased", timeout=300)
    stack.drain()


def rows(node):
    return (node["Actual Rows"] + node.get("Rows Removed by Filter", 0)) * node["Actual Loops"]


def size_of(plan):
    """The most rows that it was given as arrays, or returned, as such or packed into one value."""
    counted = [plan]
    for node in nodes(plan):
        if node["Node Type"] in ("Function Scan", "Limit"):
            counted.append(node)
        elif node["Node Type"] == "Aggregate" and "string_agg" in str(node["Output"]):
            counted += [each for each in node["Plans"] if each["Parent Relationship"] == "Outer"]
    return max(1, *(node["Actual Rows"] * node["Actual Loops"] for node in counted))


def work_for_each_row(plans):
    """By statement and measure, in the statement's worst run."""
    worst = defaultdict(float)
    for logged in plans:
        plan = logged["Plan"]
        scans = [
            node
            for node in nodes(plan)
            if node.get("Relation Name") in TABLES and "Scan" in node["Node Type"]
        ]
        buffers = sum(node["Shared Hit Blocks"] + node["Shared Read Blocks"] for node in scans)
        for measure, work in ("buffers", buffers), ("rows", sum(map(rows, scans))):
            key = logged["Query Text"], measure
            worst[key] = max(worst[key], work / size_of(plan))
    return worst


def statement_names():
    for path in [*ROOT.glob("src/store/data/*.sql"), *ROOT.glob("src/*/store.sql")]:
        yield from re.findall(r"^-- name: (?!routines_)(\w+)", path.read_text(), re.MULTILINE)


@pytest.mark.long
def test_ten_times_the_account_is_no_more_work_for_each_row(new_stack):
    settings = {"api.timeout": "60s", "postgres.timeout": "60s", "reactions.kinds": "heart"}
    stack = new_stack(settings | PARTS, pg=1).without_fsync()
    records = [*records_of("usual", USUAL), *records_of("large", LARGE)]
    stack.feedctl("import", "records", "-", input="\n".join(map(json.dumps, records)))
    stack.drain()
    for name in "usual", "large":
        end_most_likes(stack, name)
    stack.sql_all("VACUUM ANALYZE")
    log_plans(stack, "analyze", "buffers", "verbose")

    use_account(stack, "usual")
    usual_count = len(list(logged_plans(stack)))
    use_account(stack, "large")
    plans = list(logged_plans(stack))
    usual, large = work_for_each_row(plans[:usual_count]), work_for_each_row(plans[usual_count:])

    compared = {text.encode() for text, _ in usual.keys() & large.keys()}
    assert NOT_THE_SERVERS == {
        name
        for name in statement_names()
        if name not in SWEEPS and not any(statement_text(name) in text for text in compared)
    }
    # The margin is for what varies from run to run, such as old versions of a row.
    assert not {
        key: (usual[key], large[key])
        for key in usual.keys() & large.keys()
        if large[key] > 3 * usual[key] + 10 and not (key[1] == "buffers" and ERASURE.search(key[0]))
    }
