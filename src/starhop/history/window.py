"""The newest training sessions, which a model keeps so that an update needs no old log."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from starhop.arrays import Array, Ints, Mask
from starhop.errors import LogError
from starhop.history.history import History
from starhop.logs.dataset import Dataset
from starhop.logs.log_account import MAX_SESSION_CLICKS
from starhop.logs.strays import stray_times
from starhop.sessions import Sessions

FEWEST_CLICKS, MOST_CLICKS = 250_000, 10_000_000
"""The limits of the default size, which is that of the first training."""
_NEVER = -1
_STORED = "clicks", "offsets", "times", "events", "contexts"


_NO_PAIRS = np.zeros((0, 2), np.int64)


@dataclass(frozen=True)
class Keep:
    """The limits of a window."""

    clicks: int
    age: int | None = None
    """Counted from the newest click."""

    def newest(self, sessions: Sessions) -> Sessions:
        kept = sessions.newest(self.clicks)
        if self.age is None:
            return kept
        if kept.times is None:
            raise LogError("--keep with an age needs times, and the log has none. Give a number of clicks.")
        first = int(np.searchsorted(kept.times[kept.offsets[:-1]], kept.now - self.age))
        return kept.between(min(first, len(kept) - 1), len(kept))


@dataclass(frozen=True)
class Window:
    sessions: Sessions
    visitors: Ints
    """For each session, a hash of the id that its rows had in the log."""
    since: int
    """Sessions that started up to this time have left the window."""
    aliases: Ints = field(default_factory=lambda: _NO_PAIRS)
    """As `Dataset.aliases` gives them."""
    forgotten: Ints = field(default_factory=lambda: _NO_PAIRS)
    """Rows of a visitor and a time. Their sessions that start up to then are not learned again."""

    def trimmed(self, keep: Keep) -> "Window":
        kept, times = keep.newest(self.sessions), self.sessions.times
        gone = len(self.sessions) - len(kept)
        window = self._with(kept, self.visitors[gone:])
        if times is None or not gone:
            return window
        since = max(self.since, int(times[self.sessions.offsets[gone - 1]]))
        return replace(window, since=since)

    def without(self, visitors: Ints, until: int) -> "Window":
        """With these visitors forgotten."""
        kept = np.flatnonzero(~np.isin(self.visitors, visitors))
        forgotten = self.forgotten[~np.isin(self.forgotten[:, 0], visitors)]
        added = np.stack([visitors, np.full(len(visitors), until)], 1)
        window = self._with(self.sessions.take(kept), self.visitors[kept])
        return replace(window, forgotten=np.concatenate([forgotten, added]))

    def has_forgotten(self, sessions: Sessions, visitors: Ints) -> Mask:
        until = dict(self.forgotten.tolist())
        found = np.isin(visitors, self.forgotten[:, 0])
        if sessions.times is not None:
            starts = sessions.times[sessions.offsets[:-1][found]]
            found[found] = starts <= np.array([until[one] for one in visitors[found].tolist()])
        return found

    def _with(self, sessions: Sessions, visitors: Ints) -> "Window":
        aliases = np.unique(self.aliases[np.isin(self.aliases[:, 1], visitors)], axis=0)
        return replace(self, sessions=sessions, visitors=visitors, aliases=aliases)

    def _without_strays(self) -> "Window":
        """A window of format 2 may hold times that the reader now drops."""
        if self.sessions.times is None:
            return self
        kept = ~stray_times(self.sessions.times, self.sessions.offsets)
        if kept.all():
            return self
        return replace(
            self,
            sessions=self.sessions.keep(kept),
            visitors=self.visitors[self.sessions.marked_lengths(kept) > 0],
        )

    def arrays(self) -> dict[str, Array]:
        parts = {name: getattr(self.sessions, name) for name in _STORED}
        parts |= {"visitors": self.visitors, "since": np.array([self.since])}
        parts |= {"aliases": self.aliases, "forgotten": self.forgotten}
        return {name: values for name, values in parts.items() if values is not None}

    @classmethod
    def restored(cls, arrays: Mapping[str, Array]) -> "Window":
        sessions = Sessions(**{name: arrays[name] for name in _STORED if name in arrays})
        window = cls(sessions, arrays["visitors"], int(arrays["since"][0]))
        if "aliases" not in arrays:
            return window._without_strays()
        return replace(window, aliases=arrays["aliases"], forgotten=arrays["forgotten"])


def first_window(history: History, data: Dataset, keep: Keep) -> Window:
    sessions = history.sessions.newest(
        keep.clicks + 2 * data.reading.get("max_session_clicks", MAX_SESSION_CLICKS)
    )
    places = np.asarray(history.places[-len(sessions) :])
    return Window(replace(sessions, users=None), data.visitors(places), _NEVER, data.aliases(places)).trimmed(
        keep
    )


def default_size(sessions: Sessions) -> int:
    return min(max(len(sessions.clicks), FEWEST_CLICKS), MOST_CLICKS)
