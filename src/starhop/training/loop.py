"""The training loop."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from starhop.errors import TrainingError
from starhop.graphs.batch import Batch
from starhop.models.base import Job
from starhop.models.network import Network
from starhop.models.parts.dense import bfloat16_products
from starhop.models.parts.sparse import take
from starhop.sessions import Examples
from starhop.training.candidates import Sampler
from starhop.training.devices import has_bfloat16
from starhop.training.loss import cross_entropy
from starhop.training.plans import Plan
from starhop.training.rows import ItemTable


class Trainer:
    """Holds the optimisers, so that a later plan continues where an earlier one stopped."""

    def __init__(self, network: Network[Any], table: ItemTable, seed: int) -> None:
        self.network, self.table, self.settings = network, table, network.settings
        self.rng = np.random.default_rng(seed)
        self.device = table.rows.device
        self._bfloat16 = self.settings.bfloat16 and has_bfloat16(self.device)
        groups = [{"params": list(network.parameters())}]
        self._optimiser = torch.optim.Adam(groups, weight_decay=self.settings.weight_decay, fused=True)

    def epochs(self, job: Job, plan: Plan, label: str) -> Iterator[int]:
        """Train, yielding the number of each epoch as it ends."""
        examples = job.sessions.examples()
        counts = job.sessions.counts(job.items)
        sampler = Sampler(counts, self.settings.negatives, self.settings.negative_power, self.rng)
        with job.run.progress.task(label, plan.epochs * plan.steps) as advance:
            for epoch in range(plan.epochs):
                self.network.train()
                for step, chosen in enumerate(plan.batches(), epoch * plan.steps):
                    if not math.isfinite(self.step(examples.take(chosen), sampler, plan.rate(step))):
                        raise diverged(self.settings.learning_rate, f"the loss at step {step + 1:,}")
                    advance(1)
                yield epoch

    def step(self, examples: Examples, sampler: Sampler, rate: float) -> float:
        """One update. Returns the mean cross-entropy."""
        network = self.network
        batch = Batch(examples, self.settings.max_clicks, self.device)
        candidates = sampler.candidates(examples.targets, batch.graphs.node_items)
        items = batch.tensor(candidates.items)
        rows = self.table.fetch(items)
        with bfloat16_products(self._bfloat16):
            nodes = take(rows, batch.tensor(candidates.nodes))
            scores = network.scores(batch, nodes, network.candidates(rows))
            extra = network.extra_loss(batch, nodes)
        loss, gradient = cross_entropy(scores, batch, candidates)
        outputs, gradients = [scores], [gradient]
        if extra is not None:
            outputs.append(extra)
            gradients.append(torch.ones_like(extra))
        torch.autograd.backward(outputs, gradients)

        assert rows.grad is not None
        count = candidates.count
        self.table.step(items[:count], rows.grad[:count], rate, self.settings.weight_decay)
        for group in self._optimiser.param_groups:
            group["lr"] = rate
        self._optimiser.step()
        self._optimiser.zero_grad()
        return loss


def diverged(learning_rate: float, what: str) -> TrainingError:
    return TrainingError(
        f"Training diverged: {what} is not a finite number. Lower learning_rate (now {learning_rate:g}) with --set."
    )
