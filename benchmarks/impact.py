"""How often `impact` finds a lift on simulated visitors, with none planted and with one.

python benchmarks/impact.py [--runs 200] [--sessions 5000]

Visitors differ in how many lists they see and in how readily they click, so their lists are not independent.
Order values are log-normal. Each run goes through a journal.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

import starhop
from starhop.api.lists.placements import arm_of
from starhop.live.journal.base import Record
from starhop.live.journal.places import open_journal
from starhop.live.shown import MODEL_ARM, list_record

CONTROL, CLICK_RATE, CONVERSION, ORDER_VALUE = 0.3, 0.1, 0.04, 40


def simulated(run: int, sessions: int, factor: float) -> list[Record]:
    """The model's arm clicks and buys so many times as often."""
    rng, records = np.random.default_rng([run, round(100 * factor)]), []
    for session in (f"{run}-{number}" for number in range(sessions)):
        arm = arm_of("home", session, CONTROL)
        keenness = rng.uniform(0, 2) * (factor if arm == MODEL_ARM else 1)
        for page in range(rng.geometric(0.4)):
            records.append(shown := list_record(session, [f"item {page}"], "home", arm))
            event = {"session": session, "item": "item", "time": shown.body["time"]}
            if rng.random() < CLICK_RATE * keenness:
                records.append(Record("event", {**event, "list": shown.body["list"]}))
        if rng.random() < CONVERSION * keenness:
            value = ORDER_VALUE * rng.lognormal(-0.32, 0.8)
            records.append(Record("event", {**event, "event": "purchase", "value": value}))
    return records


def lift(records: list[Record]) -> dict:
    with tempfile.TemporaryDirectory() as folder:
        with open_journal(Path(folder, "journal.db"), create=True) as journal:
            journal.append(records)
        return starhop.impact(Path(folder, "journal.db"))["placements"]["home"]["lift"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--sessions", type=int, default=5000)
    arguments = parser.parse_args()
    usual = {"click_rate": 100 * CLICK_RATE, "conversion": 100 * CONVERSION}
    usual["revenue_per_session"] = CONVERSION * ORDER_VALUE
    for factor in 1, 1.5:
        lifts = [lift(simulated(run, arguments.sessions, factor)) for run in range(arguments.runs)]
        for name, level in usual.items():
            low, high = np.array([one[name]["interval"] for one in lifts]).T
            planted = level * (factor - 1)
            print(
                f"{name}, a true lift of {planted:g}: found in {np.mean((low > 0) | (high < 0)):.1%} "
                f"of the runs, inside the interval in {np.mean((low <= planted) & (planted <= high)):.1%}",
                flush=True,
            )


if __name__ == "__main__":
    main()
