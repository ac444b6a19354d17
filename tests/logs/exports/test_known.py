import json

import pytest

from starhop.errors import LogError
from starhop.logs.read import read_log
from starhop.logs.summary import session_lines
from tests.logs.helpers import (
    CLICKS,
    SESSIONS,
    START,
    assert_is_the_log,
    lines,
    micros,
    notes_of,
    save,
    sessions_of,
    write,
)

LATER = "2025-11-25T15:10:00Z"
ORDERS = [
    "Name,Email,Financial Status,Paid at,Created at,Lineitem quantity,Lineitem name,"
    "Lineitem sku,Notes,Device ID",
    '#8,bo@example.org,paid,2025-11-25 09:01:00 +0100,2025-11-25 09:00:00 +0100,1,Wool hat,{},"Ring\ntwice",',
    "#8,bo@example.org,,,2025-11-25 09:00:00 +0100,2,Coat,{},,",
    "#7,bo@example.org,paid,,2025-11-25 08:50:00 +0100,1,Belt,{},,",
    "#7,bo@example.org,,,2025-11-25 08:50:00 +0100,1,Wool hat,{},,",
]


def orders(folder, *skus):
    return write(folder, "\n".join(ORDERS).format(*skus))


def test_shopify_orders(tmp_path):
    log = read_log(orders(tmp_path, "'007", "coat", "", "'007"))
    assert [sorted(one) for one in sessions_of(log)] == [["007"], ["007", "coat"]]
    assert (log.session_ids.tolist(), log.reading["export"]) == (["#7", "#8"], "Shopify orders")
    assert "--item 'Lineitem name'" in notes_of(log)
    assert read_log(orders(tmp_path, *"abca"), like=log.reading).session_ids.tolist() == ["#7", "#8"]


def test_shopify_orders_with_no_sku_or_by_customer(tmp_path):
    assert read_log(orders(tmp_path, "", "", "", "")).items.ids == ["Belt", "Coat", "Wool hat"]
    assert len(read_log(orders(tmp_path, *"abca"), user="Email").sessions) == 1
    with pytest.raises(LogError, match="--session Name"):
        read_log(orders(tmp_path, *"abca"), item="Lineitem name")


def track(user, time, event, **properties):
    envelope = {"type": "track", "anonymousId": user, "userId": None, "messageId": f"{user}{time}"}
    return envelope | {"event": event, "timestamp": time, "receivedAt": LATER, "properties": properties}


@pytest.mark.parametrize("container", ["jsonl", "csv"])
def test_segment(tmp_path, container):
    rows = [
        track(user, time.isoformat(), "Product Viewed", product_id=item, sku=item.upper())
        for user, item, time in CLICKS
    ]
    products = [{"product_id": item, "sku": item.upper()} for item in ("coat", "pin")]
    rows += [
        rows[0] | {"receivedAt": "2025-11-26T00:00:00Z"},
        track("c", LATER, "Product List Viewed", products=products),
        track(None, LATER, "Order Completed", order_id="9", products=products) | {"userId": "member"},
        {"type": "identify", "anonymousId": "c", "userId": "member", "timestamp": LATER},
    ]
    path = save(tmp_path, rows, container)
    log = read_log(path)
    assert sessions_of(log) == [*SESSIONS, ["coat", "pin"]]
    assert log.sessions.events.tolist()[-3:] == [0, 2, 2]
    assert log.dropped == {"empty item": 1, "list impression": 2, "duplicate": 1}
    assert sessions_of(read_log(path, item="sku"))[-2:] == [["BELT", "COAT"], ["COAT", "PIN"]]


def test_mixpanel(tmp_path):
    rows = [
        {
            "event": "Product Viewed",
            "properties": {
                "time": int(time.timestamp()),
                "distinct_id": user,
                "$device_id": "d",
                "$insert_id": f"{time}",
                "Product ID": item,
                "mp_processing_time_ms": micros(START) // 1000,
            },
        }
        for user, item, time in CLICKS
    ]
    log = read_log(write(tmp_path, rows))
    assert_is_the_log(log)
    assert log.reading["export"] == "Mixpanel"


@pytest.mark.parametrize("flat", [False, True])
def test_posthog_keeps_a_session_through_a_login(tmp_path, flat):
    rows = []
    for number, (session, item, time) in enumerate(CLICKS):
        row = {
            "uuid": number,
            "event": "$pageview",
            "distinct_id": f"u{number}",
            "timestamp": time.isoformat(),
        }
        inside = {"$session_id": session, "$device_id": "d", "product_id": item, "$time": 1.5}
        if flat:
            rows.append(
                {f"*.{key}": one for key, one in row.items()}
                | {f"*.properties.{key}": one for key, one in inside.items()}
            )
        else:
            rows.append(row | {"properties": inside})
    assert_is_the_log(read_log(save(tmp_path, rows, "csv")))


def visits(with_skus=True):
    found = []
    for number, name in enumerate("cba"):
        actions = [
            {"type": "action", "url": f"/{item}", "timestamp": int(time.timestamp())}
            | ({"productViewSku": item} if with_skus else {})
            for session, item, time in CLICKS
            if session == name
        ]
        last = actions[-1]["timestamp"]
        if name == "c" and with_skus:
            actions.append(
                {
                    "type": "ecommerceOrder",
                    "timestamp": last + 9,
                    "itemDetails": [{"itemSKU": "coat"}, {"itemSKU": "pin"}],
                }
            )
        if name == "b":
            actions.append({"type": "outlink", "url": "https://example.org/", "timestamp": last + 1})
        found.append(
            {
                "idSite": 1,
                "idVisit": 9 - number,
                "visitorId": name,
                "actionDetails": actions,
                "serverTimestamp": last,
            }
        )
    return found


def widened(visit, name):
    row = {key: value for key, value in visit.items() if key != "actionDetails"}
    for at, action in enumerate(visit["actionDetails"]):
        row |= {name.format(key, at): value for key, value in action.items() if key != "itemDetails"}
        for place, item in enumerate(action.get("itemDetails", [])):
            row[name.format(f"itemDetails_{place}_itemSKU", at)] = item["itemSKU"]
    return row


@pytest.mark.parametrize("name", [None, "{} (actionDetails {})", "actionDetails_{1}_{0}"])
def test_matomo(tmp_path, name):
    path = (
        save(tmp_path, [widened(one, name) for one in visits()], "csv")
        if name
        else write(tmp_path, json.dumps(visits()))
    )
    log = read_log(path)
    assert sessions_of(log) == [*SESSIONS[:2], ["belt", "coat", "coat", "pin"]]
    assert (log.sessions.events.tolist()[-3:], log.sessions.times[0]) == ([0, 2, 2], micros(START))


def test_matomo_with_no_products_has_pages(tmp_path):
    log = read_log(write(tmp_path, visits(with_skus=False)))
    assert sessions_of(log) == [[f"/{item}" for item in one] for one in SESSIONS]


def test_algolia(tmp_path):
    def event(user, time, kind, *objects, **more):
        return {
            "userToken": user,
            "timestamp": time,
            "eventType": kind,
            "eventName": "Hit",
            "objectIDs": objects,
            **more,
        }

    rows = [event(user, micros(time) // 1000, "click", item) for user, item, time in CLICKS]
    rows += [
        event("c", LATER, "view", "hat", "pin"),
        event("c", LATER, "conversion", "coat", eventSubtype="addToCart"),
        event("c", LATER.replace("10:00", "11:00"), "conversion", "coat", "belt"),
    ]
    log = read_log(write(tmp_path, rows))
    assert sessions_of(log)[-1] == ["belt", "coat", "coat", "coat", "belt"]
    assert (log.sessions.events.tolist()[-4:], log.dropped) == ([0, 1, 2, 2], {"list impression": 2})


def test_metarank(tmp_path):
    common = {"id": "e", "timestamp": str(micros(START) // 1000), "user": "u", "session": "a"}
    rows = [
        common | {"event": "item", "item": "pin"},
        common | {"event": "ranking", "items": [{"id": "pin"}]},
    ]
    rows += [
        common
        | {
            "event": "interaction",
            "type": "click",
            "session": session,
            "item": item,
            "timestamp": time.isoformat(),
        }
        for session, item, time in CLICKS
    ]
    log = read_log(write(tmp_path, rows))
    assert_is_the_log(log, {"empty item": 2})
    assert log.notes == ()


def test_coveo(tmp_path):
    header = "session_id_hash,product_sku_hash,server_timestamp_epoch_ms,event_type,product_action"
    rows = [f"{row},event_product,detail" for row in lines(lambda time: micros(time) // 1000, header=None)]
    rows += ["a,hat,1763993300000,event_product,remove", "a,,1763993300000,pageview,"]
    assert_is_the_log(read_log(write(tmp_path, [header, *rows])), {"empty item": 1, "removal": 1})


def test_instacart(tmp_path):
    rows = [
        "order_id,product_id,add_to_cart_order,user_id,order_number",
        "5,30,2,1,1",
        "5,10,1,1,1",
        "6,20,1,2,1",
    ]
    assert sessions_of(read_log(write(tmp_path, rows))) == [["10", "30"], ["20"]]


@pytest.mark.parametrize("spell", [lambda time: time.isoformat(), lambda time: START.isoformat(), None])
def test_its_own_export_reads_back_the_same(tmp_path, spell):
    options = {"order": "file"} if spell else {"time": "none"}
    first = read_log(write(tmp_path, lines(spell or str, clicks=CLICKS[:4] + CLICKS[5:])), **options)
    exported = list(session_lines(first))
    assert list(session_lines(read_log(write(tmp_path, "".join(exported), "out.jsonl")))) == exported
