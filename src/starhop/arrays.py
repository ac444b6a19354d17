"""Array types, and small functions on flat arrays with offsets."""

from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]

_Value = TypeVar("_Value")


def offsets_of(lengths: Ints | Mask) -> Ints:
    """Where each of several consecutive runs starts, followed by where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)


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
