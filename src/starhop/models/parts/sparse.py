"""Sums, dot products and softmaxes along edges. They stand in for padded matrices and masks."""

import torch
from torch import Tensor

from starhop.graphs.batch import Edges
from starhop.models.kernels import sparse as compiled
from starhop.models.kernels.bridge import is_compiled


def take(rows: Tensor, index: Tensor) -> Tensor:
    """`rows[index]`, with a faster backward pass."""
    if is_compiled(rows):
        return compiled.take(rows, index)
    return rows.index_select(0, index)


def weighted_sum(rows: Tensor, edges: Edges, weights: Tensor) -> Tensor:
    """For each target, the sum over its edges of the edge's weight times its source's row."""
    if is_compiled(rows):
        return compiled.weighted_sum(rows, edges, weights)
    total = rows.new_zeros((edges.size, rows.shape[1]))
    return total.index_add(0, edges.targets, weights[:, None] * take(rows, edges.sources))


def mean(rows: Tensor, edges: Edges) -> Tensor:
    """For each target, the mean of its sources' rows, or 0 if it has none."""
    degrees = rows.new_zeros(edges.size).scatter_add_(0, edges.targets, rows.new_ones(len(edges.targets)))
    return weighted_sum(rows, edges, degrees.gather(0, edges.targets).reciprocal())


def edge_dot(source_rows: Tensor, target_rows: Tensor, edges: Edges) -> Tensor:
    """For each edge, its source's row times its target's row."""
    if is_compiled(source_rows):
        return compiled.edge_dot(source_rows, target_rows, edges)
    return (take(source_rows, edges.sources) * take(target_rows, edges.targets)).sum(1)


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
