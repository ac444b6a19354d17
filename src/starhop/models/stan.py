"""STAN: neighbour sessions, weighed by position in this session, by age, and by position in theirs."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from starhop.arrays import Floats, Ints
from starhop.inference.sparse import SparseScores
from starhop.models.base import Arrays, Job, setting
from starhop.models.counting import Counting
from starhop.models.kernels.neighbours import SessionIndex, best_places, collect, latest_items, sharing
from starhop.models.parts.decay import freshness
from starhop.sessions import Prefixes
from starhop.support.jit import kernel


@dataclass(frozen=True)
class StanSettings:
    neighbours: int = setting(1000, "The most similar sessions, which vote.", ge=1, le=10**9)
    sample: int = setting(5000, "The newest sessions with a shared item, which are compared.", ge=1, le=10**9)
    position_decay: float = setting(1.0, "Clicks over which a shared item's weight falls by e.", gt=0)
    days: float = setting(20.0, "Days over which a neighbour's weight falls by e. Needs times.", gt=0)
    distance_decay: float = setting(3.0, "Clicks from the anchor over which a vote falls by e.", gt=0)
    anchor: Literal["neighbour", "prefix"] = setting(
        "prefix", "The anchor is the shared item that is latest in the neighbour, or in the prefix."
    )
    max_clicks: int = setting(50, "Newest clicks of a session that are read.", ge=1, le=500)


class Stan(Counting[StanSettings]):
    Settings = StanSettings
    paper = "Garg, Gupta, Malhotra, Vig and Shroff, SIGIR 2019"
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
        self.notes = ["The data has no times, so neighbours are not weighed by age."] * (
            job.sessions.times is None
        )
        index = SessionIndex.of(job.sessions, job.items)
        factors = freshness(job.sessions, self.settings.days) / np.sqrt(np.bincount(index.postings))
        return {**index._asdict(), "factors": factors}

    def scores(self, prefixes: Prefixes) -> SparseScores:
        settings = self.settings
        return SparseScores(
            *_votes(
                *SessionIndex.restored(self.counted),
                self.counted["factors"],
                prefixes.clicks,
                np.maximum(prefixes.starts, prefixes.ends - settings.max_clicks),
                prefixes.ends,
                settings.sample,
                settings.neighbours,
                settings.position_decay,
                settings.distance_decay,
                settings.anchor == "prefix",
            )
        )


@kernel
def _votes(
    history: Ints,
    history_offsets: Ints,
    postings: Ints,
    posting_offsets: Ints,
    factors: Floats,
    clicks: Ints,
    starts: Ints,
    ends: Ints,
    sample: int,
    neighbours: int,
    position_decay: float,
    distance_decay: float,
    anchor_by_prefix: bool,
) -> tuple[Ints, Ints, Floats]:
    size = len(posting_offsets) - 1
    totals, touched = np.zeros(size), np.empty(size, np.int32)
    voter, held_by = np.zeros(size, np.int64), np.full(size, -1, np.int64)
    offsets = np.zeros(len(starts) + 1, np.int64)
    items: Ints = np.empty(0, np.int32)
    values: Floats = np.empty(0)
    turn = 0
    for row in range(len(starts)):
        own, ages = latest_items(clicks[starts[row] : ends[row]])
        held_by[own] = row
        weights = np.exp(-ages / position_decay)
        sessions, overlaps, firsts = sharing(postings, posting_offsets, own, weights, sample)
        similarities = overlaps * factors[sessions] / np.sqrt((weights**2).sum())
        count, first_turn = 0, turn
        for at in best_places(similarities, neighbours):
            session = history[history_offsets[sessions[at]] : history_offsets[sessions[at] + 1]]
            anchor = len(session) - 1
            while session[anchor] != own[firsts[at]] and (
                anchor_by_prefix or held_by[session[anchor]] != row
            ):
                anchor -= 1
            turn += 1
            for place in range(len(session) - 1, -1, -1):
                item = session[place]
                if voter[item] <= first_turn:
                    touched[count] = item
                    count += 1
                if voter[item] != turn:
                    voter[item] = turn
                    totals[item] += similarities[at] * np.exp(-abs(place - anchor) / distance_decay)
        items, values = collect(totals, touched[:count], items, values, offsets[row])
        offsets[row + 1] = offsets[row] + count
    return offsets, items[: offsets[-1]], values[: offsets[-1]]
