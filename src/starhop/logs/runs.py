"""Arrays cut into runs. A mask of `starts` marks the first element of each run."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from starhop.arrays import Array, Ints, Mask
from starhop.support import spill

_RUNS_AT_ONCE = 256  # Many short sorts stay in the processor's cache, which one long sort does not.


def changes(values: Array) -> Mask:
    """The starts of the runs of equal values."""
    starts = np.ones(len(values), np.bool_)
    np.not_equal(values[1:], values[:-1], out=starts[1:])
    return starts


def run_numbers(starts: Mask) -> Ints:
    return np.cumsum(starts, dtype=np.int32) - 1


def run_offsets(starts: Mask) -> Ints:
    return np.append(np.flatnonzero(starts), len(starts))


def whole_runs(starts: Mask) -> Iterator[slice]:
    """The steps of a pass over long arrays, none of which cuts a run."""
    firsts = (at + int(starts[at:].argmax()) for at in range(0, len(starts), spill.PIECE))
    return spill.steps((at for at in firsts if starts[at]), len(starts))


def places_in_runs(starts: Mask) -> Ints:
    """How far each element is from the start of its run."""
    return np.arange(len(starts)) - np.flatnonzero(starts)[run_numbers(starts)]


def sort_codes(codes: Ints) -> Ints:
    """A stable argsort of 32-bit codes. Sorting each with its place attached is several times quicker."""
    if (codes[1:] >= codes[:-1]).all():
        return spill.stored(np.arange(len(codes)))
    packed = codes.astype(np.int64)
    packed <<= 32
    packed |= np.arange(len(codes), dtype=np.uint32)
    packed.sort()
    packed &= 0xFFFFFFFF
    return spill.stored(packed)


def sort_runs(keys: Array, starts: Mask, *arrays: Array) -> None:
    """Sort each run of the arrays by `keys`, stably and in place. Runs in order cost next to nothing."""
    falls = (keys[1:] < keys[:-1]) & ~starts[1:]
    if not falls.any():
        return
    for first, end in pairwise([*np.flatnonzero(starts)[::_RUNS_AT_ONCE].tolist(), len(starts)]):
        if falls[first:end].any():
            order = np.lexsort((keys[first:end], run_numbers(starts[first:end])))
            for array in arrays:
                array[first:end] = array[first:end][order]
