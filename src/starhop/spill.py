"""Large arrays in temporary files, so that they take memory only while they are in use."""

import errno
import mmap
import os
import tempfile
import weakref
from collections.abc import Iterator

import numpy as np
from numpy.typing import DTypeLike

from starhop.arrays import Array
from starhop.errors import StarhopError

LARGE = 1 << 24
"""Arrays of at least this many elements are mapped."""
PIECE = 1 << 22
"""How many elements a pass over a large array takes at once."""

_MAPS: "weakref.WeakSet[mmap.mmap]" = weakref.WeakSet()


def empty(length: int, dtype: DTypeLike) -> Array:
    """Like `np.empty`. A large array lies in a file that has no name, and so ends with the array."""
    if length < LARGE:
        return np.empty(length, dtype)
    size = length * np.dtype(dtype).itemsize
    try:
        with tempfile.TemporaryFile(prefix="starhop-") as file:
            _reserve(file.fileno(), size)
            mapped = mmap.mmap(file.fileno(), size)
    except OSError as error:
        raise no_room(error.strerror or str(error)) from error
    _MAPS.add(mapped)
    return np.frombuffer(mapped, dtype)


def release() -> None:
    """Give back the memory of every mapped array. Their values stay, and are read again when next used."""
    if hasattr(mmap, "MADV_DONTNEED"):
        for mapped in list(_MAPS):
            mapped.madvise(mmap.MADV_DONTNEED)


def pieces(length: int) -> Iterator[slice]:
    """The steps of a pass over arrays of this length. Mapped memory is given back after each."""
    for first in range(0, length, PIECE):
        yield slice(first, min(first + PIECE, length))
        if length >= LARGE:
            release()


def no_room(cause: str) -> StarhopError:
    return StarhopError(
        f"Cannot write to the temporary folder {tempfile.gettempdir()}: {cause}. "
        "Make room there, or set TMPDIR to a folder on a larger disk."
    )


def _reserve(descriptor: int, size: int) -> None:
    """Claim the space now: a full disk would kill the process when it wrote to the mapped array."""
    if hasattr(os, "posix_fallocate"):
        try:
            return os.posix_fallocate(descriptor, 0, size)
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.EOPNOTSUPP):
                raise
    while size > 0:
        size -= os.write(descriptor, bytes(min(size, PIECE)))
