"""From a file's bytes to blocks of whole lines. DuckDB is only ever given UTF-8 that ends lines with LF."""

import gzip
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from io import BufferedReader, TextIOWrapper
from itertools import islice
from pathlib import Path

import numpy as np

from starhop.errors import LogError
from starhop.logs.formats.table import Expected, excerpt

MAX_LINE = 2_000_000
MAX_LINE_BYTES = 8 * MAX_LINE
"""What DuckDB must allow for: four bytes a character, and the quotes that a rewritten row gains."""
_BLOCK = 100_000  # Characters. Small enough to stay in the processor's cache.


@dataclass(frozen=True)
class TextBlock:
    line: int
    """The number of its first line, from 1."""
    data: bytes


def read_blocks(file: BufferedReader, name: str, expected: Expected) -> Iterator[TextBlock]:
    stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
    encoding = expected.encoding or "utf-8"
    line = 1
    try:
        # A byte that does not decode becomes a surrogate, which fails to encode at a known place.
        with TextIOWrapper(stream, encoding, errors="surrogateescape") as reader:
            while text := reader.read(_BLOCK):
                text += reader.readline(MAX_LINE + 1)
                if len(text) - text.endswith("\n") - text.rfind("\n", 0, -1) - 1 > MAX_LINE:
                    at = line + text.count("\n", 0, -1)
                    raise LogError(f"Line {at} of {name} is over the limit of {MAX_LINE:,} characters.")
                data = (text.removeprefix("\ufeff") if line == 1 else text).encode()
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
    except (EOFError, zlib.error) as error:
        raise LogError(f"{name} is damaged or incomplete: {error}") from error


def line_finder(
    copy: Path, first: int, is_record: Callable[[str], bool], restore: Callable[[str], str] = str
) -> Callable[[int], str]:
    """Finds the line of a record in a copy whose first line was line `first` of the user's file."""

    def locate(record: int) -> str:
        with copy.open(encoding="utf-8") as lines:
            records = ((number, line) for number, line in enumerate(lines, first) if is_record(line))
            number, line = next(islice(records, record - 1, None))
        shown = restore(line.removesuffix("\n")).strip()
        return f"line {number} ({excerpt(shown)})"

    return locate
