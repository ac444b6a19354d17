"""However a log is cut into files, a model's window ends up with the sessions of the whole log."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import starhop
from starhop.history.merge import merge
from starhop.history.window import Keep, Window
from starhop.logs.hashes import hash_ids
from starhop.logs.spans import parse_span

START = 1_700_000_001
ROWS = st.lists(
    st.tuples(
        st.sampled_from("abc"), st.integers(0, 3), st.integers(0, 12), st.sampled_from(["view", "cart"])
    ),
    min_size=1,
    max_size=25,
    unique_by=lambda row: (row[0], row[2]),
)


def read(rows, key="session_id", step=1000, timed=True, learned=False):
    """The sessions, with items as their own numbers; their visitors; the gap; and the learned."""
    table = pd.DataFrame(rows, columns=[key, "item_id", "timestamp", "event"])
    table["timestamp"] = START + step * table["timestamp"]
    log = starhop.read_log(table, order="file", **({} if timed else {"time": "none"}))
    sessions = log.sessions.renumbered(np.array(log.items.ids).astype(int))
    visitors = log.visitors(np.arange(len(sessions)))
    return sessions, visitors, parse_span(log.reading.get("gap") or ""), hash_ids("abcd" if learned else "")


def window_of(rows, **options):
    sessions, visitors, *_ = read(rows, **options)
    return Window(sessions, visitors, -1)


def contents(window):
    sessions = window.sessions
    events = np.zeros_like(sessions.clicks) if sessions.events is None else sessions.events
    clicks = np.split(np.stack([sessions.clicks, sessions.times, events], 1), sessions.offsets[1:-1])
    return sorted(zip(window.visitors.tolist(), (one.tolist() for one in clicks), strict=True))


def lists(window):
    return [window.sessions[at].tolist() for at in range(len(window.sessions))]


@pytest.mark.parametrize("key", ["session_id", "user_id"])
@settings(max_examples=10, deadline=None, derandomize=True)
@given(ROWS, st.data())
def test_overlapping_late_and_split_files_add_up_to_the_whole_log(key, rows, data):
    some = st.lists(st.sampled_from(rows), min_size=1, unique=True)
    first, second = data.draw(some), data.draw(some)
    window, fresh = window_of(first, key=key), len(first)
    for file in second, [row for row in rows if row not in first + second] or rows:
        merged = merge(window, *read(file, key))
        window, fresh = merged.window, fresh + merged.fresh.sum()
        assert merged.fresh.sum() + sum(merged.skipped.values()) == len(file)
    assert contents(window) == contents(window_of(rows, key=key))
    assert fresh == len(rows)
    assert (np.diff(window.sessions.times[window.sessions.offsets[:-1]]) >= 0).all()


def test_the_late_click_is_the_one_marked_fresh():
    merged = merge(window_of([("a", 1, 0, "view"), ("a", 3, 2, "view")]), *read([("a", 2, 1, "view")]))
    assert (lists(merged.window), merged.fresh.tolist()) == ([[1, 2, 3]], [False, True, False])


def test_an_id_used_again_the_next_day_starts_a_new_session():
    merged = merge(window_of([("a", 1, 0, "view")]), *read([("a", 2, 1, "view")], step=86_400))
    assert lists(merged.window) == [[1], [2]]


def test_a_session_with_a_long_pause_in_one_file_stays_whole():
    rows = [("a", 1, 0, "view"), ("a", 2, 3, "view"), ("a", 3, 6, "view")]
    assert lists(merge(window_of(rows[:2], step=86_400), *read(rows, step=86_400)).window) == [[1, 2, 3]]


def test_without_times_each_old_click_answers_for_one_new_one():
    rows = [("a", item, 0, "view") for item in (1, 1, 2, 1)]
    merged = merge(window_of(rows[:2], timed=False), *read([("b", 5, 0, "view"), *rows], timed=False))
    assert (lists(merged.window), merged.skipped) == ([[1, 1, 2, 1], [5]], {"already learned": 2})


@pytest.mark.parametrize("timed", [True, False])
def test_sessions_that_left_the_window_are_not_learned_again(timed):
    rows = [(name, item, 2 * at + item, "view") for at, name in enumerate("abcd") for item in (0, 1)]
    merged = merge(window_of(rows, timed=timed).trimmed(Keep(4)), *read(rows, timed=timed, learned=True))
    assert not merged.fresh.any()
    assert merged.skipped == {"already learned": 4, "older than the model's window": 4}
