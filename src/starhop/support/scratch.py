"""Temporary folders, which may hold a copy of the user's clicks and so must not outlive their process."""

import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from starhop.support.termination import unwinding_on_termination

_PREFIX = "starhop-scratch-"
_LOCK = ".starhop.owner"
_SECONDS_TO_LOCK = 60


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Private, and deleted at the end. One that `kill -9` leaves behind is deleted by a later run."""
    _delete_orphans()
    with (
        unwinding_on_termination(),
        tempfile.TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True) as folder,
        FileLock(Path(folder, _LOCK)),
    ):
        yield Path(folder)


def _delete_orphans() -> None:
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):  # It is another user's, or its process still holds the lock.
            if not folder.is_symlink() and time.time() - (folder / _LOCK).stat().st_mtime > _SECONDS_TO_LOCK:
                with FileLock(folder / _LOCK, timeout=0):
                    pass
                shutil.rmtree(folder)
