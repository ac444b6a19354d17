"""Lets any model take and list items that have no clicks yet, through the trained items most like them.

As a click, a cold item is read as the nearest of those. To be listed, it borrows from them: each place in the
model's list, and each click of the session, stands for a chance, and a cold item's chance is a weighted mean
of those of the items like it. Going by places, and not scores, works on every model's scale.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from starhop.arrays import Floats, Ints, Mask, offsets_of
from starhop.catalogue.catalogue import Catalogue
from starhop.catalogue.neighbours import NearestItems
from starhop.inference.lists import NO_ITEM, Lists, Rules, may_list, offer, open_items, sort_heap
from starhop.inference.predictor import Predictor
from starhop.sessions import Prefixes
from starhop.support.jit import inline, kernel

DEPTH = 50
"""The places of the model's list that lend."""
SHARPNESS = 2
"""Weights go with this power of the cosine. A cold item's weights sum to its nearest item's cosine."""
MOST_LENT = 1.0
"""By one item to all cold items together, so that thousands of them cannot flood a list."""
CLICK_PLACE = 5.0
"""The place that the newest click counts as. Each older click counts one lower."""
_EASE = 3.0
"""Place p, from 0, stands for the chance 1 / (p + this)."""
_LONGEST_INDEXED = 1500
"""For a longer list, every cold item is scored."""


class _Loans(NamedTuple):
    """Trained item `i` lends to `borrowers[offsets[i]:offsets[i + 1]]`, by falling `totals`."""

    nearest: NearestItems
    cuts: Floats
    """What each trained item's loans are divided by, to keep within `MOST_LENT`."""
    totals: Floats
    """Of each cold item's weights. Its chance is at most this times that of the first place."""
    offsets: Ints
    borrowers: Ints


class ColdStart(Predictor):
    """Cold items' rows follow the trained items'. Those that are like no trained item cannot be clicks."""

    def __init__(self, predictor: Predictor, catalogue: Catalogue) -> None:
        self._predictor, self._trained, self._stand_ins = predictor, catalogue.trained, catalogue.stand_ins
        self._nearest = catalogue.nearest

    @cached_property
    def _loans(self) -> _Loans:
        cuts, totals = _cuts_and_totals(self._nearest, self._trained)
        strong = np.flatnonzero(totals >= _least_total(_LONGEST_INDEXED))
        borrowers = _borrowers(self._nearest.items, strong[np.argsort(-totals[strong])], self._trained)
        return _Loans(self._nearest, cuts, totals, *borrowers)

    @property
    def suits_threads(self) -> bool:
        return self._predictor.suits_threads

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
            _merge(self._loans, *session, rules.mask, *found, *lists)
        return merged


@kernel
def _merge(
    loans: _Loans,
    clicks: Ints,
    read: Ints,
    offsets: Ints,
    repeats: bool,
    blocked: Mask,
    found: Ints,
    found_scores: Floats,
    items: Ints,
    scores: Floats,
) -> None:
    trained, k = len(loans.cuts), items.shape[1]
    chances = np.zeros(trained)
    for row in range(len(items)):
        own = clicks[offsets[row] : offsets[row + 1]]
        struck = own[: 0 if repeats else len(own)]
        kept = np.array([may_list(item, struck, blocked) for item in found[row]])
        listed, levels = found[row][kept], found_scores[row][kept]
        lenders = np.concatenate((listed[:DEPTH], read[offsets[row] : offsets[row + 1]][::-1][:DEPTH]))
        for at, item in enumerate(lenders):
            age = at - len(listed[:DEPTH])
            chances[item] = chances[item] or 1 / ((at if age < 0 else CLICK_PLACE + age) + _EASE)
        is_indexed = k <= min(len(listed), _LONGEST_INDEXED)
        best, shares = np.full(k, NO_ITEM, np.int32), np.full(k, -1.0)
        for cold in (
            _strong(loans, lenders, chances, k)
            if is_indexed
            else open_items(len(loans.totals), blocked[trained:])
        ):
            chance = _chance(loans.nearest, loans.cuts, cold, chances)
            if chance > shares[0] and may_list(trained + cold, struck, blocked):
                offer(best, shares, trained + cold, chance)
        sort_heap(best, shares)
        _interleave(listed, levels, best[best != NO_ITEM], 1 / shares - _EASE, items[row], scores[row])
        chances[lenders] = 0


@inline
def _weight(cosines: Floats, cold: int, place: int) -> float:
    total = 1e-30
    for cosine in cosines[cold]:
        total += float(cosine) ** SHARPNESS
    return float(float(cosines[cold, place]) ** SHARPNESS * (cosines[cold, 0] / total))


@inline
def _chance(nearest: NearestItems, cuts: Floats, cold: int, chances: Floats) -> float:
    total = 0.0
    for place in range(nearest.items.shape[1]):
        lender = nearest.items[cold, place]
        if lender != NO_ITEM and chances[lender]:
            total += _weight(nearest.cosines, cold, place) / cuts[lender] * chances[lender]
    return total


@kernel
def _cuts_and_totals(nearest: NearestItems, trained: int) -> tuple[Floats, Floats]:
    lent, ones = np.zeros(trained + 1), np.ones(trained)
    for cold in range(len(nearest.items)):
        for place, lender in enumerate(nearest.items[cold]):
            lent[lender] += _weight(nearest.cosines, cold, place)
    cuts = np.maximum(lent[:-1] / MOST_LENT, 1)
    return cuts, np.array(
        [np.float32(_chance(nearest, cuts, cold, ones)) for cold in range(len(nearest.items))]
    )


@kernel
def _borrowers(lenders: Ints, order: Ints, trained: int) -> tuple[Ints, Ints]:
    offsets = np.zeros(trained + 2, np.int64)
    for cold in order:
        for lender in lenders[cold]:
            offsets[lender + 2] += lender != NO_ITEM
    offsets = np.cumsum(offsets)
    borrowers = np.empty(offsets[-1], np.int32)
    for cold in order:
        for lender in lenders[cold]:
            if lender != NO_ITEM:
                borrowers[offsets[lender + 1]] = cold
                offsets[lender + 1] += 1
    return offsets[:-1], borrowers


@kernel
def _least_total(k: int) -> float:
    """With less, a cold item cannot earn a place among k trained ones. It leaves a margin for rounding."""
    return _EASE / (k + _EASE)


@kernel
def _strong(loans: _Loans, lenders: Ints, chances: Floats, k: int) -> Ints:
    """The cold items that may earn a place among k trained ones, in order."""
    found, least = [np.int32(0) for _ in range(0)], _least_total(k)
    for lender in lenders:
        for cold in loans.borrowers[loans.offsets[lender] : loans.offsets[lender + 1]]:
            if loans.totals[cold] < least:
                break
            if _chance(loans.nearest, loans.cuts, cold, chances) >= least / _EASE:
                found.append(cold)
    return np.unique(np.array(found))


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
