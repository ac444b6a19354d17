"""Item-kNN: the items that share the most sessions with the last click."""

from dataclasses import dataclass

import numpy as np

from starhop.arrays import Floats, Ints
from starhop.models.base import Arrays, Job, setting
from starhop.models.kernels.neighbours import SessionIndex
from starhop.models.last_click import LastClick, empty_table, keep_strongest
from starhop.models.search_ranges import Between, WithinFactor
from starhop.support.jit import kernel


@dataclass(frozen=True)
class ItemKnnSettings:
    shrink: float = setting(
        20.0, "Added to each item's clicks, which holds rare items back.", ge=0, search=WithinFactor(10)
    )
    alpha: float = setting(
        0.5, "0.5 is like a cosine, and 1 is a rule's confidence.", ge=0, le=1, search=Between(0, 1)
    )
    keep: int = setting(100, "Similar items kept for each item.", ge=1)


class ItemKnn(LastClick[ItemKnnSettings]):
    """As in the reference code, repeats of the last click count and repeats of the other item do not."""

    Settings = ItemKnnSettings
    paper = "Sarwar et al., WWW 2001; Hidasi et al., ICLR 2016"
    recipes = {"paper": {}}

    def count(self, job: Job) -> Arrays:
        settings = self.settings
        support = np.maximum(job.sessions.counts(job.items), 1) + settings.shrink
        followers, strengths = empty_table(job.items, settings.keep)
        _count(
            *SessionIndex.of(job.sessions, job.items), support ** (settings.alpha - 1), followers, strengths
        )
        return {"followers": followers, "strengths": strengths / support[:, None] ** settings.alpha}


@kernel
def _count(
    clicks: Ints,
    offsets: Ints,
    postings: Ints,
    posting_offsets: Ints,
    discounts: Floats,
    followers: Ints,
    strengths: Floats,
) -> None:
    size = len(followers)
    totals, touched, counted_in = np.zeros(size), np.empty(size, np.int32), np.full(size, -1, np.int64)
    for item in range(size):
        count = 0
        for posting in range(posting_offsets[item], posting_offsets[item + 1]):
            session = clicks[offsets[postings[posting]] : offsets[postings[posting] + 1]]
            repeats = (session == item).sum()
            for other in session:
                if other != item and counted_in[other] != posting:
                    if totals[other] == 0:
                        touched[count] = other
                        count += 1
                    counted_in[other] = posting
                    totals[other] += repeats * discounts[other]
        keep_strongest(totals, touched[:count], followers[item], strengths[item])
