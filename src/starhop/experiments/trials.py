"""One model trained with one seed and scored. Finished trials are kept on disk, so that none is run twice."""

import hashlib
import json
import os
import time
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np

from starhop import api
from starhop.arrays import Ints
from starhop.errors import StarhopError
from starhop.evaluation.metrics import figures
from starhop.experiments.entries import Entry
from starhop.logs.benchmark import Benchmark
from starhop.logs.log import Log
from starhop.progress import Progress
from starhop.registry import is_own_code

VIEWS = ("papers", "new_items")


@dataclass(frozen=True)
class Trial:
    record: dict[str, Any]
    """The model, its settings and seed, and then its scores and times, or an `error`."""
    ranks: dict[str, Ints]
    """For each view, the rank of each example's target. Empty if the trial failed."""


@dataclass(frozen=True)
class Bench:
    """What all trials of a comparison share."""

    data: Log | Benchmark
    ks: list[int]
    training: dict[str, Any]
    """Keyword arguments of `starhop.train`."""
    folder: Path
    progress: Progress

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the data as it was read."""
        data, digest = self.data, hashlib.sha256()
        arrays = [data.sessions.clicks, data.sessions.offsets, data.sessions.times]
        if isinstance(data, Benchmark):
            arrays += [data.test.clicks, data.test.ends, data.test.targets]
        for array in arrays:
            digest.update(b"" if array is None else array.tobytes())
        digest.update(json.dumps(data.items.ids).encode())
        return digest.hexdigest()[:16]

    def trial(self, entry: Entry, seed: int, fresh: bool) -> Trial:
        spec = entry.spec
        record: dict[str, Any] = {
            "label": entry.label,
            "model": spec.name,
            "caveats": spec.caveats,
            "recipe": spec.recipe,
        }
        record |= {"settings": spec.values, "given": dict(entry.settings), "seed": seed}
        path = self.folder / f"{self._key(entry, seed)}.npz"
        if not fresh:
            with suppress(OSError, EOFError, ValueError, KeyError, zipfile.BadZipFile), np.load(path) as kept:
                results = json.loads(kept["results"].item())
                return Trial({**record, **results, "reused": True}, {view: kept[view] for view in VIEWS})
        try:
            results, ranks = self._run(entry, seed)
        except Exception as error:  # Whatever a model raises, the others must still run.
            cause = str(error) if isinstance(error, StarhopError) else f"{type(error).__name__}: {error}"
            return Trial({**record, "error": cause}, {})
        partial = path.with_suffix(f".{os.getpid()}.npz")
        np.savez_compressed(partial, results=json.dumps(results), allow_pickle=False, **ranks)
        partial.replace(path)
        return Trial({**record, **results, "reused": False}, ranks)

    def _run(self, entry: Entry, seed: int) -> tuple[dict[str, Any], dict[str, Ints]]:
        options = {**self.training, "settings": entry.settings, "seed": seed, "progress": self.progress}
        started = time.perf_counter()
        model = api.train(self.data, entry.model, baselines=False, **options)
        seconds = time.perf_counter() - started
        model.recommend_many(
            [model.items.ids[:1]] * 2
        )  # Loading compiled code is no part of a prediction's time.
        started = time.perf_counter()
        result = api.evaluate(model, self.data, self.ks, progress=self.progress)
        lists = len(result.papers.ranks) + len(result.new_items.ranks)
        results = {
            **figures(result.papers, self.ks),
            "new_items": figures(result.new_items, self.ks),
            "validation": model.facts.validation.figures,
            "notes": model.facts.notes,
            "seconds": seconds,
            "prediction_ms": 1000 * (time.perf_counter() - started) / lists,
        }
        return results, {"papers": result.papers.ranks, "new_items": result.new_items.ranks}

    def _key(self, entry: Entry, seed: int) -> str:
        """A hash of all that a result depends on, the code included."""
        facts = [self.fingerprint, self.ks, self.training, entry.spec.name, entry.spec.values, seed]
        digest = hashlib.sha256(json.dumps(facts, sort_keys=True, default=str).encode())
        names = [name for name in (entry.model, str(entry.settings.get("network"))) if is_own_code(name)]
        own = [Path(name.rpartition(":")[0]).expanduser() for name in names]
        for path in [*sorted(Path(str(resources.files("starhop"))).rglob("*.py")), *own]:
            digest.update(path.read_bytes())
        return digest.hexdigest()[:32]
