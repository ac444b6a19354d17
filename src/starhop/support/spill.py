"""Large arrays in temporary files, so that they take memory only while they are in use."""

import errno
import mmap
import os
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import DTypeLike

from starhop.arrays import Array, Ints, Mask
from starhop.errors import StarhopError

LARGE = 1 << 24
"""Arrays of at least this many elements are mapped."""
PIECE = 1 << 22
"""How many elements a pass over a large array takes at once."""

_MAPS: "weakref.WeakSet[mmap.mmap]" = weakref.WeakSet()


def is_large(length: int) -> bool:
    return length >= LARGE


def empty(length: int, dtype: DTypeLike) -> Array:
    """Like `np.empty`. A large array lies in a file that has no name, and so ends with the array."""
    if not is_large(length):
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
    """The steps of a pass over arrays of this length. A long pass gives back mapped memory as it goes."""
    return steps(range(0, length, PIECE), length)


def steps(firsts: Iterable[int], length: int) -> Iterator[slice]:
    """Like `pieces`, for a pass that is cut at these places."""
    cuts = list(dict.fromkeys([*firsts, length]))
    for first, end in pairwise(cuts):
        yield slice(first, end)
        if len(cuts) > 2:
            release()


def stored(values: Array) -> Array:
    """The same values, mapped if they are many."""
    if not is_large(len(values)):
        return values
    return joined((values[part] for part in pieces(len(values))), len(values), values.dtype)


def gather(values: Array, at: Ints | Mask | slice) -> Array:
    """`values[at]`, mapped if it is large. A slice gives a view."""
    if isinstance(at, slice) or not is_large(len(at)):
        return values[at]
    if at.dtype == np.bool_:
        parts = (values[part][at[part]] for part in pieces(len(at)))
        return joined(parts, int(np.count_nonzero(at)), values.dtype)
    return joined((values[at[part]] for part in pieces(len(at))), len(at), values.dtype)


def joined(parts: Iterable[Array], length: int, dtype: DTypeLike) -> Array:
    """Parts of this total length, end to end. Only one need be in memory at a time."""
    whole, end = empty(length, dtype), 0
    for part in parts:
        whole[end : end + len(part)] = part
        end += len(part)
    return whole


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
