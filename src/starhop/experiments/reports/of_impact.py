"""The report of `impact`, drawn from its JSON alone."""

from typing import Any

from starhop.experiments.impact.measure import MEASURES
from starhop.experiments.impact.tables import NOTES, impact_table, verdicts
from starhop.experiments.reports import plots
from starhop.experiments.reports.plots import Point
from starhop.experiments.reports.report import Plot, Report, Section


def impact_report(result: dict[str, Any]) -> Report:
    sections = []
    for at, (name, placement) in enumerate(result["placements"].items(), 1):
        panels = {
            title.capitalize(): [Point(arm, **own[key]) for arm, own in placement["arms"].items()]
            for key, title in MEASURES.items()
            if all(own[key] for own in placement["arms"].values())
        }
        plot = Plot(f"impact-{at}", "Each arm, with its 95% interval.", plots.rows(panels))
        own = {name: placement}
        sections.append(Section(name, " ".join(verdicts(own)), [plot], [impact_table(own)]))
    return Report("What each placement earns", ", ".join(result["placements"]), None, sections, NOTES)
