"""From a file's bytes to blocks of whole lines. DuckDB is only ever given UTF-8 that ends lines with LF."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from gzip import GzipFile
from io import BufferedReader, TextIOWrapper
from itertools import islice
from pathlib import Path

import numpy as np

from starhop.errors import LogError
from starhop.logs.formats.table import Expected, excerpt

MAX_LINE = 2_000_000
MAX_LINE_BYTES = 8 * MAX_LINE
"""What DuckDB must allow for: four bytes a character, and the quotes that a rewritten row gains."""
STARTS_ARRAY = re.compile(rb"\s*\[\s*[\[{\]]")
_BLOCK = 100_000  # Characters. Small enough to stay in the processor's cache.


@dataclass(frozen=True)
class TextBlock:
    line: int
    """The number of its first line, from 1."""
    data: bytes


def read_blocks(stream: BufferedReader | GzipFile, name: str, expected: Expected) -> Iterator[TextBlock]:
    """A JSON array may be one line of any length, so its blocks end anywhere."""
    encoding = expected.encoding or "utf-8"
    line, is_array = 1, None
    try:
        # A byte that does not decode becomes a surrogate, which fails to encode at a known place.
        with TextIOWrapper(stream, encoding, errors="surrogateescape") as reader:
            while text := reader.read(_BLOCK):
                if is_array is None:
                    text = text.removeprefix("\ufeff")
                    is_array = bool(STARTS_ARRAY.match(text.encode(errors="replace")))
                text += "" if is_array else reader.readline(MAX_LINE + 1)
                if len(text) - text.endswith("\n") - text.rfind("\n", 0, -1) - 1 > MAX_LINE:
                    at = line + text.count("\n", 0, -1)
                    raise LogError(f"Line {at} of {name} is over the limit of {MAX_LINE:,} characters.")
                data = text.encode()
                yield TextBlock(line, data)
                line += int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
    except UnicodeError as error:
        where = name
        if isinstance(error, UnicodeEncodeError):
            line += error.object.count("\n", 0, error.start)
            where = f"Line {line} of {name}"
        raise LogError(
            f"{where} is not {encoding} text. Name its encoding with {expected.encoding_option}, "
            "such as cp1252 for Excel on Windows, or utf-16."
        ) from error


def as_blocks(lines: Iterable[str], first: int = 1) -> Iterator[TextBlock]:
    """Lines that have no line ends, of which the first is number `first`."""
    held: list[str] = []
    size = 0
    for line in lines:
        held.append(line + "\n")
        if (size := size + len(line) + 1) >= _BLOCK:
            yield TextBlock(first, "".join(held).encode())
            first, held, size = first + len(held), [], 0
    yield TextBlock(first, "".join(held).encode())


def line_finder(
    copy: Path,
    first: int,
    is_record: Callable[[str], bool],
    restore: Callable[[str], str] = str,
    unit: str = "line",
) -> Callable[[int], str]:
    """Finds the line of a record in a copy whose first line was line `first` of the user's file."""

    def locate(record: int) -> str:
        with copy.open(encoding="utf-8") as lines:
            records = ((number, line) for number, line in enumerate(lines, first) if is_record(line))
            number, line = next(islice(records, record - 1, None))
        shown = restore(line.removesuffix("\n")).strip()
        return f"{unit} {number} ({excerpt(shown)})"

    return locate
