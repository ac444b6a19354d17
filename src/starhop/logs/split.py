"""Splitting sessions by time, so that nothing is learned from after the moment of the split."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from starhop.arrays import Ints, Mask
from starhop.errors import LogError
from starhop.logs.log import Log
from starhop.logs.spans import parse_span
from starhop.sessions import Examples, Sessions


def first_held_out(sessions: Sessions, holdout: str | None) -> int:
    """The number of sessions that come before a holdout such as `7d` or `10%`."""
    if holdout is None:
        return len(sessions)
    share = re.fullmatch(r"(\d+(?:\.\d+)?) *%", str(holdout).strip())
    if share and 0 < float(share[1]) < 100:
        return len(sessions) - max(1, round(len(sessions) * float(share[1]) / 100))
    span = parse_span(str(holdout))
    if span is None:
        raise LogError(
            f"Cannot read --holdout {holdout!r}. "
            "Give a span such as 7d or 12h, or a share below 100% such as 10%."
        )
    if sessions.times is None:
        raise LogError(f"--holdout {holdout} needs times, and the log has none. Give a share such as 10%.")
    first = int(np.searchsorted(sessions.times[sessions.offsets[:-1]], sessions.times.max() - span, "right"))
    if first == len(sessions):
        raise LogError(f"No session starts in the log's last {holdout}. Give a longer --holdout.")
    return first


def first_of_newest(sessions: Sessions, examples: int) -> int:
    """Where the newest sessions start that hold at most this many examples, but at least one."""
    from_here_on = np.cumsum((sessions.lengths - 1)[::-1])[::-1]
    return min(int((from_here_on > examples).sum()), int((from_here_on > 0).sum()) - 1)


def cutoff_time(sessions: Sessions, first: int) -> int | None:
    """The start of session `first` or, if there is no such session, the moment after the last click."""
    if sessions.times is None:
        return None
    return int(sessions.times[sessions.offsets[first]] if first < len(sessions) else sessions.times.max() + 1)


def clicks_before(sessions: Sessions, first: int) -> Mask:
    """The clicks of the sessions before `first`, less those made after it started."""
    kept: Mask = np.arange(len(sessions.clicks)) < sessions.offsets[first]
    cutoff = cutoff_time(sessions, first)
    return kept if sessions.times is None or cutoff is None else kept & (sessions.times <= cutoff)


def by_first_click(sessions: Sessions) -> Ints:
    """The clicked items in the order of their first click, so that any earlier period has the first ones."""
    clicks = sessions.clicks
    if sessions.times is not None:
        clicks = clicks[np.argsort(sessions.times, kind="stable")]
    items, first = np.unique(clicks, return_index=True)
    return items[np.argsort(first)]


def hash_ids(session_ids: Iterable[str]) -> Ints:
    digests = (hashlib.blake2b(text.encode(), digest_size=8).digest() for text in session_ids)
    return np.frombuffer(b"".join(digests), "<i8")


@dataclass(frozen=True)
class Boundary:
    """What a model must remember to tell the sessions that it learned from apart from later ones."""

    cutoff: int | None
    trained: Ints
    """Hashes of the training sessions' ids."""

    def unseen(self, log: Log) -> Ints:
        """The sessions of a log that may be scored."""
        sessions = log.sessions
        unseen = np.ones(len(sessions), np.bool_)
        doubtful = np.arange(len(sessions))
        if self.cutoff is not None and sessions.times is not None:
            starts = sessions.times[sessions.offsets[:-1]]
            unseen, doubtful = starts > self.cutoff, np.flatnonzero(starts == self.cutoff)
        unseen[doubtful] = ~np.isin(hash_ids(log.session_ids[doubtful]), self.trained)
        return np.flatnonzero(unseen)


@dataclass(frozen=True)
class Division:
    """Training sessions divided into older ones to fit on and the newest ones to check on."""

    older: Sessions
    newest: Examples
    """Items that `older` lacks have rows beyond any catalogue here, which makes them unknown."""
    fresh: Mask
    """The clicks that are not in `older`."""
    by_time: bool
    """False where the sessions overlap so much that a cut in time would leave too little before it."""


def divide(sessions: Sessions, examples: int) -> Division:
    """Set aside the newest sessions, and at most this many of their examples."""
    first = first_of_newest(sessions, examples)
    kept = clicks_before(sessions, first)
    older = sessions.keep(kept)
    by_time = 2 * older.example_count >= sessions.offsets[first] - first
    if not by_time:
        kept = np.arange(len(kept)) < sessions.offsets[first]
        older = sessions.keep(kept)
    # Without a cut in time, an item that only the newest sessions click can have a row among the older ones.
    size = int(sessions.clicks.max()) + 1
    rows = np.arange(size) + size * (older.counts(size) == 0)
    newest = sessions.renumbered(rows).examples(np.arange(len(kept)) >= sessions.offsets[first])
    return Division(older, newest.take(slice(max(examples, 1))), ~kept, bool(by_time))
