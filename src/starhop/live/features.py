"""Live candidates and their features. Training, evaluation and the server all come through here."""

from typing import NamedTuple

import numpy as np
from numba.typed import List

from starhop.arrays import Floats, Ints
from starhop.inference.lists import NO_ITEM, Lists
from starhop.live.counting import ALL_ITEMS, count
from starhop.live.stream import Stream
from starhop.live.tables import (
    ITEM_HALF_LIVES,
    LEADERS,
    NEAR,
    NOWHERE,
    PAIR_HALF_LIVES,
    POPULAR,
    POPULAR_COLUMN,
    SLOW_NEAR,
    SLOW_STEPS,
    STEPS,
    Boards,
    PairTable,
    Tables,
    context_board,
    context_identity,
    fading,
    find,
    first_way,
    identity,
    pair_key,
)
from starhop.sessions import MOST_CONTEXTS
from starhop.support.jit import inline, kernel, prefetch

DEPTH = 50
"""The places of the frozen list that are candidates."""
ANCHORS = 4
_SEEDS = 8
_ENOUGH = 128
"""The second hop adds candidates up to this number."""
WIDTH = DEPTH + POPULAR + (2 + MOST_CONTEXTS) * LEADERS

NAMES = (
    *("prior", "place", "gap", "listed", "trained_share", "untrained"),
    *("clicks_15m", "clicks_1h", "clicks_6h", "clicks_7d", "share_15m", "share_6h", "age", "idle"),
    *(
        "steps_1h",
        "steps_7d",
        "near_1h",
        "near_7d",
        "step_share",
        "earlier_1h",
        "earlier_7d",
        "earlier_share",
    ),
    *("last_1h", "last_7d", "last_trained_share", "length", "model_age", "drift"),
    *("frozen_hop", "live_hop"),
    *(f"context_{kind}_{column}" for column in range(MOST_CONTEXTS) for kind in ("clicks", "lift")),
)
"""A saved live ranker reads its features by position, so new ones go at the end."""
COLUMN = {name: column for column, name in enumerate(NAMES)}
_PRIOR, _PLACE, _GAP, _LISTED, _TRAINED_SHARE, _UNTRAINED, _CLICKS = range(7)
_SHARES, _AGE, _IDLE, _PAIRS = (COLUMN[name] for name in ("share_15m", "age", "idle", "steps_1h"))
_STEP_SHARE, _EARLIER, _SESSION = (COLUMN[name] for name in ("step_share", "earlier_1h", "last_1h"))
_HOPS = COLUMN["frozen_hop"]
_CONTEXTS, _FEATURES = COLUMN["context_clicks_0"], len(NAMES)

_FAINTEST = 0.02
_PRIOR_CLICKS = 20
"""Added to a total before a count becomes a share of it."""
FROZEN_SESSIONS = 50
"""In the prior, the frozen list counts as so many sessions after the last click."""
_DISCOUNT = 0.8
"""Taken off each count in the prior, so that one session buys next to nothing."""


class Numbering(NamedTuple):
    """The rows of lists: the trained items, others that the caller knows, and the live table's places."""

    shares: Floats
    """Of each trained item, in the recent training clicks. 0 hides what the model says of it."""
    keys: Ints
    """Of the others."""
    sorted_keys: Ints
    order: Ints

    @classmethod
    def of(cls, popularity: Floats, keys: Ints) -> "Numbering":
        order = np.argsort(keys)
        shares = np.maximum(popularity / popularity.sum(), 1e-9).astype(np.float32)
        return cls(shares, keys, keys[order], order)

    @property
    def known(self) -> int:
        return len(self.shares) + len(self.keys)


class Moments(NamedTuple):
    """The sessions that lists are wanted for."""

    clicks: Ints
    starts: Ints
    ends: Ints
    contexts: Ints
    positions: Ints
    """The clicks of the stream that come before each list. They never fall."""


Packed = list[tuple[Tables, Stream, int, Ints]]


@kernel
def packed(tables: Tables, stream: Stream, pause: int, stream_rows: Ints) -> Packed:
    """As one compiled object. Passing their thirty arrays from Python would take a twentieth of a request."""
    state: Packed = List([(tables, stream, pause, stream_rows)])
    return state


@kernel
def gather(
    state: Packed, numbering: Numbering, moments: Moments, frozen: Lists, done: int
) -> tuple[Ints, Floats]:
    """Count the stream from `done` on, and stop at each moment for its candidates.

    Returns their rows, padded to one width, and their features, end to end.
    """
    tables, stream, pause, stream_rows = state[0]
    items = np.full((len(moments.starts), WIDTH), NO_ITEM, np.int32)
    features = np.empty((len(items) * WIDTH, _FEATURES), np.float32)
    rows, used = np.empty(WIDTH, np.int64), 0
    keys, marks = tables.items.keys, tables.items.marks
    for at in range(len(items)):
        if moments.positions[at] > done:
            count(tables, stream, done, moments.positions[at], pause, stream_rows)
            done = moments.positions[at]
        prefix = moments.clicks[moments.starts[at] : moments.ends[at]]
        own, distinct = np.empty(len(prefix), np.int64), 0
        for click in prefix[::-1]:
            row = _live_row(numbering, keys, click)
            if row != NOWHERE and not marks[row]:
                marks[row], own[distinct] = -1, row
                distinct += 1
        own, out = own[:distinct], features[used : used + WIDTH]
        size = _frozen(numbering, keys, marks, frozen.items[at], frozen.scores[at], items[at], rows, out)
        listed, size = size, _propose(tables, own, moments.contexts[at], rows, size)
        out[listed:size] = 0
        size = _hop(tables, own, listed, rows, size, out)
        for place in range(listed, size):
            items[at, place], out[place, _PLACE] = listed_row(numbering, keys, rows[place]), 2 * DEPTH
        for group in own, rows[:size]:
            for row in group:
                if row != NOWHERE:
                    marks[row] = 0
        _describe(tables, numbering.shares, own, moments.contexts[at], rows[:size], out)
        used += size
    return items, features[:used]


@inline
def _live_row(numbering: Numbering, keys: Ints, row: int) -> int:
    trained, others = len(numbering.shares), len(numbering.keys)
    if row < trained:
        return row
    place = find(keys, numbering.keys[row - trained]) if row < trained + others else row - trained - others
    return NOWHERE if place == NOWHERE else trained + place


@inline
def listed_row(numbering: Numbering, keys: Ints, row: int) -> int:
    """From a row of the live tables to one of lists."""
    trained, others = len(numbering.shares), len(numbering.keys)
    if row < trained:
        return row
    at = np.searchsorted(numbering.sorted_keys, keys[row - trained])
    is_known = at < others and numbering.sorted_keys[at] == keys[row - trained]
    return trained + int(numbering.order[at]) if is_known else row + others


@kernel
def listed_rows(numbering: Numbering, keys: Ints, rows: Ints) -> Ints:
    return np.array([listed_row(numbering, keys, row) for row in rows], np.int32)


@inline
def _frozen(
    numbering: Numbering,
    keys: Ints,
    marks: Ints,
    listed: Ints,
    scores: Floats,
    items: Ints,
    rows: Ints,
    features: Floats,
) -> int:
    size = 0
    for place in range(min(len(listed), DEPTH)):
        item = listed[place]
        if item == NO_ITEM or (item < len(numbering.shares) and numbering.shares[item] == 0):
            continue
        items[size], rows[size], features[size] = item, _live_row(numbering, keys, item), 0
        if rows[size] != NOWHERE:
            marks[rows[size]] = size + 1
        features[size, _PLACE], features[size, _LISTED] = size + 1, 1
        features[size, _GAP] = scores[0] - scores[place]
        size += 1
    return size


@inline
def _propose(tables: Tables, own: Ints, context: int, rows: Ints, size: int) -> int:
    marks = tables.items.marks
    for anchor in own[:2]:
        size = _from_board(tables.leaders, anchor, marks, rows, size, -np.inf)
    # One session makes no item popular. On a quiet site that leaves room for the second hop.
    lowest = tables.clock.hours[0] / ITEM_HALF_LIVES[POPULAR_COLUMN] + 0.1
    size = _from_board(tables.popular, 0, marks, rows, size, lowest)
    for column in range(MOST_CONTEXTS):
        value = context_identity(context, column)
        if value:
            board = context_board(len(tables.leaders.rows), value)
            size = _from_board(tables.leaders, board, marks, rows, size, lowest)
    return size


@kernel
def _hop(tables: Tables, own: Ints, listed: int, rows: Ints, size: int, features: Floats) -> int:
    """Add the partners of the frozen list's first items, and of the last click's strongest partners.

    On a quiet site this finds a new item long before anyone has clicked it after the same item.
    """
    (partners, priorities), marks = tables.leaders, tables.items.marks
    now = tables.clock.hours[0] / PAIR_HALF_LIVES[SLOW_NEAR]
    seeds, weights, total = np.full(2 * _SEEDS, NOWHERE), np.zeros(2 * _SEEDS), 1.0
    for place in range(min(listed, _SEEDS)):
        seeds[_SEEDS + place], weights[_SEEDS + place] = rows[place], 1 / (place + 2)
    for anchor in own[:1]:
        for place in range(LEADERS):
            if partners[anchor, place]:
                weight, weakest = fading(now - priorities[anchor, place], 1.0), np.argmin(weights[:_SEEDS])
                total += weight
                if weight > weights[weakest]:
                    seeds[weakest], weights[weakest] = partners[anchor, place] - 1, weight
    weights[:_SEEDS] /= total
    for seed in seeds[seeds != NOWHERE]:
        for place in 0, LEADERS // 2:
            prefetch(partners[seed], place)
            prefetch(priorities[seed], place)
    shares = np.empty(LEADERS, np.float32)
    for at, seed in enumerate(seeds):
        if seed == NOWHERE:
            continue
        for place in range(LEADERS):
            shares[place] = fading(now - priorities[seed, place], 1.0) * (partners[seed, place] > 0)
        factor = weights[at] / (shares.sum() + 2)
        for place in range(LEADERS):
            row = partners[seed, place] - 1
            if row == NOWHERE:
                break
            if not marks[row] and size < _ENOUGH:
                marks[row], rows[size], features[size] = size + 1, row, 0
                size += 1
            if marks[row] > 0:
                features[marks[row] - 1, _HOPS + (at < _SEEDS)] += factor * shares[place]
    return size


@inline
def _from_board(boards: Boards, board: int, marks: Ints, rows: Ints, size: int, lowest: float) -> int:
    for place, stored in enumerate(boards.rows[board]):
        if stored and boards.priorities[board, place] > lowest and not marks[stored - 1]:
            marks[stored - 1], rows[size] = size + 1, stored - 1
            size += 1
    return size


@inline
def _faded(size: float, hours: float, half_life: float) -> float:
    size *= fading(hours, half_life)
    return size if size > _FAINTEST else 0.0


@inline
def _pair_count(pairs: PairTable, place: int, column: int, now: float) -> float:
    if place == NOWHERE:
        return 0.0
    return _faded(pairs.counts[place, column], now - pairs.hours[place], PAIR_HALF_LIVES[column])


@inline
def _prefetch_counts(tables: Tables, trained: int, anchors: Ints, rows: Ints) -> None:
    """The tables are far larger than any cache, and a request reads them at random."""
    keys, _, counts, seen, _, _ = tables.items
    pair_keys, hours, pair_counts = tables.pairs
    for row in rows:
        if row != NOWHERE:
            prefetch(counts, row)
            prefetch(seen, row)
            for anchor in anchors:
                first = first_way(
                    pair_keys, pair_key(identity(keys, trained, anchor), identity(keys, trained, row))
                )
                prefetch(pair_keys, first)
                prefetch(hours, first)
                prefetch(pair_counts, first)


@kernel
def _describe(tables: Tables, shares: Floats, own: Ints, context: int, rows: Ints, features: Floats) -> None:
    keys, _, counts, seen, totals, _ = tables.items
    pairs, now, trained = tables.pairs, tables.clock.hours[0], len(shares)
    anchors, sizes = own[:ANCHORS], np.zeros((ANCHORS, 2))
    for at, anchor in enumerate(anchors):
        for to, column in enumerate((1, 3)):
            sizes[at, to] = _faded(counts[anchor, column], now - seen[anchor, 1], ITEM_HALF_LIVES[column])
    _prefetch_counts(tables, trained, anchors, rows)
    within = np.zeros(MOST_CONTEXTS)
    for column in range(MOST_CONTEXTS):
        value = context_identity(context, column)
        if value:
            within[column] = _pair_count(pairs, find(pairs.keys, pair_key(value, ALL_ITEMS)), STEPS, now)
    drift = totals[1, 1] / (totals[0, 1] + _PRIOR_CLICKS)
    last_share = shares[own[0]] if len(own) and own[0] < trained else 0.0
    session = sizes[0, 0], sizes[0, 1], float(last_share), float(len(own)), now - tables.clock.hours[1], drift
    for at, row in enumerate(rows):
        out = features[at]
        for column, fact in enumerate(session):
            out[_SESSION + column] = fact
        out[_TRAINED_SHARE] = shares[row] if 0 <= row < trained else 0
        out[_UNTRAINED] = out[_TRAINED_SHARE] == 0
        lift = 1.0
        if row != NOWHERE and seen[row, 0]:
            out[_AGE], out[_IDLE] = now - seen[row, 0], now - seen[row, 1]
            for column, half_life in enumerate(ITEM_HALF_LIVES):
                out[_CLICKS + column] = _faded(counts[row, column], now - seen[row, 1], half_life)
            for to, column in enumerate((0, 2)):
                out[_SHARES + to] = out[_CLICKS + column] / (totals[0, column] + _PRIOR_CLICKS)
            item = identity(keys, trained, row)
            for age, anchor in enumerate(anchors):
                place = find(pairs.keys, pair_key(identity(keys, trained, anchor), item))
                if place == NOWHERE:
                    continue
                if age == 0:
                    for column in range(len(PAIR_HALF_LIVES)):
                        out[_PAIRS + column] = _pair_count(pairs, place, column, now)
                    out[_STEP_SHARE] = out[_PAIRS + SLOW_NEAR] / (sizes[0, 1] + 5)
                else:
                    near = _pair_count(pairs, place, SLOW_NEAR, now) / age
                    out[_EARLIER] += _pair_count(pairs, place, NEAR, now) / age
                    out[_EARLIER + 1] += near
                    out[_EARLIER + 2] += near / (sizes[age, 1] + 5)
            for column in range(MOST_CONTEXTS):
                if within[column]:
                    place = find(pairs.keys, pair_key(context_identity(context, column), item))
                    clicks = _pair_count(pairs, place, STEPS, now)
                    ratio = (clicks + 2) / (within[column] * out[_CLICKS + 1] / totals[0, 1] + 2)
                    out[_CONTEXTS + 2 * column], out[_CONTEXTS + 2 * column + 1] = clicks, np.log(ratio)
                    lift *= ratio
        out[_PRIOR] = _prior(out, totals, drift, lift)


@inline
def _prior(features: Floats, totals: Floats, drift: float, lift: float) -> float:
    """The logarithm of a Dirichlet posterior: steps from the last click, on top of pseudo-counts.

    Those come from the frozen list, and from live popularity as far as clicks have moved to untrained items.
    """
    place, frozen = features[_PLACE], 0.001
    if features[_LISTED]:  # Half by its place and half by its score, whose scale differs between models.
        frozen += np.sqrt(0.03 / (place + 2) * np.exp(-min(features[_GAP], 2 * np.log(place) + 1)))
    quick = max(features[_CLICKS] - _DISCOUNT, 0) / (totals[0, 0] + _PRIOR_CLICKS)
    slow = max(features[_CLICKS + 2] - _DISCOUNT, 0) / (totals[0, 2] + _PRIOR_CLICKS)
    popular = 0.7 * quick + 0.3 * slow
    if features[_UNTRAINED]:  # The frozen list can say nothing of it, so its share of the clicks stands in.
        frozen += slow
    stale = min(0.1 + 2 * drift, 0.95)
    steps = 0.0
    for column, weight in (
        (STEPS, stale),
        (SLOW_STEPS, 1 - stale),
        (NEAR, stale / 2),
        (SLOW_NEAR, (1 - stale) / 2),
    ):
        steps += weight * max(features[_PAIRS + column] - _DISCOUNT, 0)
    return float(np.log(FROZEN_SESSIONS * ((1 - stale) * frozen + stale * popular * lift) + steps))
