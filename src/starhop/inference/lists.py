"""Ranked lists, the rules that they obey, and how scores become lists."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from starhop.arrays import Floats, Ints, Mask
from starhop.sessions import Prefixes
from starhop.support.jit import inline, kernel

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
    max_per_category: int | None = None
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
        return cls(np.full((rows, k), NO_ITEM, np.int32), np.full((rows, k), -np.inf))

    @classmethod
    def joined(cls, parts: Sequence["Lists"]) -> "Lists":
        return cls(
            np.concatenate([part.items for part in parts]), np.concatenate([part.scores for part in parts])
        )


class Predictor(Protocol):
    def top(self, prefixes: Prefixes, rules: Rules) -> Lists:
        """The best items after each prefix. There is at least one prefix, each of one or more known items."""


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
    before = scores[struck]
    for item in struck:
        scores[item] = -np.inf
    for first in range(0, len(scores), 64):
        if any_above(scores, first, scores.dtype.type(best[0])):
            for item in range(first, min(first + 64, len(scores))):
                if scores[item] > best[0] and not (len(blocked) and blocked[item]):
                    offer(items, best, item, scores[item])
    sort_heap(items, best)
    for at, item in enumerate(struck):
        scores[item] = before[at]


@kernel
def _top_of_rows(
    scores: Floats, clicks: Ints, starts: Ints, ends: Ints, blocked: Mask, items: Ints, best: Floats
) -> None:
    for row in range(len(scores)):
        top_of_row(scores[row], clicks[starts[row] : ends[row]], blocked, items[row], best[row])
