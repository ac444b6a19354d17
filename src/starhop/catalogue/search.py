"""Finds items by the words of their ids and titles."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from starhop.arrays import Ints
from starhop.catalogue.texts import Texts
from starhop.inference.lists import offer, sort_heap
from starhop.support.jit import inline, kernel
from starhop.support.selection import lowest_bit

_OWN_BITS, _SHARED_BITS = 128, 512
"""Model folders hold the slices, so these and the hash in `_bits` are a part of their format."""
_MOST_BITS = 32
_SPACE = ord(" ")
_MARKS = re.compile("[\u0300-\u036f]")
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "\u0131": "i", "\u2019": "'"}
)


def folded(text: str) -> str:
    """Without case and accents."""
    if text.isascii():
        return text.lower()
    return _MARKS.sub("", unicodedata.normalize("NFKD", text).casefold()).translate(_PLAIN_LETTERS)


class TextSearch(NamedTuple):
    """A bit-sliced signature file: each short run of a text's bytes sets one of its bits.

    A search reads only the slices of its own runs, and then checks the few texts that have all those bits.
    """

    data: Ints
    offsets: Ints
    slices: Ints
    """A row for each bit, in whose words 64 texts lie side by side."""

    @classmethod
    def of(cls, texts: Iterable[str]) -> "TextSearch":
        own = Texts.of([folded(text) for text in texts])
        return cls(own.data, own.offsets, _slices(own.data, own.offsets))

    def best(self, query: str, ranks: Ints, count: int) -> Ints:
        """The lowest of the texts' distinct `ranks`, among the texts that hold every word."""
        words = Texts.of(folded(query).split())
        return _best(self, words.data, words.offsets, ranks, count)


@inline
def _bits(text: Ints, bits: Ints) -> Ints:
    """An ASCII character has a bit of its own. Runs of two to four bytes within a word share the others."""
    count = run = 0
    for byte in text:
        run = 0 if byte == _SPACE else run << 8 & 0xFFFFFFFF | int(byte)
        if byte < _OWN_BITS:
            bits[count], count = byte, count + 1
        for length in range(2, 5):
            if run >> 8 * length - 8:
                bits[count] = (
                    _OWN_BITS + ((run & (1 << 8 * length) - 1) * 0x2545F4914F6CDD1D >> 40) % _SHARED_BITS
                )
                count += 1
    return bits[:count]


@kernel
def _slices(data: Ints, offsets: Ints) -> Ints:
    texts = len(offsets) - 1
    by_block = np.zeros(((texts + 63) // 64, _OWN_BITS + _SHARED_BITS), np.int64)
    bits = np.empty(4 * np.diff(offsets).max() if texts else 0, np.int64)
    for at in range(texts):
        for bit in _bits(data[offsets[at] : offsets[at + 1]], bits):
            by_block[at // 64, bit] |= 1 << at % 64
    return by_block.T.copy()


@kernel
def _best(search: TextSearch, words: Ints, bounds: Ints, ranks: Ints, count: int) -> Ints:
    data, offsets, slices = search
    likely, bits = np.full(slices.shape[1], -1), np.empty(4 * len(words), np.int64)
    for word in range(len(bounds) - 1):
        for bit in _bits(words[bounds[word] : bounds[word + 1]], bits)[:_MOST_BITS]:
            likely &= slices[bit]
    best, levels = np.full(min(count, len(ranks)), -1, np.int32), np.full(min(count, len(ranks)), -np.inf)
    for block in range(len(likely) if len(best) else 0):
        mask = likely[block]
        while mask:
            at, mask = 64 * block + lowest_bit(mask), mask & (mask - 1)
            if (
                at < len(ranks)
                and -ranks[at] > levels[0]
                and _holds(data[offsets[at] : offsets[at + 1]], words, bounds)
            ):
                offer(best, levels, ranks[at], -ranks[at])
    sort_heap(best, levels)
    return best[best >= 0]


@inline
def _holds(text: Ints, words: Ints, bounds: Ints) -> bool:
    for word in range(len(bounds) - 1):
        first, length, matched = bounds[word], bounds[word + 1] - bounds[word], 0
        for start in range(len(text) - length + 1):
            matched = 0
            while matched < length and text[start + matched] == words[first + matched]:
                matched += 1
            if matched == length:
                break
        if matched < length:
            return False
    return True
