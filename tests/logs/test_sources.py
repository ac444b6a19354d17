import gzip
import os
import subprocess
import sys

import pandas as pd
import pytest

from starhop.errors import LogError
from starhop.logs.database import open_database
from starhop.logs.read import read_log
from tests.logs.helpers import HEADER, START, assert_is_the_log, lines, micros, records, sessions_of, write


def test_a_folder_a_pattern_and_a_list_of_mixed_files(tmp_path):
    files = [
        write(tmp_path, gzip.compress("\n".join(lines()[:3]).encode()), "logs/part-1.CSV.gz"),
        write(tmp_path, records()[2:], "logs/day=2/part-2.jsonl"),
        write(tmp_path, HEADER, "logs/part-3.csv"),
        write(tmp_path, "", "logs/part-4"),
    ]
    for other in ("_SUCCESS", ".hidden/copy.csv", "README.md"):
        write(tmp_path, "Not a log.", f"logs/{other}")
    assert "README.md" in read_log(tmp_path / "logs").notes[0]
    for source in (tmp_path / "logs", f"{tmp_path}/**/part-*", [*files, files[0]]):
        assert_is_the_log(read_log(source))


def test_numbered_files_are_read_in_the_order_of_their_numbers(tmp_path):
    for number in (10, 9):
        write(tmp_path, ["session,item", f"a,{number}"], f"part-{number}.csv")
    assert sessions_of(read_log(tmp_path)) == [["9", "10"]]


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
@pytest.mark.parametrize(
    "name", ["clicks[1]", "click*", 'it\'s "x"); DROP TABLE staged; --', "item=3/日 {0}"]
)
def test_a_path_is_only_a_name(tmp_path, name, suffix):
    for stem, item in (("clicks1", "wrong"), (name, "right")):
        frame, path = pd.DataFrame({"session": [1], "item": [item]}), write(tmp_path, "", stem + suffix)
        path.write_bytes(frame.to_parquet() if suffix == ".parquet" else frame.to_csv().encode())
    assert sessions_of(read_log(path)) == [["right"]]


def test_the_file_that_holds_an_unreadable_row_is_named(tmp_path):
    with pytest.raises(LogError, match=r"2.csv, line 3 \(z,pin,soon\)"):
        read_log(write(tmp_path, lines(), "1.csv"), write(tmp_path, [*lines()[:2], "z,pin,soon"], "2.csv"))


def test_files_must_agree_on_which_roles_they_have(tmp_path):
    with pytest.raises(LogError, match=r"1.csv has a column for the time, and .*2.csv has none"):
        read_log(write(tmp_path, lines(), "1.csv"), write(tmp_path, "session,item\na,b", "2.csv"))


@pytest.mark.parametrize(
    ("name", "message"),
    [("absent.csv", "no file or folder"), ("*.tsv", "no file or folder"), ("", "holds no")],
)
def test_nothing_to_read(tmp_path, name, message):
    with pytest.raises(LogError, match=message):
        read_log(tmp_path / name)


def test_duckdb_fetches_no_extension():
    with open_database() as database:
        settings = dict(database.run("SELECT name, value FROM duckdb_settings()"))
    assert settings["autoinstall_known_extensions"] == settings["autoload_known_extensions"] == "false"


def test_a_pipe_on_a_machine_with_another_zone_and_calendar_leaves_nothing_behind(tmp_path):
    script = "from starhop.logs.read import read_log; print(read_log('/dev/stdin').sessions.times[0])"
    done = subprocess.run(
        [sys.executable, "-c", script],
        input="\n".join(lines(lambda time: f"{time:%Y-%m-%d %H:%M:%S.%f}")),
        env=os.environ | {"TZ": "America/New_York", "LC_ALL": "th_TH.UTF-8", "TMPDIR": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.stdout == f"{micros(START)}\n", done.stderr
    assert not any(tmp_path.iterdir())
