"""Negative sampling: the items that one step's softmax runs over."""

from typing import NamedTuple

import numpy as np

from starhop.arrays import Floats, Ints
from starhop.support.jit import kernel

_WIDTH_STEP = 256


class SampledItems(NamedTuple):
    items: Ints
    """Distinct items, then padding that repeats item 0."""
    used: int
    """The number of items before the padding."""
    corrections: Floats
    """What to add to each column's score: minus the log of the item's chance of being here."""
    columns: Ints
    """The column of each item that had to be here."""


class Sampler:
    """Takes a batch's targets and clicked items, and adds draws weighted by popularity.

    The clicked items cost nothing to fetch and are the hardest negatives, because a network's output lies
    close to its inputs. Without them it misjudges how often a click is repeated.
    """

    def __init__(self, counts: Ints, draws: int, power: float) -> None:
        self._draws = draws if draws < len(counts) else 0
        weights = np.maximum(counts, 1) ** float(power)
        weights /= weights.sum()
        self._cumulative = np.cumsum(weights)[:-1]
        self._rates = np.stack([draws * weights, counts / counts.sum()], 1).astype(np.float32)

    def most(self, clicked: int) -> int:
        """The most items in use, given so many clicked ones."""
        return min(len(self._rates), self._draws + clicked) if self._draws else len(self._rates)

    def candidates(self, clicked: Ints, rng: np.random.Generator) -> SampledItems:
        if not self._draws:
            size = len(self._rates)
            return SampledItems(np.arange(size), size, np.zeros(size, np.float32), clicked)
        # Sorted, so that the search runs through memory once.
        drawn = np.searchsorted(self._cumulative, np.sort(rng.random(self._draws)))
        items, columns = distinct(np.concatenate([clicked, drawn]))
        rates, shares = self._rates.take(items, 0).T
        corrections = -np.log(-np.expm1(-(rates + len(clicked) * shares)))
        # A few fixed widths, because oneDNN compiles a kernel for each shape.
        padding = -len(items) % _WIDTH_STEP
        return SampledItems(
            np.append(items, np.zeros(padding, np.int64)),
            len(items),
            np.append(corrections, np.full(padding, -np.inf, np.float32)),
            columns[: len(clicked)],
        )


@kernel
def distinct(items: Ints) -> tuple[Ints, Ints]:
    """The distinct items as they first occur, and each item's place among them. Far quicker than a sort."""
    mask = 2 ** int(np.log2(len(items) + 1) + 2) - 1
    slots, found, count = np.full(mask + 1, -1, np.int32), np.empty(len(items), np.int64), 0
    places = np.empty(len(items), np.int64)
    for at, item in enumerate(items):
        slot = (item * 0x9E3779B1 >> 16) & mask
        while slots[slot] >= 0 and found[slots[slot]] != item:
            slot = (slot + 1) & mask
        if slots[slot] < 0:
            slots[slot], found[count] = count, item
            count += 1
        places[at] = slots[slot]
    return found[:count], places
