"""The compiled twin of `parts.dropout`."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from starhop.arrays import Floats
from starhop.models.kernels.bridge import array
from starhop.support.jit import vector_kernel


def dropout(inputs: Tensor, rate: float) -> Tensor:
    """Whether an element is dropped is a hash of its index and of one random draw, so no mask is kept."""
    return _CompiledDropout.apply(inputs, rate, int(torch.randint(2**32, ())))  # type: ignore[no-any-return,no-untyped-call]


class _CompiledDropout(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, rate: float, key: int) -> Tensor:
        ctx.choice = rate, key
        return _dropped(inputs, rate, key)

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor, None, None]:
        return _dropped(grads[0], *ctx.choice), None, None


def _dropped(values: Tensor, rate: float, key: int) -> Tensor:
    out = values.new_empty(values.shape, dtype=torch.float32)
    _drop(array(values.float()).ravel(), rate, key, array(out).ravel())
    return out


@vector_kernel
def _drop(values: Floats, rate: float, key: int, out: Floats) -> None:
    """The hash is MurmurHash3's finaliser."""
    u = np.uint32
    lowest, factor = u(rate * 2**32), np.float32(1 / (1 - rate))
    for at in range(len(values)):
        bits = u(u(u(at) * u(0x9E3779B1)) ^ u(key))
        bits = u(u(bits ^ u(bits >> u(16))) * u(0x85EBCA6B))
        bits = u(u(bits ^ u(bits >> u(13))) * u(0xC2B2AE35))
        out[at] = values[at] * (factor if bits >= lowest else np.float32(0))
