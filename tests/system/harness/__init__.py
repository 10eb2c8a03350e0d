"""What the system tests use to run feedd on real servers and to talk to it."""

from .checks import at_once, invalid, not_found, problem
from .client import Client, expect, ids, segment
from .stack import BUILD, ROOT, Stack, eventually, run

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
