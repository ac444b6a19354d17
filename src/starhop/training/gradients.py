"""The loss of one process's share of a batch, and its gradients."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from starhop.graphs.batch import Batch
from starhop.models.kernels.precision import PRECISION
from starhop.models.kernels.threads import current_threads
from starhop.models.network import Network
from starhop.training.candidates import SampledItems
from starhop.training.loss import cross_entropy
from starhop.training.rows import EmbeddingTable


class Minibatch(NamedTuple):
    batch: Batch
    weight: float
    """The weight of each example in the whole batch's loss."""
    draw: Callable[[], SampledItems]
    """Samples the negatives once, and keeps them. Its columns are this batch's targets, then its nodes."""


class Gradients(NamedTuple):
    loss: Tensor
    rows: Tensor
    """The gradient of each candidate's embedding."""
    weights: Sequence[Tensor | None]


def through_scores(
    network: Network[Any], table: EmbeddingTable, minibatch: Minibatch, weights: Sequence[Tensor]
) -> Gradients:
    """The loss and gradients of any network, by autograd through its scores."""
    batch, candidates = minibatch.batch, minibatch.draw()
    rows, nodes = table.fetch(candidates.items), table.fetch(batch.node_items)
    scores = network.scores(batch, nodes, network.candidates(rows))
    gradient = scores.new_empty(scores.shape)
    loss = cross_entropy(scores, batch, slice(0, batch.size), candidates, minibatch.weight, gradient)
    to_nodes, to_rows, *rest = _backward(network, minibatch, scores, gradient, nodes, [rows, *weights])
    return Gradients(loss, _with_nodes(to_rows, to_nodes, batch, candidates), rest)


def through_vectors(
    network: Network[Any], table: EmbeddingTable, minibatch: Minibatch, weights: Sequence[Tensor]
) -> Gradients:
    """The loss and gradients of a `separable` network, whose sides meet in one matrix multiplication."""
    batch, precision, pair = minibatch.batch, PRECISION.get(), current_threads()
    nodes = table.fetch(batch.node_items)

    def prepare() -> tuple[SampledItems, Tensor, Tensor, Tensor]:
        rows = table.fetch(minibatch.draw().items)
        vectors = network.candidates(rows)
        return minibatch.draw(), rows, vectors, vectors.detach().to(precision.dtype)

    sessions, prepared = pair.both(lambda: network(batch, nodes), prepare)
    candidates, rows, vectors, items = prepared
    queries = sessions.detach().to(precision.dtype)
    gradient, to_sessions = items.new_empty((batch.size, len(items))), torch.empty_like(sessions)

    def softmax(own: slice) -> Tensor:
        scores = precision.times(queries[own], items.T)
        loss = cross_entropy(scores, batch, own, candidates, minibatch.weight, gradient[own])
        to_sessions[own] = precision.times(gradient[own], items)
        return loss

    loss = torch.stack(pair.halves(softmax, batch.size)).sum()
    (to_nodes, *rest), (to_rows,) = pair.both(
        lambda: _backward(network, minibatch, sessions, to_sessions, nodes, weights),
        lambda: torch.autograd.grad(vectors, rows, precision.times(gradient.T, queries).float()),
    )
    return Gradients(loss, _with_nodes(to_rows, to_nodes, batch, candidates), rest)


def _backward(
    network: Network[Any],
    minibatch: Minibatch,
    output: Tensor,
    grad: Tensor,
    nodes: Tensor,
    others: Sequence[Tensor],
) -> tuple[Any, ...]:
    """The gradients by the nodes and by the others, with the network's extra loss. None for those unused."""
    outputs, grads = [output], [grad]
    if (extra := network.extra_loss(minibatch.batch, nodes)) is not None:
        outputs.append(extra)
        grads.append(torch.full_like(extra, minibatch.weight * minibatch.batch.size))
    return torch.autograd.grad(outputs, [nodes, *others], grads, allow_unused=True)


def _with_nodes(to_rows: Tensor, to_nodes: Tensor | None, batch: Batch, candidates: SampledItems) -> Tensor:
    if to_nodes is None:
        return to_rows
    return to_rows.index_add_(0, candidates.columns[batch.size : batch.size + batch.node_count], to_nodes)
