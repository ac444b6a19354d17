"""A log's rows as arrays, in file order, whatever they were read from."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from starhop.arrays import Array, Floats, Ints, Mask
from starhop.items import PADDING
from starhop.support.spill import gather, pieces

NO_TIME, UNPARSED = -1, -2
"""In place of a time. No time before 1970 is accepted."""
NOTHING = frozenset(["", "na", "n/a", "nan", "nat", "null", "none", "undefined", "\\n", "(not set)"])
"""How exports spell a missing time or user, in lower case. As an item these are ids."""
_MARKED = re.compile(r"""="([^"]*)"|'([-+=@\d][^'\s]*)""")
_ROUNDED = re.compile(r"\d(\.\d+)?[Ee]\+\d\d")


@dataclass(frozen=True)
class Labels:
    """A column of text: row `r` holds `names[codes[r]]`. The order of the names means nothing."""

    codes: Ints
    names: list[str]

    def __getitem__(self, rows: Ints | Mask | slice) -> "Labels":
        return Labels(gather(self.codes, rows), self.names)

    def where(self, test: Callable[[str], object]) -> Mask:
        """The rows whose text passes a test."""
        return np.fromiter(map(test, self.names), np.bool_, len(self.names))[self.codes]

    def equals(self, name: str) -> Mask:
        if name not in self.names:
            return np.zeros(len(self.codes), np.bool_)
        return np.asarray(self.codes == self.names.index(name))

    def used(self) -> Ints:
        """The codes that occur."""
        occurs = np.zeros(len(self.names), np.bool_)
        occurs[self.codes] = True
        return np.flatnonzero(occurs)

    def counts(self) -> dict[str, int]:
        """The rows of each name that occurs."""
        totals = sum(
            np.bincount(self.codes[part], minlength=len(self.names)) for part in pieces(len(self.codes))
        )
        return {self.names[code]: int(np.asarray(totals)[code]) for code in np.flatnonzero(totals)}

    def renamed(self, names: list[str]) -> "Labels":
        """With new names, of which equal ones merge."""
        if names == self.names:
            return self
        numbers: dict[str, int] = {}
        codes = np.array([numbers.setdefault(name, len(numbers)) for name in names], np.int32)
        return Labels(gather(codes, self.codes), list(numbers))

    def tidied(self) -> "Labels":
        """Without padding, and with one spelling for ids that differ only in how accents are encoded."""
        if self._is_ascii_without(PADDING):
            return self
        names = [name.strip(PADDING) for name in self.names]
        if not all(map(str.isascii, names)):
            present = set(names)
            composed = (unicodedata.normalize("NFC", name) for name in names)
            names = [one if one in present else name for name, one in zip(names, composed, strict=True)]
        return self.renamed(names)

    def unmarked(self) -> "Labels":
        """Without the marks by which a spreadsheet keeps a number as text: `'0071` and `="0071"`."""
        if self._is_ascii_without("'\""):
            return self
        if len(self.names) > 2 and all(name[:1] in "'" and name.count("'") < 2 for name in self.names):
            return self.renamed([name[1:] for name in self.names])
        marks = ((name, _MARKED.fullmatch(name)) for name in self.names)
        return self.renamed([(mark[1] or mark[2] or "") if mark else name for name, mark in marks])

    def rounded(self) -> Mask:
        """The rows with an id such as 1.23457E+11, which many ids may have been rounded to."""
        if self._is_ascii_without("+"):
            return np.zeros(len(self.codes), np.bool_)
        return self.where(_ROUNDED.fullmatch)

    def _is_ascii_without(self, characters: str) -> bool:
        """Far quicker than a look at each of millions of names."""
        return self._marks is not None and self._marks.isdisjoint(characters)

    @cached_property
    def _marks(self) -> frozenset[str] | None:
        """Of the characters that an id may need tidying for, those that occur. None beyond ASCII."""
        text = "".join(self.names)
        return frozenset(one for one in PADDING + "'\"+" if one in text) if text.isascii() else None


@dataclass(frozen=True)
class Rows:
    """A role that has no column is None."""

    item: Labels
    unreadable: Mask
    negative: Mask
    """Whether the quantity is."""
    digest: Array
    """A 32-bit hash of every column but the session, the item and the time."""
    session: Labels | None = None
    user: Labels | None = None
    event: Labels | None = None
    time: Ints | None = None
    order: Floats | None = None
    """Infinite where it is empty."""
    context: Ints | None = None
    carried: tuple[Labels, ...] = ()

    def __len__(self) -> int:
        return len(self.digest)

    @property
    def visitor(self) -> Labels:
        """The session, or the user where there is no session column."""
        visitor = self.session or self.user
        assert visitor
        return visitor

    def __getitem__(self, rows: Ints | Mask | slice) -> "Rows":
        columns = {field.name: getattr(self, field.name) for field in fields(self) if field.name != "carried"}
        taken: dict[str, Any] = {
            name: one[rows] if isinstance(one, Labels) else gather(one, rows)
            for name, one in columns.items()
            if one is not None
        }
        return replace(self, **taken, carried=tuple(labels[rows] for labels in self.carried))
