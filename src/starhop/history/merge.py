"""Adds a new log's clicks to a model's window, so that no click counts twice."""

from dataclasses import dataclass, replace

import numpy as np

from starhop.arrays import Array, Ints, Mask, offsets_of, spans
from starhop.history.window import Window
from starhop.logs import log_account
from starhop.logs.log_account import MAX_SESSION_CLICKS
from starhop.logs.runs import changes, places_in_runs, run_numbers, run_offsets
from starhop.sessions import DAY, Sessions

LONGEST_PAUSE = DAY // 2
"""Between two parts of a session, in a log that is not cut at pauses. Some shops use each day's ids again."""


@dataclass(frozen=True)
class Merged:
    window: Window
    fresh: Mask
    """The window's clicks that it did not have before."""
    skipped: dict[str, int]
    """The new log's other clicks, by reason."""


def merge(
    window: Window,
    new: Sessions,
    visitors: Ints,
    gap: int | None,
    learned: Ints,
    cap: int = MAX_SESSION_CLICKS,
) -> Merged:
    """`new` has the window's item rows, and has times if and only if the window has.

    Without times, `learned` has the visitors of all sessions that the model has learned.
    """
    old, total = window.sessions, len(new.clicks)
    earlier = np.isin(visitors, learned) if new.times is None else new.times[new.offsets[:-1]] <= window.since
    gone = earlier & ~np.isin(visitors, window.visitors)
    forgotten = window.has_forgotten(new, visitors)
    forgotten_clicks, gone = int(new.lengths[forgotten].sum()), gone | forgotten
    new, visitors = new.take(np.flatnonzero(~gone)), visitors[~gone]
    both, visitors = old.joined(replace(new, users=None)), np.concatenate([window.visitors, visitors])
    owners, is_new = both.owners, np.arange(len(both.clicks)) >= len(old.clicks)
    times = np.zeros(len(owners), np.int64) if both.times is None else both.times

    touched = np.isin(visitors, visitors[len(old) :])
    at = np.flatnonzero(touched[owners])
    events = [] if both.events is None else [both.events[at]]
    repeated = _is_repeated([visitors[owners[at]], times[at], both.clicks[at], *events], is_new[at])
    order = np.lexsort((times[at], visitors[owners[at]]))
    at, once = at[order], ~repeated[order]
    numbers = run_numbers(_starts(visitors[owners[at]], times[at], owners[at], gap or LONGEST_PAUSE))
    at, starts = at[once], changes(numbers[once])
    too_long = is_new[at] & (places_in_runs(starts) >= cap)
    at, starts = at[~too_long], starts[~too_long]

    others = np.flatnonzero(~touched)
    at = np.concatenate([spans(both.offsets[others], both.lengths[others]), at])
    lengths = np.concatenate([both.lengths[others], np.diff(run_offsets(starts))])
    firsts = offsets_of(lengths)[:-1]
    order = np.lexsort((at[firsts], times[at[firsts]]))
    at, offsets = at[spans(firsts[order], lengths[order])], offsets_of(lengths[order])
    skipped = {
        "already learned": int(repeated.sum()),
        "older than the model's window": total - len(new.clicks) - forgotten_clicks,
        "forgotten": forgotten_clicks,
        log_account.too_long(cap): int(too_long.sum()),
    }
    return Merged(
        replace(window, sessions=both.of_clicks(at, offsets), visitors=visitors[owners[at[offsets[:-1]]]]),
        is_new[at],
        {reason: count for reason, count in skipped.items() if count},
    )


def _is_repeated(keys: list[Array], is_new: Mask) -> Mask:
    """The new clicks that an old one with the same keys answers for. Each old one answers for one."""
    order = np.lexsort(keys)  # Stable, so old clicks come first.
    starts = np.logical_or.reduce([changes(key[order]) for key in keys])
    runs = run_numbers(starts)
    repeated = np.zeros(len(order), np.bool_)
    repeated[order] = places_in_runs(starts) < 2 * np.bincount(runs, ~is_new[order])[runs]
    return repeated & is_new


def _starts(visitors: Ints, times: Ints, owners: Ints, pause: int) -> Mask:
    """A visitor's clicks part at a longer pause, unless one of the sessions that they came in spans it."""
    lasts = np.zeros(owners.max(initial=0) + 1, np.int64)
    np.maximum.at(lasts, owners, np.arange(len(owners)))
    starts = changes(visitors)
    starts[1:] |= (np.diff(times) > pause) & (np.maximum.accumulate(lasts[owners]) == np.arange(len(owners)))[
        :-1
    ]
    return starts
