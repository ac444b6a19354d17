"""Public logs, against the counts that were published with them."""

import json
from datetime import datetime

import pytest

from starhop.errors import LogError
from starhop.logs.read import read_log
from tests.logs.helpers import SHARED, micros, needs_shared, sessions_of

pytestmark = needs_shared
EXPECTED = SHARED / "messy/expected.json"
MESSY = json.loads(EXPECTED.read_text("utf-8")) if EXPECTED.exists() else {}


@pytest.mark.parametrize(("name", "expected"), MESSY.items(), ids=MESSY)
def test_messy_files(name, expected):
    words = expected.get("options", [])
    options = {word[2:].replace("-", "_"): value for word, value in zip(words[::2], words[1::2], strict=True)}
    if "error_names" in expected:
        with pytest.raises(LogError, match=expected["error_names"]):
            read_log(SHARED / "messy" / name, **options)
        return
    log = read_log(SHARED / "messy" / name, **options)
    assert sessions_of(log) == expected["sessions"]
    start = None if log.sessions.times is None else log.sessions.times[0]
    assert start == (expected["start"] and micros(datetime.fromisoformat(expected["start"])))
    assert sum(log.dropped.values()) == expected.get("dropped", 0)


@pytest.mark.parametrize(
    ("name", "counts", "dropped"),
    [
        ("yoochoose-100k.tsv", (70_278, 17_794, 2_933), {"duplicate": 1}),
        ("yoochoose-sample.dat", (1_913, 461, 907), {}),
        ("diginetica-sample.csv", (12_391, 2_986, 7_139), {}),
        ("otto-sample.jsonl", (862, 20, 510), {}),
        # Three of its 501 items occur only in rows with no session.
        ("rees46-sample.csv", (1_284, 583, 498), {"empty session": 6, "duplicate": 652}),
        # Its other invoices, of 25,900, and items, of 4,070, occur only in rows that are dropped.
        (
            "online-retail.csv.gz",
            (541_909, 20_728, 3_940),
            {"negative quantity": 10_624, "past a session's first 1,000 clicks": 114},
        ),
    ],
)
def test_real_logs(name, counts, dropped):
    options = {"session": 1, "time": 2, "item": 3} if name.endswith(".dat") else {}
    log = read_log(SHARED / "logs" / name, **options)
    assert ((log.rows, len(log.sessions), len(log.items)), log.dropped) == (counts, dropped)
    assert log.reading["key"] == "session"
    assert log.reading.get("baskets", False) == name.startswith("online-retail")
