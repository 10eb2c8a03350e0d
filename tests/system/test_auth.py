"""Server keys, users' JWTs and their scopes, and the quota on a JWT."""

import time

import jwt
import pytest

from harness import expect, problem
from harness.tokens import SCOPES, sign

OTHER_SECRET = "another secret, of more than 32 bytes"


def unauthorized(response):
    problem(response, 401, "unauthorized")
    assert response.headers["www-authenticate"].startswith("Bearer")


@pytest.fixture
def secret(stack):
    return stack.setting("auth.jwt_secrets")


def test_only_the_whole_key_is_the_key(stack, user):
    anonymous, key = stack.client(None), stack.key

    def feed(authorization):
        return anonymous.request("GET", "/feed", user(), headers={"Authorization": authorization})

    for wrong in ["Bearer", f"Bearer {key[:-1]}", f"Bearer {key}0", f"Basic {key}", key]:
        response = feed(wrong)
        unauthorized(response)
        assert key[:16] not in response.text
    expect(feed(f"bearer {key}"), 200)


def test_a_jwt_acts_for_its_subject_alone(stack, api, user, secret):
    name, other = user(), user()
    client = stack.client(sign(secret, name, scope="read post"))
    post = client.post(None)
    assert post["author"] == name
    assert client.walk(None) == client.walk(name) == [post["id"]]

    theirs = api.post(other)
    problem(client.get("/feed", other), 403, "forbidden")
    problem(client.request("POST", "/post", other, json={"text": "hi"}), 403, "forbidden")
    problem(client.request("DELETE", f"/post/{theirs['id']}"), 403, "forbidden")
    problem(client.request("DELETE", f"/users/{other}/posts/unused"), 403, "forbidden")
    assert expect(client.get(f"/post/{theirs['id']}"), 200) == theirs


@pytest.mark.parametrize(
    "scope", [None, "graph post", "openid read", "reader posts", "openid profile"]
)
def test_a_jwt_does_only_what_its_scope_allows(stack, api, user, secret, scope):
    name = user()
    post = f"/post/{api.post(name)['id']}"
    client = stack.client(sign(secret, name, scope=scope))
    for needed, method, path in [
        ("read", "GET", "/feed"),
        ("read", "GET", post),
        ("read", "GET", f"/users/{name}"),
        ("graph", "PUT", f"/following/{user()}"),
        ("graph", "PUT", f"/mutes/{user()}"),
        ("graph", "DELETE", f"/blocks/{user()}"),
        ("post", "POST", "/post"),
        ("post", "PATCH", post),
        ("post", "DELETE", post),
    ]:
        body = {"text": "hi"} if method in ("POST", "PATCH") else None
        response = client.request(method, path, json=body)
        if needed in (set((scope or "").split()) & set(SCOPES) or {"read"}):
            assert response.is_success, (method, path, response.text)
        else:
            problem(response, 403, "forbidden", needed)


BAD_TOKENS = {
    "expired": lambda secret: sign(secret, "a", exp=int(time.time()) - 600),
    "no expiry": lambda secret: sign(secret, "a", exp=None),
    "expiry as text": lambda secret: sign(secret, "a", exp="never"),
    "not yet valid": lambda secret: sign(secret, "a", nbf=int(time.time()) + 600),
    "issued later": lambda secret: sign(secret, "a", iat=int(time.time()) + 600),
    "for another audience": lambda secret: sign(secret, "a", aud="search"),
    "subject a fraction": lambda secret: sign(secret, 4.5),
    "no subject": lambda secret: sign(secret, None),
    "subject no user id": lambda secret: sign(secret, "a b"),
    "another secret": lambda secret: sign(OTHER_SECRET, "a"),
    "another algorithm": lambda secret: sign(secret, "a", "HS512"),
    "unsigned": lambda secret: sign(None, "a", "none"),
    "signature cut off": lambda secret: sign(secret, "a").rpartition(".")[0] + ".",
    "not a JWT": lambda secret: "a.b.c",
}


@pytest.mark.parametrize("make", BAD_TOKENS.values(), ids=BAD_TOKENS)
def test_a_bad_jwt_is_unauthorized(stack, secret, make):
    unauthorized(stack.client(make(secret)).get("/feed"))


def test_tokens_as_providers_write_them(stack, api, secret):
    soon = int(time.time()) + 10
    for claims in {"nbf": soon}, {"iat": soon}, {"scope": "openid profile"}:
        expect(stack.client(sign(secret, "a", **claims)).get("/feed"), 200)
    typed = jwt.encode({"sub": "a", "exp": soon + 600}, secret, headers={"typ": "at+jwt"})
    expect(stack.client(typed).get("/feed"), 200)
    assert stack.client(sign(secret, 4711, scp=["post"])).post(None)["author"] == "4711"


def test_a_jwt_in_use_stops_working_when_it_expires(stack, user, secret):
    expiry = int(time.time()) + 2
    client = stack.client(sign(secret, user(), exp=expiry))
    first = client.get("/feed")
    assert first.status_code == 200 or time.time() >= expiry
    time.sleep(max(0, expiry + 1 - time.time()))
    unauthorized(client.get("/feed"))


def test_several_keys_and_secrets_with_an_issuer_and_an_audience(new_stack):
    keys, secrets = ["a" * 32, "b" * 32], ["c" * 32, "d" * 32]
    stack = new_stack(
        {
            "auth.server_keys": ", ".join(keys),
            "auth.jwt_secrets": ", ".join(secrets),
            "auth.jwt_issuer": "app",
            "auth.jwt_audience": "feeds",
            "auth.default_scope": "read, post",
            "auth.leeway": "0s",
        }
    )

    def feed(token):
        return stack.client(token).get("/feed", "a")

    for token in [
        *keys,
        *(sign(secret, "a", iss="app", aud="feeds") for secret in secrets),
        sign(secrets[0], "a", iss="app", aud=["search", "feeds"]),
        stack.token("a"),
    ]:
        expect(feed(token), 200)
    for iss, aud in [("other", "feeds"), (None, "feeds"), ("app", "other"), ("app", None)]:
        unauthorized(feed(sign(secrets[0], "a", iss=iss, aud=aud)))
    stack.client(sign(secrets[0], "a", iss="app", aud="feeds", scope="openid")).post(None)
    unauthorized(feed(sign(secrets[0], "a", iss="app", aud="feeds", nbf=int(time.time()) + 20)))
    unauthorized(feed(secrets[0]))
    unauthorized(feed(sign(keys[0], "a", iss="app", aud="feeds")))


def test_a_jwt_has_a_quota_in_each_process_and_a_key_has_none(new_stack):
    rate = 4
    stack = new_stack({"limits.user_rate": rate, "api.threads": 2}, api=2)
    token = stack.token("greedy")

    # Each has its own connection, so that they reach both threads.
    answers = [stack.client(token).get("/feed") for _ in range(3 * rate)]
    assert [answer.status_code for answer in answers[:rate]] == [200] * rate
    refused = [answer for answer in answers if answer.status_code != 200]
    assert len(refused) > rate
    for answer in refused:
        problem(answer, 429, "rate_limited")
        assert 1 <= int(answer.headers["retry-after"]) <= 60

    expect(stack.client(token, api=1).get("/feed"), 200)
    expect(stack.client(stack.token("modest")).get("/feed"), 200)
    for _ in range(3 * rate):
        expect(stack.api.get("/feed", "greedy"), 200)

    stack.feedctl("config", "set", "limits.user_rate=1")
    poster = stack.client(stack.token("poster", "post"))
    poster.post(None)
    poster = stack.client(stack.token("poster", "read post"))
    problem(poster.request("POST", "/post", json={"text": "hi"}), 429, "rate_limited")
    assert stack.api.profile("poster")["posts"] == 1
