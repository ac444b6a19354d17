"""Runs trials until a budget is spent. Each is kept on disk as it ends."""

import json
import math
import statistics
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from filelock import FileLock

from starhop.api.fitting import fit
from starhop.api.validation import VALIDATION_K
from starhop.catalogue.line_up import attributes_for, item_info_for
from starhop.errors import LogError
from starhop.evaluation.metrics import Figures
from starhop.experiments.cache import cache_key
from starhop.experiments.experiment import Experiment
from starhop.experiments.measuring import cause_of
from starhop.experiments.model_configs import ModelConfig
from starhop.experiments.split import Split
from starhop.experiments.tuning.optuna_trial import OptunaTrial, TrialRecord
from starhop.experiments.tuning.space import Space, described
from starhop.history.history import History
from starhop.items import Attributes
from starhop.support.files import write_file

METRICS = (f"recall@{VALIDATION_K}", f"mrr@{VALIDATION_K}")
"""A trial's merit is their sum."""


@dataclass(frozen=True)
class Budget:
    trials: int
    seconds: float = math.inf

    def allows_more(self, done: Sequence[TrialRecord]) -> bool:
        """Whether a trial of the usual length still fits. The first always does."""
        times = [record["seconds"] for record in done]
        return not done or (len(done) < self.trials and sum(times) + statistics.median(times) <= self.seconds)


class _Pruned(Exception):
    """Ends a poor trial from inside its training."""


@dataclass(frozen=True)
class Search:
    config: ModelConfig
    space: Space
    split: Split
    experiment: Experiment

    def result(self, budget: Budget) -> dict[str, Any]:
        """As JSON values. The budget counts the cached trials too."""
        run, tell = self.experiment.run, self.experiment.tell
        history = self.split.history()
        attributes = attributes_for(self.split.catalogue, history.items.ids)
        path = (
            self.experiment.folder / f"{cache_key(self.config, self.split, run, run.seed, self.space)}.json"
        )
        done: list[TrialRecord] = []
        with FileLock(path.with_suffix(".lock")):
            kept = [] if self.experiment.fresh else _cached(path)
            while len(done) < len(kept) and budget.allows_more(done):
                done.append(kept[len(done)])
            if reused := len(done):
                tell(f"{self.config.label}, trials finished earlier: {reused}. --fresh starts again.")
            while budget.allows_more(done) and (record := self._next(done, history, attributes)):
                done.append(record)
                write_file(path, json.dumps(done).encode())
                tell(f"{self.config.label}, {_progress_line(record, _best(done))}")
        space = {key: described(values) for key, values in self.space.items()}
        return {"space": space, "best": _best(done), "trials": done, "reused": reused}

    def _next(
        self, done: Sequence[TrialRecord], history: History, attributes: Attributes | None
    ) -> TrialRecord | None:
        started = time.monotonic()
        trial = OptunaTrial(self.space, self.config.spec.values, done, self.experiment.run.seed)
        settings = trial.suggest() if done else {}
        if settings is None:
            return None
        steps: list[float] = []

        def after_step(merit: float) -> None:
            steps.append(merit)
            if done and trial.should_prune(len(steps) - 1, merit):
                raise _Pruned

        outcome: dict[str, Any]
        try:
            figures = self._validate(settings, history, attributes, after_step)
            outcome = {"state": "complete", "merit": _merit(figures), "validation": figures}
        except _Pruned:
            outcome = {"state": "pruned"}
        except Exception as error:  # Whatever some settings cause, others may do well.
            if not done:
                raise
            outcome = {"state": "failed", "error": cause_of(error)}
        seconds = time.monotonic() - started
        return {"number": len(done) + 1, "settings": settings, **outcome, "steps": steps, "seconds": seconds}

    def _validate(
        self,
        settings: dict[str, Any],
        history: History,
        attributes: Attributes | None,
        after_step: Callable[[float], None],
    ) -> Figures:
        """A step is one default epoch's share of the training, so that longer runs are judged no sooner."""
        spec, epoch, step = self.config.changed(settings).spec, 0, 0

        def watch(figures: Figures) -> None:
            nonlocal epoch, step
            epoch, epochs = epoch + 1, spec.values["epochs"]
            while epoch < epochs and step < epoch * self.config.spec.values["epochs"] // epochs:
                step += 1
                after_step(_merit(figures))

        run = replace(
            self.experiment.run,
            repeats=self.split.repeats,
            baskets=bool(self.split.data.reading.get("baskets")),
        )
        return fit(
            spec,
            history.sessions,
            run,
            (),
            watch=watch,
            finish=False,
            attributes=attributes,
            item_info=item_info_for(self.split.catalogue, history.items.ids),
            valid=history.valid,
        ).validation.figures


def _merit(figures: Figures) -> float:
    if not figures["examples"]:
        raise LogError(
            "Each validation click repeats an item of its session. Add --repeats to tune for those."
        )
    return sum(figures[name] or 0 for name in METRICS)


def _best(done: Sequence[TrialRecord]) -> TrialRecord:
    """In a tie the earliest, so that the defaults give way only to a gain."""
    return max(done, key=lambda record: record.get("merit", -1))


def _cached(path: Path) -> list[TrialRecord]:
    with suppress(OSError, ValueError):
        return list(json.loads(path.read_bytes()))
    return []


def _progress_line(record: TrialRecord, best: TrialRecord) -> str:
    outcome = f"{record['merit']:.2f}" if "merit" in record else record["state"]
    return (
        f"trial {record['number']}: {outcome} after {record['seconds']:.1f} s. "
        f"The best Recall + MRR is {best['merit']:.2f}, from trial {best['number']}."
    )
