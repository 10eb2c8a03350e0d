"""Files, their versions, and attachments."""

import json
import os
import re
import time

import pytest

from harness import at_once, eventually, expect, invalid, not_found, problem
from harness.events import Listener
from harness.files import PLACE, digest, fetch, picture, put_chunk, stored_hashes, try_save
from harness.files import upload, vips
from harness.messages import history_of, send, start
from harness.routes import find_text
from harness.social import in_seconds


@pytest.fixture
def stack(social_stack):
    return social_stack


def attach(api, user, file, **fields):
    post = api.post(user, None, attachments=[{"file": file["id"], "alt": "a view"}], **fields)
    return post["id"], post["attachments"][0]


def changes(api, user, since=None, limit=2):
    pages = list(api.pages(user, "/files", limit, since=since))
    found = [(each["path"], each.get("size")) for page in pages for each in page["files"]]
    return found, pages[-1]["newer"]


def test_both_parts_are_off_unless_set_up(shared_stack, user):
    api, ann = shared_stack.api, user()
    for path in "/files", "/links", "/l/abcdefg":
        not_found(api.get(path, ann))
    for name, item in ("attachments", {"file": "1"}), ("links", "https://far.example"):
        invalid(api.request("POST", "/post", ann, json={"text": "a", name: [item]}), "switched off")


def test_only_what_is_missing_is_sent_and_a_hash_yields_nothing(stack, api, other_api, user):
    ann, bob = user("ann"), user("bob")
    large, small, changed = os.urandom(4 << 20), os.urandom(10), os.urandom(7)
    problem(api.request("PUT", f"/chunks/{digest(small)}", ann, content=b"x"), 422, "wrong_hash")
    expect(put_chunk(api, ann, large), 204)
    refused = expect(try_save(api, ann, "a", small, large, small), 409)
    assert (refused["code"], refused["missing"]) == ("missing_chunks", [digest(small)])
    assert api.page(ann, "/files")["files"] == []
    expect(put_chunk(other_api, ann, small), 204)
    file = expect(try_save(api, ann, "a", small, large, small), 201)
    assert (file["version"], file["size"]) == (1, len(large) + 20)
    assert fetch(other_api, file["url"]).content == small + large + small
    assert try_save(api, ann, "a", large, changed, base=1).json()["missing"] == [digest(changed)]

    assert try_save(api, bob, "a", large).json()["missing"] == [digest(large)]
    not_found(api.get(f"/files/{file['id']}/content", bob))
    not_found(api.request("POST", "/post", bob, json={"attachments": [{"file": file["id"]}]}))
    copy = upload(api, bob, "b", large)
    assert stored_hashes(stack).count(digest(large)) == 1

    api.remove(ann, f"/files/{file['id']}")
    eventually(lambda: digest(small) not in stored_hashes(stack))
    eventually(lambda: api.page(ann, "/files")["used"] == 0)
    assert fetch(api, copy["url"]).content == large
    api.erase(bob)
    eventually(lambda: digest(large) not in stored_hashes(stack))
    stack.drain()
    assert not find_text(stack, bob) and not find_text(stack, digest(large))


def test_a_stale_save_loses_nothing_and_other_devices_hear(stack, api, other_api, user):
    ann = user("ann")
    gone = upload(api, ann, "old", b"0")
    api.remove(ann, f"/files/{gone['id']}")
    first = upload(api, ann, "docs/a.txt", b"1")
    found, newer = changes(api, ann, limit=1)
    assert found == [("docs/a.txt", 1)]

    with Listener(other_api, ann, also="files") as stream:
        name = first["path"]
        texts = [b"22", b"333", b"4444"]
        saved = at_once(3, stack.apis, lambda to, n: upload(to, ann, name, texts[n], base=1))
        assert stream.next_of("files")
    assert [fetch(api, each["url"]).content for each in saved] == texts
    copies = [each for each in saved if "conflict_of" in each]
    assert [each["conflict_of"] for each in copies] == [first["id"]] * 2
    assert all(re.fullmatch(r"docs/a \(conflict \d+\)\.txt", each["path"]) for each in copies)
    found, newer = changes(api, ann, newer)
    assert sorted(size for _, size in found) == [2, 3, 4]

    again = [expect(try_save(api, ann, "docs/a.txt", b"1", key="k"), 201) for _ in range(2)]
    assert again[0] == again[1] and again[0]["conflict_of"] == first["id"]
    problem(try_save(api, ann, "other", b"1", key="k"), 422, "idempotency_key_reused")
    assert expect(try_save(api, ann, again[0]["path"], b"1"), 200) == again[0]

    path = f"/files/{first['id']}"
    pages = api.pages(ann, f"{path}/versions", 1)
    assert [each["version"] for page in pages for each in page["versions"]] == [2, 1]
    assert api.get(f"{path}/content", ann, version=1).content == b"1"
    problem(api.request("DELETE", path, ann, {"base": 1}), 409, "conflict")
    api.remove(ann, f"{path}/versions/1")
    not_found(fetch(api, first["url"]))
    api.remove(ann, path), api.remove(ann, path)
    not_found(api.get(path, ann))
    assert changes(api, ann, newer)[0] == [(again[0]["path"], 1), ("docs/a.txt", None)]
    assert upload(api, ann, "docs/a.txt", b"5")["version"] == 3


def test_old_versions_go_unless_they_are_attached(api, user):
    ann = user()
    _, attachment = attach(api, ann, file := upload(api, ann, "a", b"first"))
    for base in range(1, 103):
        expect(try_save(api, ann, "a", base=base, type=f"text/v{base}"), 201)
    pages = api.pages(ann, f"/files/{file['id']}/versions", 100)
    assert [each["version"] for page in pages for each in page["versions"]][-3:] == [5, 4, 1]
    assert fetch(api, attachment["url"]).content == b"first"


def test_ranges_and_validators(api, user):
    chunks = [os.urandom(size) for size in (700_000, 0, 5, 300_000)]
    url, whole = upload(api, user(), "film", *chunks, type="video/mp4")["url"], b"".join(chunks)
    head = fetch(api, url, "HEAD")
    assert (head.headers["content-length"], head.content) == (str(len(whole)), b"")
    assert head.headers["content-type"] == "video/mp4" and "content-disposition" not in head.headers
    for asked, first, end in [
        ("0-0", 0, 1),
        ("699999-700006", 699_999, 700_007),
        ("5-", 5, len(whole)),
        ("-10", len(whole) - 10, len(whole)),
        ("1000000-99999999999", 1_000_000, len(whole)),
    ]:
        part = fetch(api, url, range=f"bytes={asked}", if_range=head.headers["etag"])
        assert (part.status_code, part.content) == (206, whole[first:end])
        assert part.headers["content-range"] == f"bytes {first}-{end - 1}/{len(whole)}"
    for ignored in "bytes=0-1,5-6", "bytes=5-1", "bytes=-", "lines=1-2":
        assert fetch(api, url, range=ignored).content == whole
    assert fetch(api, url, range="bytes=0-0", if_range='"other"').status_code == 200
    problem(fetch(api, url, range=f"bytes={len(whole)}-"), 416, "bad_range")
    assert fetch(api, url, if_none_match=head.headers["etag"]).status_code == 304
    assert fetch(api, upload(api, user(), "empty")["url"]).content == b""


def test_a_repeated_validator_is_no_mistake(api, user):
    headers = [("If-None-Match", '"a"'), ("If-None-Match", '"b"')]
    expect(api.request("GET", "/feed", user(), headers=headers), 200)


@pytest.mark.parametrize("type", ["text/html", "IMAGE/SVG+XML", "a/javascript", "application/pdf"])
def test_nothing_can_run_as_a_page(api, user, type):
    headers = fetch(api, upload(api, user(), "a", b"<script>", type=type)["url"]).headers
    assert headers["content-type"] == (type if "pdf" in type else "application/octet-stream")
    assert headers["content-disposition"] == "attachment"
    assert headers["x-content-type-options"] == "nosniff"
    assert "sandbox" in headers["content-security-policy"]


def test_bad_paths_types_and_attachments_are_named(api, user):
    ann = user()
    for path in "", "a/../b", "a//b", "a/", "./a", "a\\b", "a\nb", "x" * 1025, 7:
        invalid(try_save(api, ann, path), "path")
    for type in "", "text", "text/plain\r\nx: y", "text/plain, text/html", 7:
        invalid(try_save(api, ann, "a", type=type), "type")
    invalid(try_save(api, ann, "a", chunks=[digest(b"").upper()]), "chunks")
    problem(try_save(api, ann, "a", chunks=[digest(b"")] * 10_001), 413, "too_large", "chunks")
    file = {"file": upload(api, ann, 'Zoë\'s "a".txt')["id"]}
    for list in [file] * 11, [{}], ["1"], [file | {"size": 1}], [file | {"alt": 1}], file:
        invalid(api.request("POST", "/post", ann, json={"attachments": list}), "attachments")


def test_an_attachment_follows_its_post(stack, api, other_api, user):
    ann, fan = user("ann"), user("fan")
    api.follow(fan, ann)
    file = upload(api, ann, "a", b"first", type="text/plain")
    body = {"attachments": [{"file": file["id"]}], "audience": "followers"}
    options = {"json": body, "headers": {"Idempotency-Key": "k"}}
    post = expect(api.request("POST", "/post", ann, **options), 201)
    upload(api, ann, "a", b"second", base=1)
    assert expect(api.request("POST", "/post", ann, **options), 201)["attachments"][0]["size"] == 5
    stack.drain()
    [attachment] = other_api.page(fan)["posts"][0]["attachments"]
    url = attachment["url"]
    assert (attachment["type"], fetch(api, url).content) == ("text/plain", b"first")
    assert 1790 < int(re.search(r"expires=(\d+)", url)[1]) - time.time() <= 3600
    not_found(api.get(f"/post/{post['id']}", user()))
    for old, new in ("version=1", "version=2"), ("=post.", "=owner."), ("expires=1", "expires=2"):
        problem(fetch(api, url.replace(old, new)), 403, "forbidden")

    def gives(status, url=url):
        eventually(lambda: fetch(other_api, url).status_code == status)

    api.put(None, f"/post/{post['id']}/hidden")
    gives(404)
    gives(200, moderators := api.show(None, post["id"])["attachments"][0]["url"])
    api.remove(None, f"/post/{post['id']}/hidden")
    gives(200)
    api.set_user(ann, state="suspended")
    gives(404), gives(200, moderators)
    with stack.console(None) as console:
        assert console.get(f"/console/api{moderators}").content == b"first"
    api.set_user(ann, state="active")
    gives(200)
    api.delete(ann, post["id"])
    gives(404), gives(404, moderators)
    gives(404, attach(api, ann, file, expires_at=in_seconds(1))[1]["url"])

    chat = start(api, ann, fan)
    send(api, ann, chat, "", attachments=[{"file": file["id"]}])
    url = history_of(other_api, fan, chat)[0]["attachments"][0]["url"]
    assert fetch(api, url).content == b"second"
    api.remove(ann, f"/conversations/{chat}/messages/1")
    not_found(fetch(api, url))


def test_no_text_of_a_user_gets_signed(api, user):
    ann, text = user(), "\x01/files/1/content?version=1&holder=owner.1.0.0\x01"
    given = [{"file": upload(api, ann, "a")["id"], "alt": text}]
    post = api.post(ann, text, data={"url": text}, attachments=given)
    assert json.dumps(api.show(ann, post["id"])).count("signature=") == 1


def brightness(image, tmp_path, x, y):
    (tmp_path / "image").write_bytes(image)
    return float(vips("vips", "getpoint", tmp_path / "image", x, y).split()[0])


@pytest.mark.parametrize("kind", ["jpg", "png", "webp", "tif"])
def test_a_picture_is_upright_and_others_never_get_its_place(api, user, tmp_path, kind):
    """Its type is left out, and its first bytes are in several chunks."""
    ann, original = user(), picture(kind)
    assert PLACE in original
    file = upload(api, ann, "a", original[:1], original[1:3], original[3:])
    _, shown = attach(api, ann, file)
    clean, small = (fetch(api, shown[name]) for name in ("url", "thumbnail_url"))
    assert PLACE not in clean.content + small.content
    assert (clean.headers["content-type"], len(clean.content)) == (shown["type"], shown["size"])
    assert (shown["width"], shown["height"]) == (800, 1600)
    assert vips("vipsheader", "stdin", input=small.content).startswith(b"320x640")
    top, bottom = (brightness(small.content, tmp_path, 9, y) for y in (9, 630))
    assert top > 200 > bottom
    own = api.page(ann, f"/files/{file['id']}")
    assert (own["picture"], own["width"]) == ("ready", 800)
    assert fetch(api, own["url"]).content == original


@pytest.mark.parametrize("head", [b"\xff\xd8\xff", b"IIRO", b"FUJIFILMCCD-RAW"])
def test_a_picture_that_cannot_be_cleaned_cannot_be_attached(api, user, head):
    ann = user()
    given = [{"file": upload(api, ann, "a", head + PLACE)["id"]}]
    problem(api.request("POST", "/post", ann, json={"attachments": given}), 422, "bad_picture")
    assert api.page(ann, "/files")["files"][0]["picture"] == "refused"
