"""What is declared of a known export."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from starhop.logs.database import Database
from starhop.logs.formats.table import Column, SourceTable


@dataclass(frozen=True)
class Export:
    name: str
    marks: tuple[str, ...]
    """A header that has all the names in one of these is the export's."""
    columns: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For each role, its columns, best first. The usual names apply where the file has none of them."""
    prepare: Callable[[Database, SourceTable], SourceTable] | None = None
    """Works out the columns that the file does not have as they are needed."""
    identity: tuple[str, ...] = ()
    """Columns that tell a second click from a second copy of one, where the others may differ in a copy."""
    unique_sessions: bool = False
    """Whether a session id is never shared, even if its user changes, as at a login."""
    one_view: tuple[str, str] | None = None
    """Two event types that are one view where they follow each other on an item."""
    all_or_nothing: bool = False
    """Whether an option for the item, the session or the user sets the whole declaration aside."""


def text_of(table: SourceTable, name: str) -> str:
    """SQL for a column's text, which is NULL where it is empty or the file lacks the column."""
    column = table.find(name)
    return f"nullif(trim({column.id_text}), '')" if column else "NULL::VARCHAR"


def with_column(table: SourceTable, name: str, sql: str) -> SourceTable:
    """With a column of text, in the place of any that has this name."""
    old = table.find(name)
    new = Column(old.name if old else name, f"coalesce({sql}, '')")
    columns = [new if column == old else column for column in table.columns]
    return replace(table, columns=columns if old else [*columns, new])
