"""From a model's plain lists to those that a shop has asked for: reordered, capped and with pins."""

import math
from dataclasses import replace

import numpy as np

from starhop.arrays import Floats, Ints
from starhop.inference.arrangement import AS_RANKED, Arrangement
from starhop.inference.caps import Ask, capped
from starhop.inference.lists import NO_ITEM, Lists, Rules
from starhop.sessions import Prefixes
from starhop.support.jit import kernel

_DEPTH = 3
"""A model is asked for this many times k items."""
_FEWEST_REORDERED, MOST_REACHED = 60, 5000
_MOST_DIVERSIFIED = 600
_TWIN_FACTOR = 100
"""At full diversity, the place of an item just like one above it is multiplied by this."""
_NO_CODES: Ints = np.zeros((0, 3), np.int32)


def is_plain(rules: Rules, has_groups: bool) -> bool:
    """Whether the model's own list is the answer."""
    return rules.among is not None or (rules.arrangement is AS_RANKED and not has_groups)


def deepened(rules: Rules, items: int) -> Rules:
    """For the plain lists that arranged ones are picked from."""
    wanted, depth = rules.arrangement, _DEPTH * rules.k
    if wanted.factors or wanted.diversity:
        depth = max(depth, _FEWEST_REORDERED, math.ceil(min(wanted.reach * rules.k, MOST_REACHED)))
    return replace(rules, k=min(depth, items))


def arranged(
    first: Lists, ask: Ask, prefixes: Prefixes, rules: Rules, codes: Ints | None, items: int
) -> Lists:
    """`first` has the plain lists under the `deepened` rules."""
    wanted = rules.arrangement

    def ask_again(rows: slice, rules: Rules) -> Lists:
        return reordered(ask(rows, rules), wanted)

    lists = capped(
        reordered(first, wanted), ask_again, prefixes, rules, _NO_CODES if codes is None else codes, items
    )
    for row in range(len(prefixes) if wanted.pins else 0):
        own = () if rules.repeats else prefixes[row]
        _pin(lists.items[row], lists.scores[row], [pin for pin in wanted.pins if pin[1] not in own])
    return lists


def reordered(lists: Lists, wanted: Arrangement) -> Lists:
    """In place. Each place keeps its score."""
    for listed in lists.items if wanted.factors or wanted.diversity else ():
        items = listed[listed != NO_ITEM]
        factors = wanted.factors(items) if wanted.factors else np.ones(len(items))
        places = np.arange(1, len(items) + 1) / factors
        order = np.lexsort((-factors, places))
        if wanted.likeness and wanted.diversity:
            some = order[:_MOST_DIVERSIFIED]
            weight = wanted.diversity * math.log(_TWIN_FACTOR)
            some[:] = some[_marginal_order(np.log(places[some]), wanted.likeness(items[some]), weight)]
        listed[: len(items)] = items[order]
    return lists


@kernel
def _marginal_order(costs: Floats, likeness: Floats, weight: float) -> Ints:
    """Maximal marginal relevance: each step takes the lowest cost, counting the likest item taken before."""
    order, nearest = np.empty(len(costs), np.int64), np.zeros(len(costs))
    for place in range(len(costs)):
        best = order[place] = np.argmin(costs + weight * nearest)
        nearest = np.maximum(nearest, likeness[best])
        costs[best] = np.inf
    return order


def _pin(items: Ints, scores: Floats, pins: list[tuple[int, int]]) -> None:
    """A pinned item has the score of the one that it displaces. In a shorter list it comes last."""
    for place, item in pins:
        size = int((items != NO_ITEM).sum())
        at = min(place, size)
        items[at + 1 :], scores[at + 1 :] = items[at:-1].copy(), scores[at:-1].copy()
        items[at] = item
        if at == size:
            scores[at] = scores[at - 1] if at else 0
