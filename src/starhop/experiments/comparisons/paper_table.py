"""Comparisons on several data sets as one table, in the form that papers print."""

import statistics
from collections.abc import Mapping
from typing import Any, Literal

from starhop.experiments.figures import LEVEL, is_real
from starhop.experiments.tables import Cell, Table, metric_at, name_of, view_title

Json = dict[str, Any]
Column = dict[str, Json]
"""Each model's cell, by its label."""


def paper_table(results: Mapping[str, Json], view: str, k: int, with_mean: bool = False) -> Table:
    """`results` are comparisons of the same models, by the names of their data sets."""
    first = next(iter(results.values()))
    metrics = ["recall", "mrr", *(["rest_recall", "rest_map"] if first.get("rest") else [])]
    names = {run["label"]: name_of(run) for result in results.values() for run in result["runs"]}
    columns = [
        {model["label"]: model[view][f"{metric}@{k}"] for model in result["models"] if model[view]}
        for result in results.values()
        for metric in metrics
    ]
    if with_mean:
        columns += [_mean(columns[at :: len(metrics)]) for at in range(len(metrics))]
    rows = [[name, *(_cell(column, label) for column in columns)] for label, name in names.items()]
    if len(names) > 1:
        rows.append(["Best over second best", *(_gain(column, None) for column in columns)])
    named = first.get("against")
    if named and any(named in column and named != _best_first(column)[0] for column in columns):
        rows.append([f"Best over {named}", *(_gain(column, named) for column in columns)])
    groups = [*results, *["mean"] * with_mean]
    header = ["model", *(metric_at(metric, k) for _ in groups for metric in metrics)]
    return Table(view_title(view, first.get("live", False)), header, rows, groups=list(filter(None, groups)))


def legend(named: str) -> str:
    return (
        f"The best is bold and the second underlined. ↑ and ↓ mark a difference from {named} that is more "
        f"than noise: p is under {LEVEL} after Holm's correction, and its 95% interval lacks 0. "
        "Gains are relative."
    )


def _mean(columns: list[Column]) -> Column:
    """Of the models that are in every one."""
    labels = [label for label in columns[0] if all(label in column for column in columns)]
    return {label: {"mean": statistics.mean(column[label]["mean"] for column in columns)} for label in labels}


def _best_first(column: Column) -> list[str]:
    return sorted(column, key=lambda label: -column[label]["mean"])


def _cell(column: Column, label: str) -> str:
    if label not in column:
        return "-"
    # Figures that print alike are marked alike.
    levels = sorted({round(cell["mean"], 2) for cell in column.values()}, reverse=True)
    styles: dict[int, Literal["bold", "underline"]] = {0: "bold", 1: "underline"}
    cell, test = column[label], column[label].get("against_named")
    mark = ("↑" if test["difference"] > 0 else "↓") if test and is_real(test) else ""
    return Cell(f"{cell['mean']:.2f}", styles.get(levels.index(round(cell["mean"], 2)), ""), mark)


def _gain(column: Column, over: str | None) -> str:
    order = _best_first(column)
    base = column.get(over or "".join(order[1:2]), {}).get("mean")
    return f"{100 * (column[order[0]]['mean'] / base - 1):+.2f}%" if base else "-"
