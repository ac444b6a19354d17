"""A catalogue's rows as text, and the column of each role."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from starhop.errors import LogError, SettingsError
from starhop.logs.columns import Roles, named, only
from starhop.logs.database import Database, blaming, open_database
from starhop.logs.formats.table import (
    BROKEN,
    NESTED,
    Column,
    Expected,
    SourceTable,
    listing,
    lost_digits,
    refusal,
    too_many,
)
from starhop.logs.names import CATALOGUE_NAMES, candidates, name_set, plain_name
from starhop.logs.options import NO_COLUMN, known_encoding
from starhop.logs.rows import Labels
from starhop.logs.sources import open_source

_ENCODING_OPTION = "--items-encoding"
_TOTALS = name_set("total totals grand_total")
_RULE_MARKS = "`~-=_"


@dataclass(frozen=True)
class FeedRows:
    """The readable rows that have an id, in file order."""

    name: str
    """Of the source, for messages."""
    cells: dict[Column, list[str]]
    roles: Roles


@dataclass(frozen=True)
class Earlier:
    """What an earlier catalogue settles about a file's columns, as far as the file has them."""

    columns: Mapping[str, str] = field(default_factory=dict)
    """By role."""
    without_role: Collection[str] = ()
    encoding: str | None = None


NO_EARLIER = Earlier()


def read_feed_rows(
    source: Any,
    encoding: str | None,
    columns: Mapping[str, str],
    earlier: Earlier,
    notes: list[str],
    threads: int | None,
) -> FeedRows:
    chosen = {role: str(name) for role, name in columns.items()}
    if unknown := sorted(chosen.keys() - CATALOGUE_NAMES.keys()):
        raise SettingsError(
            f"--items-column has no role {listing(unknown)}. The roles are: {', '.join(CATALOGUE_NAMES)}."
        )
    names = {**earlier.columns, **chosen}
    expected = Expected(
        known_encoding(encoding or earlier.encoding, _ENCODING_OPTION),
        names,
        CATALOGUE_NAMES,
        fewest_roles=2 if names.get("id", "").isdecimal() else 1,
        last_delimiter="\t",
        encoding_option=_ENCODING_OPTION,
    )
    if isinstance(source, str | os.PathLike):
        source = Path(os.fsdecode(source)).expanduser()
    with blaming("the catalogue"), open_database(threads) as database:
        table = open_source(database, source, expected)
        if table is None:
            raise LogError(f"The catalogue {source} is empty.")
        return _read(database, table, chosen, earlier, notes)


def _read(
    database: Database, table: SourceTable, chosen: dict[str, str], earlier: Earlier, notes: list[str]
) -> FeedRows:
    texts = ", ".join(f"coalesce({one.id_text}, '') AS text_{at}" for at, one in enumerate(table.columns))
    records, broken, *values = database.arrays(f"SELECT record, broken, {texts} FROM ({table.sql})")
    if not len(records):
        raise LogError(f"The catalogue is empty: {table.name} has no rows of items.")
    cells = {
        column: Labels(np.arange(len(one)), one.tolist()).tidied()
        for column, one in zip(table.columns, values, strict=True)
    }
    inherited = {
        role: name
        for role, name in earlier.columns.items()
        if name.lower() == NO_COLUMN or named(table, name, by_number=True)
    }
    filled = [one for one in cells if any(cells[one].names) and one.name not in earlier.without_role]
    roles = _choose(table, inherited | chosen, filled)
    faults = {BROKEN: broken, lost_digits("item"): cells[roles["id"]].rounded()}
    if "group" in roles:
        faults[lost_digits("group")] = cells[roles["group"]].rounded()
    unreadable = np.logical_or.reduce([*faults.values()])
    if count := int(unreadable.sum()):
        first = int(unreadable.argmax())
        cause = next(cause for cause, rows in faults.items() if rows[first])
        if too_many(count, len(records)):
            raise refusal(count, len(records), table, int(records[first]), cause)
        where = table.locate(int(records[first]))
        notes.append(f"Catalogue rows left out as unreadable: {count:,}. The first is {where}. {cause}")
    nameless = cells[roles["id"]].equals("") & ~unreadable
    if nameless.any():
        notes.append(f"Catalogue rows left out for an empty {roles['id'].name}: {int(nameless.sum()):,}.")
    kept = ~(unreadable | nameless)
    if _ends_in_footer(cells, roles):
        kept[-1] = False
        notes.append("The catalogue's last row is a total or a closing line, and was left out.")
    if not kept.any():
        raise LogError(
            f"The catalogue is empty: no row of {table.name} has a value in {roles['id'].name}. "
            "Name the column of ids with --items-column id=NAME."
        )
    texts_of = {
        column: np.array(one.names, object)[one.codes[kept]].tolist() for column, one in cells.items()
    }
    return FeedRows(table.name, texts_of, roles)


def _ends_in_footer(cells: dict[Column, Labels], roles: Roles) -> bool:
    last = {role: cells[column].names[cells[column].codes[-1]] for role, column in roles.items()}
    is_rule = len(last["id"]) >= 3 and not last["id"].strip(_RULE_MARKS)
    return is_rule or (plain_name(last["id"]) in _TOTALS and last.get("title") == "")


def _choose(table: SourceTable, chosen: dict[str, str], filled: list[Column]) -> Roles:
    """The user's choice first, then the usual names among the columns that hold anything."""
    roles: Roles = {}
    for role, name in chosen.items():
        if role != "id" and name.lower() == NO_COLUMN:
            continue
        column = only(table, role, named(table, name, by_number=True), _option(role))
        if column is None:
            raise LogError(f"{_option(role, name)}: {table.name} has no such column. {_contents(table)}")
        if column.type == NESTED:
            raise LogError(f"{_option(role, name)}: that column holds lists or objects, not single values.")
        roles[role] = column
    for role in CATALOGUE_NAMES:
        free = [column for column in filled if column not in roles.values() and column.type != NESTED]
        found = [free[at] for at in candidates(role, [column.name for column in free], CATALOGUE_NAMES)]
        if role not in chosen and (column := only(table, role, found, _option(role))):
            roles[role] = column
    if "id" not in roles:
        raise LogError(
            f"Found no column of item ids in {table.name}. Name it with {_option('id')}. {_contents(table)}"
        )
    return {role: roles[role] for role in CATALOGUE_NAMES if role in roles}


def _option(role: str, name: str = "NAME") -> str:
    return f"--items-column {role}={name}"


def _contents(table: SourceTable) -> str:
    if table.is_headless:
        return (
            f"It has no header, so give numbers from 1 to {len(table.columns)}, as in {_option('id', '1')}."
        )
    return f"Its columns are: {listing([column.name for column in table.columns])}."
