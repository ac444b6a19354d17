from dataclasses import replace

import numpy as np

from starhop.sessions import SECOND
from starhop.testing.logs import log_of

TINY = {"dim": 8, "epochs": 1, "min_steps": 0, "batch_size": 600, "learning_rate": 0.03, "bfloat16": False}
TINY_FLAGS = [f"--set={key}={value}" for key, value in TINY.items()]


def wandering(count=200, items=70):
    """Simulated sessions of 2 to 13 clicks, which drift along a ring of items and often step back."""
    rng = np.random.default_rng(0)
    walks = (rng.integers(items) + rng.integers(-1, 4, 2 + at % 12).cumsum() for at in range(count))
    return [[f"item {place % items}" for place in walk] for walk in walks]


SESSIONS = wandering()
LOG = log_of(SESSIONS)


def _launch():
    """Sessions 20 seconds apart. The second click of each of the last 20 is on an item that is new."""
    log = log_of([*SESSIONS[:180], *([first, "novelty", *rest] for first, *rest in SESSIONS[180:])])
    times = log.sessions.times - log.sessions.owners.astype(np.int64) * 3580 * SECOND
    return replace(log, sessions=replace(log.sessions, times=times))


LAUNCH = _launch()
