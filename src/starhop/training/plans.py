"""Which examples each step takes, and at what learning rate."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from starhop.arrays import Ints, Mask
from starhop.models.network import NetworkSettings

_WARM_UP_STEPS = 50
_SMALLEST_BATCH = 4
BATCH_OF_A_CORE = 512
"""With fewer, a step's fixed costs outweigh its examples. Learning rates are given for this size."""
_AMPLE_STEPS, _RATE_POWER = 1000, 0.4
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


def first_plan(settings: NetworkSettings, examples: int, cores: int = 1) -> Plan:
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

    size, rate = _batch_and_rate(settings, examples, cores)
    return Plan(settings.epochs, _steps(examples, size), order, rate, settings.schedule)


def continuing_plan(settings: NetworkSettings, fresh: Mask, cores: int = 1) -> Plan:
    """A short run on the marked examples, mixed with the latest others so that those are not forgotten."""
    new = np.flatnonzero(fresh)
    replayed = min(len(fresh) - len(new), round(settings.replay * len(new)))
    first = max(len(fresh) - len(new) - 4 * replayed, 0)
    old = first + np.flatnonzero(~fresh[first:])

    def order(rng: np.random.Generator) -> Ints:
        chosen = np.concatenate([new, rng.choice(old, replayed, replace=False)])
        return rng.permutation(chosen) if settings.shuffle else np.sort(chosen)

    boost = min(max(math.sqrt(len(new) / len(fresh) / _USUAL_NEW_SHARE), 1), _MOST_BOOST)
    # A few new examples get smaller batches, or new items would hardly move.
    size, rate = _batch_and_rate(
        settings, min(len(fresh), round((len(new) + replayed) / _SHARE_OF_MIN_STEPS)), cores
    )
    rate *= min(settings.continue_rate * boost, max(settings.continue_rate, _MOST_BOOSTED))
    steps = _steps(len(new) + replayed, size)
    return Plan(min(settings.epochs, _MOST_CONTINUING_EPOCHS), steps, order, rate, "linear")


def _batch_and_rate(settings: NetworkSettings, examples: int, cores: int) -> tuple[int, float]:
    """Unless it is set, a batch grows with the cores for as long as that leaves ample steps."""
    seen, size, rate = settings.epochs * examples, settings.batch_size, settings.learning_rate
    if not size:
        size = max(min(cores * BATCH_OF_A_CORE, seen // _AMPLE_STEPS), BATCH_OF_A_CORE)
        rate *= (size / BATCH_OF_A_CORE) ** _RATE_POWER
    return min(size, max(_SMALLEST_BATCH, seen // settings.min_steps)) if settings.min_steps else size, rate


def _steps(examples: int, batch_size: int) -> int:
    """No batch is left with one example, which batch normalisation cannot take."""
    return max(1, min(math.ceil(examples / batch_size), examples // 2))
