"""What a log or a benchmark holds, as JSON values."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from starhop.arrays import Ints
from starhop.logs.dataset import Dataset
from starhop.sessions import EVENTS, Examples, Sessions

TOP_ITEMS = 10
_EXPORT_SESSIONS = 10_000


def summarize(data: Dataset) -> dict[str, Any]:
    """For a benchmark, the counts are those of its training sessions."""
    sessions = data.sessions
    lengths, counts = sessions.lengths, sessions.counts(len(data.items))
    clicks, examples = len(sessions.clicks), len(sessions.clicks) - len(sessions)
    times = sessions.times
    start, end = (None, None) if times is None else iso_times(np.array([times.min(), times.max()]))
    median, p90, p99 = np.percentile(lengths, [50, 90, 99], method="inverted_cdf").tolist()
    top = np.argsort(-counts, kind="stable")[: min(TOP_ITEMS, np.count_nonzero(counts))]
    summary = {
        "rows": clicks,
        "clicks": clicks,
        "sessions": len(sessions),
        "items": int(np.count_nonzero(counts)),
        "start": start,
        "end": end,
        "dropped": {},
        "events": _count_events(sessions),
        "examples": examples,
        "single_click_sessions": int((lengths == 1).sum()),
        "session_length": {
            "mean": clicks / len(sessions),
            "median": median,
            "p90": p90,
            "p99": p99,
            "max": int(lengths.max()),
        },
        "sessions_by_length": np.bincount(lengths)[1:].tolist(),
        **({"paper_statistics": _paper_statistics(sessions, data.test)} if data.test else {}),
        "repeat_percent": 100 * sum(map(_count_repeats, sessions.parts())) / max(examples, 1),
        "top_items": [{"id": data.items.ids[row], "clicks": int(counts[row])} for row in top],
    }
    return summary | data.source_facts()


def _paper_statistics(train: Sessions, test: Examples) -> dict[str, Any]:
    """As Table 2 of the SGNN-HN paper counts them. It calls each example a session."""
    examples, inputs = train.example_count + len(test), np.ones(len(train.clicks), np.bool_)
    inputs[train.offsets[1:] - 1] = False
    prefix_clicks = int((train.lengths * (train.lengths - 1) // 2).sum() + test.lengths.sum())
    return {
        "clicks": len(train.clicks) + len(test) + int(np.count_nonzero(test.lengths == 1)),
        "training_examples": train.example_count,
        "test_examples": len(test),
        "items_in_prefixes": len(np.union1d(train.clicks[inputs], test.compact().clicks)),
        "mean_example_length": prefix_clicks / examples + 1,
    }


def session_lines(data: Dataset) -> Iterator[str]:
    """One line of JSON for each session, oldest first. A benchmark's sessions are numbered from 1."""
    item_ids = np.array(data.items.ids, object)
    for first in range(0, len(data.sessions), _EXPORT_SESSIONS):
        numbers = np.arange(first, min(first + _EXPORT_SESSIONS, len(data.sessions)))
        names = data.names(numbers)
        part = data.sessions.take(numbers)
        items, offsets = item_ids[part.clicks].tolist(), part.offsets.tolist()
        times = None if part.times is None else iso_times(part.times)
        for name, start, end in zip(names, offsets, offsets[1:], strict=False):
            line = {"session": name, "items": items[start:end], "times": times and times[start:end]}
            yield json_line(line)


def json_line(value: object) -> str:
    return json.dumps(value, ensure_ascii=False).translate(_LINE_BREAKS) + "\n"


# JSON leaves these as they are, and many readers split lines at them.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def iso_times(times: Ints) -> list[str]:
    """In UTC, with a fraction only where there is one."""
    texts = np.datetime_as_string(times.astype("datetime64[us]")).tolist()
    return [text.removesuffix("000").removesuffix(".000") + "Z" for text in texts]


def _count_events(sessions: Sessions) -> dict[str, int]:
    if sessions.events is None:
        return dict.fromkeys(EVENTS, 0) | {EVENTS[0]: len(sessions.clicks)}
    return {name: int(np.count_nonzero(sessions.events == number)) for number, name in enumerate(EVENTS)}


def _count_repeats(sessions: Sessions) -> int:
    """The clicks on an item that their session already holds."""
    pairs = np.sort(sessions.owners << 32 | sessions.clicks)
    return int(np.count_nonzero(pairs[1:] == pairs[:-1]))
