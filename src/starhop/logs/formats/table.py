"""What every kind of source has in common."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from starhop.errors import LogError
from starhop.logs.names import LOG_NAMES, Usual, find_name

MAX_COLUMNS = 2_000
MAX_UNREADABLE_PERCENT = 1
TEXT = "VARCHAR"
NESTED = "JSON"
WHOLE_LINE = "all"
"""The one column of a file that has a session on each line."""
BROKEN = "It is malformed: look for a missing or surplus delimiter, quote or bracket."


@dataclass(frozen=True)
class Column:
    name: str
    """As the user knows it. It never enters SQL unquoted."""
    sql: str
    type: str = TEXT

    @property
    def text(self) -> str:
        return f"CAST({self.sql} AS VARCHAR)"

    @property
    def id_text(self) -> str:
        """A table holds whole numbers as floats once one is missing. 7.0 there is the id 7."""
        if self.type.startswith("DECIMAL"):
            return rf"regexp_replace({self.text}, '\.0+$', '')"
        exact = {"DOUBLE": 2**53, "FLOAT": 2**24}.get(self.type)
        if exact is None:
            return self.text
        return f"""CASE
            WHEN isnan({self.sql}) THEN NULL
            WHEN abs({self.sql}) >= {exact} THEN printf('%e', {self.sql})
            WHEN {self.sql} = trunc({self.sql}) THEN {self.sql}::BIGINT::VARCHAR
            ELSE {self.text} END"""


@dataclass(frozen=True)
class SourceTable:
    name: str
    sql: str
    """A query for the columns, `record` (a number from 1) and `broken` (the row could not be parsed)."""
    columns: list[Column]
    locate: Callable[[int], str] = "row {}".format
    """Where a record is, in words for a message."""
    null_is_missing: bool = False
    """Whether NULL stands for a row that ended early, and not for an empty value."""
    head: Mapping[Column, tuple[str, ...]] = field(default_factory=dict)
    """Some of the first values, where they were seen anyway. They can spare a query."""
    identity: tuple[str, ...] = ()
    """SQL that tells rows apart as all the columns do, without reading a long cell again for each entry."""
    declared: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For some roles, the columns that the source's layout gives them, best first."""
    notes: tuple[str, ...] = ()
    separator: str | None = None
    """Of the items, where they were listed in one cell without brackets."""
    hint: str = ""
    """For a refusal that finds no session."""

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def find(self, name: str) -> Column | None:
        """The column that a vendor's name stands for."""
        at = find_name(name, self.names)
        return None if at is None else self.columns[at]

    @property
    def is_headless(self) -> bool:
        return all(column.name == str(number) for number, column in enumerate(self.columns, 1))


@dataclass(frozen=True)
class Expected:
    """What is known of a source before it is opened. The defaults are those of a log."""

    encoding: str | None
    named: dict[str, str]
    """The columns that the user chose, by role."""
    usual: Usual = field(default_factory=lambda: LOG_NAMES)
    fewest_roles: int = 2
    """A line that names this many roles is a header."""
    last_delimiter: str = " "
    """For text with none of the usual ones."""
    encoding_option: str = "--encoding"
    row_lines: int = 200
    """The most lines that the quoted values of one row may take."""

    @property
    def is_log(self) -> bool:
        return self.usual is LOG_NAMES


def check_width(name: str, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise LogError(f"{name} has {columns:,} columns or keys, and the limit is {MAX_COLUMNS:,}.")


def lost_digits(role: str) -> str:
    return f"Its {role} id has lost digits, as long numbers do in a spreadsheet or as floats."


def too_many(unreadable: int, rows: int) -> bool:
    return 100 * unreadable > MAX_UNREADABLE_PERCENT * rows


def refusal(unreadable: int, rows: int, table: SourceTable, record: int, cause: str) -> LogError:
    return LogError(
        f"{unreadable:,} of {rows:,} rows cannot be read, which is over {MAX_UNREADABLE_PERCENT}%. "
        f"The first is in {table.name}, {table.locate(record)}.\n{cause}"
    )


def unreadable_note(unreadable: int, table: SourceTable, record: int, cause: str) -> str:
    return (
        f"Rows left out as unreadable: {unreadable:,}. "
        f"The first is in {table.name}, {table.locate(record)}. {cause}"
    )


def excerpt(text: str, limit: int = 120) -> str:
    """Users' text, short enough for a message."""
    return text if len(text) <= limit else text[:limit] + "..."


def listing(names: list[str], limit: int = 30) -> str:
    rest = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(excerpt(name, 60) for name in names[:limit]) + rest
