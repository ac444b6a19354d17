"""From a catalogue's text to numbers: codes for the categories, and a vector of terms for each item."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import chain, starmap
from typing import Any, NamedTuple

import numpy as np

from starhop.arrays import Floats, Ints, offsets_of, spans
from starhop.catalogue.categories import plain
from starhop.catalogue.feed import Feed
from starhop.items import UNKNOWN, Attributes
from starhop.support.jit import kernel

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


def _codes(names: Sequence[str], key: Callable[[str], str]) -> Ints:
    """A number for each distinct key of the names, or `UNKNOWN` for an empty name."""
    numbers: dict[str, int] = {}
    spellings = {name: numbers.setdefault(key(name), len(numbers)) for name in dict.fromkeys(names) if name}
    return np.array([spellings.get(name, UNKNOWN) for name in names], np.int32)


def describe(feed: Feed) -> Attributes:
    """By place."""
    numbers: dict[tuple[str, str], int] = {}

    def numbered(
        terms_in: Callable[[Any], Iterable[tuple[str, str]]], cells: Iterable[Any]
    ) -> Iterator[list[int]]:
        """Each distinct cell is looked at once."""
        return map(
            cache(
                lambda cell: [
                    numbers.setdefault(term, len(numbers)) for term in dict.fromkeys(terms_in(cell))
                ]
            ),
            cells,
        )

    own = [[*chain(*parts)] for parts in zip(*starmap(numbered, _columns(feed)), strict=True)]
    terms = np.fromiter(chain.from_iterable(own), np.int32)
    owners, holders = np.repeat(np.arange(len(own)), [len(one) for one in own]), np.bincount(terms)
    rarities = np.log(1 + len(own) / holders) * np.array([_WEIGHTS[kind] for kind, _ in numbers])
    shared = holders[terms] > 1  # A term that only one item has makes it like no other.
    terms, owners = terms[shared], owners[shared]
    weights = rarities[terms] / np.sqrt(np.bincount(owners, rarities[terms] ** 2))[owners]
    codes = _codes(feed.categories, plain), _codes(feed.brands, plain), _codes(feed.groups, str)
    offsets = offsets_of(np.bincount(owners, minlength=len(own)))
    return Attributes(np.stack(codes, 1), feed.prices, offsets, terms, weights.astype(np.float32))


def _columns(feed: Feed) -> Iterator[tuple[Callable[[Any], Iterable[tuple[str, str]]], Iterable[Any]]]:
    """For each column, the terms in a cell, and the cells."""

    def categories(cell: str) -> Iterator[tuple[str, str]]:
        for category in feed.categories_in(cell)[:_MOST_WORDS]:
            levels = _LEVEL.split(plain(category))[:_MOST_WORDS]
            yield from (("category", ">".join(levels[: depth + 1])) for depth in range(len(levels)))

    def prices(price: float) -> Iterator[tuple[str, str]]:
        for shift in range(2 if 0 < price < math.inf else 0):  # Neighbouring bands share a term.
            yield "price", str(math.floor(math.log(price) / _PRICE_STEP) + shift)

    def other(column: str, cell: str) -> list[tuple[str, str]]:
        return [("other", f"{column}={plain(cell)}")] if 0 < len(cell) <= _LONGEST_VALUE else []

    yield lambda cell: (("word", word) for word in _WORD.findall(plain(cell))[:_MOST_WORDS]), feed.titles
    yield categories, feed.categories
    yield lambda cell: [("brand", plain(cell))] if plain(cell) else [], feed.brands
    yield lambda cell: [("group", cell)] if cell else [], feed.groups
    yield prices, np.nan_to_num(feed.prices, posinf=0).tolist()
    for column in list(feed.others)[:_MOST_OTHERS]:
        yield partial(other, column), feed.others[column]
