"""A typed client of feedd for back ends."""

from .client import AsyncClient, Client
from .errors import FeeddError, Unreachable, WebhookError
from .generated import types
from .paging import async_follow_events, async_pages, follow_events, pages
from .signing import mint_token, verify_webhook

__all__ = [
    "AsyncClient",
    "Client",
    "FeeddError",
    "Unreachable",
    "WebhookError",
    "async_follow_events",
    "async_pages",
    "follow_events",
    "mint_token",
    "pages",
    "types",
    "verify_webhook",
]
