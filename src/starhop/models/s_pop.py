"""S-POP: the session's most clicked items, then the shop's."""

from dataclasses import dataclass

import numpy as np

from starhop.arrays import offsets_of, spans
from starhop.inference.sparse import SparseScores
from starhop.models.base import Arrays, Job
from starhop.models.counting import Counting
from starhop.sessions import Prefixes


@dataclass(frozen=True)
class SPopSettings:
    pass


class SPop(Counting[SPopSettings]):
    """Sorts by the pair (clicks in the session, clicks in training), which needs no cut at 100 items."""

    Settings = SPopSettings
    paper = "Hidasi, Karatzoglou, Baltrunas and Tikk, ICLR 2016"
    recipes = {"paper": {}}
    paper_departures = ("All items are ordered by their clicks, with no cut at 100.",)

    def count(self, job: Job) -> Arrays:
        return {}

    def scores(self, prefixes: Prefixes) -> SparseScores:
        size = len(self.counted["support"])
        owners = np.repeat(np.arange(len(prefixes)), prefixes.lengths)
        clicks = prefixes.clicks[spans(prefixes.starts, prefixes.lengths)]
        pairs, counts = np.unique(owners * size + clicks, return_counts=True)
        offsets = offsets_of(np.bincount(pairs // size, minlength=len(prefixes)))
        return SparseScores(offsets, (pairs % size).astype(np.int32), counts.astype(np.float64))
