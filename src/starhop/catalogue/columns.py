"""A catalogue's columns by name: what an item has in them, and which items have a value."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import chain, starmap
from typing import Any

import numpy as np

from starhop.arrays import Floats, Ints, Mask
from starhop.catalogue.availability import says_available
from starhop.catalogue.categories import levels_of, plain, without_brackets
from starhop.catalogue.feed import Feed
from starhop.errors import SettingsError, suggestions
from starhop.items import UNKNOWN
from starhop.logs.names import plain_name

PRICE, AVAILABLE = "price", "availability"
_USUAL_NAMES = {
    "link": ("url", "product_url", "product_link", "permalink", "item_url"),
    "image": ("image_link", "image_url", "image_src", "product_image_url", "thumbnail", "picture"),
}
_SEPARATOR = re.compile(r"[|;,]")
_LONGEST_LIST, _MOST_LEVELS = 2000, 30

Key = tuple[str, str]
"""`("role", ROLE)` or `("other", COLUMN)`."""


class TextColumn:
    """Each distinct cell is looked at once, and only when a request first needs it."""

    def __init__(self, cells: Iterable[str], places: Ints, names_in: Callable[[str], Iterable[str]]) -> None:
        numbers: dict[str, int] = {}
        codes = np.array([numbers.setdefault(cell, len(numbers)) for cell in chain(cells, [""])], np.int32)
        self._cells, self._codes, self._names_in = list(numbers), codes[places], names_in

    def named(self, names: Iterable[str]) -> Mask:
        found = np.zeros(len(self._cells), np.bool_)
        for name in names:
            found[self._holders.get(name, [])] = True
        return found.take(self._codes, mode="clip")  # Twice as quick as with checked indices.

    def has(self, name: str) -> bool:
        return name in self._holders

    @cached_property
    def numbers(self) -> Floats:
        """For each item. NaN where its cell is no number."""
        return np.array([_number(cell) for cell in self._cells])[self._codes]

    @cached_property
    def truths(self) -> Mask:
        """Whether each item's cell says yes, as a word or as a count of stock."""
        return np.array([bool(says_available(cell.strip())) for cell in self._cells])[self._codes]

    @cached_property
    def _holders(self) -> dict[str, list[int]]:
        holders = defaultdict(list)
        for number, cell in enumerate(self._cells):
            for name in {plain(cell), *self._names_in(cell)}:
                holders[name].append(number)
        return dict(holders)


class ItemColumns:
    """Rows are the model's. `prices` and `unavailable` may change in place."""

    def __init__(self, feed: Feed, places: Ints, prices: Floats, unavailable: Mask) -> None:
        self._feed, self._places, self._prices, self._unavailable = feed, places, prices, unavailable
        roles = {"id": feed.ids, "title": feed.titles, "category": feed.categories}
        roles |= {"brand": feed.brands, "group": feed.groups}
        self._cells: dict[Key, Sequence[str]] = {("role", role): cells for role, cells in roles.items()}
        self._cells |= {("other", name): cells for name, cells in feed.others.items()}
        self._texts: dict[Key, TextColumn] = {}
        self._changes: dict[Key, dict[int, str]] = {key: {} for key in self._cells}
        """By place. The cells themselves may be shared with other processes."""

    @cached_property
    def names(self) -> dict[str, Key]:
        """A role goes by its own name and by its column's. Every catalogue says what is available."""
        found = {name: ("role", role) for role, name in self._feed.columns.items()}
        found |= {name: ("other", name) for name in self._feed.others}
        found |= {role: ("role", role) for role in self._feed.columns}
        found |= {name: ("role", AVAILABLE) for name in ("available", AVAILABLE) if name not in found}
        by_plain_name = {plain_name(name): key for name, key in found.items()}
        for name, others in _USUAL_NAMES.items():
            if keys := [
                by_plain_name[one] for one in map(plain_name, (name, *others)) if one in by_plain_name
            ]:
                found.setdefault(name, keys[0])
        return found

    def key(self, name: str, rule: str) -> Key:
        if name in self.names:
            return self.names[name]
        for known, key in self.names.items():
            if plain_name(known) == plain_name(name):
                return key
        raise SettingsError(
            f"{rule}: The catalogue has no column {name[:60]!r}. {suggestions(name[:60], self.names)}"
        )

    def values(self, key: Key, rows: list[int]) -> list[Any]:
        """A price is a number, and availability true or false. A missing value is None."""
        size = len(self._places)
        if key == ("role", PRICE):
            prices = (float(self._prices[row]) if 0 <= row < size else math.nan for row in rows)
            return [None if math.isnan(price) else price for price in prices]
        if key == ("role", AVAILABLE):
            return [not self._unavailable[row] if 0 <= row < size else None for row in rows]
        cells, places = (
            self._cells[key],
            (self._places.item(row) if 0 <= row < size else UNKNOWN for row in rows),
        )
        changes = self._changes[key]
        return [None if place == UNKNOWN else changes.get(place, cells[place]) or None for place in places]

    def change(self, row: int, name: str, value: Any) -> None:
        """For the price, the availability, or a column with no role."""
        if name == AVAILABLE:
            self._unavailable[row] = not value
        elif name == PRICE:
            self._prices[row] = value
        else:
            self._changes["other", name][self._places.item(row)] = value
            self._texts = {key: column for key, column in self._texts.items() if key != ("other", name)}

    def numbers(self, key: Key) -> Floats:
        return self._prices if key == ("role", PRICE) else self._text(key).numbers

    def holding(self, key: Key, values: Iterable[Any]) -> tuple[Mask, list[Any]]:
        """The items with any of these values, and the values that no item has."""
        found, names, absent = np.zeros(len(self._places), np.bool_), [], []
        for value in dict.fromkeys(values):
            if key == ("role", AVAILABLE):
                found |= self._unavailable != bool(says_available(str(value)))
            elif key == ("role", PRICE):
                found |= self._prices == _number(str(value))
            elif isinstance(value, bool):
                found |= self._text(key).truths == value
            else:
                name = _path(levels_of(str(value))) if key == ("role", "category") else plain(str(value))
                own = [one for one in {name, _as_number(value)} if self._text(key).has(one)]
                names += own
                absent += [] if own else [value]
        return (found | self._text(key).named(names) if names else found), absent

    def _text(self, key: Key) -> TextColumn:
        texts = self._texts  # A change during this call puts another mapping in its place.
        if key not in texts:
            names_in = (
                self._categories if key == ("role", "category") else _parts if key[0] == "other" else _nothing
            )
            cells = self._cells.get(key, [""] * len(self._feed))
            texts[key] = TextColumn(
                starmap(self._changes.get(key, {}).get, enumerate(cells)), self._places, names_in
            )
        return texts[key]

    def _categories(self, cell: str) -> Iterable[str]:
        """The whole cell, each category in it, and their parents."""
        yield _path(levels_of(cell))
        for levels in map(levels_of, self._feed.categories_in(cell)):
            yield from (_path(levels[: depth + 1]) for depth in range(min(len(levels), _MOST_LEVELS)))


def _path(levels: list[str]) -> str:
    return ">".join(levels)


def _parts(cell: str) -> Iterable[str]:
    """Such as `de` and `fr` of `DE, FR`."""
    if len(cell) <= _LONGEST_LIST:
        yield from filter(None, map(plain, _SEPARATOR.split(without_brackets([cell])[0])))
        if not math.isnan(number := _number(cell)):
            yield _as_number(number)


def _nothing(cell: str) -> Iterable[str]:
    return ()


def _as_number(value: Any) -> str:
    """A name under which the number 5 finds `5.0`. Text never matches it."""
    return f"\0{float(value)}" if isinstance(value, int | float) else "\0"


def _number(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return math.nan
