"""The rules of a request that go by the catalogue."""

import math
import numbers
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from starhop.arrays import Ints, Mask
from starhop.errors import SettingsError
from starhop.inference.lists import NO_ITEM, Lists, Rules
from starhop.items import UNKNOWN
from starhop.products import BRAND, CATEGORY, GROUP
from starhop.shelf.describing import plain
from starhop.shelf.shelf import Shelf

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

    def blocked(self, shelf: Shelf | None) -> Mask | None:
        """The items that no list may hold, whatever else is in it."""
        self._check(shelf)
        if shelf is None:
            return None
        blocked, (codes, prices, *_) = shelf.unavailable, shelf.attributes
        for name, known, column in (
            ("categories", shelf.categories, CATEGORY),
            ("brands", shelf.brands, BRAND),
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

    def _check(self, shelf: Shelf | None) -> None:
        for name, column in _COLUMNS.items():
            if getattr(self, name) is not None and (shelf is None or column not in shelf.products.columns):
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

    def needs_variety(self, shelf: Shelf) -> bool:
        return self.max_per_category is not None or "group" in shelf.products.columns

    def varied(self, shelf: Shelf, ask: Callable[[Rules], Lists], rules: Rules, session: Ints) -> Lists:
        """One session's list, with one item of a group and none of the session's, and few of a category.

        Where that leaves it short, the model is asked again without the used groups and full categories.
        """
        categories, groups = shelf.attributes.codes[:, CATEGORY], shelf.attributes.codes[:, GROUP]
        used, counts = set(() if rules.repeats else groups[session].tolist()), Counter[int]()
        most, blocked = self.max_per_category or rules.k, rules.mask.copy()
        blocked[session] |= not rules.repeats
        lists, size = Lists.empty(1, rules.k), 0
        while True:
            found = ask(replace(rules, k=min(3 * rules.k, len(groups)), blocked=blocked))
            items = found.items[0][found.items[0] != NO_ITEM]
            for item, score, group, category in zip(
                items, found.scores[0], groups[items].tolist(), categories[items].tolist(), strict=False
            ):
                if (group == UNKNOWN or group not in used) and (
                    category == UNKNOWN or counts[category] < most
                ):
                    used.add(group)
                    counts[category] += 1
                    lists.items[0, size], lists.scores[0, size] = (
                        item,
                        min(score, lists.scores[0, size - 1]) if size else score,
                    )
                    size += 1
                    if size == rules.k:
                        return lists
            if len(items) < found.items.shape[1]:
                return lists
            full = [category for category, count in counts.items() if count >= most and category != UNKNOWN]
            blocked = blocked | np.isin(groups, [*used - {UNKNOWN}]) | np.isin(categories, full)
            blocked[items] = True


def _names(given: Iterable[str], name: str) -> list[str]:
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        raise SettingsError(f"{name} must be a list of names, such as [{given!r}].")
    return [plain(str(one)) for one in given]
