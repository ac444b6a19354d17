"""One bit for each component of an item's vector, by which a scan shortlists a large catalogue."""

import numpy as np

from starhop.arrays import Floats, Ints, Mask
from starhop.support.jit import bit_count, kernel
from starhop.support.selection import above, integer_floor

FEWEST_ITEMS, FEWEST_COMPONENTS = 8192, 64
"""With fewer items a full scan is quick, and fewer signs say too little."""
NO_SIGNS: Ints = np.zeros((0, 0), np.int64)
_SHORTEST, _FOR_EACH_WANTED = 1024, 16
_STRIDE = 7
"""The shortlist's floor is taken from one item in so many."""
_LEVEL = 0.8
"""A query's components are rounded to 0 to 3 times this share of their mean size."""


def signs_of(vectors: Floats) -> Ints:
    """A row for each 64 components, and a column for each vector. Their common mean must be gone."""
    padded = np.pad(vectors > 0, ((0, 0), (0, -vectors.shape[1] % 64)))
    return np.packbits(padded, 1, bitorder="little").view("<i8").T


@kernel
def shortlist(signs: Ints, query: Floats, wanted: int, blocked: Mask) -> tuple[Ints, Mask]:
    """Items among which the `wanted` best nearly always are, and which of them are in the list's worse half.

    There are none where a full scan would cost little more.
    """
    length = max(_SHORTEST, _FOR_EACH_WANTED * wanted)
    if 4 * length > signs.shape[1]:
        return np.zeros(0, np.int32), np.zeros(0, np.bool_)
    agreements, unit = np.ones(signs.shape[1], np.int16), max(_LEVEL * np.abs(query).mean(), 1e-30)
    for word in range(len(signs)):
        negative = ones = twos = 0
        for bit, value in enumerate(query[64 * word : 64 * word + 64]):
            level = int(min(abs(value) / unit + 0.5, 3))
            negative, ones, twos = (
                negative | (value < 0) << bit,
                ones | (level & 1) << bit,
                twos | (level >> 1) << bit,
            )
        own = signs[word]
        for item in range(len(own)):
            same = own[item] ^ negative
            agreements[item] += np.int16(bit_count(same & ones) + 2 * bit_count(same & twos))
    for item in range(min(len(agreements), len(blocked))):
        agreements[item] = 0 if blocked[item] else agreements[item]
    items = above(agreements, max(integer_floor(agreements[::_STRIDE].copy(), length // _STRIDE), 0))
    kept = agreements[items]
    return items, kept <= (integer_floor(kept, len(kept) // 2) if len(kept) else 0)
