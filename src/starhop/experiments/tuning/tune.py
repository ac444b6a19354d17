"""Tunes one model, or each model of a comparison."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Unpack

from starhop.api import arguments
from starhop.api.settings import SettingsFile
from starhop.errors import SettingsError
from starhop.experiments.experiment import Experiment, ExperimentOptions
from starhop.experiments.markup import as_markdown
from starhop.experiments.measuring import cause_of
from starhop.experiments.model_configs import ModelConfig, parse_models
from starhop.experiments.runs import MOST_TRIALS
from starhop.experiments.split import Split
from starhop.experiments.tables import VIEW_TITLES, Table, pairs_of
from starhop.experiments.tuning.search import METRICS, Budget, Search
from starhop.experiments.tuning.space import space_of
from starhop.logs.spans import parse_span
from starhop.registry import DEFAULT_MODEL, ModelName, name_of, short_name
from starhop.sessions import SECOND
from starhop.support.frames import frame_of
from starhop.support.outputs import ResultFile

DEFAULT_TIME = "30m"
_SHOWN = 5


def settings_file(path: str | os.PathLike[str]) -> ResultFile:
    return ResultFile(Path(path), "--output", "settings")


@dataclass(frozen=True, repr=False)
class Tuning:
    result: dict[str, Any]
    """The JSON of `starhop tune`."""

    def __repr__(self) -> str:
        return as_markdown([self.table()], self.notes())

    @property
    def settings(self) -> dict[str, Any]:
        """The best trial's and the fixed ones, for `starhop.train`."""
        return dict(self.result["settings"])

    def to_frame(self) -> Any:
        """A pandas data frame with one row a trial."""
        return frame_of(
            {key: trial[key] for key in ("number", "state", "seconds")}
            | {name: trial.get("validation", {}).get(name) for name in METRICS}
            | self.result["defaults"]
            | trial["settings"]
            for trial in self.result["trials"]
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the file that `train --settings` takes."""
        content = asdict(SettingsFile(self.result["model"], self.result["recipe"], self.settings))
        settings_file(path).write(json.dumps(content, indent=2).encode() + b"\n")

    def table(self) -> Table:
        """The best trials and the defaults, one a column."""
        result = self.result
        first, *_ = complete = [trial for trial in result["trials"] if trial["state"] == "complete"]
        best_first = sorted(complete, key=lambda trial: -trial["merit"])
        shown = [first, *[trial for trial in best_first if trial is not first][:_SHOWN]]
        rows = [
            *([name, *(f"{trial['validation'][name]:.2f}" for trial in shown)] for name in METRICS),
            *(
                [key, *(str(trial["settings"].get(key, default)) for trial in shown)]
                for key, default in result["defaults"].items()
            ),
        ]
        title = f"{VIEW_TITLES[result['view']]}: {first['validation']['examples']:,} validation examples"
        return Table(title, ["", "defaults", *(f"trial {trial['number']}" for trial in shown[1:])], rows)

    def notes(self) -> Iterator[str]:
        trials, best = self.result["trials"], self.result["best"]
        states = [trial["state"] for trial in trials]
        counts = ", ".join(f"{states.count(state)} {state}" for state in dict.fromkeys(states))
        yield f"Trials: {counts}, in {sum(trial['seconds'] for trial in trials):.0f} s."
        for trial in [trial for trial in trials if "error" in trial][:_SHOWN]:
            yield f"Trial {trial['number']} failed with {pairs_of(trial['settings'])}: {trial['error']}"
        if not self.result["space"]:
            yield "No setting is left to search. Name some with --vary."
        elif best["number"] == 1:
            yield "No trial beat the defaults."
        else:
            yield (
                f"Trial {best['number']} gains {best['merit'] - trials[0]['merit']:.2f} in Recall + MRR. "
                "The best of many is partly luck, so check the gain on held-out sessions."
            )


def tune(
    data: Any,
    model: ModelName = DEFAULT_MODEL,
    *,
    time: str | None = None,
    trials: int | None = None,
    vary: Mapping[str, str | Iterable[Any]] | None = None,
    seed: int = 0,
    **options: Unpack[ExperimentOptions],
) -> Tuning:
    """Search settings until `time`, such as "30m", or the number of `trials` is spent.

    `vary`, such as {"dropout": "0..0.5", "dim": [32, 64]}, takes the place of the built-in ranges. The
    held-out sessions are never looked at. docs/experiments.md lists the options.
    """
    experiment = Experiment(data, options, seed, scores_test=False)
    (config,) = parse_models([model], experiment.recipe, experiment.settings, short_name(name_of(model)))
    space, budget = space_of(config, vary), _budget(time, trials)
    split = experiment.split()
    found = Search(config, space, split, experiment).result(budget)
    chosen = config.changed(found["best"]["settings"])
    # Values as their own types, but a first stage with its directory.
    typed = {
        key: value if key == "network" else chosen.spec.values[key] for key, value in chosen.settings.items()
    }
    return Tuning(
        {
            "model": config.model,
            "recipe": experiment.recipe,
            "settings": typed,
            "defaults": {key: config.spec.values[key] for key in space},
            "catalogue": split.catalogue_facts,
            **experiment.whole.options,
            "view": split.view,
            **found,
        }
    )


def tune_each(
    configs: Sequence[ModelConfig], split: Split, experiment: Experiment, trials: int
) -> tuple[list[ModelConfig], dict[str, Any]]:
    """The configs with their best settings, and each one's search. One whose defaults fail stays as it is."""
    tuned, searches = [], {}
    for config in configs:
        search = Search(config, space_of(config), split, experiment)
        try:
            searches[config.label] = search.result(Budget(trials))
            tuned.append(config.changed(searches[config.label]["best"]["settings"]))
        except Exception as error:  # Whatever a model raises, the others must still run.
            searches[config.label] = {"error": cause_of(error)}
            tuned.append(config)
    return tuned, searches


def _budget(time: str | None, trials: int | None) -> Budget:
    count = MOST_TRIALS if trials is None else arguments.whole("trials", trials, 1, MOST_TRIALS)
    if time is None and trials is not None:
        return Budget(count)
    span = parse_span(DEFAULT_TIME if time is None else str(time))
    if span is None:
        raise SettingsError(f"time is a number with a unit, such as 90s, 30m or 2h, not {time!r}.")
    return Budget(count, span / SECOND)
