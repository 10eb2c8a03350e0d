"""A small client for feedd's HTTP API."""

from typing import Any
from urllib.parse import quote

import h2.exceptions
import httpx
from lib import no_delay

from . import openapi

Json = dict[str, Any]

# The h2 package takes the answers that rightly follow a GOAWAY for an error.
CONNECTION_ERRORS = (httpx.TransportError, h2.exceptions.ProtocolError)


def expect(response: httpx.Response, status: int) -> Any:
    """Checks the status, and returns the JSON body, or None if there is no body."""
    request = response.request
    assert response.status_code == status, (
        f"{request.method} {request.url} gave {response.status_code}, not {status}: "
        f"{response.text[:500]}"
    )
    return response.json() if response.content else None


def ids(posts: list[Json]) -> list[str]:
    return [post["id"] for post in posts]


def segment(name: str) -> str:
    """A user id or a key as one segment of a path."""
    return quote(name, safe="")


class Client:
    """Speaks HTTP/2 with prior knowledge. For one thread: `clone` gives another its own.

    `request` and `get` return the response whatever it is, a stream still open.
    The other methods insist on success.
    With a server key, `user` names whom a request acts for, and None means the app.
    """

    def __init__(self, url: str, token: str | None, **options: Any) -> None:
        self.url = url
        self.token = token
        self._options: Json = {"http1": False, "http2": True, "verify": False, **options}
        self._http = self._connect()

    def _connect(self) -> httpx.Client:
        return no_delay.client(
            base_url=self.url,
            headers={"Authorization": f"Bearer {self.token}"} if self.token else None,
            timeout=30,
            **self._options,
        )

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def reconnect(self) -> None:
        self._http.close()
        self._http = self._connect()

    def clone(self) -> "Client":
        return Client(self.url, self.token, **self._options)

    def request(
        self,
        method: str,
        path: str,
        user: str | None = None,
        params: Json | None = None,
        **options: Any,
    ) -> httpx.Response:
        query = {k: v for k, v in {"user": user, **(params or {})}.items() if v is not None}
        request = self._http.build_request(method, path, params=query or None, **options)
        response = self._http.send(request, stream=True)
        if response.headers.get("content-type") != "text/event-stream":
            response.read()
        openapi.check(response)
        return response

    def get(self, path: str, user: str | None = None, **params: Any) -> httpx.Response:
        return self.request("GET", path, user, params)

    def post(self, user: str | None, text: str | None = "hello", **fields: Any) -> Json:
        body = fields if text is None else {"text": text, **fields}
        post: Json = expect(self.request("POST", "/post", user, json=body), 201)
        return post

    def post_many(self, user: str, count: int) -> list[str]:
        """Returns the ids, newest first."""
        return [self.post(user, f"post {n}")["id"] for n in range(count)][::-1]

    def edit(self, user: str | None, post_id: str, **fields: Any) -> Json:
        post: Json = expect(self.request("PATCH", f"/post/{post_id}", user, json=fields), 200)
        return post

    def delete(self, user: str | None, post_id: str) -> None:
        expect(self.request("DELETE", f"/post/{post_id}", user), 204)

    def _relate(self, method: str, kind: str, user: str | None, others: tuple[str, ...]) -> None:
        for other in others:
            expect(self.request(method, f"/{kind}/{segment(other)}", user), 204)

    def follow(self, user: str | None, *others: str) -> None:
        self._relate("PUT", "following", user, others)

    def unfollow(self, user: str | None, *others: str) -> None:
        self._relate("DELETE", "following", user, others)

    def mute(self, user: str | None, *others: str) -> None:
        self._relate("PUT", "mutes", user, others)

    def unmute(self, user: str | None, *others: str) -> None:
        self._relate("DELETE", "mutes", user, others)

    def block(self, user: str | None, *others: str) -> None:
        self._relate("PUT", "blocks", user, others)

    def unblock(self, user: str | None, *others: str) -> None:
        self._relate("DELETE", "blocks", user, others)

    def like(self, user: str | None, post_id: str) -> None:
        expect(self.request("PUT", f"/post/{post_id}/like", user), 204)

    def unlike(self, user: str | None, post_id: str) -> None:
        expect(self.request("DELETE", f"/post/{post_id}/like", user), 204)

    def put(self, user: str | None, path: str, **body: Any) -> None:
        expect(self.request("PUT", path, user, json=body or None), 204)

    def remove(self, user: str | None, path: str) -> None:
        expect(self.request("DELETE", path, user), 204)

    def make_group(self, name: str, *members: str, **fields: Any) -> str:
        expect(self.request("PUT", f"/groups/{segment(name)}", json=fields), 200)
        for member in members:
            self.put(None, f"/groups/{segment(name)}/members/{segment(member)}")
        return name

    def repost(self, user: str | None, post_id: str) -> Json:
        return self.post(user, None, repost_of=post_id)

    def show(self, user: str | None, post_id: str, **params: Any) -> Json:
        post: Json = expect(self.get(f"/post/{post_id}", user, **params), 200)
        return post

    def set_user(self, name: str, **fields: Any) -> Json:
        profile: Json = expect(self.request("PATCH", f"/users/{segment(name)}", json=fields), 200)
        return profile

    def erase(self, name: str) -> None:
        expect(self.request("DELETE", f"/users/{segment(name)}"), 202)

    def export(self, name: str) -> str:
        response = self.get(f"/users/{segment(name)}/export")
        assert response.status_code == 200, response.text
        return response.text

    def profile(self, name: str, user: str | None = None) -> Json:
        profile: Json = expect(self.get(f"/users/{segment(name)}", user), 200)
        return profile

    def page(self, user: str | None, path: str = "/feed", **params: Any) -> Json:
        """One page, which must not be partial."""
        page: Json = expect(self.get(path, user, **params), 200)
        assert "partial" not in page, f"{path} gave a partial page"
        return page

    def pages(
        self, user: str | None, path: str = "/feed", limit: int = 7, **first: Any
    ) -> list[Json]:
        """Every page to the end. `first` has parameters for the first page alone."""
        pages = [self.page(user, path, limit=limit, **first)]
        while pages[-1]["next"] is not None:
            assert len(pages) < 10_000, f"{path} does not end"
            pages.append(self.page(user, path, limit=limit, cursor=pages[-1]["next"]))
        return pages

    def walk(
        self, user: str | None, path: str = "/feed", limit: int = 7, **first: Any
    ) -> list[str]:
        """The ids of the posts on every page."""
        return [i for page in self.pages(user, path, limit, **first) for i in ids(page["posts"])]

    def poll(self, user: str | None, since: str, limit: int = 7) -> tuple[list[str], str]:
        """The ids of all that has arrived since a `newer` cursor, and the next such cursor."""
        pages = self.pages(user, limit=limit, since=since)
        return [i for page in pages for i in ids(page["posts"])], pages[0]["newer"]

    def users(self, path: str, user: str | None = None, limit: int = 7) -> list[str]:
        """The names on every page of a list of users."""
        return [name for page in self.pages(user, path, limit) for name in page["users"]]
