"""The newest training sessions, which a model keeps so that an update needs no old log."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from starhop.arrays import Array, Ints
from starhop.history.history import History
from starhop.logs.dataset import Dataset
from starhop.logs.log_account import MAX_SESSION_CLICKS
from starhop.logs.strays import stray_times
from starhop.sessions import Sessions

FEWEST_CLICKS, MOST_CLICKS = 250_000, 10_000_000
"""The limits of the default size, which is that of the first training."""
_NEVER = -1


@dataclass(frozen=True)
class Window:
    sessions: Sessions
    visitors: Ints
    """For each session, a hash of the id that its rows had in the log."""
    since: int
    """Sessions that started up to this time have left the window."""

    def trimmed(self, clicks: int) -> "Window":
        kept, times = self.sessions.newest(clicks), self.sessions.times
        gone = len(self.sessions) - len(kept)
        window = replace(self, sessions=kept, visitors=self.visitors[gone:])
        if times is None or not gone:
            return window
        return replace(window, since=max(self.since, int(times[self.sessions.offsets[gone - 1]])))

    def without_strays(self) -> "Window":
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
        parts = {name: getattr(self.sessions, name) for name in ("clicks", "offsets", "times", "events")}
        parts |= {"visitors": self.visitors, "since": np.array([self.since])}
        return {name: values for name, values in parts.items() if values is not None}

    @classmethod
    def restored(cls, arrays: Mapping[str, Array]) -> "Window":
        sessions = Sessions(arrays["clicks"], arrays["offsets"], arrays.get("times"), arrays.get("events"))
        return cls(sessions, arrays["visitors"], int(arrays["since"][0]))


def first_window(history: History, data: Dataset, clicks: int) -> Window:
    sessions = history.sessions.newest(2 * clicks + MAX_SESSION_CLICKS)
    places = np.asarray(history.places[-len(sessions) :])
    return Window(sessions, data.visitors(places), _NEVER).trimmed(clicks)


def default_size(sessions: Sessions) -> int:
    return min(max(len(sessions.clicks), FEWEST_CLICKS), MOST_CLICKS)
