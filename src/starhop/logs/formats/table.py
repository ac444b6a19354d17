"""What every kind of source has in common."""

from collections.abc import Callable
from dataclasses import dataclass

from starhop.errors import LogError

MAX_COLUMNS = 2_000
MAX_UNREADABLE_PERCENT = 1
TEXT = "VARCHAR"
NESTED = "JSON"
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


@dataclass(frozen=True)
class Table:
    name: str
    sql: str
    """A query for the columns, `record` (a number from 1) and `broken` (the row could not be parsed)."""
    columns: list[Column]
    locate: Callable[[int], str] = "row {}".format
    """Where a record is, in words for a message."""
    null_is_missing: bool = False
    """Whether NULL stands for a row that ended early, and not for an empty value."""


def check_width(name: str, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise LogError(f"{name} has {columns:,} columns or keys, and the limit is {MAX_COLUMNS:,}.")


def too_many(unreadable: int, rows: int) -> bool:
    return 100 * unreadable > MAX_UNREADABLE_PERCENT * rows


def refusal(unreadable: int, rows: int, table: Table, record: int, cause: str) -> LogError:
    return LogError(
        f"{unreadable:,} of {rows:,} rows cannot be read, which is over {MAX_UNREADABLE_PERCENT}%. "
        f"The first is in {table.name}, {table.locate(record)}.\n{cause}"
    )


def excerpt(text: str, limit: int = 120) -> str:
    """Users' text, short enough for a message."""
    return text if len(text) <= limit else text[:limit] + "..."


def listing(names: list[str], limit: int = 30) -> str:
    rest = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(excerpt(name, 60) for name in names[:limit]) + rest
