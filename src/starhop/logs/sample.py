"""A look at a table's first rows, for what its header does not settle."""

from collections.abc import Sequence

from starhop.logs.database import Database
from starhop.logs.formats.table import Column, SourceTable

SAMPLE_ROWS = 1_000
_LONGEST = 10_000


def first_values(
    database: Database, table: SourceTable, columns: Sequence[Column]
) -> dict[Column, list[str]]:
    """Each column's values that are not blank, among the first rows in which any of them has one."""
    if not columns:
        return {}
    texts = ", ".join(
        f"left(trim({column.text}), {_LONGEST}) AS text_{at}" for at, column in enumerate(columns)
    )
    filled = f"concat({', '.join(f'text_{at}' for at in range(len(columns)))}) <> ''"
    rows = database.run(
        f"FROM (SELECT {texts} FROM ({table.sql}) WHERE NOT broken) WHERE {filled} LIMIT {SAMPLE_ROWS}"
    )
    return {column: [row[at] for row in rows if row[at]] for at, column in enumerate(columns)}


def mostly(flags: Sequence[object]) -> bool:
    return 2 * sum(map(bool, flags)) > len(flags)
