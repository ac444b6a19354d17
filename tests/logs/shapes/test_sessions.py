import json
import time

import pandas as pd
import pytest

from starhop.errors import LogError
from starhop.logs.read import read_log
from tests.logs.helpers import CLICKS, SESSIONS, assert_is_the_log, notes_of, save, sessions_of, write

SPELLINGS = {
    "JSON": ("item_id", json.dumps),
    "Python": ("sku", repr),
    "tuple": ("item", lambda items: repr(tuple(items))),
    "NumPy": ("product_ids", lambda items: repr(items).replace(",", "")),
    "PostgreSQL": ("item_id", lambda items: "{" + ",".join(items) + "}"),
    "bars": ("item", "|".join),
    "commas": ("Viewed Products", ", ".join),
    "spaces": ("sequence", " ".join),
}


@pytest.mark.parametrize(("name", "spell"), SPELLINGS.values(), ids=SPELLINGS)
def test_a_list_in_a_cell(tmp_path, name, spell):
    rows = [
        {"session": at, name: spell(items), "time": f"2025-11-2{4 - at} 10:00:07"}
        for at, items in enumerate(SESSIONS)
    ]
    log = read_log(save(tmp_path, rows, "csv"))
    assert (sessions_of(log), log.dropped) == (SESSIONS[::-1], {})


def test_typed_lists_with_their_times_and_events():
    clicks = pd.DataFrame(CLICKS, columns=["visit_id", "item_id", "timestamp"]).assign(event_types="click")
    assert_is_the_log(read_log(clicks.groupby("visit_id").agg(list)))


def test_what_only_looks_like_a_list(tmp_path):
    rows = ["session,products", "a,Wool hat", 'a,"Coat, long"', "b,[none]"]
    assert sessions_of(read_log(write(tmp_path, rows))) == [["Wool hat", "Coat, long"], ["[none]"]]
    rows = ["session,item,prefix", "a,hat,Ms A", "a,pin,Ms A"]
    assert sessions_of(read_log(write(tmp_path, rows))) == [["hat", "pin"]]


def test_a_later_file_is_split_as_the_first_was(tmp_path):
    later = ["session,item", "c,Wool hat", "d,Wool coat|pin"]
    for first, expected in (
        ("a,hat|pin\nb,pin|cap", ["Wool coat", "pin"]),
        ("a,hat\na,pin", ["Wool coat|pin"]),
    ):
        like = read_log(write(tmp_path, later[0] + "\n" + first)).reading
        assert sessions_of(read_log(write(tmp_path, later), like=like)) == [["Wool hat"], expected]


@pytest.mark.parametrize("row", ["b,\"['hat', 'co\",[1]", "b,\"['hat', 'pin']\",[1]", "b,[1 2 ... 9],[]"])
def test_a_damaged_list_is_located(tmp_path, row):
    good = "a,\"['hat', 'pin']\",\"[1763993107, 1763993109]\""
    with pytest.raises(LogError, match="line 4"):
        read_log(write(tmp_path, ["session,items,times", good, good, row]))


@pytest.mark.parametrize("name", ["item_{}", "Product {}", "step{}", "items[{}]"])
def test_numbered_columns_go_by_their_numbers(tmp_path, name):
    items = [f"i{number}" for number in range(11)]
    long = dict(sorted((name.format(at + 1), item) for at, item in enumerate(items)))
    log = read_log(save(tmp_path, [long, {name.format(1): "hat", name.format(2): "pin"}], "csv"))
    assert (sessions_of(log), log.dropped) == ([items, ["hat", "pin"]], {})


@pytest.mark.parametrize("title", ["Visits in May", "sep=,", "Visits,May"])
def test_a_title_above_numbered_columns_is_no_session(tmp_path, title):
    rows = [title, "visit,item_1,item_2,item_3", "a,hat,coat,hat", "b,sock,hat,", "c,belt,coat,"]
    assert sessions_of(read_log(write(tmp_path, rows))) == SESSIONS


def test_numbered_items_beside_numbered_times(tmp_path):
    rows = {}
    for session, item, moment in CLICKS:
        row = rows.setdefault(session, {"session": session})
        row |= {f"page_{len(row) // 2}_ref": item, f"time_{len(row) // 2}": moment.isoformat()}
    path = save(tmp_path, list(rows.values()), "csv")
    log = read_log(path, item="page_ref")
    assert_is_the_log(log)
    assert_is_the_log(read_log(path, like=log.reading))


LINES = {
    "spaces": [" ".join(one) for one in SESSIONS],
    "padded by a spreadsheet": ["hat,coat,hat", "sock,hat,", "belt,coat,"],
    "under a header": ["items", *(" ".join(one) for one in SESSIONS)],
    "counted": [f"{at + 1} {' '.join(one)}" for at, one in enumerate(SESSIONS)],
    "lists": [json.dumps(one) for one in SESSIONS],
    "one array": json.dumps(SESSIONS),
}


@pytest.mark.parametrize("content", LINES.values(), ids=LINES)
def test_one_sequence_a_line(tmp_path, content):
    assert sessions_of(read_log(write(tmp_path, content, "log.txt"))) == SESSIONS


def test_lines_of_one_length_need_the_option_and_files_share_no_session(tmp_path):
    files = write(tmp_path, ["4 2", "5 3"], "a.txt"), write(tmp_path, ["4 2"], "b.txt")
    with pytest.raises(LogError, match="--item all"):
        read_log(*files)
    log = read_log(*files, item="all")
    assert sessions_of(log) == [["4", "2"], ["5", "3"], ["4", "2"]]
    assert sessions_of(read_log(files[1], like=log.reading)) == [["4", "2"]]


def test_a_history_beside_its_target_counts_each_click_once(tmp_path):
    rows = [
        "session_id:token\titem_id_list:token_seq\titem_id:token",
        "1\ta b\tc",
        "1\ta\tb",
        "2\tz\ty",
        "1\tb c\td",
    ]
    log = read_log(write(tmp_path, rows))
    assert sessions_of(log) == [list("abcd"), list("zy")]
    assert sessions_of(read_log(write(tmp_path, rows), like=log.reading)) == sessions_of(log)
    alone = read_log(write(tmp_path, rows), item="item_id")
    assert (sessions_of(alone)[0], "item_id_list" in notes_of(alone)) == (list("cbd"), True)


def test_a_long_list_is_not_read_again_for_each_of_its_items(tmp_path):
    started = time.process_time()
    log = read_log(save(tmp_path, [{"items": [*range(40_000)], "scores": [0.5] * 40_000}], "csv"))
    assert (log.rows, time.process_time() - started < 5) == (40_000, True)


def test_a_history_in_numbered_columns(tmp_path):
    rows = ["session,hist_1,hist_2,item_id", "a,hat,coat,hat", "b,,sock,hat"]
    log = read_log(write(tmp_path, rows))
    assert (sessions_of(log), log.dropped) == (SESSIONS[:2], {})


def test_a_history_with_no_session(tmp_path):
    rows = [{"prev_items": repr(one[:-1]).replace(",", "\n"), "next_item": one[-1]} for one in SESSIONS]
    assert sessions_of(read_log(save(tmp_path, rows, "csv"))) == SESSIONS
