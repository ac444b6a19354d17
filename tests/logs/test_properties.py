import csv
from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from starhop.logs.read import read_log
from tests.logs.helpers import sessions_of

quick = settings(max_examples=15, derandomize=True, deadline=None, database=None)
ITEMS = st.sampled_from(["7", "007", "NA", "#", 'a"b', '"', "a,b", "a\nb", "é", "a;b\tc"])
KEYS = st.sampled_from(["session", "user"])


def clicks(distinct_times):
    click = st.tuples(
        st.sampled_from("abc"), ITEMS, st.integers(0, 40).map(lambda n: 1_763_993_107 + 601 * n)
    )
    return st.lists(
        click, min_size=4, max_size=25, unique_by=(lambda one: one[2]) if distinct_times else None
    )


def read(folders, key, *parts):
    folder = folders.mktemp("log")
    for number, part in enumerate(parts):
        with (folder / f"{number}.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([(key, "item", "time"), *part])
    log = read_log(folder)
    assert log.rows == sum(map(len, parts))
    return sessions_of(log), log.sessions.times.tolist(), log.session_ids.tolist(), log.items.ids, log.dropped


def plain_sessions(rows, key):
    sessions, latest = [], {}
    for who, item, time in sorted(rows, key=lambda row: row[2]):
        if who not in latest or (key == "user" and time - latest[who][0] > 1800):
            sessions.append([])
            latest[who] = time, sessions[-1]
        latest[who] = time, latest[who][1]
        latest[who][1].append(item)
    return sessions


@quick
@given(rows=clicks(distinct_times=True), key=KEYS, data=st.data())
def test_shuffling_rows_with_distinct_times_changes_nothing(tmp_path_factory, rows, key, data):
    result = read(tmp_path_factory, key, rows)
    assert result[0] == plain_sessions(rows, key)
    assert read(tmp_path_factory, key, data.draw(st.permutations(rows))) == result


@quick
@given(rows=clicks(distinct_times=False), key=KEYS, newest_first=st.booleans(), data=st.data())
def test_splitting_a_log_across_files_changes_nothing(tmp_path_factory, rows, key, newest_first, data):
    rows = sorted(rows, key=lambda row: -row[2]) if newest_first else rows
    cuts = sorted(data.draw(st.lists(st.integers(0, len(rows)), min_size=1, max_size=2)))
    parts = [rows[start:end] for start, end in pairwise([0, *cuts, len(rows)])]
    assert read(tmp_path_factory, key, *parts) == read(tmp_path_factory, key, rows)
