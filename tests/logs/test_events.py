import csv
import json
import subprocess
import sys

import numpy as np
import pytest

from starhop.datasets.shop import write_shop, write_shop_items
from starhop.logs.events import event_number
from starhop.logs.read import read_log
from tests.logs.helpers import run_command, sessions_of, write

HEADER = "session,item,time,event"


def row(session, item, second, event):
    return f"{session},{item},2025-11-24 14:05:{second:02},{event}"


@pytest.mark.parametrize(
    ("name", "number"),
    [("clicks", 0), ("Add To Cart", 1), ("add_to_wishlist", 1), ("ORDERS", 2), ("refund", None), ("", None)],
)
def test_names(name, number):
    assert event_number(name) == number


def test_names_need_no_duckdb():
    code = "import sys, starhop.logs.events; sys.exit('duckdb' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_events_follow_their_clicks_into_order(tmp_path, capsys):
    rows = [
        row("b", "pin", 30, "purchase"),
        row("a", "coat", 9, "favourite"),
        row("a", "belt", 5, "impression"),
        row("a", "hat", 1, "view"),
        row("b", "hat", 31, "click"),
    ]
    path = write(tmp_path, [HEADER, *rows])
    log = read_log(path)
    assert sessions_of(log) == [["hat", "coat"], ["pin", "hat"]]
    assert (log.sessions.events.tolist(), log.sessions.events.dtype) == ([0, 1, 2, 0], np.int8)
    counts = json.loads(run_command(capsys, "inspect", path, "--json")[1])["events"]
    assert counts == {"view": 2, "cart": 1, "purchase": 1}
    assert "1  purchase" in run_command(capsys, "inspect", path)[1]


def test_views_alone_are_no_events(tmp_path):
    rows = [row("a", "hat", 1, "view"), row("a", "coat", 2, "gaze"), row("a", "pin", 3, "cart")]
    path = write(tmp_path, [HEADER, *rows])
    assert read_log(path, events="view,gaze").sessions.events is None
    assert read_log(path, event="none").sessions.events is None
    assert read_log(path, events="gaze,cart").sessions.events.tolist() == [0, 1]


def test_types_at_one_time_are_not_duplicates(tmp_path):
    tied = [row("a", "hat", 7, event) for event in ("view", "cart", "purchase", "cart")]
    log = read_log(write(tmp_path, [HEADER, row("a", "pin", 1, "view"), *tied]))
    assert (log.sessions.events.tolist(), log.dropped) == ([0, 0, 1, 2], {"duplicate": 1})


def test_in_the_simulated_shop_a_cart_ends_the_comparing(tmp_path):
    write_shop(tmp_path / "log.csv", 600, events=True)
    write_shop_items(tmp_path / "items.csv")
    with (tmp_path / "items.csv").open() as file:
        group_of = {item["id"]: item["group"] for item in csv.DictReader(file)}
    log = read_log(tmp_path / "log.csv")
    groups = np.array([group_of[item] for item in log.items.ids])[log.sessions.clicks]
    ends = log.sessions.examples().ends
    compares, after = groups[ends] == groups[ends - 1], log.sessions.events[ends - 1]
    assert compares[after == 0].mean() > 0.8
    assert max(compares[after == event].mean() for event in (1, 2)) < 0.05
