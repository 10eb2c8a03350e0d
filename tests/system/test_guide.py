"""Runs the examples of the guides as they stand."""

import http.server
import os
import re
import socket
import subprocess
import threading

import pytest

from harness import ROOT, eventually, run
from harness.browser import chromium
from harness.receiver import SECRETS, library_folder
from harness.stack import PARTS


def examples(language, page="integration"):
    guide = (ROOT / f"docs/{page}.md").read_text()
    return "\n".join(re.findall(rf"^```{language}\n(.*?)^```", guide, re.MULTILINE | re.DOTALL))


@pytest.mark.parametrize(
    "pages", [["integration"], ["apps"], ["moderation", "messages", "links"]], ids=" ".join
)
def test_the_shell_examples_print_what_their_comments_say(new_stack, pages):
    stack, script = new_stack(PARTS), "\n".join(examples("sh", page) for page in pages)
    env = {**stack.env, "no_proxy": "*"}
    printed = run("bash", "-euo", "pipefail", "-c", script, env=env).stdout
    expected = re.findall(r"# → (.*)", script)
    assert len(expected) >= 6 and printed.splitlines() == expected


# What the guide leaves to the app, and then a use of all that it defines.
AROUND = """
const [url, jwt, done] = arguments;
const shown = [];
const getToken = async () => jwt;
const show = (post) => shown.push(post.text), remove = () => shown.push("-");
let badge;
const showBadge = (count) => { badge = count; };
const until = async (holds) => { while (!holds()) await new Promise((go) => setTimeout(go, 20)); };
(async () => {
  %s
  const first = await publish("first");
  for (let n = 0; n < 25; n++) await publish(`more ${n}`);
  const all = [];
  for await (const post of wholeFeed()) all.push(post.text);
  const {newer} = await call("GET", "/feed");
  for (let n = 0; n < 25; n++) await publish(`polled ${n}`);
  const polled = await poll(newer);
  const stop = listen(polled.newer);
  await publish("live");
  await until(() => shown.includes("live"));
  await call("DELETE", `/post/${first.id}`);
  await until(() => shown.includes("-"));
  await until(() => badge === 1);
  const bell = await openBell();
  await until(() => badge === 0);
  stop();
  return {all, polled: polled.posts.map((post) => post.text), shown, bell};
})().then(done, (error) => done({error: String(error)}));
"""


class BlankPage(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n<title>app</title>")


def test_the_javascript_examples_work_in_a_browser(new_stack):
    with http.server.ThreadingHTTPServer(
        ("127.0.0.1", 0), BlankPage
    ) as site, chromium() as browser:
        origin = f"http://127.0.0.1:{site.server_port}"
        stack = new_stack({"api.cors_origins": origin}).without_fsync()
        threading.Thread(target=site.serve_forever, daemon=True).start()
        browser.get(origin)
        for name in "abcde":
            stack.api.follow(name, "alice")
        token = stack.token("alice", "read post react")
        result = browser.execute_async_script(AROUND % examples("js"), stack.urls[0], token)
        site.shutdown()
    assert "error" not in result, result
    assert result["all"] == [f"more {n}" for n in range(24, -1, -1)] + ["first"]
    assert result["polled"][:25] == [f"polled {n}" for n in range(24, -1, -1)]
    assert result["shown"][-2:] == ["live", "-"]
    assert result["bell"] == ["follow: e, d, c and 2 more"]


SEND_PUSH = "function sendPush(user, message) { console.log(`${user}: ${message}`); }"


def test_the_receiver_turns_a_webhook_into_pushes(new_stack, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = ["node", "--input-type=module", "--eval", examples("mjs") + SEND_PUSH]
    env = {**os.environ, "PORT": str(port), "WEBHOOK_SECRET": SECRETS[0]}
    pushes = library_folder(tmp_path) / "pushes"
    with (
        pushes.open("w") as out,
        subprocess.Popen(command, cwd=tmp_path, env=env, stdout=out) as app,
    ):
        try:
            settings = {"webhook.url": f"http://127.0.0.1:{port}", "webhook.secret": SECRETS[0]}
            api = new_stack(settings | {"events.types": "notification.created"}, pg=1).api
            api.like("ben", api.post("ada")["id"])
            api.follow("cy", "ada")
            expected = "ada: ben liked your post\nada: cy follows you\n"
            eventually(lambda: pushes.read_text() == expected)
        finally:
            app.kill()
