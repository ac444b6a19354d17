import subprocess
import sys
from datetime import timedelta, timezone

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from starhop.errors import LogError
from starhop.logs.read import read_log
from tests.logs.helpers import CLICKS, assert_is_the_log, sessions_of, write

COLUMNS = dict(zip(["Session ID", "sku", "ts"], map(list, zip(*CLICKS, strict=True)), strict=True))
FRAME = pd.DataFrame(COLUMNS)
TABLES = {
    "pandas": lambda: FRAME,
    "pandas with an index": lambda: FRAME.set_index(["Session ID", "ts"]),
    "pandas in another zone": lambda: FRAME.assign(ts=FRAME.ts.dt.tz_convert(timezone(timedelta(hours=9)))),
    "pandas without a zone": lambda: FRAME.assign(ts=FRAME.ts.dt.tz_localize(None).dt.as_unit("ns")),
    "pandas categories": lambda: FRAME.astype({"sku": "category", "Session ID": "category"}),
    "pandas Unix floats": lambda: FRAME.assign(ts=[time.timestamp() * 1e9 for time in COLUMNS["ts"]]),
    "Polars": lambda: pl.DataFrame(COLUMNS).with_columns(pl.col("sku").cast(pl.Categorical)),
    "Arrow": lambda: pa.table(COLUMNS),
    "Arrow stream": lambda: pa.table(COLUMNS).to_reader(max_chunksize=2),
    "several": lambda: [FRAME[:3], pa.table(COLUMNS)[3:5], pl.DataFrame(COLUMNS)[5:]],
}


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_tables(table):
    assert_is_the_log(read_log(table()))


def test_parquet_is_known_by_its_content(tmp_path):
    FRAME.to_parquet(tmp_path / "part-0")
    assert_is_the_log(read_log(tmp_path / "part-0"))
    with pytest.raises(LogError, match=r"Cannot read .*cut.parquet"):
        read_log(write(tmp_path, (tmp_path / "part-0").read_bytes()[:-9], "cut.parquet"))


def test_whole_numbers_that_a_missing_value_made_floats_keep_their_ids():
    log = read_log(pd.DataFrame({"session": [1, 1, 1, 1], "item": [7, None, 214716935, 2.5]}))
    assert (sessions_of(log), log.dropped) == ([["7", "214716935", "2.5"]], {"empty item": 1})


def test_whole_decimals_keep_their_ids():
    table = pa.table({"session": [1], "item": pa.array([700], pa.decimal128(38, 9))})
    assert sessions_of(read_log(table)) == [["700"]]


def test_floats_too_large_to_be_exact_are_refused():
    with pytest.raises(LogError, match=r"(?s)row 2.*lost digits"):
        read_log(pd.DataFrame({"session": [1, 1], "item": [1, float(2**53 + 1)]}))


def test_a_late_word_in_a_column_of_numbers():
    items = [*range(5000), "hat", *range(5000)]
    log = read_log(pd.DataFrame({"session": range(len(items)), "item": items}))
    assert sessions_of(log) == [[str(item)] for item in items]


def test_a_missing_time_is_an_empty_one():
    extra = pd.DataFrame({"Session ID": ["a"], "sku": ["pin"], "ts": FRAME.ts[:1].where([False])})
    assert_is_the_log(read_log(pd.concat([FRAME, extra])), {"empty time": 1})


def test_anything_else_is_refused():
    with pytest.raises(LogError, match="from a dict"):
        read_log(COLUMNS)


def test_reading_needs_neither_pandas_nor_pyarrow_nor_pytz():
    script = """
import sys
sys.modules.update(pandas=None, pyarrow=None, pytz=None)
import datetime, polars
from starhop.logs.read import read_log
time = datetime.datetime(2025, 1, 1, tzinfo=datetime.UTC)
print(read_log(polars.DataFrame({"session": [1, 1], "item": ["a", "b"], "time": [time, time]})))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "Log(2 clicks, 1 sessions, 2 items)\n", done.stderr
