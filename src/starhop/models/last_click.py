"""The base of the models that keep, for each item, a short list of items to follow it."""

import numpy as np

from starhop.arrays import Floats, Ints
from starhop.inference.lists import NO_ITEM, offer
from starhop.inference.sparse import SparseScores
from starhop.models.base import SettingsType
from starhop.models.counting import Counting
from starhop.sessions import Prefixes
from starhop.support.jit import kernel


class LastClick(Counting[SettingsType]):
    """`count` returns `followers` and `strengths`, with one row an item. Unused places have strength 0."""

    def scores(self, prefixes: Prefixes) -> SparseScores:
        last = prefixes.clicks[prefixes.ends - 1]
        followers, strengths = self.counted["followers"][last], self.counted["strengths"][last]
        return SparseScores(
            np.arange(len(last) + 1) * followers.shape[1], followers.ravel(), strengths.ravel()
        )


def empty_table(items: int, keep: int) -> tuple[Ints, Floats]:
    shape = items, min(keep, items)
    return np.full(shape, NO_ITEM, np.int32), np.zeros(shape)


@kernel
def keep_strongest(totals: Floats, touched: Ints, followers: Ints, strengths: Floats) -> None:
    """Fill one row of the table from the touched totals, and zero those."""
    for item in touched:
        if totals[item] > strengths[0]:
            offer(followers, strengths, item, totals[item])
        totals[item] = 0
