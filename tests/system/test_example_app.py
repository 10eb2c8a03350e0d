"""tools/run, and the example app that it starts, with two users at once in Chromium."""

import contextlib
import os
import re
import signal
import subprocess

import httpx
import pytest
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver import ActionChains, Keys

from harness import BUILD, ROOT, eventually, run
from harness.browser import chromium, set_viewport
from harness.files import picture
from harness.stack import ENVIRONMENT, stack_in

MARKUP = "<img src=x onerror=\"document.title='run'\"><b>bold</b>"


@contextlib.contextmanager
def demo(stack):
    """Runs tools/run, gives its output, and presses Ctrl-C."""
    command = ["env", "--default-signal", ROOT / "tools/run", "--dir", stack.dir, "--build", BUILD]
    options = {"env": {**ENVIRONMENT, "STACK_PG_CACHE": ""}, "process_group": 0}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            output = ""
            while "The example app" not in output:
                line = process.stdout.readline()
                assert line, f"tools/run ended after: {output}"
                output += line
            yield output
        finally:
            os.killpg(process.pid, signal.SIGINT)
    assert process.returncode == 0
    eventually(lambda: not run("pgrep", "-f", str(stack.dir), check=False).stdout)


def address(output, title):
    return re.search(rf"{title}: +(\S+)", output)[1]


class Visitor:
    """One user, in a window of their own."""

    def __init__(self, browser, site, name, width):
        browser.switch_to.new_window("window")
        self.browser, self.window, self.site = browser, browser.current_window_handle, site
        set_viewport(browser, width, 800)
        browser.get(site)
        self.sees("no real sign-in")
        self.press(name)
        self.sees("Home")

    def run(self, script, *arguments):
        self.browser.switch_to.window(self.window)
        return self.browser.execute_script(script, *arguments)

    def text(self):
        return self.run("return document.body.innerText")

    @contextlib.contextmanager
    def showing_the_page(self):
        try:
            yield
        except AssertionError:
            print(self.text())
            raise

    def sees(self, text):
        with self.showing_the_page():
            eventually(lambda: text in self.text())

    def lacks(self, text):
        with self.showing_the_page():
            eventually(lambda: text not in self.text())

    def open(self, page):
        self.run("location.hash = arguments[0]", page)

    def find(self, label, post=""):
        script = """const [label, post] = arguments;
            return [...document.querySelectorAll("a, button, summary, textarea, input")].find(
              (each) => (each.ariaLabel ?? each.innerText).includes(label) && each.checkVisibility()
                && !each.closest("[inert]")
                && (each.closest("article")?.innerText ?? "").includes(post));"""
        with self.showing_the_page():
            return eventually(lambda: self.run(script, label, post))

    def press(self, label, post="", keys=Keys.ENTER):
        """With the keyboard alone."""
        while True:
            with contextlib.suppress(StaleElementReferenceException):
                self.run("arguments[0].focus()", self.find(label, post))
                return ActionChains(self.browser).send_keys(keys).perform()

    def write(self, label, text):
        self.press(label, keys=text)
        keys = ActionChains(self.browser).key_down(Keys.CONTROL).send_keys(Keys.ENTER)
        keys.key_up(Keys.CONTROL).perform()

    def set_offline(self, offline):
        self.run("")
        speed = {"latency": 0, "downloadThroughput": -1, "uploadThroughput": -1}
        self.browser.execute_cdp_cmd("Network.enable", {})
        self.browser.execute_cdp_cmd(
            "Network.emulateNetworkConditions", {"offline": offline, **speed}
        )


def post_and_react(alice, bob):
    alice.sees("Saturn")
    bob.write("What is new?", f"{MARKUP} #fresh @alice")
    alice.press("1 new post")
    alice.sees(MARKUP)
    alice.press("like", MARKUP)
    bob.find("like: 1", MARKUP)
    alice.press("more", MARKUP)
    alice.press("😂", MARKUP)
    bob.sees("😂 1")
    alice.press("Move out")
    alice.sees("Move out\n2")

    alice.press("replies", MARKUP)
    bob.open("bell")
    alice.write("Write a reply", "a fine reply")
    bob.sees("Alice replied to you")
    bob.press(MARKUP)
    bob.write("Write a reply", "a finer one")
    alice.sees("a finer one")
    alice.press("#fresh")
    alice.press("Follow")
    alice.sees("Unfollow")
    alice.open("explore")
    alice.press("Stargazers")
    alice.press("Join")
    alice.press("Write to the group", keys="Which night?")
    alice.press("Poll")
    alice.press("Options", keys="Monday\nTuesday")
    bob.open("group=stargazers")
    bob.sees("Geminids")
    alice.press("Post")
    bob.press("1 new post")
    bob.sees("Tuesday")
    for each in alice, bob:
        assert each.run("return document.title") != "run"
        assert each.run("return document.documentElement.scrollWidth <= innerWidth")


def go_offline(alice, bob):
    for each in alice, bob:
        each.open("home")
        each.sees(MARKUP)
    alice.set_offline(True)
    alice.sees("You are offline")
    bob.write("What is new?", "while you were out")
    bob.press("more", MARKUP)
    bob.press("Delete", MARKUP)
    alice.set_offline(False)
    alice.lacks(MARKUP)
    alice.lacks("You are offline")
    alice.press("new post")
    alice.sees("while you were out")


def chat(alice, bob):
    alice.open("messages")
    alice.press("with Bob", keys=" ")
    alice.press("Write")
    alice.sees("Say hello")
    alice.set_offline(True)
    alice.press("Message…", keys=f"{MARKUP}\n")
    alice.sees("Waiting to be sent")
    alice.set_offline(False)
    alice.sees("Delivered")
    bob.open("messages")
    bob.press("1 unread")
    bob.sees("online")
    alice.sees("Read")
    bob.press("Message…", keys="hm")
    alice.sees("Bob is typing")
    bob.press("Send")
    alice.sees("\nhm")
    alice.open("home")


def share(alice, bob, folder):
    (folder / "sea.jpg").write_bytes(picture("jpg"))
    bob.open("home")
    bob.find("Attach").send_keys(str(folder / "sea.jpg"))
    bob.sees("Uploaded")
    bob.write("What is new?", "The sea: https://far.example/sea#top.")
    alice.press("new post")
    eventually(lambda: alice.run("return document.images[0]?.naturalHeight") == 640)
    short = alice.find("far.example").get_attribute("href")
    assert httpx.get(short, trust_env=False).headers["location"] == "https://far.example/sea#top"

    def shows_the_click():
        bob.open("saved")
        bob.press("Your links")
        bob.sees("Disable")
        return "1 click" in bob.text()

    eventually(shows_the_click)


def keep_safe(alice, other):
    alice.press("more", "while you were out")
    alice.press("Report", "while you were out")
    alice.press("spam")
    alice.sees("Reported")
    alice.press("Mute bob")
    alice.lacks("while you were out")
    alice.open("saved")
    alice.sees("are kept here")

    other.open("home")
    other.press("Switch user")
    other.press("Dave")
    alice.open("user=dave")
    alice.sees("not open to you")
    alice.press("Follow")
    alice.sees("Requested")
    other.open("bell")
    other.press("Accept", "Alice")
    alice.sees("Only my followers")
    other.open("user=alice")
    other.press("Block")
    alice.lacks("Only my followers")


def run_the_ten_lines(browser, site, bob_posts):
    lines = re.search(r"^```js\n(.*?)^```", (ROOT / "README.md").read_text(), re.M | re.S)[1]
    assert len(lines.splitlines()) == 10
    bundle = [ROOT / "node_modules/.bin/esbuild", "--bundle"]
    session = httpx.post(f"{site}/session?user=alice", trust_env=False).json()
    browser.get(site)
    browser.execute_script(
        """const [FEEDD_URL, fetchToken] = [arguments[0].url, () => arguments[0].token];
           const [list, button] = ["div", "button"].map((tag) => document.createElement(tag));
           document.body.replaceChildren(button, list);"""
        + run(*bundle, input=lines, cwd=ROOT).stdout,
        session,
    )
    eventually(lambda: "rings of Saturn" in browser.find_element("tag name", "div").text)
    bob_posts()
    eventually(lambda: browser.find_element("tag name", "button").text == "1 new posts")


def browse_the_reference(browser, url):
    browser.get(url)
    eventually(lambda: len(browser.find_elements("tag name", "details")) > 150)
    browser.find_element("id", "search").send_keys("createpost")
    route = browser.find_element("id", "createPost")
    route.click()
    assert "POST /post" in route.text and "Idempotency-Key" in route.text
    route.find_element("link text", "NewPost").click()
    eventually(lambda: "reply_policy?" in browser.find_element("id", "NewPost").text)


@pytest.fixture
def unstarted(tmp_path):
    with stack_in(tmp_path / "Zoë's demo") as stack:
        yield stack


def test_the_first_minutes(unstarted):
    with demo(unstarted) as output, chromium() as browser:
        assert "  captain-comet: " in output and "dave:" not in output
        site = address(output, "The example app")
        lines = [line for line in output.splitlines() if line.startswith(("  . ", "  curl "))]

        def paste():
            pasted = run("bash", "-ec", "\n".join(lines), env={"no_proxy": "*"}).stdout
            assert '"delivery":"pull"' in pasted and '"code"' not in pasted

        run_the_ten_lines(browser, site, paste)
        browse_the_reference(browser, address(output, "The API reference"))
        with httpx.Client(base_url=site, trust_env=False) as http:
            assert http.post("/session?user=stranger").status_code == 404
            assert http.post("/session?user=bob", headers={"Host": "a.example"}).status_code == 421

        alice, bob = Visitor(browser, site, "Alice", 1100), Visitor(browser, site, "Bob", 360)
        dark = {"features": [{"name": "prefers-color-scheme", "value": "dark"}]}
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", dark)
        colour = "return getComputedStyle(document.body).backgroundColor"
        assert (alice.run(colour), bob.run(colour)) == ("rgb(246, 245, 250)", "rgb(17, 16, 24)")
        for scene in post_and_react, go_offline, chat:
            scene(alice, bob)
        share(alice, bob, unstarted.dir)
        keep_safe(alice, bob)
        logged = browser.get_log("browser")
        assert [each for each in logged if each["source"] != "network"] == []

    with demo(unstarted) as again:
        assert 'alice: "Which night?"' in again and address(again, "The example app") == site
