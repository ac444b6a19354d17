"""From what the user names (files, folders, patterns, tables) to one open table for each."""

import glob
import os
import re
import zlib
from collections.abc import Iterator, Sequence
from gzip import GzipFile
from io import BufferedReader
from itertools import chain
from pathlib import Path
from typing import Any

from starhop.errors import LogError
from starhop.logs.database import Database, blaming
from starhop.logs.dataset import is_benchmark
from starhop.logs.formats.delimited import open_delimited
from starhop.logs.formats.json_array import open_json_array
from starhop.logs.formats.json_lines import open_json_lines
from starhop.logs.formats.sequences import holds_sequences, open_sequences
from starhop.logs.formats.table import Expected, SourceTable, listing
from starhop.logs.formats.text import STARTS_ARRAY, read_blocks
from starhop.logs.formats.typed import open_frame, open_parquet
from starhop.logs.formats.workbook import STARTS_WORKBOOK, open_workbook
from starhop.logs.formats.xml_feed import STARTS_XML, check_xml_size, open_xml_feed

_JSON_SUFFIXES = {".jsonl", ".ndjson", ".json"}
_LOG_SUFFIXES = {"", ".csv", ".tsv", ".tab", ".txt", ".dat", ".log", ".inter", ".parquet", ".pq"}
_WORKBOOK_SUFFIXES = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_UNSUPPORTED = re.compile(rb"\x28\xb5\x2f\xfd|BZh\d1AY|\xfd7zXZ")


def expand(sources: Sequence[Any], notes: list[str]) -> list[Any]:
    """Each file once, as a `Path`, and each table, in the order given."""
    found: dict[object, Any] = {}
    for source in chain.from_iterable(one if isinstance(one, list | tuple) else [one] for one in sources):
        if isinstance(source, str | os.PathLike):
            with blaming(str(source)):
                found |= {path.resolve(): path for path in _files(os.fsdecode(source), notes)}
        else:
            found[len(found)] = source
    if not found:
        raise LogError("No log was given.")
    return list(found.values())


def open_source(database: Database, source: Any, expected: Expected) -> list[SourceTable]:
    """The tables in a source: none in a file with nothing in it, and several only in a workbook."""
    if not isinstance(source, Path):
        with blaming("the table"):
            return [open_frame(database, "the table", source)]
    name = str(source)
    with blaming(name), source.open("rb") as file:
        start = file.peek(16)
        if start.startswith(b"PAR1") or _suffix(source) == ".parquet":
            return [open_parquet(database, name, source)]
        if start.startswith(STARTS_WORKBOOK):
            return open_workbook(database, name, source, expected)
        if _UNSUPPORTED.match(start):
            raise LogError(f"{name} is an archive. Unpack it, or use gzip.")
        try:
            stream = GzipFile(fileobj=file) if start.startswith(b"\x1f\x8b") else file
            table = _open_text(database, source, stream, expected)
        except (EOFError, zlib.error) as error:
            raise LogError(f"{name} is damaged or incomplete: {error}") from error
        return [table] if table else []


def _open_text(
    database: Database, path: Path, stream: BufferedReader | GzipFile, expected: Expected
) -> SourceTable | None:
    name = str(path)
    if STARTS_XML.match(stream.peek(256)):
        check_xml_size(name, path.stat().st_size)
        return open_xml_feed(database, name, stream)
    rest = read_blocks(stream, name, expected)
    first = next((block for block in rest if block.data.strip()), None)
    if first is None:
        return None
    blocks = chain([first], rest)
    if STARTS_ARRAY.match(first.data):
        return open_json_array(database, name, blocks)
    if re.match(rb'\s*\{\s*["}]', first.data):
        return open_json_lines(database, name, blocks)
    if holds_sequences(first, expected):
        return open_sequences(database, name, first, blocks)
    if _suffix(path) in _JSON_SUFFIXES:
        return open_json_lines(database, name, blocks)
    return open_delimited(database, name, blocks, expected)


def _files(text: str, notes: list[str]) -> Iterator[Path]:
    """A name that exists is never a pattern."""
    name = os.path.expanduser(text)  # noqa: PTH111 (Path would make the empty name the current folder)
    matches = [name] if os.path.lexists(name) else glob.glob(name, recursive=True)  # noqa: PTH207
    if not matches:
        raise LogError(f"There is no file or folder named {text!r}.")
    for path in sorted(map(Path, matches), key=_natural_order):
        yield from _files_in(path, notes) if path.is_dir() else [path]


def _files_in(folder: Path, notes: list[str]) -> list[Path]:
    if is_benchmark(folder):
        raise LogError(f"{folder} is a benchmark folder, and a log is needed here.")
    files = [
        path
        for path in sorted(folder.rglob("*"), key=_natural_order)
        if path.is_file() and not any(part[0] in "._" for part in path.relative_to(folder).parts)
    ]
    logs = [path for path in files if _suffix(path) in _LOG_SUFFIXES | _JSON_SUFFIXES]
    # A workbook beside other logs is most often a report, or a copy of them.
    logs = logs or [path for path in files if _suffix(path) in _WORKBOOK_SUFFIXES and path.name[:2] != "~$"]
    if not logs:
        raise LogError(f"The folder {folder} holds no CSV, TSV, JSON, Parquet, Excel or .inter file.")
    if skipped := sorted(path.name for path in set(files) - set(logs)):
        notes.append(f"In {folder}, files of other kinds were not read: {listing(skipped, 5)}.")
    return logs


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _natural_order(path: Path) -> list[Any]:
    """Puts part-2 before part-10."""
    return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"(\d+)", str(path)))]
