"""HTTP/2, HTTP/1.1 and TLS, and the answers that belong to no route."""

import contextlib
import json
import ssl

import h2.events
import h2.settings
import pytest

from harness import expect, not_found, problem, run
from harness.wire import Http2


@pytest.mark.parametrize("version", ["HTTP/2", "HTTP/1.1"])
def test_one_port_serves_both_versions(stack, user, version):
    client = stack.client(stack.key, http2=version == "HTTP/2", http1=version == "HTTP/1.1")
    author = user()
    post = client.post(author)
    response = client.get("/feed", author)
    assert response.http_version == version
    assert expect(response, 200)["posts"] == [post]
    client.delete(author, post["id"])
    assert client.walk(author) == []


def test_a_body_may_come_in_chunks(stack, user):
    client = stack.client(stack.key, http2=False, http1=True)
    response = client.request("POST", "/post", user(), content=iter([b'{"text":', b' "parts"}']))
    assert expect(response, 201)["text"] == "parts"


def test_many_streams_share_a_connection(stack, api, user):
    author = user()
    api.post_many(author, 3)
    load = ["h2load", "-n", 400, "-c", 2, "-m", 50, "-H", f"Authorization: Bearer {stack.key}"]
    assert "status codes: 400 2xx" in run(*load, f"{api.url}/feed?user={author}").stdout


def read_answers(wire, count):
    """The bodies in the order of their requests. It opens a window only as it reads."""
    bodies = {}
    while count > 0:
        data = wire.socket.recv(65536)
        assert data, "the connection was closed"
        for event in wire.state.receive_data(data):
            assert not isinstance(event, h2.events.StreamReset | h2.events.ConnectionTerminated)
            if isinstance(event, h2.events.DataReceived):
                bodies[event.stream_id] = bodies.get(event.stream_id, b"") + event.data
                wire.state.acknowledge_received_data(event.flow_controlled_length, event.stream_id)
            count -= isinstance(event, h2.events.StreamEnded)
        wire.send(wire.state.data_to_send())
    return [json.loads(bodies[stream]) for stream in sorted(bodies)]


@pytest.mark.parametrize("window", [1000, 20000, 1 << 20])
def test_pages_that_are_answered_together_arrive_whole_in_any_window(stack, api, user, window):
    author = user()
    posts = [api.post(author, str(n) * 3000) for n in range(10)][::-1]
    limits = [n % 11 for n in range(88)]  # a limit of 0 is refused at once
    with contextlib.closing(Http2(stack.port("api0"))) as wire:
        wire.state.update_settings({h2.settings.SettingCodes.INITIAL_WINDOW_SIZE: window})
        wire.state.increment_flow_control_window(10 * window)
        for limit in limits:
            path = f"/feed?user={author}&limit={limit}"
            wire.ask("GET", path, {"authorization": f"Bearer {stack.key}"})
        answers = read_answers(wire, len(limits))
    assert [answer.get("posts", []) for answer in answers] == [posts[:limit] for limit in limits]


def test_curl_gets_a_feed(stack, api, user):
    author = user()
    post = api.post(author)
    curl = ["curl", "-qsf", "--noproxy", "*", "-H", f"Authorization: Bearer {stack.key}"]
    for version in ["--http1.1", "--http2", "--http2-prior-knowledge"]:
        page = json.loads(run(*curl, version, f"{api.url}/feed?user={author}").stdout)
        assert page["posts"] == [post]


def test_tls_offers_both_versions_by_alpn(new_stack, tmp_path):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    run(
        *"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2".split(),
        *["-subj", "/CN=feedd", "-addext", "subjectAltName=IP:127.0.0.1"],
        *["-out", certificate, "-keyout", key],
    )
    stack = new_stack({"api.tls_certificate": certificate, "api.tls_key": key})
    assert stack.urls[0].startswith("https://")

    for version in ["HTTP/2", "HTTP/1.1"]:
        trust = ssl.create_default_context(cafile=certificate)
        client = stack.client(stack.key, http1=True, http2=version == "HTTP/2", verify=trust)
        post = client.post("alice", version)
        response = client.get("/feed", "alice", limit=1)
        assert response.http_version == version
        assert expect(response, 200)["posts"] == [post]


@pytest.mark.parametrize("path", ["/", "/feeds", "/feed/extra", "/users/a/likes", "/metrics"])
def test_an_unknown_path_is_not_found(api, user, path):
    not_found(api.get(path, user()))


@pytest.mark.parametrize(
    "method, path, allowed",
    [
        ("POST", "/feed", {"GET"}),
        ("GET", "/post", {"POST"}),
        ("PUT", "/post/1", {"GET", "PATCH", "DELETE"}),
        ("POST", "/following/a", {"PUT", "DELETE"}),
    ],
)
def test_a_wrong_method_is_told_the_right_ones(api, user, method, path, allowed):
    response = api.request(method, path, user())
    problem(response, 405, "method_not_allowed")
    assert set(response.headers["allow"].split(", ")) - {"HEAD"} == allowed


def test_a_problem_is_valid_json_whatever_it_quotes(api, user):
    for field in ['"\\\n\x1b', "é" * 1000, "x" + "🙂" * 1000]:
        response = api.request("POST", "/post", user(), json={field: 1})
        problem(response, 400, "invalid_request")
        response.content.decode("utf-8")
