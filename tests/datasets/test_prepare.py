import pytest

from starhop.datasets.prepare import prepare
from starhop.errors import LogError, SettingsError
from tests.logs.helpers import SHARED, needs_shared, write


def lists(prepared, sessions):
    return ["".join(prepared.items.ids[row] for row in sessions[n]) for n in range(len(sessions))]


def yoochoose(sessions):
    """Raw rows for sessions given as the time of all their clicks and one letter for each item."""
    return [
        f"{number},2014-04-{time}.{click:03}Z,{item},0"
        for number, (time, items) in enumerate(sessions)
        for click, item in enumerate(items)
    ]


SESSIONS = [
    ("02T10:00:00", "abra"),
    ("01T10:00:00", "bab"),
    ("03T10:00:00", "r"),  # A single click, which does not count towards the five that r needs.
    ("03T11:00:00", "rrra"),  # One click once r is gone.
    ("04T10:00:00", "aabb"),
    ("08T10:00:00", "ab"),  # Exactly at the split.
    ("08T10:00:01", "nnna"),  # n is frequent but unseen in training.
    ("09T10:00:00", "bnna"),
]


def test_the_filters_and_the_split(tmp_path):
    prepared = prepare([write(tmp_path, yoochoose(SESSIONS), "yoochoose-clicks.dat")])
    assert prepared.report["protocol"] == "yoochoose"
    assert (lists(prepared, prepared.train), lists(prepared, prepared.test)) == (
        ["bab", "aba", "aabb"],
        ["ba"],
    )
    assert prepared.items.ids == ["b", "a"]


@pytest.mark.parametrize(
    ("fraction", "sessions"), [(2, ["aabb"]), (7, ["aabb"]), (1, ["bab", "aba", "aabb"])]
)
def test_a_fraction_keeps_the_sessions_of_the_newest_examples(tmp_path, fraction, sessions):
    prepared = prepare([write(tmp_path, yoochoose(SESSIONS))], fraction=fraction)
    assert (lists(prepared, prepared.train), lists(prepared, prepared.test)) == (sessions, ["ba"])


def test_identical_rows_and_long_sessions_are_kept_as_the_papers_kept_them(tmp_path):
    rows = yoochoose([("01T10:00:01", "ab" * 450), ("09T10:00:01", "ab")])
    assert prepare([write(tmp_path, rows[:200] + rows)]).train.lengths.tolist() == [1100]


def test_a_diginetica_session_is_dated_by_its_last_row(tmp_path):
    rows = ["session_id;item_id;timeframe;eventdate", "1;b;9;2016-05-04", "1;a;1;2016-05-02"]
    rows += [f"2;{item};{n};2016-05-10" for n, item in enumerate("abababab")]
    prepared = prepare([write(tmp_path, rows)])
    assert (prepared.report["protocol"], lists(prepared, prepared.train)) == ("diginetica", ["ab"])


def test_a_user_log_is_cut_and_loses_repeats_of_one_type(tmp_path):
    visit = [("a", 1), ("b", 1), ("a", 1), ("a", 2), ("b", 4)]
    rows = [
        f"u\t{item}\t{kind}\t{1_440_000_000 + 50_000 * number + click}"
        for number in range(5)
        for click, (item, kind) in enumerate(visit)
    ]
    prepared = prepare(
        [write(tmp_path, ["user_id\titem_id\tinteraction_type\tcreated_at", *rows])], events="1,2,3"
    )
    assert (lists(prepared, prepared.train), lists(prepared, prepared.test)) == (["aba"] * 3, ["aba"] * 2)
    assert prepared.report["dropped"] == {"event not chosen": 5, "repeat of one type": 5}


@pytest.mark.parametrize(
    ("sessions", "options", "error", "message"),
    [
        (SESSIONS[:2], {}, LogError, "Too little is left to split. Sessions: 2;"),
        (SESSIONS[2:3], {}, LogError, "Too little"),
        (SESSIONS, {"session": 1, "item": 3}, LogError, "--time"),
        (SESSIONS, {"fraction": 8}, SettingsError, "--fraction"),
        (SESSIONS, {"protocol": "other"}, SettingsError, "--protocol"),
    ],
)
def test_refusals(tmp_path, sessions, options, error, message):
    with pytest.raises(error, match=message):
        prepare([write(tmp_path, yoochoose(sessions))], **options)


@needs_shared
def test_the_counts_of_the_authors_script():
    report = prepare([SHARED / "logs/diginetica-sample.csv"]).report
    keys = ["training_sessions", "items", "training_examples", "test_examples"]
    assert [report[key] for key in keys] == [469, 309, 1_205, 99]
