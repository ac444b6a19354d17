"""Makes a recommender of any network."""

import copy
from collections.abc import Generator, Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor

from starhop.arrays import Floats, Mask, under, within
from starhop.graphs.batch import Batch
from starhop.inference.lists import Lists, Rules
from starhop.inference.scored import DenseScores
from starhop.models.base import Arrays, Job, Recommender
from starhop.models.network import Network, NetworkSettings
from starhop.sessions import Prefixes, SomePrefixes
from starhop.training.devices import choose_device, isolated, thread_limit
from starhop.training.loop import Trainer, diverged
from starhop.training.plans import continuing_plan, first_plan
from starhop.training.rows import ItemTable

_SCORES_AT_ONCE = 2**22


class NeuralRecommender(Recommender[NetworkSettings]):
    network: Network[Any]
    rows: Tensor
    _candidates: Tensor
    _trainer: Trainer

    def __init__(self, network_type: type[Network[Any]], settings: NetworkSettings) -> None:
        super().__init__(settings)
        self._network_type = network_type
        self._threads: int | None = None

    def fit(self, job: Job) -> None:
        device, self._threads = choose_device(job.run.device), job.run.threads
        with isolated(job.run.seed, job.run.threads, device):
            self.network = self._network_type(self.settings)
            self.network.initialise()
            self.network.precompute(job.sessions, job.items)
            table = ItemTable(self.network.new_rows(job.items).to(device), self.network.longest_row)
            trainer = self._trainer = Trainer(self.network.to(device), table, job.run.seed)
            plan, label = (
                first_plan(self.settings, job.sessions.example_count, trainer.rng),
                "Training the network",
            )
            if self.network.trains_itself:
                self._keep_best(job, trainer.own_epochs(job, job.sessions, plan.epochs, label))
            else:
                self._keep_best(job, trainer.epochs(job, plan, label))
            self._settle(self._trainer.table.rows)

    def extend(self, job: Job, fresh: Mask) -> None:
        trainer, examples, label = self._trainer, job.sessions.examples(), "Learning the newest sessions"
        with isolated(int(trainer.rng.integers(2**63)), job.run.threads, trainer.device):
            self.network.precompute(job.sessions, job.items)
            self.network.to(trainer.device)
            trainer.table.append(self.network.new_rows(job.items - len(self.rows)))
            plan = continuing_plan(self.settings, fresh[examples.ends], trainer.rng)
            if self.network.trains_itself:
                newest = job.sessions.take(np.unique(examples.sessions[plan.order()]))
                list(trainer.own_epochs(job, newest, plan.epochs, label))
            else:
                list(trainer.epochs(job, plan, label))
            self._settle(trainer.table.rows)

    def _keep_best(self, job: Job, epochs: Generator[int, None, None]) -> None:
        best_score, best_epoch, best = -1.0, 0, None
        for epoch in epochs:
            if self.settings.patience or job.after_epoch:
                self._settle(self._trainer.table.rows)
            if job.after_epoch:
                job.after_epoch(self)
            if self.settings.patience:
                score = job.validate(self)
                if score > best_score:
                    best_score, best_epoch, best = score, epoch, copy.deepcopy(self._trainer)
                elif epoch - best_epoch >= self.settings.patience:
                    epochs.close()
        if best is not None:
            self._trainer, self.network = best, best.network
            self.notes.append(f"Epoch {best_epoch + 1} scored best on validation and was kept.")

    @torch.no_grad()
    def _settle(self, rows: Tensor) -> None:
        """Get ready to predict."""
        self.rows = rows
        self._candidates = self.network.eval().candidates(rows)
        if not all(weight.isfinite().all() for weight in (self._candidates, *self.network.parameters())):
            raise diverged(self.settings.learning_rate, "a weight")

    @torch.no_grad()
    def scores(self, prefixes: Prefixes) -> Floats:
        """A score for each prefix and item."""
        batch = Batch(prefixes, self.settings.max_clicks, self.rows.device)
        with thread_limit(self._threads):
            return self.network.scores(batch, self.rows[batch.node_items], self._candidates).cpu().numpy()

    def scored(self, prefixes: Prefixes) -> DenseScores:
        return DenseScores(prefixes, self.scores(prefixes))

    def chunks(self, prefixes: SomePrefixes) -> Iterator[SomePrefixes]:
        return prefixes.chunks(min(512, max(16, _SCORES_AT_ONCE // len(self.rows))))

    def top(self, prefixes: Prefixes, rules: Rules) -> Lists:
        return Lists.joined([self.scored(chunk).top(rules) for chunk in self.chunks(prefixes)])

    def arrays(self) -> Arrays:
        rows = self.rows.cpu().numpy()
        weights = {name: tensor.cpu().numpy() for name, tensor in self.network.state_dict().items()}
        return {
            "rows": rows,
            **under("weights", weights),
            **under("serving", self.network.serving_arrays(rows)),
        }

    def restore(self, arrays: Arrays) -> None:
        with torch.random.fork_rng(devices=[]):
            self.network = self._network_type(self.settings)
        weights = {name: torch.from_numpy(values) for name, values in within(arrays, "weights").items()}
        # A precomputed buffer's shape depends on the data, so a new network cannot know it.
        for name, _ in list(self.network.named_buffers()):
            if name in weights:
                owner, _, attribute = name.rpartition(".")
                setattr(self.network.get_submodule(owner), attribute, weights[name])
        self.network.load_state_dict(weights)
        self._settle(torch.from_numpy(arrays["rows"]))
