from datetime import timedelta, timezone

import pytest

from starhop.errors import LogError, StarhopError
from starhop.logs.read import read_log
from tests.logs.helpers import CLICKS, HEADER, START, assert_is_the_log, filler, lines, micros, write


def pattern(text, hours=0):
    return lambda time: '"' + time.astimezone(timezone(timedelta(hours=hours))).strftime(text) + '"'


def serial(time):
    return f"{time.timestamp() / 86400 + 25569:.10f}"


SPELLINGS = {
    "offsets that differ": lambda time: time.astimezone(
        timezone(timedelta(hours=time.second % 9))
    ).isoformat(),
    "seconds": lambda time: int(time.timestamp()),
    "milliseconds": lambda time: micros(time) // 1000,
    "microseconds": micros,
    "nanoseconds": lambda time: micros(time) * 1000,
    "decimal comma": lambda time: f'"{time.timestamp():.0f},0"',
    **{text: pattern(text, -5.5) for text in ["%FT%T%z", "%F %T %z", "%d/%b/%Y:%T %z", "%a, %d %b %Y %T %z"]},
    "JavaScript": pattern("%a %b %d %Y %T GMT%z (Central European Time)", 1),
    **{
        text: pattern(text)
        for text in [
            "%FT%T.000Z",
            "%F %T.%f UTC",
            "%F %T,000",
            "%F %I:%M:%S %p",
            "%Y/%m/%d %T",
            "%Y%m%d%H%M%S",
            "%Y%m%dT%H%M%SZ",
            "%d.%m.%Y %T",
            "%d-%m-%Y %T",
            "%m/%d/%Y %I:%M:%S %p",
            "%m/%d/%y, %T",
            "%d-%b-%y %T",
            "%B %d, %Y at %I:%M:%S\u202f%p",
        ]
    },
}


@pytest.mark.parametrize("spell", SPELLINGS.values(), ids=SPELLINGS)
def test_spellings(tmp_path, spell):
    assert_is_the_log(read_log(write(tmp_path, lines(spell))))


def test_fractions_of_a_second_are_exact(tmp_path):
    times = ["1763993107.000001", "1763993107002", "2025-11-24T14:05:07.003004Z", "24.11.2025 14:05:07,5"]
    log = read_log(write(tmp_path, [HEADER, *(f'a,hat,"{time}"' for time in times)]))
    assert (log.sessions.times - micros(START)).tolist() == [1, 2_000, 3_004, 500_000]


def test_noon_and_midnight(tmp_path):
    log = read_log(write(tmp_path, [HEADER, "a,hat,1/31/1970 12:30 PM", "a,hat,1/31/1970 12:30 AM"]))
    assert (log.sessions.times / 3_600_000_000 - 30 * 24).tolist() == [0.5, 12.5]


def test_a_date_column_and_a_time_column(tmp_path):
    rows = lines(lambda time: f"{time:%d/%m/%Y,%T}", "Session,Item,Date,Time")
    assert_is_the_log(read_log(write(tmp_path, rows)))


@pytest.mark.parametrize(
    "times", [["04/03/2026"], ["04.03.2026"], ["13/03/26"], ["13/03/2026", "03/14/2026"]]
)
def test_day_and_month_are_never_guessed(tmp_path, times):
    with pytest.raises(LogError, match="--time-format"):
        read_log(write(tmp_path, [HEADER, *(f"a,hat,{time} 09:00" for time in times)]))


def test_one_file_can_settle_the_dates_of_another(tmp_path):
    write(tmp_path, [HEADER, "a,hat,01/02/1970"], "1.csv")
    write(tmp_path, [HEADER, "a,hat,13/02/1970"], "2.csv")
    assert (read_log(tmp_path).sessions.times / 86_400_000_000).tolist() == [31, 43]


@pytest.mark.parametrize(
    ("time_format", "spell"),
    [
        ("day-first", pattern("%d/%m/%y %T")),
        ("%Y-%d-%m o'clock %H:%M:%S", pattern("%Y-%d-%m o'clock %T")),
        ("%Y-%m-%d %H:%M:%S %Z", pattern("%F %T Europe/Berlin", 1)),
        ("excel", serial),
    ],
)
def test_time_format_reads_what_is_refused_without_it(tmp_path, time_format, spell):
    path = write(tmp_path, lines(spell))
    assert_is_the_log(read_log(path, time_format=time_format))
    with pytest.raises(LogError, match="--time-format"):
        read_log(path)


@pytest.mark.parametrize(
    "time",
    ["2025-02-30", "2025-11-24 25:00:00", "2025-11-24 14:05:07 IST", "1.76399E+12", "0", "infinity", "epoch"],
)
def test_what_is_no_time_is_never_read_as_one(tmp_path, time):
    assert read_log(write(tmp_path, [HEADER, f"a,hat,{time}", *filler(99)])).dropped == {"unreadable": 1}


def test_missing_times_as_exports_spell_them(tmp_path):
    rows = [*lines(), *(f"a,pin,{time}" for time in ["", " ", "NA", "NULL", "NaT", "\\N"])]
    assert_is_the_log(read_log(write(tmp_path, rows)), {"empty time": 6})


def test_small_numbers_are_seconds_unless_a_unit_is_given(tmp_path):
    path = write(tmp_path, lines(lambda time: (time - START).total_seconds(), clicks=CLICKS[:2]))
    log = read_log(path)
    assert log.sessions.times.tolist() == [0, 11_000_000]
    assert "read as seconds" in log.notes[0]
    assert read_log(path, time_format="unix-ms").sessions.times.tolist() == [0, 11_000]


@pytest.mark.parametrize("time_format", ["dd/mm/yyyy", "%Q"])
def test_a_faulty_format_is_named(tmp_path, time_format):
    with pytest.raises(StarhopError, match="--time-format"):
        read_log(write(tmp_path, lines()), time_format=time_format)
