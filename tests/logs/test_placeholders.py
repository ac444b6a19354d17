import pytest

from starhop.logs.read import read_log
from tests.logs.helpers import HEADER, assert_is_the_log, filler, lines, notes_of, sessions_of, write


@pytest.mark.parametrize(
    ("role", "value"), [("session", "-1"), ("session", "\\N"), ("session", "0"), ("user", "0")]
)
def test_a_placeholder_is_nobody(tmp_path, role, value):
    log = read_log(write(tmp_path, [*lines(header=f"{role},item,time"), f"{value},pin,2025-11-24 14:06:00"]))
    assert_is_the_log(log, {f"empty {role}": 1})
    assert f"{value} is a placeholder" in notes_of(log)


def test_0_is_a_user_where_users_count_from_it_unless_it_is_far_the_busiest(tmp_path):
    rows = ["user,item", "0,hat", "1,pin", "2,hat"]
    assert read_log(write(tmp_path, rows)).dropped == {}
    assert read_log(write(tmp_path, rows + ["0,coat"] * 3)).dropped == {"empty user": 4}


def test_sessions_that_are_all_placeholders_give_way_to_users(tmp_path):
    header, *rows = lines(header="device_id,item,time,session_id")
    assert_is_the_log(read_log(write(tmp_path, [header, *(row + ",-1" for row in rows)])))


def test_spreadsheet_marks_are_no_part_of_an_id(tmp_path):
    rows = ["session,item", "'01,'0071", '01,="0071"', '01,"=""A 1"""', "01,'tis", "01,'90s hits", "01,\\N"]
    assert sessions_of(read_log(write(tmp_path, rows))) == [["0071", "0071", "A 1", "'tis", "'90s hits"]]


def test_ids_that_all_end_in_point_zero_get_a_note(tmp_path):
    assert "such as 11.0" in notes_of(read_log(write(tmp_path, ["session,item", "a,11.0", "a,", "a,12.0"])))
    assert ".0" not in notes_of(read_log(write(tmp_path, ["session,item", "a,11.0", "a,12"])))


def test_a_model_of_the_first_edition_reads_later_logs_as_it_did(tmp_path):
    like = {"columns": {"session": "session", "item": "item"}, "key": "session"}
    rows = ["session,item,server_ts,history", "-1,'07,1763993109,x y", "-1,[1],1763993107,x y"]
    log = read_log(write(tmp_path, rows), like=like)
    assert (sessions_of(log), log.sessions.times, log.reading) == ([["'07", "[1]"]], None, like)


@pytest.mark.parametrize("later", ["7,,", ",,"])
def test_order_fields_on_the_first_line_only(tmp_path, later):
    rows = ["order_id,date,customer,sku", "8,2025-11-25,bo,pin", "7,2025-11-24,ann,hat", f"{later},coat"]
    log = read_log(write(tmp_path, rows), order="file")
    assert (sessions_of(log), log.dropped) == ([["hat", "coat"], ["pin"]], {})
    assert log.user_ids[log.sessions.users].tolist() == ["ann", "ann", "bo"]


def test_a_click_with_no_time_takes_none_from_its_session(tmp_path):
    assert_is_the_log(read_log(write(tmp_path, [*lines(), "c,pin,"])), {"empty time": 1})


def test_a_rare_unreadable_row_is_located(tmp_path):
    notes = notes_of(read_log(write(tmp_path, [HEADER, *filler(150), "z,pin,teatime"])))
    assert "line 152" in notes
    assert "Its time, teatime, cannot be read" in notes
