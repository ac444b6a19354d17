"""Fits a perceptron by the cross-entropy of a softmax over each example's candidates."""

import math
from typing import NamedTuple

import numpy as np

from starhop.arrays import Floats, Ints, Mask
from starhop.models.base import Run
from starhop.ranking.perceptron import GAIN, HIGHEST, LOWEST, MEAN, UNIT, Perceptron, inputs_of
from starhop.support.cores import brief_spinning
from starhop.support.jit import kernel

_FEWEST_EXAMPLES, _FEWEST_TO_CONTINUE = 300, 20
_UNITS = 32, 16
_HARDEST, _OTHERS = 20, 11
_WIDTH = 1 + _HARDEST + _OTHERS
_ABSENT = -1e4
_SCALING_ROWS = 50_000
_RATE, _CONTINUING_RATE, _WEIGHT_DECAY = 1e-2, 2e-3, 1.0
_EPOCHS, _CONTINUING_EPOCHS = 8, 2
_SMALLEST_BATCH, _MOST_BATCHES = 64, 100
_MOST_SEEN = 120_000
"""Examples, over all epochs."""
_WARM_UP_STEPS = 10


class Contests(NamedTuple):
    """For each example its target, the candidates that score highest, and a sample of the others."""

    features: Floats
    scores: Floats
    """What the perceptron's output is added to. A sampled candidate's is raised for those left out."""

    @classmethod
    def of(cls, features: Floats, scores: Floats, offsets: Ints, targets: Ints) -> "Contests":
        """Example `e` has the rows `offsets[e]:offsets[e + 1]`, and its target is `targets[e]` among them."""
        rows, raised = _sample(scores, offsets, targets)
        return cls(features[rows], raised)

    @classmethod
    def joined(cls, parts: list["Contests"]) -> "Contests":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, chosen: Mask | slice) -> "Contests":
        return Contests(self.features[chosen], self.scores[chosen])


@kernel
def _sample(scores: Floats, offsets: Ints, targets: Ints) -> tuple[Ints, Floats]:
    rows = np.empty((len(targets), _WIDTH), np.int64)
    raised = np.full(rows.shape, _ABSENT, np.float32)
    for example, target in enumerate(targets):
        start = offsets[example]
        own = scores[start : offsets[example + 1]]
        order = np.argsort(-own, kind="mergesort")
        order = order[order != target]
        rows[example], raised[example, 0] = start + target, own[target]
        step = max((len(order) - _HARDEST) / _OTHERS, 1)
        for at in range(min(len(order), _WIDTH - 1)):
            sampled = at >= _HARDEST
            place = _HARDEST + int((at - _HARDEST + example * 0.618 % 1) * step) if sampled else at
            rows[example, at + 1] = start + order[place]
            raised[example, at + 1] = own[order[place]] + (np.log(step) if sampled else 0)
    return rows, raised


def fitted(contests: Contests, run: Run) -> Perceptron | None:
    """From nothing, if there are enough examples."""
    return _fit(None, contests, run, _RATE, _EPOCHS) if len(contests.scores) >= _FEWEST_EXAMPLES else None


def continued(start: Perceptron | None, contests: Contests, run: Run) -> Perceptron | None:
    """After a few small steps, which add up over many small days."""
    if len(contests.scores) < _FEWEST_TO_CONTINUE:
        return start
    return _fit(start, contests, run, _CONTINUING_RATE, _CONTINUING_EPOCHS)


def _fit(start: Perceptron | None, contests: Contests, run: Run, rate: float, epochs: int) -> Perceptron:
    with brief_spinning():
        import torch
        from torch.nn import functional

        from starhop.training.devices import thread_limit

    rng, (count, width, columns) = np.random.default_rng(run.seed), contests.features.shape
    rows = contests.features.reshape(-1, columns)
    scaling = _scaling(rows[:: len(rows) // _SCALING_ROWS | 1], start)
    inputs = torch.from_numpy(inputs_of(rows, scaling)).view(count, width, -1)
    scores = torch.from_numpy(contests.scores)
    weights = [
        torch.tensor(one, requires_grad=True) for one in (start[1:] if start else _initial(columns, rng))
    ]
    first, first_bias, second, second_bias, last = weights
    optimiser = torch.optim.AdamW(weights, weight_decay=_WEIGHT_DECAY, fused=True)
    size = min(math.ceil(count / _SMALLEST_BATCH), _MOST_BATCHES)
    orders = (rng.permutation(count) for _ in range(min(epochs, math.ceil(_MOST_SEEN / count))))
    batches = [batch for order in orders for batch in np.array_split(order, size)]
    with thread_limit(1), torch.enable_grad():  # The matrices are too small for a second thread to help.
        for step, batch in enumerate(map(torch.from_numpy, batches)):
            share = min(1, (step + 1) / min(_WARM_UP_STEPS, len(batches) / 5)) * (1 - step / len(batches))
            optimiser.param_groups[0]["lr"] = share * rate
            lower = functional.linear(inputs[batch], first, first_bias).relu_()
            logits = scores[batch] + functional.linear(lower, second, second_bias).relu_() @ last
            optimiser.zero_grad()
            (logits.logsumexp(1) - logits[:, 0]).mean().backward()  # type: ignore[no-untyped-call]
            optimiser.step()
    return Perceptron(scaling, *(one.detach().numpy() for one in weights))


def _initial(columns: int, rng: np.random.Generator) -> list[Floats]:
    """The last layer starts at zero, so fitting starts from the uncorrected scores."""
    lower, upper = _UNITS
    layers = [
        rng.normal(0, columns**-0.5, (lower, columns)),
        np.zeros(lower),
        rng.normal(0, lower**-0.5, (upper, lower)),
        np.zeros(upper),
        np.zeros(upper),
    ]
    return [one.astype(np.float32) for one in layers]


def _scaling(rows: Floats, start: Perceptron | None) -> Floats:
    """A feature's unit is a quarter of its usual size. Later examples only widen the limits."""
    scaling = np.tile(np.array([1, -np.inf, np.inf, 0, 1], np.float32), (rows.shape[1], 1))
    if start:
        scaling[:, UNIT] = start.scaling[:, UNIT]
    else:
        scaling[:, UNIT] = [np.median(one[one > 0]) / 4 if one.any() else 1 for one in np.abs(rows.T)]
    squashed = inputs_of(rows, scaling)
    scaling[:, LOWEST], scaling[:, HIGHEST] = squashed.min(0), squashed.max(0)
    scaling[:, MEAN], scaling[:, GAIN] = squashed.mean(0), 1 / np.maximum(squashed.std(0), 0.5)
    if start:
        scaling[:, LOWEST] = np.minimum(scaling[:, LOWEST], start.scaling[:, LOWEST])
        scaling[:, HIGHEST] = np.maximum(scaling[:, HIGHEST], start.scaling[:, HIGHEST])
        scaling[:, MEAN:] = start.scaling[:, MEAN:]
    return scaling
