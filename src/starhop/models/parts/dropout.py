"""Dropout that is cheap on a CPU, where PyTorch draws its masks one element at a time."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from starhop.arrays import Floats
from starhop.models.kernels.bridge import array, is_compiled
from starhop.support.jit import vector_kernel


class Dropout(nn.Module):
    """Inverted dropout. An element's fate is a hash of its place and of one draw, so no mask is kept."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, inputs: Tensor) -> Tensor:
        if not (self.training and self.rate):
            return inputs
        if not is_compiled(inputs):
            return functional.dropout(inputs, self.rate)
        key = int(torch.randint(2**32, ()))
        return _Dropout.apply(inputs, self.rate, key)  # type: ignore[no-any-return,no-untyped-call]


class _Dropout(torch.autograd.Function):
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
