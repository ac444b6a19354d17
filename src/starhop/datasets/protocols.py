"""The literature's other ways to cut a log: leave-one-out, k-core filtering and slices of time."""

from dataclasses import replace

import numpy as np

from starhop.errors import LogError
from starhop.logs.log import Log
from starhop.logs.outliers import without_clicks
from starhop.logs.summary import iso_times


def k_core(log: Log, k: int) -> Log:
    """The largest part in which every session and every item has at least k clicks."""
    clicks, owners = log.sessions.clicks, log.sessions.owners
    left = np.arange(len(clicks))
    while len(left):
        enough = (np.bincount(clicks[left])[clicks[left]] >= k) & (
            np.bincount(owners[left])[owners[left]] >= k
        )
        if enough.all():
            break
        left = left[enough]
    if not len(left):
        raise LogError(f"No click is left once every session and item must have {k}. Give a lower --core.")
    dropped = np.ones(len(clicks), np.bool_)
    dropped[left] = False
    note = f"Only the {k}-core is kept. It counts the test clicks too, which flatters every model."
    return replace(without_clicks(log, dropped, f"outside the {k}-core", note), protocol=f"{k}-core")


def leave_one_out(log: Log) -> Log:
    """Each session's last click is a test target, and the one before it a validation target.

    A session keeps its first click for training, so a short one has no such targets.
    """
    sessions = log.sessions
    tests, valids = (sessions.offsets[1:][sessions.lengths > back] - back for back in (1, 2))
    if not len(valids):
        raise LogError(
            "Leave-one-out needs sessions of three clicks or more. For users' histories, give --session."
        )
    kept = np.ones(len(sessions.clicks), np.bool_)
    kept[tests] = kept[valids] = False
    return replace(
        log,
        sessions=sessions.keep(kept),
        test=sessions.examples_at(tests),
        valid=sessions.examples_at(valids),
        protocol=", ".join(
            filter(None, [log.protocol, "leave-one-out, which learns from after its targets"])
        ),
    )


def time_slices(log: Log, count: int, span: int | None) -> dict[str, Log]:
    """By name, the sessions that start in each of several evenly spaced periods, which may overlap."""
    if log.sessions.times is None:
        raise LogError("--slices needs times, and the log has none.")
    starts = log.sessions.times[log.sessions.offsets[:-1]]
    first, period = int(starts[0]), int(starts[-1]) + 1 - int(starts[0])
    if span is not None and span > period:
        raise LogError("--slice-span is longer than the log.")
    slices = {}
    for number in range(count):
        if span is None:
            start, end = (first + period * one // count for one in (number, number + 1))
        else:
            start = first + (period - span) * number // max(count - 1, 1)
            end = start + span
        places = np.arange(*np.searchsorted(starts, [start, end]))
        name = f"slice {number + 1}, from {iso_times(np.array([start]))[0][:10]}"
        if not len(places):
            raise LogError(f"No session starts in {name}. Give fewer --slices.")
        slices[name] = log.take(places)
    return slices
