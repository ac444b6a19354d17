"""SQL for times as microseconds since 1970 in UTC, in the forms that a row can be read in by itself."""

from starhop.errors import SettingsError
from starhop.logs.database import Database, blaming, literal
from starhop.logs.formats.table import Column
from starhop.sessions import DAY, SECOND

LATEST = 4_102_444_800 * SECOND  # The year 2100.
DATE_ORDERS = {"day-first": "dmy", "month-first": "mdy", "year-first": "ymd"}

_UNITS = {"unix-s": f"* {SECOND}", "unix-ms": "* 1000", "unix-us": "* 1", "unix-ns": "/ 1000"}
_EARLIEST_UNIX = 631_152_000  # From 1990 to 2100 no unit can be taken for another, or for a date.
_EXCEL_DAY_OF_1970 = 25_569

# A cast to TIMESTAMP ignores an offset or a PM, so it gets only text with no room for one. A cast to
# TIMESTAMPTZ would guess what a zone such as IST or BST stands for, so it gets no letters but UTC's.
_ISO = """CASE
    WHEN spelling LIKE '____-__-_____:__:__' OR strlen(spelling) BETWEEN 8 AND 10
        THEN epoch_us(try_cast(spelling AS TIMESTAMP))
    WHEN spelling[-1] <= '9' OR spelling[-1] = 'Z' OR ends_with(spelling, ' UTC')
        THEN epoch_us(try_cast(spelling AS TIMESTAMPTZ))
    END"""
_UNIX = " ".join(
    f"WHEN number >= {_EARLIEST_UNIX * 1000**power}::DOUBLE THEN try_cast(number {scale} AS BIGINT)"
    for power, scale in reversed(list(enumerate(_UNITS.values())))
)
USUAL = f"CASE WHEN number IS NULL THEN {_ISO} {_UNIX} END"
"""ISO 8601, or Unix time in the unit that its size shows."""


def with_times(source: str, spelling: str, time: str) -> str:
    """Add `spelling` and `micros` to a query. `time` may use `spelling`, and `number`, which it spells.

    A spreadsheet writes 1.77339E+12 for a number whose last digits it has thrown away: that is no number.
    """
    return f"""
        SELECT *, CASE WHEN found >= 0 AND found < {LATEST} THEN found END AS micros FROM (
            SELECT *, {time} AS found FROM (
                SELECT *, CASE WHEN NOT contains(spelling, '-') AND NOT contains(spelling, 'E+')
                    THEN try_cast(spelling AS DOUBLE) END AS number
                FROM (SELECT *, {spelling} AS spelling FROM ({source}))
            )
        )"""


def check_format(database: Database, time_format: str | None) -> None:
    if is_exact(time_format):
        with blaming("times with this --time-format"):
            database.run(with_times("SELECT 1", "'0'", _formatted(str(time_format))))


def spelling_of(time: Column, date: Column | None) -> str:
    """A time as text. A time of day is joined to its date."""
    if is_typed(time):
        return f"CASE WHEN epoch_us({time.sql}) NOT BETWEEN 0 AND {LATEST - 1} THEN {time.text} END"
    if date is None:
        return time.text
    joined = f"trim({date.text}) || ' ' || trim({time.text})"
    return f"CASE WHEN regexp_matches({time.text}, '^ *\\d\\d?:') THEN {joined} ELSE {time.text} END"


def time_of(time: Column, time_format: str | None, inherited: bool) -> str:
    """A format that an earlier file needed gives way where it does not fit."""
    if is_typed(time):
        return f"epoch_us({time.sql})"
    if not is_exact(time_format):
        return USUAL
    formatted = _formatted(str(time_format))
    if inherited:
        return f"CASE WHEN {formatted} BETWEEN 0 AND {LATEST - 1} THEN {formatted} ELSE {USUAL} END"
    return formatted


def is_typed(time: Column) -> bool:
    return time.type.startswith(("TIMESTAMP", "DATE"))


def is_exact(time_format: str | None) -> bool:
    """Whether a format says all there is to say, so that no other spelling is tried."""
    return time_format is not None and time_format not in DATE_ORDERS


def _formatted(time_format: str) -> str:
    with_comma = "try_cast(replace(spelling, ',', '.') AS DOUBLE)"
    number = f"coalesce(number, if(contains(spelling, 'E+'), NULL, {with_comma}))"
    if time_format in _UNITS:
        return f"try_cast({number} {_UNITS[time_format]} AS BIGINT)"
    if time_format == "excel":  # A fraction of a day is good to the millisecond at best.
        return f"try_cast(round(({number} - {_EXCEL_DAY_OF_1970}) * {DAY // 1000}) * 1000 AS BIGINT)"
    if "%" not in time_format:
        raise SettingsError(
            f"--time-format {time_format} is unknown. Give a pattern such as '%d/%m/%Y %H:%M:%S', "
            f"or one of: {', '.join([*DATE_ORDERS, *_UNITS, 'excel'])}."
        )
    return f"epoch_us(try_strptime(trim(spelling), {literal(time_format)}))"
