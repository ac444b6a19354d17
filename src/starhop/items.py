"""The caller's item ids, which are text, as row numbers, and each row's attributes."""

import numbers
import unicodedata
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from starhop.arrays import Floats, Ints
from starhop.errors import SettingsError

UNKNOWN = -1
CATEGORY, BRAND, GROUP = range(3)
PADDING = " \t\n\r\0\xa0\u200b\u3000\ufeff"
"""What is trimmed from an id."""


class ItemRows(Protocol):
    """The items that a request can name and a list can hold."""

    def __len__(self) -> int: ...

    def rows(self, ids: Iterable[str]) -> Ints: ...

    def ids_of(self, rows: Iterable[int]) -> list[str]: ...


class ItemIndex:
    """Distinct ids, numbered from 0. No number is reserved."""

    def __init__(self, ids: Iterable[str]) -> None:
        self.ids = list(ids)

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {item: row for row, item in enumerate(self.ids)}

    @cached_property
    def _composed_rows(self) -> dict[str, int]:
        return {_composed(item): row for row, item in enumerate(self.ids) if not item.isascii()}

    def rows(self, ids: Iterable[str]) -> Ints:
        """The row of each id, or `UNKNOWN`. Padding, and how an accent is encoded, make no other id."""
        exact = self._rows
        return np.array([exact[item] if item in exact else self._tidy_row(item) for item in ids], np.int32)

    def _tidy_row(self, item: str) -> int:
        item = item.strip(PADDING)
        if item.isascii() or item in self._rows:
            return self._rows.get(item, UNKNOWN)
        return self._composed_rows.get(_composed(item), UNKNOWN)

    def ids_of(self, rows: Iterable[int]) -> list[str]:
        return [self.ids[row] for row in rows]

    def take(self, rows: Ints) -> "ItemIndex":
        """A new index of these rows, in this order."""
        return ItemIndex(self.ids[row] for row in rows.tolist())


def texts(ids: Iterable[str | int], name: str) -> list[str]:
    """Ids as text. A whole number stands for its digits."""
    if isinstance(ids, list) and set(map(type, ids)) <= {str}:
        return ids.copy()
    if isinstance(ids, str | bytes) or not isinstance(ids, Iterable):
        raise SettingsError(f"{name} must be a list of item ids, such as [{ids!r}].")
    found = []
    for item in ids:
        if not isinstance(item, str) and (isinstance(item, bool) or not isinstance(item, numbers.Integral)):
            raise SettingsError(f"{name} holds {item!r}. An item id is text or a whole number.")
        found.append(str(item))
    return found


def tidy(item: str) -> str:
    """An id without padding, and with one encoding of its accents."""
    item = item.strip(PADDING)
    return item if item.isascii() else _composed(item)


def _composed(item: str) -> str:
    return unicodedata.normalize("NFC", item)


class Attributes(NamedTuple):
    """A catalogue as numbers, by a model's item rows."""

    codes: Ints
    """Each item's `CATEGORY`, `BRAND` and `GROUP`, or -1."""
    prices: Floats
    offsets: Ints
    terms: Ints
    weights: Floats
    """Item `i`'s vector has length 1, with `weights[offsets[i]:offsets[i + 1]]` at those `terms`."""
