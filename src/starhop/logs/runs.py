"""Arrays cut into runs. A mask of `starts` marks the first element of each run."""

import numpy as np

from starhop.arrays import Array, Ints, Mask


def changes(values: Array) -> Mask:
    """The starts of the runs of equal values."""
    starts = np.ones(len(values), np.bool_)
    np.not_equal(values[1:], values[:-1], out=starts[1:])
    return starts


def run_numbers(starts: Mask) -> Ints:
    return np.cumsum(starts, dtype=np.int32) - 1


def run_offsets(starts: Mask) -> Ints:
    return np.append(np.flatnonzero(starts), len(starts))


def places_in_runs(starts: Mask) -> Ints:
    """How far each element is from the start of its run."""
    return np.arange(len(starts)) - np.flatnonzero(starts)[run_numbers(starts)]


def sort_codes(codes: Ints) -> Ints:
    """A stable argsort of 32-bit codes. Sorting each with its place attached is several times quicker."""
    if (codes[1:] >= codes[:-1]).all():
        return np.arange(len(codes))
    packed = codes.astype(np.int64)
    packed <<= 32
    packed |= np.arange(len(codes), dtype=np.uint32)
    packed.sort()
    packed &= 0xFFFFFFFF
    return packed


def sort_runs(keys: Array, starts: Mask, *arrays: Array) -> None:
    """Sort each run of the arrays by `keys`, stably and in place. Runs in order cost next to nothing."""
    falls = np.flatnonzero((keys[1:] < keys[:-1]) & ~starts[1:])
    if len(falls):
        runs = run_numbers(starts)
        unsorted = np.zeros(runs[-1] + 1, np.bool_)
        unsorted[runs[falls]] = True
        places = np.flatnonzero(unsorted[runs])
        by_key = places[np.argsort(keys[places], kind="stable")]
        sources = by_key[sort_codes(runs[by_key])]
        for array in arrays:
            array[places] = array[sources]
