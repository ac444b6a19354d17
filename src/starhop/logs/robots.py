"""Finds the sessions that no person could have made.

Each sign counts only where it sets sessions apart from the rest of their log, so a simulated log in which
everyone clicks in order, or at once, loses nothing.
"""

import numpy as np

from starhop.arrays import Ints, Mask
from starhop.logs.runs import changes
from starhop.logs.sweeps import find_sweeps
from starhop.sessions import SECOND, Sessions

MOST_VIEWS_OF_AN_ITEM = 100
FAST_CLICKS = 10
"""So many views, at under a second each."""
RUSH, EVENNESS = 3, 3
"""A crawl comes so many times as fast as the usual traffic, and is so many times as evenly spread."""

_SLOW_STEP = 5 * SECOND
_SAMPLED_CLICKS = 200_000
_MATCHES_IN_A_STRETCH = 100
"""Traffic is judged in stretches that usually have this many pairs of clicks on one item."""
_LASTING = 4
"""Stretches in a row."""
_FEWEST_STRETCHES, _SAMPLED_STRETCHES = 20, 100


def find_robots(sessions: Sessions, ids: list[str], ordered: bool) -> dict[str, Mask]:
    """For each sign that occurs, the sessions that show it first. Whoever buys is a person.

    `ids` are sorted. Baskets are not `ordered`.
    """
    signs = {"viewing one item over and over": np.concatenate([*map(_reloading, sessions.parts())])}
    if ordered:
        signs["walking the items in the order of their ids"] = find_sweeps(sessions, ids)
    if ordered and sessions.times is not None and _has_pace(sessions):
        signs["clicking faster than a person can"] = _hurrying(sessions, sessions.times)
        # Without a sweep, which would take the people who came at the same time with it.
        rest = ~np.logical_or.reduce([*signs.values()])
        others = sessions if rest.all() else sessions.take(np.flatnonzero(rest))
        if len(others) and others.times is not None:
            rest[rest] = _crawling(others, others.times)
            signs["crawling all items in a rush"] = rest
    found, suspects = {}, np.ones(len(sessions), np.bool_)
    if sessions.events is not None and any(marked.any() for marked in signs.values()):
        suspects = sessions.marked_lengths(sessions.events > 0) == 0
    for sign, marked in signs.items():
        if (marked := marked & suspects).any():
            found[sign] = marked
            suspects &= ~marked
    return found


def _marked(sessions: Sessions, chosen: Ints) -> Mask:
    marked = np.zeros(len(sessions), np.bool_)
    marked[chosen] = True
    return marked


def _reloading(sessions: Sessions) -> Mask:
    """Sessions in which one item has most of the views, and too many."""
    chosen = np.flatnonzero(sessions.lengths > MOST_VIEWS_OF_AN_ITEM)
    long = sessions.take(chosen)
    pairs, counts = np.unique(long.owners << 32 | long.clicks, return_counts=True)
    owners = pairs >> 32
    return _marked(
        sessions, chosen[owners[(counts > MOST_VIEWS_OF_AN_ITEM) & (2 * counts > long.lengths[owners])]]
    )


def _hurrying(sessions: Sessions, times: Ints) -> Mask:
    """Clicks that all share one time were sent together, and say nothing of their speed."""
    chosen: Ints = np.flatnonzero(sessions.lengths >= FAST_CLICKS)
    starts, ends = sessions.offsets[chosen], sessions.offsets[chosen + 1] - 1
    spans = times[ends] - times[starts]
    chosen = chosen[(spans > 0) & (spans < (ends - starts) * SECOND)]
    return _marked(sessions, chosen)


def _has_pace(sessions: Sessions) -> bool:
    """Whether the log's times show how long its visitors take, as dates and the times of orders do not."""
    some = _sample(sessions)
    if some.times is None:
        return False
    steps = np.diff(some.times)[~changes(some.owners)[1:]]
    return bool(10 * np.count_nonzero(steps >= _SLOW_STEP) > len(steps))


def _sample(sessions: Sessions) -> Sessions:
    return sessions.take(np.arange(0, len(sessions), len(sessions.clicks) // _SAMPLED_CLICKS + 1))


def _crawling(sessions: Sessions, times: Ints) -> Mask:
    """Sessions without a repeat, in a rush of traffic that has no favourite items."""
    marked = np.zeros(len(sessions), np.bool_)
    overall = _concentration(_sample(sessions))
    size = int(np.sqrt(2 * _MATCHES_IN_A_STRETCH / max(overall, 1e-9)))
    bounds = np.unique(np.searchsorted(sessions.offsets, np.arange(0, len(sessions.clicks), size)))
    bounds = np.append(bounds[:-1], len(sessions))
    if len(bounds) <= _FEWEST_STRETCHES:
        return marked
    durations = times[sessions.offsets[bounds[1:] - 1]] - times[sessions.offsets[bounds[:-1]]]
    durations = durations / np.diff(sessions.offsets[bounds])

    def stretch(number: int) -> Sessions:
        return sessions.between(bounds[number], bounds[number + 1])

    sampled = range(0, len(durations), len(durations) // _SAMPLED_STRETCHES + 1)
    usual = np.median([_concentration(stretch(number)) for number in sampled])
    rushed = np.flatnonzero(RUSH * durations < np.median(durations)).tolist()
    even = {number for number in rushed if EVENNESS * _concentration(stretch(number)) < usual}
    for number in even:
        if any(
            even.issuperset(range(first, first + _LASTING))
            for first in range(number - _LASTING + 1, number + 1)
        ):
            some = stretch(number)
            distinct = np.bincount(some.owners[some.first_visits()])
            marked[bounds[number] : bounds[number + 1]] = distinct == some.lengths
    return marked


def _concentration(sessions: Sessions) -> float:
    """The chance that two clicks are on one item, where a session clicks an item once."""
    counts = np.unique(sessions.clicks[sessions.first_visits()], return_counts=True)[1].astype(np.float64)
    return float(counts @ (counts - 1) / max(counts.sum() * (counts.sum() - 1), 1))
