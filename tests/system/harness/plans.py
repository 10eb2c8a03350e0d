"""The plans of the statements that feedd runs, from PostgreSQL's log."""

import json
import re
from collections.abc import Iterator

from .client import Json
from .stack import Stack


def log_plans(stack: Stack, *options: str) -> None:
    """Restarts feedd to do so. `options` are further switches of auto_explain."""
    settings = {
        "auto_explain.log_min_duration": "0",
        "auto_explain.log_format": "json",
        "auto_explain.log_timing": "off",
        **{f"auto_explain.log_{name}": "on" for name in ("nested_statements", *options)},
        "session_preload_libraries": "auto_explain",  # last, so that every plan has every option
    }
    for name, value in settings.items():
        stack.sql_all(f"ALTER ROLE postgres SET {name} = '{value}'")
    stack.restart("api0", "worker0")


def logged_plans(stack: Stack) -> Iterator[Json]:
    for server in stack.pg_names:
        for text in re.findall(r"plan:\n(\t\{\n.*?\n\t\})\n", stack.log(server), re.DOTALL):
            yield json.loads(text)


def nodes(node: Json) -> Iterator[Json]:
    yield node
    for child in node.get("Plans", []):
        yield from nodes(child)
