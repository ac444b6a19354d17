"""Opens rows that hold a list of clicks, as OTTO's `events` and Google Analytics' `items` do."""

from dataclasses import replace

from starhop.errors import LogError
from starhop.logs.database import Database, literal
from starhop.logs.formats.json_lines import object_columns
from starhop.logs.formats.table import NESTED, Column, Table, listing
from starhop.logs.names import ANALYTICS_SESSION, candidates, plain_name
from starhop.logs.options import Options

_PARAMETERS = literal('[{"key": "VARCHAR", "value": {"int_value": "VARCHAR", "string_value": "VARCHAR"}}]')


def flatten(database: Database, table: Table, options: Options) -> Table:
    """One row for each entry of the list that holds the items, if no plain column does."""
    table = _with_analytics_session(table)
    if _holds_item(table.columns, options):
        return table
    found = {}
    for column in table.columns:
        if column.type == NESTED:
            entries = f"(SELECT unnest({_entries(column)}) AS entry FROM ({table.sql}))"
            inner, values = object_columns(database, table.name, entries, "entry", "entry_fields")
            if _holds_item(inner, options):
                found[column] = inner, values
    if len(found) > 1:
        lists = listing([column.name for column in found])
        raise LogError(f"{table.name} has items in several lists: {lists}. Choose one with --query.")
    if not found:
        return _without_items(table)
    [(column, (inner, values))] = found.items()
    return _unnest(table, column, inner, values)


def _holds_item(columns: list[Column], options: Options) -> bool:
    names = [column.name for column in columns if column.type != NESTED]
    named = options.named_columns.get("item")
    if named and plain_name(named) in map(plain_name, names):
        return True
    return "item" not in options.columns and bool(candidates("item", names))


def _entries(column: Column) -> str:
    return f"json_extract(try_cast({column.sql} AS JSON), '$[*]')"


def _unnest(table: Table, outer: Column, inner: list[Column], values: str) -> Table:
    """A row with an empty list stays as one row, to be counted among those with no item."""
    sql = f"""
        SELECT *, {values} AS entry_fields FROM (
            SELECT *, unnest({_entries(outer)}) AS entry, unnest([0]) AS at_least_one FROM ({table.sql})
        )"""
    hidden = {outer.name, *(column.name for column in inner)}
    return replace(table, sql=sql, columns=[one for one in table.columns if one.name not in hidden] + inner)


def _without_items(table: Table) -> Table:
    """A day of Analytics events in which no item was seen is still a part of the log."""
    if not {"event_params", "items"} <= {column.name for column in table.columns}:
        return table
    return replace(table, columns=[*table.columns, Column("item_id", "NULL")])


def _with_analytics_session(table: Table) -> Table:
    columns = {column.name: column for column in table.columns}
    nested = "event_params" in columns and columns["event_params"].type == NESTED
    if not nested or candidates("session", [*columns]):
        return table
    parameters = f"from_json({columns['event_params'].sql}, {_PARAMETERS})"
    session = f"""[
        coalesce(one.value.int_value, one.value.string_value)
        FOR one IN {parameters} IF one.key = '{ANALYTICS_SESSION}'
    ][1]"""
    return replace(
        table,
        sql=f"SELECT *, {session} AS analytics_session FROM ({table.sql})",
        columns=[*table.columns, Column(ANALYTICS_SESSION, "analytics_session")],
    )
