"""Sessions whose clicks share one time, so that their order in the file is an accident."""

import hashlib
from collections.abc import Iterable

import numpy as np

from starhop.arrays import Array, Mask
from starhop.logs.rows import Labels
from starhop.logs.runs import changes, places_in_runs, run_numbers, sort_runs

BASKET_PERCENT = 90


def look_like_baskets(starts: Mask, new_times: Mask) -> bool:
    steps, tied = np.count_nonzero(~starts), np.count_nonzero(~new_times)
    return bool(100 * tied > BASKET_PERCENT * steps)


def shuffle_keys(items: Labels, starts: Mask, session_ids: Array, seed: int) -> Array:
    """A random key for each click that depends only on the seed, its session's id and its item's id."""
    order = np.arange(len(starts))
    sort_runs(items.codes, starts, order)
    repeats = np.empty(len(starts), np.uint64)  # Or the copies of an item would always end up side by side.
    repeats[order] = places_in_runs(starts | changes(items.codes[order]))
    sessions = _hashes(f"{seed} {name}" for name in session_ids)[run_numbers(starts)]
    return _mix(_mix(sessions + repeats) ^ _hashes(items.names)[items.codes])


def _hashes(names: Iterable[str]) -> Array:
    digests = b"".join(hashlib.blake2b(name.encode(), digest_size=8).digest() for name in names)
    return np.frombuffer(digests, "<u8")


def _mix(values: Array) -> Array:
    """The finaliser of SplitMix64."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        values = (values ^ (values >> np.uint64(shift))) * np.uint64(factor)
    return values
