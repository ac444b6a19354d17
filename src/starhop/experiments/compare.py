"""Trains several models on one split and scores them side by side."""

import json
import os
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from importlib import metadata
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs

from starhop import api, choices
from starhop.errors import SettingsError
from starhop.evaluation.ranks import is_repeat
from starhop.experiments import tables
from starhop.experiments.entries import parse_entries
from starhop.experiments.summary import summarise
from starhop.experiments.trials import Bench, Trial
from starhop.items import ItemIndex
from starhop.logs.benchmark import Benchmark
from starhop.logs.history import training_history
from starhop.logs.log import Log
from starhop.progress import Progress
from starhop.scoring import held_out_examples
from starhop.sessions import Examples

DEFAULT_HOLDOUT = "10%"
RANKS_MARK = rb'\A\{"session": \d+, "length": \d+, "target": '
"""How a file of `write_ranks` starts."""


@dataclass(frozen=True, repr=False)
class Comparison:
    result: dict[str, Any]
    """The JSON of `starhop compare`."""
    trials: list[Trial]
    examples: Examples
    items: ItemIndex

    def __repr__(self) -> str:
        return self.markdown()

    def markdown(self) -> str:
        return tables.markdown(self.result)

    def latex(self) -> str:
        return tables.latex(self.result)

    def write_ranks(self, path: str | os.PathLike[str]) -> None:
        """JSON Lines, one line an example, with each model's rank for each seed. A miss is null."""
        examples, new = self.examples, ~is_repeat(self.examples)
        finished = [trial for trial in self.trials if trial.ranks]

        def ranks(view: str, at: int) -> dict[str, list[int | None]]:
            found: dict[str, list[int | None]] = {}
            for trial in finished:
                found.setdefault(trial.record["label"], []).append(int(trial.ranks[view][at]) or None)
            return found

        with Path(path).open("w", encoding="utf-8") as file:
            for at, (length, among_new) in enumerate(zip(examples.lengths, np.cumsum(new) - 1, strict=True)):
                line = {
                    "session": int(examples.sessions[at]),
                    "length": int(length),
                    "target": self.items.ids[examples.targets[at]],
                    "papers": ranks("papers", at),
                    "new_items": ranks("new_items", among_new) if new[at] else None,
                }
                file.write(json.dumps(line) + "\n")


def compare(
    data: Any,
    models: Iterable[str],
    *,
    recipe: str = "fast",
    settings: Mapping[str, Any] | None = None,
    holdout: str | None = None,
    seeds: int = 1,
    k: int | Iterable[int] = 20,
    repeats: bool = False,
    min_count: int = 1,
    threads: int | None = None,
    device: str = "auto",
    cache: str | os.PathLike[str] | None = None,
    fresh: bool = False,
    progress: bool | Progress = True,
) -> Comparison:
    """Train each model with seeds 0 to `seeds` - 1. A model is `NAME` or `NAME,KEY=VALUE,...`.

    `settings` go to every model that has them. A log's holdout is 10% unless given. Finished runs are kept
    in `cache` and used again, unless `fresh` is set.
    """
    entries = parse_entries(models, recipe, settings or {})
    run = choices.run(0, threads, device, progress)
    data = api.as_data(data, progress=run.progress)
    if holdout is None and isinstance(data, Log):
        holdout = DEFAULT_HOLDOUT
    examples = held_out_examples(training_history(data, holdout, min_count).boundary, data)
    repeats = repeats or isinstance(data, Benchmark)
    training = {"recipe": recipe, "holdout": holdout, "repeats": repeats, "min_count": min_count}
    training |= {"threads": run.threads, "device": device}
    bench = Bench(data, choices.list_lengths(k), training, _cache_folder(cache), run.progress)

    plan = list(product(range(choices.whole("seeds", seeds, 1, 1000)), entries))
    trials = []
    with run.progress.task("Comparing", len(plan)) as advance:
        for seed, entry in plan:
            trials.append(bench.trial(entry, seed, fresh))
            advance(1)
    sessions = {"papers": examples.sessions, "new_items": examples.sessions[~is_repeat(examples)]}
    result = {
        "version": metadata.version("starhop"),
        "data": {"fingerprint": bench.fingerprint, "sessions": len(data.sessions), "items": len(data.items)},
        **training,
        "view": "papers" if repeats else "new_items",
        "k": bench.ks,
        "tested": {
            view: {"examples": len(own), "sessions": len(np.unique(own))} for view, own in sessions.items()
        },
        "models": summarise(trials, sessions, bench.ks),
        "runs": [trial.record for trial in trials],
    }
    return Comparison(result, trials, examples, data.items)


def _cache_folder(given: str | os.PathLike[str] | None) -> Path:
    home = os.environ.get("STARHOP_CACHE") or platformdirs.user_cache_path("starhop")
    folder = Path(given or Path(home, "runs")).expanduser()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise SettingsError(
            f"Cannot keep finished runs in {folder}: {error.strerror}. Choose --cache."
        ) from error
    return folder
