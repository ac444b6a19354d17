"""Ids as a model keeps them."""

import hashlib
from collections.abc import Iterable

import numpy as np

from starhop.arrays import Ints


def hash_ids(ids: Iterable[str]) -> Ints:
    """Saved models hold these values."""
    return np.fromiter(map(_digest, ids), "S8").view("<i8")


def hash_id(text: str) -> int:
    return int.from_bytes(_digest(text), "little", signed=True)


def user_alias(user: str) -> str:
    return f"user {user}"


def session_alias(session: str) -> str:
    return f"session {session}"


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest()
