"""Lets any model take and list items that have no clicks yet, through the trained items most like them.

As a click, a cold item is read as the nearest of those. To be listed, it borrows from them: each place in the
model's list, and each click of the session, stands for a chance, and a cold item's chance is a weighted mean
of those of the items like it. Going by places, and not scores, works on every model's scale.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from starhop.arrays import Floats, Ints, Mask, offsets_of
from starhop.catalogue.catalogue import Catalogue
from starhop.inference.lists import NO_ITEM, Lists, Rules, may_list
from starhop.inference.predictor import Predictor
from starhop.sessions import Prefixes
from starhop.support.jit import kernel

DEPTH = 50
"""The places of the model's list that lend."""
SHARPNESS = 2.0
"""Weights go with this power of the cosine. A cold item's weights sum to its nearest item's cosine."""
MOST_LENT = 1.0
"""By one item to all cold items together, so that thousands of them cannot flood a list."""
CLICK_PLACE = 5.0
"""The place that the newest click counts as. Each older click counts one lower."""
_EASE = 3.0
"""Place p, from 0, stands for the chance 1 / (p + this)."""


class _Loans(NamedTuple):
    """Trained item `i` lends to the cold items `borrowers[offsets[i]:offsets[i + 1]]`."""

    offsets: Ints
    borrowers: Ints
    weights: Floats


class ColdStart(Predictor):
    """Cold items' rows follow the trained items'. Those that are like no trained item cannot be clicks."""

    def __init__(self, predictor: Predictor, catalogue: Catalogue) -> None:
        trained, nearest = catalogue.trained, catalogue.nearest
        self._predictor, self._trained, self._stand_ins = predictor, trained, catalogue.stand_ins
        weights = nearest.cosines.astype(np.float64) ** SHARPNESS
        weights *= nearest.cosines[:, :1] / np.maximum(weights.sum(1, keepdims=True), 1e-30)
        borrowers, places = np.nonzero(nearest.items != NO_ITEM)
        lenders, weights = nearest.items[borrowers, places], weights[borrowers, places]
        weights /= np.maximum(np.bincount(lenders, weights) / MOST_LENT, 1)[lenders]
        order = np.argsort(lenders, kind="stable")
        offsets = offsets_of(np.bincount(lenders, minlength=trained))
        self._loans = _Loans(offsets, trained + borrowers[order], weights[order])

    def top(self, prefixes: Prefixes, rules: Rules) -> Lists:
        return self.tops(prefixes, [rules])[0]

    def tops(self, prefixes: Prefixes, views: Sequence[Rules]) -> list[Lists]:
        own = prefixes.compact()
        read = replace(own, clicks=self._stand_ins[own.clicks])
        # A stand-in is not in the session, and may be listed. So the session is taken off the list here.
        longest, trained = int(own.lengths.max()), self._trained
        deeper = [
            Rules(
                min(max(one.k, DEPTH) + longest, trained),
                True,
                None if one.blocked is None else one.blocked[:trained],
                None if one.among is None else one.among[one.among < trained],
            )
            for one in views
        ]
        merged = [Lists.empty(len(prefixes), rules.k) for rules in views]
        for lists, rules, found in zip(merged, views, self._predictor.tops(read, deeper), strict=True):
            session = own.clicks, read.clicks, offsets_of(own.lengths), rules.repeats
            _merge(self._loans, *session, rules.mask, len(self._stand_ins), *found, *lists)
        return merged


@kernel
def _merge(
    loans: _Loans,
    clicks: Ints,
    read: Ints,
    offsets: Ints,
    repeats: bool,
    blocked: Mask,
    size: int,
    found: Ints,
    found_scores: Floats,
    items: Ints,
    scores: Floats,
) -> None:
    trained = len(loans.offsets) - 1
    chances = np.zeros(size - trained)
    for row in range(len(items)):
        own = clicks[offsets[row] : offsets[row + 1]]
        struck = own[: 0 if repeats else len(own)]
        kept = np.array([may_list(item, struck, blocked) for item in found[row]])
        listed, levels = found[row][kept], found_scores[row][kept]
        for place, item in enumerate(listed[:DEPTH]):
            _lend(loans, item, 1 / (place + _EASE), chances)
        newest_first = read[offsets[row] : offsets[row + 1]][::-1][:DEPTH]
        for age, item in enumerate(newest_first):
            if not ((newest_first[:age] == item).any() or (listed[:DEPTH] == item).any()):
                _lend(loans, item, 1 / (CLICK_PLACE + age + _EASE), chances)
        ranked = _listable(np.flatnonzero(chances), trained, struck, blocked)
        ranked = ranked[np.argsort(-chances[ranked], kind="mergesort")]
        if len(listed) + len(ranked) < items.shape[1]:
            ranked = np.concatenate(
                (ranked, _listable(np.flatnonzero(chances == 0), trained, struck, blocked))
            )
        _interleave(listed, levels, trained + ranked, 1 / chances[ranked] - _EASE, items[row], scores[row])
        chances[:] = 0


@kernel
def _listable(cold_items: Ints, trained: int, struck: Ints, blocked: Mask) -> Ints:
    kept = np.empty(len(cold_items), np.bool_)
    for at, item in enumerate(cold_items):
        kept[at] = may_list(trained + item, struck, blocked)
    return cold_items[kept]


@kernel
def _lend(loans: _Loans, item: int, chance: float, chances: Floats) -> None:
    for at in range(loans.offsets[item], loans.offsets[item + 1]):
        chances[loans.borrowers[at] - len(loans.offsets) + 1] += loans.weights[at] * chance


@kernel
def _interleave(
    listed: Ints, levels: Floats, cold_items: Ints, places: Floats, items: Ints, scores: Floats
) -> None:
    """A cold item follows the item whose place it has earned, with a score just below the one before it."""
    old = new = 0
    for at in range(min(len(items), len(listed) + len(cold_items))):
        if new == len(cold_items) or (old < len(listed) and old <= max(places[new], 0)):
            items[at], scores[at] = listed[old], levels[old]
            old += 1
        else:
            above = scores[at - 1] if at else 1.0
            below = levels[old] if old < len(listed) else above - 100
            items[at], scores[at] = cold_items[new], above - (above - below) / 100
            new += 1
