"""Translation between the caller's item ids, which are text, and row numbers."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from starhop.arrays import Ints

UNKNOWN = -1


class ItemIndex:
    """Distinct ids, numbered from 0. No number is reserved."""

    def __init__(self, ids: Iterable[str]) -> None:
        self.ids = list(ids)

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {item: row for row, item in enumerate(self.ids)}

    def rows(self, ids: Iterable[str]) -> Ints:
        """The row of each id, or `UNKNOWN`."""
        return np.array([self._rows.get(item, UNKNOWN) for item in ids], np.int32)

    def take(self, rows: Ints) -> "ItemIndex":
        """A new index of these rows, in this order."""
        return ItemIndex(self.ids[row] for row in rows.tolist())
