"""What the system tests use to run feedd on real servers and to talk to it."""

import pytest

from .checks import at_once, invalid, not_found, problem
from .client import Client, expect, ids, segment
from .stack import BUILD, ROOT, Stack, eventually, run

# A long run cannot be repeated to see what its checks compared.
pytest.register_assert_rewrite(
    *(f"{__name__}.{name}" for name in ("bell", "guests", "history", "messages", "outcome"))
)

__all__ = [
    "BUILD",
    "ROOT",
    "Client",
    "Stack",
    "at_once",
    "eventually",
    "expect",
    "ids",
    "invalid",
    "not_found",
    "problem",
    "run",
    "segment",
]
