"""config/haproxy.cfg, with only its addresses and its certificate changed."""

import contextlib
import itertools
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

from harness import ROOT, Client, eventually
from harness.certificates import certify
from harness.events import Listener
from harness.tokens import sign


@contextlib.contextmanager
def edge_before(stack):
    """Gives a function that makes clients of the edge."""
    certificate, key = certify(stack.dir, "edge")
    both = stack.dir / "edge.pem"
    both.write_text(certificate.read_text() + key.read_text())
    with socket.create_server(("127.0.0.1", 0)) as listener, contextlib.ExitStack() as cleanup:
        config = (ROOT / "config/haproxy.cfg").read_text()
        for old, new in {
            "bind :443": f"bind fd@{listener.fileno()}",
            "/etc/haproxy/feedd.pem": both,
            "maxconn 9000": "maxconn 200",
            "10.0.0.11:8080": f"127.0.0.1:{stack.port('api0')}",
            "10.0.0.12:8080": f"127.0.0.1:{stack.port('api1')}",
        }.items():
            assert old in config
            config = config.replace(old, str(new))
        (stack.dir / "haproxy.cfg").write_text(config)
        log = cleanup.enter_context(open(stack.dir / "log/haproxy.log", "w"))
        command = ["/usr/sbin/haproxy", "-db", "-f", stack.dir / "haproxy.cfg"]
        proxy = subprocess.Popen(command, stdout=log, stderr=log, pass_fds=[listener.fileno()])
        cleanup.callback(proxy.wait)
        cleanup.callback(proxy.kill)
        url = f"https://127.0.0.1:{listener.getsockname()[1]}"

        def connect(token, http2=True):
            client = Client(url, token, verify=str(certificate), http1=True, http2=http2)
            return cleanup.enter_context(client)

        yield connect


def pages_by_process(stack):
    return [stack.metric("feedd_feed_pages_total", name) for name in ("api0", "api1")]


def test_it_speaks_tls_passes_streams_and_keeps_each_user_to_one_process(new_stack):
    stack = new_stack({"api.heartbeat": "1s"}, api=2)
    secret, used = stack.setting("auth.jwt_secrets"), set()
    with edge_before(stack) as connect:
        app = connect(stack.key)
        assert app.get("/healthz").http_version == "HTTP/2"
        assert connect(None, http2=False).get("/healthz").http_version == "HTTP/1.1"
        for name in [f"user{n}@example.org" for n in range(12)]:
            before = pages_by_process(stack)
            app.page(name)
            for http2 in True, False:
                connect(sign(secret, name), http2).page(None)
            gained = [now - then for now, then in zip(pages_by_process(stack), before)]
            assert sorted(gained) == [0, 3]
            used.add(gained.index(3))
        assert used == {0, 1}

        token = sign(secret, "reader")
        for http2 in True, False:
            with Listener(connect(None, http2), None, access_token=token) as stream:
                post = app.post("reader")["id"]
                assert stream.next().post == post

        stack.kill("api0")
        eventually(lambda: "feedd/api0 is DOWN" in stack.log("haproxy"))
        stack.start("api0")
        eventually(lambda: "feedd/api0 is UP" in stack.log("haproxy"))
    assert "/feed/stream" in stack.log("haproxy") and token not in stack.log("haproxy")


def test_a_rolling_restart_fails_no_request(new_stack):
    stack, over = new_stack(api=2).without_fsync(), threading.Event()

    def work(number, api):
        posts = []
        while not over.is_set():
            posts.insert(0, api.post(f"user{number}")["id"])  # with no key, so it is never retried
            api.page(f"user{number}")
        return posts

    with edge_before(stack) as connect, ThreadPoolExecutor(6) as pool:
        results = pool.map(work, itertools.count(), [connect(stack.key, n % 2) for n in range(6)])
        try:
            for name in "api0", "api1", "api0":
                stack.restart(name)
                eventually(lambda: stack.metric("feedd_posts_total", name) > 20)
        finally:
            over.set()
        for number, posts in enumerate(results):
            assert stack.api.walk(f"user{number}", limit=100) == posts
