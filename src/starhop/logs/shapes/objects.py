"""Opens objects such as `properties`, and lists of them such as OTTO's `events`."""

import re
from dataclasses import replace

from starhop.errors import LogError
from starhop.logs.affixes import names_an_id
from starhop.logs.database import Database, literal
from starhop.logs.formats.json_lines import key_columns, object_keys
from starhop.logs.formats.table import NESTED, TEXT, Column, SourceTable, listing
from starhop.logs.names import ROLES, candidates, leaf, list_role, plain_name
from starhop.logs.options import Options
from starhop.logs.sample import first_values, mostly

_STARTS_OBJECT = re.compile(r"""(\[\s*)?\{\s*(["']).*?\2\s*:""")
_PYTHON_TOKEN = literal(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|\w+|[^'"\w]+|.""")


def holds_item(names: list[str], options: Options) -> bool:
    named = options.named_columns.get("item")
    if named and plain_name(named) in map(plain_name, names):
        return True
    return "item" not in options.columns and bool(candidates("item", names))


def with_json_text(database: Database, table: SourceTable) -> SourceTable:
    """Text columns that hold objects become nested ones. A row whose object is damaged is broken."""
    values = first_values(database, table, [column for column in table.columns if column.type == TEXT])
    found = {
        column: _from_python(column.sql) if any("{'" in text[:9] for text in texts) else column.sql
        for column, texts in values.items()
        if mostly([_STARTS_OBJECT.match(text) for text in texts if len(text) > 2])
    }
    if not found:
        return table
    aliases = {column: database.new_name() for column in found}
    parsed = ", ".join(f"{found[column]} AS {alias}" for column, alias in aliases.items())
    damaged = (
        f"coalesce({one}[1] IN ('[', '{{') AND NOT json_valid({one}), false)" for one in aliases.values()
    )
    return replace(
        table,
        sql=f"""SELECT * REPLACE (broken OR {" OR ".join(damaged)} AS broken)
            FROM (SELECT *, {parsed} FROM ({table.sql}))""",
        columns=[Column(one.name, aliases[one], NESTED) if one in found else one for one in table.columns],
    )


def _from_python(text: str) -> str:
    """As JSON, the dictionaries that a data frame prints into a CSV file."""
    return f"""array_to_string([
        CASE WHEN token[1] = '''' THEN '"' || replace(replace(token[2:-2], '\\''', ''''), '"', '\\"') || '"'
            WHEN token IN ('None', 'nan') THEN 'null' WHEN token IN ('True', 'False') THEN lower(token)
            ELSE token END
        FOR token IN regexp_extract_all({text}, {_PYTHON_TOKEN})
    ], '')"""


def open_objects(database: Database, table: SourceTable, options: Options) -> SourceTable:
    """A column such as `properties.sku` for each key that could have a role, of maybe hundreds."""
    asked = {plain_name(leaf(name)) for name in [*options.named_columns.values(), *options.context_names]}
    for outer in [column for column in table.columns if column.type == NESTED]:
        objects, alias = f"try_cast({outer.sql} AS JSON)", database.new_name()
        keys = object_keys(database, f"({table.sql})", objects)
        keys = {
            key: nested
            for key, nested in keys.items()
            if plain_name(key) in asked or _could_have_role(key) or _could_have_role(f"{outer.name}.{key}")
        }
        if keys:
            inner, values = key_columns(table.name, keys, objects, alias)
            table = replace(
                table,
                sql=f"SELECT *, {values} AS {alias} FROM ({table.sql})",
                columns=[*table.columns, *(replace(one, name=f"{outer.name}.{one.name}") for one in inner)],
            )
    return table


def open_list_of_objects(database: Database, table: SourceTable, options: Options) -> SourceTable | None:
    """One row for each entry of the list that holds the items, if there is one."""
    lists = _keys_in_lists(database, table)
    found = [column for column, keys in lists if holds_item(keys, options)]
    if len(found) > 1:
        names = listing([column.name for column in found])
        raise LogError(f"{table.name} has items in several lists: {names}. Choose one with --query.")
    return _unnest(database, table, found[0]) if found else None


def _could_have_role(key: str) -> bool:
    is_id = any(names_an_id(role, key) for role in ("item", "session", "user"))
    is_usual = any(candidates(role, [key]) for role in ROLES)
    return is_id or is_usual or bool(list_role(key)) or plain_name(key) in ("distinctid", "insertid")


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
    """A row with no entry stays as one row, with any item that it has beside the list."""
    entries = f"""(
        SELECT *, unnest(json_extract(try_cast({outer.sql} AS JSON), '$[*]')) AS entry, unnest([0]) AS padding
        FROM ({table.sql})
    )"""
    inner, values = key_columns(table.name, object_keys(database, entries, "entry"), "entry", "entry_fields")
    beside = outer.name.removesuffix(leaf(outer.name))
    replaced = {beside + column.name: column for column in inner}
    kept = []
    for column in table.columns:
        if own := replaced.get(column.name):
            either = f"if(entry IS NULL, {column.id_text}, {own.sql})"
            inner[inner.index(own)] = replace(own, sql=either)
        elif column != outer:
            kept.append(column)
    sql = f"SELECT *, {values} AS entry_fields FROM {entries}"
    return replace(table, sql=sql, columns=kept + inner, null_is_missing=False)
