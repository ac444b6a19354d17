import pandas as pd
import pytest

from starhop.errors import LogError
from starhop.logs.read import read_log
from tests.logs.helpers import CLICKS, assert_is_the_log, lines, notes_of, sessions_of, write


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


@pytest.mark.parametrize(
    "header",
    ["user_session_hash,click_article_id,server_ts_ms", "idSession,viewedProduct,unixReviewTime"],
)
def test_names_with_a_prefix_or_a_suffix(tmp_path, header):
    header, *rows = lines(header=header + ",item_price,previous_item_id,time_on_page,signup_date")
    log = read_log(write(tmp_path, [header, *(row + ",3,pin,40,2020-01-01" for row in rows)]))
    assert_is_the_log(log)
    assert log.notes == (
        "Not used, though it looks like a time: signup_date. --time signup_date would use it.",
    )


def test_a_time_with_a_prefix_outranks_a_date(tmp_path):
    header, *rows = lines(header="session,item,server_timestamp,date")
    assert_is_the_log(read_log(write(tmp_path, [header, *(row + ",2025-11-24" for row in rows)])))


def test_what_was_not_used_is_said(tmp_path):
    rows = ["session,item,session_start,what,recommended_items", "a,hat,2025-11-24 10:00,view,\"['pin']\""]
    notes = notes_of(read_log(write(tmp_path, rows)))
    assert all(
        text in notes
        for text in ("no time", "--time session_start", "--event what", "--item recommended_items")
    )
    assert "time" not in notes_of(read_log(write(tmp_path, rows), time="none"))


def test_an_event_column_is_found_by_its_name_and_its_values(tmp_path):
    header, *rows = lines(header="session,item,time,feedback_type,device_type")
    rows = [header, *(row + ",read,phone" for row in rows), "a,pin,2025-11-24 14:05:09,dislike,phone"]
    assert_is_the_log(read_log(write(tmp_path, rows)), {"removal": 1})


def test_a_column_with_no_values_has_no_role(tmp_path):
    header, *rows = lines(header="visitor_id,product,created_at,session_id,sku,item_id,timestamp")
    log = read_log(write(tmp_path, [header, *(row + ",,,, " for row in rows)]))
    assert_is_the_log(log)
    assert "session_id has no values" in notes_of(log)


def test_one_visitor(tmp_path):
    path = write(tmp_path, lines(header="artist,item,time"))
    with pytest.raises(LogError, match="--user none"):
        read_log(path)
    log = read_log(path, user="none")
    assert sessions_of(log) == [["hat", "sock", "coat", "hat", "hat"], ["belt", "coat"]]
    assert sessions_of(read_log(path, like=log.reading)) == sessions_of(log)
