"""A log once it has been read."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from starhop.arrays import Array, Ints
from starhop.items import ItemIndex
from starhop.logs.dataset import Dataset
from starhop.logs.hashes import hash_ids, session_alias, user_alias
from starhop.logs.log_account import account_of_rows
from starhop.sessions import Examples, Sessions


@dataclass(frozen=True, repr=False)
class Log(Dataset):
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
    user_ids: Array | None = None
    """What `Sessions.users` stands for. An unknown user's is empty."""
    carried: Mapping[str, Sequence[str | None]] = field(default_factory=dict)
    test: Examples | None = None
    valid: Examples | None = None
    protocol: str = ""
    scores_repeats: bool = False

    def __repr__(self) -> str:
        clicks, sessions, items = len(self.sessions.clicks), len(self.sessions), len(self.items)
        return f"Log({clicks:,} clicks, {sessions:,} sessions, {items:,} items)"

    def take(self, places: Ints) -> Self:
        return replace(self, sessions=self.sessions.take(places), session_ids=self.session_ids[places])

    def names(self, places: Ints) -> Array:
        return self.session_ids[places]

    def hashes(self, places: Ints | slice) -> Ints:
        return hash_ids(self.session_ids[places])

    def visitors(self, places: Ints) -> Ints:
        return hash_ids(self._visitor_ids(places))

    def _visitor_ids(self, places: Ints) -> Iterable[str]:
        """A session that was cut at a pause has its start in its id, which its other parts lack."""
        ids = self.session_ids[places]
        return (one.rpartition("@")[0] for one in ids) if self.reading.get("gap") else ids

    def aliases(self, places: Ints) -> Ints:
        if self.sessions.users is None or self.user_ids is None:
            return np.zeros((0, 2), np.int64)
        some, visitors = self.sessions.take(places), self.visitors(places)
        owners, users = np.divmod(np.unique(some.owners << 32 | some.users), 2**32)  # type: ignore[operator]
        names = self.user_ids[users]
        known = names != ""
        found = [np.stack([hash_ids(map(user_alias, names[known])), visitors[owners[known]]], 1)]
        if self.reading.get("key") == "user and session":
            ids = (one.partition("/")[2] for one in self._visitor_ids(places))
            found.append(np.stack([hash_ids(map(session_alias, ids)), visitors], 1))
        return np.concatenate(found)

    def account(self) -> str:
        lines = [account_of_rows(self.rows, self.dropped)]
        if sessions := len(self.sessions):
            usable = int((self.sessions.lengths > 1).sum())
            option = "--gap" if self.reading.get("gap") else "--session"
            remedy = f" ({option} changes how clicks are grouped)" if usable < sessions else ""
            lines.append(f"  sessions: {sessions:,}, of which {usable:,} have two clicks or more{remedy}")
        return "\n".join(lines)

    def remarks(self) -> list[str]:
        if not self.dropped:
            return list(self.notes)
        reasons = "; ".join(f"{reason}: {count:,}" for reason, count in self.dropped.items())
        return [f"Dropped {sum(self.dropped.values()):,} of {self.rows:,} rows ({reasons}).", *self.notes]

    def source_facts(self) -> dict[str, Any]:
        return {"rows": self.rows, "dropped": self.dropped, "reading": self.reading, "notes": self.notes}
