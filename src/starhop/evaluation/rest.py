"""Scores for when every later item of a session is a right answer."""

from typing import NamedTuple

import numpy as np

from starhop.arrays import Floats, Ints, Mask
from starhop.inference.lists import NO_ITEM, Lists
from starhop.sessions import Examples

REST_METRICS = ("rest_recall", "rest_precision", "rest_map")


class RestHits(NamedTuple):
    hits: Ints
    """For each example and rank, how many of the later items stand there. Tied items share the worst rank."""
    sizes: Ints
    """The number of each example's distinct later items."""

    def take(self, chosen: Ints | Mask | slice) -> "RestHits":
        return RestHits(self.hits[chosen], self.sizes[chosen])

    def gains(self, k: int) -> dict[str, Floats]:
        hits = self.hits[:, :k].astype(np.float64)
        found, precisions = 100 * hits.sum(1), 100 * (hits * hits.cumsum(1) / np.arange(1, k + 1)).sum(1)
        values = found / self.sizes, found / k, precisions / np.minimum(self.sizes, k)
        return dict(zip(REST_METRICS, values, strict=True))


class LaterItems:
    """An example's are its own target and those of its session's longer examples."""

    def __init__(self, examples: Examples) -> None:
        self._sessions = np.asarray(examples.sessions, np.int64) << 32
        self._keys, places = np.unique(self._sessions | examples.targets, return_inverse=True)
        self._last = np.zeros(len(self._keys), np.int64)
        """For each session and target, the length of the longest prefix that it follows."""
        np.maximum.at(self._last, places, examples.lengths)
        ends = np.sort(self._keys >> 32 << 32 | self._last)
        firsts, afters = np.searchsorted(ends, [self._sessions | examples.lengths, self._sessions + 2**32])
        self.sizes: Ints = afters - firsts

    def hits(self, examples: Examples, lists: Lists, k: int) -> Ints:
        """For some examples and their lists."""
        hits = np.zeros((len(examples), k + 2), np.uint16)
        if len(self._keys):
            keys = np.asarray(examples.sessions, np.int64)[:, None] << 32 | lists.items
            at = np.minimum(np.searchsorted(self._keys, keys), len(self._keys) - 1)
            found = (self._keys[at] == keys) & (self._last[at] >= examples.lengths[:, None])
            rows, places = np.nonzero(found & (lists.items != NO_ITEM))
            ranks = (lists.scores[rows] >= lists.scores[rows, places, None]).sum(1)
            np.add.at(hits, (rows, ranks), 1)
        return hits[:, 1 : k + 1]
