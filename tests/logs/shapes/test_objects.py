import pytest

from starhop.errors import LogError
from starhop.logs.read import read_log
from tests.logs.helpers import (
    CLICKS,
    SESSIONS,
    assert_is_the_log,
    micros,
    save,
    sessions_of,
)


@pytest.mark.parametrize("container", ["jsonl", "parquet"])
def test_one_session_a_row_as_in_otto(tmp_path, container):
    rows = [
        {
            "session": number,
            "events": [
                {"aid": item, "ts": micros(time) // 1000, "type": "clicks"}
                for session, item, time in CLICKS
                if session == name
            ],
        }
        for number, name in enumerate("abc")
    ]
    assert_is_the_log(read_log(save(tmp_path, rows, container)))


def test_entries_keep_their_order_and_take_named_columns(tmp_path):
    items = [f"i{number * 7919 % 900}" for number in range(900)]
    rows = [{"session": session, "hits": [{"page": item} for item in items]} for session in range(5)]
    assert sessions_of(read_log(save(tmp_path, rows, "jsonl"), item="page")) == [items] * 5


def test_two_lists_of_items_are_a_refusal(tmp_path):
    with pytest.raises(LogError, match=r"bought, seen.*--query"):
        read_log(save(tmp_path, [{"session": 1, "seen": [{"sku": 1}], "bought": [{"sku": 2}]}], "jsonl"))


def test_order_survives_a_file_that_is_read_in_parallel(tmp_path):
    padding = "x" * 2_000
    rows = [{"session": n // 50, "note": padding, "items": [{"sku": n}, {"sku": -n}]} for n in range(20_000)]
    log = read_log(save(tmp_path, rows, "jsonl"))
    assert [item for one in sessions_of(log) for item in one] == [
        str(k * n) for n in range(20_000) for k in (1, -1)
    ]


@pytest.mark.parametrize("container", ["jsonl", "parquet", "csv"])
def test_an_item_inside_an_object(tmp_path, container):
    rows = [
        {"ts": time.isoformat(), "payload": {"visit_id": session, "sku": item, "shade": "red"}}
        for session, item, time in CLICKS
    ]
    log = read_log(save(tmp_path, rows, container), context="shade")
    assert_is_the_log(log)
    assert log.reading["columns"]["item"] == "payload.sku"
    assert_is_the_log(read_log(save(tmp_path, rows, container), like=log.reading))


def test_objects_as_python_prints_them(tmp_path):
    items = ["men's", 'a 12" pan', "both ' and \""]
    rows = [{"session": 1, "properties": repr({"sku": item, "new": True, "size": None})} for item in items]
    assert sessions_of(read_log(save(tmp_path, rows, "csv"))) == [items]


def test_a_key_inside_an_object_can_be_named(tmp_path):
    rows = [{"session": session, "about": {"thing": item, "sku": "x"}} for session, item, _ in CLICKS]
    for name in "thing", "about.thing":
        assert sessions_of(read_log(save(tmp_path, rows, "jsonl"), item=name)) == SESSIONS


def test_damaged_json_in_a_cell_is_located(tmp_path):
    rows = [{"session": 1, "properties": one} for one in ({"sku": "hat"}, {"sku": "pin"}, '{"sku": "co')]
    with pytest.raises(LogError, match="line 4"):
        read_log(save(tmp_path, rows, "csv"))
