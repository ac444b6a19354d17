"""How the counting models discount a click that lies some steps away."""

from typing import Literal

import numpy as np

from starhop.arrays import Floats
from starhop.sessions import DAY, Sessions

Decay = Literal["div", "quadratic", "log", "linear", "same"]


def decay(name: Decay, longest: int) -> Floats:
    """The weights of gaps of 1 to `longest` steps. `linear` stops at 0, where its authors go negative."""
    gaps = np.arange(1.0, longest + 1)
    weights: dict[str, Floats] = {
        "div": 1 / gaps,
        "quadratic": 1 / gaps**2,
        "log": 1 / np.log10(gaps + 1.7),
        "linear": np.maximum(1 - 0.1 * gaps, 0),
        "same": np.ones(longest),
    }
    return weights[name]


def freshness(sessions: Sessions, days: float) -> Floats:
    """A weight for each session that falls by e every `days` before the last click. All 1 without times."""
    if sessions.times is None:
        return np.ones(len(sessions))
    ends = sessions.times[sessions.offsets[1:] - 1]
    ages: Floats = (sessions.now - ends) / (days * DAY)
    return np.exp(-np.minimum(ages, 500))
