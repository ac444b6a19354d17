"""The loss of one worker's share of a batch, and its gradients."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from starhop.arrays import Ints
from starhop.errors import TrainingError
from starhop.graphs.batch import Batch
from starhop.graphs.transfer import uploaded
from starhop.models.network import Network
from starhop.training.candidates import SampledItems, distinct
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


def input_items(network: Network[Any], batch: Batch) -> tuple[Tensor, Ints | None]:
    """The items whose rows a forward pass takes, and those among them that are no nodes."""
    extra = network.extra_items(batch.host)
    if extra is None:
        return batch.node_items, None
    extra = np.asarray(extra, np.int64)
    return torch.cat([batch.node_items, uploaded(extra, batch.device)]), extra


def gradients_of(
    network: Network[Any], table: EmbeddingTable, minibatch: Minibatch, weights: Sequence[Tensor]
) -> Gradients:
    batch, candidates, weight = minibatch
    has_own_loss = type(network).own_loss is not Network.own_loss
    shown = slice(candidates.used if has_own_loss else None)
    items, columns, batch.corrections = (
        uploaded(one, batch.device)
        for one in (candidates.items[shown], candidates.columns, candidates.corrections[shown])
    )
    batch.candidate_items, batch.targets = items, items[columns[: batch.size]]
    batch.target_columns, batch.node_columns = columns[: batch.size], columns[batch.size :]
    inputs, extra = input_items(network, batch)
    rows, input_rows = table.fetch(items), table.fetch(inputs)
    nodes, scored = (
        network.embed_items(input_rows, inputs),
        network.candidates(network.embed_items(rows, items)),
    )
    if has_own_loss:
        mean = network.own_loss(batch, nodes, scored)
        _require_shape(network, "own_loss", mean, ())
        loss, outputs, grads = mean.detach().float() * weight * batch.size, [mean], []
    else:
        scores = network.scores(batch, nodes, scored)
        _require_shape(network, "scores", scores, (batch.size, len(items)))
        loss, to_scores = cross_entropy(scores, batch, columns, batch.corrections, weight)
        outputs, grads = [scores], [to_scores]
    if (penalty := network.extra_loss(batch, nodes)) is not None:
        outputs.append(penalty)
    grads += [torch.full_like(one, weight * batch.size) for one in outputs[len(grads) :]]
    found: Sequence[Any] = torch.autograd.grad(
        outputs, [input_rows, rows, *weights], grads, allow_unused=True
    )
    to_inputs, to_rows, *rest = found
    used, places = candidates.items[: candidates.used], batch.node_columns
    to_rows = (torch.zeros_like(rows) if to_rows is None else to_rows)[: candidates.used]
    if extra is not None:
        used, of_all = distinct(np.concatenate([used, extra]))
        places = torch.cat([places, uploaded(of_all[candidates.used :], batch.device)])
        to_rows = functional.pad(to_rows, (0, 0, 0, len(used) - candidates.used))
    if to_inputs is not None:
        to_rows.index_add_(0, places, to_inputs)
    return Gradients(loss, used, to_rows, rest)


def _require_shape(network: Network[Any], hook: str, result: Tensor, shape: tuple[int, ...]) -> None:
    if result.shape != shape:
        raise TrainingError(
            f"{type(network).__name__}.{hook} must give the shape {shape}, not {tuple(result.shape)}."
        )
