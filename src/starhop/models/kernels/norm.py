"""The compiled twin of `parts.norm`."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from starhop.arrays import Floats
from starhop.models.kernels.bridge import array
from starhop.support.jit import vector_kernel

SHORTEST = 1e-12


def unit(rows: Tensor, centred: bool) -> Tensor:
    return _Unit.apply(rows, centred)  # type: ignore[no-any-return,no-untyped-call]


@vector_kernel
def _forward(rows: Floats, centred: bool, out: Floats, scales: Floats) -> None:
    width = rows.shape[1]
    for at in range(len(rows)):
        row, result = rows[at], out[at]
        middle = squares = np.float32(0)
        if centred:
            for column in range(width):
                middle += row[column]
            middle /= np.float32(width)
        for column in range(width):
            squares += (row[column] - middle) * (row[column] - middle)
        scale = scales[at] = np.float32(1) / np.maximum(np.sqrt(squares), np.float32(SHORTEST))
        for column in range(width):
            result[column] = (row[column] - middle) * scale


@vector_kernel
def _backward(grads: Floats, units: Floats, scales: Floats, centred: bool, out: Floats) -> None:
    width = grads.shape[1]
    for at in range(len(grads)):
        grad, direction, result, scale = grads[at], units[at], out[at], scales[at]
        total = along = np.float32(0)
        for column in range(width):
            total += grad[column]
            along += grad[column] * direction[column]
        middle = total / np.float32(width) if centred else np.float32(0)
        for column in range(width):
            result[column] = (grad[column] - middle - along * direction[column]) * scale


class _Unit(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rows: Tensor, centred: bool) -> Tensor:
        units, scales = rows.new_empty(rows.shape), rows.new_empty(len(rows))
        _forward(array(rows), centred, array(units), array(scales))
        ctx.save_for_backward(units, scales)
        ctx.centred = centred
        return units

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor, None]:
        units, scales = ctx.saved_tensors
        out = torch.empty_like(units)
        _backward(array(grads[0]), array(units), array(scales), ctx.centred, array(out))
        return out, None
