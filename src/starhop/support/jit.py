"""The decorators for compiled loops, and what Numba lacks for them."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from starhop.support.jit_cache import cached

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Leaves out the flags that assume finite values: divergence must still show as NaN.
_REORDERING = {"reassoc", "contract", "arcp", "nsz"}
_TO_READ, _INTO_EVERY_CACHE, _AS_DATA = 0, 3, 1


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


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(context: Any, array: Any, index: Any) -> Any:
    """In a kernel, `prefetch(array, index)` starts to load that row, so that many cache misses overlap."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        view = context.make_array(array)(context, builder, arguments[0])
        row = context.cast(builder, arguments[1], index, numba.intp)
        offset = builder.mul(row, builder.extract_value(view.strides, 0))
        address = builder.gep(builder.bitcast(view.data, cgutils.voidptr_t), [offset])
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
        builder.call(function, [address, *map(cgutils.int32_t, (_TO_READ, _INTO_EVERY_CACHE, _AS_DATA))])

    return numba.void(array, index), generate


@intrinsic  # type: ignore[untyped-decorator]
def bit_count(context: Any, value: Any) -> Any:
    """In a kernel, the number of an integer's bits that are set."""
    return value(value), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])
