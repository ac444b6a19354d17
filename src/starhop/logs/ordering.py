"""From clicks in file order to sessions in time order."""

from dataclasses import dataclass, field

import numpy as np

from starhop.arrays import Array, Ints, Mask
from starhop.items import ItemIndex
from starhop.logs import log_account as reasons
from starhop.logs.baskets import BASKET_PERCENT, look_like_baskets, shuffle_keys
from starhop.logs.events import event_numbers
from starhop.logs.findings import Findings
from starhop.logs.grouping import choose_key, group, session_ids
from starhop.logs.options import FILE_ORDER, Options
from starhop.logs.rows import Labels, Rows
from starhop.logs.runs import changes, places_in_runs, run_offsets, sort_runs, whole_runs
from starhop.logs.spans import parse_span
from starhop.sessions import DAY, SECOND, Sessions
from starhop.support import spill

NEWEST_FIRST_PERCENT = 90
_ENOUGH_STEPS = 10


@dataclass
class Clicks:
    """Clicks session by session. Times stay sorted within a session, however its rows are then reordered."""

    rows: Ints
    starts: Mask
    times: Ints
    """All zero where the log has none."""
    ids: Array = field(init=False)
    """Of the sessions."""

    @property
    def new_times(self) -> Mask:
        return self.starts | changes(self.times)

    def drop(self, unwanted: Mask, reason: str, findings: Findings) -> None:
        """`unwanted` marks the start of a session only if the click after it stays."""
        if count := int(np.count_nonzero(unwanted)):
            findings.drop(reason, count)
            kept = ~unwanted
            self.starts[1:] |= (self.starts & unwanted)[:-1]
            self.starts = self.starts[kept]
            self.rows, self.times = spill.gather(self.rows, kept), spill.gather(self.times, kept)


def oldest_row_first(rows: Rows, findings: Findings) -> Rows:
    """The rows in file order, reversed if the file runs newest first."""
    keep_order = findings.reading.columns.get("order") == FILE_ORDER
    return rows if keep_order or not _runs_newest_first(rows) else rows[::-1]


def arrange(rows: Rows, options: Options, findings: Findings, keep_duplicates: bool = False) -> Clicks:
    """Group the rows into sessions, and put each session's clicks in order."""
    reading = findings.reading
    key = choose_key(rows, options, findings)
    clicks = _by_time(rows, key)
    if rows.time is not None and not keep_duplicates:
        reading.seconds = options.like.seconds or _any_off(clicks.times, 60 * SECOND)
    if reading.seconds:
        clicks.drop(_duplicates(rows, clicks), reasons.DUPLICATE, findings)
    if gap := parse_span(reading.gap or ""):
        for part in spill.pieces(len(clicks.times) - 1):
            clicks.starts[1:][part] |= clicks.times[1:][part] - clicks.times[part] > gap
    clicks.ids = session_ids(key, clicks.rows[clicks.starts], clicks.times[clicks.starts] if gap else None)
    _settle_order(rows, clicks, options, findings)
    if rows.event and findings.export and findings.export.one_view:
        clicks.drop(
            _selections(rows.event, rows.item, clicks, *findings.export.one_view), reasons.SAME_VIEW, findings
        )
    return clicks


def cut_long_sessions(clicks: Clicks, findings: Findings) -> None:
    cap = findings.reading.max_session_clicks or reasons.MAX_SESSION_CLICKS
    if np.diff(run_offsets(clicks.starts)).max() > cap:
        places = (places_in_runs(clicks.starts[part]) for part in whole_runs(clicks.starts))
        late = np.concatenate([some >= cap for some in places])
        clicks.drop(late, reasons.too_long(cap), findings)


def to_sessions(rows: Rows, clicks: Clicks, dates: Ints) -> tuple[Sessions, ItemIndex, Ints]:
    """The sessions by their `dates`, ties in file order; their items; and where in `clicks` each one was."""
    offsets = spill.stored(run_offsets(clicks.starts))
    order = np.argsort(np.minimum.reduceat(clicks.rows, offsets[:-1]), kind="stable")
    order = order[np.argsort(dates[order], kind="stable")]
    items, codes = _index(rows.item[clicks.rows])
    events = event_numbers(rows.event[clicks.rows]) if rows.event else None
    contexts = None if rows.context is None else spill.gather(rows.context, clicks.rows)
    users = rows.user[clicks.rows].codes if rows.user and rows.session else None
    sessions = Sessions(codes, offsets, None if rows.time is None else clicks.times, events, contexts, users)
    return sessions if (np.diff(order) == 1).all() else sessions.take(order), items, order


def _runs_newest_first(rows: Rows) -> bool:
    """Neighbouring rows of one visitor decide. Where nearly all of those tie, all neighbouring rows do."""
    if rows.time is None:
        return False
    falls, rises = rows.time[1:] < rows.time[:-1], rows.time[1:] > rows.time[:-1]
    same = ~changes(rows.visitor.codes)[1:]
    if np.count_nonzero(same & (falls | rises)) >= np.clip(np.count_nonzero(same) / 2, 1, _ENOUGH_STEPS):
        falls, rises = falls & same, rises & same
    return bool(100 * np.count_nonzero(falls) > NEWEST_FIRST_PERCENT * np.count_nonzero(falls | rises))


def _by_time(rows: Rows, key: list[Labels]) -> Clicks:
    order, starts = group(key)
    times = (
        spill.stored(np.zeros(len(order), np.int64)) if rows.time is None else spill.gather(rows.time, order)
    )
    sort_runs(times, starts, order, times)
    spill.release()
    return Clicks(order, starts, times)


def _any_off(times: Ints, unit: int) -> bool:
    """Whether any time is not a whole number of units. Nearly always, the first few show it."""
    return bool(
        (times[:100] % unit).any() or any((times[part] % unit).any() for part in spill.pieces(len(times)))
    )


def _duplicates(rows: Rows, clicks: Clicks) -> Mask:
    """The clicks whose row is the same, in every column, as an earlier one."""
    new_times = clicks.new_times
    duplicates = np.zeros(len(new_times), np.bool_)
    for part in whole_runs(new_times):
        tied = part.start + np.flatnonzero(~(new_times[part] & np.append(new_times[part][1:], True)))
        starts, found = new_times[tied], clicks.rows[tied]
        contents = rows.item.codes[found].astype(np.int64) << 32 | rows.digest[found]
        sort_runs(contents, starts, tied, contents)
        duplicates[tied] = ~(starts | changes(contents))
    return duplicates


def _selections(events: Labels, items: Labels, clicks: Clicks, selection: str, view: str) -> Mask:
    """The clicks that select an item whose view is the session's next click."""
    events = events[clicks.rows]
    viewed = events.equals(view) & ~clicks.starts & ~changes(items[clicks.rows].codes)
    return np.asarray(events.equals(selection) & np.append(viewed[1:], False))


def _settle_order(rows: Rows, clicks: Clicks, options: Options, findings: Findings) -> None:
    """Apply the order column, or shuffle baskets, or leave equal times in file order."""
    reading, like = findings.reading, options.like
    has_clock = _any_off(clicks.times, DAY)
    if rows.order is not None and np.isfinite(rows.order).any():
        reading.order_first = "order" in options.columns or like.order_first or not has_clock
        starts = clicks.starts if reading.order_first else clicks.new_times
        sort_runs(spill.gather(rows.order, clicks.rows), starts, clicks.rows)
    elif rows.time is not None and reading.columns.get("order") != FILE_ORDER and not options.as_given:
        found = has_clock and look_like_baskets(clicks.starts, clicks.new_times)
        reading.baskets = found if like.baskets is None else like.baskets
    if reading.baskets:
        reading.seed = options.seed if like.seed is None else like.seed
        keys = shuffle_keys(rows.item[clicks.rows], clicks.starts, clicks.ids, reading.seed)
        sort_runs(keys, clicks.new_times, clicks.rows)
        findings.notes.append(
            f"The sessions are baskets: over {BASKET_PERCENT}% of steps share one time. Each was shuffled "
            f"with seed {reading.seed}, and the task is to complete a basket. --order file keeps their order."
        )


def _index(items: Labels) -> tuple[ItemIndex, Ints]:
    """The items that occur, sorted by id, and the row of each click's."""
    used = sorted(items.used().tolist(), key=items.names.__getitem__)
    numbers = np.empty(len(items.names), np.int32)
    numbers[used] = np.arange(len(used))
    return ItemIndex(items.names[code] for code in used), spill.gather(numbers, items.codes)
