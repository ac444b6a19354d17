"""The lists that visitors were shown, as a journal holds them."""

import hashlib
import threading
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from starhop.live.journal.base import Record, encoded
from starhop.sessions import wall_clock

MODEL_ARM, CONTROL_ARM = "model", "control"
_MOST_COUNTED_ITEMS = 20_000


def list_id(session: str, items: list[str], placement: str) -> str:
    """Every server gives the same list for the same session the same id."""
    return hashlib.blake2b(encoded([session, placement, items]).encode(), digest_size=10).hexdigest()


def list_record(session: str, items: list[str], placement: str, arm: str) -> Record:
    body = {"list": list_id(session, items, placement), "session": session, "placement": placement}
    return Record("list", {**body, "arm": arm, "items": items, "time": wall_clock()})


class ShownCounts:
    """For each placement, its lists and how many of them held each item. The rarest items give way."""

    def __init__(self) -> None:
        self._lists: Counter[str] = Counter()
        self._items: dict[str, Counter[str]] = defaultdict(Counter)
        self._lock = threading.Lock()

    def add(self, lists: Iterable[Mapping[str, Any]]) -> None:
        with self._lock:
            for shown in lists:
                name = shown["placement"]
                self._lists[name] += 1
                self._items[name].update(shown["items"])
                if len(self._items[name]) > _MOST_COUNTED_ITEMS:
                    self._items[name] = Counter(dict(self._items[name].most_common(_MOST_COUNTED_ITEMS // 2)))

    def top(self, placement: str | None, k: int) -> tuple[int, list[tuple[str, int]]]:
        """Of one placement, or of all."""
        with self._lock:
            names = [name for name in self._lists if placement in (None, name)]
            items = sum((self._items[name] for name in names), Counter[str]())
            return sum(self._lists[name] for name in names), items.most_common(k)
