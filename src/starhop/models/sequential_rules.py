"""Sequential rules: how often, and how soon, each item followed the last click."""

from dataclasses import dataclass

import numpy as np

from starhop.arrays import Floats, Ints, offsets_of
from starhop.models.base import Arrays, Job, setting
from starhop.models.last_click import LastClick, empty_table, keep_strongest
from starhop.models.parts.decay import Decay, decay
from starhop.models.search_ranges import AnyChoice, WithinFactor
from starhop.support.jit import kernel


@dataclass(frozen=True)
class SequentialRulesSettings:
    steps: int = setting(
        10, "The furthest that a following click may be.", ge=1, le=1000, search=WithinFactor(5)
    )
    gap: Decay = setting(
        "div", "How a pair's weight falls with the steps between its clicks.", search=AnyChoice()
    )
    keep: int = setting(100, "Rules kept for each item.", ge=1)


class SequentialRules(LastClick[SequentialRulesSettings]):
    Settings = SequentialRulesSettings
    paper = "Ludewig and Jannach, UMUAI 2018"
    recipes = {"paper": {"keep": 20}}

    def count(self, job: Job) -> Arrays:
        sessions = job.sessions
        followers, strengths = empty_table(job.items, self.settings.keep)
        _count(
            sessions.clicks,
            sessions.offsets[1:][sessions.owners],
            np.argsort(sessions.clicks, kind="stable"),
            offsets_of(sessions.counts(job.items)),
            decay(self.settings.gap, self.settings.steps),
            followers,
            strengths,
        )
        return {"followers": followers, "strengths": strengths}


@kernel
def _count(
    clicks: Ints,
    ends: Ints,
    by_item: Ints,
    offsets: Ints,
    weights: Floats,
    followers: Ints,
    strengths: Floats,
) -> None:
    totals, touched = np.zeros(len(followers)), np.empty(len(followers), np.int32)
    for item in range(len(followers)):
        count = 0
        for at in by_item[offsets[item] : offsets[item + 1]]:
            for gap, other in enumerate(clicks[at + 1 : min(ends[at], at + 1 + len(weights))]):
                if totals[other] == 0 and weights[gap] > 0:
                    touched[count] = other
                    count += 1
                totals[other] += weights[gap]
        keep_strongest(totals, touched[:count], followers[item], strengths[item])
