"""One bit for each component of an item's vector, by which a scan shortlists a large catalogue.

The bits are sliced: a word holds one component of 64 items, so that logical operations add for all at once.
"""

import numpy as np

from starhop.arrays import Floats, Ints, Mask
from starhop.support.jit import bit_count, inline, kernel
from starhop.support.selection import packed, places_of

FEWEST_ITEMS, FEWEST_COMPONENTS = 8192, 64
"""With fewer items a full scan is quick, and fewer signs say too little."""
NO_SIGNS: Ints = np.zeros((0, 0), np.int64)
_SHORTEST, _FOR_EACH_WANTED = 1024, 16
_LEVEL = 0.8
"""A query's components are rounded to 0 to 3 times this share of their mean size."""


def signs_of(vectors: Floats) -> Ints:
    """A row for each component, and one of zeros. The vectors' common mean must be gone."""
    padded = np.pad((vectors > 0).T, ((0, 1), (0, -len(vectors) % 64)))
    return np.ascontiguousarray(np.packbits(padded, 1, bitorder="little")).view("<i8")


@kernel
def shortlist(signs: Ints, items: int, query: Floats, wanted: int, blocked: Mask) -> tuple[Ints, Mask]:
    """Items among which the `wanted` best nearly always are, and which of them are in the list's worse half.

    There are none where a full scan would cost little more.
    """
    length = max(_SHORTEST, _FOR_EACH_WANTED * wanted)
    if 4 * length > items or not len(signs):
        return np.zeros(0, np.int32), np.zeros(0, np.bool_)
    agreements, among = _agreements(signs, query), np.full(signs.shape[1], -1, np.int64)
    among[-1] = -1 if items % 64 == 0 else (1 << items % 64) - 1
    for word, bits in enumerate(packed(blocked[:items], 0)):
        among[word] &= ~bits
    kept = _highest(agreements, among, length)
    places = places_of(kept)
    better, doubtful = _highest(agreements, kept, len(places) // 2), np.empty(len(places), np.bool_)
    for at, item in enumerate(places):
        doubtful[at] = not better[item >> 6] >> (item & 63) & 1
    return places, doubtful


@kernel
def _agreements(signs: Ints, query: Floats) -> Ints:
    """Each item's summed levels of the components whose sign it shares, with a row a binary digit."""
    unit = max(_LEVEL * np.abs(query).mean(), 1e-30)
    levels = np.minimum(np.abs(query) / unit + 0.5, 3).astype(np.int64)
    digits, most = np.zeros((max(_digits(levels.sum()), 4), signs.shape[1]), np.int64), 0
    carries = np.empty(signs.shape[1], np.int64)
    for digit in range(2):
        chosen = np.flatnonzero(levels >> digit & 1)
        rows, flips = np.full(len(chosen) + 7, len(query)), np.zeros(len(chosen) + 7, np.int64)
        for at, row in enumerate(chosen):
            rows[at], flips[at] = row, -1 if query[row] < 0 else 0
        for first in range(0, len(chosen), 8):
            _add_eight(signs, rows[first:], flips[first:], digits[digit:], carries)
            most += 8 << digit
            for higher in range(digit + 3, min(_digits(most), len(digits))):
                row = digits[higher]
                for word in range(len(row)):
                    row[word], carries[word] = row[word] ^ carries[word], row[word] & carries[word]
    return digits


@inline
def _digits(number: int) -> int:
    return int(np.log2(number + 0.5)) + 1


@inline
def _full_adder(a: int, b: int, c: int) -> tuple[int, int]:
    return a ^ b ^ c, (a & b) | ((a ^ b) & c)


@kernel
def _add_eight(signs: Ints, rows: Ints, flips: Ints, digits: Ints, carries: Ints) -> None:
    """Add eight rows of signs to the three lowest digits, by a tree of carry-save adders."""
    a, b, c, d = signs[rows[0]], signs[rows[1]], signs[rows[2]], signs[rows[3]]
    e, f, g, h = signs[rows[4]], signs[rows[5]], signs[rows[6]], signs[rows[7]]
    fa, fb, fc, fd, fe, ff, fg, fh = flips[:8]
    for at in range(len(carries)):
        ones, first = _full_adder(digits[0, at], a[at] ^ fa, b[at] ^ fb)
        ones, second = _full_adder(ones, c[at] ^ fc, d[at] ^ fd)
        twos, early = _full_adder(digits[1, at], first, second)
        ones, first = _full_adder(ones, e[at] ^ fe, f[at] ^ ff)
        digits[0, at], second = _full_adder(ones, g[at] ^ fg, h[at] ^ fh)
        digits[1, at], late = _full_adder(twos, first, second)
        digits[2, at], carries[at] = _full_adder(digits[2, at], early, late)


@kernel
def _highest(digits: Ints, among: Ints, count: int) -> Ints:
    """The bits of the `count` highest numbers `among` those, with their ties. It goes down the digits."""
    ahead, level = np.zeros(len(among), np.int64), among.copy()
    for digit in range(len(digits) - 1, -1, -1):
        row, found = digits[digit], 0  # A reversed view would have no known stride, and so no vector loops.
        for word in range(len(level)):
            found += bit_count(ahead[word] | level[word] & row[word])
        too_few = -np.int64(found < count)
        for word in range(len(level)):
            ahead[word] |= level[word] & row[word] & too_few
            level[word] &= row[word] ^ too_few
    return ahead | level
