"""What the training sessions say about items, kept in the form that the features read."""

from typing import NamedTuple

import numpy as np

from starhop.arrays import Floats, Ints
from starhop.evaluation.ranks import is_repeat
from starhop.models.kernels.neighbours import SessionIndex
from starhop.sessions import DAY, EVENTS, Sessions

ITEM_FEATURES = ("clicks", "recent_rate", "latest_rate", "trend", "last_seen", "first_seen", "repeat_rate")
_LONGEST_UNIT = 7 * DAY
_PRIOR_CLICKS = 10
_NO_RATES = np.zeros((0, len(EVENTS) - 1), np.float32)


class Evidence(NamedTuple):
    clicks: Ints
    offsets: Ints
    postings: Ints
    posting_offsets: Ints
    session_freshness: Floats
    """1 for the newest session, halved with each unit of age."""
    session_weights: Floats
    """How much each session counts as a neighbour: less if it is long, and less if it is old."""
    item_features: Floats
    """One row an item, with the columns `ITEM_FEATURES`."""
    event_rates: Floats = _NO_RATES
    """Where clicks have types, the shares of each item's that were carts and purchases."""

    @classmethod
    def of(cls, sessions: Sessions, items: int) -> "Evidence":
        index, ages = SessionIndex.of(sessions, items), _ages(sessions)
        weights = (0.25 + 0.5 ** (ages / 2)) / np.sqrt(np.bincount(index.postings))
        features = _item_features(sessions, items, ages[sessions.owners])
        by_session = (0.5**ages).astype(np.float32), weights.astype(np.float32)
        return cls(*index, *by_session, features, _event_rates(sessions, items))


def _event_rates(sessions: Sessions, items: int) -> Floats:
    if sessions.events is None:
        return _NO_RATES
    pairs = sessions.clicks * np.int64(len(EVENTS)) + sessions.events
    counts = np.bincount(pairs, minlength=items * len(EVENTS)).reshape(items, -1)
    smoothed = counts + _PRIOR_CLICKS * counts.sum(0) / counts.sum()
    return np.ascontiguousarray(smoothed[:, 1:] / smoothed.sum(1, keepdims=True), np.float32)


def _ages(sessions: Sessions) -> Floats:
    """In tenths of the log's time, or weeks if those are shorter. Without times, of its sessions."""
    if sessions.times is not None:
        starts = sessions.times[sessions.offsets[:-1]]
        if span := sessions.now - int(starts[0]):
            return (sessions.now - starts) / min(span / 10, _LONGEST_UNIT)
    return np.linspace(10, 0, len(sessions))


def _item_features(sessions: Sessions, items: int, ages: Floats) -> Floats:
    clicks, counts = sessions.clicks, sessions.counts(items)

    def rate(half_life: float) -> Floats:
        """Clicks in a million, so that the figure holds as the log grows."""
        weights = 0.5 ** (ages / half_life)
        return np.bincount(clicks, weights, items) * 1e6 / weights.sum()  # type: ignore[no-any-return]

    last_seen, first_seen = np.full(items, ages.max()), np.zeros(items)
    np.minimum.at(last_seen, clicks, ages)
    np.maximum.at(first_seen, clicks, ages)
    examples = sessions.examples()
    repeats = np.bincount(examples.targets[is_repeat(examples)], minlength=items)
    recent, usual = rate(1), np.maximum(counts, 1) * 1e6 / len(clicks)
    repeat_rate = (repeats + 4 * repeats.sum() / len(clicks)) / (counts + 4)
    return np.stack(
        [counts, recent, rate(0.15), recent / usual, last_seen, first_seen, repeat_rate], 1
    ).astype(np.float32)
