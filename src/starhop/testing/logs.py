"""Small simulated logs whose right answers are known."""

from collections.abc import Sequence

import numpy as np

from starhop.items import ItemIndex
from starhop.logs.log import Log
from starhop.sessions import SECOND, Sessions

RING = (
    "007",
    "7",
    "7.0",
    "0",
    "NA",
    "null",
    "[PAD]",
    "=1+1",
    "<b>été</b>",
    *(f"item {n}" for n in range(51)),
)
"""Ids that must stay text, and some plain ones."""


def log_of(sessions: Sequence[Sequence[str]], timed: bool = True) -> Log:
    """Sessions start an hour apart, and their clicks are a second apart."""
    items = ItemIndex(dict.fromkeys(item for session in sessions for item in session))
    plain = Sessions.from_lists([items.rows(session).tolist() for session in sessions])
    seconds = 1_700_000_000 + 3600 * plain.owners + np.arange(len(plain.clicks)) - plain.offsets[plain.owners]
    ids = np.array([f"s{number}" for number in range(len(sessions))], object)
    return Log(
        Sessions(plain.clicks, plain.offsets, seconds * SECOND if timed else None), items, ids, len(seconds)
    )


def ring_sessions(count: int = 600, seed: int = 0) -> list[list[str]]:
    """Each session starts anywhere on `RING` and walks along it for 2 to 5 clicks."""
    rng = np.random.default_rng(seed)
    walks = zip(rng.integers(len(RING), size=count), rng.integers(2, 6, count), strict=True)
    return [[RING[(start + step) % len(RING)] for step in range(length)] for start, length in walks]
