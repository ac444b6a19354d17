"""The report of a comparison, drawn from its JSON alone."""

from collections.abc import Iterator
from typing import Any

from starhop.experiments.comparisons.tables import comparison_notes, scored_views, time_table, view_tables
from starhop.experiments.figures import TESTED
from starhop.experiments.reports import plots
from starhop.experiments.reports.plots import Point
from starhop.experiments.reports.report import Plot, Report, Section
from starhop.experiments.reports.shared_plots import score_plot, time_plot
from starhop.experiments.tables import metric_at, name_of, view_title


def comparison_report(result: dict[str, Any]) -> Report:
    labels = ", ".join(dict.fromkeys(run["label"] for run in result["runs"]))
    sections = list(_sections(result)) if result["models"] else []
    title = "A live comparison on one split" if result.get("live") else "A comparison on one split"
    return Report(title, labels, result.get("command"), sections, list(comparison_notes(result)))


def _sections(result: dict[str, Any]) -> Iterator[Section]:
    for view in scored_views(result):
        drawn = [_scores(result, view, k) for k in result["k"]]
        title = view_title(view, result.get("live", False))
        yield Section(title, plots=drawn, tables=list(view_tables(result, view)))
    rows = [(name_of(model), model) for model in result["models"]]
    plot = time_plot("compare-times", ("seconds", "prediction_ms"), rows)
    yield Section("Cost", plots=[plot], tables=[time_table(result)])


def _scores(result: dict[str, Any], view: str, k: int) -> Plot:
    best_first = sorted(result["models"], key=lambda model: -model[view][f"recall@{k}"]["mean"])
    panels = {
        metric_at(metric, k): [
            Point(name_of(model), *(model[view][f"{metric}@{k}"][part] for part in ("mean", "interval")))
            for model in best_first
        ]
        for metric in TESTED
    }
    name = f"compare-{view.replace('_', '-')}-{k}"
    return score_plot(name, result, plots.rows(panels))
