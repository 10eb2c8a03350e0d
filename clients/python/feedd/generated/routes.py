"""Written by `tools/clients generate` from the OpenAPI document. Do not edit."""

from abc import ABC, abstractmethod
from typing import Any, Literal, cast

import httpx

from ..calls import Call
from .types import (
    Badge,
    ChosenPosts,
    Conversation,
    ConversationChanges,
    Conversations,
    Events,
    File,
    Filed,
    Files,
    Group,
    Groups,
    Link,
    Links,
    Lists,
    Log,
    Marker,
    Message,
    MessageName,
    MessageSettings,
    Messages,
    ModeratedUsers,
    MutedWords,
    NewAttachment,
    NewPostPoll,
    Notifications,
    Notified,
    Page,
    Post,
    PostNameObject,
    Posts,
    Presences,
    Profile,
    Profiles,
    Queue,
    QueueItem,
    Relationships,
    Reports,
    Requested,
    Status,
    Thread,
    Topics,
    Users,
    Versions,
    With,
)


class Routes(ABC):
    @abstractmethod
    def _send(self, call: Call) -> Any:
        """Gives the body of the answer."""

    def get_bookmarks(
        self,
        *,
        limit: int | None = None,
        cursor: str | None = None,
        exclude: list[Literal["replies", "reposts", "outside_replies"]] | None = None,
        with_: list[With] | None = None,
        order: Literal["newest", "top"] | None = None,
    ) -> ChosenPosts:
        """The caller's bookmarks."""
        call = Call(
            "GET",
            "/bookmarks",
            [],
            query={
                "limit": limit,
                "cursor": cursor,
                "exclude": exclude,
                "with": with_,
                "order": order,
            },
        )
        return cast(ChosenPosts, self._send(call))

    def get_pins(
        self,
        user_id: str,
        *,
        limit: int | None = None,
        cursor: str | None = None,
        with_: list[With] | None = None,
        exclude: list[Literal["replies", "reposts", "outside_replies"]] | None = None,
        order: Literal["newest", "top"] | None = None,
    ) -> ChosenPosts:
        """The posts that a user has pinned."""
        call = Call(
            "GET",
            "/users/{}/pins",
            [user_id],
            query={
                "limit": limit,
                "cursor": cursor,
                "with": with_,
                "exclude": exclude,
                "order": order,
            },
        )
        return cast(ChosenPosts, self._send(call))

    def bookmark(self, post_id: str) -> None:
        """Bookmark a post."""
        call = Call("PUT", "/post/{}/bookmark", [post_id])
        self._send(call)

    def unbookmark(self, post_id: str) -> None:
        """Remove a bookmark."""
        call = Call("DELETE", "/post/{}/bookmark", [post_id])
        self._send(call)

    def bookmark_by_key(self, user_id: str, key: str) -> None:
        """Bookmark a post."""
        call = Call("PUT", "/users/{}/posts/{}/bookmark", [user_id, key])
        self._send(call)

    def unbookmark_by_key(self, user_id: str, key: str) -> None:
        """Remove a bookmark."""
        call = Call("DELETE", "/users/{}/posts/{}/bookmark", [user_id, key])
        self._send(call)

    def pin(self, post_id: str) -> None:
        """Pin one's own post."""
        call = Call("PUT", "/post/{}/pin", [post_id])
        self._send(call)

    def unpin(self, post_id: str) -> None:
        """Unpin a post."""
        call = Call("DELETE", "/post/{}/pin", [post_id])
        self._send(call)

    def pin_by_key(self, user_id: str, key: str) -> None:
        """Pin one's own post."""
        call = Call("PUT", "/users/{}/posts/{}/pin", [user_id, key])
        self._send(call)

    def unpin_by_key(self, user_id: str, key: str) -> None:
        """Unpin a post."""
        call = Call("DELETE", "/users/{}/posts/{}/pin", [user_id, key])
        self._send(call)

    def get_events(self, *, cursor: str | None = None, limit: int | None = None) -> Events:
        """What has happened, oldest first."""
        call = Call(
            "GET",
            "/events",
            [],
            query={"cursor": cursor, "limit": limit},
            takes_user=False,
        )
        return cast(Events, self._send(call))

    def put_chunk(self, hash: str, *, content: bytes) -> None:
        """Send one chunk of a file."""
        call = Call("PUT", "/chunks/{}", [hash], content=content)
        self._send(call)

    def get_files(
        self,
        *,
        limit: int | None = None,
        cursor: str | None = None,
        since: str | None = None,
    ) -> Files:
        """The caller's files, or what has changed among them."""
        call = Call("GET", "/files", [], query={"limit": limit, "cursor": cursor, "since": since})
        return cast(Files, self._send(call))

    def save_file(
        self,
        *,
        path: str,
        type: str | None = None,
        chunks: list[str],
        base: int | None = None,
        idempotency_key: str | None = None,
    ) -> File:
        """Save a version of a file."""
        call = Call(
            "POST",
            "/files",
            [],
            json={"path": path, "type": type, "chunks": chunks, "base": base},
            idempotency_key=idempotency_key,
        )
        return cast(File, self._send(call))

    def get_file(self, file_id: str) -> File:
        """The latest version of a file."""
        call = Call("GET", "/files/{}", [file_id])
        return cast(File, self._send(call))

    def delete_file(self, file_id: str, *, base: int | None = None) -> None:
        """Delete a file with all its versions."""
        call = Call("DELETE", "/files/{}", [file_id], query={"base": base})
        self._send(call)

    def get_versions(
        self,
        file_id: str,
        *,
        limit: int | None = None,
        cursor: str | None = None,
    ) -> Versions:
        """The versions of a file, latest first."""
        call = Call(
            "GET",
            "/files/{}/versions",
            [file_id],
            query={"limit": limit, "cursor": cursor},
        )
        return cast(Versions, self._send(call))

    def delete_version(self, file_id: str, version: str) -> None:
        """Delete an earlier version."""
        call = Call("DELETE", "/files/{}/versions/{}", [file_id, version])
        self._send(call)

    def get_content(
        self,
        file_id: str,
        *,
        version: int | None = None,
        thumbnail: bool | None = None,
    ) -> httpx.Response:
        """The bytes of a file."""
        call = Call(
            "GET",
            "/files/{}/content",
            [file_id],
            query={"version": version, "thumbnail": thumbnail},
            is_raw=True,
        )
        return cast(httpx.Response, self._send(call))

    def get_follow_requests(
        self,
        *,
        limit: int | None = None,
        cursor: str | None = None,
        with_: Literal["profiles"] | None = None,
    ) -> Users:
        """Those who ask to follow the caller."""
        call = Call(
            "GET",
            "/follow-requests",
            [],
            query={"limit": limit, "cursor": cursor, "with": with_},
        )
        return cast(Users, self._send(call))

    def ask_to_follow(self, user_id: str) -> None:
        """Ask to follow a private user."""
        call = Call("PUT", "/follow-requests/{}", [user_id])
        self._send(call)

    def withdraw_follow_request(self, user_id: str) -> None:
        """Withdraw a request to follow."""
        call = Call("DELETE", "/follow-requests/{}", [user_id])
        self._send(call)

    def get_group_posts(
        self,
        group: str,
        *,
        limit: int | None = None,
        cursor: str | None = None,
        since: str | None = None,
        exclude: list[Literal["replies", "reposts", "outside_replies"]] | None = None,
        with_: list[With] | None = None,
        order: Literal["newest", "top"] | None = None,
        explain: bool | None = None,
        post: str | None = None,
    ) -> Page:
        """A group's posts."""
        call = Call(
            "GET",
            "/groups/{}/posts",
            [group],
            query={
                "limit": limit,
                "cursor": cursor,
                "since": since,
                "exclude": exclude,
                "with": with_,
                "order": order,
                "explain": explain,
                "post": post,
            },
        )
        return cast(Page, self._send(call))

    def get_groups(self, *, limit: int | None = None, cursor: str | None = None) -> Groups:
        """The caller's groups."""
        call = Call("GET", "/groups", [], query={"limit": limit, "cursor": cursor})
        return cast(Groups, self._send(call))

    def get_group(self, group: str) -> Group:
        """A group."""
        call = Call("GET", "/groups/{}", [group])
        return cast(Group, self._send(call))

    def put_group(
        self,
        group: str,
        *,
        private: bool | None = None,
        data: dict[str, Any] | None = None,
    ) -> Group:
        """Make or change a group."""
        call = Call(
            "PUT",
            "/groups/{}",
            [group],
            json={"private": private, "data": data},
            takes_user=False,
        )
        return cast(Group, self._send(call))

    def delete_group(self, group: str) -> None:
        """Delete a group and its posts."""
        call = Call("DELETE", "/groups/{}", [group], takes_user=False)
        self._send(call)

    def get_group_members(
        self,
        group: str,
        *,
        limit: int | None = None,
        cursor: str | None = None,
        with_: Literal["profiles"] | None = None,
        role: Literal["member", "moderator", "banned", "requested"] | None = None,
    ) -> Users:
        """A group's members."""
        call = Call(
            "GET",
            "/groups/{}/members",
            [group],
            query={"limit": limit, "cursor": cursor, "with": with_, "role": role},
        )
        return cast(Users, self._send(call))

    def join_group(
        self,
        group: str,
        user_id: str,
        *,
        role: Literal["member", "moderator", "banned"] | None = None,
        reason: str | None = None,
    ) -> Requested | None:
        """Join a group, ask to, or set a user's role in it."""
        call = Call(
            "PUT",
            "/groups/{}/members/{}",
            [group, user_id],
            json={"role": role, "reason": reason},
        )
        return cast(Requested | None, self._send(call))

    def leave_group(self, group: str, user_id: str, *, reason: str | None = None) -> None:
        """Remove a member from a group."""
        call = Call("DELETE", "/groups/{}/members/{}", [group, user_id], json={"reason": reason})
        self._send(call)

    def get_feed(
        self,
        *,
        limit: int | None = None,
        cursor: str | None = None,
        since: str | None = None,
        exclude: list[Literal["replies", "reposts", "outside_replies"]] | None = None,
        with_: list[With] | None = None,
        order: Literal["newest", "top"] | None = None,
        repeats: bool | None = None,
        explain: bool | None = None,
        post: str | None = None,
    ) -> Page:
        """The home feed."""
        call = Call(
            "GET",
            "/feed",
            [],
            query={
                "limit": limit,
                "cursor": cursor,
                "since": since,
                "exclude": exclude,
                "with": with_,
                "order": order,
                "repeats": repeats,
                "explain": explain,
                "post": post,
            },
        )
        return cast(Page, self._send(call))

    def stream_feed(
        self,
        *,
        since: str | None = None,
        exclude: list[Literal["replies", "reposts", "outside_replies"]] | None = None,
        repeats: bool | None = None,
        feed: str | None = None,
        with_: list[With] | None = None,
        watch: list[str] | None = None,
        seconds: int | None = None,
        presence: list[str] | None = None,
        earlier: bool | None = None,
        also: str | None = None,
    ) -> httpx.Response:
        """A feed, live."""
        call = Call(
            "GET",
            "/feed/stream",
            [],
            query={
                "since": since,
                "exclude": exclude,
                "repeats": repeats,
                "feed": feed,
                "with": with_,
                "watch": watch,
                "seconds": seconds,
                "presence": presence,
                "earlier": earlier,
                "also": also,
            },
            is_raw=True,
        )
        return cast(httpx.Response, self._send(call))

    def get_replies(
        self,
        post_id: str,
        *,
        limit: int | None = None,
        cursor: str | None = None,
        since: str | None = None,
        exclude: list[Literal["replies", "reposts", "outside_replies"]] | None = None,
        with_: list[With] | None = None,
        order: Literal["newest", "top"] | None = None,
    ) -> Page:
        """The replies to a post."""
        call = Call(
            "GET",
            "/post/{}/replies",
            [post_id],
            query={
                "limit": limit,
                "cursor": cursor,
                "since": since,
                "exclude": exclude,
                "with": with_,
                "order": order,
            },
        )
        return cast(Page, self._send(call))

    def get_replies_by_key(
        self,
        user_id: str,
        key: str,
        *,
        limit: int | None = None,
        cursor: str | None = None,
        since: str | None = None,
        exclude: list[Literal["replies", "reposts", "outside_replies"]] | None = None,
        with_: list[With] | None = None,
        order: Literal["newest", "top"] | None = None,
    ) -> Page:
        """The replies to a post."""
        call = Call(
            "GET",
            "/users/{}/posts/{}/replies",
            [user_id, key],
            query={
                "limit": limit,
                "cursor": cursor,
                "since": since,
                "exclude": exclude,
                "with": with_,
                "order": order,
            },
        )
        return cast(Page, self._send(call))

    def get_user_posts(
        self,
        user_id: str,
        *,
        limit: int | None = None,
        cursor: str | None = None,
        since: str | None = None,
        exclude: list[Literal["replies", "reposts", "outside_replies"]] | None = None,
        with_: list[With] | None = None,
        order: Literal["newest", "top"] | None = None,
    ) -> Page:
        """One author's posts."""
        call = Call(
            "GET",
            "/users/{}/posts",
            [user_id],
            query={
                "limit": limit,
                "cursor": cursor,
                "since": since,
                "exclude": exclude,
                "with": with_,
                "order": order,
            },
        )
        return cast(Page, self._send(call))

    def create_post(
        self,
        *,
        text: str | None = None,
        data: dict[str, Any] | None = None,
        key: str | int | None = None,
        reply_to: str | PostNameObject | None = None,
        repost_of: str | PostNameObject | None = None,
        topics: list[str] | None = None,
        mentions: list[str | int] | None = None,
        audience: Literal["public", "followers", "mentioned"] | None = None,
        comment: bool | None = None,
        group: str | int | None = None,
        reply_policy: Literal["everyone", "followers", "mentioned", "nobody"] | None = None,
        expires_at: str | None = None,
        poll: NewPostPoll | None = None,
        held: bool | None = None,
        attachments: list[NewAttachment] | None = None,
        links: list[str] | None = None,
        idempotency_key: str | None = None,
    ) -> Post:
        """Post, reply, repost or quote."""
        call = Call(
            "POST",
            "/post",
            [],
            json={
                "text": text,
                "data": data,
                "key": key,
                "reply_to": reply_to,
                "repost_of": repost_of,
                "topics": topics,
                "mentions": mentions,
                "audience": audience,
                "comment": comment,
                "group": group,
                "reply_policy": reply_policy,
                "expires_at": expires_at,
                "poll": poll,
                "held": held,
                "attachments": attachments,
                "links": links,
            },
            idempotency_key=idempotency_key,
        )
        return cast(Post, self._send(call))

    def get_posts(self, *, ids: list[str], with_: list[With] | None = None) -> Posts:
        """Several posts."""
        call = Call("GET", "/posts", [], query={"ids": ids, "with": with_})
        return cast(Posts, self._send(call))

    def get_post(self, post_id: str, *, with_: list[With] | None = None) -> Post:
        """A post."""
        call = Call("GET", "/post/{}", [post_id], query={"with": with_})
        return cast(Post, self._send(call))

    def edit_post(
        self,
        post_id: str,
        *,
        text: str | None = None,
        data: dict[str, Any] | None = None,
        hidden: bool | None = None,
        reply_policy: Literal["everyone", "followers", "mentioned", "nobody"] | None = None,
        meta: dict[str, Any] | None = None,
        reason: str | None = None,
    ) -> Post:
        """Edit or hide a post."""
        call = Call(
            "PATCH",
            "/post/{}",
            [post_id],
            json={
                "text": text,
                "data": data,
                "hidden": hidden,
                "reply_policy": reply_policy,
                "meta": meta,
                "reason": reason,
            },
        )
        return cast(Post, self._send(call))

    def delete_post(self, post_id: str) -> None:
        """Delete a post."""
        call = Call("DELETE", "/post/{}", [post_id])
        self._send(call)

    def get_post_by_key(self, user_id: str, key: str, *, with_: list[With] | None = None) -> Post:
        """A post, by the app's key."""
        call = Call("GET", "/users/{}/posts/{}", [user_id, key], query={"with": with_})
        return cast(Post, self._send(call))

    def edit_post_by_key(
        self,
        user_id: str,
        key: str,
        *,
        text: str | None = None,
        data: dict[str, Any] | None = None,
        hidden: bool | None = None,
        reply_policy: Literal["everyone", "followers", "mentioned", "nobody"] | None = None,
        meta: dict[str, Any] | None = None,
        reason: str | None = None,
    ) -> Post:
        """Edit or hide a post, by the app's key."""
        call = Call(
            "PATCH",
            "/users/{}/posts/{}",
            [user_id, key],
            json={
                "text": text,
                "data": data,
                "hidden": hidden,
                "reply_policy": reply_policy,
                "meta": meta,
                "reason": reason,
            },
        )
        return cast(Post, self._send(call))

    def delete_post_by_key(self, user_id: str, key: str) -> None:
        """Delete a post, or record a key as deleted."""
        call = Call("DELETE", "/users/{}/posts/{}", [user_id, key])
        self._send(call)

    def get_likers(
        self,
        post_id: str,
        *,
        limit: int | None = None,
        cursor: str | None = None,
        with_: Literal["profiles"] | None = None,
    ) -> Users:
        """Who likes a post."""
        call = Call(
            "GET",
            "/post/{}/likes",
            [post_id],
            query={"limit": limit, "cursor": cursor, "with": with_},
        )
        return cast(Users, self._send(call))

    def get_likers_by_key(
        self,
        user_id: str,
        key: str,
        *,
        limit: int | None = None,
        cursor: str | None = None,
        with_: Literal["profiles"] | None = None,
    ) -> Users:
        """Who likes a post."""
        call = Call(
            "GET",
            "/users/{}/posts/{}/likes",
            [user_id, key],
            query={"limit": limit, "cursor": cursor, "with": with_},
        )
        return cast(Users, self._send(call))

    def like(self, post_id: str) -> None:
        """Like a post."""
        call = Call("PUT", "/post/{}/like", [post_id])
        self._send(call)

    def unlike(self, post_id: str) -> None:
        """Take a like back."""
        call = Call("DELETE", "/post/{}/like", [post_id])
        self._send(call)

    def like_by_key(self, user_id: str, key: str) -> None:
        """Like a post."""
        call = Call("PUT", "/users/{}/posts/{}/like", [user_id, key])
        self._send(call)

    def unlike_by_key(self, user_id: str, key: str) -> None:
        """Take a like back."""
        call = Call("DELETE", "/users/{}/posts/{}/like", [user_id, key])
        self._send(call)

    def set_standing(
        self,
        user_id: str,
        *,
        private: bool | None = None,
        state: Literal["active", "suspended"] | None = None,
        data: dict[str, Any] | None = None,
        until: str | None = None,
        reason: str | None = None,
    ) -> Profile:
        """Make a user private, or suspend them."""
        call = Call(
            "PATCH",
            "/users/{}",
            [user_id],
            json={
                "private": private,
                "state": state,
                "data": data,
                "until": until,
                "reason": reason,
            },
            takes_user=False,
        )
        return cast(Profile, self._send(call))

    def erase_user(self, user_id: str) -> Profile:
        """Erase a user."""
        call = Call("DELETE", "/users/{}", [user_id], takes_user=False)
        return cast(Profile, self._send(call))

    def get_user(self, user_id: str) -> Profile:
        """A user's counts and account status."""
        call = Call("GET", "/users/{}", [user_id])
        return cast(Profile, self._send(call))

    def export_user(self, user_id: str) -> httpx.Response:
        """All that is held on a user."""
        call = Call("GET", "/users/{}/export", [user_id], takes_user=False, is_raw=True)
        return cast(httpx.Response, self._send(call))

    def get_relationships(self, *, id: list[str]) -> Relationships:
        """How the caller stands to some users."""
        call = Call("GET", "/relationships", [], query={"id": id})
        return cast(Relationships, self._send(call))

    def get_followers(
        self,
        user_id: str,
        *,
        limit: int | None = None,
        cursor: str | None = None,
        with_: Literal["profiles"] | None = None,
    ) -> Users:
        """Who follows a user."""
        call = Call(
            "GET",
            "/users/{}/followers",
            [user_id],
            query={"limit": limit, "cursor": cursor, "with": with_},
        )
        return cast(Users, self._send(call))

    def get_following(
        self,
        user_id: str,
        *,
        limit: int | None = None,
        cursor: str | None = None,
        with_: Literal["profiles"] | None = None,
    ) -> Users:
        """Whom a user follows."""
        call = Call(
            "GET",
            "/users/{}/following",
            [user_id],
            query={"limit": limit, "cursor": cursor, "with": with_},
        )
        return cast(Users, self._send(call))

    def get_mutes(
        self,
        *,
        limit: int | None = None,
        cursor: str | None = None,
        with_: Literal["profiles"] | None = None,
    ) -> Users:
        """Whom the caller mutes."""
        call = Call("GET", "/mutes", [], query={"limit": limit, "cursor": cursor, "with": with_})
        return cast(Users, self._send(call))

    def get_blocks(
        self,
        *,
        limit: int | None = None,
        cursor: str | None = None,
        with_: Literal["profiles"] | None = None,
    ) -> Users:
        """Whom the caller blocks."""
        call = Call("GET", "/blocks", [], query={"limit": limit, "cursor": cursor, "with": with_})
        return cast(Users, self._send(call))

    def follow(self, user_id: str) -> None:
        """Follow a user."""
        call = Call("PUT", "/following/{}", [user_id])
        self._send(call)

    def unfollow(self, user_id: str) -> None:
        """Unfollow a user."""
        call = Call("DELETE", "/following/{}", [user_id])
        self._send(call)

    def remove_follower(self, user_id: str) -> None:
        """Remove a follower."""
        call = Call("DELETE", "/followers/{}", [user_id])
        self._send(call)

    def accept_follower(self, user_id: str) -> None:
        """Accept a request to follow."""
        call = Call("PUT", "/followers/{}", [user_id])
        self._send(call)

    def mute(self, user_id: str, *, until: str | None = None) -> None:
        """Mute a user."""
        call = Call("PUT", "/mutes/{}", [user_id], json={"until": until})
        self._send(call)

    def unmute(self, user_id: str) -> None:
        """Unmute a user."""
        call = Call("DELETE", "/mutes/{}", [user_id])
        self._send(call)

    def block(self, user_id: str) -> None:
        """Block a user."""
        call = Call("PUT", "/blocks/{}", [user_id])
        self._send(call)

    def unblock(self, user_id: str) -> None:
        """Unblock a user."""
        call = Call("DELETE", "/blocks/{}", [user_id])
        self._send(call)

    def get_health(self) -> Status:
        """Whether the process runs."""
        call = Call("GET", "/healthz", [], takes_user=False)
        return cast(Status, self._send(call))

    def get_readiness(self) -> Status:
        """Whether the process can serve."""
        call = Call("GET", "/readyz", [], takes_user=False)
        return cast(Status, self._send(call))

    def get_open_api(self) -> dict[str, Any]:
        """This description."""
        call = Call("GET", "/openapi.json", [], takes_user=False)
        return cast(dict[str, Any], self._send(call))

    def get_public_feed(
        self,
        *,
        limit: int | None = None,
        cursor: str | None = None,
        since: str | None = None,
        exclude: list[Literal["replies", "reposts", "outside_replies"]] | None = None,
        with_: list[With] | None = None,
        order: Literal["newest", "top"] | None = None,
        explain: bool | None = None,
        post: str | None = None,
    ) -> Page:
        """Every public post."""
        call = Call(
            "GET",
            "/feed/public",
            [],
            query={
                "limit": limit,
                "cursor": cursor,
                "since": since,
                "exclude": exclude,
                "with": with_,
                "order": order,
                "explain": explain,
                "post": post,
            },
        )
        return cast(Page, self._send(call))

    def get_quotes(
        self,
        post_id: str,
        *,
        limit: int | None = None,
        cursor: str | None = None,
        since: str | None = None,
        exclude: list[Literal["replies", "reposts", "outside_replies"]] | None = None,
        with_: list[With] | None = None,
        order: Literal["newest", "top"] | None = None,
    ) -> Page:
        """The quotes of a post."""
        call = Call(
            "GET",
            "/post/{}/quotes",
            [post_id],
            query={
                "limit": limit,
                "cursor": cursor,
                "since": since,
                "exclude": exclude,
                "with": with_,
                "order": order,
            },
        )
        return cast(Page, self._send(call))

    def get_quotes_by_key(
        self,
        user_id: str,
        key: str,
        *,
        limit: int | None = None,
        cursor: str | None = None,
        since: str | None = None,
        exclude: list[Literal["replies", "reposts", "outside_replies"]] | None = None,
        with_: list[With] | None = None,
        order: Literal["newest", "top"] | None = None,
    ) -> Page:
        """The quotes of a post."""
        call = Call(
            "GET",
            "/users/{}/posts/{}/quotes",
            [user_id, key],
            query={
                "limit": limit,
                "cursor": cursor,
                "since": since,
                "exclude": exclude,
                "with": with_,
                "order": order,
            },
        )
        return cast(Page, self._send(call))

    def get_liked_posts(
        self,
        user_id: str,
        *,
        limit: int | None = None,
        cursor: str | None = None,
        exclude: list[Literal["replies", "reposts", "outside_replies"]] | None = None,
        with_: list[With] | None = None,
        order: Literal["newest", "top"] | None = None,
    ) -> ChosenPosts:
        """The posts that the user likes; only for them."""
        call = Call(
            "GET",
            "/users/{}/likes",
            [user_id],
            query={
                "limit": limit,
                "cursor": cursor,
                "exclude": exclude,
                "with": with_,
                "order": order,
            },
        )
        return cast(ChosenPosts, self._send(call))

    def get_users(self, *, id: list[str]) -> Profiles:
        """Up to 100 profiles."""
        call = Call("GET", "/users", [], query={"id": id})
        return cast(Profiles, self._send(call))

    def get_links(self, *, limit: int | None = None, cursor: str | None = None) -> Links:
        """The caller's links, latest first."""
        call = Call("GET", "/links", [], query={"limit": limit, "cursor": cursor})
        return cast(Links, self._send(call))

    def create_link(
        self,
        *,
        url: str,
        alias: str | None = None,
        expires_at: str | None = None,
        idempotency_key: str | None = None,
    ) -> Link:
        """Make a short link."""
        call = Call(
            "POST",
            "/links",
            [],
            json={"url": url, "alias": alias, "expires_at": expires_at},
            idempotency_key=idempotency_key,
        )
        return cast(Link, self._send(call))

    def get_link(self, code: str) -> Link:
        """A link and its clicks."""
        call = Call("GET", "/links/{}", [code])
        return cast(Link, self._send(call))

    def change_link(
        self,
        code: str,
        *,
        url: str | None = None,
        expires_at: str | None = None,
        disabled: bool | None = None,
    ) -> Link:
        """Change or disable a link."""
        call = Call(
            "PATCH",
            "/links/{}",
            [code],
            json={"url": url, "expires_at": expires_at, "disabled": disabled},
        )
        return cast(Link, self._send(call))

    def get_list_posts(
        self,
        list: str,
        *,
        limit: int | None = None,
        cursor: str | None = None,
        since: str | None = None,
        exclude: list[Literal["replies", "reposts", "outside_replies"]] | None = None,
        with_: list[With] | None = None,
        order: Literal["newest", "top"] | None = None,
        explain: bool | None = None,
        post: str | None = None,
    ) -> Page:
        """The posts of a list's members."""
        call = Call(
            "GET",
            "/lists/{}/posts",
            [list],
            query={
                "limit": limit,
                "cursor": cursor,
                "since": since,
                "exclude": exclude,
                "with": with_,
                "order": order,
                "explain": explain,
                "post": post,
            },
        )
        return cast(Page, self._send(call))

    def get_lists(self, *, limit: int | None = None, cursor: str | None = None) -> Lists:
        """The caller's lists."""
        call = Call("GET", "/lists", [], query={"limit": limit, "cursor": cursor})
        return cast(Lists, self._send(call))

    def get_list_members(
        self,
        list: str,
        *,
        limit: int | None = None,
        cursor: str | None = None,
        with_: Literal["profiles"] | None = None,
    ) -> Users:
        """A list's members."""
        call = Call(
            "GET",
            "/lists/{}/members",
            [list],
            query={"limit": limit, "cursor": cursor, "with": with_},
        )
        return cast(Users, self._send(call))

    def add_to_list(self, list: str, user_id: str) -> None:
        """Add a user to a list."""
        call = Call("PUT", "/lists/{}/members/{}", [list, user_id])
        self._send(call)

    def remove_from_list(self, list: str, user_id: str) -> None:
        """Take a user off a list."""
        call = Call("DELETE", "/lists/{}/members/{}", [list, user_id])
        self._send(call)

    def delete_list(self, list: str) -> None:
        """Delete a list."""
        call = Call("DELETE", "/lists/{}", [list])
        self._send(call)

    def get_marker(self, *, repeats: bool | None = None) -> Marker:
        """How far the caller has read."""
        call = Call("GET", "/feed/marker", [], query={"repeats": repeats})
        return cast(Marker, self._send(call))

    def move_marker(
        self,
        *,
        repeats: bool | None = None,
        last_read: str | PostNameObject,
    ) -> Marker:
        """Move the marker forward."""
        call = Call(
            "PUT",
            "/feed/marker",
            [],
            query={"repeats": repeats},
            json={"last_read": last_read},
        )
        return cast(Marker, self._send(call))

    def get_conversations(
        self,
        *,
        limit: int | None = None,
        cursor: str | None = None,
        with_: Literal["profiles"] | None = None,
    ) -> Conversations:
        """The caller's conversations, latest first."""
        call = Call(
            "GET",
            "/conversations",
            [],
            query={"limit": limit, "cursor": cursor, "with": with_},
        )
        return cast(Conversations, self._send(call))

    def start_conversation(
        self,
        *,
        members: list[str | int],
        data: dict[str, Any] | None = None,
        idempotency_key: str | None = None,
    ) -> Conversation:
        """Start a conversation."""
        call = Call(
            "POST",
            "/conversations",
            [],
            json={"members": members, "data": data},
            idempotency_key=idempotency_key,
        )
        return cast(Conversation, self._send(call))

    def get_conversation_changes(
        self,
        *,
        limit: int | None = None,
        cursor: str | None = None,
        since: str | None = None,
    ) -> ConversationChanges:
        """All that has happened in the caller's conversations."""
        call = Call(
            "GET",
            "/conversations/changes",
            [],
            query={"limit": limit, "cursor": cursor, "since": since},
        )
        return cast(ConversationChanges, self._send(call))

    def get_message_settings(self) -> MessageSettings:
        """Who may write to the caller."""
        call = Call("GET", "/conversations/settings", [])
        return cast(MessageSettings, self._send(call))

    def change_message_settings(
        self,
        *,
        from_: Literal["everyone", "following", "nobody"] | None = None,
        presence: bool | None = None,
    ) -> MessageSettings:
        """Change who may write to the caller."""
        call = Call(
            "PATCH",
            "/conversations/settings",
            [],
            json={"from": from_, "presence": presence},
        )
        return cast(MessageSettings, self._send(call))

    def get_conversation(
        self,
        conversation_id: str,
        *,
        with_: Literal["profiles"] | None = None,
    ) -> Conversation:
        """A conversation, with its members' markers."""
        call = Call("GET", "/conversations/{}", [conversation_id], query={"with": with_})
        return cast(Conversation, self._send(call))

    def describe_conversation(self, conversation_id: str, *, data: dict[str, Any]) -> Conversation:
        """Replace a group's data."""
        call = Call("PATCH", "/conversations/{}", [conversation_id], json={"data": data})
        return cast(Conversation, self._send(call))

    def add_to_conversation(self, conversation_id: str, user_id: str) -> None:
        """Add a member to a group."""
        call = Call("PUT", "/conversations/{}/members/{}", [conversation_id, user_id])
        self._send(call)

    def remove_from_conversation(self, conversation_id: str, user_id: str) -> None:
        """Leave a group, or as its owner remove a member."""
        call = Call("DELETE", "/conversations/{}/members/{}", [conversation_id, user_id])
        self._send(call)

    def get_messages(
        self,
        conversation_id: str,
        *,
        limit: int | None = None,
        cursor: str | None = None,
        after: int | None = None,
    ) -> Messages:
        """A conversation's messages, newest first."""
        call = Call(
            "GET",
            "/conversations/{}/messages",
            [conversation_id],
            query={"limit": limit, "cursor": cursor, "after": after},
        )
        return cast(Messages, self._send(call))

    def send_message(
        self,
        conversation_id: str,
        *,
        text: str | None = None,
        data: dict[str, Any] | None = None,
        key: str | int | None = None,
        attachments: list[NewAttachment] | None = None,
        idempotency_key: str | None = None,
    ) -> Message:
        """Send a message."""
        call = Call(
            "POST",
            "/conversations/{}/messages",
            [conversation_id],
            json={"text": text, "data": data, "key": key, "attachments": attachments},
            idempotency_key=idempotency_key,
        )
        return cast(Message, self._send(call))

    def edit_message(
        self,
        conversation_id: str,
        seq: str,
        *,
        text: str | None = None,
        data: dict[str, Any] | None = None,
    ) -> Message:
        """Edit one's own message."""
        call = Call(
            "PATCH",
            "/conversations/{}/messages/{}",
            [conversation_id, seq],
            json={"text": text, "data": data},
        )
        return cast(Message, self._send(call))

    def delete_message(self, conversation_id: str, seq: str) -> None:
        """Delete one's own message."""
        call = Call("DELETE", "/conversations/{}/messages/{}", [conversation_id, seq])
        self._send(call)

    def mark_conversation(
        self,
        conversation_id: str,
        *,
        delivered: int | None = None,
        read: int | None = None,
    ) -> None:
        """Say how far the caller has got and read."""
        call = Call(
            "PUT",
            "/conversations/{}/marker",
            [conversation_id],
            json={"delivered": delivered, "read": read},
        )
        self._send(call)

    def start_typing(self, conversation_id: str) -> None:
        """Tell the others that the caller is typing."""
        call = Call("PUT", "/conversations/{}/typing", [conversation_id])
        self._send(call)

    def stop_typing(self, conversation_id: str) -> None:
        """Tell them that the caller has stopped."""
        call = Call("DELETE", "/conversations/{}/typing", [conversation_id])
        self._send(call)

    def get_presence(self, *, id: list[str]) -> Presences:
        """Whether users are online."""
        call = Call("GET", "/presence", [], query={"id": id})
        return cast(Presences, self._send(call))

    def report(
        self,
        *,
        post: str | PostNameObject | None = None,
        user: str | int | None = None,
        message: MessageName | None = None,
        reason: str,
        text: str | None = None,
        idempotency_key: str | None = None,
    ) -> Filed:
        """Report a post or a user."""
        call = Call(
            "POST",
            "/reports",
            [],
            json={"post": post, "user": user, "message": message, "reason": reason, "text": text},
            idempotency_key=idempotency_key,
        )
        return cast(Filed, self._send(call))

    def get_queue(
        self,
        *,
        limit: int | None = None,
        cursor: str | None = None,
        group: str | None = None,
        state: Literal["open", "resolved", "dismissed"] | None = None,
    ) -> Queue:
        """The queue, with one item for each target."""
        call = Call(
            "GET",
            "/reports",
            [],
            query={"limit": limit, "cursor": cursor, "group": group, "state": state},
        )
        return cast(Queue, self._send(call))

    def get_reports(
        self,
        report_id: str,
        *,
        limit: int | None = None,
        cursor: str | None = None,
    ) -> Reports:
        """The reports of one item."""
        call = Call("GET", "/reports/{}", [report_id], query={"limit": limit, "cursor": cursor})
        return cast(Reports, self._send(call))

    def set_report_state(
        self,
        report_id: str,
        *,
        state: Literal["open", "resolved", "dismissed"],
        reason: str | None = None,
    ) -> QueueItem:
        """Close an item, or open it again."""
        call = Call("PATCH", "/reports/{}", [report_id], json={"state": state, "reason": reason})
        return cast(QueueItem, self._send(call))

    def hide_post(self, post_id: str, *, reason: str | None = None) -> None:
        """Hide a post."""
        call = Call("PUT", "/post/{}/hidden", [post_id], json={"reason": reason})
        self._send(call)

    def show_post(self, post_id: str, *, reason: str | None = None) -> None:
        """Show a hidden post, or release a held one."""
        call = Call("DELETE", "/post/{}/hidden", [post_id], json={"reason": reason})
        self._send(call)

    def hide_post_by_key(self, user_id: str, key: str, *, reason: str | None = None) -> None:
        """Hide a post."""
        call = Call("PUT", "/users/{}/posts/{}/hidden", [user_id, key], json={"reason": reason})
        self._send(call)

    def show_post_by_key(self, user_id: str, key: str, *, reason: str | None = None) -> None:
        """Show a hidden post, or release a held one."""
        call = Call("DELETE", "/users/{}/posts/{}/hidden", [user_id, key], json={"reason": reason})
        self._send(call)

    def suspend_user(
        self,
        user_id: str,
        *,
        until: str | None = None,
        reason: str | None = None,
    ) -> None:
        """Suspend a user."""
        call = Call(
            "PUT",
            "/users/{}/suspended",
            [user_id],
            json={"until": until, "reason": reason},
        )
        self._send(call)

    def restore_user(self, user_id: str, *, reason: str | None = None) -> None:
        """Lift a suspension."""
        call = Call("DELETE", "/users/{}/suspended", [user_id], json={"reason": reason})
        self._send(call)

    def get_moderated_posts(
        self,
        *,
        limit: int | None = None,
        cursor: str | None = None,
        group: str | None = None,
        state: Literal["held", "hidden", "all"] | None = None,
    ) -> ChosenPosts:
        """Held, hidden or all posts."""
        call = Call(
            "GET",
            "/moderation/posts",
            [],
            query={"limit": limit, "cursor": cursor, "group": group, "state": state},
        )
        return cast(ChosenPosts, self._send(call))

    def get_moderated_users(
        self,
        *,
        limit: int | None = None,
        cursor: str | None = None,
        state: Literal["suspended", "erased"] | None = None,
    ) -> ModeratedUsers:
        """Suspended or erased users."""
        call = Call(
            "GET",
            "/moderation/users",
            [],
            query={"limit": limit, "cursor": cursor, "state": state},
        )
        return cast(ModeratedUsers, self._send(call))

    def get_moderation_log(
        self,
        *,
        limit: int | None = None,
        cursor: str | None = None,
        group: str | None = None,
        about: str | None = None,
    ) -> Log:
        """Who did what, when and why."""
        call = Call(
            "GET",
            "/moderation/log",
            [],
            query={"limit": limit, "cursor": cursor, "group": group, "about": about},
        )
        return cast(Log, self._send(call))

    def get_muted_words(self, *, limit: int | None = None, cursor: str | None = None) -> MutedWords:
        """The caller's muted words."""
        call = Call("GET", "/muted-words", [], query={"limit": limit, "cursor": cursor})
        return cast(MutedWords, self._send(call))

    def mute_words(self, words: str, *, until: str | None = None) -> None:
        """Mute a word or a phrase."""
        call = Call("PUT", "/muted-words/{}", [words], json={"until": until})
        self._send(call)

    def unmute_words(self, words: str) -> None:
        """Unmute a word or a phrase."""
        call = Call("DELETE", "/muted-words/{}", [words])
        self._send(call)

    def get_notifications(
        self,
        *,
        limit: int | None = None,
        cursor: str | None = None,
        since: str | None = None,
        types: str | None = None,
        with_: list[With] | None = None,
    ) -> Notifications:
        """The caller's notifications, latest activity first."""
        call = Call(
            "GET",
            "/notifications",
            [],
            query={"limit": limit, "cursor": cursor, "since": since, "types": types, "with": with_},
        )
        return cast(Notifications, self._send(call))

    def notify(
        self,
        *,
        user: str | int,
        type: str | int,
        actor: str | int | None = None,
        group: str | int | None = None,
        data: dict[str, Any] | None = None,
        key: str | int | None = None,
        idempotency_key: str | None = None,
    ) -> Notified:
        """Send a notification of one of the app's own types."""
        call = Call(
            "POST",
            "/notifications",
            [],
            json={
                "user": user,
                "type": type,
                "actor": actor,
                "group": group,
                "data": data,
                "key": key,
            },
            idempotency_key=idempotency_key,
            takes_user=False,
        )
        return cast(Notified, self._send(call))

    def get_badge(self) -> Badge:
        """How many notifications are unseen."""
        call = Call("GET", "/notifications/count", [])
        return cast(Badge, self._send(call))

    def mark_seen(self, *, until: str) -> None:
        """Mark all up to a page as seen."""
        call = Call("PUT", "/notifications/seen", [], json={"until": until})
        self._send(call)

    def get_notification_settings(self) -> dict[str, Literal["everyone", "following", "nobody"]]:
        """From whom the caller wants each type."""
        call = Call("GET", "/notifications/settings", [])
        return cast(dict[str, Literal["everyone", "following", "nobody"]], self._send(call))

    def change_notification_settings(
        self,
        *,
        values: dict[str, Literal["everyone", "following", "nobody"]],
    ) -> dict[str, Literal["everyone", "following", "nobody"]]:
        """Change that for some types."""
        call = Call("PATCH", "/notifications/settings", [], json=values)
        return cast(dict[str, Literal["everyone", "following", "nobody"]], self._send(call))

    def mark_read(self, notification_id: str) -> None:
        """Mark one notification as read."""
        call = Call("PUT", "/notifications/{}/read", [notification_id])
        self._send(call)

    def get_notification_users(
        self,
        notification_id: str,
        *,
        limit: int | None = None,
        cursor: str | None = None,
        with_: Literal["profiles"] | None = None,
    ) -> Users:
        """All the users of a notification, latest first."""
        call = Call(
            "GET",
            "/notifications/{}/users",
            [notification_id],
            query={"limit": limit, "cursor": cursor, "with": with_},
        )
        return cast(Users, self._send(call))

    def mute_thread(self, post_id: str) -> None:
        """Get no notifications from a post's thread."""
        call = Call("PUT", "/post/{}/mute", [post_id])
        self._send(call)

    def unmute_thread(self, post_id: str) -> None:
        """Get them again."""
        call = Call("DELETE", "/post/{}/mute", [post_id])
        self._send(call)

    def mute_thread_by_key(self, user_id: str, key: str) -> None:
        """Get no notifications from a post's thread."""
        call = Call("PUT", "/users/{}/posts/{}/mute", [user_id, key])
        self._send(call)

    def unmute_thread_by_key(self, user_id: str, key: str) -> None:
        """Get them again."""
        call = Call("DELETE", "/users/{}/posts/{}/mute", [user_id, key])
        self._send(call)

    def get_reactors(
        self,
        post_id: str,
        kind: str,
        *,
        limit: int | None = None,
        cursor: str | None = None,
        with_: Literal["profiles"] | None = None,
    ) -> Users:
        """Those who gave a post a reaction."""
        call = Call(
            "GET",
            "/post/{}/reactions/{}",
            [post_id, kind],
            query={"limit": limit, "cursor": cursor, "with": with_},
        )
        return cast(Users, self._send(call))

    def react(self, post_id: str, kind: str) -> None:
        """React to a post."""
        call = Call("PUT", "/post/{}/reactions/{}", [post_id, kind])
        self._send(call)

    def unreact(self, post_id: str, kind: str) -> None:
        """Take a reaction back."""
        call = Call("DELETE", "/post/{}/reactions/{}", [post_id, kind])
        self._send(call)

    def get_reactors_by_key(
        self,
        user_id: str,
        key: str,
        kind: str,
        *,
        limit: int | None = None,
        cursor: str | None = None,
        with_: Literal["profiles"] | None = None,
    ) -> Users:
        """Those who gave a post a reaction."""
        call = Call(
            "GET",
            "/users/{}/posts/{}/reactions/{}",
            [user_id, key, kind],
            query={"limit": limit, "cursor": cursor, "with": with_},
        )
        return cast(Users, self._send(call))

    def react_by_key(self, user_id: str, key: str, kind: str) -> None:
        """React to a post."""
        call = Call("PUT", "/users/{}/posts/{}/reactions/{}", [user_id, key, kind])
        self._send(call)

    def unreact_by_key(self, user_id: str, key: str, kind: str) -> None:
        """Take a reaction back."""
        call = Call("DELETE", "/users/{}/posts/{}/reactions/{}", [user_id, key, kind])
        self._send(call)

    def vote(self, post_id: str, *, option: int) -> None:
        """Vote in a poll."""
        call = Call("PUT", "/post/{}/vote", [post_id], json={"option": option})
        self._send(call)

    def vote_by_key(self, user_id: str, key: str, *, option: int) -> None:
        """Vote in a poll."""
        call = Call("PUT", "/users/{}/posts/{}/vote", [user_id, key], json={"option": option})
        self._send(call)

    def get_thread(
        self,
        post_id: str,
        *,
        limit: int | None = None,
        cursor: str | None = None,
        with_: list[With] | None = None,
    ) -> Thread:
        """A post with all that is above and below it."""
        call = Call(
            "GET",
            "/post/{}/thread",
            [post_id],
            query={"limit": limit, "cursor": cursor, "with": with_},
        )
        return cast(Thread, self._send(call))

    def get_thread_by_key(
        self,
        user_id: str,
        key: str,
        *,
        limit: int | None = None,
        cursor: str | None = None,
        with_: list[With] | None = None,
    ) -> Thread:
        """A post with all that is above and below it."""
        call = Call(
            "GET",
            "/users/{}/posts/{}/thread",
            [user_id, key],
            query={"limit": limit, "cursor": cursor, "with": with_},
        )
        return cast(Thread, self._send(call))

    def detach_reply(self, post_id: str, reply_id: str) -> None:
        """Take a reply out of one's thread."""
        call = Call("DELETE", "/post/{}/replies/{}", [post_id, reply_id])
        self._send(call)

    def detach_reply_by_key(self, user_id: str, key: str, reply_id: str) -> None:
        """Take a reply out of one's thread."""
        call = Call("DELETE", "/users/{}/posts/{}/replies/{}", [user_id, key, reply_id])
        self._send(call)

    def get_topic_posts(
        self,
        topic: str,
        *,
        limit: int | None = None,
        cursor: str | None = None,
        since: str | None = None,
        exclude: list[Literal["replies", "reposts", "outside_replies"]] | None = None,
        with_: list[With] | None = None,
        order: Literal["newest", "top"] | None = None,
        explain: bool | None = None,
        post: str | None = None,
    ) -> Page:
        """The public posts that name a topic."""
        call = Call(
            "GET",
            "/topics/{}/posts",
            [topic],
            query={
                "limit": limit,
                "cursor": cursor,
                "since": since,
                "exclude": exclude,
                "with": with_,
                "order": order,
                "explain": explain,
                "post": post,
            },
        )
        return cast(Page, self._send(call))

    def get_topics(self, *, limit: int | None = None, cursor: str | None = None) -> Topics:
        """The topics that the caller follows."""
        call = Call("GET", "/topics", [], query={"limit": limit, "cursor": cursor})
        return cast(Topics, self._send(call))

    def follow_topic(self, topic: str) -> None:
        """Follow a topic."""
        call = Call("PUT", "/topics/{}/follow", [topic])
        self._send(call)

    def unfollow_topic(self, topic: str) -> None:
        """Unfollow a topic."""
        call = Call("DELETE", "/topics/{}/follow", [topic])
        self._send(call)
