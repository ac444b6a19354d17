"""Sums, dot products and softmaxes along edges. They stand in for padded matrices and masks."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from starhop.arrays import Floats, Ints
from starhop.graphs.batch import Edges
from starhop.models.kernels.bridge import array, is_compiled
from starhop.support.jit import vector_kernel


def take(rows: Tensor, index: Tensor) -> Tensor:
    """`rows[index]`, with a faster backward pass."""
    if not is_compiled(rows):
        return rows[index]
    return _Take.apply(rows, index)  # type: ignore[no-any-return,no-untyped-call]


def weighted_sum(rows: Tensor, edges: Edges, weights: Tensor) -> Tensor:
    """For each target, the sum over its edges of the edge's weight times its source's row."""
    if not is_compiled(rows):
        total = rows.new_zeros((edges.size, rows.shape[1]))
        return total.index_add(0, edges.targets, weights[:, None] * rows[edges.sources])
    return _WeightedSum.apply(rows, weights, edges)  # type: ignore[no-any-return,no-untyped-call]


def mean(rows: Tensor, edges: Edges) -> Tensor:
    """For each target, the mean of its sources' rows, or 0 if it has none."""
    degrees = torch.bincount(edges.targets, minlength=edges.size)
    return weighted_sum(rows, edges, degrees[edges.targets].to(rows.dtype).reciprocal())


def edge_dot(source_rows: Tensor, target_rows: Tensor, edges: Edges) -> Tensor:
    """For each edge, its source's row times its target's row."""
    if not is_compiled(source_rows):
        return (source_rows[edges.sources] * target_rows[edges.targets]).sum(1)
    return _EdgeDot.apply(source_rows, target_rows, edges)  # type: ignore[no-any-return,no-untyped-call]


def edge_softmax(scores: Tensor, edges: Edges) -> Tensor:
    """A softmax of one score an edge, over the edges of each target."""
    peaks = scores.new_full((edges.size,), -torch.inf).scatter_reduce(
        0, edges.targets, scores.detach(), "amax"
    )
    weights = (scores - peaks.gather(0, edges.targets)).exp()
    totals = scores.new_zeros(edges.size).scatter_add(0, edges.targets, weights)
    return weights / totals.gather(0, edges.targets)


def attend(queries: Tensor, keys: Tensor, values: Tensor, edges: Edges) -> Tensor:
    """Scaled dot-product attention of each target over its sources."""
    scores = edge_dot(keys, queries, edges) * keys.shape[1] ** -0.5
    return weighted_sum(values, edges, edge_softmax(scores, edges))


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
