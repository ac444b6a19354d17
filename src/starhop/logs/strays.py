"""Times that lie far outside the rest of a log, as those from a device with a wrong clock do.

Holdouts, cut-offs and ages all count from a log's last click, so one such time would move them all.
"""

import time

import numpy as np

from starhop.arrays import Ints, Mask
from starhop.sessions import DAY, SECOND
from starhop.support import spill

LARGEST_PERCENT = 2
"""Of the sessions, on one side of the log. More are a part of it, unless they lie in the future."""
FEWEST_SESSIONS = 10
"""A smaller log does not show what is usual."""
_HOUR = DAY // 24


def stray_times(times: Ints, offsets: Ints) -> Mask:
    """The clicks beyond a long pause at either end. Each session's times are sorted."""
    hours = np.unique(np.concatenate([_hours(times[part]) for part in spill.pieces(len(times))]))
    pauses, strays = np.diff(hours), np.zeros(len(times), np.bool_)
    if len(offsets) <= FEWEST_SESSIONS or pauses.max(initial=0) <= DAY:
        return strays
    starts, ends = np.sort(times[offsets[:-1]]), np.sort(times[offsets[1:] - 1])
    few = max(LARGEST_PERCENT * len(starts) // 100, 1)
    before, after = np.searchsorted(starts, hours[1:]), len(ends) - np.searchsorted(ends, hours[1:])
    future = (hours[1:] > time.time() * SECOND + DAY) & (after < len(ends) / 2)
    early, late = before <= few, (after <= few) | future
    # Weekends and holidays are pauses too, so one counts only if it is twice as long as any within the log.
    shortest = max(DAY, 2 * int(pauses[~(early | late)].max(initial=0)))
    for pause in np.flatnonzero(late & (pauses > shortest))[:1]:
        strays |= times >= hours[pause + 1]
    # Old clicks do little harm, and a site's first visitors may really have come long before the others.
    for pause in np.flatnonzero(early & (pauses > max(shortest, 365 * DAY)))[-1:]:
        strays |= times < hours[pause + 1]
    return strays


def _hours(times: Ints) -> Ints:
    """The start of each hour that has a click."""
    first = int(times.min()) // _HOUR
    return (first + np.flatnonzero(np.bincount(times // _HOUR - first))) * _HOUR
