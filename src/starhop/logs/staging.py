"""Copies the chosen columns of every source into one DuckDB table, and from there into arrays."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from starhop.arrays import Ints
from starhop.errors import LogError
from starhop.logs.columns import Roles, carried_columns, choose_columns, column_names, context_columns
from starhop.logs.contexts import context_codes
from starhop.logs.database import Database, blaming, open_database
from starhop.logs.empty_columns import empty_roles
from starhop.logs.exports.export import Export
from starhop.logs.exports.known import open_clicks
from starhop.logs.findings import Findings
from starhop.logs.formats.query import run_query
from starhop.logs.formats.table import (
    BROKEN,
    Expected,
    SourceTable,
    excerpt,
    lost_digits,
    refusal,
    too_many,
    unreadable_note,
)
from starhop.logs.lookalikes import other_item_note, unused_notes
from starhop.logs.options import Options
from starhop.logs.rows import NO_TIME, UNPARSED, Labels, Rows
from starhop.logs.sources import expand, open_source
from starhop.logs.spellings import is_nothing, read_spellings
from starhop.logs.times import check_format, spelling_of, time_of, with_times
from starhop.support import spill
from starhop.support.progress import Progress

_NEGATIVE = "^ *[-\u2212\u2013(].*[1-9]|[1-9][0-9., ]*- *$"  # Accounts also write (1) and 1-.
_BAD_TIME = "Its time{} cannot be read: see --time and --time-format."
_LABELS = ("item", "session", "user", "event")


@dataclass(frozen=True)
class _Part:
    table: SourceTable
    export: Export | None
    context: list[str]
    roles: Roles
    rows: int = 0


def read_rows(
    sources: Sequence[Any],
    options: Options,
    findings: Findings,
    progress: Progress,
    threads: int | None = None,
) -> Rows:
    """Every row of the sources, in their order."""
    with blaming("the log"), open_database(threads) as database:
        check_format(database, options.time_format)
        found = expand(sources, findings.notes)
        expected = Expected(options.encoding, options.named_columns)
        with progress.task("Reading", len(found) + 1) as advance:
            tables = (table for one in found for table in open_source(database, one, expected))
            if options.query and (opened := list(tables)):
                tables = (table for table in [run_query(database, opened, options.query, findings)])
            parts: list[_Part] = []
            for table in tables:
                parts.append(_stage(database, _open(database, table, options, findings), options, parts))
                advance(1)
            if not parts:
                raise LogError(f"There are no clicks in {found[0]}: the file is empty.")
            parts = _without_empty_columns(database, parts, options, findings)
            _record(database, parts, options, findings)
            rows = _fetch(database, parts, options, findings)
            advance(1)
        return rows


def _open(database: Database, table: SourceTable, options: Options, findings: Findings) -> _Part:
    with blaming(table.name):
        table, export = open_clicks(database, table, options)
        roles = choose_columns(database, table, options, ())
        return _Part(table, export, context_columns(table, options, findings), roles)


def _stage(database: Database, part: _Part, options: Options, earlier: list[_Part]) -> _Part:
    for first in earlier[:1]:
        _check_alike(first, part.table, part.roles)
    with blaming(part.table.name):
        action = "INSERT INTO staged" if earlier else "CREATE OR REPLACE TABLE staged AS"
        [(rows,)] = database.run(f"{action} {_selection(part, options)}")
    return replace(part, rows=rows)


def _without_empty_columns(
    database: Database, parts: list[_Part], options: Options, findings: Findings
) -> list[_Part]:
    """A column with no values in any file has no role. It is rare, so it is looked for only once staged."""
    empty: set[str] = set()
    while not options.first_edition and any(part.rows for part in parts):
        found = {role: one for role, one in parts[0].roles.items() if role not in options.named_columns}
        if not (roles := empty_roles(database, found, findings.notes, is_export=parts[0].export is not None)):
            break
        empty |= {part.roles[role].name for part in parts for role in roles}
        chosen = [replace(part, roles=choose_columns(database, part.table, options, empty)) for part in parts]
        if all(new.roles.items() <= old.roles.items() for new, old in zip(chosen, parts, strict=True)):
            return chosen
        parts = []
        for part in chosen:
            parts.append(_stage(database, part, options, parts))
    return parts


def _record(database: Database, parts: list[_Part], options: Options, findings: Findings) -> None:
    """The first file speaks for all."""
    table, export, roles = parts[0].table, parts[0].export, parts[0].roles
    findings.export, findings.reading.export = export, export.name if export else None
    findings.reading.columns = column_names(table, roles, options)
    findings.reading.separator = table.separator
    findings.notes += table.notes
    if "time" not in roles and "time" not in options.columns and not options.like.key:
        findings.notes.append(
            "The log has no time, so the file's order stands in for it. --time names a column."
        )
    findings.notes += unused_notes(database, table, roles, options, is_export=export is not None)
    if "item" not in options.named_columns:
        findings.notes += other_item_note(database, table, roles["item"])


def _check_alike(first: _Part, table: SourceTable, roles: Roles) -> None:
    for role in sorted((first.roles.keys() ^ roles.keys()) - {"date", "quantity"}):
        has, lacks = (table, first.table) if role in roles else (first.table, table)
        raise LogError(
            f"{has.name} has a column for the {role}, and {lacks.name} has none. "
            f"Leave a file out, or give --{role} none."
        )


def _selection(part: _Part, options: Options) -> str:
    table, roles, context = part.table, part.roles, part.context
    needed = [roles[role].sql for role in ("item", "session", "time") if role in roles]
    cut_short = [f"{column} IS NULL" for column in needed if table.null_is_missing]
    compared = [roles.get(role) for role in ("item", "session", "time")]
    others = [one.sql for one in sorted(table.columns, key=lambda one: one.name) if one not in compared]
    declared = [one.text for one in map(table.find, part.export.identity if part.export else ()) if one]
    if identity := declared or table.identity:
        others = [*identity, *(roles[role].text for role in ("event", "user") if role in roles)]
    quantity = roles["quantity"].text if "quantity" in roles else "''"
    values = [
        f"coalesce(regexp_matches({quantity}, '{_NEGATIVE}'), false) AS negative",
        f"({' OR '.join(['broken', *cut_short])}) AS broken",
        f"(hash({', '.join(others) or 0}) >> 32)::UINTEGER AS digest",
        *(f"coalesce({roles[role].id_text}, '') AS {role}_name" for role in _LABELS if role in roles),
        *(f"coalesce({text}, '') AS context{at}_name" for at, text in enumerate(context)),
        *(
            f"coalesce({text}, '') AS carried{at}_name"
            for at, text in enumerate(carried_columns(table, options))
        ),
    ]
    source = table.sql
    if "order" in roles:
        values.append(f"{_order(roles['order'].text)} AS place")
    if "time" in roles:
        time_format = options.time_format or options.like.time_format
        time = time_of(roles["time"], time_format, inherited=options.time_format is None)
        source = with_times(source, spelling_of(roles["time"], roles.get("date")), time)
        values.append(f"coalesce(micros, if(spelling <> '', {UNPARSED}, {NO_TIME})) AS time")
        values.append("CASE WHEN micros IS NULL AND spelling <> '' THEN spelling END AS unparsed")
    return f"SELECT {', '.join(values)} FROM ({source})"


def _order(text: str) -> str:
    """A number or a time. Infinite where it is empty, and NaN where it is anything else."""
    blank = is_nothing(f"coalesce(trim({text}), '')")
    return f"""coalesce(
        try_cast({text} AS DOUBLE), epoch_us(try_cast({text} AS TIMESTAMPTZ)),
        if({blank}, 'inf', 'nan')::DOUBLE
    )"""


def _fetch(database: Database, parts: list[_Part], options: Options, findings: Findings) -> Rows:
    roles = parts[0].roles
    total = sum(part.rows for part in parts)
    broken, negative, digest = (
        database.column("staged", name, total) for name in ("broken", "negative", "digest")
    )
    numbered = {role: _number(database, role, total) for role in _LABELS if role in roles}
    with database.making_room() if spill.is_large(total) else nullcontext():
        columns: dict[str, Any] = {role: _labels(database, role, *numbered[role]) for role in numbered}
    if not options.first_edition:
        columns = {role: labels.unmarked() for role, labels in columns.items()}
    if not columns.keys() & {"session", "user"}:
        columns["user"] = Labels(spill.stored(np.zeros(total, np.int32)), ["visitor"])
    if context := [f"context{at}" for at in range(len(findings.reading.context or ()))]:
        columns["context"] = context_codes(
            [_labels(database, one, *_number(database, one, total)) for one in context]
        )
    carried = (f"carried{at}" for at in range(len(options.carry)))
    columns["carried"] = tuple(_labels(database, one, *_number(database, one, total)) for one in carried)
    faults = {BROKEN: broken}
    for role in ("item", "session" if "session" in columns else "user"):
        faults[lost_digits(role)] = columns[role].rounded()
    if "time" in roles:
        columns["time"] = database.column("staged", "time", total)
        read_spellings(database, columns["time"], options, findings)
        faults[_BAD_TIME] = columns["time"] == UNPARSED
    if "order" in roles:
        columns["order"] = database.column("staged", "place", total)
        faults["Its order is neither a number nor a time: see --order."] = np.isnan(columns["order"])
    unreadable = reduce(np.logical_or, faults.values())
    if count := int(np.count_nonzero(unreadable)):
        first = int(unreadable.argmax())
        cause = next(cause for cause, rows in faults.items() if rows[first])
        if cause == _BAD_TIME:
            [(value,)] = database.run(f"SELECT unparsed FROM staged WHERE rowid = {first}")
            cause = cause.format(f", {excerpt(value, 60)},")
        if too_many(count, len(unreadable)):
            raise refusal(count, len(unreadable), *_find(database, parts, first), cause)
        findings.notes.append(unreadable_note(count, *_find(database, parts, first), cause))
    return Rows(unreadable=unreadable, negative=negative, digest=digest, **columns)


def _number(database: Database, role: str, rows: int) -> tuple[Ints, int]:
    """Put a role's distinct names in a table. Returns each row's place in it, and its length."""
    # In order of first appearance, so that later steps walk through memory and do not jump about in it.
    [(count,)] = database.run(
        f"CREATE TABLE {role}_names AS SELECT {role}_name AS name FROM staged GROUP BY 1 ORDER BY min(rowid)"
    )
    pairs = f"""SELECT staged.rowid::INT AS row, names.rowid::INT AS code
        FROM staged JOIN {role}_names AS names ON {role}_name = name"""
    codes = spill.empty(rows, np.int32)
    for places, found in database.result_pieces(pairs, rows):
        codes[places] = found
    return codes, count


def _labels(database: Database, role: str, codes: Ints, count: int) -> Labels:
    names: list[str] = []
    for [some] in database.pieces(f"{role}_names", "name", count):
        names += some.tolist()
    database.run(f"DROP TABLE {role}_names")
    return Labels(codes, names).tidied()


def _find(database: Database, parts: list[_Part], row: int) -> tuple[SourceTable, int]:
    """The source and the record that a staged row came from."""
    ends = np.cumsum([part.rows for part in parts])
    at = int(np.searchsorted(ends, row, side="right"))
    table, offset = parts[at].table, row - ends[at] + parts[at].rows
    [(record,)] = database.run(f"SELECT record FROM ({table.sql}) LIMIT 1 OFFSET {offset}")
    return table, record
