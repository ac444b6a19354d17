"""Walks over the training sessions that tally evidence for each item after one prefix."""

from typing import Any, NamedTuple

import numpy as np

from starhop.arrays import Floats, Ints, filled
from starhop.models.kernels.neighbours import best_places, sharing
from starhop.ranking.evidence import Evidence
from starhop.ranking.sparse_rows import SparseRows, clear_rows, row_for
from starhop.support.jit import inline, kernel, prefetch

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


VISIT = TALLIES
"""A last column, with the last session visit that counted for the row, so a session counts an item once."""


class Tallies(NamedTuple):
    """`SparseRows` of `TALLIES`."""

    rows: Ints
    items: Ints
    values: Floats
    state: Ints
    """The number of rows in use, and the number of the current visit."""


_TABLE = SparseRows(TALLIES + 1)


def own_tallies(items: int) -> Tallies:
    return Tallies(*_TABLE.cleared(items), filled((2,), 1, np.int64))


@kernel
def clear(tallies: Tallies) -> None:
    clear_rows(tallies.rows, tallies.items, tallies.values, tallies.state[0])
    tallies.state[:] = 1


@inline
def _first_meeting(rows: Ints, items: Ints, values: Floats, state: Ints, item: int) -> Any:
    """The item's row, or 0 if the current visit has counted it already.

    A walk tallies into row 0 too, and clears it at its end: a branch would take as long as all the rest.
    """
    row, state[0] = row_for(rows, items, state[0], item)
    is_first, values[row, VISIT] = values[row, VISIT] != np.float32(state[1]), state[1]
    return np.uint32(row & -np.int32(is_first))


@inline
def _place(clicks: Ints, start: int, item: int) -> int:
    while clicks[start] != item:
        start += 1
    return start


@inline
def _fetch(clicks: Ints, offsets: Ints, freshness: Floats, sessions: Ints) -> None:
    for session in sessions:
        prefetch(clicks, offsets[session])
        prefetch(clicks, offsets[session + 1])
        prefetch(freshness, session)


@kernel
def walk_co_clicks(
    evidence: Evidence, item: int, anchor: int, most: int, before: int, tallies: Tallies
) -> Floats:
    """Tally what the newest sessions with this item clicked around it.

    Returns how many sessions were read, the same discounted by age, and how often `before`, the prefix's last
    click but one, led to the item.
    """
    clicks, offsets, (rows, items, values, state) = evidence.clicks, evidence.offsets, tallies
    sessions = evidence.postings[evidence.posting_offsets[item] : evidence.posting_offsets[item + 1]][:most]
    _fetch(clicks, offsets, evidence.session_freshness, sessions)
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
                row = _first_meeting(rows, items, values, state, clicks[at])
                values[row, base + NEXT] += 1
                values[row, NEXT_LATELY] += lately
                if anchor == 0 and at - 2 >= start and clicks[at - 2] == before:
                    values[rows[clicks[at]], PATH] += 1
                    totals[2] += 1
        state[1] += 1
        for at in range(first + 1, min(end, first + REACH + 1)):
            row = _first_meeting(rows, items, values, state, clicks[at])
            values[row, base + AFTER] += 1 / (at - latest)
            values[row, base + TOGETHER] += 1
            values[row, AFTER_LATELY] += lately / (at - latest)
            latest = at if clicks[at] == item else latest
        for at in range(first - 1, max(start, first - REACH) - 1, -1):
            row = _first_meeting(rows, items, values, state, clicks[at])
            values[row, base + BEFORE] += 1 / (first - at)
            values[row, PREVIOUS] += anchor == 0 and at == first - 1
            values[row, base + TOGETHER] += 1
    values[0] = 0
    return totals


@kernel
def walk_neighbours(
    evidence: Evidence, own: Ints, ages: Ints, sample: int, most: int, tallies: Tallies
) -> float:
    """Tally the votes of the sessions most like the prefix. Returns the total weight of those sessions."""
    clicks, offsets, (rows, items, values, state) = evidence.clicks, evidence.offsets, tallies
    weights = np.empty(len(own))
    for at, item in enumerate(own):
        holders = evidence.posting_offsets[item + 1] - evidence.posting_offsets[item]
        weights[at] = np.log(1 + len(offsets) / (1 + holders)) / (1 + 0.4 * ages[at])
    weights /= weights.sum()
    sessions, overlaps, firsts = sharing(evidence.postings, evidence.posting_offsets, own, weights, sample)
    similarities = overlaps * overlaps * evidence.session_weights[sessions]
    total = 0.0
    places = best_places(similarities, most)
    _fetch(clicks, offsets, evidence.session_freshness, sessions[places])
    for chosen in places:
        session, similarity, overlap = sessions[chosen], similarities[chosen], np.float32(overlaps[chosen])
        start, end = offsets[session], offsets[session + 1]
        shared, freshness = (
            _place(clicks, start, own[firsts[chosen]]),
            evidence.session_freshness[session],
        )
        state[1] += 1
        total += similarity
        for at in range(max(start, shared - REACH), min(end, shared + REACH + 1)):
            row = _first_meeting(rows, items, values, state, clicks[at])
            values[row, VOTES] += similarity
            values[row, NEAR_VOTES] += similarity / (1 + abs(at - shared - 0.5))
            values[row, NEIGHBOURS] += 1
            values[row, BEST_MATCH] = max(values[row, BEST_MATCH], np.float32(similarity))
            values[row, MOST_SHARED] = max(values[row, MOST_SHARED], overlap)
            values[row, FRESHEST] = max(values[row, FRESHEST], freshness)
    values[0] = 0
    return total
