"""Adam for the item table, which touches only the rows that a step used."""

import numpy as np
import torch
from torch import Tensor

from starhop.arrays import Floats, Ints, vector_kernel
from starhop.models.parts.compiled import array, is_compiled

BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8


class ItemTable:
    def __init__(self, rows: Tensor, longest: float | None = None) -> None:
        self._longest = longest
        self.rows = self._shortened(rows)
        self._means, self._squares = torch.zeros_like(rows), torch.zeros_like(rows)
        self._steps = 0

    def append(self, rows: Tensor) -> None:
        rows = self._shortened(rows.to(self.rows.device))
        self.rows = torch.cat([self.rows, rows])
        self._means = torch.cat([self._means, torch.zeros_like(rows)])
        self._squares = torch.cat([self._squares, torch.zeros_like(rows)])

    def fetch(self, items: Tensor) -> Tensor:
        """A copy of these rows that collects a gradient."""
        return self.rows.index_select(0, items).requires_grad_()

    def step(self, items: Tensor, grads: Tensor, rate: float, decay: float, decoupled: bool = False) -> None:
        """One step on distinct items."""
        if decoupled:
            self.rows[items] *= 1 - rate * decay
        self._adam(items, grads, rate, 0 if decoupled else decay)
        if self._longest is not None:
            self.rows.index_copy_(0, items, self._shortened(self.rows.index_select(0, items)))

    def _shortened(self, rows: Tensor) -> Tensor:
        return rows if self._longest is None else rows.renorm(2, 0, self._longest)

    def _adam(self, items: Tensor, grads: Tensor, rate: float, decay: float) -> None:
        self._steps += 1
        correction = (1 - BETA2**self._steps) ** 0.5
        rate, epsilon = rate * correction / (1 - BETA1**self._steps), EPSILON * correction
        if is_compiled(self.rows):
            tables = array(self.rows), array(self._means), array(self._squares), array(items), array(grads)
            _adam(*tables, *np.array([rate, decay, epsilon], np.float32))
            return
        rows = self.rows[items]
        grads = grads + decay * rows
        means = self._means[items] = self._means[items].lerp(grads, 1 - BETA1)
        squares = self._squares[items] = self._squares[items].lerp(grads * grads, 1 - BETA2)
        self.rows[items] = rows - rate * means / (squares.sqrt() + epsilon)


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
        row, mean, square, given = rows[item], means[item], squares[item], grads[at]
        for i in range(len(row)):
            grad = given[i] + decay * row[i]
            mean[i] += np.float32(1 - BETA1) * (grad - mean[i])
            square[i] += np.float32(1 - BETA2) * (grad * grad - square[i])
            row[i] -= rate * mean[i] / (np.sqrt(square[i]) + epsilon)
