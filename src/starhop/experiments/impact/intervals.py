"""Estimates with 95% intervals, whose unit is the session."""

import math
from typing import NamedTuple

import numpy as np
from scipy import stats

from starhop.arrays import Floats
from starhop.evaluation.significance import CONFIDENCE

_Z = float(stats.norm.ppf((1 + CONFIDENCE) / 2))


class Estimate(NamedTuple):
    value: float
    interval: tuple[float, float] | None


def rate(hits: Floats, trials: Floats) -> Estimate | None:
    """In percent. Wilson's interval, for as many independent trials as the sessions' are worth."""
    if not (total := float(trials.sum())):
        return None
    share, sessions = float(hits.sum()) / total, int(np.count_nonzero(trials))
    variance = float(((hits - share * trials) ** 2).sum()) / total**2
    size = min(share * (1 - share) / variance, total) if variance else sessions
    centre = (share + _Z**2 / (2 * size)) / (1 + _Z**2 / size)
    reach = _Z * math.sqrt(share * (1 - share) / size + _Z**2 / (4 * size**2)) / (1 + _Z**2 / size)
    return Estimate(100 * share, (100 * max(centre - reach, 0), 100 * min(centre + reach, 1)))


def mean(values: Floats) -> Estimate:
    """Student's interval. There is none while all the values are the same."""
    centre, error = float(values.mean()), float(stats.sem(values)) if len(values) > 1 else 0
    reach = float(stats.t.ppf((1 + CONFIDENCE) / 2, len(values) - 1)) * error
    return Estimate(centre, (centre - reach, centre + reach) if error else None)


def difference(own: Estimate | None, control: Estimate | None) -> Estimate | None:
    """Newcombe's method: each end lies as far out as the two arms' own reaches give in quadrature."""
    if own is None or control is None:
        return None
    value = own.value - control.value
    if own.interval is None or control.interval is None:
        return Estimate(value, None)
    below = math.hypot(own.value - own.interval[0], control.interval[1] - control.value)
    above = math.hypot(own.interval[1] - own.value, control.value - control.interval[0])
    return Estimate(value, (value - below, value + above))
