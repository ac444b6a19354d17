"""What an update finds in the new clicks before it learns them, and the limits past which it refuses."""

from dataclasses import dataclass, field
from typing import Any

from starhop.evaluation.metrics import Figures
from starhop.sessions import DAY

MOST_UNKNOWN_PERCENT = 50
SMALLEST_SHARE_OF_RECALL = 1 / 3
FEWEST_EXAMPLES = 100
"""A score on fewer is too uncertain to judge by."""
LONGEST_JUMP = 366 * DAY
SMALLEST_SHARE_OF_COVERAGE = 1 / 2


@dataclass
class Report:
    """Percentages are None where there was nothing to measure."""

    clicks: int = 0
    """Those that the model had not learned yet."""
    skipped: dict[str, int] = field(default_factory=dict)
    """The log's other clicks, by reason."""
    new_items: int = 0
    retired_items: int = 0
    unknown_percent: float | None = None
    """Of the new clicks, on items that the old model knew neither from clicks nor from its catalogue."""
    before: Figures = field(default_factory=dict)
    """The old model's score on the new clicks."""
    catalogue_percent: float | None = None
    """Of recent clicks, on items in the catalogue."""
    problems: list[str] = field(default_factory=list)
    """The limits that were passed. Only a forced update has any."""
    notes: list[str] = field(default_factory=list)

    def as_dict(self) -> dict[str, Any]:
        return dict(vars(self))

    def lines(self) -> list[str]:
        lines = []
        if self.clicks or self.skipped:
            skipped = "".join(f" Skipped, {reason}: {count:,}." for reason, count in self.skipped.items())
            lines.append(f"New clicks: {self.clicks:,}.{skipped}")
        if self.unknown_percent is not None:
            lines.append(
                f"Clicks on unknown items: {self.unknown_percent:.1f}%. New items: {self.new_items:,}."
            )
        examples, recall, mrr = map(self.before.get, ("examples", "recall@20", "mrr@20"))
        if examples:
            lines.append(f"The old model on {examples:,} of them: Recall@20 {recall:.2f}, MRR@20 {mrr:.2f}.")
        if self.retired_items:
            lines.append(f"Items retired, for having no click in the model's window: {self.retired_items:,}.")
        if self.catalogue_percent is not None:
            lines.append(f"Recent clicks on items in the catalogue: {self.catalogue_percent:.1f}%.")
        return lines + self.notes


def judge_clicks(report: Report, usual_recall: float | None, examples: int, jump: int) -> list[str]:
    """`examples` counts the new clicks that follow another. `jump` is from the cut-off to the last click."""
    problems, recall = [], report.before.get("recall@20")
    if (report.unknown_percent or 0) > MOST_UNKNOWN_PERCENT:
        problems.append(
            f"Over {MOST_UNKNOWN_PERCENT}% of the clicks are on unknown items. Has the id format changed?"
        )
    judged = (report.before.get("examples") or 0) >= FEWEST_EXAMPLES
    if judged and usual_recall and (recall or 0) < SMALLEST_SHARE_OF_RECALL * usual_recall:
        problems.append(
            f"The old model's Recall@20 is under a third of its validation score, {usual_recall:.2f}. "
            "Are the columns right, and are these visitors' clicks?"
        )
    if report.clicks >= FEWEST_EXAMPLES and not examples:
        problems.append("Every new session has one click. Has the session column changed?")
    if jump > LONGEST_JUMP:
        problems.append(
            "The log has a click over a year after the model's last. Has the time format changed?"
        )
    return problems


def judge_catalogue(percent: float, earlier: float) -> list[str]:
    if percent >= SMALLEST_SHARE_OF_COVERAGE * earlier:
        return []
    return [
        f"The catalogue covers under half as many recent clicks as the old one's {earlier:.1f}%. Is it whole?"
    ]
