"""What a shop's catalogue file says of each item."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from starhop.arrays import Floats, Ints, Mask

CATEGORY, BRAND, GROUP = range(3)


@dataclass(frozen=True, repr=False)
class Products:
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

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"Products({len(self):,} items, {int(self.available.sum()):,} available)"


class Attributes(NamedTuple):
    """A catalogue as numbers, by a model's item rows."""

    codes: Ints
    """Each item's `CATEGORY`, `BRAND` and `GROUP`, or -1."""
    prices: Floats
    offsets: Ints
    terms: Ints
    weights: Floats
    """Item `i`'s vector has length 1, with `weights[offsets[i]:offsets[i + 1]]` at those `terms`."""
