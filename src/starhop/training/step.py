"""One update of a network and its item embeddings."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from starhop.arrays import Ints
from starhop.graphs.transfer import uploaded
from starhop.models.kernels.logits import sampling_gradients
from starhop.models.kernels.precision import using_precision
from starhop.models.network import Network
from starhop.support.workers import Worker
from starhop.training.candidates import Sampler
from starhop.training.devices import fastest_precision, seed_everything
from starhop.training.examples import Source
from starhop.training.gradients import Gradients, Minibatch, gradients_of
from starhop.training.reduction import Reduction
from starhop.training.rows import EmbeddingTable


class Shard(NamedTuple):
    """One worker's place among all those, on any machine, that divide each batch."""

    number: int = 0
    total: int = 1
    worker: Worker = Worker()
    reduction: Reduction | None = None

    def of(self, chosen: Ints) -> Ints:
        return chosen[self.number :: self.total]


class Trainer:
    """A network, its item embeddings and their optimisers."""

    def __init__(self, network: Network[Any], table: EmbeddingTable) -> None:
        self.network, self.table, self.settings = network, table, network.settings
        self.device, self.optimiser = table.rows.device, _optimiser(network)
        self.weights: list[Tensor] = [weight for weight in network.parameters() if weight.requires_grad]
        self._precision = fastest_precision(self.device, self.settings.bfloat16)

    def step(
        self, source: Source, chosen: Ints, sampler: Sampler, rate: float, seed: int, shard: Shard
    ) -> Tensor:
        """Learn from the chosen examples, and return their mean cross-entropy."""
        batch, targets = source.batch(shard.of(chosen))
        clicked = np.concatenate([targets, batch.host.node_items.numpy()])
        candidates = sampler.candidates(clicked, np.random.default_rng(seed + shard.number))
        minibatch, weights = Minibatch(batch, candidates, 1 / len(chosen)), self.weights
        seed_everything(seed + shard.number, self.device)
        if first := self.network.updated_first():
            self._gradients(minibatch, first, shard)
            self._update(rate)
            shard.worker.wait()
            weights = [weight for weight in weights if all(weight is not other for other in first)]
        found, settings = self._gradients(minibatch, weights, shard), self.settings
        how = rate * settings.row_rate, settings.weight_decay, settings.decoupled_decay
        self.table.step(uploaded(found.items, self.device), found.rows, *how)
        self._update(rate)
        self.network.after_step()
        shard.worker.wait()
        return found.loss

    def _gradients(self, minibatch: Minibatch, weights: Sequence[Tensor], shard: Shard) -> Gradients:
        """Also hands the weights' gradients to the optimiser."""
        with using_precision(self._precision), sampling_gradients(self.settings.gradient_samples):
            gradients = gradients_of(self.network, self.table, minibatch, weights)
        if shard.reduction:
            gradients = shard.reduction.summed(gradients, weights, shard.worker)
        for weight, grad in zip(weights, gradients.weights, strict=True):
            weight.grad = None if grad is None else grad.contiguous()
        if limit := self.settings.clip_norm:
            for grad in (gradients.rows, *(weight.grad for weight in weights)):
                if grad is not None:
                    grad.mul_((limit / (grad.norm() + 1e-6)).clamp_max(1))
        return gradients

    def _update(self, rate: float) -> None:
        for group in self.optimiser.param_groups:
            group["lr"] = rate
        self.optimiser.step()
        for weight in self.weights:
            weight.grad = None


def _optimiser(network: Network[Any]) -> torch.optim.Adam:
    decay, decoupled = network.settings.weight_decay, network.settings.decoupled_decay
    groups: list[dict[str, Any]] = [{"params": list(network.parameters())}]
    if decoupled:
        groups = [
            {"params": [weight for weight in network.parameters() if weight.ndim > 1]},
            {"params": [weight for weight in network.parameters() if weight.ndim <= 1], "weight_decay": 0},
        ]
    return torch.optim.Adam(groups, weight_decay=decay, decoupled_weight_decay=decoupled, fused=True)
