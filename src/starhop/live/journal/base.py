"""What every journal provides."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple, Self

from starhop.errors import JournalError
from starhop.sessions import DAY

FORMAT_VERSION = 1
DEFAULT_KEEP = 90 * DAY
ENTRIES_AT_ONCE = 2000

Kind = Literal["event", "item", "list", "erasure"]
ItemChanges = dict[tuple[str, str], tuple[int, Any]]
"""By item id and field, the time and the value of the latest change."""


class Record(NamedTuple):
    kind: Kind
    body: dict[str, Any]
    """JSON values. docs/live.md has the keys of each kind."""


class Entry(NamedTuple):
    position: int
    """Above 0, and above that of every earlier entry."""
    received: int
    kind: Kind
    body: dict[str, Any]


class Journal(ABC):
    """Several threads and processes may use one. Any call may raise `JournalUnavailableError`."""

    name: str
    """For messages. It holds no password."""
    leftovers = ""
    """Says where erased events may still be."""

    @abstractmethod
    def identity(self) -> str:
        """Tells this journal from any other that has been in its place. Positions hold only within it."""

    @abstractmethod
    def append(self, records: Sequence[Record]) -> int:
        """Store all or none. Returns how many were new: an event with an id is stored once."""

    @abstractmethod
    def read(self, after: int) -> list[Entry]:
        """The first `ENTRIES_AT_ONCE` entries that follow a position."""

    @abstractmethod
    def position_before(self, time: int) -> int:
        """A position that every entry received at or after this time follows."""

    @abstractmethod
    def newest(self, kind: Kind | None = None) -> Entry | None:
        """The last entry, or the last of one kind."""

    @abstractmethod
    def item_changes(self) -> ItemChanges:
        """They are kept beside the sequence too, and never expire."""

    @abstractmethod
    def expire(self, keep: int | None = None) -> None:
        """Delete the entries past the journal's limit of age, which `keep` changes for good."""

    @abstractmethod
    def erase(self, entries: Sequence[Entry]) -> None:
        """Delete these events."""

    @abstractmethod
    def close(self) -> None:
        """Let go of any connection."""

    def entries(self, after: int = 0) -> Iterator[Entry]:
        """Up to the newest one now, however fast others are added."""
        newest = self.newest()
        while newest and after < newest.position and (some := self.read(after)):
            yield from some
            after = some[-1].position

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


encoded = json.JSONEncoder(separators=(",", ":")).encode


def changed_fields(records: Sequence[Record]) -> list[tuple[str, str, str]]:
    """The id, the field and the value, as JSON, of each change to an item."""
    items = (body for kind, body in records if kind == "item")
    return [
        (item["id"], name, encoded(value)) for item in items for name, value in item.items() if name != "id"
    ]


def require_readable(name: str, version: int) -> None:
    if version > FORMAT_VERSION:
        raise JournalError(
            f"The journal {name} was written by a newer release of Starhop: its format is {version}, and "
            f"this release reads up to {FORMAT_VERSION}. Upgrade Starhop."
        )
