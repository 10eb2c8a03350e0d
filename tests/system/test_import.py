"""`feedctl import`, while the service runs. The forms of files are in tests/unit/import."""

import contextlib
import gzip
import json
import os
import pty
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import BUILD, eventually, expect
from harness.stack import ENVIRONMENT


def text_of(kind, rows):
    spell = json.dumps if kind == "posts" else " ".join
    return "".join(f"{spell(row)}\n" for row in rows)


def load(stack, kind, rows, *options):
    """Imports rows from standard input, and returns the figures that are not zero."""
    result = stack.feedctl("import", kind, "-", "--json", *options, input=text_of(kind, rows))
    return {name: value for name, value in json.loads(result.stdout).items() if value}


def refusal(stack, kind, text, *options, **run_options):
    result = stack.feedctl("import", kind, "-", *options, input=text, check=False, **run_options)
    assert (result.returncode, result.stdout) == (1, "")
    return result.stderr


def feed(api, reader):
    return [post for page in api.pages(reader, limit=100) for post in page["posts"]]


def texts(api, reader):
    return [post["text"] for post in feed(api, reader)]


def start_import(stack, kind, path, **options):
    command = [BUILD / "tools/feedctl/feedctl", "--config", stack.config, "import", kind, path]
    options.setdefault("stderr", subprocess.PIPE)
    return subprocess.Popen(command, env=ENVIRONMENT, text=True, **options)


@contextlib.contextmanager
def writes_held(stack, table):
    """Makes writes to a table wait on pg1, and gives a function that waits for one."""
    query = "SELECT pid FROM pg_locks WHERE relation = %s::regclass AND NOT granted"
    with contextlib.closing(stack.connect("pg1")) as connection:
        connection.cursor().execute(f"LOCK {table} IN SHARE MODE")
        yield lambda: eventually(lambda: stack.sql("pg1", query, table))[0][0]


def assert_sides_and_counts_agree(stack):
    following = stack.sql_all("SELECT owner, other FROM relations WHERE following > 0")
    followed = stack.sql_all("SELECT other, owner FROM relations WHERE followed > 0")
    assert sorted(following) == sorted(followed)
    assert [] == stack.sql_all(
        """SELECT name FROM users AS u WHERE (following, followers, posts) <> (
               SELECT count(*) FILTER (WHERE following > 0), count(*) FILTER (WHERE followed > 0),
                      (SELECT count(*) FROM author_posts WHERE (shard, author) = (u.shard, number))
               FROM relations WHERE (shard, owner) = (u.shard, number))"""
    )


# Follows.


def test_follows_show_at_once_in_warm_feeds(stack, api, other_api, user, celebrity):
    reader, author = user(), user()
    earlier = api.post_many(author, 2) + api.post_many(celebrity, 2)
    stack.drain()
    assert api.walk(reader) == other_api.walk(reader) == []

    rows = [(reader, author), (reader, celebrity), (reader, author)] + [(reader, reader)] * 2
    assert load(stack, "follows", rows) == {"lines": 5, "new": 2, "repeated": 2, "self_follows": 1}
    earlier.sort(key=int, reverse=True)
    assert api.walk(reader) == other_api.walk(reader) == earlier
    assert api.users(f"/users/{reader}/following") == [celebrity, author]
    assert api.users(f"/users/{author}/followers") == [reader]

    later = api.post_many(author, 1)
    stack.drain()
    assert api.walk(reader) == later + earlier


def test_a_rerun_doubles_nothing_and_undoes_nothing(stack, api, user):
    reader, kept, dropped, blocker = user(), user(), user(), user()
    api.block(blocker, reader)
    rows = [(reader, kept), (reader, dropped), (reader, blocker), (blocker, reader)]
    assert load(stack, "follows", rows) == {"lines": 4, "new": 2, "known": 2}
    api.unfollow(reader, dropped)
    assert load(stack, "follows", rows) == {"lines": 4, "known": 4}
    assert api.users(f"/users/{reader}/following") == [kept]
    assert [api.profile(name)["followers"] for name in (kept, dropped, blocker, reader)] == [
        1, 0, 0, 0
    ]


def test_a_later_import_adds_the_other_half_of_a_row(stack, api, user):
    one, other = user(), user()
    load(stack, "follows", [(one, other)])
    rows = [(other, one), (one, other)]
    assert load(stack, "follows", rows) == {"lines": 2, "new": 1, "known": 1}
    for name, friend in rows:
        assert api.users(f"/users/{name}/followers") == [friend]
        assert api.profile(name)["following"] == api.profile(name)["followers"] == 1


def test_only_a_large_import_or_a_lost_redis_voids_every_timeline(new_stack):
    stack = new_stack()
    first, second, third = (stack.api.post(name)["id"] for name in "abc")
    assert stack.api.walk("reader") == []
    epoch = stack.sql("pg0", "SELECT epoch FROM cluster")
    load(stack, "follows", [("reader", "a")])
    assert stack.sql("pg0", "SELECT epoch FROM cluster") == epoch
    assert stack.api.walk("reader") == [first]

    load(stack, "follows", [("reader", "b"), *((f"fan{n}", "b") for n in range(10_001))])
    assert stack.api.walk("reader") == [second, first]

    wrong_password = {"FEEDD_REDIS_PASSWORD": "not this one"}
    stack.feedctl("import", "follows", "-", input="reader c\n", env=wrong_password)
    assert stack.api.walk("reader") == [third, second, first]


def test_a_file_as_a_spreadsheet_saves_it(stack, api, user, tmp_path):
    reader, author = user("zoë"), user()
    text = f'Our graph;;\r\n\r\nFollowee_ID;Follower_ID;Note\r\n"{author}";{reader};"a\r\nb"\r\n'
    path = tmp_path / "graph.csv.gz"
    path.write_bytes(gzip.compress(text.encode("utf-16")))
    assert "--encoding" in stack.feedctl("import", "follows", path, check=False).stderr
    result = stack.feedctl("import", "follows", path, "--encoding", "UTF-16")
    assert result.stderr.startswith('line 1: skipped as a title\nleft out: "Note"')
    assert "1  new follows" in result.stdout
    assert api.users(f"/users/{author}/followers") == [reader]


@pytest.mark.parametrize("kind", ["follows", "posts"])
def test_a_bad_line_changes_nothing_unless_it_is_skipped(stack, api, user, kind):
    name = user()
    if kind == "follows":
        rows, count = [(name, user()) for _ in range(3000)] + [(name, "a/b")], "following"
    else:
        rows, count = [{"author": name, "text": "hi"}] * 3000 + [{"author": "a/b"}], "posts"
    stderr = refusal(stack, kind, text_of(kind, rows))
    assert "line 3001: " in stderr and "contains a slash" in stderr
    assert api.profile(name)[count] == 0

    result = stack.feedctl("import", kind, "-", "--skip-bad", "--json", input=text_of(kind, rows))
    assert result.stderr.startswith("line 3001: skipped: ")
    assert json.loads(result.stdout)["bad_lines"] == 1
    assert api.profile(name)[count] == 3000
    assert "every line is bad" in refusal(stack, kind, text_of(kind, rows[-1:]), "--skip-bad")


@pytest.mark.parametrize("kind", ["follows", "posts"])
def test_a_file_that_cannot_be_read_is_named(stack, tmp_path, kind):
    for path, cause in [
        (tmp_path / "missing", "No such file"),
        (tmp_path, "Is a directory"),
        ("/dev/zero", "line 1: it is longer than the limit"),
    ]:
        result = stack.feedctl("import", kind, path, check=False)
        assert result.returncode == 1 and cause in result.stderr
    assert load(stack, kind, []) == {}


@pytest.mark.parametrize("kind", ["follows", "posts"])
def test_an_empty_file_is_pointed_out(stack, kind):
    assert "nothing to import" in stack.feedctl("import", kind, "-", input="\n").stderr


def test_the_follow_limit_counts_the_file_and_what_is_stored(stack, api, user):
    reader, other, authors = user(), user(), [user() for _ in range(4)]
    limit = {"env": {"FEEDD_LIMITS_FOLLOWS": "3"}}
    lines = [f"{reader} {author}\n" for author in authors]
    message = f'"{reader}" would follow more than 3 accounts'
    assert message in refusal(stack, "follows", f"{other} {reader}\n" + "".join(lines), **limit)
    for _ in range(2):
        stack.feedctl("import", "follows", "-", input="".join(lines[:3] * 2), **limit)
    assert message in refusal(stack, "follows", f"{other} {reader}\n" + lines[3], **limit)
    assert (api.profile(reader)["following"], api.profile(other)["following"]) == (3, 0)


def test_a_number_that_is_stored_with_another_name_is_refused(stack, api, user):
    name, other = user(), user()
    api.post(name)
    stack.sql_all("UPDATE users SET name = %s WHERE name = %s", user(), name)
    for kind, row in [
        ("follows", (name, other)),
        ("follows", (other, name)),
        ("posts", {"author": name, "text": "hi"}),
    ]:
        assert f'"{name}" has the same hash' in refusal(stack, kind, text_of(kind, [row]))
    assert stack.sql_all("SELECT 1 FROM users WHERE name = %s", other) == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_workers_finish_an_interrupted_import_of_follows(new_stack, tmp_path, number):
    stack = new_stack()
    posts = [stack.api.post(f"u{n}")["id"] for n in range(1, 9)][::-1]
    assert stack.api.walk("u0") == []
    rows = [(f"u{a}", f"u{b}") for a in range(100) for b in range(100) if a != b]
    path = tmp_path / "edges"
    path.write_text(text_of("follows", rows))
    with writes_held(stack, "relations") as wait_for_a_write:
        process = start_import(stack, "follows", path)
        wait_for_a_write()
        eventually(lambda: stack.sql("pg0", "SELECT 1 FROM relations LIMIT 1"))
        process.send_signal(number)
        stderr = process.communicate()[1]
    assert number == signal.SIGKILL or (process.returncode == 1 and "interrupted" in stderr)

    stack.drain()
    assert len(stack.sql_all("SELECT 1 FROM relations WHERE following > 0")) == len(rows)
    assert_sides_and_counts_agree(stack)
    assert stack.api.walk("u0") == posts
    assert load(stack, "follows", rows) == {"lines": len(rows), "known": len(rows)}


def test_an_import_that_is_killed_while_it_reads_leaves_nothing(stack, api, user):
    name = user()
    process = start_import(stack, "follows", "-", stdin=subprocess.PIPE)
    process.stdin.write("".join(f"{name} {user()}\n" for _ in range(20_000)))
    process.kill()
    process.communicate()
    stack.drain()
    assert api.profile(name)["following"] == 0


def test_imports_race_with_each_other_and_with_live_changes(new_stack):
    stack = new_stack()
    rows = [(f"u{a}", f"u{b}") for a in range(120) for b in range(120) if a != b]
    ended = set()
    with ThreadPoolExecutor() as pool:
        imports = [pool.submit(load, stack, "follows", rows) for _ in range(2)]
        for step, (a, b) in enumerate(rows[::37]):
            if step % 2:
                stack.api.unfollow(a, b)
                ended.add((a, b))
            else:
                stack.api.block(a, b)
                ended.update([(a, b), (b, a)])
            if all(call.done() for call in imports):
                break
    assert all(call.result()["lines"] == len(rows) for call in imports)
    stack.drain()
    assert_sides_and_counts_agree(stack)
    follows = stack.sql_all("SELECT 1 FROM relations WHERE following > 0")
    assert len(follows) == len(set(rows) - ended)


def test_progress_shows_on_a_terminal(stack, user):
    terminal, device = pty.openpty()
    process = start_import(stack, "follows", "-", stdin=subprocess.PIPE, stderr=device)
    os.close(device)
    os.set_blocking(terminal, False)
    lines = f"{user()} {user()}\n" * 2000

    def shows_progress():
        process.stdin.write(lines)
        with contextlib.suppress(BlockingIOError):
            return b"reading: " in os.read(terminal, 1000)

    eventually(shows_progress)
    process.communicate()
    os.close(terminal)
    assert process.returncode == 0


# Posts.


def test_posts_take_their_place_in_warm_feeds(stack, api, other_api, user, celebrity):
    reader, author = user(), user()
    api.follow(reader, author, celebrity)
    api.post(author, "live")
    stack.drain()
    assert texts(api, reader) == texts(other_api, reader) == ["live"]

    rows = [
        {"author": celebrity, "text": "2023", "created_at": 1700000000},
        {"author": author, "text": "2001 'é'\n", "created_at": "2001-02-03 06:05:06.789+02"},
        {"author": author, "data": {"a": [1, None]}, "key": "k", "created_at": 1600000000123},
    ]
    assert load(stack, "posts", rows) == {"lines": 3, "new": 3}
    assert texts(api, reader) == texts(other_api, reader) == ["live", "2023", "", "2001 'é'\n"]
    keyed, oldest = feed(api, reader)[2:]
    assert (keyed["key"], keyed["data"]) == ("k", {"a": [1, None]})
    assert oldest["created_at"] == "2001-02-03T04:05:06.789Z" and "key" not in oldest
    assert api.profile(author)["posts"] == 3


def test_posts_of_one_time_keep_their_order_and_stay_distinct(stack, api, user):
    author = user()
    first = [{"author": author, "text": str(n % 700), "created_at": 1e9} for n in range(1500)]
    second = [{"author": author, "text": "last", "created_at": 1e9}]
    assert load(stack, "posts", first) == {"lines": 1500, "new": 1500}
    assert load(stack, "posts", first + second) == {"lines": 1501, "new": 1, "known": 1500}
    assert texts(api, author) == [row["text"] for row in reversed(first + second)]


def test_a_full_millisecond_spills_into_the_next(stack, api, user):
    author, unix_ms = user(), 1234567890123
    stack.sql("pg0", "INSERT INTO import_offsets VALUES (%s, %s)", unix_ms, 2**20 - 1001)
    rows = [{"author": author, "text": str(n), "created_at": unix_ms} for n in range(2001)]
    load(stack, "posts", rows)
    posts = feed(api, author)
    assert [post["text"] for post in posts] == [row["text"] for row in reversed(rows)]
    assert {post["created_at"] for post in posts} == {"2009-02-13T23:31:30.123Z"}


def test_keys_are_shared_with_the_api(stack, api, user):
    author = user()
    api.post(author, "from the API", key="live")
    expect(api.request("DELETE", f"/users/{author}/posts/early", author), 204)
    keys = ["live", "early", "edited", "deleted", "edited"]
    rows = [{"author": author, "key": key, "text": f"line {n}"} for n, key in enumerate(keys, 1)]
    rows.append({"author": author, "text": "without a key"})
    result = stack.feedctl("import", "posts", "-", input=text_of("posts", rows))
    assert result.stderr == "line 5: skipped: line 3 has the same author and key\n"
    assert texts(api, author) == ["without a key", "line 4", "line 3", "from the API"]

    keyless, deleted, edited, _ = (post["id"] for post in feed(api, author))
    api.delete(author, keyless)
    api.delete(author, deleted)
    api.edit(author, edited, text="edited")
    figures = load(stack, "posts", rows)
    assert figures == {"lines": 6, "known": 2, "deleted": 3, "repeated": 1, "undated": 5}
    assert texts(api, author) == ["edited", "from the API"]
    again = api.request("POST", "/post", author, json={"key": "edited", "text": "again"})
    assert expect(again, 200)["id"] == edited


def test_a_future_date_pins_neither_a_feed_nor_its_polling(stack, api, user):
    reader, author = user(), user()
    api.follow(reader, author)
    before = api.page(reader)["newer"]
    rows = [{"author": author, "text": "future", "created_at": "2999-01-01T00:00:00Z"}]
    assert load(stack, "posts", rows) == {"lines": 1, "new": 1, "future": 1}
    page = api.page(reader)
    assert [post["created_at"] for post in page["posts"]] == ["2999-01-01T00:00:00.000Z"]

    live = api.post_many(author, 1)
    stack.drain()
    assert api.poll(reader, before)[0] == api.poll(reader, page["newer"])[0] == live
    assert load(stack, "posts", rows) == {"lines": 1, "known": 1, "future": 1}
    assert texts(api, reader) == ["post 0", "future"]


@pytest.mark.parametrize("table", ["posts", "author_posts"])
@pytest.mark.parametrize("workers", [0, 1])
def test_a_killed_import_of_posts_is_finished(new_stack, tmp_path, table, workers):
    """By a worker, or else by the next import."""
    stack = new_stack(workers=workers)
    stack.api.follow("reader", *(f"u{n}" for n in range(10)))
    assert texts(stack.api, "reader") == []
    rows = [{"author": f"u{n % 10}", "text": str(n), "created_at": 1e9} for n in range(300)]
    path = tmp_path / "posts"
    path.write_text(text_of("posts", rows))
    with writes_held(stack, table) as wait_for_a_write:
        process = start_import(stack, "posts", path)
        backend = wait_for_a_write()
        process.kill()
        process.communicate()
        stack.sql("pg1", "SELECT pg_terminate_backend(%s, 20000)", backend)
    if workers:
        stack.drain()
    else:
        assert load(stack, "posts", rows) == {"lines": 300, "known": 300}
    assert texts(stack.api, "reader") == [row["text"] for row in reversed(rows)]
    assert_sides_and_counts_agree(stack)


def test_a_draft_keeps_its_key_and_a_zero_keeps_its_row(stack, api, user):
    ann = user()
    rows = [{"key": 1, "status": "draft"}, {"key": 2, "pending": 1}, {"key": 3, "deleted": 0.0}]
    rows += [{"key": 4, "deleted": "0.0"}, {"key": 5, "status": "removed"}]
    figures = load(stack, "posts", [{"author": ann, "text": "a"} | row for row in rows])
    assert figures == {"lines": 5, "new": 2, "ended": 3, "undated": 2}
    keys = range(len(rows))
    answers = [api.request("POST", "/post", ann, json={"text": "b", "key": n + 1}) for n in keys]
    assert [answer.status_code for answer in answers] == [201, 201, 200, 200, 410]


def test_a_deleted_row_does_not_take_a_live_post_with_its_key(stack, api, user):
    row = {"author": user(), "key": 22, "text": "a"}
    note = refusal(stack, "posts", text_of("posts", [row, row | {"deleted_at": "2024-01-01"}]))
    assert "line 1: line 2 is another post" in note
    assert load(stack, "posts", [row]) == {"lines": 1, "new": 1, "undated": 1}


def test_posts_without_text_are_told_apart_by_their_data(stack, api, user):
    ann = user()
    load(stack, "posts", [{"author": ann, "key": n, "data": {"photo": n}} for n in (1, 2)])
    link = {"author": ann, "key": 1}
    for clash in {"data": {"comment": "hi"}, "reply_to": link}, {"repost_of": link}:
        text = text_of("posts", [{"author": ann, "key": 2} | clash])
        assert "prefix" in refusal(stack, "posts", text)


def test_another_apps_long_ids_are_keys(stack, api, user):
    ann, bob, first = user(), user(), 109876543210987654
    header = "id,account_id,text,in_reply_to_id,in_reply_to_account_id\n"
    text = f"{header}{first},{ann},a,,\n{first + 1},{bob},b,{first},{ann}\n"
    stack.feedctl("import", "posts", "-", "--map", "key=id", input=text)
    assert feed(api, bob)[0]["reply_to"] == feed(api, ann)[0]["id"]
    text = f"id,account_id,text,reblog_of_id\n{first + 2},{bob},,{first}\n"
    assert "author" in refusal(stack, "posts", text, "--map", "key=id")


def test_another_apps_long_ids_are_not_taken_for_links(stack, api, user):
    author, foreign = user(), 1234567890123456789
    for field in "reply_to", "repost_of":
        cause = refusal(stack, "posts", f"author,text,{field}\n{author},a,{foreign}\n")
        assert "line 2" in cause and f"--map {field}_key=COLUMN" in cause
    cause = refusal(stack, "records", f"user,post_id\n{author},{foreign}\n", "--type", "like")
    assert "line 2" in cause and "--map key=COLUMN" in cause
    assert texts(api, author) == []
    assert not stack.sql_all(f"SELECT FROM likes WHERE post = {foreign}")


@pytest.mark.parametrize("row_end", ["\n", "\r\n", "\r"])
def test_line_breaks_within_quotes_are_kept(stack, api, user, tmp_path, row_end):
    author, path = user(), tmp_path / "posts.csv"
    written = ["a\r\nb", "a\nb", "a\rb", "\r\n\n\r\r\n", "a\n\ufeffb"] * 20
    rows = ["author,text", *(f'{author},"{text}"' for text in written), ""]
    path.write_bytes(row_end.join(rows).encode())
    stack.feedctl("import", "posts", path)
    assert texts(api, author) == written[::-1]


def test_a_shards_posts_share_a_batch(new_stack, tmp_path):
    stack, path = new_stack(workers=0), tmp_path / "posts"
    path.write_text(text_of("posts", [{"author": "ann", "text": str(n)} for n in range(900)]))
    with writes_held(stack, "posts") as wait_for_a_write:
        process = start_import(stack, "posts", path)
        wait_for_a_write()
        [(batches,)] = stack.sql("pg0", "SELECT max(serial) FROM import_batches")
    process.communicate()
    assert process.returncode == 0 and batches <= 256 + 2


def test_a_live_post_keeps_the_key_that_it_takes_during_an_import(new_stack, tmp_path):
    stack = new_stack(workers=0)
    rows = [{"author": f"u{n}", "key": "k", "text": "imported"} for n in range(20)]
    path = tmp_path / "posts"
    path.write_text(text_of("posts", rows))
    with writes_held(stack, "posts") as wait_for_a_write:
        process = start_import(stack, "posts", path)
        wait_for_a_write()
        process.kill()
        process.communicate()
    stack.api.post("u0", "live", key="k")
    stack.up(workers=1).drain()
    assert texts(stack.api, "u0") == ["live"] and texts(stack.api, "u1") == ["imported"]
    eventually(lambda: len(stack.sql_all("SELECT FROM posts WHERE text = 'imported'")) == 19)


def test_a_small_import_voids_only_the_timelines_that_it_touches(stack, api, user):
    author, fan, bystander = user(), user(), user()
    api.follow(fan, author)
    rows = [{"author": author, "text": str(n)} for n in range(3)]

    def rebuilt():
        pages = {name: api.page(name, explain=True) for name in (author, fan, bystander)}
        return [name for name, page in pages.items() if page["explain"]["relation_loads"]]

    rebuilt()
    load(stack, "posts", rows)
    assert rebuilt() == [author, fan] and texts(api, fan) == ["2", "1", "0"]
    load(stack, "posts", rows)
    load(stack, "follows", [(fan, author)])
    assert rebuilt() == []


# Files as people have them.


def test_a_dry_run_shows_the_first_rows_and_writes_nothing(stack, api, user):
    name = user()
    text = f'id,user_id,body,lang,created\n5,{name},"a, b",en,2 Jan 2024 03:04:05\n'
    command = "import", "posts", "-", "--map", "key=id"
    shown = stack.feedctl(*command, "--dry-run", input=text).stdout
    assert 'column "lang": left out' in shown and '"2024-01-02T03:04:05.000Z"' in shown
    assert api.profile(name)["posts"] == 0
    report = json.loads(stack.feedctl(*command, "--json", input=text).stdout)
    assert (report["new"], report["left_out"]) == (1, ["lang"])
    assert [(post["key"], post["text"]) for post in feed(api, name)] == [("5", "a, b")]


def test_a_follow_that_has_ended_does_not_come_back(stack, api, user):
    fan, kept, gone = user(), user(), user()
    text = f"follower_id,followee_id,deleted_at\n{fan},{kept},\n{fan},{gone},2024-01-01\n"
    report = json.loads(stack.feedctl("import", "follows", "-", "--json", input=text).stdout)
    assert (report["new"], report["ended"]) == (1, 1)
    assert api.users(f"/users/{fan}/following") == [kept]


def test_a_json_array_may_be_one_long_line(stack, api, user):
    name = user()
    text = json.dumps([{"author": name, "text": f"{n} " + "é]," * 1000} for n in range(100)])
    stack.feedctl("import", "posts", "-", input=text)
    assert texts(api, name) == [f"{n} " + "é]," * 1000 for n in reversed(range(100))]


DATES = {
    "2024-02-29T12:00:00.000Z": [
        *("2024-02-29T12:00:00Z", "2024-02-29t12:00:00z", "2024-02-29T17:30:00+05:30"),
        *("2024-03-01T02:00:00+1400", "2024-02-29T11:59:60Z", "2024-02-29 12:19:32+00:19:32"),
        *("2024-02-29 07:00:00 -0500", " 2024-02-29 12:00 UTC ", "2024/02/29 12:00:00"),
        *("Thu Feb 29 12:00:00 +0000 2024", "Thu, 29 Feb 2024 12:00:00 GMT", "29 Feb 2024 12:00"),
        *("February 29, 2024 12:00 PM", "29.02.2024 12:00", "2/29/2024 7:00 AM EST"),
        *("Thu Feb 29 2024 14:00:00 GMT+0200 (Eastern European Standard Time)", "20240229120000"),
        *("2024-02-29 13:00:00 +0100 CET", "2024-02-29 14:00:00 UTC+2", "1709208000", 1709208000),
    ],
    "2024-02-29T12:00:00.123Z": [
        *("2024-02-29T12:00:00.123999999Z", "2024-02-29 13:00:00.123+01", "1709208000123.9"),
        *("2024-02-29 12:00:00,123", 1709208000.123, 1709208000123),
    ],
    "2024-02-29T00:00:00.000Z": ["2024-02-29", "20240229", "Feb 29, 2024", "29-Feb-2024"],
}
BAD_DATES = {
    "ambiguous; say which comes first with --dates": ["01/02/2024", "1. 2. 2024", "Thu 1/2/24"],
    "is ambiguous": ["1.2.2024 10:00", "29/02/24"],
    "is not a date": ["2023-02-29", "now", "yesterday", "infinity", "-1709208000", "10:00", True],
    "is not a date such": ["10:30 01/02/2024", "01 02 2024"],
    "has a time zone whose name means several": ["2024-02-29 12:00 IST", "Jan 3 1:00 CST 2024"],
    "is before 2000": ["2000-01-01T00:30:00+01:00", "0", "2024-02-28 12:00:00+01 BC"],
    "is after 9999": ["1709208000123456", 1e30],
}


def test_dates_in_the_usual_spellings(stack, api, user):
    name = user()
    rows = [(date, each) for date, spellings in DATES.items() for each in spellings]
    load(stack, "posts", [{"author": name, "text": f"{d} {s}", "created_at": s} for d, s in rows])
    posts = feed(api, name)
    assert len(posts) == len(rows)
    assert [p["text"] for p in posts if not p["text"].startswith(p["created_at"])] == []

    for order, date in ("day-first", "2024-02-01"), ("month-first", "2024-01-02"):
        row = {"author": user(), "text": "a", "created_at": "01/02/2024"}
        load(stack, "posts", [row], "--dates", order)
        assert feed(api, row["author"])[0]["created_at"].startswith(date)


def test_a_date_is_never_guessed(stack):
    rows = [(cause, each) for cause, spellings in BAD_DATES.items() for each in spellings]
    text = text_of("posts", [{"author": "a", "text": "a", "created_at": s} for _, s in rows])
    notes = refusal(stack, "posts", text, "--skip-bad").splitlines()
    assert len(notes) == len(rows) + 1
    for (cause, _), note in zip(rows, notes):
        assert cause in note
