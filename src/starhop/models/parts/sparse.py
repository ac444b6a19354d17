"""Sums, dot products and softmaxes along edges. They stand in for padded matrices and masks."""

import torch
from torch import Tensor

from starhop.graphs.batch import Edges
from starhop.models.kernels.bridge import is_compiled
from starhop.models.kernels.sparse import _EdgeDot, _Take, _WeightedSum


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
