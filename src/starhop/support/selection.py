"""Narrows many values down to the highest few in vector instructions, where a heap mispredicts branches."""

from typing import Any

import numpy as np

from starhop.arrays import Array, Floats, Ints
from starhop.support.jit import bit_count, inline, kernel

_AT_ONCE = 4


@inline
def ordered(bits: Any) -> Any:
    """From a float32's bits to an integer that sorts as the float does, and back."""
    return np.int32(bits ^ ((bits >> 31) & 0x7FFFFFFF))


@inline
def lowest_bit(mask: int) -> int:
    return bit_count((mask & -mask) - 1)  # type: ignore[no-any-return]


@kernel
def integer_floor(keys: Ints, count: int) -> int:
    """A number that `count` of the keys exceed, or few more, with all their ties. Found by bisection."""
    lowest = highest = keys[0]
    for at in range(len(keys)):
        lowest, highest = min(lowest, keys[at]), max(highest, keys[at])
    low, high = np.int64(lowest) - 1, np.int64(highest)
    while high - low > 1 and count < len(keys):
        middle, found = keys.dtype.type((low + high) >> 1), np.int32(0)
        for at in range(len(keys)):
            found = np.int32(found + (keys[at] > middle))
        if found < count:
            high = np.int64(middle)
        else:
            low = np.int64(middle)
            if found <= count + count // 8:
                break
    return int(low)


@kernel
def float_floor(values: Floats, count: int) -> np.float32:
    """As `integer_floor`, for float32. Values of minus infinity never exceed it."""
    bits, keys = values.view(np.int32), np.empty(len(values), np.int32)
    for at in range(len(keys)):
        keys[at] = ordered(bits[at])
    least = ordered(np.float32(-np.inf).view(np.int32))
    return np.int32(ordered(max(integer_floor(keys, count), least) if len(keys) else least)).view(np.float32)


@kernel
def packed(values: Array, floor: Any) -> Ints:
    """A bit for each value, in words of 64, which is set if the value is over `floor`."""
    flags, own = np.empty(-(-len(values) // 64) * 64, np.uint8), values.dtype.type(floor)
    for at in range(len(values)):
        flags[at] = values[at] > own
    flags[len(values) :] = 0
    eights, words = flags.view(np.int64), np.empty(len(flags) // 64, np.int64)
    for word in range(len(words)):
        bits = 0
        for at in range(8):  # The product gathers eight bytes' lowest bits in its highest byte.
            bits |= (eights[8 * word + at] * 0x0102040810204080 >> 56 & 0xFF) << 8 * at
        words[word] = bits
    return words


@kernel
def places_of(words: Ints) -> Ints:
    """Of the bits that are set, in order."""
    places, count = np.empty(64 * len(words) + _AT_ONCE, np.int32), 0
    for word, bits in enumerate(words):
        at, count = count, count + bit_count(bits)
        while True:  # Too many are written, and then overwritten, so that the loop's end is easy to guess.
            for ahead in range(_AT_ONCE):
                places[np.uint64(at + ahead)], bits = 64 * word + lowest_bit(bits), bits & (bits - 1)
            at += _AT_ONCE
            if not bits:
                break
    return places[:count]


@kernel
def above(values: Array, floor: Any) -> Ints:
    """The places of the values over `floor`, in order."""
    return places_of(packed(values, floor))


@kernel
def leaders(values: Floats, count: int) -> Ints:
    """The places of the `count` highest positive values, of their ties and of a few more, in order."""
    rounded = values.astype(np.float32)
    return above(rounded, max(float_floor(rounded, count), np.float32(0)))
