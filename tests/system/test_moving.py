"""Follows docs/moving.md, by running its own code."""

import contextlib
import random
import re

import psycopg2

from harness import ROOT, run

USERS = range(1, 13)
PRIVATE, DELETED_BEFORE, DELETED_DURING = 3, 4, 5


def blocks(language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", (ROOT / "docs/moving.md").read_text(), re.M | re.S
    )


def act(db, chance, times):
    """What the app's users do."""
    posts = "(SELECT id, user_id FROM posts WHERE {} ORDER BY md5(id || %(salt)s) LIMIT 1)"
    some_post, open_post = posts.format("true"), posts.format(f"user_id <> {PRIVATE}")
    some_id = f"(SELECT id FROM {some_post} p)"
    statements = [
        "INSERT INTO posts (user_id, body) VALUES (%(one)s, %(salt)s)",
        "INSERT INTO follows VALUES (%(one)s, %(other)s) ON CONFLICT DO NOTHING",
        f"UPDATE posts SET body = body || chr(34) || chr(10) WHERE id = {some_id}",
        f"DELETE FROM posts WHERE id = {some_id}",
        "DELETE FROM follows WHERE follower_id = %(one)s AND followee_id < %(other)s",
        "INSERT INTO posts (user_id, body) VALUES (%(one)s, NULL), (%(other)s, '')",
        "INSERT INTO follows VALUES (%(one)s, %(one)s) ON CONFLICT DO NOTHING",
        f"INSERT INTO comments (post_id, user_id, body) SELECT id, user_id, 'b' FROM {some_post} p",
        f"INSERT INTO comments (post_id, user_id, body) SELECT id, %(one)s, 'a' FROM {open_post} p",
        f"INSERT INTO likes SELECT %(one)s, id FROM {open_post} p ON CONFLICT DO NOTHING",
        "DELETE FROM likes WHERE user_id = %(other)s AND post_id < %(one)s",
        "DELETE FROM comments WHERE user_id = %(other)s AND post_id < %(one)s",
    ]
    for statement in (statements[:2] * 4 + statements) * times:
        one, other = chance.sample(USERS, 2)
        db.execute(statement, {"one": one, "other": other, "salt": f"text {chance.random()}"})


def test_an_app_moves_while_it_is_used(new_stack, tmp_path):
    stack, chance, guide = new_stack().without_fsync(), random.Random(1), {}
    conninfo = f"host=127.0.0.1 port={stack.port('pg0')} user=postgres"
    tables, triggers = blocks("sql")
    exec("".join(blocks("python")), guide)
    with contextlib.closing(psycopg2.connect(conninfo)) as connection:
        connection.autocommit = True
        db, feedd = connection.cursor(), stack.api

        def differing():
            stack.drain()
            return [user for user in USERS if guide["differs"](db, feedd, user)]

        def queued():
            db.execute("SELECT FROM feedd_queue")
            return db.rowcount

        def delete_account(user):
            db.execute("UPDATE users SET deleted_at = now() WHERE id = %s", (user,))

        db.execute(tables)
        db.executemany("INSERT INTO users VALUES (%s, %s)", [(n, n == PRIVATE) for n in USERS])
        act(db, chance, 20)
        delete_account(DELETED_BEFORE)
        db.execute(triggers)
        act(db, chance, 3)
        guide["empty_queue"](db, feedd)

        # The backfill reads the tables now, and reaches feedd only after more has happened.
        [backfill] = blocks("sh")
        shell = {**stack.env, "APP_DB": conninfo}
        keep = f'feedctl() {{ cat >"$(mktemp {tmp_path}/$EPOCHREALTIME.$2.XXX)"; }}'
        run("bash", "-eo", "pipefail", "-c", f"{keep}\n{backfill}", env=shell)
        act(db, chance, 8)
        delete_account(DELETED_DURING)
        guide["empty_queue"](db, feedd)
        for path in sorted(tmp_path.iterdir()):
            kind = path.name.split(".")[2]
            stack.feedctl("import", kind, path, *["--type", "like"] * (kind == "records"))
        assert queued() and differing()

        guide["empty_queue"](db, feedd, imported=True)
        assert not queued() and not differing()
        assert feedd.profile(str(PRIVATE))["private"]
        run("bash", "-eo", "pipefail", "-c", backfill, env=shell)
        act(db, chance, 2)
        guide["empty_queue"](db, feedd, imported=True)
        assert not queued() and not differing()
