"""Every route, crossed with every kind of caller.

The routes come from the table, but who may use them does not: that follows from the rules below.
"""

import time

import pytest

from harness import invalid, problem
from harness.routes import GUARDED_ROUTES, PUBLIC, ROUTES, is_the_apps, stored
from harness.tokens import SCOPES, sign

EVERY_SCOPE = " ".join(SCOPES)
every_route = pytest.mark.parametrize("route", GUARDED_ROUTES, ids=str)


def scope_for(route):
    if route.method == "GET":
        return "read"
    if route.pattern.endswith(("/like", "/marker")):
        return "react"
    graph = "following/", "followers/", "mutes/", "blocks/"
    return "graph" if route.pattern.startswith(graph) else "post"


def changes_a_post(route):
    return scope_for(route) == "post" and bool({"post", "key"} & set(route.blanks()))


def needs_a_user(route):
    return scope_for(route) == "react" or not route.pattern.startswith(("users/", "post/", "posts"))


class Scene:
    """A route, aimed at a new post of a new user, the owner."""

    def __init__(self, stack, client, user, route):
        self.client, self.route = client, route
        self.secret = stack.setting("auth.jwt_secrets")
        self.owner, self.other = user("owner"), user("other")
        self.post = stack.api.post(self.owner, key="k")["id"]

    def jwt(self, scope):
        return sign(self.secret, self.owner, scope=scope)

    def call(self, token, user=None):
        route = self.route
        named = self.owner if route.pattern.startswith("users/") else self.other
        response = self.client.request(
            route.method,
            route.path(post=self.post, key="k", user=named),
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

    if is_the_apps(route):
        problem(scene.call(scene.jwt(EVERY_SCOPE)), 403, "forbidden", "the app")
        problem(scene.call(stack.key, owner), 403, "forbidden", "the app")
        assert stored(stack) == before
        return

    needed = scope_for(route)
    lacking = [scope for scope in SCOPES if scope != needed]
    for scope in [*lacking, " ".join(lacking), *([None] if needed != "read" else [])]:
        problem(scene.call(scene.jwt(scope)), 403, "forbidden", needed)

    stranger = sign(secret, "stranger", scope=EVERY_SCOPE)
    problem(scene.call(stranger, owner), 403, "forbidden", "user")
    if changes_a_post(route):
        problem(scene.call(stranger), 403, "forbidden")
        problem(scene.call(stack.key, "stranger"), 403, "forbidden")
    if needs_a_user(route):
        invalid(scene.call(stack.key), "user")
    assert stored(stack) == before


@every_route
def test_who_may_is_served(stack, new_scene, route, user):
    stranger = sign(stack.setting("auth.jwt_secrets"), user("stranger"), scope=EVERY_SCOPE)
    callers = {
        "the scope": lambda scene: scene.call(scene.jwt(scope_for(route))),
        "naming oneself": lambda scene: scene.call(scene.jwt(EVERY_SCOPE), scene.owner),
        "the key for a user": lambda scene: scene.call(stack.key, scene.owner),
    }
    if not needs_a_user(route):
        callers["the app"] = lambda scene: scene.call(stack.key)
    if not changes_a_post(route):
        callers["another user"] = lambda scene: scene.call(stranger)
    for caller in ["the app"] if is_the_apps(route) else callers:
        response = callers[caller](new_scene())
        assert response.is_success, (caller, response.text)
    if is_the_apps(route):
        stack.drain()  # or an erasure would change the tables under the next test


@every_route
def test_a_suspended_users_token_is_refused(stack, new_scene, route):
    scene = new_scene()
    stack.api.set_user(scene.owner, state="suspended")
    code = "forbidden" if is_the_apps(route) else "suspended"
    problem(scene.call(scene.jwt(EVERY_SCOPE)), 403, code)


def test_each_port_serves_only_its_own_routes(stack, api):
    for route in ROUTES:
        path = route.path(post="1", key="k", user="a")
        if route in GUARDED_ROUTES:
            assert stack.admin(path).status_code == 404, route
        elif route.pattern not in PUBLIC:
            assert api.get(path).status_code == 404, route
