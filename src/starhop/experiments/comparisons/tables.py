"""A comparison as tables of text."""

from collections.abc import Iterator
from typing import Any

from starhop.evaluation.metrics import METRICS
from starhop.evaluation.rest import REST_METRICS
from starhop.experiments.comparisons.paper_table import legend, paper_table
from starhop.experiments.tables import (
    LIVE_NOTE,
    TIME_COLUMNS,
    VIEW_TITLES,
    Table,
    footnotes,
    interval_of,
    mean_of,
    metric_at,
    name_of,
    p_of,
    time_of,
    title_of,
)

_TIMES = ("seconds", "prediction_ms")


def comparison_tables(result: dict[str, Any]) -> Iterator[Table]:
    for view in scored_views(result):
        yield from view_tables(result, view)
    yield time_table(result)


def scored_views(result: dict[str, Any]) -> list[str]:
    """Those with examples, the one trained for first."""
    views = sorted(VIEW_TITLES, key=lambda view: view != result["view"])
    return [view for view in views if result["tested"][view]["examples"]]


def view_tables(result: dict[str, Any], view: str) -> Iterator[Table]:
    """For each K the scores, then their tests."""
    for k in result["k"]:
        cells = [
            (name_of(model), [model[view][f"{metric}@{k}"] for metric in METRICS])
            for model in result["models"]
        ]
        names = [metric_at(metric, k) for metric in METRICS]
        yield Table(
            title_of(result, view), ["model", *names], [[name, *map(mean_of, own)] for name, own in cells]
        )
        if result.get("rest"):
            rest = [
                [name_of(model), *(mean_of(model[view][f"{metric}@{k}"]) for metric in REST_METRICS)]
                for model in result["models"]
            ]
            yield Table(
                "With the rest of the session as targets",
                ["model", *(metric_at(one, k) for one in REST_METRICS)],
                rest,
            )
        header = ["model", *(f"{name} {part}" for name in names[:2] for part in ("95%", "p"))]
        rows = [[name, *_doubt(own[0]), *_doubt(own[1])] for name, own in cells]
        yield Table("Intervals, and corrected p-values against the best other model", header, rows)
        if result.get("against") and result["models"]:
            yield paper_table({"": result}, view, k)


def time_table(result: dict[str, Any]) -> Table:
    rows = [[name_of(model), *(time_of(model, key) for key in _TIMES)] for model in result["models"]]
    return Table("Time", ["model", *(TIME_COLUMNS[key] for key in _TIMES)], rows)


def comparison_notes(result: dict[str, Any]) -> Iterator[str]:
    if result.get("live"):
        yield LIVE_NOTE
        if result["context"]:
            yield f"Context: {', '.join(result['context'])}."
    if result.get("against"):
        yield legend(result["against"])
    yield from footnotes(result, result["models"])


def _doubt(cell: dict[str, Any]) -> list[str]:
    return [interval_of(cell), f"{p_of(cell)} vs {cell['against']}" if "p" in cell else "-"]
