"""Written by `tools/clients generate` from the OpenAPI document. Do not edit."""

from __future__ import annotations

from typing import Any, Literal, NotRequired, TypedDict


With = Literal[
    "liked",
    "reposted",
    "bookmarked",
    "reactions",
    "vote",
    "parent",
    "previews",
    "profiles",
    "hidden",
]


class ChosenPosts(TypedDict):
    posts: list[Post]
    next: str | None
    partial: NotRequired[bool]
    profiles: NotRequired[dict[str, Named]]


class Post(TypedDict):
    id: str
    author: str
    text: str
    data: dict[str, Any]
    key: NotRequired[str]
    created_at: str
    edited_at: NotRequired[str]
    reply_to: NotRequired[str]
    repost_of: NotRequired[str]
    quote: NotRequired[bool]
    original: NotRequired[Post]
    hidden: NotRequired[bool]
    counts: PostCounts
    liked: NotRequired[bool]
    reposted: NotRequired[str | None]
    topics: NotRequired[list[str]]
    mentions: NotRequired[list[str]]
    audience: NotRequired[Literal["public", "followers", "mentioned"]]
    comment: NotRequired[bool]
    group: NotRequired[str]
    reply_policy: NotRequired[Literal["everyone", "followers", "mentioned", "nobody"]]
    expires_at: NotRequired[str]
    poll: NotRequired[PostPoll]
    detached: NotRequired[bool]
    meta: NotRequired[dict[str, Any]]
    bookmarked: NotRequired[bool]
    reactions: NotRequired[list[str]]
    vote: NotRequired[int | None]
    parent: NotRequired[Post]
    previews: NotRequired[PostPreviews]
    depth: NotRequired[int]
    profiles: NotRequired[dict[str, Named]]
    held: NotRequired[bool]
    hidden_reason: NotRequired[str]
    attachments: NotRequired[list[Attachment]]
    links: NotRequired[list[PostLinks]]


class PostCounts(TypedDict):
    likes: int
    replies: int
    reposts: int
    partial: NotRequired[bool]
    reactions: NotRequired[dict[str, int]]


class PostPoll(TypedDict):
    options: list[str]
    closes_at: NotRequired[str]
    votes: NotRequired[list[int]]


class PostPreviews(TypedDict):
    replies: list[Post]
    likers: list[str]


class Named(TypedDict):
    data: dict[str, Any]
    private: bool


class Attachment(TypedDict):
    file: str
    version: int
    alt: NotRequired[str]
    type: str
    size: int
    width: NotRequired[int]
    height: NotRequired[int]
    url: NotRequired[str]
    thumbnail_url: NotRequired[str]


class PostLinks(TypedDict):
    url: str
    short_url: str


class Events(TypedDict):
    events: list[Event]
    next: str


class Event(TypedDict):
    id: str
    type: str
    created_at: str
    data: dict[str, Any]


class Files(TypedDict):
    files: list[File]
    next: str | None
    newer: str
    used: int
    quota: int


class File(TypedDict):
    id: str
    version: int
    path: str
    type: NotRequired[str]
    size: NotRequired[int]
    created_at: NotRequired[str]
    url: NotRequired[str]
    conflict_of: NotRequired[str]
    picture: NotRequired[Literal["pending", "ready", "refused"]]
    width: NotRequired[int]
    height: NotRequired[int]
    thumbnail_url: NotRequired[str]
    deleted: NotRequired[bool]


class Versions(TypedDict):
    versions: list[File]
    next: str | None


class Users(TypedDict):
    users: list[str]
    next: str | None
    profiles: NotRequired[dict[str, Named]]


class Page(TypedDict):
    posts: list[Post]
    next: str | None
    newer: str
    partial: NotRequired[bool]
    explain: NotRequired[PageExplain]
    profiles: NotRequired[dict[str, Named]]


class PageExplain(TypedDict):
    origins: list[Literal["timeline", "pulled", "index"]]
    redis_round_trips: int
    relation_loads: int
    index_reads: int
    post_loads: int
    posts_examined: int
    rule: NotRequired[str]
    reason: NotRequired[str]
    on_original: NotRequired[bool]


class Groups(TypedDict):
    groups: list[str]
    next: str | None


class Group(TypedDict):
    name: str
    private: bool
    data: dict[str, Any]


class Requested(TypedDict):
    role: Literal["requested"]


class PostNameObject(TypedDict):
    author: str | int
    key: str | int


class NewPostPoll(TypedDict):
    options: list[str]
    closes_at: NotRequired[str]


class NewAttachment(TypedDict):
    file: str
    alt: NotRequired[str]
    version: NotRequired[int]


class Posts(TypedDict):
    posts: list[Post]
    profiles: NotRequired[dict[str, Named]]


class Profile(TypedDict):
    id: str
    followers: int
    following: int
    posts: int
    private: bool
    state: Literal["active", "suspended", "erasing", "erased"]
    partial: NotRequired[bool]
    delivery: NotRequired[Literal["push", "pull"]]
    data: NotRequired[dict[str, Any]]
    until: NotRequired[str]


class Relationships(TypedDict):
    relationships: list[RelationshipsRelationships]


class RelationshipsRelationships(TypedDict):
    id: str
    following: bool
    followed_by: bool
    muting: bool
    blocking: bool
    requested: NotRequired[bool]


class Status(TypedDict):
    status: str


class Profiles(TypedDict):
    users: list[Profile]


class Links(TypedDict):
    links: list[Link]
    next: str | None


class Link(TypedDict):
    code: str
    url: str
    short_url: str
    created_at: str
    expires_at: NotRequired[str]
    disabled: bool
    locked: NotRequired[bool]
    clicks: int
    clicks_by_day: dict[str, int]


class Lists(TypedDict):
    lists: list[str]
    next: str | None


class Marker(TypedDict):
    last_read: str | None
    unread: int
    partial: NotRequired[bool]


class Conversations(TypedDict):
    conversations: list[Conversation]
    newer: str
    next: str | None
    profiles: NotRequired[dict[str, Named]]


class Conversation(TypedDict):
    id: str
    group: bool
    members: list[str]
    owner: NotRequired[str]
    data: dict[str, Any]
    last_message: Message | None
    unread: int
    markers: NotRequired[dict[str, ConversationMarker]]
    profiles: NotRequired[dict[str, Named]]


class Message(TypedDict):
    conversation: str
    seq: int
    author: NotRequired[str]
    text: NotRequired[str]
    data: NotRequired[dict[str, Any]]
    key: NotRequired[str]
    created_at: NotRequired[str]
    edited_at: NotRequired[str]
    joined: NotRequired[str]
    left: NotRequired[str]
    deleted: NotRequired[bool]
    hidden: NotRequired[bool]
    attachments: NotRequired[list[Attachment]]


class ConversationMarker(TypedDict):
    delivered: NotRequired[int]
    read: NotRequired[int]


class ConversationChanges(TypedDict):
    conversations: list[str]
    receipts: list[Receipt]
    messages: list[Message]
    newer: str
    next: str | None


class Receipt(TypedDict):
    conversation: str
    user: str
    delivered: int
    read: int


MessageSettings = TypedDict("MessageSettings", {
    "from": NotRequired[Literal["everyone", "following", "nobody"]],
    "presence": NotRequired[bool],
})


class Messages(TypedDict):
    messages: list[Message]
    next: str | None


class Presences(TypedDict):
    presence: list[Presence]


class Presence(TypedDict):
    id: str
    online: bool
    last_seen: str | None


class MessageName(TypedDict):
    conversation: str
    seq: int


class Filed(TypedDict):
    id: str
    post: NotRequired[str]
    user: NotRequired[str]


class Queue(TypedDict):
    reports: list[QueueItem]
    next: str | None


class QueueItem(TypedDict):
    message: NotRequired[MessageName]
    id: str
    post: NotRequired[str]
    author: NotRequired[str]
    group: NotRequired[str]
    user: NotRequired[str]
    count: int
    reasons: dict[str, int]
    state: Literal["open", "resolved", "dismissed"]
    created_at: str
    copy: NotRequired[dict[str, Any]]


class Reports(TypedDict):
    reports: list[Report]
    next: str | None


class Report(TypedDict):
    reporter: NotRequired[str]
    reason: str
    text: NotRequired[str]
    created_at: str
    copy: NotRequired[dict[str, Any]]


class ModeratedUsers(TypedDict):
    users: list[ModeratedUser]
    next: str | None


class ModeratedUser(TypedDict):
    id: NotRequired[str]
    state: Literal["suspended", "erasing", "erased"]
    since: NotRequired[str]
    by: NotRequired[str]
    key: NotRequired[str]
    reason: NotRequired[str]
    until: NotRequired[str]


class Log(TypedDict):
    log: list[LogEntry]
    next: str | None


class LogEntry(TypedDict):
    message: NotRequired[MessageName]
    id: str
    action: str
    created_at: str
    user: NotRequired[str]
    post: NotRequired[str]
    group: NotRequired[str]
    report: NotRequired[str]
    by: NotRequired[str]
    key: NotRequired[str]
    reason: NotRequired[str]
    until: NotRequired[str]


class MutedWords(TypedDict):
    muted_words: list[MutedWordsMutedWords]
    next: str | None


class MutedWordsMutedWords(TypedDict):
    words: str
    until: str | None


class Notifications(TypedDict):
    notifications: list[Notification]
    next: str | None
    newer: str
    unseen: int
    profiles: NotRequired[dict[str, Named]]
    partial: NotRequired[bool]


class Notification(TypedDict):
    id: str
    type: str
    post: NotRequired[Post]
    data: NotRequired[dict[str, Any]]
    users: list[str]
    count: int
    updated_at: str
    seen: bool
    read: bool


class Notified(TypedDict):
    id: str


class Badge(TypedDict):
    unseen: int
    partial: NotRequired[bool]


class Thread(TypedDict):
    ancestors: list[Post | ThreadPostObject]
    more_ancestors: NotRequired[bool]
    post: Post | ThreadPostObject
    posts: list[Post | ThreadPostObject]
    next: str | None
    profiles: NotRequired[dict[str, Named]]


class ThreadPostObject(TypedDict):
    id: str
    unavailable: bool
    depth: NotRequired[int]


class Topics(TypedDict):
    topics: list[str]
    next: str | None


class Problem(TypedDict):
    type: str
    title: str
    status: int
    code: ProblemCode
    detail: str
    missing: NotRequired[list[str]]


ProblemCode = Literal[
    "invalid_request",
    "unauthorized",
    "forbidden",
    "blocked",
    "private",
    "suspended",
    "not_found",
    "method_not_allowed",
    "conflict",
    "user_id_collision",
    "gone",
    "too_large",
    "idempotency_key_reused",
    "follow_limit",
    "mute_limit",
    "block_limit",
    "rate_limited",
    "internal",
    "overloaded",
    "unavailable",
    "replies_closed",
    "poll_closed",
    "limit_reached",
    "banned",
    "messages_closed",
    "missing_chunks",
    "alias_taken",
    "bad_range",
    "wrong_hash",
    "bad_picture",
    "quota_exceeded",
    "rolled_back",
]
