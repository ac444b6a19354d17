"""From a catalogue's text to numbers: codes for the categories, and a vector of terms for each item."""

import math
import re
from collections.abc import Iterator, Sequence

import numpy as np

from starhop.arrays import Ints, offsets_of, spans
from starhop.catalogue.categories import plain
from starhop.catalogue.feed import Feed
from starhop.items import UNKNOWN, Attributes, ItemIndex

_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")
"""Chinese and Japanese have no spaces, so each of their characters is a word."""
_LEVEL = re.compile(r"\s*[>/.|]\s*")
_MOST_WORDS, _MOST_OTHERS, _LONGEST_VALUE = 30, 20, 40
_WEIGHTS = {"word": 1.0, "category": 1.0, "brand": 1.0, "group": 2.0, "price": 0.7, "other": 0.5}
_PRICE_STEP = math.log(1.25)


def codes_of(names: list[str]) -> tuple[dict[str, int], Ints]:
    """A number for each distinct name, and each name's number, or `UNKNOWN` if it is empty."""
    numbers: dict[str, int] = {}
    spellings = {name: numbers.setdefault(plain(name), len(numbers)) for name in dict.fromkeys(names) if name}
    return numbers, np.array([spellings.get(name, UNKNOWN) for name in names], np.int32)


def attributes_for(feed: Feed | None, ids: Sequence[str]) -> Attributes | None:
    return None if feed is None else describe(feed, ItemIndex(feed.ids).rows(ids))


def describe(feed: Feed, places: Ints) -> Attributes:
    """For items with these places in the catalogue. One that is not in it has `UNKNOWN`, and no attribute."""
    numbers: dict[tuple[str, str], int] = {}
    own = [
        [numbers.setdefault(term, len(numbers)) for term in dict.fromkeys(_terms(feed, at))]
        for at in range(len(feed))
    ]
    terms = np.fromiter((term for one in own for term in one), np.int32)
    owners, holders = np.repeat(np.arange(len(own)), [len(one) for one in own]), np.bincount(terms)
    rarities = np.log(1 + len(own) / holders) * np.array([_WEIGHTS[kind] for kind, _ in numbers])
    shared = holders[terms] > 1  # A term that only one item has makes it like no other.
    terms, owners = terms[shared], owners[shared]
    weights = rarities[terms] / np.sqrt(np.bincount(owners, rarities[terms] ** 2))[owners]
    offsets = offsets_of(np.bincount(owners, minlength=len(own) + 1))
    lengths = np.diff(offsets)[places]
    at = spans(offsets[:-1][places], lengths)
    groups: dict[str, int] = {"": UNKNOWN}
    codes = [codes_of(feed.categories)[1], codes_of(feed.brands)[1]]
    codes.append(np.array([groups.setdefault(name, len(groups) - 1) for name in feed.groups]))
    return Attributes(
        np.stack([np.append(one, UNKNOWN)[places] for one in codes], 1).astype(np.int32),
        np.append(feed.prices, np.nan)[places],
        offsets_of(lengths),
        terms[at],
        weights[at].astype(np.float32),
    )


def _terms(feed: Feed, at: int) -> Iterator[tuple[str, str]]:
    for word in _WORD.findall(plain(feed.titles[at]))[:_MOST_WORDS]:
        yield "word", word
    for category in feed.categories_in(feed.categories[at])[:_MOST_WORDS]:
        levels = _LEVEL.split(plain(category))[:_MOST_WORDS]
        for depth in range(len(levels)):
            yield "category", ">".join(levels[: depth + 1])
    for kind, value in ("brand", plain(feed.brands[at])), ("group", feed.groups[at]):
        if value:
            yield kind, value
    if 0 < feed.prices[at] < math.inf:
        step = math.floor(math.log(feed.prices[at]) / _PRICE_STEP)
        yield from (("price", str(step + shift)) for shift in range(2))  # Neighbouring bands share a term.
    for column in list(feed.others)[:_MOST_OTHERS]:
        if 0 < len(value := feed.others[column][at]) <= _LONGEST_VALUE:
            yield "other", f"{column}={plain(value)}"
