"""Runs a study."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from starhop.api import arguments
from starhop.experiments.experiment import Experiment, ExperimentOptions
from starhop.experiments.figures import TESTED, describe
from starhop.experiments.markup import as_markdown
from starhop.experiments.measuring import RunSpec
from starhop.experiments.model_configs import Models
from starhop.experiments.reports.report import FilePath
from starhop.experiments.runs import MOST_SEEDS, RunResult
from starhop.experiments.split import VIEWS
from starhop.experiments.star_weights import SAMPLE
from starhop.experiments.studies.figures import references, view_figures
from starhop.experiments.studies.plan import adapted, plan_rows
from starhop.experiments.studies.tables import study_notes, study_tables
from starhop.support.frames import frame_of


@dataclass(frozen=True, repr=False)
class Study:
    result: dict[str, Any]
    """The JSON of `starhop study`."""

    def __repr__(self) -> str:
        return self.markdown()

    def markdown(self) -> str:
        return as_markdown(study_tables(self.result), study_notes(self.result))

    def to_frame(self) -> Any:
        """A pandas data frame with one row for each model, value and view. Scores are means over seeds."""
        return frame_of(
            {
                "model": row["label"],
                "view": view,
                "k": row["k"],
                self.result["axis"] or "k": row["k"] if row["value"] is None else row["value"],
            }
            | {metric: row[view][metric]["mean"] for metric in TESTED if row[view]["examples"]}
            | {"seconds": row["seconds"]}
            for row in self.result["rows"]
            for view in VIEWS
        )

    def save_report(self, path: FilePath | None, plots: FilePath | None = None) -> None:
        """Write one HTML file, and each plot as SVG to the folder `plots`."""
        from starhop.experiments.reports.of_study import study_report

        study_report(self.result).save(path, plots)


def study(
    name: str,
    data: Any,
    *,
    models: Models | None = None,
    vary: Mapping[str, Iterable[Any]] | None = None,
    seeds: int = 1,
    k: int = 20,
    example: int = 1,
    **options: Unpack[ExperimentOptions],
) -> Study:
    """Run a study of docs/experiments.md. `models` and `vary`, such as {"layers": [1, 6]}, change it.

    `example` chooses the session of the case study. The same page lists the options.
    """
    experiment = Experiment(data, options)
    design = adapted(name, models, vary)
    k = arguments.whole("k", k, 1, arguments.LARGEST_K)
    rows = plan_rows(design, experiment.recipe, experiment.settings, k)
    seeds = arguments.whole("seeds", seeds, 1, MOST_SEEDS)
    example = arguments.whole("example", example, 1, SAMPLE)
    examples = experiment.whole.examples
    splits = {row.share: experiment.split(row.share) for row in rows}
    runner = experiment.runner(sorted({row.k for row in rows}))

    with_curve = design.shows == "epochs"
    tasks = [
        RunSpec(row.config, splits[row.share], seed, with_curve) for seed in range(seeds) for row in rows
    ]
    runs = runner.run_all(tasks, f"Study {name}", experiment.tell)
    by_row = ([run for run in runs[at :: len(rows)] if run.ranks] for at in range(len(rows)))
    finished = [(row, own) for row, own in zip(rows, by_row, strict=True) if own]
    reference = references(design, rows)
    views = {view: view_figures(finished, view, own, reference) for view, own in examples.items()}
    result = {
        "study": name,
        **{key: getattr(design, key) for key in ("question", "paper", "shows", "axis")},
        "values": list(dict.fromkeys(row.value for row in rows)),
        "reference": reference,
        **experiment.origin(runner.ks),
        "rows": [
            {
                **describe(own),
                "value": row.value,
                "k": row.k,
                **{view: cells[at] for view, cells in views.items()},
                **({"curve": _mean_curve(own)} if with_curve else {}),
                **(_case(own, example) if design.shows == "gates" else {}),
            }
            for at, (row, own) in enumerate(finished)
        ],
        "runs": list({runner.key(task): run.record for task, run in zip(tasks, runs, strict=True)}.values()),
    }
    return Study(result)


def _mean_curve(runs: Sequence[RunResult]) -> list[dict[str, Any]]:
    """Over the epochs that every seed reached."""
    return [
        {
            "epoch": points[0]["epoch"],
            **{
                key: None if points[0][key] is None else float(np.mean([point[key] for point in points]))
                for key in ("seconds", "cpu_seconds", "recall@20", "mrr@20")
            },
        }
        for points in zip(*(run.record["curve"] for run in runs), strict=False)
    ]


def _case(runs: Sequence[RunResult], example: int) -> dict[str, Any]:
    """One session under the first seed, and by layer how far a session's items differ, over the sample."""
    sample = runs[0].gates
    if not sample:
        return {"session": None, "sampled": 0, "layers": []}
    sessions = [session for run in runs for session in run.gates]
    measures: dict[str, tuple[str, Any]] = {
        "gate": ("gates", np.mean),
        "gate_spread": ("gates", np.std),
        "attention_spread": ("attention", np.std),
    }
    means = {
        name: np.mean([measure(session[part], axis=1) for session in sessions], 0)
        for name, (part, measure) in measures.items()
    }
    layers = [
        {
            "layer": at + 1,
            **{name: float(values[at]) for name, values in means.items()},
            **_by_category(sessions, at),
        }
        for at in range(len(sample[0]["gates"]))
    ]
    return {"session": sample[(example - 1) % len(sample)], "sampled": len(sample), "layers": layers}


def _by_category(sessions: Sequence[dict[str, Any]], layer: int) -> dict[str, float]:
    """Mean gates, in the sessions with an item alone in its category and others that share theirs."""
    alone, shared = [], []
    for session in sessions:
        counts = Counter(filter(None, session["categories"]))
        sizes, gates = (
            np.array([counts[one] for one in session["categories"]]),
            np.array(session["gates"][layer]),
        )
        if (sizes == 1).any() and (sizes > 1).any():
            alone.append(gates[sizes == 1].mean())
            shared.append(gates[sizes > 1].mean())
    if not alone:
        return {}
    return {
        "gate_alone": float(np.mean(alone)),
        "gate_shared": float(np.mean(shared)),
        "mixed_sessions": len(alone),
    }
