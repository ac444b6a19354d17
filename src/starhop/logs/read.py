"""`read_log`: from files and tables to clean sessions."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from starhop.logs.filters import keep_clicks
from starhop.logs.findings import Findings
from starhop.logs.grouping import id_array
from starhop.logs.log import Log
from starhop.logs.options import KEEP, Options
from starhop.logs.ordering import Clicks, arrange, cut_long_sessions, oldest_row_first, to_sessions
from starhop.logs.outliers import without_robots, without_stray_times
from starhop.logs.rows import NOTHING, Rows
from starhop.logs.staging import read_rows
from starhop.sessions import DAY, Sessions
from starhop.support import spill
from starhop.support.progress import SILENT, Progress


def read_log(
    source: Any,
    *more: Any,
    like: Mapping[str, Any] | None = None,
    seed: int = 0,
    session: str | int | None = None,
    user: str | int | None = None,
    item: str | int | None = None,
    time: str | int | None = None,
    order: str | int | None = None,
    event: str | int | None = None,
    events: str | Sequence[str] | None = None,
    time_format: str | None = None,
    encoding: str | None = None,
    gap: str | None = None,
    query: str | None = None,
    robots: str | None = None,
    stray_times: str | None = None,
    context: str | Sequence[str] | None = None,
    max_session_clicks: int | str | None = None,
    as_given: bool = False,
    carry: Sequence[str] = (),
    threads: int | None = None,
    progress: Progress = SILENT,
) -> Log:
    """Read a click log. Most need no option; docs/logs.md has the rules.

    Args:
        source: A file, a folder, a glob pattern, a pandas, Polars or Arrow table, or a list of these.
        like: The `reading` of an earlier log, to read this one the same way. Options given here win.
        seed: Shuffles sessions that are baskets, unless `like` has a seed of its own.
        session, user, item, time, order, event: A column's name or its number from 1, where the usual names
            do not find it. "none" leaves a role without a column. `order="file"` never shuffles.
        events: The event types to keep, in place of views, carts and purchases.
        time_format: "day-first", "month-first", "year-first", "excel", "unix-s" (or ms, us, ns), or a
            `strptime` pattern.
        encoding: Of text files that are not UTF-8.
        gap: A pause, such as "30m", that ends a session when exceeded.
        query: A DuckDB SELECT from the table `log` that gives one row a click.
        robots, stray_times: "keep" keeps what is otherwise dropped under these reasons.
        context: Up to four columns, such as region or device, within which live lists count popularity.
        max_session_clicks: A session's later clicks are dropped. 1,000 by default.
        as_given: For a prepared split. Keeps duplicates, robots, stray times and long sessions, and never
            shuffles.
        carry: Columns whose last value in each session is kept, as text.
        threads: For DuckDB. By default one a core.

    Raises:
        LogError: The log is ambiguous, cannot be read, or has no clicks.
        SettingsError: An option's value is invalid.
    """
    columns = {"session": session, "user": user, "item": item, "time": time, "order": order, "event": event}
    options = Options.checked(
        like,
        seed,
        events,
        time_format,
        gap,
        encoding,
        query,
        robots,
        stray_times,
        context,
        max_session_clicks,
        as_given,
        **columns,
    )
    options = replace(options, carry=carry)
    findings = Findings(options.first_reading())
    rows = keep_clicks(read_rows([source, *more], options, findings, progress, threads), options, findings)
    rows = oldest_row_first(rows, findings)
    spill.release()
    clicks = arrange(rows, options, findings, keep_duplicates=as_given)
    cut_long_sessions(clicks, findings)
    sessions, items, places = to_sessions(rows, clicks, clicks.times[clicks.starts])
    user_ids = id_array(rows.user.names) if rows.user and rows.session else None
    carried = _last_values(rows, clicks)
    del rows  # The names of its sessions can take gigabytes.
    if findings.reading.gap is None and _mostly_last_days(sessions):
        findings.notes.append("Most sessions last over a day. --gap 30m would cut them into visits.")
    total = len(sessions.clicks) + sum(findings.dropped.values())
    spill.release()
    log = Log(
        sessions,
        items,
        clicks.ids[places],
        total,
        findings.dropped,
        findings.reading.to_json(),
        tuple(findings.notes),
        user_ids,
        carried,
    )
    log = log if options.stray_times == KEEP else without_stray_times(log)
    return log if options.robots == KEEP else without_robots(log)


def _last_values(rows: Rows, clicks: Clicks) -> dict[str, Sequence[str | None]]:
    columns = []
    for labels in (one[clicks.rows] for one in rows.carried):
        filled = np.where(
            labels.where(lambda text: text.lower() not in NOTHING), np.arange(len(clicks.rows)), -1
        )
        lasts = np.maximum.reduceat(filled, np.flatnonzero(clicks.starts))
        columns.append([None if at < 0 else labels.names[labels.codes[at]] for at in lasts.tolist()])
    return dict(zip(clicks.ids, zip(*columns, strict=True), strict=False))


def _mostly_last_days(sessions: Sessions) -> bool:
    if sessions.times is None:
        return False
    spans = sessions.times[sessions.offsets[1:] - 1] - sessions.times[sessions.offsets[:-1]]
    return bool(2 * np.count_nonzero(spans > DAY) > len(sessions))
