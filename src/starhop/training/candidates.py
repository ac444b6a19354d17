"""The items that one step's softmax runs over."""

from typing import NamedTuple

import numpy as np

from starhop.arrays import Floats, Ints, kernel

_WIDTH_STEP = 256


class Candidates(NamedTuple):
    items: Ints
    """Distinct items, then padding that repeats item 0."""
    used: int
    """The number of items before the padding."""
    corrections: Floats
    """What to add to each column's score: minus the log of the item's chance of being here."""
    targets: Ints
    """The column of each example's target."""
    nodes: Ints
    """The column of each node's item."""


class Sampler:
    """Takes a batch's targets and clicked items, and adds draws weighted by popularity.

    The clicked items cost nothing to fetch and are the hardest negatives, because a network's output lies
    close to its inputs. Without them it misjudges how often a click is repeated.
    """

    def __init__(self, counts: Ints, draws: int, power: float, rng: np.random.Generator) -> None:
        self._draws, self._rng = draws, rng
        self._columns = np.full(len(counts), -1, np.int64)
        weights = np.maximum(counts, 1) ** float(power)
        self._cumulative = np.cumsum(weights / weights.sum())
        self._draw_rates = draws * weights / weights.sum()
        self._click_shares = counts / counts.sum()

    def candidates(self, targets: Ints, nodes: Ints) -> Candidates:
        size = len(self._columns)
        if not self._draws or size <= self._draws:
            return Candidates(
                np.arange(size), size, np.zeros(size, np.float32), targets.astype(np.int64), nodes
            )
        drawn = np.minimum(
            np.searchsorted(self._cumulative, np.sort(self._rng.random(self._draws))), size - 1
        )
        items, columns = _distinct(np.concatenate([targets, nodes, drawn]), self._columns)
        rates = self._draw_rates[items] + (len(targets) + len(nodes)) * self._click_shares[items]
        corrections = -np.log(-np.expm1(-rates))
        # A few fixed widths, because oneDNN compiles a kernel for each shape.
        padding = -len(items) % _WIDTH_STEP
        return Candidates(
            np.concatenate([items, np.zeros(padding, np.int64)]),
            len(items),
            np.concatenate([corrections, np.full(padding, -np.inf)]).astype(np.float32),
            columns[: len(targets)],
            columns[len(targets) : len(targets) + len(nodes)],
        )


@kernel
def _distinct(values: Ints, scratch: Ints) -> tuple[Ints, Ints]:
    """The distinct values and each value's place among them. `scratch` is all -1, before and after."""
    distinct, places, count = np.empty_like(values), np.empty_like(values), 0
    for at, value in enumerate(values):
        if scratch[value] < 0:
            scratch[value], distinct[count] = count, value
            count += 1
        places[at] = scratch[value]
    for value in distinct[:count]:
        scratch[value] = -1
    return distinct[:count], places
