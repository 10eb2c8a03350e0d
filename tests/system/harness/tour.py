"""Uses each route of the feeds besides the home feed, for the tests of statements' plans."""

from .bell import badge, choose, events, notify, see_all
from .client import Client, Json, expect
from .events import Listener
from .files import fetch, picture, shorten, upload
from .messages import send, set_settings, start
from .moderation import release, report, set_state
from .social import EVERYTHING, in_seconds, thread
from .stack import Stack, eventually


def read_on(api: Client, user: str | None, path: str, **query: str) -> None:
    if cursor := api.page(user, path, **query)["next"]:
        api.page(user, path, cursor=cursor)


def tour_bell(stack: Stack, name: str, other: str, hit: str) -> None:
    api, fan = stack.api, f"{name}-admirer"
    api.follow(fan, name)
    for path in "like", "reactions/heart":
        api.put(fan, f"/post/{hit}/{path}")
    api.repost(fan, hit)
    api.set_user(f"{name}-coy", private=True)
    api.put(name, f"/follow-requests/{name}-coy")
    for actor in other, fan:
        notify(api, name, "prize", actor=actor, group="g", key=actor)
    stack.drain()
    badge(api, f"{name}-coy")
    for each in api.page(name, "/notifications", types="like,follow,prize")["notifications"]:
        read_on(api, name, f"/notifications/{each['id']}/users")
        api.put(name, f"/notifications/{each['id']}/read")
    read_on(api, name, "/notifications")
    see_all(api, name)
    choose(api, name, quote="following")
    api.put(name, f"/post/{hit}/mute")
    events(api)


def tour_moderation(stack: Stack, name: str, other: str) -> None:
    api, asker = stack.api, f"{name}-asker"
    api.put(None, f"/groups/{name}/members/{other}", role="moderator")
    api.put(other, f"/groups/{name}/members/{asker}", role="banned")
    held = api.post(name, group=name, held=True)["id"]
    stack.drain()
    since = api.page(name)["newer"]
    for user in None, other:
        for state in "held", "all":
            api.page(user, "/moderation/posts", state=state)
    release(api, held)
    item = report(api, asker, post=held)
    report(api, asker, user=other)
    set_state(api, other, item, "resolved")
    api.set_user(f"{name}-brief", state="suspended", until=in_seconds(1))
    for state in "suspended", "erased":
        api.page(None, "/moderation/users", state=state)
    for path in "/reports", f"/reports/{item}", "/moderation/log":
        read_on(api, None, path)
        read_on(api, other, path)
    api.page(None, "/moderation/log", about=name)
    api.page(other, f"/groups/{name}/members", role="banned")
    api.export(asker)
    stack.drain()
    assert api.poll(name, since)[0] == [held]
    api.delete(name, held)
    eventually(lambda: str(api.profile(f"{name}-brief")["state"]) == "active")
    api.erase(asker)


def tour_messages(stack: Stack, name: str, other: str) -> None:
    api, guest = stack.api, f"{name}-guest"
    since = api.page(name, "/conversations")["newer"]
    set_settings(api, name, presence=True)
    chats = start(api, guest, name), start(api, name, other, f"{name}-third")
    api.put(name, f"/conversations/{chats[1]}/members/{guest}")
    for chat in chats:
        path = f"/conversations/{chat}"
        seq = [send(api, guest, chat, key=key)["seq"] for key in "ab"][0]
        expect(api.request("PATCH", f"{path}/messages/{seq}", guest, json={"text": "new"}), 200)
        report(api, name, message={"conversation": chat, "seq": seq})
        api.remove(guest, f"{path}/messages/{seq}")
        api.put(name, f"{path}/marker", read=seq)
        api.put(name, f"{path}/typing")
        api.page(name, path)
        read_on(api, name, f"{path}/messages")
    api.remove(guest, f"/conversations/{chats[1]}/members/{guest}")
    read_on(api, name, "/conversations")
    read_on(api, name, "/conversations/changes", since=since)
    api.page(name, "/presence", id=guest)
    api.export(guest)
    api.erase(guest)


def tour_files(stack: Stack, name: str) -> None:
    api, guest = stack.api, f"{name}-filer"
    for user in name, guest:
        since = api.page(user, "/files")["newer"]
        upload(api, user, "notes", b"one")
        notes = upload(api, user, "notes", b"two", base=1)["id"]
        attachments = [{"file": upload(api, user, "picture", picture("png"))["id"]}]
        post = api.post(user, attachments=attachments, links=["https://far.example"] * 2)
        fetch(api, post["attachments"][0]["url"])
        link = f"/links/{shorten(api, user)['code']}"
        api.get(link.replace("/links/", "/l/")), api.get("/l/unknown")
        expect(api.request("PATCH", link, user, json={"disabled": True}), 200)
        for path in "/files", f"/files/{notes}/versions", "/links":
            read_on(api, user, path)
        api.export(user)
        api.remove(user, f"/files/{notes}")
        api.page(user, "/files", since=since)
    api.erase(guest)
    eventually(lambda: api.get(link).status_code == 404)


def tour_feeds(stack: Stack, name: str, other: str, hit: str) -> None:
    """`name` is also that of a topic, a group and a list. `hit` is a public post of theirs."""
    api = stack.api
    api.make_group(name, name)
    for path in f"topics/{name}/follow", f"lists/{name}/members/{other}", f"post/{hit}/pin":
        api.put(name, f"/{path}")
    for path in "bookmark", "reactions/heart":
        api.put(name, f"/post/{hit}/{path}")
    api.put(name, "/muted-words/soon", until=in_seconds(1))
    api.put(name, f"/mutes/{name}-soon", until=in_seconds(1))
    api.set_user(f"{name}-shy", private=True)
    api.put(name, f"/follow-requests/{name}-shy")
    api.put(f"{name}-shy", f"/followers/{name}")
    api.post(other, mentions=[name], expires_at=in_seconds(3600))
    poll = api.post(name, group=name, poll={"options": ["a", "b"]})["id"]
    api.put(name, f"/post/{poll}/vote", option=1)
    api.remove(name, f"/post/{hit}/replies/{api.post(other, reply_to=hit, comment=True)['id']}")

    feeds = [f"/{kind}/{name}/posts" for kind in ("topics", "groups", "lists")]
    for path in *feeds, "/feed/public", f"/post/{hit}/quotes":
        since = api.page(name, path)["newer"]
        fields: Json = {"group": name} if "groups" in path else {"topics": [name], "repost_of": hit}
        newest = [api.post(name if "groups" in path else other, **fields) for _ in range(34)][-1]
        stack.drain()
        with Listener(api, name, since, feed=path) as stream:
            stream.until(newest["id"])
        read_on(api, name, path, **EVERYTHING)
    for path in "/feed/public", f"/post/{hit}/quotes":
        api.page(None, path)  # the app's pages always come from the index
    for path in "/bookmarks", f"/users/{name}/likes", f"/users/{name}/pins":
        read_on(api, name, path, **EVERYTHING)
    lists = [f"/groups/{name}/members", f"/lists/{name}/members", f"/post/{hit}/reactions/heart"]
    for path in *lists, "/topics", "/groups", "/lists", "/follow-requests":
        read_on(api, name, path)
    read_on(api, other, f"/post/{hit}/thread")
    tour_bell(stack, name, other, hit)
    tour_moderation(stack, name, other)
    tour_messages(stack, name, other)
    tour_files(stack, name)
    thread(api, name, poll)
    expect(api.get("/users", name, id=other), 200)
    eventually(lambda: not api.page(name, "/muted-words")["muted_words"])
    api.put(name, f"/lists/short/members/{other}")
    api.remove(name, "/lists/short")  # this must end each member, so a long one would cost more
    api.remove(None, f"/groups/{name}")
    stack.feedctl("drain", "--timeout", "5m")
