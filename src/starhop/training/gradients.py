"""The loss of one process's share of a batch, and its gradients."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from starhop.graphs.batch import Batch
from starhop.models.network import Network
from starhop.models.parts.dense import PRODUCT
from starhop.models.parts.threads import current_crew
from starhop.training.candidates import Candidates
from starhop.training.loss import cross_entropy
from starhop.training.rows import ItemTable


class Lesson(NamedTuple):
    batch: Batch
    weight: float
    """Of each example in the whole batch's loss."""
    draw: Callable[[], Candidates]
    """The same each time. Its columns start with this batch's targets, and go on with its nodes."""


class Gradients(NamedTuple):
    loss: Tensor
    rows: Tensor
    """One for each candidate."""
    weights: Sequence[Tensor | None]


def through_scores(
    network: Network[Any], table: ItemTable, lesson: Lesson, weights: Sequence[Tensor]
) -> Gradients:
    """For any network, by autograd."""
    batch, candidates = lesson.batch, lesson.draw()
    rows, nodes = table.fetch(candidates.items), table.fetch(batch.node_items)
    scores = network.scores(batch, nodes, network.candidates(rows))
    gradient = scores.new_empty(scores.shape)
    loss = cross_entropy(scores, batch, slice(0, batch.size), candidates, lesson.weight, gradient)
    to_nodes, to_rows, *rest = _backward(network, lesson, scores, gradient, nodes, [rows, *weights])
    return Gradients(loss, _with_nodes(to_rows, to_nodes, batch, candidates), rest)


def through_vectors(
    network: Network[Any], table: ItemTable, lesson: Lesson, weights: Sequence[Tensor]
) -> Gradients:
    """The same for a `separable` network, whose two sides meet only in one product."""
    batch, product, crew = lesson.batch, PRODUCT.get(), current_crew()
    nodes = table.fetch(batch.node_items)

    def prepare() -> tuple[Candidates, Tensor, Tensor, Tensor]:
        rows = table.fetch(lesson.draw().items)
        vectors = network.candidates(rows)
        return lesson.draw(), rows, vectors, vectors.detach().to(product.dtype)

    sessions, prepared = crew.both(lambda: network(batch, nodes), prepare)
    candidates, rows, vectors, items = prepared
    queries = sessions.detach().to(product.dtype)
    gradient, to_sessions = items.new_empty((batch.size, len(items))), torch.empty_like(sessions)

    def softmax(own: slice) -> Tensor:
        scores = product.times(queries[own], items.T)
        loss = cross_entropy(scores, batch, own, candidates, lesson.weight, gradient[own])
        to_sessions[own] = product.times(gradient[own], items)
        return loss

    loss = torch.stack(crew.halves(softmax, batch.size)).sum()
    (to_nodes, *rest), (to_rows,) = crew.both(
        lambda: _backward(network, lesson, sessions, to_sessions, nodes, weights),
        lambda: torch.autograd.grad(vectors, rows, product.times(gradient.T, queries).float()),
    )
    return Gradients(loss, _with_nodes(to_rows, to_nodes, batch, candidates), rest)


def _backward(
    network: Network[Any],
    lesson: Lesson,
    output: Tensor,
    grad: Tensor,
    nodes: Tensor,
    others: Sequence[Tensor],
) -> tuple[Any, ...]:
    """The gradients by the nodes and by the others, with the network's extra loss. None for those unused."""
    outputs, grads = [output], [grad]
    if (extra := network.extra_loss(lesson.batch, nodes)) is not None:
        outputs.append(extra)
        grads.append(torch.full_like(extra, lesson.weight * lesson.batch.size))
    return torch.autograd.grad(outputs, [nodes, *others], grads, allow_unused=True)


def _with_nodes(to_rows: Tensor, to_nodes: Tensor | None, batch: Batch, candidates: Candidates) -> Tensor:
    if to_nodes is None:
        return to_rows
    return to_rows.index_add_(0, candidates.columns[batch.size : batch.size + batch.node_count], to_nodes)
