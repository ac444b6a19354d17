"""What an update finds in the new clicks before it learns them, and the limits past which it refuses."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from starhop.catalogue.changes import describe_changes
from starhop.evaluation.metrics import Figures
from starhop.history.merge import Merged
from starhop.sessions import DAY, Sessions
from starhop.store.manifest import Validation

MOST_UNKNOWN_PERCENT, MOST_UNKNOWN_PERCENT_IF_LIVE = 50, 98
SMALLEST_SHARE_OF_RECALL = 1 / 3
FEWEST_EXAMPLES = 100
"""A score on fewer is too uncertain to judge by."""
LONGEST_JUMP = 366 * DAY
SMALLEST_SHARE_OF_VOLUME = 1 / 4
_FEWEST_USUAL_CLICKS = 50
_DAYS_COMPARED = 14
_HOUR = DAY // 24


@dataclass
class UpdateReport:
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
    before_live: Figures = field(default_factory=dict)
    """Its live score, on a site where that is far ahead."""
    catalogue_percent: float | None = None
    """Of recent clicks, on items in the catalogue."""
    available_percent: float | None = None
    """Of recent clicks, on its available items."""
    catalogue_changes: dict[str, int] | None = None
    """The items that a new catalogue adds, removes, sells out and so on."""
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
        for name, scores in ("model", self.before), ("model, live,", self.before_live):
            examples, recall, mrr = map(scores.get, ("examples", "recall@20", "mrr@20"))
            if examples:
                lines.append(
                    f"The old {name} on {examples:,} of them: Recall@20 {recall:.2f}, MRR@20 {mrr:.2f}."
                )
        if self.retired_items:
            lines.append(f"Items retired, for having no click in the model's window: {self.retired_items:,}.")
        if self.catalogue_percent is not None:
            lines.append(
                f"Recent clicks on items in the catalogue: {self.catalogue_percent:.1f}%, "
                f"and on available ones: {self.available_percent:.1f}%."
            )
        if self.catalogue_changes is not None:
            lines.append(describe_changes(self.catalogue_changes))
        return lines + self.notes


def judge_clicks(report: UpdateReport, usual: Validation, examples: int) -> list[str]:
    """`examples` counts the new clicks that follow another."""
    problems = []
    # A news site's every day is mostly new items, and its frozen score swings from day to day.
    most_unknown = MOST_UNKNOWN_PERCENT_IF_LIVE if usual.needs_live else MOST_UNKNOWN_PERCENT
    before, validated = (
        (report.before_live, usual.live) if report.before_live else (report.before, usual.figures)
    )
    recall, usual_recall = before.get("recall@20"), validated and validated["recall@20"]
    if (report.unknown_percent or 0) > most_unknown:
        problems.append(
            f"Over {most_unknown:.0f}% of the clicks are on unknown items. Has the id format changed?"
        )
    judged = (before.get("examples") or 0) >= FEWEST_EXAMPLES
    if judged and usual_recall and (recall or 0) < SMALLEST_SHARE_OF_RECALL * usual_recall:
        problems.append(
            f"The old model's Recall@20 is under a third of its validation score, {usual_recall:.2f}. "
            "Are the columns right, and are these visitors' clicks?"
        )
    if report.clicks >= FEWEST_EXAMPLES and not examples:
        problems.append("Every new session has one click. Has the session column changed?")
    return problems


def judge_file(report: UpdateReport, before: Sessions, merged: Merged, cutoff: int | None) -> list[str]:
    sessions = merged.window.sessions
    if sessions.times is not None and cutoff is not None and sessions.now - cutoff > LONGEST_JUMP:
        return ["The log has a click over a year after the model's last. Has the time format changed?"]
    return _judge_volume(before, merged) if report.clicks else []


def _judge_volume(before: Sessions, merged: Merged) -> list[str]:
    """Compares the span of the new clicks with the same hours of the model's last days."""
    times = merged.window.sessions.times
    if times is None or before.times is None:
        return []
    new = times[merged.fresh]
    start, end = int(new.min()), int(new.max()) + 1
    if len(new) < FEWEST_EXAMPLES:  # A few rows have a short span because they are few.
        end = max(end, start + _HOUR)
    clicks, earlier = int(((start <= times) & (times < end)).sum()), np.sort(before.times)
    nearest = max(-((before.now - end) // DAY), 1)
    days = np.arange(nearest, nearest + _DAYS_COMPARED)
    days = days[start - days * DAY >= earlier[0]]
    counts = np.searchsorted(earlier, end - days * DAY) - np.searchsorted(earlier, start - days * DAY)
    if not len(days) or (usual := float(np.median(counts))) < _FEWEST_USUAL_CLICKS:
        return []
    # A weekend may be far below the usual day, and is then held against the same weekday.
    weekly = counts[days % 7 == 0]
    if clicks >= SMALLEST_SHARE_OF_VOLUME * usual or (len(weekly) and 2 * clicks >= weekly.min()):
        return []
    return [
        f"The log has {clicks:,} clicks in {(end - start) / _HOUR:.1f} hours that usually have {usual:,.0f}. "
        "Is the file whole?"
    ]
