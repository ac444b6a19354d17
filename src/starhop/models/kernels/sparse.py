"""The compiled twins of `parts.sparse`."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from starhop.arrays import Floats, Ints
from starhop.graphs.batch import Edges
from starhop.models.kernels.bridge import array
from starhop.support.jit import vector_kernel


def take(rows: Tensor, index: Tensor) -> Tensor:
    return _Take.apply(rows, index)  # type: ignore[no-any-return,no-untyped-call]


def weighted_sum(rows: Tensor, edges: Edges, weights: Tensor) -> Tensor:
    return _WeightedSum.apply(rows, weights, edges)  # type: ignore[no-any-return,no-untyped-call]


def edge_dot(source_rows: Tensor, target_rows: Tensor, edges: Edges) -> Tensor:
    return _EdgeDot.apply(source_rows, target_rows, edges)  # type: ignore[no-any-return,no-untyped-call]


@vector_kernel
def _spread_rows(rows: Floats, weights: Floats, sources: Ints, targets: Ints, out: Floats) -> None:
    for edge in range(len(sources)):
        row, total, weight = rows[sources[edge]], out[targets[edge]], weights[edge]
        for column in range(len(row)):
            total[column] += weight * row[column]


@vector_kernel
def _dot_rows(left: Floats, right: Floats, sources: Ints, targets: Ints, out: Floats) -> None:
    for edge in range(len(sources)):
        first, second = left[sources[edge]], right[targets[edge]]
        total = np.float32(0)
        for column in range(len(first)):
            total += first[column] * second[column]
        out[edge] = total


def _spread(rows: Tensor, weights: Tensor, sources: Tensor, targets: Tensor, size: int) -> Tensor:
    out = rows.new_zeros((size, rows.shape[1]))
    _spread_rows(array(rows), array(weights), array(sources), array(targets), array(out))
    return out


def _dot(left: Tensor, right: Tensor, sources: Tensor, targets: Tensor) -> Tensor:
    out = left.new_empty(len(sources))
    _dot_rows(array(left), array(right), array(sources), array(targets), array(out))
    return out


class _Take(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rows: Tensor, index: Tensor) -> Tensor:
        ctx.index, ctx.size = index, len(rows)
        return rows.index_select(0, index)

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor, None]:
        (grad,) = grads
        return _spread(grad, grad.new_ones(len(grad)), torch.arange(len(grad)), ctx.index, ctx.size), None


class _WeightedSum(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rows: Tensor, weights: Tensor, edges: Edges) -> Tensor:
        ctx.save_for_backward(rows, weights)
        ctx.edges = edges
        return _spread(rows, weights, *edges)

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor, Tensor | None, None]:
        grad = grads[0].contiguous()
        rows, weights = ctx.saved_tensors
        sources, targets, _ = ctx.edges
        grad_weights = _dot(rows, grad, sources, targets) if ctx.needs_input_grad[1] else None
        return _spread(grad, weights, targets, sources, len(rows)), grad_weights, None


class _EdgeDot(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, left: Tensor, right: Tensor, edges: Edges) -> Tensor:
        ctx.save_for_backward(left, right)
        ctx.edges = edges
        return _dot(left, right, edges.sources, edges.targets)

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor, Tensor, None]:
        (grad,) = grads
        left, right = ctx.saved_tensors
        sources, targets, _ = ctx.edges
        grad_left = _spread(right, grad, targets, sources, len(left))
        return grad_left, _spread(left, grad, sources, targets, len(right)), None
