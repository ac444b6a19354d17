"""Finds the delimiter and the header of delimited text. DuckDB's sniffer is never asked."""

import csv
from collections import Counter
from dataclasses import dataclass, field
from statistics import median_low

from starhop.logs.formats.table import MAX_COLUMNS, Expected
from starhop.logs.names import count_roles, plain_name

HEADER_LINES = 100
DOUBLE_COLON = "::"
ONE_COLON = "\x01"
"""Stands in for `DOUBLE_COLON`, as `csv` takes delimiters of one character."""
_DELIMITERS = [DOUBLE_COLON, *",\t;|"]


@dataclass(frozen=True)
class Layout:
    delimiter: str
    skip: int
    """The lines above the first row, the header among them."""
    names: list[str]
    has_header: bool
    roles: int = 0
    """How many the header names."""
    rows: list[list[str]] = field(default_factory=list)
    """The cells of the first lines below a header that names roles."""


def find_layout(lines: list[str], expected: Expected) -> Layout:
    """The header is the line that names the most roles."""
    named = expected.named
    delimiters = [one for one in _DELIMITERS if any(one in line for line in lines)] or [
        expected.last_delimiter
    ]
    splits = {one: [split_line(line, one) for line in lines] for one in delimiters}
    names = {role: plain_name(name) for role, name in named.items() if not name.isdecimal()}
    roles, delimiter, at = max(
        (
            (count_roles(cells[:MAX_COLUMNS], names, expected.usual), one, at)
            for one in splits
            for at, cells in enumerate(splits[one])
        ),
        key=lambda found: (found[0], -found[2]),
    )
    if roles >= expected.fewest_roles:
        names_found, *rows = splits[delimiter][at:]
        return Layout(delimiter, at + 1, names_found, has_header=True, roles=roles, rows=rows)

    delimiter = max(splits, key=lambda one: _usual_width(splits[one])[::-1])
    width, _ = _usual_width(splits[delimiter])
    filled = {at: sum(map(bool, cells)) for at, cells in enumerate(splits[delimiter]) if len(cells) >= width}
    usual = median_low([count for count in filled.values() if count] or [0])
    at = next(at for at, count in filled.items() if count >= usual)  # A spreadsheet pads its title rows.
    first = splits[delimiter][at]
    if _is_header(first, splits[delimiter][at + 1 :], named):
        return Layout(delimiter, at + 1, first, has_header=True)
    return Layout(delimiter, 0, [str(number + 1) for number in range(width)], has_header=False)


def split_line(line: str, delimiter: str) -> list[str]:
    if delimiter == DOUBLE_COLON:
        line, delimiter = line.replace(DOUBLE_COLON, ONE_COLON), ONE_COLON
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:  # A field over that module's limit of length.
        cells = line.split(delimiter)
    return [cell.strip() for cell in cells]


def _usual_width(rows: list[list[str]]) -> tuple[int, int]:
    """The commonest number of fields, and how many rows have it."""
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    return widths.most_common(1)[0] if widths else (1, 0)


def _is_header(first: list[str], rest: list[list[str]], named: dict[str, str]) -> bool:
    """Whether a line with no usual names is a header all the same."""

    def has_digit(cell: str) -> bool:
        return any(map(str.isdecimal, cell))

    if not any(name.isdecimal() for name in named.values()):
        return not any(cell[:1].isdecimal() for cell in first)
    return not any(map(has_digit, first)) and all(any(map(has_digit, cells)) for cells in rest if cells)
