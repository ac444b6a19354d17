"""A later file is read as the first one was."""

import json

import pandas as pd
import pytest

from starhop.errors import LogError
from starhop.logs.read import read_log
from tests.logs.helpers import CLICKS, HEADER, assert_is_the_log, lines, sessions_of, write


def reading_of(folder, rows, **options):
    return json.loads(json.dumps(read_log(write(folder, rows, "first.csv"), **options).reading))


def test_every_option_carries_over(tmp_path):
    rows = [
        "qui;quoi;quand;action",
        "é;a;2025|01;voir",
        "é;b;2025|02;voir",
        "é;c;2025|09;voir",
        "é;d;2025|09;x",
    ]
    options = {"user": "qui", "item": "quoi", "time": "quand", "time_format": "%Y|%j", "gap": "2d"}
    content = "\n".join(rows).encode("cp1252")
    like = reading_of(tmp_path, content, events="voir", encoding="cp1252", **options)
    later = read_log(write(tmp_path, content), like=like)
    assert (sessions_of(later), later.reading) == ([["a", "b"], ["c"]], like)
    assert sessions_of(read_log(write(tmp_path, content), like=like, gap="9d")) == [["a", "b", "c"]]


def test_a_reading_from_the_first_release_is_still_understood(tmp_path):
    columns = {"session": "1", "item": "2", "time": "3", "event": "none"}
    like = {"columns": columns, "key": "session", "seconds": True, "baskets": False, "date_order": "dmy"}
    assert_is_the_log(read_log(write(tmp_path, lines(lambda t: f"{t:%d/%m/%y %T}", header=None)), like=like))


def test_the_order_of_day_and_month_carries_over_unless_the_file_contradicts_it(tmp_path):
    like = reading_of(tmp_path, [HEADER, "a,hat,01/31/1970"])
    for date, day in (("01/02/1970", 1), ("13/02/1970", 43)):
        later = read_log(write(tmp_path, [HEADER, f"a,hat,{date}"]), like=like)
        assert later.sessions.times.tolist() == [day * 86_400_000_000]


def test_the_key_and_the_shuffle_carry_over(tmp_path):
    basket = [f"s,ann,{item},2025-11-24 10:30" for item in "abcdefghijkl"]
    first = read_log(write(tmp_path, ["session,user,item,time", *basket, "s,bo,a,2025-11-24 10:31"]), seed=5)
    steps = [f"t,cy,{minute},2025-11-25 10:{minute}" for minute in range(10, 40)]
    later = read_log(write(tmp_path, ["session,user,item,time", *basket, *steps]), like=first.reading)
    assert (later.session_ids[0], sessions_of(later)[0]) == ("ann/s", sessions_of(first)[0])


def test_a_later_file_may_have_another_container_names_and_times(tmp_path):
    rows = lines(lambda time: f"{time:%Y|%j|%T}", header=None)
    like = reading_of(tmp_path, rows, session=1, item=2, time=3, time_format="%Y|%j|%H:%M:%S")
    table = pd.DataFrame(CLICKS, columns=["visit_id", "sku", "ts"])[["ts", "sku", "visit_id"]]
    assert_is_the_log(read_log(table, like=like))
    assert_is_the_log(read_log(write(tmp_path, lines()), like=like))


def test_an_option_may_move_a_column_to_another_role(tmp_path):
    like = reading_of(tmp_path, ["session,item,title", "a,1,hat"])
    later = read_log(write(tmp_path, ["session,item,user", "hat,1,u"]), like=like, item="session")
    assert (sessions_of(later), later.reading["key"]) == ([["hat"]], "user")


def test_an_empty_or_a_newer_reading_is_fine_and_a_damaged_one_is_refused(tmp_path):
    path = write(tmp_path, lines())
    assert_is_the_log(read_log(path, like={}))
    assert_is_the_log(read_log(path, like={"added later": 1}))
    with pytest.raises(LogError, match=r"damaged. columns"):
        read_log(path, like={"columns": [1]})
