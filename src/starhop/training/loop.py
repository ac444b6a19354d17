"""The training loop: epochs, the choice of the best one, and checkpoints."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import torch

from starhop.arrays import Array, under, within
from starhop.errors import TrainingError
from starhop.models.base import Job
from starhop.support import spill
from starhop.support.progress import Advance
from starhop.training.candidates import Sampler
from starhop.training.examples import Source
from starhop.training.parallel import in_shards, worker_count
from starhop.training.plans import Plan
from starhop.training.state import load_state, state_of
from starhop.training.step import Shard, Trainer

_STEPS_A_CHECK = 100
"""Reading the loss makes the host wait for a GPU."""


@dataclass
class Phase:
    """One plan, carried out. Each step's random draws follow from its place, so a run can resume anywhere."""

    trainer: Trainer
    job: Job
    source: Source
    plan: Plan
    number: int
    """The place of this phase among the run's phases."""
    end_epoch: Callable[[int, float | None], float | None] = lambda epoch, loss: None
    """Takes the epoch's number and mean loss, and may return a validation score.

    The best epoch is then kept, and `patience` applies.
    """
    last_epoch: int | None = None
    """Where to stop short of the plan's end."""
    best_epoch: int | None = None
    _best_score: float = -1.0
    _best: dict[str, Array] = field(default_factory=dict)

    def run(self, label: str) -> None:
        plan, network, first = self.plan, self.trainer.network, self._resume()
        epochs = plan.epochs if self.last_epoch is None else self.last_epoch + 1
        if first:
            label = f"{label}, from the checkpoint at step {first:,}"
        with self.job.run.progress.task(label, epochs * plan.steps - first) as advance:
            for epoch in range(first // plan.steps, epochs):
                rng = np.random.default_rng([self.job.run.seed, self.number, epoch])
                network.train()
                loss = None
                if network.trains_itself:
                    self._own_epoch(rng, advance)
                else:
                    loss = self._epoch(
                        range(max(first, epoch * plan.steps), (epoch + 1) * plan.steps), rng, advance
                    )
                if self._has_stalled(epoch, self.end_epoch(epoch + 1, loss)):
                    break
        if self._best:
            load_state(self.trainer, self._best)
        spill.release()

    def _epoch(self, steps: range, rng: np.random.Generator, advance: Advance) -> float:
        """Returns the mean loss."""
        trainer, plan, run, settings = self.trainer, self.plan, self.job.run, self.trainer.settings
        counts = self.job.sessions.counts(self.job.items)
        sampler = Sampler(counts, settings.negatives, settings.negative_power)
        order, seeds = plan.order(rng), rng.integers(2**62, size=plan.steps)
        size = len(order) // plan.steps
        if steps.start % plan.steps == 0:
            trainer.network.start_epoch()

        total = torch.zeros((), device=trainer.device)

        def work(shard: Shard) -> None:
            leads = not shard.worker.rank
            for step in steps:
                at = step % plan.steps
                if leads:
                    self._save_if_due(step)
                chosen = order[len(order) * at // plan.steps : len(order) * (at + 1) // plan.steps]
                total.add_(trainer.step(self.source, chosen, sampler, plan.rate(step), int(seeds[at]), shard))
                if leads:
                    run.processes.examples += len(chosen) // run.processes.size
                    if (plan.steps - 1 - at) % _STEPS_A_CHECK == 0 and not total.isfinite():
                        raise diverged(settings.learning_rate, f"the loss by step {step + 1:,}")
                    advance(1)

        workers = worker_count(trainer, self.source, sampler, len(order), size, run)
        in_shards(work, trainer, sampler, size, workers, run)
        return float(total) / len(steps)

    def _own_epoch(self, rng: np.random.Generator, advance: Advance) -> None:
        """Let the network train itself, on the sessions that the plan's examples come from."""
        sessions, done = self.job.sessions, 0
        sessions = sessions.take(
            np.unique(sessions.examples_at(self.source.ends[self.plan.order(rng)]).sessions)
        )

        def by_examples(examples: int) -> None:
            nonlocal done
            before, done = done, done + examples * self.plan.steps
            advance(done // sessions.example_count - before // sessions.example_count)

        self.trainer.network.own_epoch(self.trainer.table.rows, sessions, rng, by_examples)

    def _has_stalled(self, epoch: int, score: float | None) -> bool:
        if score is None:
            return False
        if self.best_epoch is None or score > self._best_score:
            self._best_score, self.best_epoch = score, epoch
            self._best = {name: values.copy() for name, values in state_of(self.trainer).items()}
        return bool(epoch - self.best_epoch >= self.trainer.settings.patience)

    def _save_if_due(self, step: int) -> None:
        checkpoints = self.job.run.checkpoints
        if checkpoints and self.job.run.processes.is_main and checkpoints.due:
            place = np.array([step, self.best_epoch or 0, self._best_score])
            arrays = under("now", state_of(self.trainer)) | under("best", self._best)
            checkpoints.save(self.number, {"place": place, **arrays})

    def _resume(self) -> int:
        """The step to go on from."""
        run = self.job.run
        saved = run.processes.broadcast(
            run.checkpoints.load(self.number) if run.checkpoints and run.processes.is_main else None
        )
        if saved is None:
            return 0
        load_state(self.trainer, within(saved, "now"))
        step, best_epoch, self._best_score = saved["place"].tolist()
        if best := within(saved, "best"):
            self._best, self.best_epoch = best, int(best_epoch)
        return int(step)


def diverged(learning_rate: float, what: str) -> TrainingError:
    return TrainingError(
        f"Training diverged: {what} is not a finite number. "
        f"Lower learning_rate (now {learning_rate:g}) with --set."
    )
