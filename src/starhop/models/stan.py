"""STAN: neighbour sessions, weighed by position in this session, by age, and by position in theirs."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from starhop.arrays import Floats
from starhop.inference.sparse import SparseScores
from starhop.models.base import Arrays, Job, setting
from starhop.models.counting import Counting
from starhop.models.kernels.neighbours import SessionIndex
from starhop.models.kernels.votes import votes
from starhop.models.parts.decay import freshness
from starhop.models.search_ranges import WithinFactor
from starhop.sessions import Prefixes


@dataclass(frozen=True)
class StanSettings:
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
    position_decay: float = setting(
        1.0, "Clicks over which a shared item's weight falls by e.", gt=0, search=WithinFactor(8)
    )
    days: float = setting(
        20.0, "Days over which a neighbour's weight falls by e. Needs times.", gt=0, search=WithinFactor(8)
    )
    distance_decay: float = setting(
        3.0, "Clicks from the anchor over which a vote falls by e.", gt=0, search=WithinFactor(8)
    )
    anchor: Literal["neighbour", "prefix"] = setting(
        "prefix", "The anchor is the shared item that is latest in the neighbour, or in the prefix."
    )
    max_clicks: int = setting(50, "Newest clicks of a session that are read.", ge=1, le=500)


class Stan(Counting[StanSettings]):
    Settings = StanSettings
    paper = "Garg, Gupta, Malhotra, Vig and Shroff, SIGIR 2019"
    paper_departures = (
        "It follows session-rec's code and its settings for Yoochoose.",
        "It reads a prefix's newest 50 clicks.",
    )
    recipes = {
        "paper": {
            "sample": 5000,
            "position_decay": 1.0,
            "days": 10.0,
            "distance_decay": 1.0,
            "anchor": "neighbour",
        }
    }

    def count(self, job: Job) -> Arrays:
        self.notes = []
        if job.sessions.times is None:
            self.notes.append("The data has no times, so neighbours are not weighed by age.")
        index = SessionIndex.of(job.sessions, job.items)
        factors = freshness(job.sessions, self.settings.days) / np.sqrt(np.bincount(index.postings))
        return {**index._asdict(), "factors": factors}

    def scores(self, prefixes: Prefixes) -> SparseScores:
        settings = self.settings
        return votes(
            SessionIndex.restored(self.counted),
            prefixes,
            self._position_weights,
            sample=settings.sample,
            neighbours=settings.neighbours,
            session_weights=self.counted["factors"],
            distance_decay=settings.distance_decay,
            anchor_by_prefix=settings.anchor == "prefix",
        )

    @cached_property
    def _position_weights(self) -> Floats:
        """The same for a prefix of any length. `np.exp` would round differently on different processors."""
        longest = self.settings.max_clicks
        by_age = [math.exp(-age / self.settings.position_decay) for age in range(longest)]
        return np.tile(by_age, (longest, 1))
