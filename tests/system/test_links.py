"""Short links."""

import datetime
import random
import re
import string
from urllib.parse import quote

import pytest

from harness import at_once, eventually, expect, invalid, not_found, problem
from harness.files import shorten, try_shorten
from harness.routes import find_text
from harness.social import in_seconds
from harness.stack import PARTS


@pytest.fixture
def stack(social_stack):
    return social_stack


def target(api, code):
    answer = api.get(f"/l/{code}")
    assert answer.headers["cache-control"] == "no-store"
    return answer.headers["location"] if answer.status_code == 302 else answer.status_code


def change(api, user, code, **fields):
    return api.request("PATCH", f"/links/{code}", user, json=fields)


def test_codes_differ_on_any_process_and_a_retry_makes_one(stack, api, user):
    ann = user()
    links = [shorten(stack.apis[n % 2], ann, f"https://far.example/{n}") for n in range(30)]
    codes = [link["code"] for link in links]
    assert len(set(codes)) == 30 and all(re.fullmatch("[0-9A-Za-z]{7}", code) for code in codes)
    assert all(len({code[place] for code in codes}) > 10 for place in range(7))
    assert links[0]["short_url"] == f"https://sho.example/l/{codes[0]}"
    assert [target(api, code) for code in codes] == [link["url"] for link in links]
    pages = api.pages(ann, "/links", 7)
    assert [link["code"] for page in pages for link in page["links"]] == codes[::-1]

    made = at_once(4, stack.apis, lambda api, _: shorten(api, ann, key="k")["code"])
    assert len(set(made)) == 1
    problem(try_shorten(api, ann, "https://other.example", key="k"), 422, "idempotency_key_reused")
    problem(try_shorten(api, ann, "https://other.example", alias=codes[0]), 409, "alias_taken")


def test_a_change_reaches_every_process(stack, api, other_api, user):
    ann, alias = user("ann"), user("alias")

    def becomes(expected):
        assert target(api, alias) == expected
        eventually(lambda: target(other_api, alias) == expected)

    becomes(404)
    shorten(api, ann, "https://far.example/Zoë?a=1#b", alias=alias)
    becomes("https://far.example/Zo%C3%AB?a=1#b")
    problem(try_shorten(api, user(), "https://far.example", alias=alias), 409, "alias_taken")
    expect(change(api, ann, alias, url="http://new.example"), 200)
    becomes("http://new.example")
    for off, on in ({"disabled": True}, {"disabled": False}), (
        {"expires_at": in_seconds(-1)},
        {"expires_at": None},
    ):
        expect(change(api, ann, alias, **off), 200)
        becomes(410)
        expect(change(api, ann, alias, **on), 200)
        becomes("http://new.example")

    assert expect(change(api, None, alias, disabled=True), 200)["locked"]
    problem(change(api, ann, alias, disabled=False), 403, "forbidden", "the app")
    expect(change(api, None, alias, disabled=False), 200)
    for state, expected in ("suspended", 410), ("active", "http://new.example"):
        api.set_user(ann, state=state)
        eventually(lambda: target(other_api, alias) == expected)
    api.erase(ann)
    stack.drain()
    assert target(api, alias) == target(other_api, alias) == 410
    assert not find_text(stack, alias) and not find_text(stack, "new.example")
    problem(try_shorten(api, user(), "https://far.example", alias=alias), 409, "alias_taken")


def test_bad_targets_are_refused(api, user):
    ann = user()
    for url in [
        *("javascript:alert(1)", "ftp://far.example", "//far.example", "https:///a", "http://", 7),
        *("https://a.example/\r\nSet-Cookie: a", "https://a.example/\x85", "https://a.example/ b"),
        *("https://sho.example/l/a", "HTTP://SHO.example.:80/x/../%6c/a"),
        *("https://u@sho.example/l/", "https://sho.example/x/%2e%2E/l/a"),
        *("https://sho.example\\l\\a", "https://far.example/" + "a" * 4096),
    ]:
        invalid(try_shorten(api, ann, url), "url")
        invalid(api.request("POST", "/post", ann, json={"text": "a", "links": [url]}), "links")
    for alias in "", "a/b", "é", "a" * 65, 7:
        invalid(try_shorten(api, ann, "https://far.example", alias=alias), "alias")
    assert api.page(ann, "/links")["links"] == []
    assert shorten(api, ann, "https://sho.example/about")


def test_our_own_host_is_known_however_it_is_spelled(api, user):
    ann = user()
    hosts = [f"sho{dot}example{end}" for dot in "\u3002\uff0e\uff61" for end in ("", dot)]
    hosts += ["\uff53\uff28o.example", "s\u00adho.example", "\u017fho.example", "s\u200dho.example"]
    for host in *hosts, *map(quote, hosts), "%73h%4F%2eexample":
        invalid(try_shorten(api, ann, f"https://{host}/l/a"), "short link itself")
    for host in "\U0001cce8ho.example", "%ff.example":
        invalid(try_shorten(api, ann, f"https://{host}/l/a"), "not a valid URL")
    for host in "shö.example", "faß.example", "i❤.example", "a_b.example", "[::1]", "例え。example":
        assert shorten(api, ann, f"https://{host}/l/a")["url"] == f"https://{host}/l/a"


def test_a_posts_links_are_shortened_and_its_text_stays(api, user):
    ann, url = user(), "https://far.example/a"
    posts = [api.post(ann, f"see {url}", links=[url]) for _ in range(2)]
    [link] = api.page(ann, "/links")["links"]
    assert posts[0]["text"] == f"see {url}"
    for post in posts:
        assert api.show(None, post["id"])["links"] == [{"url": url, "short_url": link["short_url"]}]
    expect(change(api, ann, link["code"], url="https://other.example"), 200)
    assert target(api, api.post(ann, links=[url])["links"][0]["short_url"][-7:]) == url


def test_redirects_need_no_postgresql_and_clicks_outlast_its_absence(new_stack):
    stack = new_stack({**PARTS, "links.daily": 2}, pg=1)
    api, chance = stack.api, random.Random(1)
    code = shorten(api, "ann")["code"]
    shorten(api, "ann", alias="sale")
    problem(try_shorten(api, "ann", "https://far.example"), 429, "rate_limited", "2 links")
    stack.drain()
    assert api.request("HEAD", f"/l/{code}?from=mail").status_code == 302

    stack.sql("pg0", "ALTER SYSTEM SET log_statement = 'all'")
    stack.sql("pg0", "SELECT pg_reload_conf()")
    for size in [7, 9] * 100:
        not_found(api.get(f"/l/{''.join(chance.choices(string.ascii_letters, k=size))}"))
    assert target(api, "sale") != 404
    assert stack.log("pg0").count("AS q(wanted, with_clicks") in (1, 2)  # the first for the alias

    with stack.stopped("pg0"):
        eventually(lambda: stack.readiness() != "ready")
        assert [target(api, code) for _ in range(5)] == ["https://far.example/a"] * 5
    eventually(lambda: stack.readiness() == "ready")
    eventually(lambda: api.get(f"/links/{code}").json().get("clicks") == 5)
    target(api, code)
    stack.restart("api0")
    days = stack.api.page("ann", f"/links/{code}")["clicks_by_day"]
    assert sum(days.values()) == 6
    assert max(days) >= str(datetime.date.today() - datetime.timedelta(1))


def test_an_imported_link_keeps_its_expiry(stack, api, user):
    ann, codes = user(), {user("past"): "2020", user("future"): "2090"}
    rows = [f"{ann},{code},https://far.example,{year}-01-02T03:04Z" for code, year in codes.items()]
    text = "\n".join(["user,code,url,expires_at", *rows])
    stack.feedctl("import", "records", "-", "--type", "link", input=text)
    links = api.page(ann, "/links")["links"]
    assert {link["code"]: link["expires_at"][:4] for link in links} == codes
    assert [target(api, code) for code in codes] == [410, "https://far.example"]
