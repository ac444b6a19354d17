"""The plots that the reports of a comparison and of a study both have."""

from collections.abc import Iterable, Sequence
from typing import Any

from starhop.experiments.reports import plots
from starhop.experiments.reports.plots import Point
from starhop.experiments.reports.report import Drawing, Plot
from starhop.experiments.tables import interval_note

_TIME_TITLES = {
    "seconds": "Training, seconds",
    "cpu_seconds": "Training, CPU seconds",
    "prediction_ms": "One prediction in a batch, ms",
    "prediction_cpu_ms": "One prediction in a batch, CPU ms",
}


def score_plot(name: str, result: dict[str, Any], drawing: Drawing) -> Plot:
    return Plot(name, f"Scores in percent. {interval_note(result)}", drawing)


def time_plot(name: str, keys: Iterable[str], rows: Sequence[tuple[str, dict[str, Any]]]) -> Plot:
    """A panel for each key, with a bar for each labelled row."""
    panels = {_TIME_TITLES[key]: [Point(label, row[key]) for label, row in rows] for key in keys}
    caption = "Training includes validation and learning the newest sessions."
    return Plot(name, caption, plots.rows(panels, bars=True, form=plots.duration))
