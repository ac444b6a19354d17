from datetime import timedelta

import pytest

from starhop.logs.read import read_log
from tests.logs.helpers import (
    CLICKS,
    START,
    assert_is_the_log,
    micros,
    save,
    sessions_of,
    write,
)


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


@pytest.mark.parametrize("container", ["jsonl", "parquet", "csv"])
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


def batched(name, item, page, request, index, time=START):
    fields = {
        "batch_page_id": 1_763_993_100_000 + page,
        "batch_ordering_id": request,
        "batch_event_index": index,
    }
    return analytics_event("a", time, name, [item]) | fields


def test_the_batch_fields_order_events_that_share_a_time(tmp_path):
    places = {"pin": (9, 1, 1), "coat": (0, 2, 1), "belt": (0, 1, 2), "hat": (0, 1, 1), "sock": (0, 10, 1)}
    rows = [batched("view_item", item, *place) for item, place in places.items()]
    rows += [
        batched("view_item", "hat", 0, 1, 3),
        batched("view_item", "cap", 0, 0, 0, START + timedelta(seconds=1)),
    ]
    assert sessions_of(read_log(write(tmp_path, rows))) == [
        ["hat", "belt", "hat", "coat", "sock", "pin", "cap"]
    ]


def test_a_day_s_daily_and_intraday_files_count_once(tmp_path):
    rows = [analytics_event(user, time, "view_item", [item]) for user, item, time in CLICKS]
    write(
        tmp_path, [row | {"traffic_source": {"medium": "cpc"}} for row in rows[:-1]], "events_20251124.json"
    )
    write(tmp_path, [row | {"geo": None} for row in rows[2:]], "events_intraday_20251124.json")
    assert_is_the_log(read_log(tmp_path), {"duplicate": 4})


def test_a_selection_and_its_view_are_one_view(tmp_path):
    steps = ["select hat", "view hat", "view hat", "select pin", "view coat", "select belt"]
    rows = [
        analytics_event("a", START + timedelta(seconds=9 * at), f"{step.split()[0]}_item", [step.split()[1]])
        for at, step in enumerate(steps)
    ]
    path = write(tmp_path, [*rows, analytics_event("b", START + timedelta(hours=1), "view_item", ["belt"])])
    log = read_log(path)
    assert sessions_of(log) == [["hat", "hat", "pin", "coat", "belt"], ["belt"]]
    assert log.dropped == {"selection before its view": 1}
    first_edition = {name: one for name, one in log.reading.items() if name not in ("edition", "export")}
    first_edition["columns"].pop("order", None)
    assert read_log(path, like=first_edition).dropped == {}
