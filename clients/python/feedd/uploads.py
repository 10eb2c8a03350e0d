"""Uploads that send only the chunks that feedd lacks, so that calling one again resumes."""

import asyncio
import hashlib
import os
from collections.abc import Callable
from typing import BinaryIO, cast

from .client import AsyncClient, Client
from .errors import FeeddError
from .generated.types import File

CHUNK_SIZE = 1 << 20  # small enough for a slow line, and larger only where there would be too many
CHUNKS_MAX = 10_000
ROUNDS = 3

Progress = Callable[[int, int], object]  # the bytes that feedd has, and those of the whole file


class _Chunks:
    def __init__(self, source: BinaryIO, on_progress: Progress | None) -> None:
        self._source, self._on_progress = source, on_progress
        self._size = source.seek(0, os.SEEK_END)
        self._step = CHUNK_SIZE * (4 if self._size > CHUNK_SIZE * CHUNKS_MAX else 1)
        starts = range(0, self._size, self._step)
        self.hashes = [hashlib.sha256(self._read_at(start)).hexdigest() for start in starts]
        self._starts = dict(zip(self.hashes, starts))
        self._rounds = 0
        self.missing: list[str] = []

    def _read_at(self, start: int) -> bytes:
        self._source.seek(start)
        return self._source.read(self._step)

    def learn(self, error: FeeddError) -> None:
        self._rounds += 1
        if error.code != "missing_chunks" or self._rounds > ROUNDS:
            raise error
        self.missing = cast(list[str], error.problem["missing"])

    def take(self) -> tuple[str, bytes]:
        return self.missing[0], self._read_at(self._starts[self.missing.pop(0)])

    def report(self) -> None:
        if self._on_progress:
            left = sum(min(self._step, self._size - self._starts[each]) for each in self.missing)
            self._on_progress(self._size - left, self._size)


def upload(
    user: Client,
    source: BinaryIO,
    path: str,
    *,
    type: str | None = None,
    base: int | None = None,
    on_progress: Progress | None = None,
) -> File:
    """`source` must be able to seek. `base` is the version that this one follows."""
    chunks = _Chunks(source, on_progress)
    while True:
        try:
            file = user.save_file(path=path, chunks=chunks.hashes, type=type, base=base)
            chunks.report()
            return file
        except FeeddError as error:
            chunks.learn(error)
        while chunks.missing:
            chunks.report()
            name, content = chunks.take()
            user.put_chunk(name, content=content)


async def async_upload(
    user: AsyncClient,
    source: BinaryIO,
    path: str,
    *,
    type: str | None = None,
    base: int | None = None,
    on_progress: Progress | None = None,
) -> File:
    """As `upload`. It reads on another thread."""
    chunks = await asyncio.to_thread(_Chunks, source, on_progress)
    while True:
        try:
            file = await user.save_file(path=path, chunks=chunks.hashes, type=type, base=base)
            chunks.report()
            return file
        except FeeddError as error:
            chunks.learn(error)
        while chunks.missing:
            chunks.report()
            name, content = await asyncio.to_thread(chunks.take)
            await user.put_chunk(name, content=content)
