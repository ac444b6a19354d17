"""Session ids as a model keeps them."""

import hashlib
from collections.abc import Iterable

import numpy as np

from starhop.arrays import Ints


def hash_ids(session_ids: Iterable[str]) -> Ints:
    """Saved models hold these values."""
    digests = (hashlib.blake2b(text.encode(), digest_size=8).digest() for text in session_ids)
    return np.fromiter(digests, "S8").view("<i8")
