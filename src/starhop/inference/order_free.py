"""Makes any model read a basket as a set."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from starhop.arrays import Floats, Ints, offsets_of, spans
from starhop.inference.lists import NO_ITEM, Lists, Rules, offer, sort_heap
from starhop.inference.predictor import Predictor
from starhop.sessions import Prefixes
from starhop.support.jit import kernel

LINES_A_TURN, MOST_TURNS = 10, 4
DEPTH = 50
_EASE = 5
"""Place p, from 0, gives an item 1 / (p + this)."""


def rarest_last(prefixes: Prefixes, places: Ints) -> Prefixes:
    """A model heeds the last lines most, and a rare item says most. `places` ranks items by popularity."""
    own = prefixes.compact()
    keys = [np.where(own.clicks < len(places), places[np.minimum(own.clicks, len(places) - 1)], own.clicks)]
    keys = keys if own.events is None else [own.events, *keys]
    order = np.lexsort((*keys, np.repeat(np.arange(len(own)), own.lengths)))
    return own.of_clicks(order, own.starts, own.ends)


@dataclass(frozen=True)
class InTurns(Predictor):
    """A long basket is read several times, with other lines last, and the lists are fused by their places."""

    predictor: Predictor

    def top(self, prefixes: Prefixes, rules: Rules) -> Lists:
        return self.tops(prefixes, [rules])[0]

    def tops(self, prefixes: Prefixes, views: Sequence[Rules]) -> list[Lists]:
        turns = np.minimum(-(-prefixes.lengths // LINES_A_TURN), MOST_TURNS)
        if turns.max() == 1:
            return self.predictor.tops(prefixes, views)
        deeper = [replace(rules, k=max(rules.k, DEPTH)) for rules in views]
        fused = [Lists.empty(len(prefixes), rules.k) for rules in views]
        for lists, found in zip(fused, self.predictor.tops(_rotated(prefixes, turns), deeper), strict=True):
            _fuse(offsets_of(turns), *found, *lists)
        return fused


def _rotated(prefixes: Prefixes, turns: Ints) -> Prefixes:
    """Each prefix so many times, whole, with its lines moved on by an equal share each time."""
    starts, lengths = np.repeat(prefixes.starts, turns), np.repeat(prefixes.lengths, turns)
    shifts = spans(np.zeros_like(turns), turns) * lengths // np.repeat(turns, turns)
    at = np.repeat(starts, lengths) + spans(-shifts, lengths) % np.repeat(lengths, lengths)
    offsets = offsets_of(lengths)
    return prefixes.of_clicks(at, offsets[:-1], offsets[1:])


@kernel
def _fuse(offsets: Ints, found: Ints, found_scores: Floats, items: Ints, scores: Floats) -> None:
    """Reciprocal rank fusion. The first turn breaks ties."""
    k = items.shape[1]
    for row in range(len(items)):
        first, end = offsets[row], offsets[row + 1]
        if end - first == 1:
            items[row], scores[row] = found[first, :k], found_scores[first, :k]
            continue
        totals = {np.int32(NO_ITEM): 0.0}
        for turn in range(first, end):
            for place, item in enumerate(found[turn]):
                totals[item] = totals.get(item, 0.0) + (1 - 1e-6 * (turn - first)) / (place + _EASE)
        for item, total in totals.items():
            if item != NO_ITEM and total > scores[row, 0]:
                offer(items[row], scores[row], int(item), total)
        sort_heap(items[row], scores[row])
