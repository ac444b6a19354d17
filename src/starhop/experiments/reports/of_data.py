"""The report of `inspect`: what a log holds, and the lengths of its sessions."""

from collections.abc import Mapping
from typing import Any

from starhop.experiments.reports import plots
from starhop.experiments.reports.plots import Point
from starhop.experiments.reports.report import Plot, Report, Section
from starhop.experiments.tables import Table

_MOST_DRAWN = 50


def data_report(summary: dict[str, Any], facts: Mapping[str, str], command: str) -> Report:
    counts = summary["sessions_by_length"]
    lengths = range(1, min(len(counts), _MOST_DRAWN) + 1)
    panels = {
        "Sessions, by their clicks": {"sessions": [Point(n, counts[n - 1]) for n in lengths]},
        "Examples, by their prefix's clicks": {"examples": [Point(n, sum(counts[n:])) for n in lengths]},
    }
    caption = f"The second is Fig. 4 of the SGNN-HN paper. The longest session has {len(counts):,} clicks."
    table = Table("Counts", ["", ""], [[name, text] for name, text in facts.items() if text], text_columns=2)
    plot = Plot("lengths", caption, plots.lines(panels, "clicks"))
    return Report(
        "What the data holds",
        "",
        command,
        [Section("Sessions", "", [plot], [table])],
        summary.get("notes", ()),
    )
