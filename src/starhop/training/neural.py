"""Makes a recommender of any network."""

import copy
from typing import Any

import torch
from torch import Tensor

from starhop.arrays import Floats, Mask, under, within
from starhop.graphs.batch import Batch
from starhop.inference.lists import Lists, Rules, top_of_scores
from starhop.models.base import Arrays, Job, Recommender
from starhop.models.network import Network, NetworkSettings
from starhop.sessions import Prefixes
from starhop.training.devices import choose_device, isolated, thread_limit
from starhop.training.loop import Trainer, diverged
from starhop.training.plans import Plan, continuing_plan, first_plan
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
            table = ItemTable(self.network.new_rows(job.items).to(device))
            self.network.precompute(job.sessions, job.items)
            self._trainer = Trainer(self.network.to(device), table, job.run.seed)
            examples = len(job.sessions.clicks) - len(job.sessions)
            self._train(job, first_plan(self.settings, examples, self._trainer.rng))
            self._settle(self._trainer.table.rows)

    def extend(self, job: Job, fresh: Mask) -> None:
        trainer = self._trainer
        with isolated(int(trainer.rng.integers(2**63)), job.run.threads, trainer.device):
            trainer.table.append(self.network.new_rows(job.items - len(self.rows)))
            self.network.precompute(job.sessions, job.items)
            self.network.to(trainer.device)
            is_fresh = fresh[job.sessions.examples().ends]
            if is_fresh.any():
                plan = continuing_plan(self.settings, is_fresh, trainer.rng)
                for _ in trainer.epochs(job, plan, "Learning the newest sessions"):
                    pass
            self._settle(trainer.table.rows)

    def _train(self, job: Job, plan: Plan) -> None:
        best_score, best_epoch, best = -1.0, 0, None
        for epoch in self._trainer.epochs(job, plan, "Training the network"):
            if self.settings.patience:
                self._settle(self._trainer.table.rows)
                score = job.validate(self)
                if score > best_score:
                    best_score, best_epoch, best = score, epoch, copy.deepcopy(self._trainer)
                elif epoch - best_epoch >= self.settings.patience:
                    break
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

    def top(self, prefixes: Prefixes, rules: Rules) -> Lists:
        chunks = prefixes.chunks(min(512, max(16, _SCORES_AT_ONCE // len(self.rows))))
        return Lists.joined([top_of_scores(self.scores(chunk), chunk, rules) for chunk in chunks])

    def arrays(self) -> Arrays:
        weights = under("weights", self.network.state_dict())
        return {name: tensor.cpu().numpy() for name, tensor in {"rows": self.rows, **weights}.items()}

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
