"""The arrays of fixed size that hold live counts, and how an entry is found in them.

Sessions, new items and pairs each have a set-associative table: a key may lie in any of a few neighbouring
places, and when those are full it takes the place of the least useful entry. So memory is bounded, and the
same clicks give the same tables however they are cut into batches.
"""

from typing import Any, NamedTuple

import numpy as np

from starhop.arrays import Floats, Ints
from starhop.sessions import CONTEXT_BITS
from starhop.support.fast_math import exp
from starhop.support.jit import inline

MOST_SESSIONS, MOST_SESSION_CLICKS = 2**17, 64
MOST_NEW_ITEMS = 2**16
MOST_PAIRS = 2**20
WAYS = 8
NOWHERE = -1

ITEM_HALF_LIVES = (0.25, 1.0, 6.0, 168.0)
"""In hours."""
PAIR_HALF_LIVES = (1.0, 168.0, 1.0, 168.0)
STEPS, SLOW_STEPS, NEAR, SLOW_NEAR = range(4)
"""A pair's counts: sessions with the second item straight after the first, and with it a few clicks away."""
LEADERS, POPULAR = 32, 56
POPULAR_COLUMN = 1
"""Of an item's counts, the one that makes it a candidate for everyone."""
CONTEXT_BOARDS = 4096
WITNESSES = 5
"""The clock is the median time of so many latest sessions."""


class Clock(NamedTuple):
    times: Ints
    """The stream's time, and the number of clicks so far."""
    hours: Floats
    """The hours that the counts have aged, from 1, and that figure at the model's cut-off."""
    witnesses: Ints
    """Rows of a visitor and their latest time, newest first."""


class SessionTable(NamedTuple):
    visitors: Ints
    states: Ints
    """For each session: its last click's number in the stream, time and context, and its length."""
    items: Ints
    events: Ints


class ItemTable(NamedTuple):
    """Rows are the trained items, and then the places of `keys`."""

    keys: Ints
    since: Ints
    """The number in the stream of the click at which each key took its place."""
    counts: Floats
    """Sessions, at each half-life, as of the item's last click."""
    seen: Floats
    """The hours of the first and the last click, or 0."""
    totals: Floats
    """The counts of all items, and of the untrained ones, as of now."""
    marks: Ints
    """Scratch space for each row's place among the candidates, from 1, or -1 for the session's own."""


class PairTable(NamedTuple):
    keys: Ints
    hours: Floats
    counts: Floats


class Boards(NamedTuple):
    """Short lists of the items with the highest priority: the candidates. Rows are stored plus 1."""

    rows: Ints
    priorities: Floats
    """The logarithm of a count, plus the half-lives gone by, so that entries need no ageing."""


class Tables(NamedTuple):
    clock: Clock
    sessions: SessionTable
    items: ItemTable
    pairs: PairTable
    leaders: Boards
    """A board for each item's partners, and then those for contexts."""
    popular: Boards

    @classmethod
    def empty(cls, trained: int) -> "Tables":
        """Pages that are never written take no memory."""
        rows, held = trained + MOST_NEW_ITEMS, (MOST_SESSIONS, MOST_SESSION_CLICKS)

        def whole(*shape: int) -> Ints:
            return np.zeros(shape, np.int64)

        def counts(*shape: int) -> Floats:
            return np.zeros(shape, np.float32)

        def boards(*shape: int) -> Boards:
            return Boards(np.zeros(shape, np.int32), counts(*shape))

        new = whole(MOST_NEW_ITEMS), whole(MOST_NEW_ITEMS)
        return cls(
            Clock(whole(2), np.ones(2), whole(WITNESSES, 2)),
            SessionTable(
                whole(MOST_SESSIONS),
                whole(MOST_SESSIONS, 4),
                np.zeros(held, np.int32),
                np.zeros(held, np.int8),
            ),
            ItemTable(*new, counts(rows, 4), np.zeros((rows, 2)), np.zeros((2, 4)), np.zeros(rows, np.int16)),
            PairTable(whole(MOST_PAIRS), counts(MOST_PAIRS), counts(MOST_PAIRS, 4)),
            boards(rows + CONTEXT_BOARDS, LEADERS),
            boards(1, POPULAR),
        )


@inline
def _mixed(key: Any) -> Any:
    value = np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)
    value = (value ^ (value >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    return value ^ (value >> np.uint64(32))


@inline
def first_way(keys: Ints, key: int) -> int:
    return int(np.int64(_mixed(key) & np.uint64(len(keys) - WAYS)))


@inline
def find(keys: Ints, key: int) -> int:
    first = first_way(keys, key)
    for place in range(first, first + WAYS):
        if keys[place] == key:
            return place
    return NOWHERE


@inline
def pair_key(first: int, second: int) -> int:
    return int(np.int64(_mixed(_mixed(first + 1) + np.uint64(second)) | np.uint64(1)))


@inline
def identity(keys: Ints, trained: int, row: int) -> int:
    """What pairs know an item by. A new item's row may pass to another, and its key does not."""
    return row if row < trained else int(keys[row - trained])


@inline
def context_identity(context: int, column: int) -> int:
    """What pairs know one column's value by, or 0 if the context has none."""
    code = context >> CONTEXT_BITS * column & 2**CONTEXT_BITS - 1
    return (column + 1 << 40) + code if code else 0


@inline
def context_board(boards: int, value: int) -> int:
    return boards - 1 - int(np.int64(_mixed(value) % np.uint64(CONTEXT_BOARDS)))


@inline
def fading(hours: float, half_life: float) -> Any:
    """Exactly 0 in the end, where a product would be a slow denormal number."""
    halvings = np.float32(hours / half_life)
    return exp(halvings * np.float32(-0.6931472)) if halvings < 40 else np.float32(0)
