"""Answers are compressed for clients that ask."""

import pytest

from harness.events import Listener

ORIGIN = "https://app.example"


def read(client, reader, encoding, method="GET", **params):
    headers = {"Accept-Encoding": encoding, "Origin": ORIGIN}
    return client.request(method, "/feed", reader, params, headers=headers)


@pytest.mark.parametrize("http2", [True, False], ids=["HTTP/2", "HTTP/1.1"])
def test_a_page_is_compressed_only_for_a_client_that_asks(stack, api, user, http2):
    reader, client = user(), stack.client(stack.key, http2=http2, http1=not http2)
    api.post_many(reader, 20)
    plain, packed = read(client, reader, "identity"), read(client, reader, "br, gzip;q=0.5")
    assert packed.headers["content-encoding"] == "gzip"
    assert packed.json()["posts"] == plain.json()["posts"]
    assert packed.num_bytes_downloaded == int(packed.headers["content-length"])
    assert packed.num_bytes_downloaded < plain.num_bytes_downloaded / 3
    for answer in plain, packed:
        assert answer.headers.get_list("vary") == ["Origin", "Accept-Encoding"]
    for answer in plain, read(client, reader, "gzip;q=0"), read(client, reader, "gzip", limit=1):
        assert "content-encoding" not in answer.headers
    head = read(client, reader, "gzip", "HEAD")
    assert (head.headers["content-encoding"], head.content) == ("gzip", b"")


def test_events_are_not_compressed(api, user):
    reader = user()
    with Listener(api, reader) as stream:
        assert "gzip" in stream.response.request.headers["accept-encoding"]
        post = api.post(reader, "long " * 1000)
        assert stream.next() == ("post", post)
        assert "content-encoding" not in stream.response.headers


def test_compression_can_be_turned_off(new_stack):
    api = new_stack({"api.compression": "off"}, pg=1).api
    api.post("reader", "long " * 1000)
    assert not {"content-encoding", "vary"} & set(read(api, "reader", "gzip").headers)
