"""The bytes of files: limits, collection, faults of the store, backups, and S3."""

import contextlib
import json
import os
import random
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time

import httpx
import pytest

from harness import ROOT, eventually, expect, problem, run
from harness.crash_points import Trap, allow_crashes
from harness.files import digest, fetch, picture, put_chunk, shorten, stored_hashes, try_save
from harness.files import try_shorten, upload
from harness.stack import PARTS

HASTY = {**PARTS, "files.keep_unused": "1s", "files.quota": "1MB"}


def verify(stack, *options):
    result = stack.feedctl("verify", "--files", "--json", *options, check=False)
    found = json.loads(result.stdout)
    assert result.returncode == bool(found["faults"])
    return found


def is_tidy(stack):
    tables = "user_chunks", "chunk_holders", "chunk_releases", "file_contents"
    return not stored_hashes(stack) and not any(stack.sql_all(f"TABLE {t}") for t in tables)


def test_the_collector_gives_space_back_and_never_takes_what_a_commit_needs(new_stack):
    stack = new_stack(HASTY, api=2).without_fsync()
    api, chunks = stack.api, [os.urandom(600_000) for _ in range(2)]
    expect(put_chunk(api, "ann", chunks[0]), 204)
    problem(put_chunk(api, "ann", chunks[1]), 422, "quota_exceeded")
    eventually(lambda: is_tidy(stack))
    assert try_save(api, "ann", "a", chunks[0]).json()["missing"] == [digest(chunks[0])]

    saves, failures, until = [], [], time.monotonic() + 5

    def churn(name, api):
        """All have the same bytes, and let go of them just as another takes them up."""
        with api:
            while time.monotonic() < until:
                while (answer := try_save(api, name, "a", b"shared")).status_code == 409:
                    expect(put_chunk(api, name, b"shared"), 204)
                time.sleep(random.random() / 3)
                saves.append(fetch(api, expect(answer, 201)["url"]).content)
                api.remove(name, f"/files/{answer.json()['id']}")
                time.sleep(random.random() * 1.5)

    threading.excepthook, usual = failures.append, threading.excepthook
    threads = [
        threading.Thread(target=churn, args=(f"user{n}", stack.apis[n % 2].clone()))
        for n in range(3)
    ]
    [thread.start() for thread in threads], [thread.join() for thread in threads]
    threading.excepthook = usual
    assert not failures and set(saves) == {b"shared"}
    eventually(lambda: is_tidy(stack))
    assert set(stack.sql_all("SELECT bytes FROM file_usage")) == {(0,)}


def test_each_crash_and_race_leaves_a_whole_file_or_no_bytes(new_stack):
    stack = new_stack(HASTY, api=2, pg=1).without_fsync()
    allow_crashes(stack, "api0", "worker0")
    stack.restart("api0", "worker0")
    steady, points = stack.apis[1], stack.dir / "crash-points"
    for point in "chunk.held", "chunk.written":
        trap = Trap(stack, "api0", point)
        with pytest.raises(httpx.TransportError):
            put_chunk(stack.api, "ann", point.encode())
        assert not trap.disarm()
        expect(try_save(steady, "ann", "a", point.encode()), 409)
        stack.start("api0")
    trap = Trap(stack, "api0", "link.reserved")
    with pytest.raises(httpx.TransportError):
        try_shorten(stack.api, "ann", "https://far.example/a", key="k")
    assert not trap.disarm() and steady.page("ann", "/links")["links"] == []
    assert [shorten(steady, "ann", key="k")] == steady.page("ann", "/links")["links"]
    stack.start("api0")
    stack.sql_all("UPDATE user_chunks SET busy_ms = 0")
    eventually(lambda: is_tidy(stack))

    # The collector stands just before it removes bytes, and they are sent and saved again.
    (points / "worker0/chunk.released.stop").touch()
    steady.remove("ann", f"/files/{upload(steady, 'ann', 'b', b'again')['id']}")
    eventually(lambda: not (points / "worker0/chunk.released.stop").exists())
    kept = upload(steady, "bob", "b", b"again")
    assert len(stored_hashes(stack)) == 2
    stack.kill("worker0")
    stack.start("worker0")
    eventually(lambda: len(stored_hashes(stack)) == 1)
    assert fetch(steady, kept["url"]).content == b"again"

    # An upload stands just before its write, and its user is erased.
    (points / "api0/chunk.held.stop").touch()
    answers = []
    late = threading.Thread(target=lambda: answers.append(put_chunk(stack.api, "bob", b"late")))
    late.start()
    eventually(lambda: not (points / "api0/chunk.held.stop").exists())
    steady.erase("bob")
    eventually(lambda: steady.profile("bob")["state"] == "erased")
    os.kill(stack.pid("api0"), signal.SIGCONT)
    late.join()
    assert answers[0].status_code == 503
    eventually(lambda: is_tidy(stack))


def test_a_store_that_is_away_or_full_and_pictures_over_a_limit(new_stack):
    stack = new_stack({**PARTS, "files.picture_pixels": 1_000_000}, pg=1).without_fsync()
    api = stack.api
    file = upload(api, "ann", "a", b"kept")
    gone = upload(api, "ann", "b", b"gone")
    away = stack.files.rename(stack.files.with_name("away"))
    problem(put_chunk(api, "ann", b"new"), 503, "unavailable", "No such file")
    problem(fetch(api, file["url"]), 503, "unavailable")
    api.remove("ann", f"/files/{gone['id']}")
    eventually(lambda: "unused chunks" in stack.log("worker0"))
    assert api.post("ann") and not stack.files.exists()
    away.rename(stack.files)
    eventually(lambda: stored_hashes(stack) == [digest(b"kept")])

    [path] = stack.files.glob("*/*/*")
    path.with_suffix(".part").symlink_to("/dev/full")
    problem(put_chunk(api, "bob", b"kept"), 503, "unavailable", "No space")
    expect(try_save(api, "bob", "a", b"kept"), 409)
    assert fetch(api, file["url"]).content == b"kept"

    def state_of(name, content):
        path = f"/files/{upload(api, 'ann', name, content)['id']}"
        eventually(lambda: api.page("ann", path)["picture"] != "pending")
        return api.page("ann", path)["picture"]

    assert state_of("large", picture("png")) == "refused"
    assert state_of("small", picture("png", 900, 900)) == "ready"
    stack.set_environment("worker0", FEEDD_FILES_PICTURE_TIME="1ms")
    stack.restart("worker0")
    assert state_of("slow", picture("png", 900, 900)) == "refused"
    stack.set_environment("worker0", FEEDD_FILES_PICTURE_TIME="20s")
    stack.set_environment("worker0", FEEDD_FILES_PICTURE_MEMORY="64MB")
    stack.set_environment("worker0", FEEDD_FILES_PICTURE_PIXELS=10**8)
    stack.restart("worker0")
    assert state_of("fits", picture("jpg", 90, 90)) == "ready"
    assert state_of("hungry", picture("jpg", 6000, 4000)) == "refused"


def back_up_lose_all_and_restore(stack, folder, damage):
    api, texts = stack.api, [os.urandom(1_500_000), b"shared"]
    files = [upload(api, name, "a", *texts) for name in ("ann", "bob")]
    assert fetch(api, files[0]["url"], range="bytes=1499999-").content == texts[0][-1:] + texts[1]
    assert verify(stack) == {"checked": verify(stack)["checked"], "faults": [], "strays": 0}
    stack.feedctl("backup", folder)
    upload(api, "cy", "later", b"later")
    damage()
    assert {each["hash"] for each in verify(stack)["faults"]} >= set(map(digest, texts))
    assert "lacks" in stack.feedctl("backup", f"{folder}-2", check=False).stderr
    upload(api, "cy", "latest", b"latest")
    upload(api, "cy", "last", b"latest")
    page = api.page("cy", "/files", limit=1)

    with stack.stopped(*stack.feedd_names()):
        stack.feedctl("restore", folder, "--yes")
    assert fetch(stack.api, files[1]["url"]).content == b"".join(texts)
    for old in {"since": page["newer"]}, {"cursor": page["next"]}:
        problem(stack.api.get("/files", "cy", **old), 410, "rolled_back")
    assert verify(stack, "--repair")["removed"] >= 1 and verify(stack)["strays"] == 0
    assert verify(stack)["faults"] == []
    return texts


def test_backups_moves_and_exports_keep_the_bytes(new_stack, tmp_path):
    stack = new_stack(PARTS).without_fsync()

    def damage():
        for n, path in enumerate(stack.files.glob("*/*/*")):
            path.unlink() if n % 2 else path.write_bytes(bytes(path.stat().st_size))

    texts = back_up_lose_all_and_restore(stack, tmp_path / "backup", damage)
    rotten, lost = tmp_path.glob("backup/files/*/*/*")
    rotten.write_bytes(b"rotten")
    assert "lacks" not in stack.feedctl("restore", tmp_path / "backup", check=False).stderr
    lost.unlink()
    assert "lacks chunks" in stack.feedctl("restore", tmp_path / "backup", check=False).stderr
    with stack.stopped(*stack.feedd_names()):
        result = stack.feedctl("restore", tmp_path / "backup", "--yes", check=False)
    assert "all is restored but 2 chunks" in result.stderr
    api = stack.api
    upload(api, "ann", "a", b"second", base=1)
    given = [{"file": upload(api, "ann", "me.jpg", picture("jpg"))["id"]}]
    post = api.post("ann", attachments=given, links=["https://far.example/b"])
    code = post["links"][0]["short_url"].rpartition("/")[2]
    api.get(f"/l/{code}")
    eventually(lambda: api.page("ann", f"/links/{code}")["clicks"])
    newer = api.page("ann", "/files")["newer"]
    stack.feedctl("shard", "move", "0-255", "pg0")
    assert api.page("ann", "/files", since=newer)["files"] == []
    assert api.get(f"/l/{code}").headers["location"] == "https://far.example/b"
    assert verify(stack)["faults"] == [] and verify(stack)["strays"] == 0
    eventually(lambda: api.page("ann", f"/links/{code}")["clicks"] == 2)

    export, copy = api.export("ann"), new_stack(PARTS, pg=1)
    options = {"input": export, "cwd": tmp_path}
    assert "source" in copy.feedctl("import", "records", "-", check=False, **options).stderr
    for record in map(json.loads, export.splitlines()):
        if record["type"] == "file":
            (tmp_path / record["source"]).write_bytes(fetch(api, record["url"]).content)
    for _ in range(2):
        copy.feedctl("import", "records", "-", **options)
    first = copy.api.page("ann", "/files")["files"][0]["id"]
    versions = copy.api.page("ann", f"/files/{first}/versions")["versions"]
    assert [fetch(copy.api, v["url"]).content for v in versions] == [b"second", b"".join(texts)]
    assert copy.api.page("ann", "/links") == api.page("ann", "/links")
    shown = copy.api.show(None, post["id"])
    assert shown["links"] == post["links"]
    clean = fetch(api, post["attachments"][0]["url"]).content
    eventually(lambda: fetch(copy.api, shown["attachments"][0]["url"]).content == clean)


@pytest.mark.long
def test_synced_folders_lose_nothing_to_a_restore(new_stack, tmp_path):
    stack, client = new_stack(PARTS, pg=1).without_fsync(), ROOT / "clients/python"
    here, there = tmp_path / "here", tmp_path / "there"
    env = {**stack.env, "FEEDD_TOKEN": stack.token("ann", "files"), "no_proxy": "*"}
    env["PYTHONPATH"] = str(client)

    def sync(folder, **texts):
        folder.mkdir(exist_ok=True)
        for name, text in texts.items():
            (folder / name).write_text(text)
        run(sys.executable, client / "examples/sync_folder.py", folder, env=env)
        return {path.name: path.read_text() for path in folder.iterdir() if path.is_file()}

    assert sync(here, same="same", edited="old") == sync(there)
    stack.feedctl("backup", tmp_path / "backup")
    sync(here, edited="lost", added="added")
    with stack.stopped(*stack.feedd_names()):
        stack.feedctl("restore", tmp_path / "backup", "--yes")
    sync(there, edited="theirs")
    # The server's version 2 is now another than the one that this folder has.
    upload(stack.api, "ann", "edited", b"second", base=1)
    found = sync(here, edited="ours")
    assert sorted(found.values()) == ["added", "ours", "same", "second", "theirs"]
    assert sync(there) == sync(here) == found

    newer = stack.api.page("ann", "/files")["newer"]
    stack.feedctl("restored")
    problem(stack.api.get("/files", "ann", since=newer), 410, "rolled_back")
    assert sync(there) == sync(here) == found


@contextlib.contextmanager
def seaweed(folder):
    """Gives its URL. Each of its servers takes a port, and another 10,000 above that."""

    def free_port():
        while True:
            port = random.randrange(10_000, 20_000)
            with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
                socket.create_server(("127.0.0.1", port + 10_000)).close()
                return port

    ports = {name: free_port() for name in ("master", "volume", "filer", "s3")}
    keys = [{"accessKey": "feedd", "secretKey": "a/secret+key"}]
    user = {"name": "feedd", "credentials": keys, "actions": ["Admin", "Read", "Write", "List"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [user]}))
    command = ["weed", "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3"]
    command += ["-s3.config=s3.json", "-master.telemetry=false", "-master.volumeSizeLimitMB=64"]
    command += ["-s3.port.iceberg=0", *(f"-{name}.port={port}" for name, port in ports.items())]
    with subprocess.Popen(command, cwd=folder) as weed:
        try:
            yield f"http://127.0.0.1:{ports['s3']}", f"http://127.0.0.1:{ports['filer']}/buckets"
        finally:
            weed.kill()


@pytest.mark.long
@pytest.mark.skipif(not shutil.which("weed"), reason="needs SeaweedFS")
def test_a_real_s3_server(new_stack, tmp_path):
    with seaweed(tmp_path) as (url, buckets), httpx.Client(trust_env=False) as http:

        def make_bucket():
            with contextlib.suppress(httpx.TransportError):
                return http.get(url) and http.post(f"{buckets}/media/").is_success

        eventually(make_bucket, 60)
        s3 = {"files.store": "s3://media", "files.s3_endpoint": url}
        s3 |= {"files.s3_access_key": "feedd", "files.s3_secret_key": "a/secret+key"}
        stack = new_stack(s3)
        [(folder,)] = stack.sql("pg0", "SELECT id FROM cluster")

        def damage():
            assert http.delete(f"{buckets}/media/{folder}?recursive=true").is_success

        back_up_lose_all_and_restore(stack, tmp_path / "backup", damage)
        assert "ok       files, store" in stack.feedctl("doctor", check=False).stdout
        given = [{"file": upload(stack.api, "ann", "me", picture("jpg"), b"")["id"]}]
        assert stack.api.post("ann", attachments=given)["attachments"][0]["width"] == 800
        for name in "ann", "bob":
            stack.api.erase(name)
        eventually(lambda: not stack.sql_all("TABLE chunk_holders"))
        assert verify(stack) == {"checked": 0, "faults": [], "strays": 0}

        stack.up({"files.s3_secret_key": "wrong"})
        stack.restart("api0")
        problem(put_chunk(stack.api, "cy", b"a"), 503, "unavailable", "SignatureDoesNotMatch")
    problem(put_chunk(stack.api, "cy", b"a"), 503, "unavailable", "connect")
