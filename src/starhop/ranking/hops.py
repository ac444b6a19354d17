"""What the co-click graph says of each item after one prefix: one hop away, two hops away, and by cosine."""

from typing import NamedTuple

import numpy as np

from starhop.arrays import Floats, Ints
from starhop.graphs.co_clicks import AFFINITY, TRANSITION, CoClickGraph
from starhop.ranking.sparse_rows import SparseRows, best_rows, row_for
from starhop.support.jit import inline, kernel, prefetch, vector_kernel
from starhop.support.selection import leaders

HOP_FEATURES = (
    *("affinity_1", "affinity_1_last", "transition_1", "transition_1_last"),
    *("affinity_2", "affinity_2_last", "transition_2", "transition_2_last"),
    *("transition_proposed", "affinity_highest", "linked_share"),
)
"""After one hop and after two, from the whole prefix and from its last click."""
COSINE_FEATURES = "cosine_last", "cosine_highest", "cosine_recent", "cosine_proposed"
_TWO_HOPS, _PROPOSED, _HIGHEST, _LINKED = 4, 8, 9, 10
_STARTS = 10
"""The newest distinct items of the prefix, and the network's best proposals, that a walk starts from."""
_FADE = 0.7
_FRONTIER = 32
"""The items after the first hop that the second starts from, or a few more."""
_EDGES_IN_A_LINE = 8
LEVELS = 127


class Reached(NamedTuple):
    """`SparseRows` of the `HOP_FEATURES`."""

    rows: Ints
    items: Ints
    values: Floats


_TABLE = SparseRows(len(HOP_FEATURES))


def own_reached(items: int) -> Reached:
    return Reached(*_TABLE.cleared(items))


@kernel
def start_weights(ages: Ints, scores: Floats) -> tuple[Floats, Floats]:
    """Of the prefix's items, by their age; and of the network's proposals, by their softmax."""
    recency, chances = (
        _FADE ** ages[:_STARTS].astype(np.float64),
        np.exp(scores[:_STARTS] - max(scores[0], -1e30)),
    )
    return (recency / recency.sum()).astype(np.float32), (chances / max(chances.sum(), 1e-30)).astype(
        np.float32
    )


@inline
def _edges(offsets: Ints, item: int) -> range:
    """Unsigned, so that indexing need not look out for negative places."""
    return range(np.uint64(offsets[item]), np.uint64(offsets[item + 1]))


@inline
def _fetch(offsets: Ints, neighbours: Ints, weights: Floats, item: int) -> None:
    for edge in range(offsets[item], offsets[item + 1], _EDGES_IN_A_LINE):
        prefetch(neighbours, edge)
        prefetch(weights, edge)


@kernel
def walk(
    graph: CoClickGraph, own: Ints, recency: Floats, proposed: Ints, chances: Floats, reached: Reached
) -> int:
    """Fills `reached`, and returns the number of its rows in use."""
    (offsets, neighbours, weights), (rows, items, values), used = graph, reached, 1
    for place, share in enumerate(recency):
        is_last = np.float32(place == 0)
        for edge in _edges(offsets, own[place]):
            row, used = row_for(rows, items, used, neighbours[edge])
            for kind in range(2):
                values[row, 2 * kind] += share * weights[edge, kind]
                values[row, 2 * kind + 1] += is_last * weights[edge, kind]
            values[row, _HIGHEST] = max(values[row, _HIGHEST], weights[edge, AFFINITY])
            values[row, _LINKED] += 1 / len(recency)
    masses = values[:used, 2 * AFFINITY] + values[:used, 2 * TRANSITION]
    sources = leaders(masses, _FRONTIER)
    for source in sources:
        _fetch(offsets, neighbours, weights, items[source])
    for source in sources:
        affinity, affinity_last, transition, transition_last = values[source, :_TWO_HOPS]
        for edge in _edges(offsets, items[source]):
            row, used = row_for(rows, items, used, neighbours[edge])
            values[row, _TWO_HOPS] += affinity * weights[edge, AFFINITY]
            values[row, _TWO_HOPS + 1] += affinity_last * weights[edge, AFFINITY]
            values[row, _TWO_HOPS + 2] += transition * weights[edge, TRANSITION]
            values[row, _TWO_HOPS + 3] += transition_last * weights[edge, TRANSITION]
    for place in range(np.count_nonzero(chances)):
        for edge in _edges(offsets, proposed[place]):
            row, used = row_for(rows, items, used, neighbours[edge])
            values[row, _PROPOSED] += chances[place] * weights[edge, TRANSITION]
    return used


@kernel
def most_reached(reached: Reached, used: int, prefix: Ints, count: int) -> Ints:
    """The items outside the prefix that a random walk most often ends on."""
    scores = np.zeros(used)
    for row in range(1, used):
        scores[row] = (
            0.5 * reached.values[row, 2 * TRANSITION] + reached.values[row, _TWO_HOPS + 2 * TRANSITION]
        )
    for item in prefix:
        scores[reached.rows[item]] = 0
    return best_rows(reached.items, scores, count)


@kernel
def add_hops(reached: Reached, items: Ints, out: Floats) -> None:
    for at, item in enumerate(items):
        for column in range(reached.values.shape[1]):
            out[at, column] = reached.values[reached.rows[item], column]


@vector_kernel
def add_cosines(
    codes: Ints, own: Ints, recency: Floats, proposed: Ints, chances: Floats, items: Ints, out: Floats
) -> None:
    """`out` takes the `COSINE_FEATURES`. The highest and the recent leave an item's own click out."""
    for item in items:
        prefetch(codes, item)
    dim, starts = codes.shape[1], len(recency)
    probes, cosines = np.zeros((starts + 1, dim), np.float32), np.empty(starts + 1, np.float32)
    for place in range(starts):
        for i in range(dim):
            probes[place, i] = codes[own[place], i]
    for place, chance in enumerate(chances):
        for i in range(dim if chance else 0):
            probes[starts, i] += chance * codes[proposed[place], i]
    for at, item in enumerate(items):
        for place in range(starts + 1):
            total = np.float32(0)
            for i in range(dim):
                total += probes[place, i] * np.float32(codes[item, i])
            cosines[place] = total / np.float32(LEVELS * LEVELS)
        highest, recent = np.float32(-1), np.float32(0)
        for place in range(starts):
            if own[place] != item:
                highest = max(highest, cosines[place])
                recent += recency[place] * cosines[place]
        out[at, 0], out[at, 1], out[at, 2], out[at, 3] = cosines[0], highest, recent, cosines[starts]
