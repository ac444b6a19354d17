"""A catalogue's rows as text, and the column of each role."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from starhop.arrays import Ints, Mask
from starhop.catalogue.cells import Cells
from starhop.catalogue.exports.export import CatalogueExport
from starhop.catalogue.exports.known import recognise
from starhop.catalogue.names import CATALOGUE_NAMES, is_group_name
from starhop.catalogue.roles import RoleChooser
from starhop.errors import LogError, SettingsError
from starhop.logs.columns import Roles, named
from starhop.logs.database import Database, blaming, open_database
from starhop.logs.formats.table import (
    BROKEN,
    Expected,
    SourceTable,
    listing,
    lost_digits,
    refusal,
    too_many,
    unreadable_note,
)
from starhop.logs.names import name_set, plain_name
from starhop.logs.options import NO_COLUMN, known_encoding
from starhop.logs.placeholders import NULL_ITEM, point_zero_note
from starhop.logs.rows import Labels
from starhop.logs.sources import open_source

MAX_ROW_LINES = 50_000
_ENCODING_OPTION = "--items-encoding"
_TOTALS = name_set("total totals grand_total")
_RULE_MARKS = "`~-=_"


@dataclass(frozen=True)
class FeedRows:
    """The readable rows, in file order. One with no id may still speak for its group."""

    cells: Cells
    roles: Roles
    export: CatalogueExport
    chosen: Collection[str]
    """The roles that the user named a column for, which is then read as it stands."""


@dataclass(frozen=True)
class Earlier:
    """What an earlier catalogue, or a log, settles about a file's columns, as far as the file has them."""

    columns: Mapping[str, str] = field(default_factory=dict)
    """By role, as the user chose them."""
    encoding: str | None = None
    ids: Collection[str] = ()
    """Those that the catalogue should have."""
    whole: Mapping[str, str] | None = None
    """If the file is a part of a catalogue, the column of each role in the whole."""
    without_role: Collection[str] = ()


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
    names = {**earlier.columns, **(earlier.whole or {}), **chosen}
    expected = Expected(
        known_encoding(encoding or earlier.encoding, _ENCODING_OPTION),
        names,
        CATALOGUE_NAMES,
        fewest_roles=2 if names.get("id", "").isdecimal() else 1,
        last_delimiter="\t",
        encoding_option=_ENCODING_OPTION,
        row_lines=MAX_ROW_LINES,
    )
    if isinstance(source, str | os.PathLike):
        source = Path(os.fsdecode(source)).expanduser()
    with blaming("the catalogue"), open_database(threads) as database:
        tables = open_source(database, source, expected)
        if not tables:
            raise LogError(f"The catalogue {source} is empty.")
        notes += tables[0].notes
        return _read(database, tables, chosen, earlier, notes)


def _read(
    database: Database, tables: list[SourceTable], chosen: dict[str, str], earlier: Earlier, notes: list[str]
) -> FeedRows:
    table = tables[0]
    cells, broken, places = _fetch(database, tables, earlier.ids)
    export = recognise(table.names)
    extra = export.extra_rows(cells) & ~broken
    cells, broken, places = cells.take(~extra), broken[~extra], places[~extra]

    def present(columns: Mapping[str, str]) -> dict[str, str]:
        return {
            role: name
            for role, name in columns.items()
            if name.lower() == NO_COLUMN or named(table, name, by_number=True)
        }

    chooser = RoleChooser(table, cells, export, notes)
    settled = present({**earlier.columns, **(earlier.whole or {})}) | chosen
    roles = chooser.choose(settled, earlier.without_role, earlier.ids)
    chosen = present(earlier.columns) | chosen
    faults = {BROKEN: broken}
    for role, word in ("id", "item"), ("group", "group"):
        if role in roles:
            faults[lost_digits(word)] = _labels(cells.columns[roles[role]]).rounded()
    kept = ~np.logical_or.reduce([*faults.values()])
    if count := int((~kept).sum()):
        first = int(kept.argmin())
        cause = next(cause for cause, rows in faults.items() if rows[first])
        where = tables[places[first, 0]], int(places[first, 1])
        if too_many(count, len(kept)):
            raise refusal(count, len(kept), *where, cause)
        notes.append(unreadable_note(count, *where, cause))
    if _ends_in_footer(cells, roles):
        kept[-1] = False
        notes.append("The catalogue's last row is a total or a closing line, and was left out.")
    cells = cells.take(kept)
    ids = cells.columns[roles["id"]]
    ids[:] = ["" if one == NULL_ITEM else one for one in ids]
    if is_group_name(roles["id"].name) and (own := cells.find("id", "sku")):
        # A product with no variants has no group, and is known by its own id.
        ids[:] = [group or one for group, one in zip(ids, cells.columns[own], strict=True)]
    if not any(ids):
        raise LogError(
            f"The catalogue is empty: no row of {table.name} has a value in {roles['id'].name}. "
            "Name the column of ids with --items-column id=NAME."
        )
    if nameless := ids.count(""):
        notes.append(
            f"Catalogue rows left out for an empty {roles['id'].name}: {nameless:,}. "
            "--items-column id=NAME chooses another column."
        )
    notes += point_zero_note(ids, roles["id"].name)
    if earlier.whole is None:
        chooser.note_unused(roles, chosen)
    return FeedRows(cells, roles, export, chosen.keys())


def _fetch(database: Database, tables: list[SourceTable], known: Collection[str]) -> tuple[Cells, Mask, Ints]:
    """The cells of tables that have one header; which rows are broken; and each row's table and record."""
    parts = []
    for number, table in enumerate(tables):
        texts = ", ".join(f"coalesce({one.id_text}, '') AS text_{at}" for at, one in enumerate(table.columns))
        parts.append(database.arrays(f"SELECT {number} AS part, record, broken, {texts} FROM ({table.sql})"))
    numbers, records, broken, *values = (np.concatenate(column) for column in zip(*parts, strict=True))
    if not len(records):
        raise LogError(f"The catalogue is empty: {tables[0].name} has no rows of items.")
    marked = {one for one in known if one.startswith(("'", '="'))}  # An earlier model's ids may have marks.
    columns = {}
    for column, one in zip(tables[0].columns, values, strict=True):
        labels = _labels(one.tolist()).tidied()
        if not marked or marked.isdisjoint(labels.names):
            labels = labels.unmarked()
        columns[column] = np.array(labels.names, object)[labels.codes].tolist()
    return Cells(tables[0].name, columns), broken, np.stack([numbers, records], 1)


def _labels(texts: list[str]) -> Labels:
    return Labels(np.arange(len(texts)), texts)


def _ends_in_footer(cells: Cells, roles: Roles) -> bool:
    last = {role: cells.columns[column][-1] for role, column in roles.items()}
    is_rule = len(last["id"]) >= 3 and not last["id"].strip(_RULE_MARKS)
    return is_rule or (plain_name(last["id"]) in _TOTALS and last.get("title") == "")
