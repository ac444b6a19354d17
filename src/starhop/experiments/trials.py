"""One model trained with one seed and scored. Finished trials are kept on disk, so that none is run twice."""

import json
import sys
import time
import zipfile
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import timedelta
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from starhop.arrays import Ints
from starhop.evaluation.metrics import figures
from starhop.evaluation.ranks import Ranking
from starhop.experiments.cache import key_of
from starhop.experiments.measuring import Task, cause_of, measure
from starhop.experiments.split import VIEWS, Split
from starhop.models.base import Run
from starhop.support.files import replacing
from starhop.support.progress import Progress

DEPTH = 50
"""Lists are at least this long, so that one run answers for every K up to it."""
MOST_TRIALS = 1000
"""In one search for settings."""
TIMES = ("seconds", "cpu_seconds", "prediction_ms", "prediction_cpu_ms")

Tell = Callable[[str], None]


def teller(progress: bool | Progress) -> Tell:
    """Prints to standard error, unless no progress is shown."""
    return (lambda text: print(text, file=sys.stderr)) if progress else (lambda text: None)


@dataclass(frozen=True)
class Trial:
    record: dict[str, Any]
    """The model, its settings and seed, and then its scores and times, or an `error`."""
    ranks: dict[str, Ints]
    """For each view, the rank of each example's target. Empty if the trial failed."""
    gates: list[dict[str, Any]] = field(default_factory=list)


@dataclass(frozen=True)
class Bench:
    """What all trials of an experiment share."""

    ks: list[int]
    run: Run
    folder: Path
    fresh: bool

    def key(self, task: Task) -> str:
        return key_of(task.entry, task.split, self.run, task.seed, task.watched, max(DEPTH, *self.ks))

    def trials(self, tasks: Sequence[Task], label: str, tell: Tell = lambda text: None) -> list[Trial]:
        """A trial for each task. Tasks that ask the same are trained once, also across processes."""
        keys = [self.key(task) for task in tasks]
        distinct = dict(zip(keys, tasks, strict=True))
        done = {key: kept for key, task in distinct.items() if (kept := self._kept(key, task))}
        waiting = deque((key, False) for key in distinct if key not in done)
        tell(f"Runs needed: {len(distinct)}. Finished earlier: {len(done)}. To train: {len(waiting)}.")
        estimated = False
        with self.run.progress.task(label, len(waiting)) as advance:
            while waiting:
                (key, patient), started = waiting.popleft(), time.monotonic()
                try:
                    done[key] = self._trial(key, distinct[key], patient)
                except Timeout:  # Another process is training it. Do the others first.
                    waiting.append((key, True))
                    continue
                advance(1)
                if waiting and not estimated and done[key].record.get("reused") is False:
                    seconds, estimated = time.monotonic() - started, True
                    left = timedelta(seconds=round(seconds * len(waiting)))
                    tell(f"The first run took {seconds:.0f} s. At that pace the rest takes about {left}.")
        return [
            replace(done[key], record=_asked(task) | done[key].record)
            for key, task in zip(keys, tasks, strict=True)
        ]

    def origin(self, split: Split, recipe: str, newest: float) -> dict[str, Any]:
        """What an experiment's figures come from, as JSON values."""
        data = split.data
        return {
            "version": metadata.version("starhop"),
            "data": {
                "fingerprint": split.fingerprint,
                "sessions": len(data.sessions),
                "items": len(data.items),
            },
            "recipe": recipe,
            **split.options,
            "newest": newest,
            "threads": self.run.threads,
            "device": self.run.device,
            "view": split.view,
            "k": self.ks,
            "tested": {
                view: {"examples": len(own), "sessions": len(np.unique(own.sessions))}
                for view, own in split.examples.items()
            },
        }

    def _trial(self, key: str, task: Task, patient: bool) -> Trial:
        path, lock = self.folder / f"{key}.npz", self.folder / f"{key}.lock"
        with FileLock(lock, timeout=-1 if patient else 0):
            trial = self._kept(key, task)
            if trial is None:
                try:
                    facts, ranks = measure(task, self.run, max(DEPTH, *self.ks))
                except Exception as error:  # Whatever a model raises, the others must still run.
                    return Trial({"error": cause_of(error)}, {})
                with replacing(path) as partial, partial.open("wb") as file:
                    np.savez_compressed(file, facts=json.dumps(facts), allow_pickle=False, **ranks)
                trial = self._scored(task, facts | {"reused": False}, ranks)
        with suppress(OSError):  # Whoever takes a lock of this name from now on finds the run finished.
            lock.unlink()
        return trial

    def _kept(self, key: str, task: Task) -> Trial | None:
        damage = (OSError, EOFError, ValueError, KeyError, zipfile.BadZipFile)
        if not self.fresh:
            with suppress(*damage), (self.folder / f"{key}.npz").open("rb") as file, np.load(file) as kept:
                return self._scored(task, json.loads(kept["facts"].item()) | {"reused": True}, kept)
        return None

    def _scored(self, task: Task, facts: dict[str, Any], arrays: Any) -> Trial:
        ranks, scores = {}, {}
        for view in VIEWS:
            ranks[view], best = (
                np.where(arrays[view] <= max(self.ks), arrays[view], 0),
                arrays[f"{view}_best"],
            )
            ranking = Ranking(task.split.examples[view], ranks[view], best, np.zeros_like(best))
            scores[view] = figures(ranking, self.ks)
        gates = facts.pop("gates")
        return Trial({**scores["papers"], "new_items": scores["new_items"], **facts}, ranks, gates)


def _asked(task: Task) -> dict[str, Any]:
    entry, spec = task.entry, task.entry.spec
    return {
        "label": entry.label,
        "model": spec.name,
        "caveats": spec.caveats,
        "recipe": spec.recipe,
        "settings": spec.values,
        "given": dict(entry.settings),
        "seed": task.seed,
    }
