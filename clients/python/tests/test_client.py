"""tests/system/test_python_client.py runs these on the installed package."""

import asyncio
import io
import os
import time
import uuid

import httpx
import pytest

import feedd

URL, KEY, SECRET = (os.environ[name] for name in ("FEEDD_URL", "FEEDD_KEY", "JWT_SECRET"))


@pytest.fixture
def app():
    with feedd.Client(URL, KEY) as client:
        yield client


@pytest.fixture
def name():
    return f"é&?#,+-{uuid.uuid4().hex}"


def test_lists_have_pages_and_names_stay_text(app, name):
    ada = app.as_user(name)
    since = ada.get_feed()["newer"]
    for text in "abcde":
        ada.create_post(text=text, key=f"{text}?#")
    found = feedd.pages(ada.get_feed, limit=2, since=since)
    assert ["".join(post["text"] for post in page["posts"]) for page in found] == ["ed", "cb", "a"]
    ada.like_by_key(name, "c?#")
    assert ada.get_post_by_key(name, "c?#", with_=["liked", "vote"])["liked"]
    assert [user["id"] for user in app.get_users(id=[name, "b"])["users"]] == [name, "b"]
    assert len(app.as_stranger().get_user_posts(name)["posts"]) == 5
    assert sum('"text"' in line for line in app.export_user(name).iter_lines()) == 5
    assert ada.change_notification_settings(values={"like": "nobody"})["like"] == "nobody"
    for mistake in lambda: ada.unfollow(".."), lambda: ada.erase_user("b"), lambda: app.as_user(""):
        with pytest.raises(ValueError):
            mistake()
    with pytest.raises(feedd.FeeddError, match="invalid_request: limit") as raised:
        ada.get_feed(limit=0)
    assert raised.value.status == 400 and raised.value.request_id


class Flaky(httpx.BaseTransport, httpx.AsyncBaseTransport):
    """Loses the first answer that is a success, and then asks for a pause."""

    def __init__(self):
        self.times, self.real = [], httpx.HTTPTransport()

    def handle_request(self, request):
        response = self.real.handle_request(request)
        if response.is_success:
            self.times.append(time.monotonic())
        if len(self.times) == 1:
            raise httpx.ReadError("lost")
        if len(self.times) == 2:
            return httpx.Response(429, headers={"Retry-After": "1"})
        return httpx.Response(response.status_code, content=response.read())

    async def handle_async_request(self, request):
        return self.handle_request(request)


@pytest.mark.parametrize("is_async", [False, True])
def test_a_token_is_renewed_and_a_retried_post_is_made_once(app, name, is_async):
    flaky, lives = Flaky(), [-100, 100]

    def token():
        return feedd.mint_token(SECRET, name, seconds=lives.pop(0))

    async def post():
        async def async_token():
            return token()

        http = httpx.AsyncClient(transport=flaky)
        async with feedd.AsyncClient(URL, async_token, http=http) as ada:
            await ada.create_post(text="once")

    if is_async:
        asyncio.run(post())
    else:
        feedd.Client(URL, token, http=httpx.Client(transport=flaky)).create_post(text="once")
    assert len(flaky.times) == 3 and flaky.times[2] - flaky.times[1] >= 1 and not lives
    assert app.get_user(name)["posts"] == 1
    with pytest.raises(feedd.Unreachable):
        feedd.Client(URL, KEY, retries=0, http=httpx.Client(transport=Flaky())).get_health()
    with pytest.raises(feedd.FeeddError, match="unauthorized"):
        feedd.Client(URL, lambda: "bad").get_feed()


def test_events_are_followed_from_a_cursor(app, name):
    *_, last = feedd.pages(app.get_events)
    post = app.as_user(name).create_post(text="a")["id"]

    async def first():
        async with feedd.AsyncClient(URL, KEY) as other:
            async for page in feedd.async_follow_events(other, last["next"], pause=0.05):
                if has_post(page):
                    return page

    def has_post(page):
        return page["events"][-1]["data"]["id"] == post

    page = next(filter(has_post, feedd.follow_events(app, last["next"], pause=0.05)))
    assert asyncio.run(first())["events"][-1] == page["events"][-1]


def test_an_outbox_outlasts_an_outage_and_a_stream_brings_its_messages(app, name, tmp_path):
    ada, ben = app.as_user(name), app.as_user(f"{name}2")
    chat = ada.start_conversation(members=[f"{name}2"])["id"]
    since = ben.get_conversations()["newer"]
    outbox = feedd.Outbox(tmp_path / "outbox")
    for conversation, text in (chat, "a"), ("1", "lost"), (chat, "b\u2028"):
        outbox.add(conversation, text=text)
    offline = feedd.Client(URL, KEY, retries=0, http=httpx.Client(transport=Flaky()))
    assert outbox.flush(offline.as_user(name)) == []
    outbox.close()

    async def send_and_hear():
        async with feedd.AsyncClient(URL, KEY) as other:
            assert len(await outbox.async_flush(other.as_user(name))) == 2
            ben.mark_conversation(chat, read=2)
            async for event in feedd.async_listen(other.as_user(name), since, also="messages"):
                if event.name == "receipt":
                    return event.data["read"]

    outbox = feedd.Outbox(tmp_path / "outbox")
    assert asyncio.run(send_and_hear()) == 2 and outbox.flush(ada) == []
    assert [fields["text"] for _, fields, _ in outbox.take_refused()] == ["lost"]
    events = feedd.listen(ben, since, also="messages")
    heard = (event.data["text"] for event in events if event.name == "message")
    assert (next(heard), next(heard)) == ("a", "b\u2028")


def test_a_webhook_that_feedd_has_sent_is_verified(monkeypatch):
    secret, body = os.environ["WEBHOOK_SECRET"], os.environ["WEBHOOK_BODY"].encode()
    headers = httpx.QueryParams(os.environ["WEBHOOK_HEADERS"])
    assert feedd.verify_webhook(secret, body, headers)["type"] == "post.created"
    for wrong in (body + b" ", headers), (body, {}), (body, {"webhook-signature": "v1,é"}):
        with pytest.raises(feedd.WebhookError, match="no signature"):
            feedd.verify_webhook(secret, *wrong)
    later = time.time() + 400
    monkeypatch.setattr(time, "time", lambda: later)
    with pytest.raises(feedd.WebhookError, match="five minutes"):
        feedd.verify_webhook(secret, body, headers)


def test_an_upload_resumes_and_a_change_sends_one_chunk(app, name):
    ada, content, seen = app.as_user(name), io.BytesIO(os.urandom(3 << 20)), []

    def interrupt(sent, size):
        if sent:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        feedd.upload(ada, content, "a", on_progress=interrupt)
    feedd.upload(ada, content, "a", on_progress=lambda sent, size: seen.append(sent >> 20))
    content.getbuffer()[0] ^= 1

    async def again():
        async with feedd.AsyncClient(URL, KEY) as client:
            options = {"base": 1, "on_progress": lambda sent, size: seen.append(sent >> 20)}
            return await feedd.async_upload(client.as_user(name), content, "a", **options)

    file = asyncio.run(again())
    assert (seen, file["version"]) == ([1, 2, 3, 2, 3], 2)
    assert ada.get_content(file["id"]).read() == content.getvalue()
    assert ada.get_link(ada.create_link(url="https://far.example")["code"])["clicks"] == 0
