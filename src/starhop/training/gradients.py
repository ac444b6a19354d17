"""The loss of one worker's share of a batch, and its gradients."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from starhop.arrays import Ints
from starhop.graphs.batch import Batch
from starhop.graphs.transfer import uploaded
from starhop.models.network import Network
from starhop.training.candidates import SampledItems
from starhop.training.loss import cross_entropy
from starhop.training.rows import EmbeddingTable


class Minibatch(NamedTuple):
    batch: Batch
    candidates: SampledItems
    """Its columns are the batch's targets, then its nodes."""
    weight: float
    """The weight of each example in the whole batch's loss."""


class Gradients(NamedTuple):
    loss: Tensor
    items: Ints
    rows: Tensor
    """The gradient of each of these distinct items' embeddings."""
    weights: Sequence[Tensor | None]
    """None for those that took no part."""


def gradients_of(
    network: Network[Any], table: EmbeddingTable, minibatch: Minibatch, weights: Sequence[Tensor]
) -> Gradients:
    batch, candidates, weight = minibatch
    items, columns, corrections = (
        uploaded(one, batch.device) for one in (candidates.items, candidates.columns, candidates.corrections)
    )
    rows, nodes = table.fetch(items), table.fetch(batch.node_items)
    scores = network.scores(batch, nodes, network.candidates(rows))
    loss, to_scores = cross_entropy(scores, batch, columns, corrections, weight)
    outputs, grads = [scores], [to_scores]
    if (extra := network.extra_loss(batch, nodes)) is not None:
        outputs.append(extra)
        grads.append(torch.full_like(extra, weight * batch.size))
    found: Sequence[Any] = torch.autograd.grad(outputs, [nodes, rows, *weights], grads, allow_unused=True)
    to_nodes, to_rows, *rest = found
    if to_nodes is not None:
        to_rows.index_add_(0, columns[batch.size :], to_nodes)
    return Gradients(loss, candidates.items[: candidates.used], to_rows[: candidates.used], rest)
