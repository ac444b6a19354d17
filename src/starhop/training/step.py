"""One update of a network and its item embeddings."""

from typing import Any, NamedTuple

import numpy as np
from torch import Tensor

from starhop.arrays import Ints
from starhop.graphs.transfer import uploaded
from starhop.models.kernels.logits import sampling_gradients
from starhop.models.kernels.precision import using_precision
from starhop.models.network import Network
from starhop.support.workers import Worker
from starhop.training.adam import Adam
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


def minibatch_of(
    source: Source, chosen: Ints, sampler: Sampler, rng: np.random.Generator, weight: float
) -> Minibatch:
    batch, targets = source.batch(chosen)
    clicked = np.concatenate([targets, batch.host.node_items.numpy()])
    return Minibatch(batch, sampler.candidates(clicked, rng), weight)


class Trainer:
    """A network, its item embeddings and their optimisers."""

    def __init__(self, network: Network[Any], table: EmbeddingTable) -> None:
        self.network, self.table, self.settings = network, table, network.settings
        self.device, decoupled = table.rows.device, self.settings.decoupled_decay
        self.weights: list[Tensor] = [weight for weight in network.parameters() if weight.requires_grad]
        decays = [0 if decoupled and one.ndim <= 1 else self.settings.weight_decay for one in self.weights]
        self.optimiser = Adam(self.weights, decays, decoupled)
        self._precision = fastest_precision(self.device, self.settings.bfloat16)

    def step(
        self, source: Source, chosen: Ints, sampler: Sampler, rate: float, seed: int, shard: Shard
    ) -> Tensor:
        """Learn from the chosen examples, and return their mean cross-entropy."""
        rng, settings = np.random.default_rng(seed + shard.number), self.settings
        minibatch = minibatch_of(source, shard.of(chosen), sampler, rng, 1 / len(chosen))
        seed_everything(seed + shard.number, self.device)
        first = set(map(id, self.network.updated_first()))
        if first:
            self._update(self._gradients(minibatch, shard), first, rate)
            shard.worker.wait()
        found = self._gradients(minibatch, shard)
        how = rate * settings.row_rate, settings.weight_decay, settings.decoupled_decay
        self.table.step(uploaded(found.items, self.device), found.rows, *how)
        self._update(found, set(map(id, self.weights)) - first, rate)
        self.network.after_step()
        shard.worker.wait()
        return found.loss

    def _gradients(self, minibatch: Minibatch, shard: Shard) -> Gradients:
        with using_precision(self._precision), sampling_gradients(self.settings.gradient_samples):
            gradients = gradients_of(self.network, self.table, minibatch, self.weights)
        if shard.reduction:
            gradients = shard.reduction.summed(gradients, self.weights, shard.worker)
        if limit := self.settings.clip_norm:
            for grad in (gradients.rows, *gradients.weights):
                if grad is not None:
                    grad.mul_((limit / (grad.norm() + 1e-6)).clamp_max(1))
        return gradients

    def _update(self, gradients: Gradients, chosen: set[int], rate: float) -> None:
        """Of the weights with these identities."""
        pairs = zip(self.weights, gradients.weights, strict=True)
        self.optimiser.step([grad if id(weight) in chosen else None for weight, grad in pairs], rate)
