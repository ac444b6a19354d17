"""Array types, and the decorator for compiled loops."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from starhop.jit_cache import cached

Array = NDArray[Any]
Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Value = TypeVar("_Value")

# Leaves out the flags that assume finite values: divergence must still show as NaN.
_REORDERING = {"reassoc", "contract", "arcp", "nsz"}


def kernel(function: _Function) -> _Function:
    """Compile a loop with Numba, cached on disk and free of the interpreter lock."""
    return cast(_Function, cached(numba.njit(nogil=True, error_model="numpy")(function)))


def vector_kernel(function: _Function) -> _Function:
    """Like `kernel`, but the compiler may reorder float sums so as to use vector instructions."""
    compile_ = numba.njit(nogil=True, error_model="numpy", fastmath=_REORDERING)
    return cast(_Function, cached(compile_(function)))


def inline(function: _Function) -> _Function:
    """Compile a small function into the body of each kernel that calls it."""
    compile_ = numba.njit(forceinline=True, error_model="numpy", fastmath={"contract"})
    return cast(_Function, compile_(function))


def offsets_of(lengths: Ints | Mask) -> Ints:
    """Where each of several consecutive runs starts, followed by where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)


def spans(starts: Ints, lengths: Ints) -> Ints:
    """The ranges from each start, of the given lengths, joined end to end."""
    offsets = offsets_of(lengths)
    return np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], lengths)


def under(name: str, values: Mapping[str, _Value]) -> dict[str, _Value]:
    """The values with `name.` put before each key."""
    return {f"{name}.{key}": value for key, value in values.items()}


def within(values: Mapping[str, _Value], name: str) -> dict[str, _Value]:
    """The reverse of `under`. Other keys are left out."""
    return {
        key.removeprefix(f"{name}."): value for key, value in values.items() if key.startswith(f"{name}.")
    }
