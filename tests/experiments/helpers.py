import numpy as np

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
