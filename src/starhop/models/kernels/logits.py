"""The scores of sessions against candidates, whose backward pass multiplies only a sample of the entries.

Nearly all of a softmax's gradient lies on a few of an example's candidates. Entries are drawn in proportion
to their size, so the estimate is unbiased, and its noise is small beside that of the example's one target.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np
import torch
from torch import Tensor

from starhop.arrays import Array, Floats
from starhop.models.kernels.bridge import array
from starhop.models.kernels.precision import PRECISION
from starhop.support.fast_math import load
from starhop.support.jit import vector_kernel

_LANES = 256
_FEWEST_CANDIDATES_A_SAMPLE = 16
"""With fewer, a dense multiplication is as quick."""
_SAMPLES = ContextVar("samples", default=0)


@contextmanager
def sampling_gradients(samples: int) -> Iterator[None]:
    token = _SAMPLES.set(samples)
    try:
        yield
    finally:
        _SAMPLES.reset(token)


def is_worth_sampling(candidates: int) -> bool:
    return 0 < _SAMPLES.get() * _FEWEST_CANDIDATES_A_SAMPLE <= candidates


def logits(sessions: Tensor, candidates: Tensor) -> Tensor:
    return _SampledLogits.apply(sessions, candidates)  # type: ignore[no-any-return,no-untyped-call]


class _SampledLogits(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, sessions: Tensor, candidates: Tensor) -> Tensor:
        precision = PRECISION.get()
        items = candidates.to(precision.dtype)
        ctx.kept = array(sessions.float()), array(items), _SAMPLES.get()
        return precision.times(precision.copy(sessions), items.T)[: len(sessions)].detach()

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor, Tensor]:
        sessions, items, samples = ctx.kept
        results = torch.zeros(sessions.shape), torch.zeros(items.shape)
        phases = array(torch.rand(len(sessions)))
        _backward(array(grads[0]), sessions, items, samples, phases, *map(array, results))
        return results


@vector_kernel
def _backward(
    grads: Array,
    sessions: Floats,
    items: Array,
    samples: int,
    phases: Floats,
    to_sessions: Floats,
    to_items: Floats,
) -> None:
    """Systematic sampling: evenly spaced points, from a random start, along a row's sizes laid end to end.

    The entries are summed in lanes first, so that the walk skips most of them.
    """
    width, dim = items.shape
    sums, columns, weights = (
        np.empty(_LANES, np.float32),
        np.empty(width, np.int64),
        np.empty(width, np.float32),
    )
    for row in range(len(grads)):
        sums[:] = 0
        for first in range(0, width, _LANES):
            block = grads[row, first : first + _LANES]
            for lane in range(len(block)):
                sums[lane] += abs(load(block[lane]))
        spacing, count = sums.sum() / np.float32(samples), 0
        if not 0 < spacing < np.inf:
            to_sessions[row, 0] = spacing  # So that divergence shows.
            continue
        ahead = phases[row] * spacing
        for lane in range(_LANES):
            left, column = ahead, lane
            ahead -= sums[lane]
            while ahead < 0 and column < width:
                grad = load(grads[row, column])
                left -= abs(grad)
                if left < 0:
                    mass = np.ceil(-left / spacing) * spacing
                    columns[count], weights[count] = column, mass if grad > 0 else -mass
                    left, ahead, count = left + mass, ahead + mass, count + 1
                column += _LANES
        for at in range(count):
            column, weight = columns[at], weights[at]
            for i in range(dim):
                to_sessions[row, i] += weight * load(items[column, i])
            for i in range(dim):
                to_items[column, i] += weight * sessions[row, i]
