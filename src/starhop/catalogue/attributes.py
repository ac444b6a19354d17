"""From a catalogue's text to numbers: codes for the categories, and a vector of terms for each item."""

import itertools
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from starhop.arrays import Floats, Ints, offsets_of, spans
from starhop.catalogue.categories import plain
from starhop.catalogue.feed import Feed
from starhop.items import UNKNOWN, Attributes
from starhop.support.jit import kernel

Value = TypeVar("Value")

_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")
"""Chinese and Japanese have no spaces, so each of their characters is a word."""
_LEVEL = re.compile(r"\s*[>/.|]\s*")
_MOST_WORDS, _MOST_OTHERS, _LONGEST_VALUE = 30, 20, 40
_WEIGHTS = {"word": 1.0, "category": 1.0, "brand": 1.0, "group": 2.0, "price": 0.7, "other": 0.5}
_PRICE_STEP = math.log(1.25)


class Postings(NamedTuple):
    """Term `t` is in the vectors of `holders[offsets[t]:offsets[t + 1]]`, with those weights."""

    offsets: Ints
    holders: Ints
    weights: Floats

    @classmethod
    def of(cls, attributes: Attributes, rows: Ints, terms: int) -> "Postings":
        """Of these rows, in their order."""
        return cls(*_postings(attributes, rows, terms))


@kernel
def _postings(attributes: Attributes, rows: Ints, count: int) -> tuple[Ints, Ints, Floats]:
    _, _, bounds, terms, weights = attributes
    offsets = np.zeros(count + 2, np.int64)
    for row in rows:
        for term in terms[bounds[row] : bounds[row + 1]]:
            offsets[term + 2] += 1
    offsets = np.cumsum(offsets)
    holders, held = np.empty(offsets[-1], np.int32), np.empty(offsets[-1], np.float32)
    for row in rows:
        for at in range(bounds[row], bounds[row + 1]):
            holders[offsets[terms[at] + 1]], held[offsets[terms[at] + 1]] = row, weights[at]
            offsets[terms[at] + 1] += 1
    return offsets[:-1], holders, held


def taken(attributes: Attributes, rows: Ints) -> Attributes:
    """Of these rows. `UNKNOWN` has no attribute."""
    codes, prices, offsets, terms, weights = attributes
    lengths = np.append(np.diff(offsets), 0)[rows]
    at, own = spans(offsets[rows], lengths), np.where(rows[:, None] == UNKNOWN, UNKNOWN, codes.take(rows, 0))
    return Attributes(own, np.append(prices, np.nan)[rows], offsets_of(lengths), terms[at], weights[at])


def describe(feed: Feed) -> Attributes:
    """By place."""
    found, kinds, count = [], list[Floats](), 0
    for kind, terms_in, cells in _columns(feed):
        owners, terms, distinct = _numbered(terms_in, cells)
        found.append((owners, count + terms))
        kinds.append(np.full(distinct, _WEIGHTS[kind]))
        count += distinct
    owners, terms = map(np.concatenate, zip(*found, strict=True))
    holders = np.bincount(terms, minlength=count)
    rarities = np.log(1 + len(feed) / holders) * np.concatenate(kinds)
    shared = np.flatnonzero(holders[terms] > 1)  # A term that only one item has makes it like no other.
    shared = shared[np.argsort(owners[shared], kind="stable")]
    terms, owners = terms[shared], owners[shared]
    weights = rarities[terms] / np.sqrt(np.bincount(owners, rarities[terms] ** 2))[owners]
    codes = _codes(feed.categories, plain), _codes(feed.brands, plain), _codes(feed.groups, str)
    offsets = offsets_of(np.bincount(owners, minlength=len(feed)))
    return Attributes(np.stack(codes, 1), feed.prices, offsets, terms, weights.astype(np.float32))


def _factorised(values: Iterable[Value]) -> tuple[list[Value], Ints]:
    """The distinct values as they first occur, and each value's place among them."""
    places: defaultdict[Value, int] = defaultdict(itertools.count().__next__)
    codes = np.fromiter(map(places.__getitem__, values), np.int32)
    return list(places), codes


def _codes(names: Sequence[str], key: Callable[[str], str]) -> Ints:
    """A number for each distinct key of the names, or `UNKNOWN` for an empty name."""
    spellings, codes = _factorised(itertools.chain([""], names))
    return np.append(UNKNOWN, _factorised(map(key, spellings[1:]))[1]).astype(np.int32)[codes[1:]]


def _numbered(terms_in: Callable[[Any], Iterable[object]], cells: Iterable[Any]) -> tuple[Ints, Ints, int]:
    """The place and number of each term in a column, and how many differ. A distinct cell is read once."""
    distinct, codes = _factorised(cells)
    lengths: list[int] = []

    def counted(cell: Any) -> Iterable[object]:
        lengths.append(len(own := dict.fromkeys(terms_in(cell))))
        return own

    names, terms = _factorised(itertools.chain.from_iterable(map(counted, distinct)))
    sizes = np.array(lengths, np.int64)
    at = spans(offsets_of(sizes)[codes], sizes[codes])
    return np.repeat(np.arange(len(codes)), sizes[codes]), terms[at], len(names)


def _columns(feed: Feed) -> Iterator[tuple[str, Callable[[Any], Iterable[object]], Iterable[Any]]]:
    """For each column, its kind, the terms in a cell, and the cells."""

    def categories(cell: str) -> Iterator[str]:
        for category in feed.categories_in(cell)[:_MOST_WORDS]:
            levels = _LEVEL.split(plain(category))[:_MOST_WORDS]
            yield from (">".join(levels[: depth + 1]) for depth in range(len(levels)))

    def bands(price: float) -> Iterator[int]:
        for shift in range(2 if price > 0 else 0):  # Neighbouring bands share a term.
            yield math.floor(math.log(price) / _PRICE_STEP) + shift

    yield "word", lambda cell: _WORD.findall(plain(cell))[:_MOST_WORDS], feed.titles
    yield "category", categories, feed.categories
    yield "brand", lambda cell: filter(None, [plain(cell)]), feed.brands
    yield "group", lambda cell: filter(None, [cell]), feed.groups
    yield "price", bands, np.nan_to_num(feed.prices, posinf=0).tolist()
    for cells in list(feed.others.values())[:_MOST_OTHERS]:
        yield "other", lambda cell: [plain(cell)] if 0 < len(cell) <= _LONGEST_VALUE else [], cells
