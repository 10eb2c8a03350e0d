"""What the system tests use to run feedd on real servers and to talk to it."""

from .client import Client, expect, ids, segment
from .stack import BUILD, ROOT, Stack, eventually, run

__all__ = ["BUILD", "ROOT", "Client", "Stack", "eventually", "expect", "ids", "run", "segment"]
