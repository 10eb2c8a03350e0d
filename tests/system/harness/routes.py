"""The route tables, read from the source, so that a test of every route covers a new one too."""

import hashlib
import re
from typing import NamedTuple

from .stack import ROOT, Stack, eventually

SOURCE = "".join(path.read_text() for path in sorted(ROOT.glob("src/*/routes.c")))
MACROS = dict(re.findall(r"#define (\w+) (.*)", (ROOT / "src/http/route.h").read_text()))
# What a {} stands for, by the segment before it. Any other is a user.
BLANKS = {"post": "post", "posts": "key", "replies": "reply", "reactions": "kind"}
BLANKS |= {"topics": "phrase", "words": "phrase", "lists": "name", "groups": "name"}
BLANKS |= {"notifications": "notification", "reports": "report"}
BLANKS |= {"conversations": "conversation", "messages": "seq"}
BLANKS |= {"chunks": "hash", "files": "file", "versions": "version", "l": "code", "links": "code"}
ROW = re.compile(r'\{"([A-Z]+)",\s*"([^"]*)",\s*([A-Z_| ]+),\s*\w+,\s*\w+,\s*([^,]+),')

START = "AQAAAAAAAAAAgG6Z"  # the `newer` of a page before all ids
BODIES: dict[str, dict[str, object]] = {
    "conversations": {"members": ["pen-friend"]},
    "conversations/settings": {"presence": False},
    "conversations/{}": {"data": {"name": "ours"}},
    "conversations/{}/marker": {"read": 1},
    "files": {"path": "empty", "chunks": []},
    "links": {"url": "https://far.example"},
    "links/{}": {"disabled": True},
}
NO_BYTES = hashlib.sha256().hexdigest()

# Whatever a caller can leave behind for good.
TABLES = ["users", "relations", "author_posts", "post_keys", "idempotency", "posts"]
TABLES += ["likes", "counts", "markers", "source_posts", "entries", "tallies"]
TABLES += ["inboxes", "app_notifications", "releases", "roles", "moderation_log"]
TABLES += ["report_items", "reports", "report_quotas"]
TABLES += ["conversations", "conversation_members", "messages", "message_settings"]
TABLES += ["files", "user_chunks", "links", "user_links"]


class Route(NamedTuple):
    method: str
    pattern: str
    ports: str
    parameters_in_c: str

    @property
    def parameters(self) -> set[str]:
        text = self.parameters_in_c
        while macro := re.search(r"[A-Z][A-Z_]+", text):
            text = text.replace(macro[0], MACROS.get(macro[0], ""), 1)
        return set(re.findall(r"\w+", text))

    def __str__(self) -> str:
        return f"{self.method} /{self.pattern}"

    def blanks(self) -> list[str]:
        return [BLANKS.get(word, "user") for word in re.findall(r"(\w+)/\{\}", self.pattern)]

    def path(self, **values: str) -> str:
        return "/" + self.pattern.format(*(values[blank] for blank in self.blanks()))

    def query(self, post: str, user: str) -> dict[str, str]:
        """The parameters without which the route refuses a request."""
        needs = {"posts": {"ids": post}, "relationships": {"id": user}, "users": {"id": user}}
        needs["presence"] = {"id": user}
        return needs.get(self.pattern, {})

    def body(self, post: str) -> dict[str, object] | None:
        if (self.method, self.pattern) == ("PUT", "feed/marker"):
            return {"last_read": post}
        if self.pattern == "notifications/seen":
            return {"until": START}
        if (self.method, self.pattern) == ("PATCH", "notifications/settings"):
            return {"like": "nobody"}
        if (self.method, self.pattern) == ("POST", "notifications"):
            return {"user": f"reader-of-{post}", "type": "prize"}
        if self.pattern.startswith("reports") and self.method != "GET":
            report = {"user": f"target-of-{post}", "reason": "spam"}
            return {"state": "resolved"} if self.method == "PATCH" else dict(report)
        if self.method != "GET" and self.pattern in BODIES:
            return BODIES[self.pattern]
        if self.pattern.endswith("/vote"):
            return {"option": 0}
        if (self.method, self.pattern) == ("PATCH", "users/{}"):
            return {"private": True}
        return {"text": "hello"} if self.method in ("POST", "PATCH") else None


def read_routes() -> list[Route]:
    table = "".join(re.findall(r"_routes\[\] = \{(.*?)\n    \{0\},", SOURCE, re.DOTALL))
    rows = [ROW.match(line.strip()) for line in table.splitlines() if line.startswith("    {")]
    assert rows and all(rows), "the route table has changed its form"
    return [Route(*row.groups()) for row in rows if row]


ROUTES = read_routes()
PUBLIC = {"healthz", "readyz", "openapi.json", "l/{}"}
GUARDED_ROUTES = [r for r in ROUTES if "PORT_API" in r.ports and r.pattern not in PUBLIC]


def is_the_apps(route: Route) -> bool:
    changes_an_account = route.pattern in ("users/{}", "groups/{}") and route.method != "GET"
    notifies = (route.method, route.pattern) == ("POST", "notifications")
    return changes_an_account or notifies or route.pattern.endswith(("/export", "events"))


def is_the_moderators(route: Route) -> bool:
    named = route.pattern.startswith(("reports", "moderation/")) and route.method != "POST"
    return named or route.pattern.endswith(("/hidden", "/suspended"))


def find_text(stack: Stack, text: str) -> list[str]:
    """The tables, on any server, that have this text in some column."""
    listing = "SELECT tablename FROM pg_tables WHERE schemaname = 'feedd'"
    tables = stack.sql(stack.pg_names[0], listing)
    query = "SELECT 1 FROM {} AS t WHERE strpos(t::text, %s) > 0"
    return [table for table, in tables if stack.sql_all(query.format(table), text)]


def stored(stack: Stack) -> list[tuple[str, ...]]:
    """A digest of each table on each server."""
    eventually(lambda: not stack.sql_all("TABLE pending_renewals"))  # of an earlier suspension
    digest = "SELECT md5(string_agg(t::text, '' ORDER BY t::text)) FROM {} AS t"
    return stack.sql_all(" UNION ALL ".join(map(digest.format, TABLES)))
