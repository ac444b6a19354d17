"""Products and their variants."""

from dataclasses import dataclass

import numpy as np

from starhop.arrays import Floats, Ints, Mask

NO_PARENT = -1


@dataclass(frozen=True)
class Families:
    groups: list[str]
    """Of each row. Empty for one that stands alone."""
    parents: Ints
    """The row of the product that each row is a variant of, or `NO_PARENT`."""

    @classmethod
    def of(cls, groups: list[str]) -> "Families":
        """Where no row stands for the product itself."""
        return cls(groups, np.full(len(groups), NO_PARENT))

    @classmethod
    def linked(cls, references: list[str], *keys: list[str]) -> "Families":
        """Where a variant refers to its parent by any of the keys. A parent that is not there is a group."""
        rows = {key: row for own in keys[::-1] for row, key in enumerate(own) if key}
        parents = [rows.get(reference, NO_PARENT) for reference in references]
        groups = list(references)
        for row, parent in enumerate(parents):
            if parent != NO_PARENT:
                groups[row] = groups[parent] = next(own[parent] for own in keys if own[parent])
        found = np.array(parents)
        return cls(groups, np.where(found == np.arange(len(found)), NO_PARENT, found))

    @property
    def is_variant(self) -> Mask:
        return np.asarray(self.parents != NO_PARENT)

    def shared(self, values: list[str]) -> list[str]:
        """An empty value takes the parent's, or else the first in the group, as Shopify writes only that."""
        order = [*reversed(range(len(values))), *self.parents[self.is_variant].tolist()]
        firsts = {self.groups[row]: values[row] for row in order if self.groups[row] and values[row]}
        return [value or firsts.get(group, "") for value, group in zip(values, self.groups, strict=True)]

    def inherited(self, marked: Mask) -> Mask:
        """With the variants of marked parents."""
        return marked | (self.is_variant & marked[self.parents])

    def by_any_variant(self, marked: Mask) -> Mask:
        """A parent is marked if any of its variants is, whatever it was."""
        result = marked.copy()
        result[self.parents[self.is_variant]] = False
        result[self.parents[self.is_variant & marked]] = True
        return result

    def with_parents_priced(self, prices: Floats) -> Floats:
        """A parent with no price, or with 0, has the lowest of its variants'."""
        lowest = np.full(len(prices), np.nan)
        np.fmin.at(lowest, self.parents[self.is_variant], prices[self.is_variant])
        return np.where(~(prices > 0) & ~np.isnan(lowest), lowest, prices)
