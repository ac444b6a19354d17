"""Copies the chosen columns of every source into one DuckDB table, and from there into arrays."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from starhop.arrays import Ints
from starhop.errors import LogError
from starhop.logs.columns import Roles, choose_columns, column_names, context_columns
from starhop.logs.contexts import context_codes
from starhop.logs.database import Database, blaming, open_database
from starhop.logs.findings import Findings
from starhop.logs.formats.nested import flatten
from starhop.logs.formats.query import run_query
from starhop.logs.formats.table import BROKEN, Expected, SourceTable, lost_digits, refusal, too_many
from starhop.logs.options import Options
from starhop.logs.rows import NO_TIME, UNPARSED, Labels, Rows
from starhop.logs.sources import expand, open_source
from starhop.logs.spellings import is_nothing, read_spellings
from starhop.logs.times import check_format, spelling_of, time_of, with_times
from starhop.support import spill
from starhop.support.progress import Progress

_NEGATIVE = "^ *[-\u2212\u2013(].*[1-9]|[1-9][0-9., ]*- *$"  # Accounts also write (1) and 1-.
_LABELS = ("item", "session", "user", "event")


@dataclass(frozen=True)
class _Part:
    table: SourceTable
    roles: Roles
    rows: int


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
            tables = (table for one in found if (table := open_source(database, one, expected)))
            if options.query and (opened := list(tables)):
                tables = (table for table in [run_query(database, opened, options.query, findings)])
            parts: list[_Part] = []
            for table in tables:
                parts.append(_stage(database, table, options, findings, parts))
                advance(1)
            if not parts:
                raise LogError(f"There are no clicks in {found[0]}: the file is empty.")
            findings.reading.columns = column_names(parts[0].roles, options)
            rows = _fetch(database, parts, options, findings)
            advance(1)
        return rows


def _stage(
    database: Database, table: SourceTable, options: Options, findings: Findings, earlier: list[_Part]
) -> _Part:
    with blaming(table.name):
        table = flatten(database, table, options)
        roles = choose_columns(table, options)
        for first in earlier[:1]:
            _check_alike(first, table, roles)
        action = "INSERT INTO staged" if earlier else "CREATE TABLE staged AS"
        context = context_columns(table, options, findings)
        [(rows,)] = database.run(f"{action} {_selection(table, roles, context, options)}")
    return _Part(table, roles, rows)


def _check_alike(first: _Part, table: SourceTable, roles: Roles) -> None:
    for role in sorted((first.roles.keys() ^ roles.keys()) - {"date", "quantity"}):
        has, lacks = (table, first.table) if role in roles else (first.table, table)
        raise LogError(
            f"{has.name} has a column for the {role}, and {lacks.name} has none. "
            f"Leave a file out, or give --{role} none."
        )


def _selection(table: SourceTable, roles: Roles, context: list[str], options: Options) -> str:
    needed = [roles[role].sql for role in ("item", "session", "time") if role in roles]
    cut_short = [f"{column} IS NULL" for column in needed if table.null_is_missing]
    compared = [roles.get(role) for role in ("item", "session", "time")]
    others = [one.sql for one in sorted(table.columns, key=lambda one: one.name) if one not in compared]
    quantity = roles["quantity"].text if "quantity" in roles else "''"
    values = [
        f"coalesce(regexp_matches({quantity}, '{_NEGATIVE}'), false) AS negative",
        f"({' OR '.join(['broken', *cut_short])}) AS broken",
        f"(hash({', '.join(others) or 0}) >> 32)::UINTEGER AS digest",
        *(f"coalesce({roles[role].id_text}, '') AS {role}_name" for role in _LABELS if role in roles),
        *(f"coalesce({text}, '') AS context{at}_name" for at, text in enumerate(context)),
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
    if context := [f"context{at}" for at in range(len(findings.reading.context or ()))]:
        columns["context"] = context_codes(
            [_labels(database, one, *_number(database, one, total)) for one in context]
        )
    faults = {BROKEN: broken}
    for role in ("item", "session" if "session" in roles else "user"):
        faults[lost_digits(role)] = columns[role].rounded()
    if "time" in roles:
        columns["time"] = database.column("staged", "time", total)
        read_spellings(database, columns["time"], options, findings)
        faults["Its time cannot be read: see --time and --time-format."] = columns["time"] == UNPARSED
    if "order" in roles:
        columns["order"] = database.column("staged", "place", total)
        faults["Its order is neither a number nor a time: see --order."] = np.isnan(columns["order"])
    unreadable = reduce(np.logical_or, faults.values())
    if too_many(count := int(np.count_nonzero(unreadable)), len(unreadable)):
        first = int(unreadable.argmax())
        cause = next(cause for cause, rows in faults.items() if rows[first])
        raise refusal(count, len(unreadable), *_find(database, parts, first), cause)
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
