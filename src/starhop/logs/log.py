"""A log once it has been read."""

from dataclasses import dataclass, field
from typing import Any

from starhop.arrays import Array
from starhop.items import ItemIndex
from starhop.sessions import Sessions


@dataclass(frozen=True, repr=False)
class Log:
    """Clean sessions, oldest first, with an account of how they were read."""

    sessions: Sessions
    items: ItemIndex
    session_ids: Array
    """The id of each session, as `str` objects. Distinct, and the same whenever that session is read."""
    rows: int
    """The rows in the source: the clicks kept and every row dropped."""
    dropped: dict[str, int] = field(default_factory=dict)
    """The number of rows dropped for each reason."""
    reading: dict[str, Any] = field(default_factory=dict)
    """How the log was read, as JSON values. `read_log(..., like=reading)` reads a later file the same way."""
    notes: tuple[str, ...] = ()
    """Decisions made while reading that the user should hear of, a sentence each."""

    def __repr__(self) -> str:
        clicks, sessions, items = len(self.sessions.clicks), len(self.sessions), len(self.items)
        return f"Log({clicks:,} clicks, {sessions:,} sessions, {items:,} items)"
