"""Rewrites delimited text so that every row is one line, quoted as RFC 4180 asks.

At a stray quote DuckDB loses the lines that follow, at times without a word. Blocks whose quotes are all
regular go to it unchanged. In the others, Python's `csv` reads each line that has a quote.
"""

import csv
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from starhop.logs.formats.text import MAX_LINE

LINE_BREAK = "\x1e"
"""Stands in for a line break inside a value."""
_SHORT_ROW = 200  # Lines.
_STRAY_QUOTE = "\x1f"
_QUOTE, _NEWLINE = b'"\n'


@dataclass
class Requoter:
    delimiter: str
    width: int
    row_lines: int
    """The most that one row may take."""
    found_line_breaks: bool = False

    def rewrite(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        """The same rows on the same line numbers. One that cannot be parsed gains surplus fields."""
        csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
        held = b""
        for block in blocks:
            data, held = held + block, b""
            if self._is_regular(data):
                yield data
                continue
            lines = data.decode().split("\n")
            done = self._rewrite_lines(lines, more_to_come=True)
            yield "".join(line + "\n" for line in lines[:done]).encode()
            held = "\n".join(lines[done:]).encode()
        lines = held.decode().split("\n")
        self._rewrite_lines(lines, more_to_come=False)
        yield "\n".join(lines).encode()

    def restore(self, line: str) -> str:
        """A rewritten line much as the user has it."""
        return line.removesuffix(self._surplus).replace(_STRAY_QUOTE, '"').replace(LINE_BREAK, " ")

    def _is_regular(self, data: bytes) -> bool:
        if _QUOTE not in data:
            return True
        chars = np.frombuffer(b"\n" + data + b"\n", np.uint8)
        quotes = np.flatnonzero(chars == _QUOTE)
        if (np.searchsorted(quotes, np.flatnonzero(chars == _NEWLINE)) % 2).any():
            return False
        outside = np.concatenate([chars[quotes[::2] - 1], chars[quotes[1::2] + 1]])
        return not outside.tobytes().strip(self.delimiter.encode() + b'"\n')

    def _rewrite_lines(self, lines: list[str], more_to_come: bool) -> int:
        """Rewrite rows in place. Returns the line of the first that may go on in the next block."""
        at = searched = 0
        while at < len(lines) - more_to_come:
            used = 1
            if '"' in lines[at]:
                fields, used = self._parse_strictly(
                    lines, at, self.row_lines if at >= searched else _SHORT_ROW
                )
                searched = max(searched, at + used - 1)  # Stray quotes must not each search a long way.
                if more_to_come and at + used == len(lines):
                    break
                if fields is None or self._is_misread(fields, lines[at : at + used]):
                    fields, used = self._parse_loosely(lines[at]), 1
                lines[at : at + used] = [self._join(fields, lines[at]), *[""] * (used - 1)]
                self.found_line_breaks |= used > 1
            at += used
        return at

    def _parse_strictly(self, lines: list[str], at: int, most: int) -> tuple[list[str] | None, int]:
        """The fields of the row that starts at a line, if it is well formed, and the lines looked at."""
        reader = csv.reader(
            _row_lines(lines, at, most), delimiter=self.delimiter, skipinitialspace=True, strict=True
        )
        try:
            return next(reader), reader.line_num
        except csv.Error:
            return None, reader.line_num

    def _is_misread(self, fields: list[str], lines: list[str]) -> bool:
        """True where an escaped quote ended a field, or two stray quotes enclose whole rows."""
        if len(fields) != self.width and '\\"' in lines[0]:
            return True
        rows = sum(line.count(self.delimiter) == self.width - 1 for line in lines)
        return rows == len(lines) > 1 or (self.width > 1 and 2 * rows > len(lines) > _SHORT_ROW)

    def _parse_loosely(self, line: str) -> list[str] | None:
        escape = "\\" if '\\"' in line else None  # As Spark and MySQL write a quote.
        if self.delimiter == "\t" and not escape:  # Most writers of tabs quote nothing.
            return line.split("\t")
        if line.replace('\\"', "").count('"') % 2 == 0:
            with suppress(csv.Error):
                reader = csv.reader(
                    [line], delimiter=self.delimiter, escapechar=escape, skipinitialspace=True
                )
                return next(reader)
        return None

    def _join(self, fields: list[str] | None, line: str) -> str:
        if fields is None:
            return line.replace('"', _STRAY_QUOTE) + self._surplus
        quoted = (
            '"' + field.replace('"', '""') + '"' if '"' in field or self.delimiter in field else field
            for field in fields
        )
        return self.delimiter.join(quoted).replace("\n", LINE_BREAK)

    @property
    def _surplus(self) -> str:
        return f"{self.delimiter}?" * self.width


def _row_lines(lines: list[str], first: int, most: int) -> Iterator[str]:
    """The lines from `first` on, as far as one row may reach."""
    size = 0
    for at in range(first, min(first + most, len(lines))):
        size += len(lines[at])
        if size > MAX_LINE:
            return
        yield lines[at] + "\n"
