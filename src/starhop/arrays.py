"""Array types, and small functions on flat arrays with offsets."""

from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]
Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]

_Value = TypeVar("_Value")


def offsets_of(lengths: Ints | Mask) -> Ints:
    """Where each of several consecutive runs starts, followed by where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, dtype=np.int64, out=offsets[1:])
    return offsets


def spans(starts: Ints, lengths: Ints) -> Ints:
    """The ranges from each start, of the given lengths, joined end to end."""
    offsets = offsets_of(lengths)
    return np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], lengths)


def evenly(count: int, most: int) -> Ints:
    """At most `most` of the numbers below `count`, evenly spread."""
    return np.arange(count) if count <= most else np.arange(most) * count // most


def under(name: str, values: Mapping[str, _Value]) -> dict[str, _Value]:
    """The values with `name.` put before each key."""
    return {f"{name}.{key}": value for key, value in values.items()}


def within(values: Mapping[str, _Value], name: str) -> dict[str, _Value]:
    """The reverse of `under`. Other keys are left out."""
    return {
        key.removeprefix(f"{name}."): value for key, value in values.items() if key.startswith(f"{name}.")
    }


def filled(shape: tuple[int, ...], value: float, dtype: DTypeLike = np.float64) -> Array:
    """`np.full` in a third of its time, which a request would notice."""
    values = np.empty(shape, dtype)
    values.fill(value)
    return values


def aligned(values: Array) -> Array:
    """A copy that starts on a cache line, so that no vector load spans two."""
    room = np.empty(values.nbytes + 64, np.uint8)
    copy = room[-room.ctypes.data % 64 :][: values.nbytes].view(values.dtype).reshape(values.shape)
    copy[...] = values
    return copy


def slices(count: int, size: int) -> list[slice]:
    """Consecutive ones of this size, that cover so many places."""
    return [slice(first, first + size) for first in range(0, count, size)]
