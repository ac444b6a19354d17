"""Which examples each step takes, and at what learning rate."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from starhop.arrays import Ints, Mask
from starhop.models.network import NetworkSettings

_WARM_UP_STEPS = 50
_SMALLEST_BATCH = 16
_MOST_CONTINUING_EPOCHS = 3
_SHARE_OF_MIN_STEPS = 0.2
_USUAL_NEW_SHARE, _MOST_BOOST, _MOST_BOOSTED = 0.025, 3, 0.6
"""Where more of the examples are new, the rate of continuing grows with the root of their share."""
_KEYS_AT_ONCE = 2**20


@dataclass(frozen=True)
class Plan:
    epochs: int
    steps: int
    """The steps in each epoch. Their batches differ in size by at most one."""
    order: Callable[[np.random.Generator], Ints]
    """Draws the examples of one epoch."""
    peak_rate: float
    schedule: str

    def rate(self, step: int) -> float:
        if self.schedule == "step":
            return self.peak_rate * 0.1 ** (step // self.steps // 3)
        if self.schedule == "constant":
            return self.peak_rate
        total = self.epochs * self.steps
        return self.peak_rate * min(1, (step + 1) / min(_WARM_UP_STEPS, total / 5)) * (1 - step / total)


def first_plan(settings: NetworkSettings, examples: int) -> Plan:
    """Training from nothing, on examples that are numbered oldest first."""

    def order(rng: np.random.Generator) -> Ints:
        """Sorted by a uniform draw plus age. Each key goes above its number's bits, to sort in place."""
        packed = np.arange(examples)
        if settings.shuffle:
            bits = examples.bit_length()
            for part in np.array_split(packed, examples // _KEYS_AT_ONCE + 1):
                keys = (rng.random(len(part)) + settings.recency * part / examples) / (1 + settings.recency)
                part |= (keys * 2 ** (62 - bits)).astype(np.int64) << bits
            packed.sort()
            packed &= 2**bits - 1
        return packed

    steps = _steps(examples, _batch_size(settings, examples))
    return Plan(settings.epochs, steps, order, settings.learning_rate, settings.schedule)


def continuing_plan(settings: NetworkSettings, fresh: Mask) -> Plan:
    """A short run on the marked examples, mixed with the latest others so that those are not forgotten."""
    new = np.flatnonzero(fresh)
    replayed = min(len(fresh) - len(new), round(settings.replay * len(new)))
    first = max(len(fresh) - len(new) - 4 * replayed, 0)
    old = first + np.flatnonzero(~fresh[first:])

    def order(rng: np.random.Generator) -> Ints:
        chosen = np.concatenate([new, rng.choice(old, replayed, replace=False)])
        return rng.permutation(chosen) if settings.shuffle else np.sort(chosen)

    boost = min(max(math.sqrt(len(new) / len(fresh) / _USUAL_NEW_SHARE), 1), _MOST_BOOST)
    rate = settings.learning_rate * min(
        settings.continue_rate * boost, max(settings.continue_rate, _MOST_BOOSTED)
    )
    # A few new examples get smaller batches, or new items would hardly move.
    size = _batch_size(settings, min(len(fresh), round((len(new) + replayed) / _SHARE_OF_MIN_STEPS)))
    steps = _steps(len(new) + replayed, size)
    return Plan(min(settings.epochs, _MOST_CONTINUING_EPOCHS), steps, order, rate, "linear")


def _batch_size(settings: NetworkSettings, examples: int) -> int:
    if not settings.min_steps:
        return settings.batch_size
    return min(settings.batch_size, max(_SMALLEST_BATCH, settings.epochs * examples // settings.min_steps))


def _steps(examples: int, batch_size: int) -> int:
    """No batch is left with one example, which batch normalisation cannot take."""
    return max(1, min(math.ceil(examples / batch_size), examples // 2))
