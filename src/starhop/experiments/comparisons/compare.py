"""Trains several models on one split and scores them side by side."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from starhop.api import arguments
from starhop.evaluation.ranks import is_repeat
from starhop.experiments import tables
from starhop.experiments.cache import cache_folder
from starhop.experiments.comparisons.figures import summarise
from starhop.experiments.measuring import RunSpec
from starhop.experiments.model_configs import parse_models
from starhop.experiments.reports.report import FilePath
from starhop.experiments.runs import MOST_TRIALS, MessageHandler, Runner, RunResult, default_handler
from starhop.experiments.split import Split, parse_share
from starhop.items import ItemIndex
from starhop.sessions import Examples
from starhop.support.outputs import ResultFile
from starhop.support.progress import Progress


def ranks_file(path: FilePath) -> ResultFile:
    return ResultFile(Path(path), "--ranks", "ranks")


@dataclass(frozen=True, repr=False)
class Comparison:
    result: dict[str, Any]
    """The JSON of `starhop compare`."""
    runs: list[RunResult]
    examples: Examples
    items: ItemIndex

    def __repr__(self) -> str:
        return self.markdown()

    def markdown(self) -> str:
        return tables.markdown(self.result)

    def latex(self) -> str:
        return tables.latex(self.result)

    def save_report(self, path: FilePath | None, plots: FilePath | None = None) -> None:
        """Write one HTML file, and each plot as SVG to the folder `plots`."""
        from starhop.experiments.reports.of_comparison import comparison_report

        comparison_report(self.result).save(path, plots)

    def write_ranks(self, path: str | os.PathLike[str]) -> None:
        """JSON Lines, one line an example, with each model's rank for each seed. A miss is null."""
        examples, new = self.examples, ~is_repeat(self.examples)
        finished = [one for one in self.runs if one.ranks]

        def ranks(view: str, at: int) -> dict[str, list[int | None]]:
            found: dict[str, list[int | None]] = {}
            for one in finished:
                found.setdefault(one.record["label"], []).append(int(one.ranks[view][at]) or None)
            return found

        with ranks_file(path).writing() as partial, partial.open("w", encoding="utf-8") as file:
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
    tune: int = 0,
    k: int | Iterable[int] = 20,
    repeats: bool = False,
    min_count: int = 1,
    newest: float | str = 1,
    threads: int | None = None,
    device: str = "auto",
    cache: str | os.PathLike[str] | None = None,
    fresh: bool = False,
    progress: bool | Progress = True,
    tell: MessageHandler | None = None,
) -> Comparison:
    """Train each model with seeds 0 to `seeds` - 1. A model is `NAME` or `NAME,KEY=VALUE,...`.

    `settings` go to every model that has them. A log's holdout is 10% unless given. Finished runs are kept
    in `cache` and used again, unless `fresh` is set. `newest` is the share of the training sessions to use.
    `tune` first gives each model that many trials on validation data, of which `tell` is told.
    """
    configs = parse_models(models, recipe, settings or {})
    run = arguments.run(0, threads, device, progress)
    seeds, share, ks = (
        arguments.whole("seeds", seeds, 1, 1000),
        parse_share(newest),
        arguments.list_lengths(k),
    )
    tune = arguments.whole("tune", tune, 0, MOST_TRIALS)
    whole = Split.of(data, holdout, repeats, min_count, run)
    split = whole.newest(share)
    sessions = {view: own.sessions for view, own in whole.examples.items()}
    runner = Runner(ks, run, cache_folder(cache), fresh)
    searches: dict[str, Any] = {}
    if tune:
        from starhop.experiments.tuning.tune import tune_each

        configs, searches = tune_each(configs, split, runner, tune, tell or default_handler(progress))
    runs = runner.run_all(
        [RunSpec(config, split, seed) for seed in range(seeds) for config in configs], "Comparing"
    )
    result = {
        **runner.origin(whole, recipe, share),
        "models": summarise(runs, sessions, ks),
        "tuning": searches,
        "runs": [one.record for one in runs],
    }
    return Comparison(result, runs, whole.examples["papers"], whole.data.items)
