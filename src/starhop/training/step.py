"""One update of a network and its item embeddings."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import torch
from torch import Tensor

from starhop.models.kernels.precision import using_precision
from starhop.models.kernels.threads import current_threads
from starhop.models.network import Network
from starhop.support.process_group import ProcessGroup
from starhop.training.candidates import SampledItems, Sampler
from starhop.training.devices import fastest_precision, seed_everything
from starhop.training.examples import Source
from starhop.training.gradients import Gradients, Minibatch, through_scores, through_vectors
from starhop.training.rows import EmbeddingTable


class Trainer:
    """A network, its item embeddings and their optimisers."""

    def __init__(self, network: Network[Any], table: EmbeddingTable) -> None:
        self.network, self.table, self.settings = network, table, network.settings
        self.device, self.optimiser = table.rows.device, _optimiser(network)
        self._precision = fastest_precision(self.device, self.settings.bfloat16)
        self._weights = [weight for weight in network.parameters() if weight.requires_grad]

    def step(
        self,
        source: Source,
        chosen: Tensor,
        sampler: Sampler,
        rate: float,
        seed: int,
        processes: ProcessGroup,
    ) -> float:
        """Learn from the chosen examples, and return their mean cross-entropy."""
        minibatch, weights = self._minibatch(source, chosen, sampler, seed, processes), self._weights
        seed_everything(seed + 1 + processes.rank, self.device)
        if first := self.network.updated_first():
            self._gradients(minibatch, first, processes)
            self._update(rate)
            weights = [weight for weight in weights if all(weight is not other for other in first)]
        loss, to_rows, _ = self._gradients(minibatch, weights, processes)
        candidates, settings = minibatch.draw(), self.settings
        used = candidates.items[: candidates.used], to_rows[: candidates.used]
        how = rate * settings.row_rate, settings.weight_decay, settings.decoupled_decay
        current_threads().both(lambda: self._update(rate), lambda: self.table.step(*used, *how))
        self.network.after_step()
        return float(loss)

    def _minibatch(
        self, source: Source, chosen: Tensor, sampler: Sampler, seed: int, processes: ProcessGroup
    ) -> Minibatch:
        """Each process takes a share of the examples. All draw the same candidates, and exchange no ids."""
        shares = [source.batch(share) for share in chosen.tensor_split(processes.size)]
        clicked = [torch.cat([targets, batch.node_items]) for batch, targets in shares]
        batch = shares[processes.rank][0]
        processes.examples += batch.size

        @cache
        def draw() -> SampledItems:
            found = sampler.candidates(torch.cat(clicked), torch.Generator(self.device).manual_seed(seed))
            return found._replace(columns=found.columns[sum(map(len, clicked[: processes.rank])) :])

        return Minibatch(batch, 1 / len(chosen), draw)

    def _gradients(
        self, minibatch: Minibatch, weights: Sequence[Tensor], processes: ProcessGroup
    ) -> Gradients:
        """Also hands the weights' gradients to the optimiser."""
        with using_precision(self._precision):
            way = through_vectors if self.network.separable else through_scores
            gradients = way(self.network, self.table, minibatch, weights)
        if processes.size > 1:
            gradients = _summed(processes, gradients, weights)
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
        for weight in self._weights:
            weight.grad = None


def _summed(processes: ProcessGroup, own: Gradients, weights: Sequence[Tensor]) -> Gradients:
    """The sum over the processes, in one message. A weight that no process used gets no gradient."""
    users = own.loss.new_tensor([0 if grad is None else 1 for grad in own.weights])
    pairs = zip(weights, own.weights, strict=True)
    parts = [
        own.loss,
        own.rows,
        users,
        *(torch.zeros_like(one) if grad is None else grad for one, grad in pairs),
    ]
    message = torch.cat([part.flatten() for part in parts])
    processes.all_reduce(message)
    sums = zip(torch.split(message, [part.numel() for part in parts]), parts, strict=True)
    loss, rows, users, *grads = (total.view(part.shape) for total, part in sums)
    return Gradients(
        loss, rows, [grad if used else None for grad, used in zip(grads, users.tolist(), strict=True)]
    )


def _optimiser(network: Network[Any]) -> torch.optim.Adam:
    decay, decoupled = network.settings.weight_decay, network.settings.decoupled_decay
    groups: list[dict[str, Any]] = [{"params": list(network.parameters())}]
    if decoupled:
        groups = [
            {"params": [weight for weight in network.parameters() if weight.ndim > 1]},
            {"params": [weight for weight in network.parameters() if weight.ndim <= 1], "weight_decay": 0},
        ]
    return torch.optim.Adam(groups, weight_decay=decay, decoupled_weight_decay=decoupled, fused=True)
