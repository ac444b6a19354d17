"""`impact`."""

from typing import Any

import numpy as np

from starhop.api.arguments import span
from starhop.errors import JournalError
from starhop.experiments.impact.intervals import Estimate, difference, mean, rate
from starhop.experiments.impact.outcomes import Outcomes, outcomes_of
from starhop.live.journal.places import Place, open_journal
from starhop.live.shown import CONTROL_ARM, MODEL_ARM
from starhop.sessions import wall_clock

MEASURES = {
    "click_rate": "click rate, %",
    "conversion": "conversion, %",
    "revenue_per_session": "revenue a session",
}


def impact(journal: Place, since: str | None = None) -> dict[str, Any]:
    """Click rate, conversion and revenue for each placement and arm, as docs/storefront.md defines them.

    `since`, such as "14d", leaves out what the journal received earlier.
    """
    age = None if since is None else span("since", since)
    with open_journal(journal) as opened:
        start = 0 if age is None else opened.position_before(wall_clock() - age)
        outcomes = outcomes_of(opened.entries(start))
        if not outcomes:
            raise JournalError(
                f"The journal {opened.name} holds no list{' from that time' if since else ''}. "
                "A list is recorded when its request names a session."
            )
    return summary(outcomes)


def summary(outcomes: dict[tuple[str, str], Outcomes]) -> dict[str, Any]:
    placements: dict[str, Any] = {}
    estimates = {name: _estimates(own) for name, own in outcomes.items()}
    for (placement, arm), own in sorted(
        outcomes.items(), key=lambda pair: (pair[0][0], pair[0][1] == CONTROL_ARM)
    ):
        counts = {"sessions": len(own.lists), "lists": int(own.lists.sum())}
        counts |= {"clicked_lists": int(own.clicked_lists.sum()), "buyers": int(own.converted.sum())}
        figures = {**counts, "revenue": float(own.revenue.sum()), **_as_json(estimates[placement, arm])}
        placements.setdefault(placement, {"arms": {}, "lift": None})["arms"][arm] = figures
    for name, placement in placements.items():
        if {MODEL_ARM, CONTROL_ARM} <= placement["arms"].keys():
            treated, control = estimates[name, MODEL_ARM], estimates[name, CONTROL_ARM]
            placement["lift"] = _as_json({key: difference(treated[key], control[key]) for key in MEASURES})
    return {"placements": placements}


def _estimates(own: Outcomes) -> dict[str, Estimate | None]:
    found = (
        rate(own.clicked_lists, own.lists),
        rate(own.converted, np.ones(len(own.lists))),
        mean(own.revenue),
    )
    return dict(zip(MEASURES, found, strict=True))


def _as_json(estimates: dict[str, Estimate | None]) -> dict[str, Any]:
    return {
        name: one and {"value": one.value, "interval": one.interval and list(one.interval)}
        for name, one in estimates.items()
    }
