"""Sessions whose clicks share one time, so that their order in the file is an accident."""

import numpy as np

from starhop.arrays import Array, Ints, Mask
from starhop.logs.hashes import hash_ids
from starhop.logs.rows import Labels
from starhop.logs.runs import changes, places_in_runs, run_numbers, sort_runs, whole_runs
from starhop.support import spill

BASKET_PERCENT = 90


def look_like_baskets(starts: Mask, new_times: Mask) -> bool:
    steps, tied = np.count_nonzero(~starts), np.count_nonzero(~new_times)
    return bool(100 * tied > BASKET_PERCENT * steps)


def shuffle_keys(items: Labels, starts: Mask, session_ids: Array, seed: int) -> Array:
    """A random key for each click that depends only on the seed, its session's id and its item's id."""
    item_hashes = hash_ids(items.names).view("<u8")
    session_hashes = hash_ids(f"{seed} {name}" for name in session_ids).view("<u8")
    keys, done = spill.empty(len(starts), np.uint64), 0
    for part in whole_runs(starts):
        codes, sessions = items.codes[part], done + run_numbers(starts[part])
        keys[part] = _mix(_mix(session_hashes[sessions] + _repeats(codes, starts[part])) ^ item_hashes[codes])
        done = int(sessions[-1]) + 1
    return keys


def _repeats(codes: Ints, starts: Mask) -> Array:
    """Numbers a session's copies of an item, which would otherwise always end up side by side."""
    order = np.arange(len(starts))
    sort_runs(codes, starts, order)
    repeats = np.empty(len(starts), np.uint64)
    repeats[order] = places_in_runs(starts | changes(codes[order]))
    return repeats


def _mix(values: Array) -> Array:
    """The finaliser of SplitMix64."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        values = (values ^ (values >> np.uint64(shift))) * np.uint64(factor)
    return values
