"""The decorators for compiled loops."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from starhop.support.jit_cache import cached

_Function = TypeVar("_Function", bound=Callable[..., Any])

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
