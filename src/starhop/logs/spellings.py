"""Times that only the whole column can explain: local spellings of dates, and bare numbers."""

import numpy as np

from starhop.arrays import Array, Ints
from starhop.errors import LogError
from starhop.logs.database import Database, literal
from starhop.logs.findings import Findings
from starhop.logs.formats.table import excerpt
from starhop.logs.options import Options, Reading
from starhop.logs.rows import NO_TIME, NOTHING, UNPARSED
from starhop.logs.times import DATE_ORDERS, LATEST, USUAL, is_exact, with_times
from starhop.sessions import SECOND

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec"
_COMPACT = r"^(\d{4})(\d\d)(\d\d)(?:[t ]?(\d\d):?(\d\d):?(\d\d)?)?"
_PARTS = ["a", "b", "c", "hour", "minute", "second", "half", "sign", "zone_hour", "zone_minute"]
_SPELLED = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
    r"(\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?[-/. ]+(\d\d?|[a-z]{3,9})(?:st|nd|rd|th)?[-/., ]+(\d{1,4})\.?"
    r"(?:(?:t|:|,? +(?:at )?)(\d\d?)[:.](\d\d)(?:[:.](\d\d(?:[.,]\d+)?))?)?(?: ?([ap])\.?m\.?)?"
    r" ?(?:z|utc|gmt)?(?:([-+])(\d\d?):?(\d\d)?)?(?: utc| gmt| \([a-z ]+\))?$"
)
_CLOCK = f"""
    CASE WHEN half = '' AND h < 24 THEN h WHEN half <> '' AND h <= 12 THEN h % 12 + 12 * (half = 'p')::INT END
        * {3600 * SECOND}
    + CASE WHEN m < 60 THEN m END * {60 * SECOND}
    + CASE WHEN s < 61 THEN (s * {SECOND})::BIGINT END
    - if(sign = '-', -1, 1)
        * (('0' || zone_hour)::BIGINT * 60 + ('0' || zone_minute)::BIGINT) * {60 * SECOND}"""
_SERIAL_DAYS = (30_000, 60_000)  # 1982 to 2064, as a spreadsheet counts.


def read_spellings(database: Database, times: Ints, options: Options, findings: Findings) -> None:
    """Fill in, in place, the `UNPARSED` times from the text that the table `staged` kept for them."""
    if not (times == UNPARSED).any():
        return
    rows, blank, usual, number, *by_order = database.arrays(_query())
    times[rows[blank]] = NO_TIME
    if is_exact(options.time_format):
        return
    dates = dict(zip(DATE_ORDERS.values(), by_order, strict=True))
    order = _date_order(database, rows, dates, options, findings.reading)
    found = np.where(usual != UNPARSED, usual, dates[order])
    bare = (found == UNPARSED) & (number >= 0)
    if 2 * bare.sum() > (times != NO_TIME).sum():
        bare = (usual == UNPARSED) & (number >= 0)
        found[bare] = _as_seconds(number[bare], findings.notes)
    times[rows[~blank]] = found[~blank]


def is_nothing(text: str) -> str:
    return f"lower({text}) IN ({', '.join(map(literal, sorted(NOTHING)))})"


def _query() -> str:
    source = "SELECT rowid AS row, unparsed FROM staged WHERE unparsed IS NOT NULL"
    tidy = r"regexp_replace(trim(replace(unparsed, chr(8239), ' ')), '^(\d+),(\d+)$', '\1.\2')"
    dashed = rf"rtrim(regexp_replace(lower(spelling), '{_COMPACT}', '\1-\2-\3 \4:\5:\6'), ': ')"
    dates = ", ".join(f"{_date(order)} AS {order}" for order in DATE_ORDERS.values())
    return f"""
        SELECT row, {is_nothing("spelling")},
            coalesce(micros, {UNPARSED}), if(number >= 0 AND number < {LATEST // SECOND}, number, -1),
            {", ".join(_within_range(order) for order in DATE_ORDERS.values())}
        FROM (
            SELECT *, {dates}, {_CLOCK} AS clock FROM (
                SELECT *, ('0' || hour)::BIGINT AS h, ('0' || minute)::BIGINT AS m,
                    ('0' || replace(second, ',', '.'))::DOUBLE AS s
                FROM (
                    SELECT *, unnest(regexp_extract({dashed}, '{_SPELLED}', {_PARTS}))
                    FROM ({with_times(source, tidy, USUAL)})
                )
            )
        )"""


def _date(order: str) -> str:
    """The date with its three parts in this order, or NULL. A year of four digits settles its place."""
    day, month, year = ("abc"[order.index(part)] for part in "dmy")
    month_number = f"coalesce(try_cast({month} AS INT), list_position({_MONTHS.split()}, {month}[:3]))"
    century = f"CASE strlen({year}) WHEN 4 THEN '' WHEN 2 THEN if({year} < '70', '20', '19') END"
    date = f"try_cast({century} || {year} || '-' || {month_number} || '-' || {day} AS DATE)"
    # 13-Mar-26 is always day first.
    return f"if(b >= 'a' AND strlen(a) = 2, NULL, {date})" if order == "ymd" else date


def _within_range(order: str) -> str:
    time = f"epoch_us({order}) + clock"
    return f"if({time} >= 0 AND {time} < {LATEST}, {time}, {UNPARSED}) AS {order}_time"


def _date_order(
    database: Database, rows: Ints, dates: dict[str, Array], options: Options, reading: Reading
) -> str:
    """The one order of day, month and year that reads the column, but for a stray value."""
    if options.time_format:
        reading.date_order = DATE_ORDERS[options.time_format]
        return reading.date_order
    valid = {order: times != UNPARSED for order, times in dates.items()}
    best = max(valid, key=lambda order: (valid[order].sum(), order == options.like.date_order))
    for other in dates.keys() - {best}:
        differs = valid[best] & valid[other] & (dates[best] != dates[other])
        only_best, only_other = (valid[best] & ~valid[other]).sum(), (valid[other] & ~valid[best]).sum()
        settled = only_best > 100 * only_other or (best == options.like.date_order and not only_other)
        if differs.any() and not settled:
            [(example,)] = database.run(f"SELECT unparsed FROM staged WHERE rowid = {rows[differs].min()}")
            choices = " or ".join(name for name, order in DATE_ORDERS.items() if order in (best, other))
            raise LogError(
                f"The dates do not show which part of {excerpt(example)} is the day. "
                f"Say so with --time-format {choices}."
            )
    if valid[best].any():
        reading.date_order = best
    return best


def _as_seconds(numbers: Array, notes: list[str]) -> Ints:
    if _SERIAL_DAYS[0] < numbers.min() and numbers.max() < _SERIAL_DAYS[1]:
        raise LogError(
            f"Times such as {numbers[0]:.10g} may be a spreadsheet's days or a count of seconds. "
            "Say which with --time-format excel or --time-format unix-s."
        )
    notes.append(
        "The times are too small to be dates, so they were read as seconds. --time-format names another unit."
    )
    return np.asarray(np.rint(numbers * SECOND), np.int64)
