"""Negative sampling: the items that one step's softmax runs over."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from starhop.arrays import Ints

_WIDTH_STEP = 256


class SampledItems(NamedTuple):
    items: Tensor
    """Distinct items, then padding that repeats item 0."""
    used: int
    """The number of items before the padding."""
    corrections: Tensor
    """What to add to each column's score: minus the log of the item's chance of being here."""
    columns: Tensor
    """The column of each item that had to be here."""


class Sampler:
    """Takes a batch's targets and clicked items, and adds draws weighted by popularity.

    The clicked items cost nothing to fetch and are the hardest negatives, because a network's output lies
    close to its inputs. Without them it misjudges how often a click is repeated.
    """

    def __init__(self, counts: Ints, draws: int, power: float, device: torch.device) -> None:
        self._draws = draws if draws < len(counts) else 0
        weights = np.maximum(counts, 1) ** float(power)
        weights /= weights.sum()
        self._cumulative = torch.tensor(np.cumsum(weights)[:-1], device=device)
        rates = np.stack([draws * weights, counts / counts.sum()], 1)
        self._rates = torch.tensor(rates, dtype=torch.float32, device=device)
        self._columns = torch.empty(len(counts), dtype=torch.int64, device=device)

    def candidates(self, clicked: Tensor, generator: torch.Generator) -> SampledItems:
        size, device = len(self._columns), clicked.device
        if not self._draws:
            return SampledItems(torch.arange(size, device=device), size, self._rates.new_zeros(size), clicked)
        # Summed exponential gaps are uniform draws that come sorted, so the search runs through memory once.
        places = (
            self._cumulative.new_empty(self._draws + 1)
            .uniform_(generator=generator)
            .neg_()
            .log1p_()
            .cumsum_(0)
        )
        wanted = torch.cat([clicked, torch.searchsorted(self._cumulative, places[:-1] / places[-1])])
        numbers = torch.arange(len(wanted), device=device)
        firsts = self._columns.scatter_reduce_(0, wanted, numbers, "amin", include_self=False).gather(
            0, wanted
        )
        is_first = firsts == numbers
        items, columns = wanted[is_first], is_first.cumsum(0).gather(0, firsts[: len(clicked)]) - 1
        drawn, shares = self._rates.index_select(0, items).T
        corrections = -torch.log(-torch.expm1(-(drawn + len(clicked) * shares)))
        # A few fixed widths, because oneDNN compiles a kernel for each shape.
        padding = 0, -len(items) % _WIDTH_STEP
        return SampledItems(
            functional.pad(items, padding),
            len(items),
            functional.pad(corrections, padding, value=-torch.inf),
            columns,
        )
