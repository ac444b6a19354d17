import re
from pathlib import Path

import pytest

from starhop.errors import LogError
from starhop.logs.read import read_log
from tests.logs.helpers import CLICKS, assert_is_the_log, filler, lines, sessions_of, write


def snowplow_event(session, time, action, items):
    return {
        "event_name": "snowplow_ecommerce_action",
        "domain_sessionid": session,
        "derived_tstamp": f"{time:%Y-%m-%dT%H:%M:%S}.000Z",
        "unstruct_event_com_snowplowanalytics_snowplow_ecommerce_snowplow_ecommerce_action_1": {
            "type": action
        },
        "contexts_com_snowplowanalytics_snowplow_ecommerce_product_1": [{"id": item} for item in items],
    }


def test_the_snowplow_query_in_the_docs(tmp_path):
    [query] = re.findall(
        r"```sql\n(.*?)```", (Path(__file__).parents[3] / "docs/logs.md").read_text("utf-8"), re.S
    )
    actions = ["product_view", "add_to_cart", "transaction"] * 3
    rows = [snowplow_event(one, time, actions.pop(), [item]) for one, item, time in CLICKS]
    rows += [snowplow_event("a", CLICKS[0][2], "list_view", ["hat", "pin"]), {"event_name": "page_ping"}]
    assert_is_the_log(read_log(write(tmp_path, rows, "events.jsonl"), query=query), {"list impression": 2})


def test_a_query_sees_every_file_and_its_unreadable_rows_are_counted(tmp_path):
    rows = lines()
    files = write(tmp_path, rows[:4], "1.csv"), write(tmp_path, [rows[0], *rows[4:], *filler(99), "1,2,3,4"])
    assert_is_the_log(read_log(*files, query="FROM log WHERE item_id <> 'pin';"), {"unreadable": 1})
    with pytest.raises(LogError, match="line 9"):
        read_log(write(tmp_path, [*rows, "1,2,3,4"]), query="FROM log")


@pytest.mark.parametrize(
    "query",
    ["COPY log TO '{folder}/out.csv'", "FROM log; COPY log TO '{folder}/out.csv'", "FROM '{folder}/log.csv'"],
)
def test_a_query_from_a_model_folder_can_touch_no_file(tmp_path, query):
    path = write(tmp_path, lines())
    with pytest.raises(LogError, match="--query"):
        read_log(path, like={"query": query.format(folder=tmp_path)})
    assert list(tmp_path.iterdir()) == [path]


def test_an_empty_query_turns_off_an_earlier_one(tmp_path):
    path, like = write(tmp_path, lines()), {"query": "FROM log WHERE session_id = 'b'"}
    assert sessions_of(read_log(path, like=like)) == [["sock", "hat"]]
    assert_is_the_log(read_log(path, like=like, query=""))


@pytest.mark.parametrize("query", ["SELEKT", "SELECT nothing FROM log"])
def test_a_faulty_query_is_named(tmp_path, query):
    with pytest.raises(LogError, match="--query"):
        read_log(write(tmp_path, lines()), query=query)
