"""What a shop's catalogue file says of each item."""

import math
from dataclasses import dataclass, field
from typing import Any

from starhop.arrays import Floats, Mask
from starhop.catalogue.categories import split_categories


@dataclass(frozen=True, repr=False)
class Feed:
    """One entry for each distinct id, in the file's order. Missing text is empty."""

    ids: list[str]
    titles: list[str]
    categories: list[str]
    brands: list[str]
    groups: list[str]
    """The sizes or colours of one product share a group."""
    prices: Floats
    """As float64, and NaN where missing."""
    available: Mask
    others: dict[str, list[str]]
    """Every column that has no role, as text."""
    columns: dict[str, str]
    """The column of each role that has one: id, title, category, brand, price, availability, group."""
    notes: tuple[str, ...] = ()
    """Decisions made while reading that the user should hear of, a sentence each."""
    reading: dict[str, Any] = field(default_factory=dict)
    """The options that it was read with, which a later file inherits."""
    time: int = field(default=0, kw_only=True)
    """When it reached a model. A change in a journal holds only over values that are older."""
    later_times: dict[str, list[int]] = field(default_factory=dict, kw_only=True)
    """For a role or another column, when each item's value was merged in, or 0."""
    stated: Mask | None = None
    """Whether the file gave each item's availability. Format 2 did not record it."""
    category_separator: str = ""
    """What stands between the categories of an item that has several."""
    withdrawn: dict[str, str] = field(default_factory=dict)
    """By id, the column whose status, such as draft, takes an item off sale whatever its stock."""

    def __len__(self) -> int:
        return len(self.ids)

    def categories_in(self, text: str) -> list[str]:
        """Those that one of `categories` names."""
        return split_categories(text, self.category_separator)

    def values_by_role(self) -> dict[str, list[Any]]:
        """Each item's value for each role that has a column. A missing one is empty text."""
        stated = self.stated.tolist() if self.stated is not None else [True] * len(self)
        values = {
            "title": self.titles,
            "category": self.categories,
            "brand": self.brands,
            "price": ["" if math.isnan(price) else price for price in self.prices.tolist()],
            "availability": [
                one if said else "" for one, said in zip(self.available.tolist(), stated, strict=True)
            ],
            "group": self.groups,
        }
        return {role: own for role, own in values.items() if role in self.columns}

    def equals(self, other: "Feed | None") -> bool:
        """Whether the two say the same of the same items."""
        return other is self or (
            other is not None
            and (self.ids, self.others, self.columns) == (other.ids, other.others, other.columns)
            and (self.category_separator, self.withdrawn) == (other.category_separator, other.withdrawn)
            and self.values_by_role() == other.values_by_role()
            and (self.time, self.later_times) == (other.time, other.later_times)
        )

    def time_of(self, place: int, name: str) -> int:
        """When an item's value for a role or another column arrived."""
        return max(self.time, self.later_times[name][place] if name in self.later_times else 0)

    def __repr__(self) -> str:
        return f"Feed({len(self):,} items, {int(self.available.sum()):,} available)"
