"""V-SKNN: recent sessions that share items with this one vote for their own items."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from starhop.arrays import Floats
from starhop.inference.sparse import SparseScores
from starhop.models.base import Arrays, Job, setting
from starhop.models.counting import Counting
from starhop.models.kernels.neighbours import SessionIndex
from starhop.models.kernels.votes import votes
from starhop.models.parts.decay import Decay, decay
from starhop.models.search_ranges import AnyChoice, Between, WithinFactor
from starhop.sessions import Prefixes


@dataclass(frozen=True)
class VSknnSettings:
    neighbours: int = setting(
        1000, "The most similar sessions, which vote.", ge=1, le=10**9, search=WithinFactor(10)
    )
    sample: int = setting(
        5000,
        "The newest sessions with a shared item, which are compared.",
        ge=1,
        le=10**9,
        search=WithinFactor(5),
    )
    position: Literal["div", "quadratic", "log", "same"] = setting(
        "log", "How a shared item's weight falls with its age in the session.", search=AnyChoice()
    )
    gap: Decay = setting(
        "quadratic", "How a vote falls with the age of the newest shared item.", search=AnyChoice()
    )
    idf: float = setting(2.0, "Weight of an item's rarity. 0 turns it off.", ge=0, search=Between(0, 10))
    max_clicks: int = setting(50, "Newest clicks of a session that are read.", ge=1, le=500)


class VSknn(Counting[VSknnSettings]):
    Settings = VSknnSettings
    paper = "Ludewig and Jannach, UMUAI 2018"
    recipes = {"paper": {}}
    paper_departures = (
        "It reads a prefix's newest 50 clicks.",
        "The linear decay and an item's rarity stop at 0.",
    )

    def count(self, job: Job) -> Arrays:
        rarity = np.log(len(job.sessions) / np.maximum(job.sessions.counts(job.items), 1))
        # An item with more clicks than there are sessions would otherwise get negative votes.
        boosts = 1 + self.settings.idf * np.maximum(rarity, 0)
        return {**SessionIndex.of(job.sessions, job.items)._asdict(), "boosts": boosts}

    def scores(self, prefixes: Prefixes) -> SparseScores:
        settings = self.settings
        longest = min(int(prefixes.lengths.max()), settings.max_clicks)
        offsets, items, totals = votes(
            SessionIndex.restored(self.counted),
            prefixes,
            self._position_weights(longest),
            sample=settings.sample,
            neighbours=settings.neighbours,
            gap_weights=decay(settings.gap, settings.max_clicks),
        )
        return SparseScores(offsets, items, totals * self.counted["boosts"][items])

    def _position_weights(self, longest: int) -> Floats:
        """Row n - 1 holds the weight of each age in a prefix of n clicks."""
        lengths, ages = np.arange(1.0, longest + 1)[:, None], np.arange(longest)
        if self.settings.position == "log":
            return np.tile(1 / np.log10(ages + 1.7), (longest, 1))
        shares: Floats = 1 - ages / lengths
        return shares ** {"same": 0, "div": 1, "quadratic": 2}[self.settings.position]
