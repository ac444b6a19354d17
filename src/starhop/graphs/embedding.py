"""Item embeddings from the co-click graph alone, by random projection and a few power iterations."""

import numpy as np

from starhop.arrays import Floats
from starhop.graphs.co_clicks import AFFINITY, CoClickGraph
from starhop.support.jit import vector_kernel

_ROUNDS = 5
_ROWS_AT_ONCE = 2**14
_WEAKEST_DIRECTION = 1e-4


def graph_embeddings(graph: CoClickGraph, dim: int, seed: int = 0) -> Floats:
    """Rows of length 1, and zeros for an item with no edge.

    Averaging over neighbours would draw all rows together, so each round whitens them again.
    """
    rows = np.random.default_rng(seed).standard_normal((len(graph.offsets) - 1, dim), np.float32)
    _normalise(rows)
    for _ in range(_ROUNDS):
        rows = neighbour_means(graph, rows)
        values, directions = np.linalg.eigh((rows.T @ rows).astype(np.float64))
        factors = np.maximum(values, _WEAKEST_DIRECTION * max(values[-1], 1)) ** -0.5
        whitening = (directions * factors @ directions.T).astype(np.float32)
        for first in range(0, len(rows), _ROWS_AT_ONCE):
            rows[first : first + _ROWS_AT_ONCE] @= whitening
        _normalise(rows)
    return rows


@vector_kernel
def neighbour_means(graph: CoClickGraph, rows: Floats, first: int = 0) -> Floats:
    """For each item from `first` on, the direction of its neighbours among those that have rows."""
    means = np.zeros((len(graph.offsets) - 1 - first, rows.shape[1]), np.float32)
    for at in range(len(means)):
        for edge in range(graph.offsets[first + at], graph.offsets[first + at + 1]):
            other, weight = graph.neighbours[edge], graph.weights[edge, AFFINITY]
            for i in range(rows.shape[1] if other < len(rows) else 0):
                means[at, i] += weight * rows[other, i]
    _normalise(means)
    return means


@vector_kernel
def _normalise(rows: Floats) -> None:
    for row in range(len(rows)):
        squares = np.float32(1e-20)
        for i in range(rows.shape[1]):
            squares += rows[row, i] * rows[row, i]
        factor = np.float32(1) / np.sqrt(squares)
        for i in range(rows.shape[1]):
            rows[row, i] *= factor
