"""V-SKNN: recent sessions that share items with this one vote for their own items."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from starhop.arrays import Floats, Ints
from starhop.inference.sparse import SparseScores
from starhop.models.base import Arrays, Job, setting
from starhop.models.counting import Counting
from starhop.models.kernels.neighbours import SessionIndex, best_places, collect, latest_items, sharing
from starhop.models.parts.decay import Decay, decay
from starhop.sessions import Prefixes
from starhop.support.jit import kernel


@dataclass(frozen=True)
class VSknnSettings:
    neighbours: int = setting(1000, "The most similar sessions, which vote.", ge=1, le=10**9)
    sample: int = setting(5000, "The newest sessions with a shared item, which are compared.", ge=1, le=10**9)
    position: Literal["div", "quadratic", "log", "same"] = setting(
        "log", "How a shared item's weight falls with its age in the session."
    )
    gap: Decay = setting("quadratic", "How a vote falls with the age of the newest shared item.")
    idf: float = setting(2.0, "Weight of an item's rarity. 0 turns it off.", ge=0)
    max_clicks: int = setting(50, "Newest clicks of a session that are read.", ge=1, le=500)


class VSknn(Counting[VSknnSettings]):
    Settings = VSknnSettings
    paper = "Ludewig and Jannach, UMUAI 2018"

    def count(self, job: Job) -> Arrays:
        rarity = np.log(len(job.sessions) / np.maximum(job.sessions.counts(job.items), 1))
        # An item with more clicks than there are sessions would otherwise get negative votes.
        boosts = 1 + self.settings.idf * np.maximum(rarity, 0)
        return {**SessionIndex.of(job.sessions, job.items)._asdict(), "boosts": boosts}

    def scores(self, prefixes: Prefixes) -> SparseScores:
        settings = self.settings
        starts = np.maximum(prefixes.starts, prefixes.ends - settings.max_clicks)
        offsets, items, votes = _votes(
            *SessionIndex.restored(self.counted),
            prefixes.clicks,
            starts,
            prefixes.ends,
            self._position_weights(int((prefixes.ends - starts).max())),
            decay(settings.gap, settings.max_clicks),
            settings.sample,
            settings.neighbours,
        )
        return SparseScores(offsets, items, votes * self.counted["boosts"][items])

    def _position_weights(self, longest: int) -> Floats:
        """Row n - 1 holds the weight of each age in a prefix of n clicks."""
        lengths, ages = np.arange(1.0, longest + 1)[:, None], np.arange(longest)
        if self.settings.position == "log":
            return np.tile(1 / np.log10(ages + 1.7), (longest, 1))
        shares: Floats = 1 - ages / lengths
        return shares ** {"same": 0, "div": 1, "quadratic": 2}[self.settings.position]


@kernel
def _votes(
    history: Ints,
    history_offsets: Ints,
    postings: Ints,
    posting_offsets: Ints,
    clicks: Ints,
    starts: Ints,
    ends: Ints,
    position_weights: Floats,
    gap_weights: Floats,
    sample: int,
    neighbours: int,
) -> tuple[Ints, Ints, Floats]:
    size = len(posting_offsets) - 1
    totals, touched, voter = np.zeros(size), np.empty(size, np.int32), np.zeros(size, np.int64)
    offsets = np.zeros(len(starts) + 1, np.int64)
    items: Ints = np.empty(0, np.int32)
    values: Floats = np.empty(0)
    turn = 0
    for row in range(len(starts)):
        own, ages = latest_items(clicks[starts[row] : ends[row]])
        weights = position_weights[ends[row] - starts[row] - 1][ages]
        sessions, overlaps, firsts = sharing(postings, posting_offsets, own, weights, sample)
        count, first_turn = 0, turn
        for at in best_places(overlaps, neighbours):
            vote = overlaps[at] / len(own) * gap_weights[ages[firsts[at]]]
            turn += 1
            for item in history[history_offsets[sessions[at]] : history_offsets[sessions[at] + 1]]:
                if voter[item] <= first_turn:
                    touched[count] = item
                    count += 1
                if voter[item] != turn:
                    voter[item] = turn
                    totals[item] += vote
        items, values = collect(totals, touched[:count], items, values, offsets[row])
        offsets[row + 1] = offsets[row] + count
    return offsets, items[: offsets[-1]], values[: offsets[-1]]
