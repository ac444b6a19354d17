"""Trains several models on one split and scores them side by side."""

import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from starhop.api import arguments
from starhop.api.evaluate import require_times
from starhop.errors import SettingsError, suggestions
from starhop.experiments.comparisons.figures import summarise
from starhop.experiments.comparisons.tables import comparison_notes, comparison_tables
from starhop.experiments.experiment import Experiment, ExperimentOptions
from starhop.experiments.markup import as_latex, as_markdown
from starhop.experiments.measuring import RunSpec
from starhop.experiments.model_configs import Models, live_baselines, parse_models
from starhop.experiments.reports.report import FilePath
from starhop.experiments.runs import MOST_SEEDS, MOST_TRIALS, RunResult
from starhop.experiments.split import VIEWS, Split
from starhop.registry import ModelName, name_of, short_name
from starhop.support.frames import frame_of
from starhop.support.outputs import ResultFile


def ranks_file(path: FilePath) -> ResultFile:
    return ResultFile(Path(path), "--ranks", "ranks")


@dataclass(frozen=True, repr=False)
class Comparison:
    result: dict[str, Any]
    """The JSON of `starhop compare`."""
    runs: list[RunResult]
    split: Split

    def __repr__(self) -> str:
        return self.markdown()

    def markdown(self) -> str:
        return as_markdown(comparison_tables(self.result), comparison_notes(self.result))

    def latex(self) -> str:
        return as_latex(comparison_tables(self.result), comparison_notes(self.result))

    def to_frame(self) -> Any:
        """A pandas data frame with one row for each model, view and K. Scores are means over seeds."""
        return frame_of(records_of(self.result))

    def save_report(self, path: FilePath | None, plots: FilePath | None = None) -> None:
        """Write one HTML file, and each plot as SVG to the folder `plots`."""
        from starhop.experiments.reports.of_comparison import comparison_report

        comparison_report(self.result).save(path, plots)

    def write_ranks(self, path: str | os.PathLike[str]) -> None:
        """JSON Lines, one line an example, with each model's rank for each seed. A miss is null."""
        examples, new = self.split.examples["papers"], self.split.is_new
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
                    "target": self.split.data.items.ids[examples.targets[at]],
                    "papers": ranks("papers", at),
                    "new_items": ranks("new_items", among_new) if new[at] else None,
                }
                file.write(json.dumps(line) + "\n")


def records_of(result: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for model, view, k in product(result["models"], VIEWS, result["k"]):
        cells = ((name.partition("@"), cell) for name, cell in model[view].items())
        scores = {metric: cell["mean"] for (metric, _, at), cell in cells if at == str(k)}
        yield {"model": model["label"], "view": view, "k": k, **scores, "seconds": model["seconds"]}


def compare(
    data: Any,
    models: Models,
    *,
    seeds: int = 1,
    tune: int = 0,
    k: int | Iterable[int] = 20,
    live: bool = False,
    rest: bool = False,
    against: ModelName | None = None,
    **options: Unpack[ExperimentOptions],
) -> Comparison:
    """Train each model with seeds 0 to `seeds` - 1. A model is a class, `NAME` or `NAME,KEY=VALUE,...`.

    `tune` first gives each model that many trials on validation data. `live` scores by a replay of the
    held-out clicks, as `evaluate` does, and adds the live baselines. `rest` adds scores on the rest of each
    session. `against` names a model to test the others against. docs/experiments.md lists the options.
    """
    experiment = Experiment(data, options)
    configs = parse_models(models, experiment.recipe, experiment.settings)
    baselines = live_baselines(configs) if live else []
    labels, named = (
        [one.label for one in (*configs, *baselines)],
        short_name(name_of(against)) if against else None,
    )
    if named and named not in labels:
        raise SettingsError(f"--against names no model of this comparison. {suggestions(named, labels)}")
    seeds = arguments.whole("seeds", seeds, 1, MOST_SEEDS)
    ks = arguments.list_lengths(k)
    tune = arguments.whole("tune", tune, 0, MOST_TRIALS)
    split = experiment.split()
    if live:
        require_times(split.data)
    sessions = {view: own.sessions for view, own in experiment.whole.examples.items()}
    runner = experiment.runner(ks)
    searches: dict[str, Any] = {}
    if tune:
        from starhop.experiments.tuning.tune import tune_each

        configs, searches = tune_each(configs, split, experiment, tune)
    tasks = [
        RunSpec(one, split, seed, live=live, rest=rest)
        for seed in range(seeds)
        for one in (*configs, *baselines)
    ]
    runs = runner.run_all(tasks, "Comparing")
    result = {
        **experiment.origin(ks),
        "live": live,
        "rest": rest,
        "against": named,
        "context": split.data.reading.get("context") or [],
        "models": summarise(runs, sessions, ks, named),
        "tuning": searches,
        "runs": [one.record for one in runs],
    }
    return Comparison(result, runs, experiment.whole)
