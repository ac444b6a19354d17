"""JSON Lines. Every value stays text, so no id is retyped."""

import re
from collections.abc import Iterator

import numpy as np

from starhop.errors import LogError
from starhop.logs.database import Database, literal, path_literal
from starhop.logs.formats.table import NESTED, TEXT, Column, SourceTable, check_width
from starhop.logs.formats.text import MAX_LINE_BYTES, TextBlock, line_finder

MAX_DEPTH = 64
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"\n'))
_DEPTH_STEPS = np.array([(char in b"[{") - (char in b"]}") for char in range(256)], np.int8)


def open_json_lines(
    database: Database, name: str, blocks: Iterator[TextBlock], unit: str = "line"
) -> SourceTable:
    """`unit` is what a line was in the user's file."""
    copy = database.folder / database.new_name()
    with copy.open("wb") as file:
        for block in blocks:
            _check_depth(block, name, unit)
            file.write(block.data)
    lines = f"""
        SELECT json, row_number() OVER () AS record, NOT coalesce(starts_with(json, '{{'), false) AS broken
        FROM read_json_objects(
            {path_literal(copy)}, format = 'newline_delimited', ignore_errors = true,
            hive_partitioning = false, maximum_object_size = {MAX_LINE_BYTES}
        )"""
    columns, values = key_columns(name, object_keys(database, f"({lines})", "json"), "json", "fields")
    sql = f"SELECT {values} AS fields, record, broken FROM ({lines})"
    locate = line_finder(copy, 1, lambda line: bool(line.strip(" \t\n\v\f")), unit=unit)
    if not columns:
        raise LogError(f"{name} must hold one JSON object on each {unit}, unlike {locate(1)}.")
    return SourceTable(name, sql, columns, locate)


def object_keys(database: Database, source: str, objects: str) -> dict[str, bool]:
    """Each key that any of the objects has, and whether it ever holds a list or an object."""
    keys = database.run(f"""
        SELECT key, bool_or(type IN ('ARRAY', 'OBJECT')) FROM (
            SELECT unnest(keys) AS key, unnest(types) AS type FROM (
                SELECT DISTINCT json_keys({objects}) AS keys, json_type({objects}, '$.*') AS types
                FROM {source} WHERE starts_with({objects}, '{{')
            )
        ) GROUP BY key ORDER BY key""")
    return dict(keys)


def key_columns(name: str, keys: dict[str, bool], objects: str, alias: str) -> tuple[list[Column], str]:
    """A column for each key, and SQL for the list `alias` that they read."""
    check_width(name, len(keys))
    pointers = (literal("/" + key.replace("~", "~0").replace("/", "~1")) for key in keys)
    columns = [
        Column(key, f"{alias}[{number}]", NESTED if nested else TEXT)
        for number, (key, nested) in enumerate(keys.items(), 1)
    ]
    return columns, f"json_extract_string({objects}, [{', '.join(pointers)}])"


def _check_depth(block: TextBlock, name: str, unit: str) -> None:
    marks = block.data.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _NOT_STRUCTURE)
    brackets = np.frombuffer(b"\n" + re.sub(rb'"[^"\n]*"', b"", marks.replace(b'""', b"")), np.uint8)
    depth = np.cumsum(_DEPTH_STEPS[brackets])
    starts = np.flatnonzero(brackets == ord("\n"))
    too_deep = np.maximum.reduceat(depth, starts) - depth[starts] > MAX_DEPTH
    if too_deep.any():
        line = block.line + int(too_deep.argmax())
        raise LogError(
            f"{unit.title()} {line} of {name} is nested deeper than the limit of {MAX_DEPTH} levels."
        )
