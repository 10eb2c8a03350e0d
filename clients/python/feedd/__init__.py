"""A typed client of feedd for back ends."""

from .client import AsyncClient, Client
from .errors import FeeddError, Unreachable, WebhookError
from .generated import types
from .outbox import Outbox
from .paging import async_follow_events, async_pages, follow_events, pages
from .signing import mint_token, verify_webhook
from .streams import StreamEvent, async_listen, listen
from .uploads import async_upload, upload

__all__ = [
    "AsyncClient",
    "Client",
    "FeeddError",
    "Outbox",
    "StreamEvent",
    "Unreachable",
    "WebhookError",
    "async_follow_events",
    "async_listen",
    "async_pages",
    "async_upload",
    "follow_events",
    "listen",
    "mint_token",
    "pages",
    "types",
    "upload",
    "verify_webhook",
]
