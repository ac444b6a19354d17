"""Writes the lists of many sessions as CSV, JSON Lines or Parquet."""

import csv
import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from starhop.api.lists.bulk import RecordShape
from starhop.errors import SettingsError

Records = Iterable[dict[str, Any]]
_SQL_TYPES = {str: "VARCHAR", float: "DOUBLE", bool: "BOOLEAN"}
_FORMULA_STARTS = ("=", "+", "-", "@")


def writer_for(path: Path) -> Callable[[Path, Records, RecordShape], None]:
    writers = {
        ".csv": _write_csv,
        ".parquet": _write_parquet,
        ".jsonl": _write_lines,
        ".ndjson": _write_lines,
    }
    if path.suffix.lower() not in writers:
        raise SettingsError(f"Cannot tell the format of {path}. End its name in .csv, .parquet or .jsonl.")
    return writers[path.suffix.lower()]


def _write_lines(path: Path, records: Records, layout: RecordShape) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)


def _write_csv(path: Path, records: Records, layout: RecordShape) -> None:
    """One row a session, as tools for email take it."""
    parts = list(dict.fromkeys(["id", *(["title"] if layout.has_titles else []), *layout.fields]))
    own = ["session", *layout.carried, *(["cart"] if layout.has_carts else [])]
    listed = [
        f"item_{place}" + ("" if part == "id" else f"_{part}")
        for place in range(1, layout.k + 1)
        for part in parts
    ]
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(map(_cell, own + listed))
        for record in records:
            cells = [(item | item.get("fields", {})).get(part) for item in record["items"] for part in parts]
            writer.writerow(map(_cell, [*map(record.get, own), *cells, *[None] * (len(listed) - len(cells))]))


def _cell(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets the mark that keeps it text."""
    value = "|".join(value) if isinstance(value, list) else value
    is_formula = isinstance(value, str) and (
        value.lstrip().startswith(_FORMULA_STARTS) or value[:1] in ("\t", "\r")
    )
    return f"'{value}" if is_formula else value


def _write_parquet(path: Path, records: Records, layout: RecordShape) -> None:
    import duckdb

    from starhop.logs.database import identifier, literal, open_database, path_literal

    item = ["id VARCHAR", "score DOUBLE", *(["title VARCHAR"] if layout.has_titles else [])]
    if layout.fields:
        fields = (f"{identifier(name)} {_SQL_TYPES[kind]}" for name, kind in layout.fields.items())
        item.append(f"fields STRUCT({', '.join(fields)})")
    types = dict.fromkeys(["session", *layout.carried], "VARCHAR") | (
        {"cart": "VARCHAR[]"} if layout.has_carts else {}
    )
    types |= {"items": f"STRUCT({', '.join(item)})[]", "unknown": "VARCHAR[]", "fallback": "BOOLEAN"}
    columns = ", ".join(f"{identifier(name)}: {literal(kind)}" for name, kind in types.items())
    with open_database() as database:
        staged = database.folder / "lists.jsonl"
        _write_lines(staged, records, layout)
        source = f"read_json({path_literal(staged)}, format = 'newline_delimited', columns = {{{columns}}})"
        options = "FORMAT parquet, USE_TMP_FILE false, ROW_GROUP_SIZE 16384"
        try:
            database.run("SET threads = 1")  # More would hold rows back to keep their order.
            database.run(f"COPY (FROM {source}) TO {literal(str(path.absolute()))} ({options})")
        except duckdb.Error as error:
            raise SettingsError(f"Cannot write the lists: {error}") from error
