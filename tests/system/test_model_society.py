"""Seeded random steps through reactions, standing and erasure, compared with harness/society.py.

All writes go to one API, where each holds at once. After a drain, every route of either API must
agree with the model, and each user's stream must have brought what stayed in their feed, and
taken back all that did not.
"""

import random

import pytest

from harness import expect
from harness.events import Listener
from harness.society import HOME, THREAD, Post, Society, without_repeats

NAMES = list("abcde")
WITH = {"with": "liked,reposted"}


def essence(post):
    kept = {k: v for k, v in post.items() if k not in ("data", "created_at", "edited_at")}
    return kept | ({"original": essence(post["original"])} if "original" in post else {})


class Run:
    def __init__(self, stack, seed):
        self.stack, self.api, self.chance = stack, stack.api, random.Random(seed)
        self.model = Society(NAMES)
        self.streams = {name: Listener(stack.apis[1], name, repeats=True) for name in NAMES}
        self.owed = {name: set() for name in NAMES}  # new, and in the feed ever since
        self.allowed = {name: set() for name in NAMES}  # in the feed at some time
        self.held = {name: {} for name in NAMES}  # by a client that applies the events
        self.streamed = self.taken_back = 0

    def some_post(self):
        return self.chance.choice(self.model.posts[-12:])

    def post(self, name, text="text", reply_to=None, repost_of=None):
        model, links = self.model, {"reply_to": reply_to, "repost_of": repost_of}
        body = {"text": text} | {field: post.id for field, post in links.items() if post}
        response = self.api.request("POST", "/post", name, json=body)
        if not all(model.sees(name, post) for post in links.values() if post):
            return expect(response, 404)
        reply_to, repost_of = (post and post.subject for post in (reply_to, repost_of))
        if repost_of and not model.is_public(repost_of):
            return expect(response, 403)
        if not text and (earlier := model.repost_by(name, repost_of)):
            assert expect(response, 200)["id"] == earlier
            return None
        model.posts.append(Post(expect(response, 201)["id"], name, text, reply_to, repost_of))
        for reader in NAMES:
            self.owed[reader].add(model.posts[-1].id)

    def reply(self, name):
        self.post(name, reply_to=self.some_post())

    def repost(self, name):
        self.post(name, self.chance.choice(["", "", "quote"]), repost_of=self.some_post())

    def like(self, name):
        post, wanted = self.some_post(), self.chance.random() < 0.7
        seen = self.model.sees(name, post)
        response = self.api.request("PUT" if wanted else "DELETE", f"/post/{post.id}/like", name)
        expect(response, 204 if seen else 404)
        post = post if post.deleted else post.subject
        if wanted and seen and name not in post.likers:
            post.likers.append(name)
        elif not wanted and name in post.likers:
            post.likers.remove(name)

    def change_post(self, _):
        post, how = self.some_post(), self.chance.choice(["delete", "hide", "show", "edit"])
        if how == "delete":
            self.api.delete(post.author, post.id)
            post.deleted = True
        elif post.text and not post.deleted:
            post.hidden, post.text = how == "hide", post.text + "!" * (how == "edit")
            self.api.edit(None, post.id, hidden=post.hidden, text=post.text)

    def relate(self, name):
        other = self.chance.choice([each for each in NAMES if each != name])
        kind = self.chance.choice(["following"] * 3 + ["mutes", "blocks"])
        wanted = self.chance.random() < (0.8 if kind == "following" else 0.2)
        refused = kind == "following" and wanted and self.model.blocked(name, other)
        response = self.api.request("PUT" if wanted else "DELETE", f"/{kind}/{other}", name)
        expect(response, 403 if refused else 204)
        if not refused:
            self.model.relate(kind, name, other, wanted)

    def change_standing(self, name):
        user = self.model.users[name]
        user.private, user.suspended = self.chance.random() < 0.3, self.chance.random() < 0.15
        state = "suspended" if user.suspended else "active"
        self.api.set_user(name, private=user.private, state=state)

    def mark(self, name):
        post, user = self.some_post(), self.model.users[name]
        user.last_read = max(user.last_read, int(post.id))
        answer = self.api.request("PUT", "/feed/marker", name, json={"last_read": post.id})
        assert expect(answer, 200)["last_read"] == str(user.last_read)

    def reconnect(self, name):
        self.streams[name].close()
        self.streams[name] = Listener(
            self.chance.choice(self.stack.apis), name, self.streams[name].last_id, repeats=True
        )

    def erase(self, name):
        self.api.erase(name)
        self.stack.drain()
        self.api.set_user(name, state="active")
        self.model.erase_and_admit_again(name)
        self.note_feeds()

    def note_feeds(self):
        for name in NAMES:
            feed = {post.id for post in self.model.feed(name)}
            self.owed[name] &= feed
            self.allowed[name] |= feed

    def step(self):
        weights = {self.post: 5, self.reply: 3, self.repost: 4, self.like: 5, self.change_post: 2}
        weights |= {self.relate: 5, self.change_standing: 1, self.mark: 1, self.reconnect: 0.5}
        [action] = self.chance.choices(list(weights), list(weights.values()))
        action(self.chance.choice(NAMES))
        self.note_feeds()

    def check_pages(self, api, viewer, path, expected, place, **query):
        pages = [api.page(viewer, path, limit=40, **WITH, **query)]
        while pages[-1]["next"]:
            pages.append(api.page(viewer, path, cursor=pages[-1]["next"], **WITH))
        shown = [essence(post) for page in pages for post in page["posts"]]
        if "order" in query:
            shown.sort(key=lambda post: -int(post["id"]))
        assert shown == [self.model.render(viewer, post, place) for post in expected], path

    def check_viewer(self, api, viewer):
        model, post, author = self.model, self.some_post(), self.chance.choice(NAMES)
        self.check_pages(api, viewer, "/feed", model.feed(viewer), HOME, repeats=True)
        feed = without_repeats(model.feed(viewer))
        self.check_pages(api, viewer, "/feed", feed, HOME)
        plain = [each for each in feed if each.text and not each.reply_to]
        self.check_pages(api, viewer, "/feed", plain, HOME, order="top", exclude="replies,reposts")
        unread = [
            p for p in feed if int(p.id) > model.users[viewer].last_read and p.author != viewer
        ]
        assert api.page(viewer, "/feed/marker")["unread"] == len(unread)

        assert model.profile(author).items() < api.profile(author).items()
        for kind in "followers", "following":
            assert len(api.users(f"/users/{author}/{kind}")) == model.profile(author)[kind]
        if model.sees_posts_of(viewer, author):
            own = [p for p in model.newest() if p.author == author and model.sees(viewer, p)]
            self.check_pages(api, viewer, f"/users/{author}/posts", own, "")
        else:
            expect(api.get(f"/users/{author}/posts", viewer), 404)
        if model.sees(viewer, post):
            replies = model.replies(viewer, post.subject)
            self.check_pages(api, viewer, f"/post/{post.id}/replies", replies, THREAD)
            likers = model.active(post.subject.likers[::-1])
            likers = [name for name in likers if not model.blocked(viewer, name)]
            assert api.users(f"/post/{post.id}/likes", viewer) == likers
        else:
            expect(api.get(f"/post/{post.id}", viewer), 404)

    def apply(self, name, event):
        held = self.held[name]
        before = len(held)
        if event.name in ("post", "edit"):
            assert event.post in self.allowed[name], f"{name} was sent {event}"
            if event.name == "post" or event.post in held:
                held[event.post] = event.data
        elif event.name == "delete":
            held.pop(event.post, None)
        elif event.name == "retract":
            for post in [post for post in held.values() if post["author"] == event.data["user"]]:
                del held[post["id"]]
        else:
            held.clear()
            pages = self.api.pages(name, limit=100, repeats=True)
            held.update((post["id"], post) for page in pages for post in page["posts"])
        self.taken_back += max(before - len(held), 0)
        if event.name == "post" and event.post in self.owed[name]:
            self.owed[name].remove(event.post)
            self.streamed += 1

    def check_stream(self, name):
        def holds_too_much():
            feed = {p.id: self.model.render(name, p, HOME) for p in self.model.feed(name)}
            return any(
                id not in feed or ("original" in post and "original" not in feed[id])
                for id, post in self.held[name].items()
            )

        while self.owed[name] or holds_too_much():
            self.apply(name, self.streams[name].next())

    def check(self):
        self.stack.drain()
        for name in NAMES:
            self.check_viewer(self.chance.choice(self.stack.apis), name)
            self.check_stream(name)


@pytest.mark.parametrize(
    "rounds, seed",
    [(12, 1), pytest.param(150, None, marks=pytest.mark.long)],
    ids=["short", "long"],
)
def test_all_routes_agree_with_the_model(new_stack, pytestconfig, rounds, seed):
    seed = pytestconfig.getoption("--model-seed") or seed or random.randrange(1, 10**6)
    print(f"--model-seed={seed}")
    stack = new_stack({"timeline.cap": 5, "api.heartbeat": "1s"}, api=2).without_fsync()
    run = Run(stack, seed)
    for stream in run.streams.values():
        stream.read()
    run.post("a")
    run.note_feeds()
    for number in range(rounds):
        for _ in range(40):
            run.step()
        if number % 5 == 4:
            run.erase(run.chance.choice(NAMES))
        run.check()
    stack.feedctl("verify", *NAMES)
    for stream in run.streams.values():
        stream.close()
    assert run.streamed > 5 * rounds and run.taken_back > rounds
