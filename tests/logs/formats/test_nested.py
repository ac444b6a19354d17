import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from starhop.errors import LogError
from starhop.logs.read import read_log
from tests.logs.helpers import CLICKS, assert_is_the_log, micros, sessions_of, write


def save(folder, rows, container):
    if container == "jsonl":
        return write(folder, rows, "log.jsonl")
    pq.write_table(pa.Table.from_pylist(rows), folder / "log.parquet")
    return folder / "log.parquet"


def analytics_event(user, time, name, items, number=str):
    """A row of the Google Analytics 4 BigQuery export. Its JSON spells 64-bit integers as text."""
    unset = dict.fromkeys(["string_value", "int_value", "float_value", "double_value"])
    return {
        "event_date": f"{time:%Y%m%d}",
        "event_timestamp": number(micros(time)),
        "event_name": name,
        "event_params": [
            {"key": "page_location", "value": unset | {"string_value": "https://shop.example/"}},
            {"key": "ga_session_number", "value": unset | {"int_value": number(3)}},
            {"key": "ga_session_id", "value": unset | {"int_value": number(1763993107)}},
        ],
        "event_previous_timestamp": number(micros(time) - 1),
        "event_bundle_sequence_id": number(1),
        "user_id": "member" if name == "purchase" else None,
        "user_pseudo_id": user,
        "user_properties": [],
        "user_first_touch_timestamp": number(micros(time) - 5),
        "device": {"category": "mobile", "web_info": {"browser": "Firefox"}},
        "geo": {"country": "Ireland"},
        "stream_id": "1",
        "platform": "WEB",
        "ecommerce": {"transaction_id": "(not set)", "total_item_quantity": number(len(items))},
        "items": [
            {
                "item_id": item,
                "item_name": item.title(),
                "price": 2.5,
                "quantity": number(1),
                "item_params": [],
            }
            for item in items
        ],
    }


@pytest.mark.parametrize("container", ["jsonl", "parquet"])
def test_the_analytics_export(tmp_path, container):
    number = str if container == "jsonl" else int
    kept = ["view_item", "add_to_cart", "purchase"] * 3
    events = [(user, time, name, [item]) for (user, item, time), name in zip(CLICKS, kept, strict=False)]
    others = {
        "session_start": [],
        "our_own_event": [],
        "view_item": ["(not set)"],
        "view_item_list": ["hat", "coat", "belt"],
        "view_promotion": ["hat"],
        "begin_checkout": ["hat", "coat"],
        "remove_from_cart": ["hat"],
    }
    events += [("a", CLICKS[0][2], name, items) for name, items in others.items()]
    quiet_day = write(tmp_path, [analytics_event("d", CLICKS[0][2], "page_view", [])], "quiet.json")
    log = read_log(
        save(tmp_path, [analytics_event(*event, number) for event in events], container), quiet_day
    )
    dropped = {"list impression": 3, "promotion": 1, "checkout step": 2, "removal": 1}
    assert_is_the_log(log, dropped | {"empty item": 3, "item is (not set)": 1})
    assert log.session_ids.tolist() == ["a/1763993107", "b/1763993107", "c/1763993107"]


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
