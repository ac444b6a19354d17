"""Columns with no usual name that look like a time, an event type or a list of items."""

import re
import shlex

from starhop.logs.database import Database
from starhop.logs.events import is_known_event
from starhop.logs.formats.table import NESTED, Column, SourceTable, excerpt, listing
from starhop.logs.names import is_list_name, leaf, name_set, numbered, words_of
from starhop.logs.options import Options
from starhop.logs.sample import first_values, mostly

_WORDS = {
    "time": name_set("time timestamp ts tstamp datetime date dt epoch at when"),
    "event": name_set("event action type kind behavior behaviour feedback interaction activity"),
}
_OF_SOMETHING_ELSE = name_set("""
    session visit user customer account item product article start end first last next prev previous birth
    signup registration registered release released publish published updated modified ship shipped shipping
    delivery due expiry load loaded import ingest ingestion export etl page
""")
_UNIX = r"(?:[6-9]\d{8}|[1-3]\d{9})(?:\d{3}){0,3}(?:\.\d+)?"
_EXACT_TIME = re.compile(rf"{_UNIX}$|\d{{4}}-\d\d-\d\d[T ]\d\d:\d\d")
_DATE = re.compile(
    r"(?:[a-z]{3,9},? )?(?:\d{1,4}|[a-z]{3,9})[-/. ](?:\d\d?|[a-z]{3,9}),?[-/. ]\d{2,4}\b", re.I
)
_NUMBER_TYPE = re.compile("INT|DOUBLE|FLOAT|DECIMAL|BOOLEAN")
_OPTIONS = {"time": "a time", "event": "an event type", "item": "a list of items"}


def affixed_column(
    database: Database, table: SourceTable, role: str, free: list[Column], exact: bool = False
) -> Column | None:
    """The one column whose name and values both say that it is the click's time, or its event type.

    With `exact`, as among several, a time must be Unix time or ISO 8601 with a time of day.
    """
    named = [
        column
        for column in free
        if _is_named(role, column) and (role == "event" or _OF_SOMETHING_ELSE.isdisjoint(_words(column)))
    ]
    values = first_values(database, table, named)
    found = [column for column in named if _fits(role, column, values[column])]
    if role == "time" and (exact or len(found) > 1):
        found = [column for column in found if all(map(_EXACT_TIME.match, values[column]))]
    return found[0] if len(found) == 1 else None


def unused_notes(
    database: Database, table: SourceTable, roles: dict[str, Column], options: Options, is_export: bool
) -> list[str]:
    """A role that an option or an earlier reading settles needs no note, nor one that an export declares."""
    free = [column for column in table.columns if column not in roles.values() and column.name]
    free = [one for one in free if not _NUMBER_TYPE.search(one.type) or _has_telling_name(one)]
    if free and all(column in table.head for column in free):
        values = {column: [*filter(None, table.head[column])] for column in free}
    else:
        values = first_values(database, table, free)
    notes = []
    for role, what in _OPTIONS.items():
        settled = role in options.named_columns or (is_export and role in roles)
        found = [one.name for one in free if values[one] and _looks_like(role, one, values[one], roles)]
        if found and (not settled or (role == "item" and not options.like.key)):
            names = [*dict.fromkeys(_family(name) if role == "item" else name for name in found)]
            notes.append(
                f"Not used, though it looks like {what}: {listing(names, 5)}. "
                f"--{role} {shlex.quote(excerpt(names[0], 60))} would use it."
            )
    return notes


def other_item_note(database: Database, table: SourceTable, item: Column) -> list[str]:
    """An export's second choice of item column may have a value where its first has none."""
    other = next(
        (one for one in map(table.find, table.declared.get("item", ())) if one and one != item), None
    )
    if other is None:
        return []
    lacking = f"{other.text} <> '' AND coalesce({item.text}, '') = ''"
    [(rows,)] = database.run(f"SELECT count(*) FROM ({table.sql}) WHERE {lacking}")
    remedy = f"--item {shlex.quote(other.name)} would use that column."
    return (
        [f"Rows of {table.name} with a {other.name} and no {item.name}: {rows:,}. {remedy}"] if rows else []
    )


def _looks_like(role: str, column: Column, values: list[str], roles: dict[str, Column]) -> bool:
    if role == "item":
        is_family = bool(numbered(column.name)) and is_list_name(_family(column.name) + "s")
        has_several = any(re.search(r"[,;| ]|^\[", value) for value in values)
        words = _words(column)
        is_named = any(is_list_name("_".join(words[at:])) for at in range(len(words)))
        return is_family or (is_named and has_several)
    if column.type == NESTED:
        return False
    words = _words(column)
    if role == "event" and role not in roles and _WORDS[role].issuperset(words[-2:]):
        return words != ["type"] or _fits(role, column, values)  # Its values may be codes.
    return _fits(role, column, values)


def _fits(role: str, column: Column, values: list[str]) -> bool:
    if role == "event":
        return mostly([is_known_event(value) for value in values])
    if not _is_named(role, column):  # Ids and phone numbers have ten digits too.
        return mostly(
            [
                (_DATE.match(value) and ":" in value) or re.match(r"\d{4}-\d\d-\d\d$", value)
                for value in values
            ]
        )
    return mostly([_EXACT_TIME.match(value) or _DATE.match(value) for value in values])


def _has_telling_name(column: Column) -> bool:
    return _is_named("time", column) or _is_named("event", column) or bool(numbered(column.name))


def _is_named(role: str, column: Column) -> bool:
    return not _WORDS[role].isdisjoint(_words(column))


def _words(column: Column) -> list[str]:
    return words_of(leaf(column.name))


def _family(name: str) -> str:
    return (numbered(name) or (name,))[0]
