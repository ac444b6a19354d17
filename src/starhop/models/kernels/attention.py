"""The compiled twin of `parts.attention`, for a sigmoid gate and no softmax."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from starhop.arrays import Array, Floats, Ints
from starhop.models.kernels.bridge import array
from starhop.models.kernels.precision import PRECISION
from starhop.support.fast_math import load, sigmoid, store
from starhop.support.jit import vector_kernel


def pool(owners: Tensor, rows: Tensor, contexts: Tensor, weight: Tensor, vector: Tensor) -> Tensor:
    """The contexts have been through their linear layer, and `weight` is the matrix for the rows."""
    return _Pool.apply(owners, rows, contexts, weight, vector)  # type: ignore[no-any-return,no-untyped-call]


class _Pool(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, owners: Tensor, rows: Tensor, contexts: Tensor, weight: Tensor, vector: Tensor
    ) -> Tensor:
        precision, out = PRECISION.get(), rows.new_zeros((len(contexts), rows.shape[1]))
        operand, weight = precision.copy(rows), weight.to(precision.dtype)
        gates, scores = np.empty((len(rows), len(vector)), np.float32), np.empty(len(rows), np.float32)
        arrays = array(owners), array(rows), array(vector), gates, scores
        _pool(array(precision.times(operand, weight.T)), array(contexts), *arrays, array(out))
        ctx.kept = precision, operand, weight, arrays
        return out

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        (precision, operand, weight, arrays), (grad,) = ctx.kept, grads
        to_rows, to_vector = grad.new_empty(arrays[1].shape), grad.new_zeros(len(weight))
        to_hidden, to_contexts = (
            precision.operand(to_rows, len(weight)),
            grad.new_zeros((len(grad), len(weight))),
        )
        _pool_backward(array(grad), *arrays, *map(array, (to_hidden, to_rows, to_contexts, to_vector)))
        to_rows.add_(precision.times(to_hidden, weight)[: len(to_rows)])
        return None, to_rows, to_contexts, precision.times(to_hidden.T, operand).float(), to_vector


@vector_kernel
def _pool(
    hidden: Array,
    contexts: Floats,
    owners: Ints,
    rows: Floats,
    vector: Floats,
    gates: Floats,
    scores: Floats,
    out: Floats,
) -> None:
    for row, owner in enumerate(owners):
        score = np.float32(0)
        for i in range(len(vector)):
            gates[row, i] = sigmoid(load(hidden[row, i]) + contexts[owner, i])
            score += gates[row, i] * vector[i]
        scores[row] = score
        for i in range(rows.shape[1]):
            out[owner, i] += score * rows[row, i]


@vector_kernel
def _pool_backward(
    grads: Floats,
    owners: Ints,
    rows: Floats,
    vector: Floats,
    gates: Floats,
    scores: Floats,
    to_hidden: Array,
    to_rows: Floats,
    to_contexts: Floats,
    to_vector: Floats,
) -> None:
    hidden = np.empty(len(vector), np.float32)
    for row, owner in enumerate(owners):
        score, to_score = scores[row], np.float32(0)
        for i in range(rows.shape[1]):
            to_score += grads[owner, i] * rows[row, i]
            to_rows[row, i] = score * grads[owner, i]
        for i in range(len(vector)):
            hidden[i] = to_score * vector[i] * gates[row, i] * (np.float32(1) - gates[row, i])
        for i in range(len(vector)):
            to_vector[i] += to_score * gates[row, i]
        for i in range(len(vector)):
            to_contexts[owner, i] += hidden[i]
            store(to_hidden, (row, i), hidden[i])
