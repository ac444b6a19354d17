"""Finds the training sessions that resemble a prefix."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from starhop.arrays import Array, Floats, Ints, offsets_of
from starhop.sessions import Sessions
from starhop.support.jit import kernel


class SessionIndex(NamedTuple):
    """The sessions, and for each item the sessions that hold it, newest first."""

    clicks: Ints
    offsets: Ints
    postings: Ints
    posting_offsets: Ints

    @classmethod
    def of(cls, sessions: Sessions, items: int) -> "SessionIndex":
        count = len(sessions)
        pairs = np.unique(sessions.clicks.astype(np.int64) * count + (count - 1 - sessions.owners))
        postings = (count - 1 - pairs % count).astype(np.int32)
        return cls(
            sessions.clicks, sessions.offsets, postings, offsets_of(np.bincount(pairs // count, None, items))
        )

    @classmethod
    def restored(cls, arrays: Mapping[str, Array]) -> "SessionIndex":
        return cls(*(arrays[name] for name in cls._fields))


@kernel
def latest_items(clicks: Ints) -> tuple[Ints, Ints]:
    """The distinct items, newest first, and how many clicks back each was last seen, from 0."""
    items, ages, count = np.empty(len(clicks), np.int32), np.empty(len(clicks), np.int64), 0
    for age in range(len(clicks)):
        item, at = clicks[len(clicks) - 1 - age], 0
        while at < count and items[at] != item:
            at += 1
        if at == count:
            items[count], ages[count] = item, age
            count += 1
    return items[:count], ages[:count]


@kernel
def sharing(
    postings: Ints, offsets: Ints, items: Ints, weights: Floats, most: int
) -> tuple[Ints, Floats, Ints]:
    """The newest sessions that hold any of the items, newest first.

    For each also the summed weight of the items that it holds, and the place in `items` of the first of them.
    """
    cursors, ends = offsets[items], offsets[items + 1]
    most = min(most, (ends - cursors).sum())
    sessions, overlaps, firsts = np.empty(most, np.int32), np.empty(most), np.empty(most, np.int32)
    heads = np.full(len(items), -1, np.int32)
    for at in range(len(items)):
        if cursors[at] < ends[at]:
            heads[at] = postings[cursors[at]]
    count, newest = 0, heads.max()
    while count < most and newest >= 0:
        overlap, first, following = 0.0, 0, -1
        for at in range(len(items) - 1, -1, -1):
            if heads[at] == newest:
                overlap, first = overlap + weights[at], at
                cursors[at] += 1
                heads[at] = postings[cursors[at]] if cursors[at] < ends[at] else -1
            following = max(following, heads[at])
        sessions[count], overlaps[count], firsts[count] = newest, overlap, first
        count, newest = count + 1, following
    return sessions[:count], overlaps[:count], firsts[:count]


@kernel
def best_places(similarities: Floats, k: int) -> Ints:
    """The places of the k highest values. Earlier places, which are newer sessions, win ties."""
    if len(similarities) <= k:
        return np.arange(len(similarities))
    pool, lower, ties = similarities.copy(), np.empty_like(similarities), k
    while True:  # Quickselect in three parts, for many ties. It counts where a branch would guess.
        lowest, above, below = pool[len(pool) // 2], 0, 0
        for value in pool:
            pool[np.uint64(above)] = lower[np.uint64(below)] = value
            above, below = above + (value > lowest), below + (value < lowest)
        if ties <= above:
            pool = pool[:above]
        elif ties > len(pool) - below:
            pool, lower, ties = lower[:below], pool, ties - (len(pool) - below)
        else:
            break
    places, count, ties = np.empty(k + 1, np.int64), 0, ties - above
    for at, value in enumerate(similarities):
        places[np.uint64(count)] = at
        is_tied = (value == lowest) & (ties > 0)
        count, ties = count + ((value > lowest) | is_tied), ties - is_tied
    return places[:k]
