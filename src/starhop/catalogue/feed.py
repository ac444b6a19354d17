"""What a shop's catalogue file says of each item."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from starhop.arrays import Floats, Ints, Mask
from starhop.catalogue.categories import split_categories
from starhop.catalogue.texts import TextIndex, Texts

TEXTS = "ids", "titles", "categories", "brands", "groups"


@dataclass(frozen=True, eq=False, repr=False)
class Feed:
    """One entry for each distinct id, in the file's order. Missing text is empty."""

    ids: Sequence[str]
    titles: Sequence[str]
    categories: Sequence[str]
    brands: Sequence[str]
    groups: Sequence[str]
    """The sizes or colours of one product share a group."""
    prices: Floats
    """As float64, and NaN where missing."""
    available: Mask
    others: Mapping[str, Sequence[str]]
    """Every column that has no role, as text."""
    columns: dict[str, str]
    """The column of each role that has one: id, title, category, brand, price, availability, group."""
    notes: tuple[str, ...] = ()
    """Decisions made while reading that the user should hear of, a sentence each."""
    reading: dict[str, Any] = field(default_factory=dict)
    """The options that it was read with, which a later file inherits."""
    time: int = field(default=0, kw_only=True)
    """When it reached a model. A change in a journal holds only over values that are older."""
    later_times: Mapping[str, Sequence[int]] = field(default_factory=dict, kw_only=True)
    """For a role or another column, when each item's value was merged in, or 0."""
    stated: Mask | None = None
    """Whether the file gave each item's availability. Format 2 did not record it."""
    category_separator: str = ""
    """What stands between the categories of an item that has several."""
    withdrawn: dict[str, str] = field(default_factory=dict)
    """By id, the column whose status, such as draft, takes an item off sale whatever its stock."""

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def index(self) -> TextIndex:
        """Gives the places of ids."""
        return TextIndex(Texts.of(self.ids))

    def categories_in(self, text: str) -> list[str]:
        """Those that one of `categories` names."""
        return split_categories(text, self.category_separator)

    def values_by_role(self) -> dict[str, list[Any]]:
        """Each item's value for each role that has a column. A missing one is empty text."""
        stated = self.stated.tolist() if self.stated is not None else [True] * len(self)
        values: dict[str, Sequence[Any]] = {
            "title": self.titles,
            "category": self.categories,
            "brand": self.brands,
            "price": ["" if math.isnan(price) else price for price in self.prices.tolist()],
            "availability": [
                one if said else "" for one, said in zip(self.available.tolist(), stated, strict=True)
            ],
            "group": self.groups,
        }
        return {role: list(own) for role, own in values.items() if role in self.columns}

    def equals(self, other: "Feed | None") -> bool:
        """Whether the two say the same of the same items."""
        return other is self or (
            other is not None
            and (self.time, self.columns, self.withdrawn) == (other.time, other.columns, other.withdrawn)
            and self.describes_as(other)
            and ("availability" not in self.columns or np.array_equal(self._stock, other._stock))
            and self.later_times.keys() == other.later_times.keys()
            and all(np.array_equal(own, other.later_times[name]) for name, own in self.later_times.items())
        )

    def describes_as(self, other: "Feed") -> bool:
        """Whether the two have the same items, texts and prices, whatever is in stock."""
        return other is self or (
            all(
                getattr(self, name) == getattr(other, name)
                for name in (*TEXTS, "others", "category_separator")
            )
            and np.array_equal(self.prices, other.prices, equal_nan=True)
        )

    @property
    def _stock(self) -> Ints:
        return np.where(True if self.stated is None else self.stated, self.available, -1)

    def time_of(self, place: int, name: str) -> int:
        """When an item's value for a role or another column arrived."""
        return max(self.time, self.later_times[name][place] if name in self.later_times else 0)

    def __repr__(self) -> str:
        return f"Feed({len(self):,} items, {int(self.available.sum()):,} available)"
