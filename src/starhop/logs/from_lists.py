"""Sessions that come as lists of item ids."""

import hashlib
from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np

from starhop.errors import LogError
from starhop.items import ItemIndex, texts, tidy
from starhop.logs.log import Log
from starhop.sessions import Sessions


def is_sessions(source: Any) -> bool:
    """As against a list of files or tables."""
    return isinstance(source, list | tuple) and bool(source) and all(map(_is_list, source))


def is_examples(source: Any) -> bool:
    """Whether it is a pair of prefixes and their next items."""
    is_pair = isinstance(source, list | tuple) and len(source) == 2 and is_sessions(source[0])
    return is_pair and _is_list(source[1]) and not any(map(_is_list, source[1]))


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple | np.ndarray)


def sessions_of(lists: Iterable[Iterable[Any]]) -> tuple[Sessions, ItemIndex]:
    """Items are sorted by id, as in any log."""
    named = [list(map(tidy, texts(one, f"Session {number}"))) for number, one in enumerate(lists, 1)]
    for number, one in enumerate(named, 1):
        if not one or not all(one):
            raise LogError(f"Session {number:,} is empty, or has an empty id.")
    items = ItemIndex(sorted(set(chain.from_iterable(named))))
    offsets = np.cumsum([0, *map(len, named)])
    return Sessions(items.rows(chain.from_iterable(named)), offsets), items


def log_of(sessions: Sessions, items: ItemIndex) -> Log:
    """Sessions without ids are named after their content, so that other lists are not taken for them."""
    digest = hashlib.sha256(
        sessions.clicks.tobytes() + sessions.offsets.tobytes() + ascii(items.ids).encode()
    )
    name = digest.hexdigest()[:8]
    ids = np.array([f"{name}-{number}" for number in range(1, len(sessions) + 1)], object)
    return Log(sessions, items, ids, len(sessions.clicks))
