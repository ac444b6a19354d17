"""What a model may know of its items beside their clicks."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from starhop.arrays import Ints


@dataclass(frozen=True)
class ItemInfo:
    """By row, which is how batches and sessions name an item."""

    ids: Sequence[str] = ()
    """As in the log."""
    reader: Callable[[str, Sequence[str]], list[Any]] | None = None
    """Gives a column of the catalogue for some ids."""

    def first(self, count: int) -> "ItemInfo":
        """Items that came with no ids are named by their rows."""
        return replace(self, ids=self.ids[:count] if self.ids else list(map(str, range(count))))

    def column(self, name: str) -> list[Any]:
        """Such as `title` or `price`. None for an item without a value, and for all without a catalogue."""
        return self.reader(name, self.ids) if self.reader else [None] * len(self.ids)

    def codes(self, name: str, count: int) -> Ints:
        """A column's values hashed to below `count`, with 0 for none. No update changes a value's code."""
        return np.array(
            [
                0 if value is None else 1 + zlib.crc32(str(value).encode(errors="replace")) % (count - 1)
                for value in self.column(name)
            ],
            np.int64,
        )
