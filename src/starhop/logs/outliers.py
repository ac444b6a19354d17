"""Takes stray times and robots out of a log's sessions."""

from dataclasses import replace

import numpy as np

from starhop.arrays import Mask
from starhop.logs import log_account as reasons
from starhop.logs.formats.table import excerpt
from starhop.logs.log import Log
from starhop.logs.robots import find_robots
from starhop.logs.strays import stray_times
from starhop.logs.summary import iso_times
from starhop.support import spill


def without_stray_times(log: Log) -> Log:
    times = log.sessions.times
    if times is None or not (strays := stray_times(times, log.sessions.offsets)).any():
        return log
    first, last = iso_times(np.array([times[strays].min(), times[strays].max()]))
    note = (
        f"Clicks dated far outside the rest of the log were dropped: {first} to {last}. "
        "--stray-times keep keeps them."
    )
    return without_clicks(log, strays, reasons.STRAY_TIME, note)


def without_robots(log: Log) -> Log:
    signs = find_robots(log.sessions, log.items.ids, ordered=not log.reading.get("baskets"))
    robots = np.logical_or.reduce([*signs.values()])
    if not signs or robots.all():
        return log
    found = "; ".join(
        f"{sign}: {marked.sum():,}, such as {excerpt(log.session_ids[marked.argmax()], 40)}"
        for sign, marked in signs.items()
    )
    note = f"Sessions of robots were set aside ({found}). --robots keep keeps them."
    return without_clicks(log, np.repeat(robots, log.sessions.lengths), reasons.ROBOT, note)


def without_clicks(log: Log, unwanted: Mask, reason: str, note: str) -> Log:
    """As if these clicks had never been in the file."""
    sessions, session_ids = (
        log.sessions.keep(~unwanted),
        log.session_ids[log.sessions.marked_lengths(~unwanted) > 0],
    )
    if sessions.times is not None and (np.diff(starts := sessions.times[sessions.offsets[:-1]]) < 0).any():
        order = np.argsort(starts, kind="stable")
        sessions, session_ids = sessions.take(order), session_ids[order]
    used = sessions.counts(len(log.items)) > 0
    sessions = sessions.renumbered(np.cumsum(used) - 1)
    if sessions.events is not None and not sessions.events.any():
        sessions = replace(sessions, events=None)
    spill.release()
    return replace(
        log,
        sessions=sessions,
        items=log.items.take(np.flatnonzero(used)),
        session_ids=session_ids,
        dropped={**log.dropped, reason: int(unwanted.sum())},
        notes=(*log.notes, note),
    )
