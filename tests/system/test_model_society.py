"""Seeded random steps through reactions, standing and erasure, compared with harness/society.py.

All writes go to one API, where each holds at once. After a drain, every route of either API must
agree with the model, and each user's stream must have brought what stayed in their feed.
"""

import random

import pytest

from harness import expect
from harness.events import Listener
from harness.society import Post, Society

NAMES = list("abcde")
WITH = {"with": "liked,reposted"}


def essence(post):
    kept = {k: v for k, v in post.items() if k not in ("data", "created_at", "edited_at")}
    return kept | ({"original": essence(post["original"])} if "original" in post else {})


class Run:
    def __init__(self, stack, seed):
        self.stack, self.api, self.chance = stack, stack.api, random.Random(seed)
        self.model = Society(NAMES)
        self.streams = {name: Listener(stack.apis[1], name) for name in NAMES}
        self.owed = {name: set() for name in NAMES}  # new, and in the feed ever since
        self.allowed = {name: set() for name in NAMES}  # in the feed at some time
        self.streamed = 0

    def some_post(self):
        return self.chance.choice(self.model.posts[-12:])

    def post(self, name, text="text", reply_to=None, repost_of=None):
        model, links = self.model, {"reply_to": reply_to, "repost_of": repost_of}
        body = {"text": text} | {field: post.id for field, post in links.items() if post}
        response = self.api.request("POST", "/post", name, json=body)
        if not all(model.sees(name, post) for post in links.values() if post):
            return expect(response, 404)
        if repost_of and not repost_of.text:
            repost_of = repost_of.repost_of
        if repost_of and model.users[repost_of.author].private:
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
            self.chance.choice(self.stack.apis), name, self.streams[name].last_id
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

    def check_pages(self, api, viewer, path, expected, mutes, **query):
        pages = [api.page(viewer, path, limit=40, **WITH, **query)]
        while pages[-1]["next"]:
            pages.append(api.page(viewer, path, cursor=pages[-1]["next"], **WITH))
        shown = [essence(post) for page in pages for post in page["posts"]]
        if "order" in query:
            shown.sort(key=lambda post: -int(post["id"]))
        assert shown == [self.model.render(viewer, post, mutes) for post in expected], path

    def check_viewer(self, api, viewer):
        model, post, author = self.model, self.some_post(), self.chance.choice(NAMES)
        feed = model.feed(viewer)
        self.check_pages(api, viewer, "/feed", feed, True)
        plain = [each for each in feed if each.text and not each.reply_to]
        self.check_pages(api, viewer, "/feed", plain, True, order="top", exclude="replies,reposts")
        unread = [
            p for p in feed if int(p.id) > model.users[viewer].last_read and p.author != viewer
        ]
        assert api.page(viewer, "/feed/marker")["unread"] == len(unread)

        if model.sees_posts_of(viewer, author):
            own = [p for p in model.newest() if p.author == author and model.sees(viewer, p)]
            self.check_pages(api, viewer, f"/users/{author}/posts", own, False)
        else:
            expect(api.get(f"/users/{author}/posts", viewer), 404)
        if model.sees(viewer, post):
            replies = [
                p for p in model.newest() if p.reply_to is post and model.sees(viewer, p, True)
            ]
            self.check_pages(api, viewer, f"/post/{post.id}/replies", replies, True)
            likers = [name for name in post.likers[::-1] if not model.blocked(viewer, name)]
            assert api.users(f"/post/{post.id}/likes", viewer) == likers
        else:
            expect(api.get(f"/post/{post.id}", viewer), 404)

    def check_stream(self, name):
        while self.owed[name]:
            event = self.streams[name].next()
            if event.name != "delete":
                assert event.post in self.allowed[name], f"{name} was sent {event}"
            if event.name == "post" and event.post in self.owed[name]:
                self.owed[name].remove(event.post)
                self.streamed += 1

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
    assert run.streamed > 5 * rounds
