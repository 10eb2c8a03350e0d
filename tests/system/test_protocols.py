"""HTTP/2, HTTP/1.1 and TLS, and the answers that belong to no route."""

import json
import ssl

import pytest

from harness import expect, not_found, problem, run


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
