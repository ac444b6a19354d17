"""Finds the best items by scanning an int8 copy of the catalogue, and rescoring what could be among them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from starhop.arrays import Floats, Ints, Mask
from starhop.inference.lists import Lists, Rules, any_above, may_list, offer, sort_heap, top_of_row
from starhop.inference.predictor import Explained, Predictor, Reason
from starhop.sessions import Prefixes
from starhop.support.jit import kernel, vector_kernel

_QUERY_LEVELS = 4095
"""Small enough that 4,096 products with int8 codes cannot overflow 32 bits."""
_ROWS_AT_ONCE = 4096


class ItemVectors(NamedTuple):
    """Item vectors that are scored after being centred and scaled to length 1."""

    rows: Floats
    inverse_lengths: Floats
    codes: Ints
    steps: Floats
    """What a code of 1 stands for, in each row."""
    error: Floats
    """One number: the furthest that any row's codes are from its vector."""

    @classmethod
    def of(cls, rows: Floats) -> "ItemVectors":
        inverse_lengths, steps = np.empty((2, len(rows)), np.float32)
        codes, error = np.empty(rows.shape, np.int8), np.zeros(1, np.float32)
        for first in range(0, len(rows), _ROWS_AT_ONCE):
            own = slice(first, first + _ROWS_AT_ONCE)
            units, inverse_lengths[own] = cls.units(rows[own])
            steps[own] = np.maximum(np.abs(units).max(1), np.float32(1e-12)) / 127
            codes[own] = np.rint(units / steps[own, None])
            error = np.maximum(error, np.linalg.norm(units - codes[own] * steps[own, None], axis=1).max())
        return cls(rows, inverse_lengths, codes, steps, error)

    @staticmethod
    def units(rows: Floats) -> tuple[Floats, Floats]:
        """The rows as they are scored, and the factor that gave each its length."""
        centred = rows - rows.mean(1, keepdims=True)
        factors = 1 / np.maximum(np.linalg.norm(centred, axis=1), np.float32(1e-12))
        return centred * factors[:, None], factors

    def vectors(self, chosen: Ints | slice = slice(None)) -> Floats:
        centred: Floats = self.rows[chosen] - self.rows[chosen].mean(1, keepdims=True)
        return centred * self.inverse_lengths[chosen, None]


@dataclass(frozen=True)
class Queries:
    """The scores of a catalogue for some prefixes, from one centred vector each."""

    item_vectors: ItemVectors
    prefixes: Prefixes
    vectors: Floats

    def top(self, rules: Rules) -> Lists:
        lists = Lists.empty(len(self.prefixes), rules.k)
        _top(self.item_vectors, self.vectors, *rules.struck(self.prefixes), rules.mask, *lists)
        return lists

    def at(self, items: Ints) -> Floats:
        return _scores_at(self.item_vectors.rows, self.item_vectors.inverse_lengths, self.vectors, items)


@dataclass(frozen=True)
class Nearest(Predictor):
    """Lists the items by their cosine to the last click."""

    item_vectors: ItemVectors

    def top(self, prefixes: Prefixes, rules: Rules) -> Lists:
        vectors = self.item_vectors.vectors(prefixes.clicks[prefixes.ends - 1])
        return Queries(self.item_vectors, prefixes, vectors).top(rules)

    def reasons(self, asked: Explained) -> list[list[Reason]]:
        return [[browsed_like(asked.name(asked.prefixes[0][-1]))] for _ in asked.listed]


def browsed_like(name: str) -> Reason:
    return Reason("similar", f"Clicked in sessions like those with {name}.")


@kernel
def _top(
    item_vectors: ItemVectors,
    queries: Floats,
    clicks: Ints,
    starts: Ints,
    ends: Ints,
    blocked: Mask,
    items: Ints,
    scores: Floats,
) -> None:
    """Exact: an item is passed over only if rounding cannot explain its distance from the k-th."""
    rough = np.empty(len(item_vectors.codes), np.float32)
    for row in range(len(queries)):
        query, struck, best, best_scores = (
            queries[row],
            clicks[starts[row] : ends[row]],
            items[row],
            scores[row],
        )
        step = _scan(item_vectors.codes, item_vectors.steps, query, rough)
        for item in range(min(len(rough), len(blocked))):  # At once, since a filter may block nearly all.
            rough[item] = -np.inf if blocked[item] else rough[item]
        top_of_row(rough, struck, blocked, best, best_scores)
        error = item_vectors.error[0] * np.sqrt((query * query).sum()) / step + np.sqrt(len(query))
        floor = np.float32(best_scores[-1] - 2 * error)
        best[:], best_scores[:] = -1, -np.inf
        for item in _above(rough, floor):
            if may_list(item, struck, blocked):
                score = _dot(item_vectors.rows[item], query) * item_vectors.inverse_lengths[item]
                if score > best_scores[0]:
                    offer(best, best_scores, item, score)
        sort_heap(best, best_scores)


@kernel
def best_of(codes: Ints, steps: Floats, query: Floats, count: int) -> Ints:
    """The rows whose codes score highest."""
    rough, count = np.empty(len(codes), np.float32), min(count, len(codes))
    rows, scores = np.full(count, -1, np.int32), np.full(count, -np.inf)
    _scan(codes, steps, query, rough)
    top_of_row(rough, rows[:0], np.zeros(0, np.bool_), rows, scores)
    return rows


@kernel
def _above(values: Floats, floor: np.float32) -> Ints:
    places, count = np.empty(len(values), np.int32), 0
    for first in range(0, len(values), 64):
        if any_above(values, first, floor):
            for at in range(first, min(first + 64, len(values))):
                places[count] = at
                count += values[at] > floor
    return places[:count]


@kernel
def _scan(codes: Ints, steps: Floats, vector: Floats, out: Floats) -> float:
    """Rough scores, in units of the step that is returned."""
    step = max(np.abs(vector).max(), 1e-12) / _QUERY_LEVELS
    query = np.rint(vector / step).astype(np.int16)
    for item in range(len(codes)):
        total = np.int32(0)
        for i in range(len(query)):
            total = np.int32(total + np.int32(codes[item, i]) * np.int32(query[i]))
        out[item] = np.float32(total) * steps[item]
    return float(step)


@vector_kernel
def _dot(row: Floats, query: Floats) -> np.float32:
    total = np.float32(0)
    for i in range(len(row)):
        total += row[i] * query[i]
    return total


@kernel
def _scores_at(rows: Floats, inverse_lengths: Floats, queries: Floats, items: Ints) -> Floats:
    scores = np.zeros(items.shape, np.float32)
    for row in range(len(items)):
        for at, item in enumerate(items[row]):
            if item >= 0:
                scores[row, at] = _dot(rows[item], queries[row]) * inverse_lengths[item]
    return scores
