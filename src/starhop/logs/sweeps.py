"""Finds robots that walk the items in the order of their ids, in one session or in a relay of many."""

import re
from collections.abc import Iterator

import numpy as np

from starhop.arrays import Ints, Mask
from starhop.sessions import Sessions

FEWEST_ITEMS = 100
"""That a sweep passes."""
LONGEST_STRIDE = 8

_CHANCE_OF_A_HANDOVER = 0.1
_SHARE_IN_ORDER = 0.9
"""Of the steps of one long session, which may start again at the first item."""
_LARGEST_USUAL_SHARE = 0.5
"""Of the other sessions' steps. Where more are in order, that is how this log's visitors move."""
_FEWEST_OTHERS = 0.05
_DIGITS = re.compile(r"\d+")


def find_sweeps(sessions: Sessions, ids: list[str]) -> Mask:
    """`ids` are sorted as text."""
    marked, stride = np.zeros(len(sessions), np.bool_), min(len(ids) // FEWEST_ITEMS, LONGEST_STRIDE)
    in_order = np.zeros(len(sessions), np.int32)
    for places in _orders(ids) if stride else ():
        counts = np.concatenate([_steps_in_order(part, places, stride) for part in sessions.parts()], 1)
        marked |= _sweeps(sessions, places, counts[0], stride)
        marked |= _sweeps(sessions, len(ids) - 1 - places, counts[1], stride)
        in_order = np.maximum(in_order, counts.max(0))
    others = (sessions.lengths - 1)[~marked].sum()
    is_usual = (
        others <= _FEWEST_OTHERS * sessions.example_count
        or in_order[~marked].sum() > _LARGEST_USUAL_SHARE * others
    )
    return np.zeros_like(marked) if is_usual else marked


def _orders(ids: list[str]) -> Iterator[Ints]:
    """Each item's place as text and, if that differs, with 9 before 10."""
    yield np.arange(len(ids), dtype=np.int32)
    lengths = np.fromiter(map(len, ids), np.int32, len(ids))
    if (np.diff(lengths) < 0).any():
        # Among ids with the same letters, the shorter has the smaller number.
        numbers: dict[str, int] = {}
        letters = [
            0 if item.isdigit() else numbers.setdefault(_DIGITS.sub("", item), len(numbers) + 1)
            for item in ids
        ]
        order = np.lexsort((lengths, np.array(letters)))
        if (np.diff(order) != 1).any():
            yield np.argsort(order).astype(np.int32)


def _steps_in_order(sessions: Sessions, places: Ints, stride: int) -> Ints:
    """For each session, its short steps forwards and those backwards."""
    steps = np.diff(places[sessions.clicks], prepend=np.int32(0))
    steps[sessions.offsets[:-1]] = 0
    short = np.flatnonzero((np.abs(steps) <= stride) & (steps != 0))
    owners, forwards = np.searchsorted(sessions.offsets, short, "right") - 1, steps[short] > 0
    return np.stack(
        [np.bincount(owners[way], minlength=len(sessions)) for way in (forwards, ~forwards)]
    ).astype(np.int32)


def _sweeps(sessions: Sessions, places: Ints, in_order: Ints, stride: int) -> Mask:
    marked, steps = np.zeros(len(sessions), np.bool_), sessions.lengths - 1
    chosen = np.flatnonzero(in_order)
    long = in_order[chosen] >= np.maximum(FEWEST_ITEMS, _SHARE_IN_ORDER * steps[chosen])
    if sessions.times is not None:  # The lines of one large order are often sorted.
        long &= sessions.times[sessions.offsets[chosen]] != sessions.times[sessions.offsets[chosen + 1] - 1]
    marked[chosen[long]] = True
    chosen = chosen[(in_order[chosen] == steps[chosen]) & (long | (steps[chosen] < FEWEST_ITEMS - 1))]
    some = sessions.take(chosen)
    firsts, lasts = places[some.clicks[some.offsets[:-1]]], places[some.clicks[some.offsets[1:] - 1]]
    # Threads of a robot run side by side. The more items there are, the more of them can be told from chance.
    relays = _relays(firsts, lasts, stride, int(_CHANCE_OF_A_HANDOVER * len(places) / stride))
    passed = np.bincount(np.unique(relays[some.owners] << 32 | some.clicks) >> 32, minlength=len(chosen))
    marked[chosen[passed[relays] >= FEWEST_ITEMS]] = True
    return marked


def _relays(firsts: Ints, lasts: Ints, stride: int, reach: int) -> Ints:
    """For each session, the first of its relay.

    A session takes over from the one that ended nearest below its first item, among the `reach` on each side.
    """
    numbers, spacing = np.arange(len(firsts)), 2 * (len(firsts) + reach)
    keys, leaders = np.sort(lasts.astype(np.int64) * spacing + numbers), numbers.copy()
    order = np.argsort(firsts, kind="stable")  # Searches in order are several times quicker.
    for step in range(stride, 0, -1):
        wanted = (firsts[order].astype(np.int64) - step) * spacing + order
        after = np.searchsorted(keys, wanted)
        for found in keys[np.minimum(after, len(keys) - 1)], keys[after - 1]:
            near = np.abs(wanted - found) <= reach
            leaders[order[near]] = found[near] % spacing
    while (leaders != leaders[leaders]).any():
        leaders = leaders[leaders]
    return leaders
