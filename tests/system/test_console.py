"""The console: its routes, and the page itself in Chromium."""

import contextlib
from concurrent.futures import ThreadPoolExecutor

import pytest
from selenium.webdriver import ActionChains, Keys

from harness import eventually, expect, invalid, problem, run
from harness.browser import chromium, set_viewport
from harness.messages import history_of, send, start
from harness.moderation import actions, queue, report
from harness.receiver import SECRETS, Receiver
from harness.routes import ROUTES
from harness.scene import Scene
from harness.tokens import KEY_SETTINGS, KEYS

DATA_ROUTES = [r for r in ROUTES if r.pattern.startswith("console/") and "." not in r.pattern]
MARKUP = "<img src=x onerror=\"document.title='run'\"></p><script>document.title='run'</script>"


def test_data_and_actions_need_the_server_key(stack, user):
    name = user()
    jwt = stack.token(name, "read post graph react")
    assert len(DATA_ROUTES) >= 8
    for token, status, code in (None, 401, "unauthorized"), (jwt, 403, "forbidden"):
        with stack.console(token) as stranger:
            for route in DATA_ROUTES:
                body = {"text": "hello", "threshold": 1} if route.method == "POST" else None
                problem(stranger.request(route.method, route.path(), json=body), status, code)
    with stack.console(stack.key) as operator:
        for body in {}, {"threshold": -1}, {"threshold": "1"}, {"threshold": 1, "cap": 1}:
            invalid(operator.request("POST", "/console/threshold", json=body))
        missing = operator.request("POST", "/console/rollback", json={"version": 999})
        problem(missing, 404, "not_found", "version")
    assert stack.api.profile(name)["posts"] == 0


def test_a_worker_has_the_console_too_and_its_data_is_feedctls(new_stack):
    stack = new_stack()
    scene = Scene(stack)
    posts = scene.post(scene.ann) + scene.post(scene.star)
    stack.drain()
    scene.evict()  # a rebuilt timeline has the pulled posts too
    with stack.console(stack.key, "worker0") as operator:
        feed = expect(operator.get("/console/feed", scene.reader), 200)
        marks = {post["id"]: how for post, how in zip(feed["page"]["posts"], feed["deliveries"])}
        assert marks == dict(zip(posts, ["pushed", "pulled"]))
        history = expect(operator.get("/console/history"), 200)
        assert history == stack.feedctl_json("config", "history")
        curves = expect(operator.get("/console/tuning"), 200), stack.feedctl_json("tune")
        mine, its = ([row["pulled_authors"] for row in each["curve"]] for each in curves)
        assert mine == its
        shards = expect(operator.get("/console/shards"), 200), stack.feedctl_json("shard", "status")
        mine, its = ([row["posts"] for row in each["shards"]] for each in shards)
        assert mine == its and sum(mine) == len(posts)


def test_long_queries_are_bounded_and_hold_up_neither_ticks_nor_a_clean_stop(new_stack):
    stack = new_stack(pg=1)
    waiting = "SELECT pid FROM pg_locks WHERE NOT granted AND relation = 'posts'::regclass"

    def ask():
        with stack.console(stack.key) as operator:
            return operator.get("/console/shards")

    def start_six(pool, blocker):
        blocker.cursor().execute("LOCK TABLE posts")
        asked = [pool.submit(ask) for _ in range(6)]
        eventually(lambda: len(stack.sql("pg0", waiting)) == 6)
        return asked

    with ThreadPoolExecutor(7) as pool, contextlib.closing(stack.connect()) as blocker:
        asked = start_six(pool, blocker)
        backends = [pid for (pid,) in stack.sql("pg0", waiting)]
        problem(ask(), 503, "overloaded", "busy")
        changed = stack.feedctl_json("config", "set", "fanout.threshold=77")
        applied = {process["pid"] for process in changed["processes"] if process["applied"]}
        assert stack.pid("api0") in applied
        blocker.cursor().execute("ROLLBACK")
        assert [each.result().status_code for each in asked] == [200] * 6
        still_open = "SELECT 1 FROM pg_stat_activity WHERE pid = ANY (%s)"
        eventually(lambda: not stack.sql("pg0", still_open, backends))

    with ThreadPoolExecutor(7) as pool, contextlib.closing(stack.connect()) as blocker:
        asked = start_six(pool, blocker)
        stopping = pool.submit(stack.stop, "api0")
        eventually(lambda: not run("ss", "-Hltn", f"sport = :{stack.port('api0-admin')}").stdout)
        blocker.close()
        assert [each.result().status_code for each in asked] == [200] * 6
        stopping.result()
    assert stack.exit_status("api0") == 0


class Page:
    """Works the page by keyboard alone."""

    def __init__(self, browser):
        self.browser = browser

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.innerText)"
        return self.browser.execute_script(script, selector)

    def wait_for(self, selector, text):
        try:
            eventually(lambda: any(text in each for each in self.texts(selector)))
        except AssertionError:
            pytest.fail(f"{selector} is {self.texts(selector)}, beside {self.texts('.problem')}")

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def tab_to(self, selector):
        script = "return document.activeElement.matches(arguments[0])"
        for _ in range(40):
            if self.browser.execute_script(script, selector):
                return
            self.press(Keys.TAB)
        pytest.fail(f"the Tab key does not reach {selector}")


def test_an_operator_tunes_watches_and_posts_by_keyboard(new_stack):
    stack = new_stack()
    scene = Scene(stack)
    stack.api.follow(scene.reader, "<b>bold")
    stack.api.post("<b>bold", MARKUP + "w" * 300)
    stack.api.post(scene.star, "from afar")
    with chromium() as browser:
        page = Page(browser)
        set_viewport(browser, 1280, 900)
        browser.get(stack.env["FEEDD_ADMIN_URL"])
        page.tab_to("#key")
        page.press("wrong", Keys.ENTER)
        page.wait_for("#sign-in .problem", "token")
        assert browser.get_log("browser")
        page.press(Keys.BACKSPACE * 5, stack.key, Keys.ENTER)

        page.wait_for("#apply", "3 is in force")
        page.tab_to("#slider")
        page.press(Keys.ARROW_LEFT, Keys.ARROW_LEFT)
        page.wait_for("#preview", "now 1")  # author, whom the present threshold pulls
        assert stack.api.profile(scene.ann)["delivery"] == "push"
        page.tab_to("#apply")
        page.press(Keys.ENTER)
        page.wait_for("#apply", "1 is in force")
        page.wait_for("#history li", "console: set fanout.threshold=1")
        assert stack.api.profile(scene.ann)["delivery"] == "pull"
        page.tab_to("#history button")
        page.press(Keys.ENTER)
        page.wait_for("#apply", "3 is in force")
        assert stack.api.profile(scene.ann)["delivery"] == "push"

        page.tab_to("#reader")
        page.press(scene.reader, Keys.ENTER)
        page.wait_for("#posts", "from afar")
        page.tab_to("#text")
        page.press("by keyboard", Keys.TAB, Keys.TAB, Keys.ENTER)
        page.wait_for("#posts", "by keyboard")
        stack.api.post(scene.ann, "meanwhile")
        page.wait_for("#posts", "meanwhile")
        assert page.texts("#posts .badge") == ["pushed", "pushed", "pulled", "pushed"]
        assert page.texts("#posts b")[-1] == "<b>bold" and MARKUP in page.texts("#posts p")[-1]
        assert browser.title == "feedd" and not page.texts("#posts img, #posts script, #posts b b")

        eventually(lambda: len(page.texts("#vitals polyline")) == 4)
        assert len(page.texts("#map i")) == 256 and page.texts("td.server") == ["pg0", "pg1"]
        assert not any(page.texts("main .problem"))

        set_viewport(browser, 360, 740)
        browser.refresh()
        page.wait_for("#apply", "in force")
        page.tab_to("#reader")
        page.press(scene.reader, Keys.ENTER)
        page.wait_for("#posts", "meanwhile")
        assert browser.execute_script("return document.documentElement.scrollWidth") == 360

        assert browser.get_log("browser") == []
        loaded = browser.execute_script("return performance.getEntriesByType('resource')")
        assert all(each["name"].startswith(stack.env["FEEDD_ADMIN_URL"]) for each in loaded)
        with pytest.raises(Exception, match="TrustedHTML"):
            browser.execute_script("document.body.innerHTML = '<i>'")
    policy = stack.admin("/").headers["content-security-policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy


def test_the_webhook_shows_its_lag_and_its_last_error(new_stack):
    with Receiver() as receiver, chromium() as browser:
        receiver.answer = 500
        settings = {"webhook.url": receiver.url, "webhook.secret": SECRETS[0]}
        stack = new_stack(settings | {"events.types": "all"}, pg=1)
        stack.api.post("ann")
        browser.get(f"http://127.0.0.1:{stack.port('api0-admin')}")
        page = Page(browser)
        page.tab_to("#key")
        page.press(stack.key, Keys.ENTER)
        page.wait_for("#webhook-lag", "behind")
        page.wait_for("#webhook-note", "status 500")
        receiver.answer = 204
        page.wait_for("#webhook-lag", "up to date")


def test_a_moderator_works_the_queue_and_looks_into_a_user_by_keyboard(new_stack):
    stack = new_stack(KEY_SETTINGS, pg=1)
    api, rude = stack.api, "<i>rude?#"
    api.follow("ann", rude)
    first = api.post("ann", "a kind question")["id"]
    post = api.post(rude, MARKUP + "w" * 300, reply_to=first)["id"]
    api.post("cy", "calm down", reply_to=post)
    held = api.post("cy", "waiting", held=True)["id"]
    report(api, "ann", "<b>abuse", text=MARKUP, post=post)
    report(api, "ann", user="cy")
    stack.drain()
    with chromium() as browser:
        page = Page(browser)
        set_viewport(browser, 360, 740)
        browser.get(f"{stack.env['FEEDD_ADMIN_URL']}/moderation")
        page.tab_to("#key")
        page.press(KEYS["no_write"], Keys.ENTER)
        page.wait_for(".chosen .acts", "Dismiss")
        page.press("j")
        page.wait_for(".chosen .acts", "Hide")
        assert page.texts(".thread p") == ["a kind question", MARKUP + "w" * 300, "calm down"]
        assert page.texts(".reports p") == [MARKUP] and "<b>abuse 1" in page.texts(".chosen .badge")
        page.press("u")
        page.wait_for("[aria-label=Followers]", "ann")
        page.wait_for("[aria-label=Notifications]", "reply: cy")
        page.wait_for("[aria-label='Home feed']", MARKUP)
        assert browser.execute_script("return document.documentElement.scrollWidth") == 360
        assert browser.title == "feedd: moderation"
        assert not page.texts("main img, main script, main i, main b b, .badge b")

        page.press("w", "just shouting", Keys.ENTER, "h")
        page.wait_for("#queue-note", "Hide")
        assert api.show(None, post)["hidden_reason"] == "just shouting" and len(queue(api)) == 1
        page.tab_to("#name")
        page.press(Keys.END, Keys.BACKSPACE * len(rude), "ann", Keys.ENTER)
        page.wait_for("[aria-label=Posts]", "a kind question")
        page.tab_to("#why-post")
        page.press(post, Keys.ENTER)
        page.wait_for("#verdict", "has hidden it")
        page.press(Keys.ESCAPE, "z")
        page.wait_for("#queue-note", "undone")
        done, undone = ["post.hidden", "report.resolved"], ["post.shown", "report.reopened"]
        assert actions(api, rude) == done + undone

        page.tab_to("#list")
        page.press(Keys.ARROW_DOWN)
        page.wait_for(".case", "waiting")
        page.tab_to(".case")
        page.wait_for(".chosen .acts", "Release")
        page.press("a")
        page.wait_for("#queue-note", "Release")
        assert "hidden" not in api.show("ann", held)
        assert not any(page.texts("main .problem")) and browser.get_log("browser") == []


def test_a_reported_message_can_be_deleted(new_stack):
    stack = new_stack({"messages.enabled": "true"}, pg=1, workers=0)
    chat = start(stack.api, "ann", "bob")
    send(stack.api, "ann", chat, "rude")
    report(stack.api, "bob", message={"conversation": chat, "seq": 1})
    with chromium() as browser:
        page = Page(browser)
        browser.get(f"{stack.env['FEEDD_ADMIN_URL']}/moderation")
        page.tab_to("#key")
        page.press(stack.env["FEEDD_KEY"], Keys.ENTER)
        page.wait_for(".chosen .acts", "Delete the message")
        page.press("X")
        page.wait_for("#queue-note", "Delete")
    assert history_of(stack.api, "bob", chat)[0]["deleted"] and queue(stack.api) == []
