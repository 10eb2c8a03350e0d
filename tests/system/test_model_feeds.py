"""Seeded random steps through every kind of feed and rule, compared with harness/feeds.sql.

All writes go to one API, where each holds at once. After a drain, every feed of either API must be
what its SQL statement gives. Each user also streams and polls one feed. Both must have brought what
was posted or released and stayed in that feed, and the stream must have taken back all that did
not. Notifications and badges are compared too.
"""

import random
import re
import sqlite3
import time
from pathlib import Path

import pytest

from harness import expect
from harness.bell import badge, choose, notifications, see_all
from harness.events import Listener
from harness.moderation import release
from harness.social import shape, thread

SQL_FILE = Path(__file__).parent / "harness/feeds.sql"
PARTS = re.split(r"^-- name: (\w+)\n", SQL_FILE.read_text(), flags=re.M)
SQL = dict(zip(PARTS[1::2], PARTS[2::2]))
NAMES, TOPICS, TEXTS = list("abcdef"), ["c", "go"], ["one", "two", "three", "four"]
LINKS = {"reply_to", "repost_of"}
PATHS = {
    "home": "/feed",
    "public": "/feed/public",
    "topic": "/topics/{}/posts",
    "group": "/groups/{}/posts",
    "list": "/lists/l/posts",
    "quotes": "/post/{}/quotes",
    "author": "/users/{}/posts",
    "replies": "/post/{}/replies",
    "bookmarks": "/bookmarks",
}
CHOICES = {  # the path of each, and how likely it is to be wanted
    "follows": ("/following/{}", 0.7),
    "mutes": ("/mutes/{}", 0.15),
    "blocks": ("/blocks/{}", 0.1),
    "list_members": ("/lists/l/members/{}", 0.7),
    "topic_follows": ("/topics/{}/follow", 0.6),
    "muted_words": ("/muted-words/{}", 0.2),
}


class Client:
    """Holds what one stream has brought, and applies its events."""

    def __init__(self, run, viewer, kind, name=None):
        self.run, self.feed = run, (viewer, kind, name)
        self.held, self.owed, self.allowed = {}, set(), set()
        self.stream = None
        self.connect()
        self.stream.read()
        self.arrived, self.newer = set(), run.api.page(viewer, PATHS[kind].format(name))["newer"]

    def connect(self):
        viewer, kind, name = self.feed
        last_id = self.stream and self.stream.last_id
        if self.stream:
            self.stream.close()
        api = self.run.chance.choice(self.run.stack.apis)
        self.stream = Listener(api, viewer, last_id, feed=PATHS[kind].format(name), repeats=True)

    def note_feed(self, new=None):
        feed = set(self.run.expected(*self.feed))
        self.owed = (self.owed | {new}) & feed
        self.arrived = (self.arrived | {new}) & feed
        self.allowed |= feed
        return feed

    def apply(self, event):
        before = len(self.held)
        if event.name in ("post", "edit"):
            assert event.post in self.allowed, f"{self.feed} was sent {event}"
            if event.name == "post":
                self.held[event.post] = event.data
                self.run.streamed += event.post in self.owed
                self.owed.discard(event.post)
        elif event.name == "delete":
            self.held.pop(event.post, None)
        elif event.name == "retract":
            [(field, name)] = event.data.items()
            field = {"user": "author"}.get(field, field)
            self.held = {id: post for id, post in self.held.items() if post.get(field) != name}
        else:
            viewer, kind, name = self.feed
            query = {"repeats": True} if kind == "home" else {}
            pages = self.run.api.pages(viewer, PATHS[kind].format(name), 100, **query)
            self.held = {post["id"]: post for page in pages for post in page["posts"]}
        self.run.taken_back += max(before - len(self.held), 0)

    def check_poll(self, feed):
        viewer, kind, name = self.feed
        api = self.run.chance.choice(self.run.stack.apis)
        query = {"repeats": True} if kind == "home" else {}
        pages = api.pages(viewer, PATHS[kind].format(name), 4, since=self.newer, **query)
        polled = [post["id"] for page in pages for post in page["posts"]]
        assert self.arrived <= set(polled) <= feed and len(set(polled)) == len(polled), self.feed
        self.arrived, self.newer = set(), pages[0]["newer"]

    def check(self):
        feed = self.note_feed()
        self.check_poll(feed)
        while self.owed or self.held.keys() - feed:
            try:
                self.apply(self.stream.next())
            except AssertionError as failure:
                failure.add_note(f"{self.feed} lacks {self.owed}, holds {self.held.keys() - feed}")
                raise


class Run:
    def __init__(self, stack, seed):
        self.stack, self.api, self.chance = stack, stack.api, random.Random(seed)
        self.db = sqlite3.connect(":memory:")
        self.db.row_factory = sqlite3.Row
        self.db.executescript(SQL["tables"])
        self.groups, self.streamed, self.taken_back, self.new_post = [], 0, 0, None
        self.steps = self.notified = self.released = 0
        for name in NAMES:
            self.sql("INSERT INTO users (name) VALUES (?)", name)
            self.choose("list_members", name, name, True)
        for _ in range(3):
            self.add_group()
        feeds = [["home"], ["home"], ["public"], ["topic", "c"], ["group", "g0"], ["list"]]
        self.clients = [Client(self, name, *feed) for name, feed in zip(NAMES, feeds)]

    def sql(self, statement, *values):
        return self.db.execute(statement, values).fetchall()

    def ask(self, statement, viewer, name=None):
        return list(map(tuple, self.db.execute(SQL[statement], dict(viewer=viewer, name=name))))

    def expected(self, viewer, kind, name=None):
        return [str(id) for id, in self.ask(kind, viewer, name)]

    def has(self, table, *row):
        return bool(self.sql(f"SELECT 1 WHERE ({', '.join('?' * len(row))}) IN {table}", *row))

    def some_post(self):
        """It, and what it stands for."""
        post = self.chance.choice(self.sql("SELECT * FROM posts ORDER BY id DESC LIMIT 15"))
        subject = post["id"] if post["text"] else post["repost_of"]
        return post["id"], self.sql("SELECT * FROM posts WHERE id = ?", subject)[0]

    # Posts.

    def refusal(self, name, body, parent, original):
        if not all(self.has("sees", name, int(body[link])) for link in body.keys() & LINKS):
            return 404
        group = parent["grp"] if parent else body.get("group")
        if (original and not self.has("public", original["id"])) or (
            group and not self.has("memberships", name, group)
        ):
            return 403
        if group and "audience" in body:
            return 400
        return 403 if parent and not self.ask("may_reply", name, parent["id"])[0][0] else None

    def publish(self, name, body, parent=None, original=None):
        response = self.api.request("POST", "/post", name, json=body)
        if status := self.refusal(name, body, parent, original):
            return expect(response, status)
        if response.status_code == 200 and "text" not in body:
            return None
        id = self.new_post = int(expect(response, 201)["id"])
        self.sql(
            "INSERT INTO posts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, ?, 0)",
            *(id, name, body.get("text", "")),
            *((parent["id"], parent["root"]) if parent else (None, id)),
            *(original and original["id"], body.get("audience", "public"), "comment" in body),
            *(parent["grp"] if parent else body.get("group"), body.get("reply_policy", "everyone")),
            body.get("held", False),
        )
        self.note_start("held" if body.get("held") else "posts", name, id)
        for table in "topics", "mentions":
            for value in body.get(table, []):
                self.sql(f"INSERT INTO {table} VALUES (?, ?)", id, value)

    def draft(self, **one_of):
        choose, roll = self.chance.choice, self.chance.random
        body = {"text": choose(TEXTS)}
        for field, values in ("topics", TOPICS), ("mentions", NAMES):
            body[field] = [value for value in values if roll() < 0.3]
        if roll() < 0.2:
            body["reply_policy"] = choose(["followers", "mentioned", "nobody"])
        body["held"] = roll() < 0.15
        one_of["audience"] = choose(["followers", "mentioned"])
        return body | (dict([choose(list(one_of.items()))]) if roll() < 0.5 else {})

    def post(self, name):
        self.publish(name, self.draft(group=self.chance.choice(self.groups)))

    def reply(self, name):
        named, parent = self.some_post()
        self.publish(name, self.draft(comment=True) | {"reply_to": str(named)}, parent)

    def repost(self, name):
        named, original = self.some_post()
        body = self.draft() if self.chance.random() < 0.5 else {}
        self.publish(name, body | {"repost_of": str(named)}, original=original)

    def change_post(self, _):
        post, how = self.some_post()[1], self.chance.choice(["deleted", "hidden", "detached"])
        id, value = post["id"], how != "hidden" or not post["hidden"]
        above = self.chance.choice([post["reply_to"], post["root"]])
        if post["deleted"] or (how == "detached" and not post["reply_to"]):
            return
        is_held = self.sql("SELECT 1 FROM began WHERE kind = 'held' AND target = ?", id)
        if how == "hidden" and is_held:
            return
        if how == "deleted":
            self.api.delete(post["author"], id)
        elif how == "hidden":
            self.api.edit(None, id, hidden=value)
        elif self.sql("SELECT 1 FROM posts WHERE id = ? AND NOT deleted", above):
            self.api.remove(None, f"/post/{above}/replies/{id}")
        else:
            return
        self.sql(f"UPDATE posts SET {how} = ? WHERE id = ?", value, id)

    def release(self, _):
        held = "began JOIN posts ON kind = 'held' AND id = target WHERE NOT deleted"
        if posts := self.sql(f"SELECT id, author FROM {held}"):
            self.new_post, author = self.chance.choice(posts)
            release(self.api, self.new_post)
            self.released += 1
            self.sql("UPDATE posts SET hidden = 0 WHERE id = ?", self.new_post)
            self.sql("DELETE FROM began WHERE kind = 'held' AND target = ?", self.new_post)
            self.note_start("posts", author, self.new_post)

    # What users choose.

    def note_start(self, *what):
        day = time.strftime("%Y-%m-%d", time.gmtime())
        self.sql("REPLACE INTO began VALUES (?, ?, ?, ?, ?)", *what, self.steps, day)

    def note_choice(self, table, name, target, wanted):
        if not wanted:
            forget = "DELETE FROM began WHERE (kind, user, target) = (?, ?, ?)"
            self.sql(forget, table, name, target)
        elif not self.has(table, name, target):
            self.note_start(table, name, target)
        begin, end = f"INSERT OR IGNORE INTO {table} VALUES (?, ?)", f"DELETE FROM {table}"
        self.sql(begin if wanted else f"{end} WHERE (user, target) = (?, ?)", name, target)

    def choose(self, table, name, target, wanted):
        path = CHOICES[table][0].format(target)
        response = self.api.request("PUT" if wanted else "DELETE", path, name)
        if table == "follows" and wanted and self.has("apart", name, target):
            return expect(response, 403)
        expect(response, 204)
        self.note_choice(table, name, target, wanted)
        if table == "blocks" and wanted:
            self.note_choice("follows", name, target, False)
            self.note_choice("follows", target, name, False)

    def change_choice(self, name):
        table = self.chance.choice(["follows", *CHOICES])
        others = [other for other in NAMES if other != name]
        phrases = {"topic_follows": TOPICS, "muted_words": TEXTS[:2] + TOPICS[1:]}
        targets = phrases.get(table, others)
        wanted = self.chance.random() < CHOICES[table][1]
        self.choose(table, name, self.chance.choice(targets), wanted)

    def keep_post(self, name):
        (named, post), wanted = self.some_post(), self.chance.random() < 0.7
        ends = {"bookmarks": "bookmark", "hearts": "reactions/heart", "likes": "like"}
        table, end = self.chance.choice(list(ends.items()))
        seen = self.has("sees", name, named)
        response = self.api.request("PUT" if wanted else "DELETE", f"/post/{named}/{end}", name)
        expect(response, 204 if seen else 404)
        is_gone = self.sql("SELECT deleted FROM posts WHERE id = ?", named)[0][0]
        if seen or not wanted:
            self.note_choice(table, name, named if is_gone else post["id"], wanted)

    def use_bell(self, name):
        roll, post = self.chance.random(), self.some_post()[1]
        if roll < 0.3:
            self.stack.drain()
            see_all(self.api, name)
            self.sql("REPLACE INTO seen VALUES (?, ?)", name, self.steps)
        elif roll < 0.7:
            type = self.chance.choice("like reaction repost reply quote mention follow".split())
            senders = self.chance.choice(["everyone", "following", "nobody"])
            choose(self.api, name, **{type: senders})
            self.sql("REPLACE INTO senders VALUES (?, ?, ?)", name, type, senders)
        elif self.has("sees", name, post["id"]):
            wanted = not self.has("muted_threads", name, post["root"])
            (self.api.put if wanted else self.api.remove)(name, f"/post/{post['id']}/mute")
            self.note_choice("muted_threads", name, post["root"], wanted)

    def change_membership(self, name):
        group, wanted = self.chance.choice(self.groups), self.chance.random() < 0.75
        (self.api.put if wanted else self.api.remove)(None, f"/groups/{group}/members/{name}")
        self.note_choice("memberships", name, group, wanted)

    # What the app does. The first group stays as it is, since it has a stream.

    def add_group(self):
        name = f"g{len(self.sql('SELECT * FROM groups'))}"
        self.groups.append(self.api.make_group(name, *NAMES[::2]))
        self.sql("INSERT INTO groups (name) VALUES (?)", name)
        for member in NAMES[::2]:
            self.note_choice("memberships", member, name, True)

    def change_group(self, _):
        name = self.chance.choice(self.groups[1:])
        if self.sql("SELECT 1 FROM groups WHERE name = ? AND NOT private", name):
            self.sql("UPDATE groups SET private = 1 WHERE name = ?", name)
            self.api.make_group(name, private=True)
            return
        self.api.remove(None, f"/groups/{name}")
        self.stack.drain()
        self.sql("UPDATE posts SET deleted = 1 WHERE grp = ?", name)
        self.groups.remove(name)
        self.add_group()

    def change_status(self, name):
        private, suspended = self.chance.random() < 0.3, self.chance.random() < 0.1
        self.api.set_user(name, private=private, state="suspended" if suspended else "active")
        self.sql("REPLACE INTO users VALUES (?, ?, ?)", name, private, suspended)

    def reconnect(self, _):
        self.chance.choice(self.clients).connect()

    def step(self, action=None):
        weights = {self.post: 6, self.reply: 7, self.repost: 3, self.change_post: 2}
        weights |= {self.change_choice: 8, self.keep_post: 6, self.change_membership: 2}
        weights |= {self.use_bell: 2, self.release: 1.5}
        weights |= {self.change_status: 1.5, self.change_group: 0.3, self.reconnect: 0.7}
        self.new_post, self.steps = None, self.steps + 1
        action = action or self.chance.choices(list(weights), list(weights.values()))[0]
        action(self.chance.choice(NAMES))
        for client in self.clients:
            client.note_feed(str(self.new_post))

    # Checks.

    def is_open(self, viewer, kind, name):
        if kind == "group":
            closed = self.sql("SELECT 1 FROM groups WHERE name = ? AND private", name)
            return not closed or self.has("memberships", viewer, name)
        if kind == "author":
            suspended = self.sql("SELECT 1 FROM users WHERE name = ? AND suspended", name)
            barred = suspended or self.has("apart", viewer, name)
            return not barred and self.has("admitted", viewer, name)
        return kind not in ("quotes", "replies") or self.has("sees", viewer, name)

    def check_viewer(self, api, viewer):
        choose, post = self.chance.choice, self.some_post()[1]
        names = {"topic": choose(TOPICS), "group": choose(self.groups), "author": choose(NAMES)}
        names |= {"quotes": post["repost_of"] or post["id"], "replies": post["root"]}
        for kind, path in PATHS.items():
            name, query = names.get(kind), {"repeats": True} if kind == "home" else {}
            if self.is_open(viewer, kind, name):
                served = api.walk(viewer, path.format(name), choose([7, 40]), **query)
                assert served == self.expected(viewer, kind, name), (viewer, kind, name)
            else:
                expect(api.get(path.format(name), viewer), 404)

        tree = [(str(id), *rest) for id, *rest in self.ask("thread", viewer, post["root"])]
        if tree or self.has("sees", viewer, post["root"]):
            assert shape(thread(api, viewer, post["root"], choose([1, 3, 20]))) == tree
        if self.has("sees", viewer, post["id"]):
            counts = api.show(viewer, post["id"])["counts"]
            served = counts["replies"], counts["reposts"], counts["reactions"].get("heart", 0)
            assert [served] == self.ask("counts", viewer, post["id"])
        else:
            expect(api.get(f"/post/{post['id']}", viewer), 404)

    def check_bell(self, viewer):
        groups = {}
        for type, subject, actor, is_seen in self.ask("notifications", viewer):
            groups.setdefault((type, str(subject)), ([], bool(is_seen)))[0].append(actor)
        unseen = sum(not is_seen for _, is_seen in groups.values())
        assert [badge(api, viewer) for api in self.stack.apis] == [min(unseen, 100)] * 2
        api = self.chance.choice(self.stack.apis)
        served = {
            (n["type"], n["post"]["id"] if "post" in n else n["updated_at"][:10]): (
                (n["users"], n["count"], n["seen"])
            )
            for n in notifications(api, viewer, self.chance.choice([3, 40]))
        }
        assert served == {key: (all[:3], len(all), seen) for key, (all, seen) in groups.items()}
        self.notified += len(served)

    def check(self):
        self.stack.drain()
        for name in NAMES:
            self.check_bell(name)
            self.check_viewer(self.chance.choice(self.stack.apis), name)
        for client in self.clients:
            client.check()


@pytest.mark.parametrize(
    "rounds, seed",
    [(8, 1), pytest.param(25, None, marks=pytest.mark.long)],
    ids=["short", "long"],
)
def test_every_feed_agrees_with_its_sql(new_stack, pytestconfig, rounds, seed):
    seed = pytestconfig.getoption("--model-seed") or seed or random.randrange(1, 10**6)
    print(f"--model-seed={seed}")
    settings = {"timeline.cap": 5, "api.heartbeat": "1s", "reactions.kinds": "heart"}
    stack = new_stack(settings, api=2).without_fsync()
    # With room for ten pulled posts and two recent ones, api1 is always evicting.
    stack.stop("api1")
    stack.tool("start", "api1", env={"FEEDD_CACHE_SIZE": "8KB"})
    run = Run(stack, seed)
    run.step(lambda name: run.publish(name, {"text": "first"}))
    for number in range(rounds):
        for _ in range(40):
            run.step()
        if number == rounds // 2:
            stack.feedctl("shard", "move", "0-127", "pg1")
        run.check()
    for path in "/feed", "/feed/public", "/topics/c/posts", "/groups/g0/posts", "/lists/l/posts":
        stack.feedctl("verify", *NAMES, "--feed", path)
    stack.feedctl("shard", "verify")
    for client in run.clients:
        client.stream.close()
    assert run.streamed > 5 * rounds and run.taken_back > rounds and run.notified > 20 * rounds
    assert run.released > rounds // 2
