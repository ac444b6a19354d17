"""The item embeddings, with a sparse Adam that touches only the rows that a step used."""

import numpy as np
import torch
from torch import Tensor

from starhop.arrays import Floats, Ints
from starhop.models.kernels.bridge import array, is_compiled
from starhop.support.jit import vector_kernel
from starhop.support.workers import shared_zeros
from starhop.training.adam import BETA1, BETA2, EPSILON

TABLES = "rows", "means", "squares"


class EmbeddingTable:
    def __init__(self, rows: Tensor, longest: float | None = None) -> None:
        self._longest = longest
        self.rows = self.means = self.squares = rows.new_empty((0, rows.shape[1]))
        self.steps = 0
        self._is_shared = False
        self.append(rows)

    def append(self, rows: Tensor) -> None:
        if not len(rows):
            return
        size = len(self.rows) + len(rows)
        for name in TABLES:  # One at a time, which frees each old one.
            setattr(self, name, _grown(getattr(self, name), size))
        self.rows[size - len(rows) :] = self._shortened(rows)
        self._is_shared = False

    def share(self) -> None:
        """Move the tables into memory that forked workers share."""
        for name in () if self._is_shared else TABLES:
            table = getattr(self, name)
            setattr(self, name, torch.from_numpy(shared_zeros(*table.shape)).copy_(table))
        self._is_shared = True

    def fetch(self, items: Tensor) -> Tensor:
        """A copy of these rows that collects a gradient."""
        return self.rows.index_select(0, items).requires_grad_()

    def step(self, items: Tensor, grads: Tensor, rate: float, decay: float, decoupled: bool = False) -> None:
        """One step on distinct items."""
        self.steps += 1
        if decoupled:
            self.rows[items] *= 1 - rate * decay
        self._adam(items, grads, rate, 0 if decoupled else decay)
        if self._longest is not None:
            self.rows.index_copy_(0, items, self._shortened(self.rows.index_select(0, items)))

    def _shortened(self, rows: Tensor) -> Tensor:
        return rows if self._longest is None else rows.renorm(2, 0, self._longest)

    def _adam(self, items: Tensor, grads: Tensor, rate: float, decay: float) -> None:
        correction = (1 - BETA2**self.steps) ** 0.5
        rate, epsilon = rate * correction / (1 - BETA1**self.steps), EPSILON * correction
        if is_compiled(self.rows):
            tables = array(self.rows), array(self.means), array(self.squares), array(items), array(grads)
            _adam(*tables, *np.array([rate, decay, epsilon], np.float32))
            return
        rows = self.rows[items]
        grads = grads + decay * rows
        means = self.means[items] = self.means[items].lerp(grads, 1 - BETA1)
        squares = self.squares[items] = self.squares[items].lerp(grads * grads, 1 - BETA2)
        self.rows[items] = rows - rate * means / (squares.sqrt() + epsilon)


def _grown(table: Tensor, size: int) -> Tensor:
    """With rows of zeros added. NumPy asks for huge pages, on which scattered rows are quicker to reach."""
    shape = size, table.shape[1]
    grown = torch.from_numpy(np.zeros(shape, np.float32)) if table.is_cpu else table.new_zeros(shape)
    grown[: len(table)] = table
    return grown


@vector_kernel
def _adam(
    rows: Floats,
    means: Floats,
    squares: Floats,
    items: Ints,
    grads: Floats,
    rate: float,
    decay: float,
    epsilon: float,
) -> None:
    for at, item in enumerate(items):
        for i in range(rows.shape[1]):
            grad = grads[at, i] + decay * rows[item, i]
            mean = means[item, i] + np.float32(1 - BETA1) * (grad - means[item, i])
            square = squares[item, i] + np.float32(1 - BETA2) * (grad * grad - squares[item, i])
            means[item, i], squares[item, i] = mean, square
            rows[item, i] -= rate * mean / (np.sqrt(square) + epsilon)
