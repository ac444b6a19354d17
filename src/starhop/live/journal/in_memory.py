"""What stands in for a journal in a program that stores nothing."""

import threading
from collections import OrderedDict
from collections.abc import Sequence

from starhop.live.journal.base import Entry, ItemChanges, Journal, Kind, Record
from starhop.logs.hashes import hash_id
from starhop.sessions import wall_clock

MOST_REMEMBERED_IDS = 200_000


class MemoryJournal(Journal):
    """It has one reader, and drops what that has read."""

    name = "in memory"

    def __init__(self) -> None:
        self._lock, self._position = threading.Lock(), 0
        self._entries: list[Entry] = []
        self._ids: OrderedDict[int, None] = OrderedDict()

    def identity(self) -> str:
        return self.name

    def append(self, records: Sequence[Record]) -> int:
        with self._lock:
            now, first = wall_clock(), self._position
            for kind, body in records:
                if kind == "event" and "id" in body:
                    if (key := hash_id(body["id"])) in self._ids:
                        continue
                    self._ids[key] = None
                    if len(self._ids) > MOST_REMEMBERED_IDS:
                        self._ids.popitem(last=False)
                self._position += 1
                self._entries.append(Entry(self._position, now, kind, body))
            return self._position - first

    def read(self, after: int) -> list[Entry]:
        with self._lock:
            entries, self._entries = self._entries, []
            return entries

    def position_before(self, time: int) -> int:
        return 0

    def newest(self, kind: Kind | None = None) -> Entry | None:
        with self._lock:
            return next((entry for entry in self._entries[::-1] if kind in (None, entry.kind)), None)

    def item_changes(self) -> ItemChanges:
        return {}

    def expire(self, keep: int | None = None) -> None:
        """It keeps nothing."""

    def erase(self, entries: Sequence[Entry]) -> None:
        """It keeps nothing."""

    def close(self) -> None:
        """It holds no connection."""
