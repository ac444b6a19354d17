"""Reads a journal, from where a model stands in it, into that model's live state."""

import threading

from starhop.api.following.state import LiveState
from starhop.api.following.stock import ChangingCatalogue
from starhop.api.runtime import Runtime
from starhop.live.journal.base import ENTRIES_AT_ONCE, Entry, Journal
from starhop.live.shown import ShownCounts


class Follower:
    def __init__(self, model: Runtime, journal: Journal) -> None:
        self.journal, self.stock = journal, ChangingCatalogue(model)
        self.state: LiveState | None = None
        """None until the journal has been reached."""
        self.newest_event: int | None = None
        """When the journal received it."""
        self.shown = ShownCounts()
        self._bookmark, self._lock = model.bookmark, threading.Lock()
        self._position = 0
        self._by_time = True

    def catch_up(self) -> None:
        """Take in all that the journal holds now."""
        with self._lock:
            while self.state:
                entries = self.journal.read(self._position)
                if any(entry.kind == "erasure" for entry in entries):
                    break  # Faded counts cannot be taken back, so they are counted again.
                if entries:
                    self._count(entries, self.state)
                    self._position = entries[-1].position
                if len(entries) < ENTRIES_AT_ONCE:
                    return
            self._start()

    def _start(self) -> None:
        """Count from the model's bookmark. If the journal fails on the way, the state stays as it was."""
        journal, bookmark = self.journal, self._bookmark
        self._by_time, position = not bookmark.is_in(journal), bookmark.start(journal)
        newest = journal.newest()
        self.stock.apply(journal.item_changes())
        state, self.shown = LiveState(self.stock.model, has_events=not self._by_time), ShownCounts()
        if event := journal.newest("event"):
            self.newest_event = event.received
        while newest and position < newest.position and (entries := journal.read(position)):
            # A later erasure may be of events that have just been counted, so it is left for `catch_up`.
            if entries := [entry for entry in entries if entry.position <= newest.position]:
                self._count(entries, state)
            position = entries[-1].position if entries else newest.position
        self.state, self._position = state, position

    def _count(self, entries: list[Entry], state: LiveState) -> None:
        events = [entry for entry in entries if entry.kind == "event"]
        state.add([one.body for one in events if not (self._by_time and self._bookmark.covers(one))])
        if events:
            self.newest_event = events[-1].received
        self.shown.add(entry.body for entry in entries if entry.kind == "list")
        items = (entry for entry in entries if entry.kind == "item")
        self.stock.apply(
            {
                (one.body["id"], name): (one.received, value)
                for one in items
                for name, value in one.body.items()
                if name != "id"
            }
        )
        state.take_catalogue(self.stock.model)
