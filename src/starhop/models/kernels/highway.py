"""The compiled twin of `parts.highway`."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from starhop.arrays import Array, Floats
from starhop.models.kernels.bridge import array, blocks
from starhop.models.kernels.precision import PRECISION
from starhop.support.fast_math import load, sigmoid, store
from starhop.support.jit import vector_kernel


def highway(first: Tensor, last: Tensor, weight: Tensor) -> Tensor:
    return _CompiledHighway.apply(first, last, weight)  # type: ignore[no-any-return,no-untyped-call]


class _CompiledHighway(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, first: Tensor, last: Tensor, weight: Tensor) -> Tensor:
        precision, dim, out = PRECISION.get(), first.shape[1], first.new_empty(first.shape)
        both, weight = precision.operand(first, 2 * dim), weight.to(precision.dtype)
        arrays = array(first), array(last), np.empty(first.shape, np.float32)
        _beside(*arrays[:2], blocks(both, dim))
        _choose(array(precision.times(both, weight.T)), *arrays, array(out))
        ctx.kept = precision, both, weight, arrays
        return out

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor, ...]:
        (precision, both, weight, (first, last, gates)), grad = ctx.kept, grads[0].contiguous()
        to_openings, to_states = precision.operand(grad, len(weight)), grad.new_empty((2, *grad.shape))
        _to_openings(array(grad), first, last, gates, array(to_openings))
        to_both = blocks(precision.times(to_openings, weight), len(weight))
        _to_states(array(grad), gates, to_both, array(to_states))
        return *to_states, precision.times(to_openings.T, both).float()


@vector_kernel
def _beside(first: Floats, last: Floats, both: Array) -> None:
    for node in range(len(first)):
        for i in range(first.shape[1]):
            store(both, (node, 0, i), first[node, i])
        for i in range(first.shape[1]):
            store(both, (node, 1, i), last[node, i])


@vector_kernel
def _choose(openings: Array, first: Floats, last: Floats, gates: Floats, out: Floats) -> None:
    for node in range(len(first)):
        for i in range(first.shape[1]):
            gates[node, i] = sigmoid(load(openings[node, i]))
        for i in range(first.shape[1]):
            out[node, i] = last[node, i] + gates[node, i] * (first[node, i] - last[node, i])


@vector_kernel
def _to_openings(grads: Floats, first: Floats, last: Floats, gates: Floats, out: Array) -> None:
    for node in range(len(first)):
        for i in range(first.shape[1]):
            slope = gates[node, i] * (np.float32(1) - gates[node, i])
            store(out, (node, i), grads[node, i] * (first[node, i] - last[node, i]) * slope)


@vector_kernel
def _to_states(grads: Floats, gates: Floats, to_both: Array, out: Floats) -> None:
    for node in range(len(grads)):
        for i in range(grads.shape[1]):
            out[0, node, i] = load(to_both[node, 0, i]) + grads[node, i] * gates[node, i]
        for i in range(grads.shape[1]):
            out[1, node, i] = load(to_both[node, 1, i]) + grads[node, i] * (np.float32(1) - gates[node, i])
