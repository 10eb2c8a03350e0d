"""What a process's threads share, used by all at once. `tools/test --tsan` looks for races here."""

from concurrent.futures import ThreadPoolExecutor

from harness import at_once, eventually, expect, ids
from harness.tokens import sign

USERS = [f"user{n}" for n in range(8)]
ROUNDS = 12


def test_threads_share_caches_tokens_quotas_and_jobs(new_stack):
    threads = {"api.threads": 3, "worker.threads": 2}
    patient = {"api.timeout": "30s", "postgres.timeout": "30s", "redis.timeout": "30s"}
    stack = new_stack({**threads, **patient, "cache.size": "16KB"}).without_fsync()
    secret = stack.setting("auth.jwt_secrets")
    shared_token = {"Authorization": f"Bearer {sign(secret, 'reader')}"}
    stack.api.follow("reader", *USERS)

    def take_part(client, number):
        name, kept = USERS[number], []
        client.follow(name, *USERS[:number])
        for turn in range(ROUNDS):
            post, doomed = client.post(name), client.post(name)
            kept.append(client.edit(name, post["id"], text=f"edit {turn}"))
            client.delete(name, doomed["id"])
            new_token = {"Authorization": f"Bearer {sign(secret, name, jti=turn)}"}
            for headers in shared_token, new_token:
                expect(client.request("GET", "/feed", headers=headers), 200)
        return kept

    with ThreadPoolExecutor() as pool:
        crowd = pool.submit(at_once, len(USERS), stack.apis, take_part)
        for threshold in 0, 100, 4:
            stack.feedctl("config", "set", f"fanout.threshold={threshold}")
            stack.redis().flushall()
            assert stack.metric("feedd_settings_version") > 0
        stack.restart("nats0")
    kept = [post for posts in crowd.result() for post in posts]
    kept.sort(key=lambda post: -int(post["id"]))

    stack.drain()
    assert stack.api.walk("reader", limit=50) == ids(kept)
    eventually(lambda: stack.api.get("/feed", "reader", limit=100).json().get("posts") == kept)
