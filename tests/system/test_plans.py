"""A statement is planned once, so its plan must suit a table that has grown since."""

import re

import pytest

from harness import eventually, expect
from harness.plans import log_plans, logged_plans, nodes
from harness.scene import Scene
from harness.stack import PARTS
from harness.tour import tour_feeds

GROWING = {
    *"outbox changes pending_changes users relations author_posts post_keys idempotency".split(),
    *"likes counts markers posts pending_originals source_posts entries tallies".split(),
    *"pending_notifications notices inboxes app_notifications events".split(),
    *"releases roles report_items reports report_quotas moderation_log".split(),
    *"conversations conversation_members messages inbox_conversations message_settings".split(),
    "message_tallies",
    *"files file_contents file_usage user_chunks chunk_releases chunk_holders".split(),
    *"links link_clicks user_links".split(),
}
SMALL_INDEXES = {"outbox_marked", "users_hidden", "author_posts_pulled", "file_contents_dropped"}
# Only the snapshot can use these, which reads up to a limit.
NEWEST_FIRST = {"source_posts_newest", "releases_newest"}
# The relay's search for overdue rows, looks at the heads of queues, and this test's own statements.
MEANT_TO_SWEEP = [
    "due_at NOT BETWEEN",
    "pending_changes ORDER BY serial LIMIT 1",
    "ORDER BY shard, since, post LIMIT",
    "queued_work()",
    "TABLE outbox",
    "outbox SET due_at",
]
FIRST_COLUMNS = """
    SELECT relname, btrim(pg_get_indexdef(oid, 1, false), '()"') FROM pg_class
    WHERE relkind = 'i'"""


def use_every_feature(stack):
    api, scene = stack.api, Scene(stack)
    reader, ann, bob = scene.reader, scene.ann, scene.bob
    post = api.post(ann, key="k")["id"]
    repeat = {"json": {"text": "once"}, "headers": {"Idempotency-Key": "k"}}
    for _ in range(2):
        expect(api.request("POST", "/post", scene.star, **repeat), 201)
    api.post(bob, reply_to=post)
    repost = api.repost(bob, post)["id"]
    api.like(reader, post)
    api.like(bob, post)
    api.unlike(bob, post)
    api.edit(ann, post, text="edited")
    api.mute(reader, bob)
    api.block(bob, scene.star)
    tour_feeds(stack, ann, reader, post)
    api.set_user(bob, private=True)
    stack.drain()
    stack.flush_redis()
    api.page(reader, **{"with": "liked,reposted"})
    expect(api.request("PUT", "/feed/marker", reader, json={"last_read": post}), 200)
    paths = f"/post/{post}/likes /post/{post}/replies /relationships?id={ann} /mutes /blocks"
    for path in paths.split() + [
        f"/users/{ann}/{end}" for end in ("posts", "posts/k", "followers")
    ]:
        expect(api.get(path, reader), 200)
    api.delete(bob, repost)
    expect(api.request("DELETE", f"/users/{ann}/posts/k", ann), 204)
    api.erase(bob)
    with stack.stopped("nats0"):
        api.post(ann)
        eventually(lambda: stack.hurry_relay() or not stack.sql_all("TABLE outbox"))
    stack.drain()


def scans(plan):
    for node in nodes(plan):
        if node.get("Relation Name") in GROWING and "Scan" in node["Node Type"]:
            yield node


def reads_everything(scan, first_columns):
    index = scan.get("Index Name")
    if not index:
        return "TID Cond" not in scan and "Recheck Cond" not in scan
    narrowed = re.search(rf"\b{re.escape(first_columns[index])}\b", scan.get("Index Cond", ""))
    return not narrowed and index not in SMALL_INDEXES | NEWEST_FIRST


@pytest.mark.parametrize("earlier_uses", [0, pytest.param(1, marks=pytest.mark.long)])
def test_no_statement_reads_a_whole_table_that_was_small_when_analyzed(new_stack, earlier_uses):
    stack = new_stack({"reactions.kinds": "heart", "events.types": "all", **PARTS})
    stack.without_fsync()
    for _ in range(earlier_uses):
        use_every_feature(stack)
    stack.sql_all("VACUUM ANALYZE")
    log_plans(stack)
    use_every_feature(stack)
    first_columns = dict(stack.sql_all(FIRST_COLUMNS))
    found = [
        (scan, plan["Query Text"]) for plan in logged_plans(stack) for scan in scans(plan["Plan"])
    ]
    assert {scan["Relation Name"] for scan, _ in found} == GROWING
    assert not {
        (scan["Relation Name"], query)
        for scan, query in found
        if reads_everything(scan, first_columns)
        and not any(words in query for words in MEANT_TO_SWEEP)
    }
