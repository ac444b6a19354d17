import pandas as pd
import pytest

from starhop.errors import LogError
from starhop.logs.read import read_log
from tests.logs.helpers import CLICKS, assert_is_the_log, lines, sessions_of, write


@pytest.mark.parametrize(
    "header",
    [
        "SessionId,ItemId,Time",
        "user_session,product_id,event_time",
        "InvoiceNo,StockCode,InvoiceDate",
        "SESSION ID,SKU,Timestamp (UTC)",
        "ga_session_id,aid,ts",
        "visitorid,item,date",
    ],
)
def test_usual_names(tmp_path, header):
    assert_is_the_log(read_log(write(tmp_path, lines(header=header))))


@pytest.mark.parametrize(
    ("extra", "option", "name"),
    [
        ("sku", "item", "item_id"),
        ("visit_id", "session", "Session ID"),
        ("ts", "time", "3"),
        ("item_id", "item", 2),
    ],
)
def test_two_candidates_are_a_refusal_that_the_option_settles(tmp_path, extra, option, name):
    header, *rows = lines()
    path = write(tmp_path, [f"{header},{extra}", *(row + ",1" for row in rows)])
    with pytest.raises(LogError, match=f"{extra}. Choose one with --{option}"):
        read_log(path)
    assert_is_the_log(read_log(path, **{option: name}))


def test_an_order_number_is_no_session_among_other_events(tmp_path):
    header, *rows = lines(header="visitorid,itemid,timestamp")
    rows = [f"{header},event,transactionid", *(row + ",view," for row in rows)]
    assert_is_the_log(read_log(write(tmp_path, rows)))


@pytest.mark.parametrize("container", ["csv", "jsonl", "table"])
@pytest.mark.parametrize("query", [None, "FROM log"])
def test_a_column_name_is_only_a_name(tmp_path, container, query):
    names = {"session": "it's", "item": 'x"); DROP TABLE staged; --', "time": "$.a/b[0] {0}"}
    frame = pd.DataFrame([(*click[:2], click[2].isoformat()) for click in CLICKS], columns=[*names.values()])
    frame[["record", "broken", "spelling", "c0"]] = "x"
    text = frame.to_csv() if container == "csv" else frame.to_json(orient="records", lines=True)
    assert_is_the_log(
        read_log(frame if container == "table" else write(tmp_path, text), query=query, **names)
    )


@pytest.mark.parametrize(
    ("header", "options", "message"),
    [
        ("session,thing,time", {}, "--item. Its columns are: session, thing, time"),
        ("who,item,time", {}, "--session or --user"),
        ("session,item,time", {"item": "sku"}, "--item sku: .* no such column"),
        ("session,item,time", {"item": 4}, "no such column"),
        ("session,item,time", {"item": 1, "session": 1}, "both name"),
        ("session,item,time", {"events": "view"}, "--events needs the event column"),
        ("session,item,note", {"gap": "5m"}, "--gap needs the time column"),
    ],
)
def test_refusals_name_the_option(tmp_path, header, options, message):
    with pytest.raises(LogError, match=message):
        read_log(write(tmp_path, lines(header=header)), **options)


def test_none_leaves_a_role_empty(tmp_path):
    log = read_log(write(tmp_path, ["session,item,time", "a,hat,soon", "a,coat,"]), time="none")
    assert (sessions_of(log), log.sessions.times) == ([["hat", "coat"]], None)
