import pytest

from starhop.errors import LogError
from starhop.logs.read import read_log
from tests.logs.helpers import assert_is_the_log, lines, sessions_of, write

TIME = "2025-11-24 14:05:09"


def with_column(name, usual, others):
    """The usual log with one more column, and one more row for each of the other values."""
    header, *rows = lines()
    return [
        f"{header},{name}",
        *(f"{row},{usual}" for row in rows),
        *(f"a,pin,{TIME},{one}" for one in others),
    ]


def test_each_row_is_counted_under_one_reason(tmp_path):
    extra = [f",,{TIME}", f"a, ,{TIME}", f"a,(not set),{TIME}", f",pin,{TIME}", "a,pin,", lines()[1]]
    dropped = {"empty item": 2, "item is (not set)": 1, "empty session": 1, "empty time": 1, "duplicate": 1}
    assert_is_the_log(read_log(write(tmp_path, lines() + extra)), dropped)


def test_events_that_are_not_interest(tmp_path):
    others = ["view_item_list", "Impression", "select_promotion", "Begin Checkout", "removeFromCart", ""]
    dropped = {"list impression": 2, "promotion": 1, "checkout step": 1, "removal": 1, "empty event": 1}
    assert_is_the_log(read_log(write(tmp_path, with_column("event_type", "Product Viewed", others))), dropped)


def test_unknown_events_are_a_refusal_that_events_settles(tmp_path):
    path = write(tmp_path, with_column("event", "gaze", ["view", "sneeze"]))
    with pytest.raises(LogError, match=r"gaze, sneeze.*--events"):
        read_log(path)
    assert_is_the_log(read_log(path, events="Gaze"), {"event not chosen": 2})
    assert "no row has the event type veiw" in read_log(path, events=["gaze", "veiw"]).notes[0].lower()
    assert read_log(path, event="none").dropped == {}


@pytest.mark.parametrize(("name", "value"), [("type", "knitwear"), ("event", "")])
def test_a_column_that_holds_no_events_is_left_alone(tmp_path, name, value):
    log = read_log(write(tmp_path, with_column(name, value, [])))
    assert_is_the_log(log)
    assert "event" not in log.reading["columns"]


@pytest.mark.parametrize("usual", ["2", "", "0", "-0"])
def test_negative_quantities(tmp_path, usual):
    rows = with_column("Quantity", usual, ["-1", '"-1,5"', "(3)", "10-", "\u22122"])
    assert_is_the_log(read_log(write(tmp_path, rows)), {"negative quantity": 5})


def test_anonymous_rows_do_not_become_one_user(tmp_path):
    rows = lines(header="user,item,time") + [f"{user},pin,{TIME}" for user in ("", "NA", "null")]
    assert_is_the_log(read_log(write(tmp_path, rows)), {"empty user": 3})


def test_with_no_click_left_the_message_gives_each_count_and_option(tmp_path):
    rows = ["session,item,event", "a,,view", "a,hat,impression", "a,coat,impression"]
    with pytest.raises(
        LogError, match=r"(?s)no clicks.*read: 3.*1 dropped, 2 left \(--item.*0 left \(--events"
    ):
        read_log(write(tmp_path, rows))


def test_the_account_of_a_log(tmp_path):
    log = read_log(write(tmp_path, [*lines(), f",pin,{TIME}", f"d,pin,{TIME}"]))
    assert len(sessions_of(log)) == 4
    assert log.account().splitlines() == [
        "  rows read: 9",
        "  empty session: 1 dropped, 8 left (--session names the column)",
        "  sessions: 4, of which 3 have two clicks or more (--session changes how clicks are grouped)",
    ]
