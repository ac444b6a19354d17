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

MAX_ROW_LINES = 200
LINE_BREAK = "\x1e"
"""Stands in for a line break inside a value."""
_QUOTE, _NEWLINE = b'"\n'


@dataclass
class Requoter:
    delimiter: str
    width: int
    found_line_breaks: bool = False

    def rewrite(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        """The same rows on the same line numbers. One that cannot be parsed gains surplus fields."""
        held = b""
        for block in blocks:
            data, held = held + block, b""
            if self._is_regular(data):
                yield data
                continue
            lines = data.decode().split("\n")
            # The last lines wait for the next block, in which a row that starts in them may end.
            done = self._rewrite_lines(lines, len(lines) - 1 - MAX_ROW_LINES)
            yield "".join(line + "\n" for line in lines[:done]).encode()
            held = "\n".join(lines[done:]).encode()
        lines = held.decode().split("\n")
        self._rewrite_lines(lines, len(lines))
        yield "\n".join(lines).encode()

    def _is_regular(self, data: bytes) -> bool:
        if _QUOTE not in data:
            return True
        chars = np.frombuffer(b"\n" + data + b"\n", np.uint8)
        quotes = np.flatnonzero(chars == _QUOTE)
        if (np.searchsorted(quotes, np.flatnonzero(chars == _NEWLINE)) % 2).any():
            return False
        outside = np.concatenate([chars[quotes[::2] - 1], chars[quotes[1::2] + 1]])
        return not outside.tobytes().strip(self.delimiter.encode() + b'"\n')

    def _rewrite_lines(self, lines: list[str], stop: int) -> int:
        """Rewrite, in place, the rows that start before `stop`. Returns where the next row starts."""
        at = 0
        while at < stop:
            used = 1
            if '"' in lines[at]:
                fields, used = self._parse(lines, at)
                lines[at : at + used] = [self._join(fields, lines[at]), *[""] * (used - 1)]
                self.found_line_breaks |= used > 1
            at += used
        return at

    def _parse(self, lines: list[str], at: int) -> tuple[list[str] | None, int]:
        """The fields of the row that starts at a line, and the number of lines that it takes."""
        following = (lines[n] + "\n" for n in range(at, min(at + MAX_ROW_LINES, len(lines))))
        reader = csv.reader(following, delimiter=self.delimiter, skipinitialspace=True, strict=True)
        with suppress(csv.Error):
            fields, used = next(reader), reader.line_num
            if used == 1 or self._is_one_row(lines[at : at + used]):
                return fields, used
        return self._parse_loosely(lines[at]), 1

    def _is_one_row(self, lines: list[str]) -> bool:
        """False where two stray quotes happen to enclose lines that are each a whole row."""
        whole = all(line.count(self.delimiter) == self.width - 1 for line in lines)
        return not whole and sum(map(len, lines)) <= MAX_LINE

    def _parse_loosely(self, line: str) -> list[str] | None:
        escape = "\\" if '\\"' in line else None  # As Spark and MySQL write a quote.
        if self.delimiter == "\t" and not escape:  # Most writers of tabs quote nothing.
            return line.split("\t")
        if line.replace('\\"', "").count('"') % 2 == 0:
            with suppress(csv.Error):
                return next(csv.reader([line], delimiter=self.delimiter, escapechar=escape))
        return None

    def _join(self, fields: list[str] | None, line: str) -> str:
        if fields is None:
            return line.replace('"', "'") + f"{self.delimiter}?" * self.width
        quoted = ('"' + field.replace('"', '""') + '"' for field in fields)
        return self.delimiter.join(quoted).replace("\n", LINE_BREAK)
