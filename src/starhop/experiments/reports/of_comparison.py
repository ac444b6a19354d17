"""The report of a comparison, drawn from its JSON alone."""

from collections.abc import Iterator
from typing import Any

from starhop.experiments.comparisons.figures import TESTED
from starhop.experiments.reports import plots
from starhop.experiments.reports.plots import Point
from starhop.experiments.reports.report import Plot, Report, Section
from starhop.experiments.tables import (
    NAMES,
    VIEW_TITLES,
    footnotes,
    interval_note,
    name_of,
    scored_views,
    time_table,
    view_tables,
)


def comparison_report(result: dict[str, Any]) -> Report:
    labels = ", ".join(dict.fromkeys(run["label"] for run in result["runs"]))
    sections = list(_sections(result)) if result["models"] else []
    return Report(
        "A comparison on one split", labels, result.get("command"), sections, list(footnotes(result))
    )


def _sections(result: dict[str, Any]) -> Iterator[Section]:
    for view in scored_views(result):
        drawn = [_scores(result, view, k) for k in result["k"]]
        yield Section(VIEW_TITLES[view], plots=drawn, tables=list(view_tables(result, view)))
    titles = {"seconds": "Training, seconds", "prediction_ms": "One prediction in a batch, ms"}
    panels = {
        title: [Point(name_of(model), model[key]) for model in result["models"]]
        for key, title in titles.items()
    }
    caption = "Training includes validation and learning the newest sessions."
    plot = Plot("compare-times", caption, plots.rows(panels, bars=True, form=plots.duration))
    yield Section("Cost", plots=[plot], tables=[time_table(result)])


def _scores(result: dict[str, Any], view: str, k: int) -> Plot:
    best_first = sorted(result["models"], key=lambda model: -model[view][f"recall@{k}"]["mean"])
    panels = {
        f"{NAMES[metric]}@{k}": [
            Point(name_of(model), *(model[view][f"{metric}@{k}"][part] for part in ("mean", "interval")))
            for model in best_first
        ]
        for metric in TESTED
    }
    name = f"compare-{view.replace('_', '-')}-{k}"
    return Plot(name, f"Scores in percent. {interval_note(result)}", plots.rows(panels))
