"""Orders whose number, time and customer are written on their first line alone."""

from dataclasses import replace

import numpy as np

from starhop.arrays import Ints, Mask
from starhop.logs.findings import Findings
from starhop.logs.names import is_order_name
from starhop.logs.rows import NO_TIME, Labels, Rows


def fill_from_first_lines(rows: Rows, findings: Findings) -> Rows:
    """In a log that is not of orders, only if no session has a time on any later row."""
    session, time = rows.session, rows.time
    if session is None:
        return rows
    is_order = is_order_name(findings.reading.columns["session"]) and not rows.event
    if not is_order and (time is None or time.min(initial=0) > NO_TIME):
        return rows
    untimed = np.ones(len(rows), np.bool_) if time is None else time == NO_TIME
    unnamed = session.equals("")
    later = untimed & ~rows.item.equals("") & ~rows.unreadable
    if time is None or not is_order:
        later &= unnamed if time is None else ~unnamed
    if not later.any():
        return rows
    codes = session.codes[_last_row(~unnamed)]
    if time is None:
        first = _last_row(~unnamed)
    else:
        timed = np.flatnonzero(~untimed & ~unnamed & ~rows.unreadable)
        if not is_order and len(np.unique(codes[timed])) < len(timed):
            return rows
        firsts = np.full(len(session.names), -1)
        firsts[codes[timed][::-1]] = timed[::-1]
        first = firsts[codes]
    later &= (first >= 0) & ~unnamed[first]
    if not later.any():
        return rows
    source = np.where(later, first, np.arange(len(rows)))
    findings.notes.append(
        f"Rows that took their time or their order from its first line: {np.count_nonzero(later):,}."
    )
    return replace(
        rows,
        session=session[source],
        time=None if time is None else time[source],
        user=rows.user and _filled(rows.user, source),
    )


def _last_row(marked: Mask) -> Ints:
    """For each row, the nearest marked one at or above it, or else the first."""
    return np.maximum.accumulate(np.where(marked, np.arange(len(marked)), 0))


def _filled(labels: Labels, source: Ints) -> Labels:
    return labels[np.where(labels.equals(""), source, np.arange(len(source)))]
