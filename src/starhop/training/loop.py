"""The training loop."""

import math
from collections.abc import Generator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from starhop.errors import TrainingError
from starhop.graphs.batch import Batch
from starhop.models.base import Job
from starhop.models.network import Network
from starhop.models.parts.dense import bfloat16_products
from starhop.models.parts.sparse import take
from starhop.sessions import Examples, Sessions
from starhop.training.candidates import Candidates, Sampler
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
        self._optimiser = _optimiser(network)

    def epochs(self, job: Job, plan: Plan, label: str) -> Generator[int, None, None]:
        """Train, yielding the number of each epoch as it ends."""
        examples = job.sessions.examples()
        counts = job.sessions.counts(job.items)
        sampler = Sampler(counts, self.settings.negatives, self.settings.negative_power, self.rng)
        with job.run.progress.task(label, plan.epochs * plan.steps) as advance:
            for epoch in range(plan.epochs):
                self.network.train().start_epoch()
                for step, chosen in enumerate(plan.batches(), epoch * plan.steps):
                    if not math.isfinite(self.step(examples.take(chosen), sampler, plan.rate(step))):
                        raise diverged(self.settings.learning_rate, f"the loss at step {step + 1:,}")
                    advance(1)
                yield epoch

    def own_epochs(self, job: Job, sessions: Sessions, epochs: int, label: str) -> Generator[int, None, None]:
        """The same, for a network that trains itself."""
        with job.run.progress.task(label, epochs * sessions.example_count) as advance:
            for epoch in range(epochs):
                self.network.train().own_epoch(self.table.rows, sessions, self.rng, advance)
                yield epoch

    def step(self, examples: Examples, sampler: Sampler, rate: float) -> float:
        """One update. Returns the mean cross-entropy."""
        settings = self.settings
        batch = Batch(examples, settings.max_clicks, self.device)
        candidates = sampler.candidates(examples.targets, batch.graphs.node_items)
        items = batch.tensor(candidates.items)
        rows, weights = self.table.fetch(items), list(self.network.parameters())
        if first := self.network.updated_first():
            self._backward(batch, rows, candidates, first)
            self._update(rate)
            weights = [weight for weight in weights if all(weight is not other for other in first)]
        loss = self._backward(batch, rows, candidates, [rows, *weights])
        self._update(rate)
        assert rows.grad is not None
        used = slice(candidates.used)
        self.table.step(
            items[used],
            rows.grad[used],
            rate * settings.row_rate,
            settings.weight_decay,
            settings.decoupled_decay,
        )
        self.network.after_step()
        return loss

    def _backward(
        self, batch: Batch, rows: Tensor, candidates: Candidates, learners: Sequence[Tensor]
    ) -> float:
        network = self.network
        with bfloat16_products(self._bfloat16):
            nodes = take(rows, batch.tensor(candidates.nodes))
            scores = network.scores(batch, nodes, network.candidates(rows))
            extra = network.extra_loss(batch, nodes)
        loss, gradient = cross_entropy(scores, batch, candidates)
        if extra is None:
            scores.backward(gradient, inputs=learners)  # type: ignore[no-untyped-call]
        else:
            torch.autograd.backward([scores, extra], [gradient, None], inputs=learners)
        if self.settings.clip_norm:
            for learner in learners:
                torch.nn.utils.clip_grad_norm_(learner, self.settings.clip_norm)
        return loss

    def _update(self, rate: float) -> None:
        for group in self._optimiser.param_groups:
            group["lr"] = rate
        self._optimiser.step()
        self._optimiser.zero_grad()


def _optimiser(network: Network[Any]) -> torch.optim.Adam:
    decay, decoupled = network.settings.weight_decay, network.settings.decoupled_decay
    matrices = [weight for weight in network.parameters() if weight.ndim > 1]
    vectors = [weight for weight in network.parameters() if weight.ndim <= 1]
    groups: list[dict[str, Any]] = [
        {"params": matrices},
        {"params": vectors, "weight_decay": 0 if decoupled else decay},
    ]
    return torch.optim.Adam(groups, weight_decay=decay, decoupled_weight_decay=decoupled, fused=True)


def diverged(learning_rate: float, what: str) -> TrainingError:
    return TrainingError(
        f"Training diverged: {what} is not a finite number. "
        f"Lower learning_rate (now {learning_rate:g}) with --set."
    )
