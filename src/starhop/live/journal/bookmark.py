"""Where in a journal a model stands, so that each event counts either in the model or in the live counts."""

from dataclasses import dataclass
from typing import Any

from starhop.live.journal.base import Entry, Journal


@dataclass(frozen=True)
class Bookmark:
    learned: dict[str, Any] | None
    """The `identity` of the journal that the model last learned from, and the `position` that it read to."""
    cutoff: int | None
    made: int
    """When the model was made."""

    def is_in(self, journal: Journal) -> bool:
        return self.learned is not None and self.learned["identity"] == journal.identity()

    def start(self, journal: Journal) -> int:
        """The position that all events new to the model follow."""
        if self.learned and self.is_in(journal):
            return int(self.learned["position"])
        return journal.position_before(min(self.cutoff or 0, self.made))

    def covers(self, entry: Entry) -> bool:
        """For a model that learned from an export: whether that is likely to have held this event too.

        What arrived after the model was made is new, even where a log's local times put its cut-off ahead.
        """
        return entry.received <= self.made and entry.body["time"] < (self.cutoff or 0)
