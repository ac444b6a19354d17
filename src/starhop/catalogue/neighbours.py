"""Finds the trained items whose vectors of terms are nearest to that of an item with no clicks."""

from typing import NamedTuple

import numpy as np

from starhop.arrays import Floats, Ints, offsets_of
from starhop.inference.lists import NO_ITEM, offer, sort_heap
from starhop.items import Attributes
from starhop.support.jit import kernel

MOST_LIKE = 8
_HOLDERS_READ = 1000
"""For each term, the most clicked items that have it. So the work does not grow with a category's size."""


class NearestItems(NamedTuple):
    """One row for each item with no clicks, nearest first, filled up with `NO_ITEM`."""

    items: Ints
    cosines: Floats


def find_nearest(attributes: Attributes, clicks: Ints) -> NearestItems:
    """The items that `clicks` counts come first in `attributes`. Ties go to the more clicked."""
    trained, end = len(clicks), attributes.offsets[len(clicks)]
    order = np.argsort(-clicks, kind="stable")
    places = np.repeat(np.argsort(order), np.diff(attributes.offsets[: trained + 1]))
    by_term = np.lexsort((places, attributes.terms[:end]))
    offsets = offsets_of(np.bincount(attributes.terms[:end], minlength=attributes.terms.max(initial=0) + 1))
    shape = len(attributes.prices) - trained, MOST_LIKE
    found, cosines = np.full(shape, NO_ITEM, np.int32), np.zeros(shape)
    _nearest(attributes, offsets, places[by_term], attributes.weights[by_term], found, cosines)
    return NearestItems(np.append(order, NO_ITEM).astype(np.int32)[found], cosines.astype(np.float32))


@kernel
def _nearest(
    attributes: Attributes, offsets: Ints, holders: Ints, weights: Floats, found: Ints, cosines: Floats
) -> None:
    trained = len(attributes.prices) - len(found)
    totals, touched = np.zeros(trained), np.empty(trained, np.int64)
    for row in range(len(found)):
        count = 0
        for own in range(attributes.offsets[trained + row], attributes.offsets[trained + row + 1]):
            term = attributes.terms[own]
            for at in range(offsets[term], min(offsets[term + 1], offsets[term] + _HOLDERS_READ)):
                if not totals[holders[at]]:
                    touched[count] = holders[at]
                    count += 1
                totals[holders[at]] += weights[at] * attributes.weights[own]
        for item in touched[:count]:
            if totals[item] > cosines[row, 0] or (totals[item] == cosines[row, 0] and item < found[row, 0]):
                offer(found[row], cosines[row], item, totals[item])
            totals[item] = 0
        sort_heap(found[row], cosines[row])
