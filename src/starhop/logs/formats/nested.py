"""Opens rows that hold a list of clicks, as OTTO's `events` and Google Analytics' `items` do."""

from dataclasses import replace

from starhop.errors import LogError
from starhop.logs.database import Database, literal
from starhop.logs.formats.json_lines import object_columns
from starhop.logs.formats.table import NESTED, Column, SourceTable, listing
from starhop.logs.names import ANALYTICS_SESSION, candidates, plain_name
from starhop.logs.options import Options

_PARAMETERS = literal('[{"key": "VARCHAR", "value": {"int_value": "VARCHAR", "string_value": "VARCHAR"}}]')


def flatten(database: Database, table: SourceTable, options: Options) -> SourceTable:
    """One row for each entry of the list that holds the items, if no plain column does."""
    table = _with_analytics_session(table)
    if _holds_item([column.name for column in table.columns if column.type != NESTED], options):
        return table
    found = [column for column, keys in _keys_in_lists(database, table) if _holds_item(keys, options)]
    if len(found) > 1:
        lists = listing([column.name for column in found])
        raise LogError(f"{table.name} has items in several lists: {lists}. Choose one with --query.")
    return _unnest(database, table, found[0]) if found else _without_items(table)


def _holds_item(names: list[str], options: Options) -> bool:
    named = options.named_columns.get("item")
    if named and plain_name(named) in map(plain_name, names):
        return True
    return "item" not in options.columns and bool(candidates("item", names))


def _keys_in_lists(database: Database, table: SourceTable) -> list[tuple[Column, list[str]]]:
    """For each column that holds lists of objects, the keys of those objects."""
    nested = [column for column in table.columns if column.type == NESTED]
    if not nested:
        return []
    found = database.run(f"""
        SELECT place, list(DISTINCT key) FROM (
            SELECT place, unnest(flatten(json_keys(try_cast(value AS JSON), '$[*]'))) AS key FROM (
                SELECT unnest(range({len(nested)})) AS place,
                    unnest([{", ".join(column.text for column in nested)}]) AS value
                FROM ({table.sql})
            ) WHERE starts_with(value, '[')
        ) GROUP BY place ORDER BY place""")
    return [(nested[place], keys) for place, keys in found]


def _unnest(database: Database, table: SourceTable, outer: Column) -> SourceTable:
    """A row with an empty list stays as one row, to be counted among those with no item."""
    entries = f"""(
        SELECT *, unnest(json_extract(try_cast({outer.sql} AS JSON), '$[*]')) AS entry, unnest([0]) AS padding
        FROM ({table.sql})
    )"""
    inner, values = object_columns(database, table.name, entries, "entry", "entry_fields")
    sql = f"SELECT *, {values} AS entry_fields FROM {entries}"
    hidden = {outer.name, *(column.name for column in inner)}
    return replace(table, sql=sql, columns=[one for one in table.columns if one.name not in hidden] + inner)


def _without_items(table: SourceTable) -> SourceTable:
    """A day of Analytics events in which no item was seen is still a part of the log."""
    if not {"event_params", "items"} <= {column.name for column in table.columns}:
        return table
    return replace(table, columns=[*table.columns, Column("item_id", "NULL")])


def _with_analytics_session(table: SourceTable) -> SourceTable:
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
