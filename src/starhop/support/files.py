"""The one way in which a file is written: whole, or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from starhop.support.termination import unwinding_on_termination

PARTIAL = r"\.starhop\.(?:\w+\.)?partial"
"""The name of a file that is being written."""


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields an empty file, which takes the place and the permissions of `path` if all goes well."""
    partial = path.with_name(f".starhop.{uuid.uuid4().hex}.partial")
    with unwinding_on_termination():
        try:
            partial.touch()
            with suppress(FileNotFoundError):
                shutil.copymode(path, partial)
            yield partial
            _sync(partial, os.O_RDWR)
            partial.replace(path)
        finally:
            with suppress(OSError):
                partial.unlink()
    if os.name == "posix":  # The rename must reach the disk before a later step counts on it.
        _sync(path.parent, os.O_RDONLY)


def write_file(path: Path, content: bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(content)


def _sync(path: Path, flags: int) -> None:
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
