from itertools import pairwise

import pytest

from starhop.errors import LogError, SettingsError
from starhop.logs.read import read_log
from tests.logs.helpers import CLICKS, HEADER, SESSIONS, assert_is_the_log, lines, sessions_of, write

LETTERS = list("abcdefghijklmnop")
T = 1_763_993_107


def baskets(names, items=LETTERS):
    return [HEADER, *(f"{name},{item},{T + 60 * ord(name)}" for name in names for item in items)]


def day(time):
    return f"{time:%F}"


@pytest.mark.parametrize("clicks", [CLICKS, CLICKS[::-1]], ids=["oldest first", "newest first"])
def test_equal_dates_keep_the_order_of_the_file(tmp_path, clicks):
    log = read_log(write(tmp_path, lines(day, clicks=clicks)))
    assert (sessions_of(log), log.notes) == (SESSIONS, ())


def test_newest_sessions_first_with_their_clicks_oldest_first_is_not_reversed(tmp_path):
    rows = [f"b,{item},{T + time}" for item, time in zip("xyz", (100, 100, 101), strict=True)]
    rows += [f"s{number},hat,{T - number}" for number in range(30)]
    assert sessions_of(read_log(write(tmp_path, [HEADER, *rows])))[-1] == ["x", "y", "z"]


def test_without_times_sessions_come_in_order_of_first_appearance(tmp_path):
    log = read_log(write(tmp_path, ["session,item", "z,hat", "a,pin", "z,coat"]))
    assert (sessions_of(log), log.sessions.times) == ([["hat", "coat"], ["pin"]], None)


def test_a_date_and_an_ordering_column_with_unknown_users(tmp_path):
    rows = [
        "session_id;user_id;item_id;timeframe;eventdate",
        "1;NA;b;1000;2016-05-09",
        "1;7;a;999;2016-05-09",
    ]
    log = read_log(write(tmp_path, [*rows, "1;NA;c;;2016-05-09", "2;NA;d;5;2016-05-08"]))
    assert (sessions_of(log), log.reading["key"]) == ([["d"], ["a", "b", "c"]], "session")


def test_a_named_order_outranks_the_time_and_a_found_one_breaks_ties(tmp_path):
    path = write(tmp_path, [HEADER + ",step", f"a,x,{T},3", f"a,y,{T},2", f"a,z,{T + 1},1"])
    assert sessions_of(read_log(path)) == [["y", "x", "z"]]
    log = read_log(path, order="step")
    assert sessions_of(log) == [["z", "y", "x"]]
    assert log.sessions.times.tolist() == sorted(log.sessions.times)
    with pytest.raises(LogError, match=r"(?s)line 2.*--order"):
        read_log(write(tmp_path, [HEADER + ",step", f"a,x,{T},first"]))


def test_baskets_are_shuffled_by_the_seed_unless_told_otherwise(tmp_path):
    path = write(tmp_path, baskets("xy"))
    log = read_log(path)
    first, second = sessions_of(log)
    assert sorted(first) == sorted(second) == LETTERS
    assert len({tuple(one) for one in (first, second, LETTERS, sessions_of(read_log(path, seed=1))[0])}) == 4
    assert "baskets" in log.notes[0]
    assert sessions_of(read_log(path, order="file")) == [LETTERS, LETTERS]


def test_a_basket_depends_on_its_own_rows_alone(tmp_path):
    alone = sessions_of(read_log(write(tmp_path, baskets("y"))))
    among = sessions_of(read_log(write(tmp_path, baskets("x", "zq") + baskets("zy", LETTERS[::-1])[1:])))
    assert among[1] == alone[0]


def test_a_shuffle_leaves_no_trace_of_the_alphabet_or_of_repeats(tmp_path):
    rows = [f"{session},{item},2025-11-24 10:30" for session in range(600) for item in "aabc"]
    steps = [
        step for one in sessions_of(read_log(write(tmp_path, [HEADER, *rows]))) for step in pairwise(one)
    ]
    assert steps.count(("a", "a")) / len(steps) == pytest.approx(1 / 6, abs=0.03)
    assert steps.count(("b", "c")) / len(steps) == pytest.approx(1 / 12, abs=0.03)


@pytest.mark.parametrize(("tied", "expected"), [(9, False), (10, True)])
def test_baskets_need_over_ninety_percent_of_steps_tied(tmp_path, tied, expected):
    rows = [*baskets("x", LETTERS[: tied + 1]), f"x,z,{T + 9999}"]
    assert read_log(write(tmp_path, rows)).reading["baskets"] is expected


@pytest.mark.parametrize(("time", "clicks"), [("10:30:05", 3), ("10:30", 4), ("10:30:00", 4), ("", 4)])
def test_identical_rows_count_once_only_if_times_carry_seconds(tmp_path, time, clicks):
    rows = [f"a,{item},2025-11-24 {time},{size}" for item, size in ("hS", "cS", "hL", "hS")]
    assert len(read_log(write(tmp_path, [HEADER + ",size", *rows])).sessions.clicks) == clicks


def test_files_that_overlap_count_once(tmp_path):
    files = write(tmp_path, lines()[:6], "1.csv"), write(tmp_path, [HEADER, *lines()[4:]], "2.csv")
    assert_is_the_log(read_log(*files), {"duplicate": 2})


def test_a_user_is_cut_at_pauses_over_the_gap(tmp_path):
    path = write(tmp_path, ["user,item,time", f"u,a,{T}", f"u,b,{T + 1800}", f"u,c,{T + 3601}"])
    log = read_log(path)
    assert sessions_of(log) == [["a", "b"], ["c"]]
    assert log.session_ids.tolist() == ["u@2025-11-24T14:05:07", "u@2025-11-24T15:05:08"]
    assert sessions_of(read_log(path, gap="1h")) == [["a", "b", "c"]]
    with pytest.raises(SettingsError, match="--gap"):
        read_log(path, gap="30")


def test_sessions_of_weeks_stay_whole_unless_a_gap_is_given(tmp_path):
    path = write(tmp_path, [HEADER, f"s,a,{T}", f"s,b,{T + 2_000_000}"])
    log = read_log(path)
    assert (sessions_of(log), "--gap" in log.notes[0]) == ([["a", "b"]], True)
    assert sessions_of(read_log(path, gap="30m")) == [["a"], ["b"]]


def test_a_session_too_long_to_be_human_is_cut(tmp_path):
    log = read_log(write(tmp_path, [HEADER, *(f"bot,{n},{T + n}" for n in range(1003)), f"z,hat,{T + 5}"]))
    assert sessions_of(log) == [[str(n) for n in range(1000)], ["hat"]]
    assert log.dropped == {"past a session's first 1,000 clicks": 3}


@pytest.mark.parametrize(
    ("column", "others", "options", "key"),
    [
        ("session_id", 99, {}, "session"),
        ("session_id", 98, {}, "user and session"),
        ("session_id", 98, {"user": "none"}, "session"),
        ("session_id", 99, {"user": "user_id"}, "user and session"),
        ("ga_session_id", 99, {}, "user and session"),
    ],
)
def test_when_the_user_is_part_of_the_key(tmp_path, column, others, options, key):
    rows = [f"{column},user_id,item", "s,ann,a", "s,bo,b", *(f"{number},ann,c" for number in range(others))]
    log = read_log(write(tmp_path, rows), **options)
    assert log.reading["key"] == key
    assert sessions_of(log)[0] == (["a", "b"] if key == "session" else ["a"])


def test_ids_made_of_user_and_session_are_distinct(tmp_path):
    log = read_log(
        write(tmp_path, ["user,session,item", "a/b,c,x", "a,b/c,x", "a%2Fb,c,x", ",c,x"]), user="user"
    )
    assert len(set(log.session_ids)) == 4
