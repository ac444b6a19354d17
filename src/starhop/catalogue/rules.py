"""The rules of a request that go by the catalogue."""

import math
import numbers
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from starhop.arrays import Mask
from starhop.catalogue.attributes import plain
from starhop.catalogue.catalogue import Catalogue
from starhop.errors import SettingsError, suggestions
from starhop.items import BRAND, CATEGORY

_COLUMNS = {
    "categories": "category",
    "brands": "brand",
    "min_price": "price",
    "max_price": "price",
    "max_per_category": "category",
}


@dataclass(frozen=True)
class Filters:
    categories: Iterable[str] | None = None
    brands: Iterable[str] | None = None
    min_price: float | None = None
    max_price: float | None = None
    max_per_category: int | None = None

    @classmethod
    def of(cls, rules: Mapping[str, Any]) -> "Filters":
        for name in rules.keys() - _COLUMNS.keys():
            known = ["k", "events", "repeats", "exclude", "only", *_COLUMNS]
            raise SettingsError(f"There is no rule {name!r}. {suggestions(name, known)}")
        return cls(**rules)

    def blocked(self, catalogue: Catalogue | None) -> Mask | None:
        """The items that no list may hold, whatever else is in it."""
        self._check(catalogue)
        if catalogue is None:
            return None
        blocked, (codes, prices, *_) = catalogue.unavailable, catalogue.attributes
        for name, known, column in (
            ("categories", catalogue.categories, CATEGORY),
            ("brands", catalogue.brands, BRAND),
        ):
            if (wanted := getattr(self, name)) is not None:
                allowed = np.zeros(len(known) + 1, np.bool_)
                allowed[[known[one] for one in _names(wanted, name) if one in known]] = True
                blocked = blocked | ~allowed[codes[:, column]]
        if self.min_price is not None:
            blocked = blocked | ~(prices >= self.min_price)
        if self.max_price is not None:
            blocked = blocked | ~(prices <= self.max_price)
        return blocked

    def _check(self, catalogue: Catalogue | None) -> None:
        for name, column in _COLUMNS.items():
            if getattr(self, name) is not None and (
                catalogue is None or column not in catalogue.feed.columns
            ):
                raise SettingsError(
                    f"{name} needs a catalogue with a {column} column, and this model has none. "
                    "Add one with `starhop update MODEL --items FILE`."
                )
        for name in "min_price", "max_price":
            price = getattr(self, name)
            if price is not None and not (isinstance(price, numbers.Real) and not math.isnan(price)):
                raise SettingsError(f"{name} must be a number, not {price!r}.")
        if self.min_price is not None and self.max_price is not None and self.min_price > self.max_price:
            raise SettingsError(f"min_price ({self.min_price:g}) is above max_price ({self.max_price:g}).")
        most = self.max_per_category
        if most is not None and not (isinstance(most, numbers.Integral) and most >= 1):
            raise SettingsError(f"max_per_category must be a whole number of at least 1, not {most!r}.")


def _names(given: Iterable[str], name: str) -> list[str]:
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        raise SettingsError(f"{name} must be a list of names, such as [{given!r}].")
    return [plain(str(one)) for one in given]
