"""The papers' preparation of a raw log. It counts items over the test period too, as they did."""

import json
import pickle
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from starhop.arrays import Ints, Mask
from starhop.errors import LogError, SettingsError
from starhop.items import ItemIndex
from starhop.logs.dataset import TEST_FILE, TRAIN_FILE
from starhop.logs.filters import keep_clicks
from starhop.logs.findings import Findings
from starhop.logs.options import Options
from starhop.logs.ordering import Clicks, arrange, oldest_row_first, to_sessions
from starhop.logs.rows import Rows
from starhop.logs.runs import changes, run_offsets, sort_runs
from starhop.logs.staging import read_rows
from starhop.sessions import DAY, SECOND, Sessions
from starhop.support.outputs import result_folder
from starhop.support.progress import SILENT, Progress

TEST_DAYS = {"yoochoose": 1, "diginetica": 7, "hogan": 1, "hogan-yoochoose": 7}
MIN_ITEM_CLICKS = 5
RECORD_FILE = "preparation.json"
_YOOCHOOSE_COLUMNS = {"session": "1", "time": "2", "item": "3"}  # Only a file with no header has such names.


@dataclass(frozen=True, repr=False)
class Prepared:
    train: Sessions
    test: Sessions
    items: ItemIndex
    """In order of their first training click. The files number them from 1."""
    report: dict[str, Any]


def prepare(
    sources: Sequence[Any],
    protocol: str | None = None,
    fraction: int = 1,
    progress: Progress = SILENT,
    **reading: Any,
) -> Prepared:
    """Split a log as the papers do, and train on the newest `1 / fraction` of the examples.

    `reading` holds options of `read_log`. Without a protocol, the shape of the log chooses one.
    """
    if protocol is not None and protocol not in TEST_DAYS:
        raise SettingsError(f"--protocol {protocol} is unknown. Choose from: {', '.join(TEST_DAYS)}.")
    if reading.keys().isdisjoint(["session", "user", "item", "time"]):
        reading.setdefault("like", {"columns": _YOOCHOOSE_COLUMNS})
    options = Options.checked(**reading)
    findings = Findings(options.first_reading())
    rows = keep_clicks(read_rows(sources, options, findings, progress), options, findings)
    rows = oldest_row_first(rows, findings)
    if rows.time is None:
        raise LogError("The papers split by date, and the log has no time column. Name it with --time.")
    clicks = arrange(rows, options, findings, keep_duplicates=True)
    protocol = protocol or _protocol_for(rows, clicks)
    if protocol == "hogan":
        clicks.drop(_repeats_of_one_type(rows, clicks), "repeat of one type", findings)
    dates = _dates(rows.time, clicks, protocol)
    sessions, items, places = to_sessions(rows, clicks, dates)

    train, test = _split(sessions, dates[places], len(items), TEST_DAYS[protocol])
    seen, firsts = np.unique(train.clicks, return_index=True)
    seen = seen[np.argsort(firsts)]
    numbers = np.full(len(items), -1)
    numbers[seen] = np.arange(len(seen))
    train, test = _newest(train.renumbered(numbers), fraction), test.renumbered(numbers)
    report = {
        "protocol": protocol,
        "fraction": fraction,
        "training_sessions": len(train),
        "training_examples": len(train.clicks) - len(train),
        "items": len(np.unique(train.clicks)),
        "test_sessions": len(test),
        "test_examples": len(test.clicks) - len(test),
        "dropped": findings.dropped,
        "notes": findings.notes,
        "reading": findings.reading.to_json(),
    }
    return Prepared(train, test, items.take(seen), report)


def write_benchmark(prepared: Prepared, folder: Path) -> None:
    """The file that marks a benchmark folder appears last, and whole."""
    test = _as_lists(prepared.test)
    cuts = [(session, end) for session in test for end in range(len(session) - 1, 0, -1)]
    examples = [session[:end] for session, end in cuts], [session[end] for session, end in cuts]
    record = prepared.report | {"item_ids": dict(enumerate(prepared.items.ids, 1))}
    with result_folder(folder, [TRAIN_FILE, TEST_FILE, RECORD_FILE]) as (train_file, test_file, record_file):
        train_file.write_bytes(pickle.dumps(_as_lists(prepared.train), protocol=4))
        test_file.write_bytes(pickle.dumps(examples, protocol=4))
        record_file.write_text(json.dumps(record, indent=1), encoding="utf-8")


def _protocol_for(rows: Rows, clicks: Clicks) -> str:
    if rows.session is None:
        return "hogan"
    return "yoochoose" if (clicks.times % DAY).any() else "diginetica"


def _repeats_of_one_type(rows: Rows, clicks: Clicks) -> Mask:
    """The clicks whose session already has one of the same type on the same item."""
    kinds = rows.item.codes[clicks.rows].astype(np.int64) << 32
    if rows.event:
        kinds |= rows.event.codes[clicks.rows]
    order = np.arange(len(kinds))
    sort_runs(kinds, clicks.starts, order)
    repeats = np.empty(len(kinds), np.bool_)
    repeats[order] = ~(clicks.starts | changes(kinds[order]))
    return repeats


def _dates(times: Ints, clicks: Clicks, protocol: str) -> Ints:
    """A session is dated, to the second, by its end. Diginetica's are dated by their last row in the file."""
    offsets = run_offsets(clicks.starts)
    if protocol == "diginetica":
        ends = times[np.maximum.reduceat(clicks.rows, offsets[:-1])]
    else:
        ends = clicks.times[offsets[1:] - 1]
    return ends - ends % SECOND


def _split(sessions: Sessions, dates: Ints, items: int, days: int) -> tuple[Sessions, Sessions]:
    """Each click carries its session's date through the filters."""
    dated = Sessions(sessions.clicks, sessions.offsets, np.repeat(dates, sessions.lengths))
    longer = _without_single_clicks(dated)
    kept = _without_single_clicks(longer.keep(longer.counts(items)[longer.clicks] >= MIN_ITEM_CLICKS))
    assert kept.times is not None
    split = kept.times.max(initial=0) - days * DAY
    train, later = kept.keep(kept.times < split), kept.keep(kept.times > split)
    test = _without_single_clicks(later.keep(train.counts(items)[later.clicks] > 0))
    if not (len(train) and len(test)):
        raise LogError(
            f"Too little is left to split. Sessions: {len(sessions):,}; with two clicks or more: "
            f"{len(longer):,}; and without items of under {MIN_ITEM_CLICKS} clicks: {len(kept):,}. "
            f"Of those, {len(train):,} are for training, and {len(test):,} are in the {days}-day test period "
            "(--protocol) with items seen in training."
        )
    return train, test


def _without_single_clicks(sessions: Sessions) -> Sessions:
    return sessions.take(np.flatnonzero(sessions.lengths > 1))


def _newest(train: Sessions, fraction: int) -> Sessions:
    """The sessions that hold the newest examples, the first of them whole."""
    ends = np.cumsum(train.lengths - 1)
    if not 1 <= fraction <= ends[-1]:
        raise SettingsError(f"--fraction must be from 1 to {ends[-1]:,}, the number of training examples.")
    first = np.searchsorted(ends, ends[-1] - ends[-1] // fraction, side="right")
    return train.take(np.arange(first, len(train)))


def _as_lists(sessions: Sessions) -> list[list[int]]:
    numbers, offsets = (sessions.clicks + 1).tolist(), sessions.offsets.tolist()
    return [numbers[start:end] for start, end in pairwise(offsets)]
