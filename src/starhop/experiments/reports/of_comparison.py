"""The report of a comparison, drawn from its JSON alone."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from starhop.experiments.comparisons.paper_table import legend
from starhop.experiments.comparisons.tables import comparison_notes, scored_views, time_table, view_tables
from starhop.experiments.comparisons.verdict import verdict
from starhop.experiments.figures import TESTED
from starhop.experiments.reports import plots
from starhop.experiments.reports.plots import Point
from starhop.experiments.reports.report import Plot, Report, Section
from starhop.experiments.reports.shared_plots import score_plot, time_plot
from starhop.experiments.tables import Table, metric_at, name_of, view_title


def comparison_report(result: dict[str, Any]) -> Report:
    labels = ", ".join(dict.fromkeys(run["label"] for run in result["runs"]))
    sections = [*_findings(result), *(_sections(result) if result["models"] else ())]
    title = "A live comparison on one split" if result.get("live") else "A comparison on one split"
    return Report(title, labels, result.get("command"), sections, list(comparison_notes(result)))


def across_report(result: dict[str, Any], tables: list[Table], notes: list[str]) -> Report:
    sections = [Section("All data sets", legend(result["against"]), tables=tables)]
    for number, (name, own) in enumerate(result["datasets"].items(), 1):
        for section in _findings(own, name):
            drawn = [_scores(own, scored_views(own)[0], max(own["k"]))] if section.text else []
            sections.append(
                replace(section, plots=[replace(plot, name=f"{plot.name}-data-{number}") for plot in drawn])
            )
    title = f"A comparison on {len(result['datasets'])} data sets"
    return Report(title, "; ".join(result["datasets"]), result.get("command"), sections, notes[1:])


def _findings(result: dict[str, Any], name: str = "") -> Iterator[Section]:
    """Which model is best, and which failed."""
    if result["models"]:
        view = scored_views(result)[0]
        text = " ".join([f"{view_title(view, result.get('live', False))}.", *verdict(result, view)])
        yield Section(name or "Result", text)
    if failed := [[run["label"], str(run["seed"]), run["error"]] for run in result["runs"] if "error" in run]:
        table = Table("These runs have no scores", ["model", "seed", "cause"], failed, text_columns=3)
        yield Section(f"Failed on {name}" if name else "Failed", tables=[table])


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
