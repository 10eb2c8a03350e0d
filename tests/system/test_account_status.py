"""Private, suspended and hidden, on every way that leads to a post."""

import pytest

from harness import expect, ids, invalid, not_found, problem
from harness.events import Listener
from harness.tokens import sign


class Scene:
    """The viewer follows a sharer, who has reposted and quoted the owner's reply to them."""

    def __init__(self, api, user):
        self.api, self.owner, self.sharer, self.viewer = api, user("owner"), user(), user()
        api.follow(self.viewer, self.sharer)
        self.since = api.page(self.viewer)["newer"]
        self.parent = api.post(self.sharer)["id"]
        self.post = api.post(self.owner, "secret", key="k", reply_to=self.parent)["id"]
        self.repost = api.repost(self.sharer, self.post)["id"]
        self.quote = api.post(self.sharer, "look", repost_of=self.post)["id"]

    def ways_that_show_it(self, api):
        post, owner = self.post, self.owner
        requests = {
            "by id": (f"/post/{post}", {}),
            "by key": (f"/users/{owner}/posts/k", {}),
            "several": ("/posts", {"ids": f"{post},{self.repost},{self.quote}"}),
            "repost": (f"/post/{self.repost}", {}),
            "quote": (f"/post/{self.quote}", {}),
            "author": (f"/users/{owner}/posts", {}),
            "sharer": (f"/users/{self.sharer}/posts", {}),
            "replies": (f"/post/{self.parent}/replies", {}),
            "feed": ("/feed", {}),
            "poll": ("/feed", {"since": self.since}),
            "top": ("/feed", {"order": "top"}),
        }
        answers = {
            way: api.get(path, self.viewer, **query) for way, (path, query) in requests.items()
        }
        assert {answer.status_code for answer in answers.values()} <= {200, 404}
        ways = {way for way, answer in answers.items() if "secret" in answer.text}
        ways |= {path for path in ["likes", "replies?"] if self.finds(api, f"/post/{post}/{path}")}
        with Listener(api, self.viewer, self.since) as stream:
            last = self.api.post(self.viewer, "the end")["id"]
            return ways | ({"stream"} if "secret" in str(stream.until(last)) else set())

    def finds(self, api, path):
        return api.get(path.rstrip("?"), self.viewer).status_code == 200


EVERY_WAY = 14
BARS = {
    "private": lambda api, scene: api.set_user(scene.owner, private=True),
    "suspended": lambda api, scene: api.set_user(scene.owner, state="suspended"),
    "hidden": lambda api, scene: api.edit(None, scene.post, hidden=True),
    "blocking": lambda api, scene: api.block(scene.viewer, scene.owner),
    "blocked": lambda api, scene: api.block(scene.owner, scene.viewer),
    "erased": lambda api, scene: api.erase(scene.owner),
}
LIFTS = {
    "private": lambda api, scene: api.follow(scene.viewer, scene.owner),
    "suspended": lambda api, scene: api.set_user(scene.owner, state="active"),
    "hidden": lambda api, scene: api.edit(None, scene.post, hidden=False),
    "blocking": lambda api, scene: api.unblock(scene.viewer, scene.owner),
    "blocked": lambda api, scene: api.unblock(scene.owner, scene.viewer),
}


@pytest.mark.parametrize("bar", BARS)
def test_no_way_leads_round_a_bar(stack, api, other_api, user, bar):
    scene = Scene(api, user)
    stack.drain()
    for each in api, other_api:
        assert len(scene.ways_that_show_it(each)) == EVERY_WAY
    BARS[bar](api, scene)
    assert scene.ways_that_show_it(api) == set()
    stack.drain()
    assert scene.ways_that_show_it(other_api) == set()
    assert scene.quote in api.walk(scene.viewer) and scene.repost not in api.walk(scene.viewer)
    not_found(api.request("PUT", f"/post/{scene.post}/like", scene.viewer))
    not_found(api.request("DELETE", f"/post/{scene.post}", scene.viewer))

    if bar in LIFTS:
        assert api.show(None, scene.post).get("hidden") is (True if bar == "hidden" else None)
        LIFTS[bar](api, scene)
        stack.drain()
        assert len(scene.ways_that_show_it(other_api)) == EVERY_WAY
        assert "edited_at" not in api.show(None, scene.post)


def test_a_mute_hides_only_what_was_not_asked_for(stack, api, user):
    scene = Scene(api, user)
    api.mute(scene.viewer, scene.owner)
    stack.drain()
    ways = scene.ways_that_show_it(api)
    assert len(ways) == EVERY_WAY - 5 and not ways & {"feed", "poll", "top", "stream", "replies"}


def test_a_private_user(stack, api, user):
    owner, friend, stranger = user(), user(), user()
    post = api.post(owner)["id"]
    assert api.set_user(owner, private=True)["private"] is True
    secret = stack.setting("auth.jwt_secrets")
    with stack.client(sign(secret, friend, scope="graph read")) as own:
        problem(own.request("PUT", f"/following/{owner}"), 403, "private", "server key")
        api.follow(friend, owner)
        own.follow(None, owner)
        assert own.walk(None) == [post]

    for path in ["posts", "followers", "following"]:
        not_found(api.get(f"/users/{owner}/{path}", stranger))
        for viewer in owner, friend, None:
            expect(api.get(f"/users/{owner}/{path}", viewer), 200)
    assert api.profile(owner, stranger)["private"] is True
    for sharer in owner, friend:
        refused = api.request("POST", "/post", sharer, json={"text": "a", "repost_of": post})
        problem(refused, 403, "private", "repost_of")
    api.post(friend, reply_to=post)


def test_a_suspension_outlives_a_restart_and_spares_the_app(new_stack):
    stack = new_stack()
    api = stack.api
    api.follow("reader", "troll")
    post = api.post("troll")["id"]
    assert api.set_user("troll", state="suspended")["state"] == "suspended"
    stack.restart("api0")
    assert api.walk("reader") == api.walk("troll") == []
    assert ids(api.page(None, "/users/troll/posts")["posts"]) == [post]
    problem(stack.client(stack.token("troll")).get("/feed"), 403, "suspended")
    api.set_user("troll", state="active")
    assert api.walk("reader") == [post]


def test_bad_changes_of_standing(api, user):
    name = user()
    post = api.post(name)["id"]
    for body, naming in [
        ({}, "private"),
        ({"private": 1}, "private"),
        ({"state": "erased"}, "state"),
    ]:
        invalid(api.request("PATCH", f"/users/{name}", json=body), naming)
    invalid(api.request("PATCH", f"/post/{post}", json={"hidden": "yes"}), "hidden")
    problem(api.request("PATCH", f"/post/{post}", name, json={"hidden": True}), 403, "forbidden")
