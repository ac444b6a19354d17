"""Ranked lists, the rules that they obey, and how scores become lists."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from starhop.arrays import Floats, Ints, Mask, filled
from starhop.inference.arrangement import AS_RANKED, Arrangement
from starhop.sessions import Prefixes
from starhop.support.jit import inline, kernel
from starhop.support.selection import above

NO_ITEM = -1
_NOTHING_BLOCKED = np.zeros(0, np.bool_)


@dataclass(frozen=True)
class Rules:
    """What a list may hold."""

    k: int
    repeats: bool = False
    """Whether the prefix's own items may be listed."""
    blocked: Mask | None = None
    """For each item, whether it must be left out."""
    among: Ints | None = None
    """All the items that are not blocked, where each of them must go through every stage of the model."""
    arrangement: Arrangement = AS_RANKED
    """Applied by the list builder, after the model."""

    @property
    def mask(self) -> Mask:
        """`blocked` as compiled loops take it: empty when nothing is."""
        return _NOTHING_BLOCKED if self.blocked is None else self.blocked

    def struck(self, prefixes: Prefixes) -> tuple[Ints, Ints, Ints]:
        """The clicks, starts and ends of what each prefix takes off its own list."""
        return prefixes.clicks, prefixes.starts, prefixes.starts if self.repeats else prefixes.ends


class Lists(NamedTuple):
    """One row a prefix, best first. A row ends in `NO_ITEM` when fewer than k items are allowed."""

    items: Ints
    scores: Floats

    @classmethod
    def empty(cls, rows: int, k: int) -> "Lists":
        return cls(filled((rows, k), NO_ITEM, np.int32), filled((rows, k), -np.inf))

    @property
    def are_full(self) -> bool:
        return NO_ITEM not in self.items[:, -1].tolist()

    @classmethod
    def joined(cls, parts: Sequence["Lists"]) -> "Lists":
        if len(parts) == 1:
            return parts[0]
        return cls(
            np.concatenate([part.items for part in parts]), np.concatenate([part.scores for part in parts])
        )


@inline
def may_list(item: int, struck: Ints, blocked: Mask) -> bool:
    """The one check of every loop that builds a list. Rows beyond `blocked` are not blocked."""
    if item == NO_ITEM or (item < len(blocked) and blocked[item]):
        return False
    found = False
    for own in struck:
        found |= own == item
    return not found


@kernel
def open_items(count: int, blocked: Mask) -> Ints:
    """Those of so many that are not blocked."""
    is_open = np.ones(count, np.uint8)
    for item in range(min(count, len(blocked))):
        is_open[item] = not blocked[item]
    return above(is_open, 0)


def top_of_scores(scores: Floats, prefixes: Prefixes, rules: Rules) -> Lists:
    """Lists from one score for every prefix and item."""
    lists = Lists.empty(len(prefixes), rules.k)
    _top_of_rows(scores, *rules.struck(prefixes), rules.mask, *lists)
    return lists


@inline
def offer(items: Ints, scores: Floats, item: int, score: float) -> None:
    """Put an item in place of the worst one of a heap whose root is the worst. Lower rows win ties."""
    at, size = 0, len(items)
    while 2 * at + 1 < size:
        child = 2 * at + 1
        other = child + 1
        if other < size and _worse(scores[other], items[other], scores[child], items[child]):
            child = other
        if not _worse(scores[child], items[child], score, item):
            break
        items[at], scores[at] = items[child], scores[child]
        at = child
    items[at], scores[at] = item, score


@inline
def _worse(score: float, item: int, other_score: float, other_item: int) -> bool:
    return score < other_score or (score == other_score and item > other_item)


@kernel
def sort_heap(items: Ints, scores: Floats) -> None:
    """Turn a heap filled by `offer` into a list, best first."""
    for last in range(len(items) - 1, 0, -1):
        item, score = items[last], scores[last]
        items[last], scores[last] = items[0], scores[0]
        offer(items[:last], scores[:last], item, score)


@inline
def any_above(values: Floats, first: int, floor: Any) -> bool:
    """For the 64 values from `first` on, in a few vector instructions. Most blocks hold none."""
    if first + 64 > len(values):
        return True
    count = np.int32(0)
    for at in range(64):
        count = np.int32(count + (values[np.uint64(first + at)] > floor))
    return bool(count > 0)


@kernel
def top_of_row(scores: Floats, struck: Ints, blocked: Mask, items: Ints, best: Floats) -> None:
    """Fill an empty list with the highest scores of the items that are neither struck nor blocked."""
    for first in range(0, len(scores), 64):
        if any_above(scores, first, scores.dtype.type(best[0])):
            for item in range(first, min(first + 64, len(scores))):
                if scores[item] > best[0] and may_list(item, struck, blocked):
                    offer(items, best, item, scores[item])
    sort_heap(items, best)


@kernel
def _top_of_rows(
    scores: Floats, clicks: Ints, starts: Ints, ends: Ints, blocked: Mask, items: Ints, best: Floats
) -> None:
    for row in range(len(scores)):
        top_of_row(scores[row], clicks[starts[row] : ends[row]], blocked, items[row], best[row])


def allowed(items: Ints, prefixes: Prefixes, rules: Rules) -> Mask:
    """Which of the items may be listed, with one row of them a prefix."""
    return _allowed(items, *rules.struck(prefixes), rules.mask)


@kernel
def _allowed(items: Ints, clicks: Ints, starts: Ints, ends: Ints, blocked: Mask) -> Mask:
    found = np.empty(items.shape, np.bool_)
    for row in range(len(items)):
        struck = clicks[starts[row] : ends[row]]
        for at in range(items.shape[1]):
            found[row, at] = may_list(items[row, at], struck, blocked)
    return found


def best_candidates(items: Ints, scores: Floats, prefixes: Prefixes, rules: Rules) -> Lists:
    """Lists from distinct candidates, with one row of them a prefix. The earlier one wins a tie."""
    lists = Lists.empty(len(prefixes), rules.k)
    _best_candidates(items, scores, *rules.struck(prefixes), rules.mask, *lists)
    return lists


@kernel
def _best_candidates(
    items: Ints,
    scores: Floats,
    clicks: Ints,
    starts: Ints,
    ends: Ints,
    blocked: Mask,
    listed: Ints,
    best: Floats,
) -> None:
    for row in range(len(items)):
        struck, places, levels = clicks[starts[row] : ends[row]], listed[row], best[row]
        for at in range(items.shape[1]):
            if scores[row, at] > levels[0] and may_list(items[row, at], struck, blocked):
                offer(places, levels, at, scores[row, at])
        sort_heap(places, levels)
        for at, place in enumerate(places):
            if place != NO_ITEM:
                places[at] = items[row, place]


def fill(lists: Lists, more: Lists) -> None:
    """Continue short lists with the items of other lists, scored below all that came before."""
    _fill(*lists, *more)


@kernel
def _fill(items: Ints, scores: Floats, more: Ints, more_scores: Floats) -> None:
    for row in range(len(items)):
        count = first = np.count_nonzero(items[row] != NO_ITEM)
        listed, drop = np.sort(items[row, :count]), 0.0
        for at, item in enumerate(more[row]):
            if count == items.shape[1]:
                break
            place = np.searchsorted(listed, item)
            if item == NO_ITEM or (place < first and listed[place] == item):
                continue
            if count == first and first:
                drop = max(more_scores[row, at] - scores[row, first - 1] + 1, 0)
            items[row, count], scores[row, count] = item, more_scores[row, at] - drop
            count += 1
