"""Disks that a test can fill, one for each server. Mounting them takes root."""

import contextlib
import shutil
from collections.abc import Iterator

from .stack import Stack, run

SIZE = "size=2g"


@contextlib.contextmanager
def own_disks(stack: Stack, *servers: str) -> Iterator[None]:
    with contextlib.ExitStack() as mounts:
        for server in servers:
            data = stack.dir / "data" / server
            with stack.stopped(server):
                old = data.rename(data.with_suffix(".old"))
                data.mkdir()
                run("mount", "-t", "tmpfs", "-o", SIZE, "tmpfs", data)
                mounts.callback(run, "umount", "--lazy", data)
                run("cp", "-aT", old, data)
        yield


@contextlib.contextmanager
def full_disk(stack: Stack, server: str) -> Iterator[None]:
    data = stack.dir / "data" / server

    def shrinks() -> bool:
        size = f"remount,size={max(shutil.disk_usage(data).used, 1)}"
        return run("mount", "-o", size, data, check=False).returncode == 0

    ballast = data / "ballast"
    ballast.write_bytes(b"x")  # since an empty tmpfs cannot be given a size of nothing
    assert any(shrinks() for _ in range(100))
    try:
        yield
    finally:
        run("mount", "-o", f"remount,{SIZE}", data)
        ballast.unlink()
