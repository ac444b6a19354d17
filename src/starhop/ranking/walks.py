"""Walks over the training sessions that tally evidence for each item after one prefix."""

import threading
from typing import NamedTuple

import numpy as np

from starhop.arrays import Floats, Ints
from starhop.models.kernels.neighbours import best_places, sharing
from starhop.ranking.evidence import Evidence
from starhop.support.jit import inline, kernel

ANCHORS = 3
"""The newest distinct items of the prefix whose own sessions are walked."""
NEXT, AFTER, BEFORE, TOGETHER = range(4)
"""For each anchor, in this order: sessions with the item straight after it; after it and before it,
discounted by distance; anywhere."""
CO_CLICKS = 4
AFTER_LATELY, NEXT_LATELY, PREVIOUS, PATH = range(ANCHORS * CO_CLICKS, ANCHORS * CO_CLICKS + 4)
"""For the last click only: `AFTER` and `NEXT` discounted by age; sessions with the item straight before it;
sessions with the item straight after the prefix's last two clicks."""
VOTES, NEAR_VOTES, NEIGHBOURS, BEST_MATCH, MOST_SHARED, FRESHEST = range(PATH + 1, PATH + 7)
TALLIES = FRESHEST + 1

PRIOR_SESSIONS = 3
"""Added to the sessions read when a tally becomes a share, so that one session of one is no certainty."""

REACH = 25
"""Clicks on each side of the shared item that are read, so that very long sessions cost no more."""


class Tallies(NamedTuple):
    """One row of `TALLIES` for each item that a walk met. Row 0 stays zero, and stands for all the others."""

    rows: Ints
    """The row of each item."""
    items: Ints
    """The item of each row."""
    values: Floats
    visits: Ints
    """The last session visit that counted for each row, so that a session counts an item once."""
    state: Ints
    """The number of rows in use, and the number of the current visit."""


_kept = threading.local()


def own_tallies(items: int) -> Tallies:
    """Cleared tallies, which each thread keeps: for a large catalogue, new ones cost more than the walks."""
    if getattr(_kept, "room", -1) < items:
        values, visits = np.zeros((items + 1, TALLIES), np.float32), np.zeros(items + 1, np.int64)
        rows, listed = np.zeros(items, np.int32), np.zeros(items + 1, np.int32)
        _kept.tallies, _kept.room = Tallies(rows, listed, values, visits, np.ones(2, np.int64)), items
    return _kept.tallies  # type: ignore[no-any-return]


@kernel
def clear(tallies: Tallies) -> None:
    for row in range(1, tallies.state[0]):
        tallies.rows[tallies.items[row]] = 0
    tallies.state[0] = 1


@inline
def _first_meeting(rows: Ints, items: Ints, values: Floats, visits: Ints, state: Ints, item: int) -> int:
    """The item's row, or 0 if the current visit has counted it already."""
    row: int = rows[item]
    if row == 0:
        row = rows[item] = state[0]
        items[row], visits[row], state[0] = item, 0, row + 1
        for column in range(TALLIES):
            values[row, column] = 0
    if visits[row] == state[1]:
        return 0
    visits[row] = state[1]
    return row


@inline
def _place(clicks: Ints, start: int, item: int) -> int:
    while clicks[start] != item:
        start += 1
    return start


@kernel
def walk_co_clicks(
    evidence: Evidence, item: int, anchor: int, most: int, before: int, tallies: Tallies
) -> Floats:
    """Tally what the newest sessions with this item clicked around it.

    Returns how many sessions were read, the same discounted by age, and how often `before`, the prefix's last
    click but one, led to the item.
    """
    clicks, offsets, (rows, items, values, visits, state) = evidence.clicks, evidence.offsets, tallies
    sessions = evidence.postings[evidence.posting_offsets[item] : evidence.posting_offsets[item + 1]][:most]
    base, totals = anchor * CO_CLICKS, np.zeros(3)
    for session in sessions:
        start, end = offsets[session], offsets[session + 1]
        lately = evidence.session_freshness[session] if anchor == 0 else 0
        totals[0] += 1
        totals[1] += lately
        first = latest = _place(clicks, start, item)
        state[1] += 1
        for at in range(first + 1, end):
            if clicks[at - 1] == item:
                row = _first_meeting(rows, items, values, visits, state, clicks[at])
                if row:
                    values[row, base + NEXT] += 1
                    values[row, NEXT_LATELY] += lately
                if anchor == 0 and at - 2 >= start and clicks[at - 2] == before:
                    values[rows[clicks[at]], PATH] += 1
                    totals[2] += 1
        state[1] += 1
        for at in range(first + 1, min(end, first + REACH + 1)):
            row = _first_meeting(rows, items, values, visits, state, clicks[at])
            if row:
                values[row, base + AFTER] += 1 / (at - latest)
                values[row, base + TOGETHER] += 1
                values[row, AFTER_LATELY] += lately / (at - latest)
            if clicks[at] == item:
                latest = at
        for at in range(first - 1, max(start, first - REACH) - 1, -1):
            row = _first_meeting(rows, items, values, visits, state, clicks[at])
            if row:
                values[row, base + BEFORE] += 1 / (first - at)
                values[row, PREVIOUS] += anchor == 0 and at == first - 1
                values[row, base + TOGETHER] += 1
    return totals


@kernel
def walk_neighbours(
    evidence: Evidence, own: Ints, ages: Ints, sample: int, most: int, tallies: Tallies
) -> float:
    """Tally the votes of the sessions most like the prefix. Returns the total weight of those sessions."""
    clicks, offsets, (rows, items, values, visits, state) = evidence.clicks, evidence.offsets, tallies
    weights = np.empty(len(own))
    for at, item in enumerate(own):
        holders = evidence.posting_offsets[item + 1] - evidence.posting_offsets[item]
        weights[at] = np.log(1 + len(offsets) / (1 + holders)) / (1 + 0.4 * ages[at])
    weights /= weights.sum()
    sessions, overlaps, firsts = sharing(evidence.postings, evidence.posting_offsets, own, weights, sample)
    similarities = overlaps * overlaps * evidence.session_weights[sessions]
    total = 0.0
    for chosen in best_places(similarities, most):
        session, similarity = sessions[chosen], similarities[chosen]
        start, end = offsets[session], offsets[session + 1]
        shared, freshness = (
            _place(clicks, start, own[firsts[chosen]]),
            evidence.session_freshness[session],
        )
        state[1] += 1
        total += similarity
        for at in range(max(start, shared - REACH), min(end, shared + REACH + 1)):
            row = _first_meeting(rows, items, values, visits, state, clicks[at])
            if row:
                values[row, VOTES] += similarity
                values[row, NEAR_VOTES] += similarity / (1 + abs(at - shared - 0.5))
                values[row, NEIGHBOURS] += 1
                values[row, BEST_MATCH] = max(values[row, BEST_MATCH], similarity)
                values[row, MOST_SHARED] = max(values[row, MOST_SHARED], overlaps[chosen])
                values[row, FRESHEST] = max(values[row, FRESHEST], freshness)
    return total
