"""Rows that each hold a session: a list of items, or a history beside its target."""

import re
from dataclasses import replace
from pathlib import PurePath

from starhop.logs.affixes import names_a_list, names_an_id
from starhop.logs.columns import named
from starhop.logs.database import Database, literal
from starhop.logs.formats.table import NESTED, TEXT, WHOLE_LINE, Column, SourceTable
from starhop.logs.names import (
    HISTORY_NAMES,
    TARGET_NAMES,
    candidates,
    is_order_name,
    leaf,
    plain_name,
    words_of,
)
from starhop.logs.options import FILE_ORDER, Options
from starhop.logs.sample import SAMPLE_ROWS, first_values, mostly
from starhop.logs.shapes.cells import are_bracketed, list_sql, one_row_an_entry, separator_of

ROW = "row of the file"
_LIST_MARK = re.compile(r"[\[({,;|> ]")
_ONE_ROW_SHARE = 0.95
_AND = " + "
"""Joins the names of a history and its target."""


def open_sessions(database: Database, table: SourceTable, options: Options) -> SourceTable:
    """One row for each click, if the items are in lists."""
    items, target = _item_columns(table, options)
    if items is None or items.type not in (TEXT, NESTED):
        return table
    head = "".join(table.head.get(items, ()))
    if head and not (target or names_a_list(items.name) or options.like.separator or _LIST_MARK.search(head)):
        return table
    values = first_values(database, table, [items])[items]
    separator = None
    if items.type == NESTED or are_bracketed(values):
        if any(value.lstrip("[ ").startswith("{") and ":" in value for value in values):
            return table
    elif not (separator := _separator(database, table, items, values, target, options)):
        return table
    if target and not _is_history(database, table, items, values, target, options):
        return table
    beside = _lists_beside(database, table, items, separator, options)
    lists = {items: list_sql(items, values, separator)}
    lists |= {column: list_sql(column, texts, separator) for column, texts in beside.values()}
    declared = {role: (column.name,) for role, (column, _) in beside.items()}
    if target:
        targets = {column: _usual(table, role, options) for role, (column, _) in beside.items()}
        table, lists = _with_targets(table, lists, targets | {items: target}, options)
    name = items.name + _AND + target.name if target else items.name
    declared["item"] = (name,)
    session, note = _usual(table, "session", options), f"The items were read from the lists in {name}."
    if not (session and is_order_name(session.name)):  # A basket's order is an accident, even in a list.
        declared["order"] = (FILE_ORDER,)
    is_events = _usual(table, "event", options) and "event" not in beside
    if not (
        session or "user" in options.columns or (_usual(table, "user", options) and (target or is_events))
    ):
        table, declared["session"] = _with_row_ids(table, items), (ROW,)
        note = f"Each row of {table.name} was read as one session, with its items in {name}."
    table = one_row_an_entry(table, lists, items)
    columns = [replace(one, name=name) if one.name == items.name else one for one in table.columns]
    return replace(
        table,
        columns=columns,
        declared={**table.declared, **declared},
        notes=(*table.notes, note),
        separator=separator,
    )


def _item_columns(table: SourceTable, options: Options) -> tuple[Column | None, Column | None]:
    """The column that may hold lists of items, and the column of the click that follows each."""
    if name := options.named_columns.get("item"):
        for parts in [name], name.split(_AND, 1):
            found = [named(table, part, by_number="item" in options.columns) for part in parts]
            if all(len(one) == 1 for one in found):
                return found[0][0], found[1][0] if len(found) > 1 else None
        if "item" in options.columns:
            return None, None
    item = _usual(table, "item", options)
    lists = [one for one in table.columns if names_a_list(one.name) or one.name == WHOLE_LINE]
    target = next((one for one in table.columns if plain_name(one.name) in TARGET_NAMES), None)
    if item and plain_name(item.name) in HISTORY_NAMES:
        item = next((table.columns[at] for at in candidates("item", table.names)), item)
    if item and item.type != NESTED:
        history = next((one for one in lists if plain_name(one.name) in HISTORY_NAMES), None)
        return (history, item) if history else (item, None)
    lists = [one for one in lists if one.type == NESTED or not candidates("order", [one.name])] or lists
    return item or (lists[0] if len(lists) == 1 else None), target


def _usual(table: SourceTable, role: str, options: Options) -> Column | None:
    """The first column that may get a role."""
    if name := options.named_columns.get(role):
        found = named(table, name, by_number=role in options.columns)
        if found or role in options.columns:
            return found[0] if found else None
    declared = [column for one in table.declared.get(role, ()) if (column := table.find(one))]
    places = candidates(role, table.names) or candidates(role, [leaf(one) for one in table.names])
    if not places and role in ("item", "session", "user"):
        places = [at for at, one in enumerate(table.names) if names_an_id(role, one)]
    usual = [table.columns[at] for at in places if role == "item" or table.columns[at].type != NESTED]
    return next(iter(declared or usual), None)


def _separator(
    database: Database,
    table: SourceTable,
    items: Column,
    values: list[str],
    target: Column | None,
    options: Options,
) -> str | None:
    """What separates the items in a cell. `Blue mug` is one item in a log with several rows for a session."""
    found = separator_of(values)
    if options.like.columns.get("item") == items.name:
        return options.like.separator
    if target or items.name.endswith(":token_seq"):
        return found or " "
    if found is None:
        return None
    visitor = _usual(table, "session", options)
    if names_a_list(items.name):
        visitor = visitor or (_usual(table, "time", options) and _usual(table, "user", options))
        return found if visitor is None or _has_one_row_each(database, table, visitor) else None
    visitor = visitor or _usual(table, "user", options)
    parts = [part.strip() for value in set(values) for part in set(value.split(found))]
    is_like_lists = mostly([found in value for value in values]) and len(set(parts)) < len(parts)
    return found if is_like_lists and visitor and _has_one_row_each(database, table, visitor) else None


def _has_one_row_each(database: Database, table: SourceTable, visitor: Column) -> bool:
    """The first rows of most logs already show that they have not."""
    once = f"SELECT count(DISTINCT {visitor.sql}) >= {_ONE_ROW_SHARE} * count(*)"
    sources = f"FROM ({table.sql}) LIMIT {20 * SAMPLE_ROWS}", table.sql
    return all(database.run(f"{once} FROM ({source})")[0][0] for source in sources)


def _is_history(
    database: Database,
    table: SourceTable,
    history: Column,
    values: list[str],
    target: Column,
    options: Options,
) -> bool:
    """A click log's `history` or `prefix` may hold something else, which no target is ever found in."""
    if "item" in options.named_columns or "item" in plain_name(history.name):
        return True
    if plain_name(target.name) in TARGET_NAMES:
        return True
    words = {word for value in values for word in re.split(r"""[][(){}'",;|\s]+""", value)}
    return not words.isdisjoint(first_values(database, table, [target])[target])


def _lists_beside(
    database: Database, table: SourceTable, items: Column, separator: str | None, options: Options
) -> dict[str, tuple[Column, list[str]]]:
    """The lists of the items' times and event types, with their first values."""
    found = {}
    for role in ("time", "event"):
        others = [] if role in options.columns else [one for one in table.columns if one != items]
        plural = [one for one in others if names_a_list(one.name, role)]
        alike = [one for one in others if candidates(role, [one.name, *words_of(one.name)[-1:]])]
        columns = [one for one in (*plural, _usual(table, role, options), *alike) if one and one != items]
        for column, texts in first_values(database, table, columns).items():
            is_separated = separator and any(separator in text for text in texts)
            is_clear = column in plural or separator != " "  # A time may have a space in it.
            if column.type == NESTED or are_bracketed(texts) or (is_separated and is_clear):
                found[role] = column, texts
                break
    return found


def _with_targets(
    table: SourceTable, lists: dict[Column, str], targets: dict[Column, Column | None], options: Options
) -> tuple[SourceTable, dict[Column, str]]:
    """Each history with its target. A row that goes on from the visitor's last adds only its target."""
    items = next(iter(lists))
    visitor = _usual(table, "session", options) or _usual(table, "user", options)
    whole = {
        column: f"{sql} || [{target.id_text}]" if (target := targets[column]) else f"{sql} || {sql}[-1:]"
        for column, sql in lists.items()
    }
    rest = [column for column in table.columns if column not in targets.values()]
    if visitor is None:
        return replace(table, columns=rest), whole
    sql = f"""
        SELECT *, coalesce(len(steps) > 1 AND (lag(steps) OVER visit)[1 - len(steps):] = steps[:-2], false)
            AS goes_on
        FROM (SELECT *, {whole[items]} AS steps FROM ({table.sql}))
        WINDOW visit AS (PARTITION BY {visitor.sql} ORDER BY len(steps), record)
        ORDER BY min(record) OVER (PARTITION BY {visitor.sql}), len(steps), record"""
    new = {column: f"({steps})[if(goes_on, -1, 1):]" for column, steps in whole.items()}
    return replace(table, sql=sql, columns=rest), new


def _with_row_ids(table: SourceTable, items: Column) -> SourceTable:
    """An id from the row's place and content, which no other row of this or of a later file shares."""
    name = literal(PurePath(table.name).name + ":")
    ids = f"{name} || record || ':' || md5(coalesce({items.text}, ''))[:8]"
    sql = f"SELECT *, {ids} AS row_id FROM ({table.sql})"
    return replace(table, sql=sql, columns=[*table.columns, Column(ROW, "row_id")])
