"""The pieces of GRU4Rec's own training: lanes of sessions, BPR-max, and Adagrad with momentum."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from starhop.arrays import Ints, Mask
from starhop.sessions import Sessions


def lanes(sessions: Sessions, width: int) -> Iterator[tuple[Ints, Ints, Mask]]:
    """For each step: the lanes that are running, each one's click, and whether that click starts a session.

    A lane whose session ends takes the oldest unused one, and stops when there is none.
    """
    usable = sessions.lengths > 1
    starts, lasts = sessions.offsets[:-1][usable], sessions.offsets[1:][usable] - 1
    running = np.arange(min(width, len(starts)))
    clicks, ends, used = starts[running], lasts[running], len(running)
    starting = np.ones(len(running), np.bool_)
    while len(running):
        yield running, clicks, starting
        clicks = clicks + 1
        starting = clicks == ends
        refilled = np.flatnonzero(starting)[: len(starts) - used]
        taken = slice(used, used + len(refilled))
        clicks[refilled], ends[refilled], used = starts[taken], lasts[taken], taken.stop
        alive = clicks < ends
        running, clicks, ends, starting = running[alive], clicks[alive], ends[alive], starting[alive]


def bpr_max(scores: Tensor, penalty: float) -> Tensor:
    """The loss, summed over the rows. Row i's target is column i, and its other columns are its negatives."""
    is_target = torch.eye(*scores.shape, dtype=torch.bool, device=scores.device)
    weights = scores.masked_fill(is_target, -torch.inf).softmax(1).nan_to_num()
    wins = (weights * (scores.diagonal()[:, None] - scores).sigmoid()).sum(1)
    return (penalty * (weights * scores.square()).sum(1) - (wins + 1e-24).log()).sum()


class Adagrad:
    """The optimiser of one tensor. Rows that a step does not name keep their sums and their momentum."""

    def __init__(self, weight: Tensor, rate: float, momentum: float) -> None:
        self._rate, self._momentum = rate, momentum
        self._squares, self._velocity = torch.zeros_like(weight), torch.zeros_like(weight)

    @torch.no_grad()
    def step(self, weight: Tensor, grad: Tensor, rows: Tensor | slice = slice(None)) -> None:
        if len(weight) > len(self._squares):
            added = torch.zeros_like(weight[len(self._squares) :])
            self._squares, self._velocity = (
                torch.cat([self._squares, added]),
                torch.cat([self._velocity, added]),
            )
        squares = self._squares[rows] = self._squares[rows] + grad.square()
        velocity = self._momentum * self._velocity[rows] - self._rate * grad / (squares + 1e-6).sqrt()
        self._velocity[rows] = velocity
        weight[rows] += velocity
