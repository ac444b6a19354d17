"""Chooses the sessions of a log that get a list: the latest ones, or those that left a cart."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from starhop.api.read import read_log
from starhop.arrays import Ints
from starhop.errors import LogError
from starhop.live.journal.places import is_journal
from starhop.logs.dataset import Dataset
from starhop.logs.events import REMOVALS
from starhop.logs.log import Log
from starhop.logs.log_account import REMOVAL
from starhop.sessions import EVENTS, SECOND, wall_clock

IDLE = 3600 * SECOND
"""A cart counts as left once its session has had no click for so long."""
_CART, _PURCHASE = EVENTS.index("cart"), EVENTS.index("purchase")

Carts = dict[int, list[str]]
"""By a session's place in the log."""
Removals = dict[tuple[int, int], int]
"""By a visitor and an item's row, the last time that it was taken out of the cart."""


def chosen_sessions(log: Dataset, carts: Carts | None, age: int | None) -> Ints:
    sessions = log.sessions
    chosen = np.arange(len(sessions)) if carts is None else np.array(sorted(carts), np.int64)
    if age is None:
        return chosen
    if sessions.times is None:
        raise LogError("--since needs times, and the log has none. Name the column with --time.")
    return chosen[sessions.times[sessions.offsets[chosen + 1] - 1] >= sessions.now - age]


def removals(log: Dataset, sources: list[str], reading: Mapping[str, Any]) -> Removals:
    """They are no clicks, so the log is read once more for them alone."""
    if not log.dropped.get(REMOVAL):
        return {}
    own = {
        **reading,
        "like": log.reading,
        "events": sorted(REMOVALS),
        "robots": "keep",
        "stray_times": "keep",
    }
    try:
        found = read_log([one for one in sources if not is_journal(one)], **own)
    except LogError:  # Every one of them has a negative quantity, or no item.
        return {}
    sessions, rows = found.sessions, log.items.rows(found.items.ids)
    visitors = np.repeat(found.visitors(np.arange(len(sessions))), sessions.lengths)
    times = np.full(len(visitors), 2**62) if sessions.times is None else sessions.times
    pairs = zip(visitors.tolist(), rows[sessions.clicks].tolist(), strict=True)
    return dict(zip(pairs, times.tolist(), strict=True))


def left_carts(log: Dataset, removed: Removals) -> Carts:
    """What each session put in its cart and kept there, if neither it nor its user then bought anything."""
    sessions = log.sessions
    if sessions.events is None or not isinstance(log, Log):
        raise LogError("--abandoned needs a log with carts among its event types. --event names the column.")
    owners, visitors = sessions.owners, log.visitors(np.arange(len(sessions)))
    moments = np.arange(len(owners)) if sessions.times is None else sessions.times
    is_left = sessions.events == _CART
    if sessions.times is not None:
        is_left &= (sessions.times[sessions.offsets[1:] - 1] <= wall_clock() - IDLE)[owners]
    for people in np.unique(visitors, return_inverse=True)[1][owners], _users(log):
        bought, last_purchases = sessions.events == _PURCHASE, np.full(people.max() + 1, -1)
        np.maximum.at(last_purchases, people[bought], moments[bought])
        is_left &= moments > last_purchases[people]
    carts: Carts = {}
    for at in np.flatnonzero(is_left).tolist():
        owner, row = int(owners[at]), int(sessions.clicks[at])
        if moments[at] > removed.get((int(visitors[owner]), row), -1):
            carts.setdefault(owner, []).append(log.items.ids[row])
    return {owner: list(dict.fromkeys(items)) for owner, items in carts.items()}


def _users(log: Log) -> Ints:
    """Of each click: the user who appears in its session, or else a number for that session alone."""
    sessions = log.sessions
    if sessions.users is None or log.user_ids is None:
        return sessions.owners
    known = np.where(log.user_ids[sessions.users] != "", sessions.users, -1)
    users = np.maximum.reduceat(known, sessions.offsets[:-1])
    return np.where(users < 0, len(log.user_ids) + np.arange(len(users)), users)[sessions.owners]
