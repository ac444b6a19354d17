"""Clicks in the order in which they happened, as the live counts take them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from starhop.arrays import Ints, Mask
from starhop.items import tidy
from starhop.logs.hashes import hash_ids
from starhop.sessions import Sessions

MOST_WARM_UP_CLICKS = 500_000
_NO_HASHES: Ints = np.zeros(0, np.int64)
_NEGATIVE = np.iinfo(np.int64).min


class Stream(NamedTuple):
    """All arrays are int64, but for the events."""

    visitors: Ints
    items: Ints
    """A trained item's row, and any other item's key."""
    times: Ints
    events: Ints
    contexts: Ints

    @classmethod
    def of(cls, sessions: Sessions, visitors: Ints, items: Ints, chosen: Mask) -> tuple["Stream", Ints]:
        """The chosen clicks, and the position of each in `sessions`. `items` has each row's number here."""
        assert sessions.times is not None
        at = np.flatnonzero(chosen)
        at = at[np.argsort(sessions.times[at], kind="stable")]
        owners = np.searchsorted(sessions.offsets, at, "right") - 1
        events = np.zeros(len(at), np.int8) if sessions.events is None else sessions.events[at]
        contexts = np.zeros(len(at), np.int64) if sessions.contexts is None else sessions.contexts[at]
        return cls(visitors[owners], items[sessions.clicks[at]], sessions.times[at], events, contexts), at


def item_keys(ids: Sequence[str], hashed: Ints = _NO_HASHES) -> Ints:
    """Negative numbers that stand for items with no trained row: those `hashed` already, and then the ids."""
    return np.concatenate([hashed, hash_ids(map(tidy, ids))]) | _NEGATIVE


def warm_up(sessions: Sessions, visitors: Ints, trained: int) -> Stream:
    """The newest clicks that a model has learned, so that live counts do not start from nothing."""
    recent = sessions.newest(MOST_WARM_UP_CLICKS)
    own = visitors[len(sessions) - len(recent) :]
    return Stream.of(recent, own, np.arange(trained), np.ones(len(recent.clicks), np.bool_))[0]
