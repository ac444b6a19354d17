"""Stray times and robots. Each log is read as if they had never been in it."""

import numpy as np
import pandas as pd
import pytest

import starhop
from tests.logs.helpers import SHARED, needs_shared, sessions_of

DAY, START, ITEMS = 86_400, 1_700_000_001, np.arange(900, 1700)


@pytest.fixture(scope="module")
def people():
    """Ten days of simulated visits, with favourite items."""
    rng = np.random.default_rng(0)
    sessions = np.repeat(np.arange(4000), rng.integers(1, 7, 4000))
    tastes = rng.permutation(1 / (np.arange(len(ITEMS)) + 5))
    times = START + sessions * 216 + 30 * (np.arange(len(sessions)) - np.searchsorted(sessions, sessions))
    items = rng.choice(ITEMS, len(sessions), p=tastes / tastes.sum())
    return pd.DataFrame({"session": sessions, "item": items, "time": times})


def robot(items, length, seconds):
    """It ends with the log."""
    places = np.arange(len(items))
    times = START + 10 * DAY - seconds + places * seconds / len(items)
    return pd.DataFrame({"session": 10**6 + places // length, "item": items, "time": times})


SWEEP = np.tile(ITEMS, 4)
ROBOTS = {
    "forwards": robot(SWEEP, 5, 3600),
    "backwards and slowly": robot(SWEEP[::-1], 2, 3 * DAY),
    "as text": robot(np.tile(sorted(ITEMS, key=str), 4), 20, DAY),
    "every third": robot(SWEEP[::3], 7, DAY),
    "one session": robot(SWEEP[:900], 900, DAY),
    "in any order": robot(np.tile(np.random.default_rng(1).permutation(ITEMS), 4), 5, 3600),
    "one item": robot(SWEEP[:1].repeat(600), 600, 6000),
    "too fast": robot(np.random.default_rng(1).choice(ITEMS, 30), 30, 5),
}


@pytest.mark.parametrize("name", ROBOTS)
def test_a_robot_is_set_aside_and_the_people_stay(people, name):
    table = pd.concat([people, ROBOTS[name]])
    log = starhop.read_log(table)
    is_robot = log.session_ids.astype(int) >= 10**6
    assert log.sessions.lengths[is_robot].sum() <= 0.05 * len(ROBOTS[name])
    assert log.sessions.lengths[~is_robot].sum() >= 0.995 * len(people)
    assert (log.dropped, "--robots keep" in log.notes[0]) == (
        {"robot": len(table) - len(log.sessions.clicks)},
        True,
    )
    assert not starhop.read_log(table, like=starhop.read_log(people, robots="keep").reading).dropped


def test_a_log_in_which_everyone_clicks_in_order_or_at_once_loses_nothing():
    assert not starhop.read_log(ROBOTS["forwards"]).dropped
    assert not starhop.read_log(
        pd.concat([ROBOTS["too fast"], ROBOTS["too fast"][:3].assign(session=0)])
    ).dropped


def test_whoever_buys_is_a_person(people):
    fast = ROBOTS["too fast"].assign(event=["view"] * 29 + ["purchase"])
    assert not starhop.read_log(pd.concat([people.assign(event="view"), fast])).dropped


@pytest.mark.parametrize("days", [3, 200, 20_000, -5000])
@pytest.mark.parametrize("rows", [slice(0, 1), slice(500, 520)])
def test_a_few_clicks_far_outside_the_log_are_dropped(people, days, rows):
    moved = people.index.isin(people.index[rows])
    log = starhop.read_log(people.assign(time=people["time"] + moved * (days + 10) * DAY))
    clean = starhop.read_log(people[~moved])
    assert (log.dropped, sessions_of(log), log.items.ids) == (
        {"stray time": moved.sum()},
        sessions_of(clean),
        clean.items.ids,
    )
    assert log.sessions.now == clean.sessions.now


def test_many_clicks_after_a_pause_stay_unless_they_lie_in_the_future(people):
    late = people["session"] >= 3600
    assert not starhop.read_log(people.assign(time=people["time"] + late * 200 * DAY)).dropped
    future = people.assign(time=people["time"] + late * 20_000 * DAY)
    assert starhop.read_log(future).dropped == {"stray time": late.sum()}
    assert not starhop.read_log(future, stray_times="keep").dropped


def test_the_first_visit_after_a_weekend_stays(people):
    weeks = (people["session"] >= 2000).astype(int) + (people["session"] == 3999)
    assert not starhop.read_log(people.assign(time=people["time"] + weeks * 2 * DAY)).dropped


def test_a_rare_unknown_event_is_dropped_with_a_note(people):
    log = starhop.read_log(people.assign(event=np.where(people.index == 7, "share", "view")))
    assert (log.dropped, "share" in log.notes[0]) == ({"unknown event": 1}, True)


@needs_shared
@pytest.mark.parametrize(
    "name",
    [
        "yoochoose-100k.tsv",
        "rees46-electronics.csv.gz",
        "otto-sample.jsonl",
        "diginetica-sample.csv",
        "globo",
    ],
)
def test_real_logs_lose_nothing(name):
    assert not {"robot", "stray time"} & starhop.read_log(SHARED / "logs" / name).dropped.keys()
