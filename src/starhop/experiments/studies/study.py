"""Runs a study."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from starhop.api import arguments
from starhop.experiments.cache import cache_folder
from starhop.experiments.comparisons.figures import describe
from starhop.experiments.measuring import RunSpec
from starhop.experiments.reports.report import FilePath
from starhop.experiments.runs import MessageHandler, Runner, RunResult, default_handler
from starhop.experiments.split import Split, parse_share
from starhop.experiments.star_weights import SAMPLE
from starhop.experiments.studies.figures import references, view_figures
from starhop.experiments.studies.plan import adapted, plan_rows
from starhop.experiments.studies.tables import study_notes, study_tables
from starhop.experiments.tables import as_markdown
from starhop.support.progress import Progress


@dataclass(frozen=True, repr=False)
class Study:
    result: dict[str, Any]
    """The JSON of `starhop study`."""

    def __repr__(self) -> str:
        return self.markdown()

    def markdown(self) -> str:
        return as_markdown(study_tables(self.result), study_notes(self.result))

    def save_report(self, path: FilePath | None, plots: FilePath | None = None) -> None:
        """Write one HTML file, and each plot as SVG to the folder `plots`."""
        from starhop.experiments.reports.of_study import study_report

        study_report(self.result).save(path, plots)


def study(
    name: str,
    data: Any,
    *,
    models: Iterable[str] | None = None,
    vary: Mapping[str, Iterable[Any]] | None = None,
    recipe: str = "fast",
    settings: Mapping[str, Any] | None = None,
    holdout: str | None = None,
    newest: float | str = 1,
    seeds: int = 1,
    k: int = 20,
    example: int = 1,
    repeats: bool = False,
    min_count: int = 1,
    threads: int | None = None,
    device: str = "auto",
    cache: str | os.PathLike[str] | None = None,
    fresh: bool = False,
    progress: bool | Progress = True,
    tell: MessageHandler | None = None,
) -> Study:
    """Run a study of docs/experiments.md. `models` and `vary`, such as {"layers": [1, 6]}, change it.

    `example` chooses the session of the case study. `tell` is told how many runs are needed and how long they
    will take, which is otherwise shown with the progress. The other arguments are those of `compare`.
    """
    design = adapted(name, models, vary)
    rows = plan_rows(design, recipe, settings or {}, arguments.whole("k", k, 1, arguments.LARGEST_K))
    run, share = arguments.run(0, threads, device, progress), parse_share(newest)
    seeds, example = arguments.whole("seeds", seeds, 1, 1000), arguments.whole("example", example, 1, SAMPLE)
    whole = Split.of(data, holdout, repeats, min_count, run)
    examples, splits = whole.examples, {row.share: whole.newest(share * row.share) for row in rows}
    runner = Runner(sorted({row.k for row in rows}), run, cache_folder(cache), fresh)

    with_curve = design.shows == "epochs"
    tasks = [
        RunSpec(row.config, splits[row.share], seed, with_curve) for seed in range(seeds) for row in rows
    ]
    runs = runner.run_all(tasks, f"Study {name}", tell or default_handler(progress))
    by_row = ([run for run in runs[at :: len(rows)] if run.ranks] for at in range(len(rows)))
    finished = [(row, own) for row, own in zip(rows, by_row, strict=True) if own]
    reference = references(design, rows)
    views = {view: view_figures(finished, view, own, reference) for view, own in examples.items()}
    result = {
        "study": name,
        **{key: getattr(design, key) for key in ("question", "paper", "shows", "axis")},
        "values": list(dict.fromkeys(row.value for row in rows)),
        "reference": reference,
        **runner.origin(whole, recipe, share),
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
        {"layer": at + 1, **{name: float(values[at]) for name, values in means.items()}}
        for at in range(len(sample[0]["gates"]))
    ]
    return {"session": sample[(example - 1) % len(sample)], "sampled": len(sample), "layers": layers}
