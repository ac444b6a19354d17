"""A catalogue's cells as text, by column."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import compress

import numpy as np

from starhop.arrays import Mask
from starhop.logs.formats.table import Column
from starhop.logs.names import find_name, plain_name
from starhop.logs.rows import NOTHING


@dataclass(frozen=True)
class Cells:
    source: str
    """Its name, for messages."""
    columns: dict[Column, list[str]]

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def find(self, *names: str) -> Column | None:
        """The column of the first of these names that the file has."""
        columns = list(self.columns)
        places = (find_name(name, [column.name for column in columns]) for name in names)
        return next((columns[at] for at in places if at is not None), None)

    def texts(self, *names: str) -> list[str]:
        return self.values(self.find(*names))

    def values(self, column: Column | None) -> list[str]:
        """Empty for `n/a` and the like, and for a column that is not there."""
        if column is None:
            return [""] * len(self)
        return ["" if text.lower() in NOTHING else text for text in self.columns[column]]

    def filled(self, *names: str) -> Mask:
        return filled(self.texts(*names))

    def says(self, name: str, *words: str) -> Mask:
        return says(self.texts(name), words)

    def take(self, rows: Mask) -> "Cells":
        kept = rows.tolist()
        return Cells(self.source, {column: list(compress(one, kept)) for column, one in self.columns.items()})


def filled(texts: list[str]) -> Mask:
    return np.fromiter(map(bool, texts), np.bool_, len(texts))


def says(texts: list[str], words: Collection[str]) -> Mask:
    """Whether each text is one of these plain names or whole numbers."""
    fitting = {text for text in set(texts) if _word(text) in words}
    return np.fromiter(map(fitting.__contains__, texts), np.bool_, len(texts))


def _word(text: str) -> str:
    number = text.replace("\u2212", "-").replace(",", ".").removesuffix(".00").removesuffix(".0")
    return number if number.lstrip("-").isdecimal() else plain_name(text)
