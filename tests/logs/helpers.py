"""Small logs, and the sessions that they must give."""

import csv
import json
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

SHARED = Path(__file__).parents[3] / "shared" / "data"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="The public data is not in ../shared/data.")

START = datetime(2025, 11, 24, 14, 5, 7, tzinfo=UTC)
CLICKS = [
    (session, item, START + timedelta(seconds=seconds))
    for session, item, seconds in [
        ("a", "hat", 0),
        ("b", "sock", 11),
        ("a", "coat", 25),
        ("b", "hat", 70),
        ("a", "hat", 95),
        ("c", "belt", 90_000),
        ("c", "coat", 90_012),
    ]
]
SESSIONS = [["hat", "coat", "hat"], ["sock", "hat"], ["belt", "coat"]]
HEADER = "session_id,item_id,timestamp"


def lines(spell=lambda time: f"{time:%Y-%m-%d %H:%M:%S}", header=HEADER, clicks=CLICKS):
    rows = [f"{session},{item},{spell(time)}" for session, item, time in clicks]
    return [header, *rows] if header else rows


def records():
    return [{"session": session, "item": item, "time": time.isoformat()} for session, item, time in CLICKS]


def filler(count):
    """Rows for sessions of their own, after those of `CLICKS`."""
    return [f"x{number},pin,2025-12-01 10:00:01" for number in range(count)]


def write(folder, content, name="log.csv"):
    """Write bytes, text, or a list of lines or of JSON objects."""
    if isinstance(content, list):
        content = "".join((line if isinstance(line, str) else json.dumps(line)) + "\n" for line in content)
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def save(folder, rows, container):
    """Write records as JSON Lines, Parquet, or CSV with JSON in its cells."""
    if container == "jsonl":
        return write(folder, rows, "log.jsonl")
    path = folder / f"log.{container}"
    if container == "parquet":
        import pyarrow as pa
        import pyarrow.parquet as pq

        pq.write_table(pa.Table.from_pylist(rows), path)
        return path
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, [*dict.fromkeys(key for row in rows for key in row)])
        writer.writeheader()
        for row in rows:
            writer.writerow(
                {key: json.dumps(one) if isinstance(one, list | dict) else one for key, one in row.items()}
            )
    return path


def notes_of(read):
    return " ".join(read.notes)


def sessions_of(log):
    return [[log.items.ids[row] for row in log.sessions[number]] for number in range(len(log.sessions))]


def micros(time):
    return (time - datetime(1970, 1, 1, tzinfo=UTC)) // timedelta(microseconds=1)


def assert_is_the_log(log, dropped=None):
    """The log holds `CLICKS` at their true times, and lost only these rows."""
    assert sessions_of(log) == SESSIONS
    assert log.sessions.times.tolist() == [micros(time) for _, _, time in sorted(CLICKS, key=lambda c: c[0])]
    assert log.dropped == (dropped or {})
    assert log.rows == len(CLICKS) + sum(log.dropped.values())


def run_command(capsys, *arguments):
    """The exit status, standard output and standard error of `starhop ARGUMENTS`."""
    from starhop.cli.main import main

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", ["starhop", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
    return stop.value.code or 0, *capsys.readouterr()
