"""The table and the verdicts of `impact`."""

from collections.abc import Iterator
from typing import Any

from starhop.experiments.impact.measure import MEASURES
from starhop.experiments.tables import Table

NOTES = (
    "Intervals are 95%, over sessions. A click rate is the share of lists that had a click. Conversion and "
    "revenue count whatever a session bought after its first list, so placements' revenues overlap.",
    "Only the lift over a control group shows what a placement earns. Choose the test's length beforehand: "
    "looking until an interval leaves out 0 finds lifts that are not there.",
)
_NAMES = {"click_rate": "click rate", "conversion": "conversion", "revenue_per_session": "revenue"}


def impact_table(placements: dict[str, Any]) -> Table:
    rows = []
    for name, placement in placements.items():
        for arm, own in placement["arms"].items():
            counts = f"{own['sessions']:,}", f"{own['lists']:,}"
            rows.append(
                [name, arm, *counts, *(_cell(own[key]) for key in MEASURES), f"{own['revenue']:,.2f}"]
            )
        if lift := placement["lift"]:
            rows.append([name, "lift", "", "", *(_cell(lift[key], "+") for key in MEASURES), ""])
    return Table("", ["placement", "arm", "sessions", "lists", *MEASURES.values(), "revenue"], rows, 2)


def verdicts(placements: dict[str, Any]) -> Iterator[str]:
    for name, placement in placements.items():
        if placement["lift"] is None:
            yield f"{name} has no control group to compare with. Give the placement a share as `control`."
            continue
        intervals = {
            key: one["interval"] for key, one in placement["lift"].items() if one and one["interval"]
        }
        clear = [
            f"{'raises' if low > 0 else 'lowers'} {_NAMES[key]}"
            for key, (low, high) in intervals.items()
            if low > 0 or high < 0
        ]
        yield (
            f"{name} {', '.join(clear)}."
            if clear
            else f"{name} shows no clear difference from its control so far."
        )


def _cell(estimate: dict[str, Any] | None, sign: str = "") -> str:
    if estimate is None:
        return "-"
    low, high = estimate["interval"] or (None, None)
    return f"{estimate['value']:{sign}.2f}" + ("" if low is None else f" ({low:.2f} to {high:.2f})")
