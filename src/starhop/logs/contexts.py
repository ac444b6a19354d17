"""A click's context, such as its region or device, packed into one number."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from starhop.arrays import Ints
from starhop.items import PADDING
from starhop.logs.hashes import hash_id
from starhop.logs.names import plain_name
from starhop.logs.rows import NOTHING, Labels
from starhop.sessions import CONTEXT_BITS
from starhop.support import spill


def context_code(columns: Sequence[str], values: Mapping[str, object]) -> int:
    """Values that belong to none of the columns are passed over."""
    places = _places(tuple(columns))
    known = {places.get(_plain(name)): value for name, value in values.items() if value is not None}
    return sum(_code(str(value)) << CONTEXT_BITS * at for at, value in known.items() if at is not None)


def context_codes(columns: Sequence[Labels]) -> Ints:
    """The same for each row of a log."""
    packed = spill.stored(np.zeros(len(columns[0].codes), np.int64))
    for at, labels in enumerate(columns):
        codes = np.fromiter(map(_code, labels.names), np.int64, len(labels.names)) << CONTEXT_BITS * at
        for part in spill.pieces(len(packed)):
            packed[part] |= codes[labels.codes[part]]
    return packed


_plain = lru_cache(256)(plain_name)


@lru_cache(16)
def _places(columns: tuple[str, ...]) -> dict[str, int]:
    return {plain_name(name): at for at, name in enumerate(columns)}


@lru_cache(4096)
def _code(value: str) -> int:
    """Saved models hold these numbers. 0 stands for no value."""
    value = value.strip(PADDING).casefold()
    return 0 if value in NOTHING else 1 + hash_id(value) % (2**CONTEXT_BITS - 1)
