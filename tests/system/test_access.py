"""Every route, crossed with every kind of caller.

The routes come from the table, but who may use them does not: that follows from the rules below.
"""

import itertools
import time

import pytest

from harness import invalid, problem
from harness.bell import notify
from harness.files import shorten, upload
from harness.messages import send, start
from harness.moderation import report
from harness.routes import GUARDED_ROUTES, NO_BYTES, PUBLIC, ROUTES, stored
from harness.routes import is_the_apps, is_the_moderators
from harness.tokens import KEYS, SCOPES, sign

BLANKS = dict(post="1", reply="1", key="k", user="a", name="a", phrase="a", kind="heart")
BLANKS |= {"notification": "1", "report": "1", "conversation": "1", "seq": "1"}
BLANKS |= {"hash": NO_BYTES, "file": "1", "version": "1", "code": "a"}
EVERY_SCOPE = " ".join(SCOPES)
MODERATORS_ROUTES = list(filter(is_the_moderators, GUARDED_ROUTES))
OTHER_ROUTES = [route for route in GUARDED_ROUTES if route not in MODERATORS_ROUTES]
every_route = pytest.mark.parametrize("route", GUARDED_ROUTES, ids=str)


@pytest.fixture
def stack(social_stack):
    return social_stack


def scope_for(route):
    if route.pattern.startswith(("conversations", "presence")):
        return "message"
    if route.pattern.startswith(("chunks", "files", "links")):
        return "links" if route.pattern.startswith("links") else "files"
    if route.method == "GET":
        return "read"
    last = route.pattern.removesuffix("/{}").rpartition("/")[2]
    if last in ("like", "marker", "bookmark", "pin", "reactions", "vote", "mute"):
        return "react"
    if route.pattern.startswith(("notifications", "reports")):
        return "react"
    return "post" if route.pattern.startswith(("post", "users")) else "graph"


def right_for(route):
    if is_the_moderators(route):
        return "moderate"
    if route.method == "DELETE" and is_the_apps(route):
        return "administer"
    return "read" if route.method == "GET" else "write"


def changes_a_post(route):
    is_owners = scope_for(route) == "post" or (route.method == "PUT" and "/pin" in route.pattern)
    return is_owners and bool({"post", "key"} & set(route.blanks()))


def names_a_member(route):
    return route.pattern == "groups/{}/members/{}"


def names_a_secret(route):
    return bool({"conversation", "file", "code"} & set(route.blanks()))


def needs_a_user(route):
    for_anyone = "users", "post/", "posts", "groups/", "feed/public", "topics/{}/posts", "links/"
    if "conversation" in route.blanks():
        is_about_members = "user" in route.blanks() or route.pattern == "conversations/{}"
        is_removal = route.method == "DELETE" and "seq" in route.blanks()
        return not (is_about_members or is_removal or route.method == "GET")
    return scope_for(route) == "react" or not route.pattern.startswith(for_anyone)


def takes_only_profiles(route):
    return "limit" in route.parameters and not (
        "exclude" in route.parameters or route.pattern.endswith(("/thread", "notifications"))
    )


def is_for_the_owner_alone(route):
    own = "lists/{}/posts", "lists/{}/members", "users/{}/likes"
    own += "notifications/{}/users", "notifications/{}/read"
    is_own = route.pattern in own or (route.method, route.pattern) == ("PUT", "followers/{}")
    is_own |= names_a_secret(route)
    return is_own or changes_a_post(route) or names_a_member(route)


class Scene:
    """A route, aimed at a new post of a new user, the owner."""

    def __init__(self, stack, client, user, route):
        self.client, self.route, api = client, route, stack.api
        self.secret = stack.setting("auth.jwt_secrets")
        self.owner, self.other, self.name = user("owner"), user("other"), user("name")
        self.api, fields = api, {"key": "k", "poll": {"options": ["yes", "no"]}}
        if is_the_moderators(route):
            fields["group"] = api.make_group(self.name, self.owner)
        self.post = api.post(self.owner, **fields)["id"]
        self.report = "report" in route.blanks() and report(api, self.other, post=self.post)
        self.reply = "reply" in route.blanks() and api.post(self.other, reply_to=self.post)["id"]
        self.notification = "notification" in route.blanks() and notify(api, self.owner, "prize")
        self.conversation = None
        if "conversation" in route.blanks():
            self.conversation = start(api, self.owner, self.other, user("third"))
            send(api, self.owner, self.conversation)
        self.file = "file" in route.blanks() and upload(api, self.owner, "a", b"")["id"]
        if self.file:
            upload(api, self.owner, "a", b"", base=1, type="text/plain")
        self.code = "code" in route.blanks() and shorten(api, self.owner)["code"]
        if route.pattern.startswith("groups/"):
            api.make_group(self.name)
        if route.pattern.startswith("lists/"):
            api.put(self.owner, f"/lists/{self.name}/members/{self.other}")
        if route.pattern == "followers/{}":
            api.set_user(self.owner, private=True)
            api.put(self.other, f"/follow-requests/{self.owner}")

    def jwt(self, scope):
        return sign(self.secret, self.owner, scope=scope)

    def call(self, token, user=None):
        route = self.route
        named = self.owner if route.pattern.startswith(("users/", "groups/")) else self.other
        posts = {"post": self.post, "reply": self.reply, "notification": self.notification}
        posts |= {"report": self.report, "conversation": self.conversation}
        posts |= {"file": self.file, "code": self.code}
        response = self.client.request(
            route.method,
            route.path(**BLANKS | {"user": named, "name": self.name, **posts}),
            user,
            route.query(self.post, self.other),
            json=route.body(self.post),
            headers={"Authorization": f"Bearer {token}"} if token else None,
        )
        response.close()
        return response


@pytest.fixture
def new_scene(stack, api, user, route):
    with stack.client(None) as anonymous:
        yield lambda: Scene(stack, anonymous, user, route)


@every_route
def test_who_may_not_is_refused_and_changes_nothing(stack, new_scene, route):
    scene = new_scene()
    owner, secret = scene.owner, scene.secret
    before = stored(stack)

    for token in [
        None,
        stack.key[::-1],
        secret,
        sign(secret, owner, scope=EVERY_SCOPE, exp=int(time.time()) - 600),
        sign(None, owner, "none", scope=EVERY_SCOPE),
        sign(secret, owner, "HS512", scope=EVERY_SCOPE),
        sign(secret[::-1], owner, scope=EVERY_SCOPE),
        sign(stack.key, owner, scope=EVERY_SCOPE),
    ]:
        for user in [None, owner]:
            problem(scene.call(token, user), 401, "unauthorized")

    right = right_for(route)
    named = None if is_the_apps(route) or is_the_moderators(route) else owner
    problem(scene.call(KEYS[f"no_{right}"], named), 403, "forbidden", right)
    if is_the_moderators(route):
        problem(scene.call(scene.jwt(EVERY_SCOPE)), 403, "forbidden", "moderat")
        problem(scene.call(stack.key, owner), 403, "forbidden", "moderat")
        assert stored(stack) == before
        return

    if is_the_apps(route):
        problem(scene.call(scene.jwt(f"{EVERY_SCOPE} moderate")), 403, "forbidden", "the app")
        problem(scene.call(stack.key, owner), 403, "forbidden", "the app")
        assert stored(stack) == before
        return

    needed = scope_for(route)
    lacking = [scope for scope in SCOPES if scope != needed]
    for scope in [*lacking, " ".join(lacking), *([None] if needed != "read" else [])]:
        problem(scene.call(scene.jwt(scope)), 403, "forbidden", needed)

    if route.pattern != "groups/{}/members":
        problem(scene.call(scene.jwt("moderate")), 403, "forbidden", needed)

    stranger = sign(secret, "stranger", scope=EVERY_SCOPE)
    problem(scene.call(stranger, owner), 403, "forbidden", "user")
    if changes_a_post(route) or names_a_member(route):
        problem(scene.call(stranger), 403, "forbidden")
        problem(scene.call(stack.key, "stranger"), 403, "forbidden")
    if names_a_secret(route):
        problem(scene.call(stranger), 404, "not_found")
    if needs_a_user(route):
        invalid(scene.call(stack.key), "user")
    assert stored(stack) == before


@pytest.mark.parametrize("route", OTHER_ROUTES, ids=str)
def test_who_may_is_served(stack, new_scene, route, user):
    stranger = sign(stack.setting("auth.jwt_secrets"), user("stranger"), scope=EVERY_SCOPE)
    key = KEYS[f"only_{right_for(route)}"]
    callers = {
        "the scope": lambda scene: scene.call(scene.jwt(scope_for(route))),
        "naming oneself": lambda scene: scene.call(scene.jwt(EVERY_SCOPE), scene.owner),
        "the key for a user": lambda scene: scene.call(key, scene.owner),
    }
    if is_the_apps(route) or not needs_a_user(route):
        callers["the app"] = lambda scene: scene.call(key)
    if not is_for_the_owner_alone(route):
        callers["another user"] = lambda scene: scene.call(stranger)
    for caller in ["the app"] if is_the_apps(route) else callers:
        response = callers[caller](new_scene())
        assert response.is_success, (caller, response.text)
    if is_the_apps(route):
        stack.drain()  # or an erasure would change the tables under the next test


@pytest.mark.parametrize("route", MODERATORS_ROUTES, ids=str)
def test_a_moderator_is_served_and_a_groups_own_only_inside_it(stack, new_scene, route, user):
    scene, name, elsewhere = new_scene(), user("moderator"), user("group")
    assert scene.call(KEYS["only_moderate"]).is_success
    assert scene.call(sign(scene.secret, name, scope="moderate")).is_success

    scene, token = new_scene(), sign(scene.secret, name, scope="read graph")
    scene.api.put(None, f"/post/{scene.api.post(scene.owner, group=scene.name)['id']}/hidden")
    scene.api.post(scene.owner, group=scene.name, held=True)
    report(scene.api, scene.other, post=scene.post)
    scene.api.make_group(elsewhere)
    scene.api.put(None, f"/groups/{elsewhere}/members/{name}", role="moderator")
    before, is_a_list = stored(stack), not route.blanks()
    is_beyond_groups = route.pattern.endswith(("users", "suspended"))
    for outside in scene.call(token), scene.call(stack.key, name):
        assert outside.is_success == (is_a_list and not is_beyond_groups)
        assert scene.owner not in outside.text
    assert stored(stack) == before

    scene.api.put(None, f"/groups/{scene.name}/members/{name}", role="moderator")
    problem(scene.call(sign(scene.secret, name, scope="react post")), 403, "forbidden", "scope")
    for inside in scene.call(token), scene.call(KEYS["no_moderate"], name):
        assert inside.is_success != is_beyond_groups
        assert (scene.owner in inside.text) == (not is_beyond_groups) or not is_a_list
    stack.drain()


@every_route
def test_a_suspended_users_token_is_refused(stack, new_scene, route):
    scene = new_scene()
    stack.api.set_user(scene.owner, state="suspended")
    code = "forbidden" if is_the_apps(route) else "suspended"
    problem(scene.call(scene.jwt(f"{EVERY_SCOPE} moderate")), 403, code)


def test_each_port_serves_only_its_own_routes(stack, api):
    for route in ROUTES:
        path = route.path(**BLANKS)
        if route in GUARDED_ROUTES:
            assert stack.admin(path).status_code == 404, route
        elif route.pattern not in PUBLIC:
            assert api.get(path).status_code == 404, route


SECRET = "not for strangers"
RESTRICTIONS = {
    "followers": lambda api, owner, group: {"audience": "followers"},
    "mentioned": lambda api, owner, group: {"audience": "mentioned"},
    "private group": lambda api, owner, group: {"group": group},
    "private account": lambda api, owner, group: api.set_user(owner, private=True) and {},
}


@pytest.mark.parametrize("restriction", RESTRICTIONS)
def test_no_route_gives_a_stranger_any_of_a_restricted_thread(stack, api, user, restriction):
    """The stranger follows all that leads to it, and has kept it from when they could see it."""
    owner, friend, stranger, name = user("owner"), user("friend"), user("stranger"), user("name")
    api.make_group(name, owner, friend, stranger, private=True)
    for follower in friend, stranger:
        api.follow(follower, owner)
    quoted = api.post(friend, key="k")["id"]
    fields = {"topics": [name], "poll": {"options": [SECRET, "no"]}, "mentions": [friend]}
    fields |= RESTRICTIONS[restriction](api, owner, name)
    post = api.post(owner, SECRET, key="k", repost_of=quoted, **fields)["id"]
    reply = api.post(friend, SECRET, reply_to=post, topics=[name])["id"]
    comment = api.post(friend, SECRET, reply_to=reply, comment=True, mentions=[stranger])["id"]
    api.put(owner, f"/post/{post}/pin")
    api.put(friend, f"/post/{reply}/pin")
    for kept in ("like", "bookmark") * (restriction != "mentioned"):
        api.put(stranger, f"/post/{post}/{kept}")
    api.follow(stranger, friend)
    api.put(stranger, f"/topics/{name}/follow")
    for member in owner, friend:
        api.put(stranger, f"/lists/{name}/members/{member}")
    api.unfollow(stranger, owner)
    api.remove(stranger, f"/groups/{name}/members/{stranger}")
    stack.drain()
    assert SECRET in api.get(f"/post/{post}/thread", friend).text

    everything = "liked,reposted,bookmarked,reactions,vote,parent,previews,profiles,hidden"
    for route, target in itertools.product(GUARDED_ROUTES, [post, reply, comment, quoted]):
        names_a_post = bool({"post", "key"} & set(route.blanks()))
        is_read = route.method == "GET" and route.pattern != "feed/stream"
        if is_the_apps(route) or not (is_read or (names_a_post and target != quoted)):
            continue
        query = route.query(target, owner)
        if "with" in route.parameters and not takes_only_profiles(route):
            query["with"] = everything
        for named in {owner, friend, stranger} if "user" in route.blanks() else [owner]:
            blanks = {"post": target, "reply": comment, "user": named, "name": name, "phrase": name}
            path = route.path(**BLANKS | blanks)
            if "key" in route.blanks() and named != owner and not is_read:
                continue
            answer = api.request(route.method, path, stranger, query, json=route.body(target))
            assert SECRET not in answer.text, (route, answer.text)
            if names_a_post and (named == owner if "key" in route.blanks() else target != quoted):
                assert answer.status_code in (403, 404), (route, answer.text)
