"""Sources whose columns have types: Parquet files, and pandas, Polars and Arrow tables."""

import sys
from pathlib import Path
from typing import Any

from starhop.errors import LogError
from starhop.logs.database import Database, path_literal
from starhop.logs.formats.table import NESTED, Column, SourceTable, check_width

_NESTED_TYPES = {"list", "array", "struct", "map", "union", "variant"}


def open_parquet(database: Database, name: str, path: Path) -> SourceTable:
    return open_relation(database, name, f"read_parquet({path_literal(path)}, hive_partitioning = false)")


def open_frame(database: Database, name: str, frame: Any) -> SourceTable:
    relation = database.new_name()
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(frame, pandas.DataFrame):
        # From a sample, DuckDB would take a column of numbers with a late word for a column of numbers.
        database.run(f"SET pandas_analyze_sample = {len(frame) + 1}")
        levels = [level for level in frame.index.names if level is not None and level not in frame.columns]
        database.connection.register(relation, frame.reset_index(levels) if levels else frame)
    elif hasattr(frame, "__arrow_c_stream__"):
        database.connection.register("stream", _ArrowStream(frame))
        database.run(f"CREATE TABLE {relation} AS FROM stream")  # Some streams can be read only once.
    else:
        raise LogError(
            f"Cannot read rows from a {type(frame).__name__}. Give a path, or a pandas, Polars or Arrow "
            "table. A lazy table must be collected first."
        )
    return open_relation(database, name, relation)


def open_relation(database: Database, name: str, relation: str) -> SourceTable:
    """Nested columns become JSON, so that they are opened in one way whatever held them."""
    described = database.connection.sql(f"FROM {relation}")
    check_width(name, len(described.columns))
    columns, values = [], []
    for number, (title, kind) in enumerate(zip(described.columns, described.types, strict=True), 1):
        nested = kind.id in _NESTED_TYPES
        columns.append(Column(title, f"c{number}", NESTED if nested else str(kind)))
        values.append(f"to_json(#{number}) AS c{number}" if nested else f"#{number} AS c{number}")
    sql = f"SELECT {', '.join(values)}, row_number() OVER () AS record, false AS broken FROM {relation}"
    return SourceTable(name, sql, columns)


class _ArrowStream:
    """Shows DuckDB the C interface alone. Shown a Polars table, it would import PyArrow."""

    def __init__(self, table: Any) -> None:
        self._table = table

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        return self._table.__arrow_c_stream__(requested_schema)
