"""Fits a perceptron by the cross-entropy of a softmax over each example's candidates."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from starhop.arrays import Floats, Ints, Mask
from starhop.models.base import Run
from starhop.ranking.perceptron import GAIN, HIGHEST, LOWEST, MEAN, UNIT, Perceptron, inputs_of
from starhop.support.cores import brief_spinning
from starhop.support.jit import kernel

_HARDEST, _OTHERS = 20, 11
WIDTH = 1 + _HARDEST + _OTHERS
_ABSENT = -1e4
_SCALING_ROWS = 50_000
_SMALLEST_BATCH, _MOST_BATCHES = 64, 100
_WARM_UP_STEPS = 10
_PIECE = 400


@dataclass(frozen=True)
class Recipe:
    fewest_examples: int = 300
    units: int = 32
    """In the first hidden layer."""
    smooth: bool = False
    epochs: int = 8
    most_seen: int = 120_000
    """Examples, over all epochs."""
    fewest_steps: int = 0
    """Few examples get more epochs, to reach this."""
    rate: float = 1e-2
    weight_decay: float = 1.0


CONTINUING = Recipe(fewest_examples=20, epochs=2, rate=2e-3)
"""A few small steps, which add up over many small days."""
_UPPER_UNITS = 16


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

    def take(self, chosen: Mask | Ints) -> "Contests":
        return Contests(self.features[chosen], self.scores[chosen])


@kernel
def _sample(scores: Floats, offsets: Ints, targets: Ints) -> tuple[Ints, Floats]:
    rows = np.empty((len(targets), WIDTH), np.int64)
    raised = np.full(rows.shape, _ABSENT, np.float32)
    for example, target in enumerate(targets):
        start = offsets[example]
        own = scores[start : offsets[example + 1]]
        order = np.argsort(-own, kind="mergesort")
        order = order[order != target]
        rows[example], raised[example, 0] = start + target, own[target]
        step = max((len(order) - _HARDEST) / _OTHERS, 1)
        for at in range(min(len(order), WIDTH - 1)):
            sampled = at >= _HARDEST
            place = _HARDEST + int((at - _HARDEST + example * 0.618 % 1) * step) if sampled else at
            rows[example, at + 1] = start + order[place]
            raised[example, at + 1] = own[order[place]] + (np.log(step) if sampled else 0)
    return rows, raised


def fitted(
    parts: Sequence[Contests], run: Run, recipe: Recipe, start: Perceptron | None = None
) -> Perceptron | None:
    """None if there are too few examples. They may have more features than `start` has.

    Every batch takes its share of each part, so the parts need not be copied into one.
    """
    count = sum(len(part.scores) for part in parts)
    if count < recipe.fewest_examples:
        return None
    with brief_spinning():
        import torch

        from starhop.models.kernels.precision import using_precision
        from starhop.models.parts.dense import linear
        from starhop.training.adam import Adam
        from starhop.training.devices import fastest_precision, thread_limit

    rng, columns = np.random.default_rng(run.seed), parts[0].features.shape[2]
    stride = count * WIDTH // _SCALING_ROWS | 1
    scaling = _scaling(
        np.concatenate([part.features.reshape(-1, columns)[::stride] for part in parts]), start
    )
    layers = _widened(start, columns) if start else _initial(columns, recipe.units, rng)
    first, first_bias, second, second_bias, last = weights = [
        torch.tensor(one, requires_grad=True) for one in layers
    ]
    optimiser = Adam(weights, [recipe.weight_decay] * len(weights), decoupled=True)
    size = min(math.ceil(count / _SMALLEST_BATCH), _MOST_BATCHES)
    epochs = max(
        min(recipe.epochs, math.ceil(recipe.most_seen / count)), math.ceil(recipe.fewest_steps / size)
    )
    batches = [
        batch
        for _ in range(epochs)
        for batch in zip(
            *(np.array_split(rng.permutation(len(part.scores)), size) for part in parts), strict=True
        )
    ]
    smooth = start.smooth if start else np.array([recipe.smooth], np.float32)
    unit: Callable[[torch.Tensor], torch.Tensor] = torch.nn.functional.silu if smooth[0] else torch.relu_
    precision = fastest_precision(torch.device("cpu"), bfloat16=False)

    def gradients(piece: Sequence[Ints]) -> Sequence[torch.Tensor]:
        """Of the summed loss of these examples of each part."""
        features, scores = Contests.joined([part.take(own) for part, own in zip(parts, piece, strict=True)])
        inputs = torch.from_numpy(inputs_of(features.reshape(-1, columns), scaling))
        with using_precision(precision), torch.enable_grad():
            upper = unit(linear(unit(linear(inputs, first, first_bias)), second, second_bias))
            logits = torch.from_numpy(scores) + (upper @ last).view(-1, WIDTH)
            return torch.autograd.grad((logits.logsumexp(1) - logits[:, 0]).sum(), weights)

    # The matrices are too narrow to split, so threads take pieces, which do not depend on their number.
    with thread_limit(1), ThreadPoolExecutor(run.threads) as pool:
        for step, batch in enumerate(batches):
            share = min(1, (step + 1) / min(_WARM_UP_STEPS, len(batches) / 5)) * (1 - step / len(batches))
            examples = sum(map(len, batch))
            pieces = zip(
                *(np.array_split(own, 2 ** (examples // _PIECE).bit_length()) for own in batch), strict=True
            )
            sums = zip(*(pool.map if examples >= _PIECE else map)(gradients, pieces), strict=True)
            optimiser.step([torch.stack(own).sum(0) / examples for own in sums], share * recipe.rate)
    return Perceptron._make([scaling, *(one.detach().numpy() for one in weights), smooth])


def _initial(columns: int, lower: int, rng: np.random.Generator) -> list[Floats]:
    """The last layer starts at zero, so fitting starts from the uncorrected scores."""
    layers = [
        rng.normal(0, columns**-0.5, (lower, columns)),
        np.zeros(lower),
        rng.normal(0, lower**-0.5, (_UPPER_UNITS, lower)),
        np.zeros(_UPPER_UNITS),
        np.zeros(_UPPER_UNITS),
    ]
    return [one.astype(np.float32) for one in layers]


def _widened(start: Perceptron, columns: int) -> list[Floats]:
    """New features start with no weight."""
    return [np.pad(start.first, ((0, 0), (0, columns - len(start.scaling)))), *start.layers[1:]]


def _scaling(rows: Floats, start: Perceptron | None) -> Floats:
    """A feature's unit is a quarter of its usual size. Later examples only widen the limits."""
    scaling = np.tile(np.array([1, -np.inf, np.inf, 0, 1], np.float32), (rows.shape[1], 1))
    before = start.scaling if start else scaling[:0]
    old, new = scaling[: len(before)], scaling[len(before) :]
    old[:, UNIT] = before[:, UNIT]
    new[:, UNIT] = [np.median(one[one > 0]) / 4 if one.any() else 1 for one in np.abs(rows.T[len(before) :])]
    squashed = inputs_of(rows, scaling)
    scaling[:, LOWEST], scaling[:, HIGHEST] = squashed.min(0), squashed.max(0)
    scaling[:, MEAN], scaling[:, GAIN] = squashed.mean(0), 1 / np.maximum(squashed.std(0), 0.5)
    old[:, LOWEST] = np.minimum(old[:, LOWEST], before[:, LOWEST])
    old[:, HIGHEST] = np.maximum(old[:, HIGHEST], before[:, HIGHEST])
    old[:, MEAN:] = before[:, MEAN:]
    return scaling
