"""Text with one session on each line: its items, in order, and no header."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from starhop.logs.database import Database
from starhop.logs.formats.header import HEADER_LINES, split_line
from starhop.logs.formats.json_lines import open_json_lines
from starhop.logs.formats.table import WHOLE_LINE, Expected, SourceTable
from starhop.logs.formats.text import TextBlock, as_blocks
from starhop.logs.names import LOG_NAMES, count_roles, is_list_name, numbered

_NOT_AN_ID = re.compile(r"\d:\d\d|\d[-/.]\d\d?[-/.]\d|^$")
_LIST = re.compile(r"\[[^\[\]{}]*\]")
_RAGGED_PERCENT = 80


def holds_sequences(first: TextBlock, expected: Expected) -> bool:
    """Whether the user says so, or the lines are lists, or they are too ragged to be a table."""
    if not expected.is_log or expected.named.get("item", WHOLE_LINE) != WHOLE_LINE:
        return False
    lines = _first_lines(first)
    if all(map(_LIST.fullmatch, lines)):
        return True
    if lines[0].startswith(("[", "{")) or any(count_roles(_words(one), {}, LOG_NAMES) > 1 for one in lines):
        return False
    if expected.named:
        return "item" in expected.named
    if is_list_name(lines[0]) and len(_words(lines[0])) == 1:
        return not any(line.startswith(("[", '"')) for line in lines)
    rows = [_items(line, _delimiter(lines)) for line in lines]
    widths = [len(row) for row in rows]
    if 100 * max(map(widths.count, widths)) >= _RAGGED_PERCENT * len(rows):
        return False
    counts = Counter(cell for row in rows for cell in row)
    has_title = len(rows[0]) == 1 and counts[rows[0][0]] == 1 and not rows[0][0].isdecimal()
    widest = (row for row in rows if len(row) == max(widths))
    if has_title or any(map(_NOT_AN_ID.search, counts)) or any(_is_heading(row, counts) for row in widest):
        return False
    places = {(cell, at) for row in rows for at, cell in enumerate(row)}
    return len(counts) < len(places) or all(map(str.isdecimal, counts))  # A table's values keep to a column.


def open_sequences(
    database: Database, name: str, first: TextBlock, blocks: Iterator[TextBlock]
) -> SourceTable:
    head = _first_lines(first)
    delimiter = _delimiter(head)
    firsts = [numbered("".join(_items(line, delimiter)[:1])) for line in head]
    prefix, start = firsts[0] or ("", -1)
    counts = len(head) > 2 and start in (0, 1) and firsts == [(prefix, start + at) for at in range(len(head))]

    def record(line: str) -> str:
        if not (line := line.strip()) or (is_list_name(line) and line == head[0] and delimiter not in line):
            return ""
        if line.startswith("["):
            return json.dumps({WHOLE_LINE: line}, ensure_ascii=False)
        items = _items(line, delimiter)
        return json.dumps({WHOLE_LINE: items[1:] if counts else items}, ensure_ascii=False) if items else ""

    lines = (line for block in blocks for line in block.data.decode().removesuffix("\n").split("\n"))
    table = open_json_lines(database, name, as_blocks(map(record, lines), first.line))
    note = f"The first value on each line of {name} counts the lines, so it was not read as an item."
    return replace(table, notes=(note,)) if counts else table


def _first_lines(block: TextBlock) -> list[str]:
    lines = block.data.strip().split(b"\n", HEADER_LINES)[:HEADER_LINES]
    return [text for line in lines if (text := line.decode().strip())] or [""]


def _delimiter(lines: list[str]) -> str:
    return max(" \t,;|", key=lambda one: (one != " " and sum(one in line for line in lines), one == " "))


def _items(line: str, delimiter: str) -> list[str]:
    """A spreadsheet pads the short lines."""
    line = line.rstrip(delimiter + " ")
    return split_line(line, delimiter) if line else []


def _words(line: str) -> list[str]:
    return re.split(r"[ \t,;|]|::", line)


def _is_heading(row: list[str], counts: Counter[str]) -> bool:
    """Such as `item_1,item_2` or `basket,first,second`, whose names no other line has."""
    numbers = [place[1] for cell in row if (place := numbered(cell))]
    is_counting = len(numbers) > 1 and numbers in ([*range(len(numbers))], [*range(1, len(numbers) + 1)])
    return all(counts[cell] == 1 for cell in row) and (is_counting or count_roles(row, {}, LOG_NAMES) > 0)
