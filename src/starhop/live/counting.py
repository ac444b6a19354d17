"""Adds clicks to the live counts. A session counts once for an item and once for a pair."""

import numpy as np

from starhop.arrays import Floats, Ints
from starhop.live.stream import Stream
from starhop.live.tables import (
    ITEM_HALF_LIVES,
    MOST_SESSION_CLICKS,
    NOWHERE,
    PAIR_HALF_LIVES,
    POPULAR_COLUMN,
    SLOW_NEAR,
    SLOW_STEPS,
    STEPS,
    WAYS,
    WITNESSES,
    Boards,
    Clock,
    PairTable,
    SessionTable,
    Tables,
    context_board,
    context_identity,
    fading,
    find,
    first_way,
    identity,
    pair_key,
)
from starhop.sessions import DAY, MOST_CONTEXTS
from starhop.support.jit import inline, kernel

HOUR = DAY // 24
LATEST = DAY
"""A click that comes later than this joins its session, and is not counted."""
ALL_ITEMS = 1 << 50
"""Beside a context, in place of an item: all the clicks in that context."""
_NUMBER, _TIME, _CONTEXT, _LENGTH = range(4)
_REACH = 4
_BACKWARDS = 0.5
_EVICTION_HALF_LIFE = 12.0


@kernel
def count(tables: Tables, stream: Stream, first: int, end: int, pause: int, rows: Ints) -> None:
    """Count the clicks from `first` up to `end`, and note each one's row. A longer pause ends a session."""
    clock, sessions, items, pairs, leaders, popular = tables
    trained = len(items.counts) - len(items.keys)
    for at in range(first, end):
        visitor, time, context = stream.visitors[at] | 1, stream.times[at], stream.contexts[at]
        _advance(clock, items.totals, visitor, time)
        now, number = clock.hours[0], clock.times[1]
        row = stream.items[at]
        if row < 0:
            place = find(items.keys, row)
            if place == NOWHERE:
                place = _weakest(items.keys, row, items.seen[trained:, 1], items.counts[trained:], now)
                items.keys[place], items.since[place] = row, number
                items.counts[trained + place], items.seen[trained + place] = 0, 0
                leaders.priorities[trained + place], leaders.rows[trained + place] = 0, 0
            row = trained + place
        rows[at] = row
        session = _session(sessions, visitor, time, pause)
        state = sessions.states[session]
        before = _held(sessions, session, items.since, trained)
        counted = time > clock.times[0] - LATEST and len(before) < MOST_SESSION_CLICKS
        for earlier in before:
            counted &= earlier != row
        if counted:
            _count_item(items.counts, items.seen, items.totals, row, row >= trained, now)
            size = items.counts[row, POPULAR_COLUMN]
            _offer(popular, 0, row, _priority(size, now, ITEM_HALF_LIVES[POPULAR_COLUMN]))
            own = identity(items.keys, trained, row)
            for distance in range(1, min(len(before), _REACH) + 1):
                other = before[-distance]
                if _holds(before[len(before) - distance + 1 :], other):
                    continue
                key = identity(items.keys, trained, other)
                size = _count_pair(pairs, pair_key(key, own), distance == 1, 1 / distance, now)
                _offer(leaders, other, row, _priority(size, now, PAIR_HALF_LIVES[SLOW_NEAR]))
                size = _count_pair(pairs, pair_key(own, key), False, _BACKWARDS / distance, now)
                _offer(leaders, row, other, _priority(size, now, PAIR_HALF_LIVES[SLOW_NEAR]))
            for column in range(MOST_CONTEXTS):
                value = context_identity(context, column)
                if value:
                    _count_pair(pairs, pair_key(value, ALL_ITEMS), True, 1.0, now)
                    _count_pair(pairs, pair_key(value, own), True, 1.0, now)
                    size = pairs.counts[find(pairs.keys, pair_key(value, own)), STEPS]
                    board = context_board(len(leaders.rows), value)
                    _offer(leaders, board, row, _priority(size, now, PAIR_HALF_LIVES[STEPS]))
        length = len(before)
        if length == MOST_SESSION_CLICKS:
            length -= 1
            for place in range(length):
                sessions.items[session, place] = sessions.items[session, place + 1]
                sessions.events[session, place] = sessions.events[session, place + 1]
        sessions.items[session, length], sessions.events[session, length] = row, stream.events[at]
        state[_NUMBER], state[_TIME], state[_LENGTH] = number, max(state[_TIME], time), length + 1
        state[_CONTEXT] = context


@kernel
def session_clicks(tables: Tables, visitor: int, pause: int) -> tuple[Ints, Ints, int]:
    """The rows and events of a session's newest clicks, and the context of its last."""
    sessions, items = tables.sessions, tables.items
    session = find(sessions.visitors, visitor | 1)
    if session == NOWHERE or tables.clock.times[0] - sessions.states[session, _TIME] > pause:
        return np.zeros(0, np.int32), np.zeros(0, np.int8), 0
    rows = _held(sessions, session, items.since, len(items.counts) - len(items.keys))
    return rows.copy(), sessions.events[session, : len(rows)].copy(), sessions.states[session, _CONTEXT]


@inline
def _advance(clock: Clock, totals: Floats, visitor: int, time: int) -> None:
    """Move the clock to the median time of the latest sessions, which one stray date cannot do.

    A gap ages the counts by an hour at most, so that a server that was stopped does not start blind.
    """
    times, hours, witnesses = clock
    times[1] += 1
    own = 0
    while own < WITNESSES - 1 and witnesses[own, 0] != visitor:
        own += 1
    for at in range(own, 0, -1):
        witnesses[at, 0], witnesses[at, 1] = witnesses[at - 1, 0], witnesses[at - 1, 1]
    witnesses[0, 0], witnesses[0, 1] = visitor, time
    median = times[0]
    for at in range(WITNESSES):
        later = 0
        for other in range(WITNESSES):
            later += witnesses[other, 1] >= witnesses[at, 1]
        if later > WITNESSES // 2:
            median = max(median, witnesses[at, 1])
    step = min((median - times[0]) / HOUR, 1.0) if times[0] else 0.0
    times[0] = median
    hours[0] += step
    for column, half_life in enumerate(ITEM_HALF_LIVES):
        factor = 0.5 ** (step / half_life)
        totals[0, column] *= factor
        totals[1, column] *= factor


@inline
def _session(sessions: SessionTable, visitor: int, time: int, pause: int) -> int:
    """The visitor's place, which is that of the longest idle session if they had none."""
    visitors, states = sessions.visitors, sessions.states
    place = find(visitors, visitor)
    if place == NOWHERE:
        first = first_way(visitors, visitor)
        place = first + int(np.argmin(states[first : first + WAYS, _NUMBER]))
    if visitors[place] != visitor or time - states[place, _TIME] > pause:
        visitors[place], states[place] = visitor, 0
    return place


@inline
def _held(sessions: SessionTable, session: int, since: Ints, trained: int) -> Ints:
    """A session's rows, less those that have passed to another item since its last click."""
    rows, events, states = sessions.items[session], sessions.events[session], sessions.states
    kept = 0
    for at in range(states[session, _LENGTH]):
        if rows[at] < trained or since[rows[at] - trained] <= states[session, _NUMBER]:
            rows[kept], events[kept] = rows[at], events[at]
            kept += 1
    states[session, _LENGTH] = kept
    own: Ints = rows[:kept]
    return own


@inline
def _holds(rows: Ints, row: int) -> bool:
    found = False
    for one in rows:
        found |= one == row
    return found


@inline
def _weakest(keys: Ints, key: int, hours: Floats, counts: Floats, now: float) -> int:
    """Of the places where a key may lie, a free one, or the one whose slowest count is lowest."""
    first = first_way(keys, key)
    weakest, lowest = first, np.inf
    for place in range(first, first + WAYS):
        if keys[place] == 0:
            return place
        size = counts[place, -1] * fading(now - hours[place], _EVICTION_HALF_LIFE)
        if size < lowest:
            weakest, lowest = place, size
    return weakest


@inline
def _count_item(counts: Floats, seen: Floats, totals: Floats, row: int, untrained: bool, now: float) -> None:
    for column, half_life in enumerate(ITEM_HALF_LIVES):
        counts[row, column] = counts[row, column] * fading(now - seen[row, 1], half_life) + 1
        totals[0, column] += 1
        totals[1, column] += untrained
    seen[row, 0], seen[row, 1] = seen[row, 0] or now, now


@inline
def _count_pair(pairs: PairTable, key: int, is_step: bool, nearness: float, now: float) -> float:
    """Returns the pair's weight on a board."""
    keys, hours, counts = pairs
    place = find(keys, key)
    if place == NOWHERE:
        place = _weakest(keys, key, hours, counts, now)
        keys[place], counts[place] = key, 0
    for column, half_life in enumerate(PAIR_HALF_LIVES):
        added = is_step if column in (STEPS, SLOW_STEPS) else nearness
        counts[place, column] = counts[place, column] * fading(now - hours[place], half_life) + added
    hours[place] = now
    return float(counts[place, SLOW_NEAR])


@inline
def _offer(boards: Boards, board: int, row: int, priority: float) -> None:
    (rows, priorities), lowest = boards, 0
    for place in range(rows.shape[1]):
        if rows[board, place] == row + 1:
            priorities[board, place] = priority
            return
        if rows[board, place] == 0:
            lowest = place
            break
        if priorities[board, place] < priorities[board, lowest]:
            lowest = place
    if rows[board, lowest] == 0 or priority > priorities[board, lowest]:
        rows[board, lowest], priorities[board, lowest] = row + 1, priority


@inline
def _priority(size: float, now: float, half_life: float) -> float:
    return float(np.log2(np.float64(size)) + now / half_life)
