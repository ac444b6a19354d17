"""Finds the trained items whose vectors of terms are nearest to that of an item with no clicks."""

from typing import NamedTuple

import numpy as np

from starhop.arrays import Floats, Ints, Mask, slices
from starhop.catalogue.attributes import Postings
from starhop.inference.lists import NO_ITEM, offer, sort_heap
from starhop.items import Attributes
from starhop.support.jit import kernel
from starhop.support.threaded import threaded_map

MOST_LIKE = 8
_ROWS_AT_ONCE = 8192
_HOLDERS_READ = 1000
"""For each term, the most clicked items that have it. So the work does not grow with a category's size."""


class NearestItems(NamedTuple):
    """One row for each item with no clicks, nearest first, filled up with `NO_ITEM`."""

    items: Ints
    cosines: Floats

    def take(self, rows: Ints) -> "NearestItems":
        return NearestItems(self.items.take(rows, 0), self.cosines.take(rows, 0))


def find_nearest(
    trained: Attributes,
    clicks: Ints,
    searched: Mask,
    others: Attributes,
    rows: Ints,
    start: NearestItems | None,
    threads: int,
) -> NearestItems:
    """For these rows of `others`: the nearest of the `searched` items and of those in `start`.

    Ties go to the more clicked.
    """
    order = np.append(np.argsort(-clicks, kind="stable"), NO_ITEM).astype(np.int32)
    places = np.append(np.argsort(order[:-1]), NO_ITEM).astype(np.int32)
    postings = Postings.of(trained, order[:-1][searched[order[:-1]]], others.terms.max(initial=0) + 1)
    shape = len(rows), MOST_LIKE
    found = np.full(shape, NO_ITEM, np.int32) if start is None else places[start.items]
    cosines = np.zeros(shape) if start is None else start.cosines.astype(np.float64)
    postings = postings._replace(holders=places[postings.holders])

    def search(part: slice) -> None:
        _nearest(others, rows[part], postings, len(clicks), found[part], cosines[part])

    list(threaded_map(search, slices(len(rows), _ROWS_AT_ONCE), threads))
    return NearestItems(order[found], cosines.astype(np.float32))


@kernel
def _nearest(
    attributes: Attributes, rows: Ints, postings: Postings, trained: int, found: Ints, cosines: Floats
) -> None:
    (offsets, holders, weights), totals, touched = (
        postings,
        np.zeros(trained),
        np.empty(trained + 1, np.int64),
    )
    for row in range(len(found)):
        count = 0
        for own in range(attributes.offsets[rows[row]], attributes.offsets[rows[row] + 1]):
            term, weight = attributes.terms[own], attributes.weights[own]
            for at in range(offsets[term], min(offsets[term + 1], offsets[term] + _HOLDERS_READ)):
                touched[count] = holder = holders[at]
                count += not totals[holder]
                totals[holder] += weights[at] * weight
        if count:  # Worst first, a list is a heap.
            best, levels = found[row, ::-1].copy(), cosines[row, ::-1].copy()
            for item in touched[:count]:
                cosine = np.float32(totals[item])  # As stored, so that `start` ties as it did.
                if cosine > levels[0] or (cosine == levels[0] and item < best[0]):
                    offer(best, levels, item, float(cosine))
                totals[item] = 0
            sort_heap(best, levels)
            for at in range(MOST_LIKE):
                found[row, at], cosines[row, at] = best[at], levels[at]
