"""Lists from models that score only a few items, completed with popular ones."""

from typing import NamedTuple

import numpy as np

from starhop.arrays import Floats, Ints, Mask
from starhop.inference.lists import NO_ITEM, Lists, Rules, may_list, offer, sort_heap
from starhop.inference.predictor import Explained, Predictor, Reason
from starhop.sessions import Prefixes
from starhop.support.jit import kernel

POPULAR_LATELY = Reason("popularity", "Popular lately.")


class SparseScores(NamedTuple):
    """Prefix `p` scores the distinct `items[offsets[p]:offsets[p + 1]]`. Only positive values count."""

    offsets: Ints
    items: Ints
    values: Floats


class Popularity(Predictor):
    """Items from the most to the least popular. That order breaks ties without looking at any target."""

    def __init__(self, weights: Floats | Ints) -> None:
        self.weights = weights.astype(np.float64)
        self.order = np.argsort(-self.weights, kind="stable").astype(np.int32)
        self.places = np.empty_like(self.order)
        self.places[self.order] = np.arange(len(self.order))

    def top(self, prefixes: Prefixes, rules: Rules) -> Lists:
        """The most popular items that the rules allow."""
        nothing = SparseScores(np.zeros(len(prefixes) + 1, np.int64), np.zeros(0, np.int32), np.zeros(0))
        return self.complete(nothing, prefixes, rules)

    def reasons(self, asked: Explained) -> list[list[Reason]]:
        return [[POPULAR_LATELY] for _ in asked.listed]

    def complete(self, scores: SparseScores, prefixes: Prefixes, rules: Rules) -> Lists:
        """The scored items, then popular ones with scores below 0. No two scores of a list are equal."""
        lists = Lists.empty(len(prefixes), rules.k)
        _complete(*scores, *rules.struck(prefixes), rules.mask, self.weights, self.order, self.places, *lists)
        return lists


@kernel
def _complete(
    offsets: Ints,
    items: Ints,
    values: Floats,
    clicks: Ints,
    starts: Ints,
    ends: Ints,
    blocked: Mask,
    weights: Floats,
    order: Ints,
    places: Ints,
    listed: Ints,
    scores: Floats,
) -> None:
    used_by = np.zeros(len(order) if len(items) else 0, np.int32)
    for row in range(len(starts)):
        best, best_scores, mark = listed[row], scores[row], row + 1
        struck = clicks[starts[row] : ends[row]]
        for at in range(offsets[row], offsets[row + 1]):
            item, value = items[at], values[at]
            if value <= 0 or used_by[item] == mark:
                continue
            used_by[item] = mark
            ahead = value > best_scores[0] or (value == best_scores[0] and places[item] < best[0])
            if ahead and may_list(item, struck, blocked):
                offer(best, best_scores, places[item], value)
        sort_heap(best, best_scores)

        place = 0
        for at in range(len(best)):
            if best[at] == NO_ITEM:
                while place < len(order) and (
                    (len(items) > 0 and used_by[order[place]] == mark)
                    or not may_list(order[place], struck, blocked)
                ):
                    place += 1
                if place == len(order):
                    break
                best[at], best_scores[at] = place, -1 / (1 + weights[order[place]])
                place += 1
            best[at] = order[best[at]]
            if at and best_scores[at] >= best_scores[at - 1]:
                best_scores[at] = np.nextafter(best_scores[at - 1], -np.inf)
