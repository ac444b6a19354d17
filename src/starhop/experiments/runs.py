"""A run is one model, trained with one seed and scored. Finished runs are cached on disk."""

import json
import time
import zipfile
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from starhop.arrays import Ints
from starhop.evaluation.metrics import figures
from starhop.evaluation.ranks import Ranking
from starhop.evaluation.rest import RestHits
from starhop.experiments.cache import cache_key
from starhop.experiments.measuring import RunSpec, cause_of, measure
from starhop.experiments.split import VIEWS
from starhop.models.base import Run
from starhop.support.files import replacing

DEPTH = 50
"""Lists are at least this long, so that one run answers for every K up to it."""
MOST_TRIALS = 1000
"""In one search for settings."""
MOST_SEEDS = 1000
TIMES = ("seconds", "cpu_seconds", "prediction_ms", "prediction_cpu_ms")

MessageHandler = Callable[[str], None]


@dataclass(frozen=True)
class RunResult:
    record: dict[str, Any]
    """The model, its settings and seed, and then its scores and times, or an `error`."""
    ranks: dict[str, Ints]
    """For each view, the rank of each example's target. Empty if the run failed."""
    gates: list[dict[str, Any]] = field(default_factory=list)
    rest: dict[str, RestHits] = field(default_factory=dict)


@dataclass(frozen=True)
class Runner:
    """Trains and scores an experiment's runs, or reads them from the cache."""

    ks: list[int]
    run: Run
    folder: Path
    fresh: bool

    def key(self, task: RunSpec) -> str:
        config, split = task.config, task.split
        seed = 0 if config.baseline else task.seed  # Counting draws nothing, so one replay serves every seed.
        live = [config.baseline, split.live_fingerprint] if task.live else []
        return cache_key(
            config, split, self.run, seed, task.with_curve, max(DEPTH, *self.ks), *live, *["rest"] * task.rest
        )

    def run_all(
        self, tasks: Sequence[RunSpec], label: str, tell: MessageHandler = lambda text: None
    ) -> list[RunResult]:
        """A result for each task. Tasks that ask the same are trained once, also across processes."""
        keys = [self.key(task) for task in tasks]
        distinct = dict(zip(keys, tasks, strict=True))
        done = {key: cached for key, task in distinct.items() if (cached := self._cached(key, task))}
        waiting = deque((key, False) for key in distinct if key not in done)
        tell(f"Runs needed: {len(distinct)}. Finished earlier: {len(done)}. To train: {len(waiting)}.")
        estimated = False
        with self.run.progress.task(label, len(waiting)) as advance:
            while waiting:
                key, wait = waiting.popleft()
                started = time.monotonic()
                try:
                    done[key] = self._run_one(key, distinct[key], wait)
                except Timeout:  # Another process is training it. Do the others first.
                    waiting.append((key, True))
                    continue
                advance(1)
                if waiting and not estimated and done[key].record.get("reused") is False:
                    seconds, estimated = time.monotonic() - started, True
                    left = timedelta(seconds=round(seconds * len(waiting)))
                    tell(f"The first run took {seconds:.0f} s. At that pace the rest takes about {left}.")
        return [
            replace(done[key], record=_identity(task) | done[key].record)
            for key, task in zip(keys, tasks, strict=True)
        ]

    def _run_one(self, key: str, task: RunSpec, wait: bool) -> RunResult:
        path, lock = self.folder / f"{key}.npz", self.folder / f"{key}.lock"
        with FileLock(lock, timeout=-1 if wait else 0):
            result = self._cached(key, task)
            if result is None:
                try:
                    facts, ranks = measure(task, self.run, max(DEPTH, *self.ks))
                except Exception as error:  # Whatever a model raises, the others must still run.
                    return RunResult({"error": cause_of(error)}, {})
                with replacing(path) as partial, partial.open("wb") as file:
                    np.savez_compressed(file, facts=json.dumps(facts), allow_pickle=False, **ranks)
                result = self._scored(task, facts | {"reused": False}, ranks)
        with suppress(OSError):  # Whoever takes a lock of this name from now on finds the run finished.
            lock.unlink()
        return result

    def _cached(self, key: str, task: RunSpec) -> RunResult | None:
        damage = (OSError, EOFError, ValueError, KeyError, zipfile.BadZipFile)
        if not self.fresh:
            with suppress(*damage), (self.folder / f"{key}.npz").open("rb") as file, np.load(file) as cached:
                return self._scored(task, json.loads(cached["facts"].item()) | {"reused": True}, cached)
        return None

    def _scored(self, task: RunSpec, facts: dict[str, Any], arrays: Any) -> RunResult:
        ranks, scores, rest = {}, {}, {}
        for view in VIEWS:
            ranks[view], best = (
                np.where(arrays[view] <= max(self.ks), arrays[view], 0),
                arrays[f"{view}_best"],
            )
            if task.rest:
                rest[view] = RestHits(*(arrays[f"{view}_rest.{name}"] for name in RestHits._fields))
            ranking = Ranking(
                task.split.examples[view], ranks[view], best, np.zeros_like(best), rest=rest.get(view)
            )
            scores[view] = figures(ranking, self.ks)
        gates = facts.pop("gates")
        return RunResult({**scores["papers"], "new_items": scores["new_items"], **facts}, ranks, gates, rest)


def _identity(task: RunSpec) -> dict[str, Any]:
    config, spec = task.config, task.config.spec
    return {
        "label": config.label,
        "model": config.baseline or spec.name,
        "caveats": [] if config.baseline else spec.caveats,
        "complexity": spec.kind.complexity,
        "recipe": spec.recipe,
        "settings": spec.values,
        "given": dict(config.settings),
        "seed": task.seed,
    }
