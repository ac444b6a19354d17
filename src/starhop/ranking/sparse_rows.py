"""A table with a row for each item that one walk has met, which is quick to clear for the next.

`rows` has the row of each item, and `items` the item of each row. Row 0 stays zero, for all others.
"""

import threading
from typing import Any

import numpy as np

from starhop.arrays import Floats, Ints
from starhop.inference.lists import NO_ITEM, offer, sort_heap
from starhop.support.jit import inline, kernel
from starhop.support.selection import leaders


class SparseRows(threading.local):
    """Each thread keeps its own: for a large catalogue, a new table costs more than the walk."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._make(0)

    def cleared(self, items: int) -> tuple[Ints, Ints, Floats]:
        """`rows`, `items` and the values."""
        if len(self._arrays[0]) < items:
            self._make(items)
        return self._arrays

    def _make(self, items: int) -> None:
        values = np.zeros((items + 1, self._width), np.float32)
        self._arrays = np.zeros(items, np.int32), np.zeros(items + 2, np.int32), values


@inline
def row_for(rows: Ints, items: Ints, used: int, item: int) -> tuple[Any, int]:
    """The item's row, and the rows now in use. Half of the items are new, so a branch would guess badly."""
    at = np.uint32(item)
    is_new = rows[at] == 0
    row = rows[at] = used if is_new else rows[at]
    items[np.uint32(used)] = item
    return np.uint32(row), used + is_new


@kernel
def clear_rows(rows: Ints, items: Ints, values: Floats, used: int) -> None:
    for row in range(1, used):
        rows[np.uint32(items[row])] = 0
    values.ravel()[: used * values.shape[1]] = 0


@kernel
def best_rows(items: Ints, scores: Floats, count: int) -> Ints:
    """The items of the rows with the highest positive scores, best first, and filled up with `NO_ITEM`."""
    best, levels = np.full(count, NO_ITEM, np.int32), np.zeros(count)
    for row in leaders(scores[: len(scores) if count else 0], count):
        if scores[row] > levels[0]:
            offer(best, levels, items[row], scores[row])
    sort_heap(best, levels)
    return best
