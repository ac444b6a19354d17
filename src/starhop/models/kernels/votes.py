"""The vote of a prefix's nearest sessions for their own items, which STAN and V-SKNN share."""

import numpy as np

from starhop.arrays import Floats, Ints
from starhop.inference.sparse import SparseScores
from starhop.models.kernels.neighbours import SessionIndex, best_places, latest_items, sharing
from starhop.sessions import Prefixes
from starhop.support.jit import kernel


def votes(
    index: SessionIndex,
    prefixes: Prefixes,
    position_weights: Floats,
    *,
    sample: int,
    neighbours: int,
    session_weights: Floats | None = None,
    gap_weights: Floats | None = None,
    distance_decay: float | None = None,
    anchor_by_prefix: bool = True,
) -> SparseScores:
    """Of the newest `sample` sessions that share an item with a prefix, the most similar `neighbours` vote.

    Row n - 1 of `position_weights` weighs each age in a prefix of n clicks. A longer prefix than the table
    has rows for loses its oldest clicks. A session's similarity is the summed weight of the items that it
    shares, and it gives that to each of its items once. The options change this:

    - `session_weights` (STAN): the similarity is multiplied by the session's weight, and divided by the norm
      of the prefix's weights.
    - `gap_weights` (V-SKNN): the vote is multiplied by the weight for the age of the newest shared item, and
      divided by the number of the prefix's distinct items.
    - `distance_decay` (STAN): the vote falls by e over this many clicks from the anchor, which is the shared
      item that is latest in the prefix, or without `anchor_by_prefix`, in the session.
    """
    starts = np.maximum(prefixes.starts, prefixes.ends - len(position_weights))
    return SparseScores(
        *_votes(
            *index,
            prefixes.clicks,
            starts,
            prefixes.ends,
            position_weights,
            sample,
            neighbours,
            session_weights,
            gap_weights,
            distance_decay,
            anchor_by_prefix,
        )
    )


@kernel
def _votes(
    history: Ints,
    history_offsets: Ints,
    postings: Ints,
    posting_offsets: Ints,
    clicks: Ints,
    starts: Ints,
    ends: Ints,
    position_weights: Floats,
    sample: int,
    neighbours: int,
    session_weights: Floats | None,
    gap_weights: Floats | None,
    distance_decay: float | None,
    anchor_by_prefix: bool,
) -> tuple[Ints, Ints, Floats]:
    """Numba drops the branch of each option that is None, so neither model pays for the other's."""
    size = len(posting_offsets) - 1
    totals, touched = np.zeros(size), np.empty(size, np.int32)
    last_voter = np.zeros(size, np.int64)
    held_by = np.full(0 if anchor_by_prefix else size, -1, np.int64)
    offsets = np.zeros(len(starts) + 1, np.int64)
    items: Ints = np.empty(0, np.int32)
    values: Floats = np.empty(0)
    voter = 0  # Numbered on through all the prefixes, so that `last_voter` is never cleared.
    for row in range(len(starts)):
        own, ages = latest_items(clicks[starts[row] : ends[row]])
        if not anchor_by_prefix:
            held_by[own] = row
        weights = position_weights[ends[row] - starts[row] - 1][ages]
        sessions, similarities, firsts = sharing(postings, posting_offsets, own, weights, sample)
        if session_weights is not None:
            similarities = similarities * session_weights[sessions] / np.sqrt((weights**2).sum())
        count = 0
        earlier_voters = voter
        for at in best_places(similarities, neighbours):
            session = history[history_offsets[sessions[at]] : history_offsets[sessions[at] + 1]]
            vote = similarities[at]
            if gap_weights is not None:
                vote = vote / len(own) * gap_weights[ages[firsts[at]]]
            anchor = len(session) - 1
            if distance_decay is not None:
                while session[anchor] != own[firsts[at]] and (
                    anchor_by_prefix or held_by[session[anchor]] != row
                ):
                    anchor -= 1
            voter += 1
            for place in range(len(session) - 1, -1, -1):
                item = session[place]
                if last_voter[item] <= earlier_voters:
                    touched[count] = item
                    count += 1
                if last_voter[item] != voter:
                    last_voter[item] = voter
                    if distance_decay is None:
                        totals[item] += vote
                    else:
                        totals[item] += vote * np.exp(-abs(place - anchor) / distance_decay)
        items, values = _collect(totals, touched[:count], items, values, offsets[row])
        offsets[row + 1] = offsets[row] + count
    return offsets, items[: offsets[-1]], values[: offsets[-1]]


@kernel
def _collect(totals: Floats, touched: Ints, items: Ints, values: Floats, size: int) -> tuple[Ints, Floats]:
    """Move the touched totals to the end of two growing arrays that hold `size` entries, and zero them."""
    if size + len(touched) > len(items):
        room = 2 * (size + len(touched))
        grown_items, grown_values = np.empty(room, np.int32), np.empty(room)
        for at in range(size):
            grown_items[at], grown_values[at] = items[at], values[at]
        items, values = grown_items, grown_values
    for at, item in enumerate(touched):
        items[size + at], values[size + at], totals[item] = item, totals[item], 0
    return items, values
