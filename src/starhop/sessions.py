"""Sessions as flat arrays with offsets, and examples as positions in them."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, chain
from typing import Any, Self, TypeVar

import numpy as np

from starhop.arrays import Ints, Mask, evenly, offsets_of, spans
from starhop.support import spill

SECOND = 1_000_000
DAY = 86_400 * SECOND
EVENTS = ("view", "cart", "purchase")
"""The types of click, from the weakest sign of interest. Arrays of events hold places in this, as int8."""
MOST_CONTEXTS, CONTEXT_BITS = 4, 15
"""A click's context holds a code of so many bits for each of at most so many columns."""


def wall_clock() -> int:
    """The time now, as sessions hold times."""
    return time.time_ns() // 1000


@dataclass(frozen=True)
class Sessions:
    """Session `s` is `clicks[offsets[s]:offsets[s + 1]]`. Sessions are sorted by their start."""

    clicks: Ints
    """The item row of each click, as int32."""
    offsets: Ints
    """As int64, one more than there are sessions."""
    times: Ints | None = None
    """The time of each click as int64 microseconds since 1970 in UTC, where the log has times."""
    events: Ints | None = None
    """The type of each click, where the log has more than views."""
    contexts: Ints | None = None
    """The context of each click as int64, where the log was read with columns for it."""
    users: Ints | None = None
    """The user of each click, as a place in `Log.user_ids`, where the log has both users and sessions."""

    @classmethod
    def from_lists(cls, sessions: Sequence[Sequence[int]]) -> Self:
        offsets = np.fromiter(accumulate(map(len, sessions), initial=0), np.int64, len(sessions) + 1)
        return cls(np.fromiter(chain.from_iterable(sessions), np.int32, offsets[-1]), offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, session: int) -> Ints:
        return self.clicks[self.offsets[session] : self.offsets[session + 1]]

    @property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    @property
    def example_count(self) -> int:
        return len(self.clicks) - len(self)

    @property
    def owners(self) -> Ints:
        """The session of each click."""
        return np.repeat(np.arange(len(self)), self.lengths)

    @cached_property
    def now(self) -> int:
        """The time of the last click, which all ages count from. The reader has dropped stray times."""
        assert self.times is not None
        return max(int(self.times[part].max()) for part in spill.pieces(len(self.times)))

    def first_visits(self) -> Ints:
        """The position of each session's first click on each of its items."""
        return np.unique(self.owners << 32 | self.clicks, return_index=True)[1]

    def counts(self, items: int) -> Ints:
        """The number of clicks on each item."""
        counts = np.zeros(max(items, int(self.clicks.max(initial=-1)) + 1), np.int64)
        for part in spill.pieces(len(self.clicks)):
            counts += np.bincount(self.clicks[part], minlength=len(counts))
        return counts

    def parts(self) -> Iterator["Sessions"]:
        """All sessions in turn, a few million clicks at a time."""
        return (self.between(part.start, part.stop) for part in _pieces(self.offsets))

    def take(self, chosen: Ints) -> "Sessions":
        """These sessions, in this order."""
        starts = self.offsets[chosen]
        lengths = self.offsets[1:][chosen] - starts
        offsets = spill.stored(offsets_of(lengths))
        at = (spans(starts[part], lengths[part]) for part in _pieces(offsets))
        return self.of_clicks(spill.joined(at, int(offsets[-1]), np.int64), offsets)

    def keep(self, kept: Mask) -> "Sessions":
        """Only the marked clicks. Sessions left with none are dropped."""
        lengths = self.marked_lengths(kept)
        offsets = spill.stored(offsets_of(lengths[lengths > 0]))
        leading = slice(offsets[-1])
        return self.of_clicks(leading if kept[leading].all() else kept, offsets)

    def marked_lengths(self, marked: Mask) -> Ints:
        """The number of marked clicks in each session."""
        lengths = np.zeros(len(self), np.int64)
        for part in _pieces(self.offsets):
            offsets = self.offsets[part.start : part.stop + 1]
            lengths[part] = np.diff(offsets_of(marked[offsets[0] : offsets[-1]])[offsets - offsets[0]])
        return lengths

    def newest(self, clicks: int) -> "Sessions":
        """The newest whole sessions with at most this many clicks, but at least one. No click is copied."""
        first = int(np.searchsorted(self.offsets, len(self.clicks) - clicks))
        return self.between(max(min(first, len(self) - 1), 0), len(self))

    def between(self, first: int, end: int) -> "Sessions":
        """The sessions from `first` up to `end`, which share their clicks with these."""
        offsets = self.offsets[first : end + 1]
        return self.of_clicks(slice(offsets[0], offsets[-1]), offsets - offsets[0] if first else offsets)

    def of_clicks(self, at: Ints | Mask | slice, offsets: Ints) -> "Sessions":
        others = self.times, self.events, self.contexts, self.users
        gathered = (None if one is None else spill.gather(one, at) for one in others)
        return Sessions(spill.gather(self.clicks, at), offsets, *gathered)

    def joined(self, later: "Sessions") -> "Sessions":
        """These and then those. What only one of them has for each click is 0 for the other's."""

        def both(name: str) -> Any:
            parts = [getattr(one, name) for one in (self, later)]
            dtype = next((part.dtype for part in parts if part is not None), None)
            sizes = len(self.clicks), len(later.clicks)
            whole = [
                np.zeros(size, dtype) if part is None else part
                for part, size in zip(parts, sizes, strict=True)
            ]
            return None if dtype is None else np.concatenate(whole)

        offsets = np.concatenate([self.offsets, len(self.clicks) + later.offsets[1:]])
        return Sessions(both("clicks"), offsets, *map(both, ("times", "events", "contexts", "users")))

    def renumbered(self, rows: Ints) -> "Sessions":
        """The same sessions, with item `i` now called `rows[i]`."""
        return replace(self, clicks=spill.gather(rows.astype(np.int32), self.clicks))

    def whole(self) -> "Prefixes":
        """Each session as the prefix of a click that is still to come."""
        return Prefixes(
            self.clicks, self.offsets[:-1], self.offsets[1:], events=self.events, times=self.times
        )

    def examples(self, targets: Mask | None = None) -> "Examples":
        """One example for each click but the first of a session, or for the marked ones among them."""
        wanted = np.ones(len(self.clicks), np.bool_) if targets is None else targets.copy()
        wanted[self.offsets[:-1]] = False
        return self.examples_at(np.flatnonzero(wanted))

    def examples_at(self, ends: Ints) -> "Examples":
        """The examples whose targets are the clicks at these positions, none of which starts a session."""
        ends = np.asarray(ends, np.int64)
        owners = np.searchsorted(self.offsets, ends, side="right") - 1
        return Examples(
            self.clicks,
            self.offsets[owners],
            ends,
            self.clicks[ends],
            owners,
            events=self.events,
            times=self.times,
        )


def _pieces(offsets: Ints) -> Iterator[slice]:
    """Ranges of sessions, each with about as many clicks as a pass takes at once."""
    firsts = np.searchsorted(offsets, np.arange(0, offsets[-1], spill.PIECE))
    return spill.steps(firsts.tolist(), len(offsets) - 1)


@dataclass(frozen=True)
class Prefixes:
    """Prefix `e` is `clicks[starts[e]:ends[e]]`, oldest click first. Prefixes share the click array."""

    clicks: Ints
    starts: Ints
    ends: Ints
    events: Ints | None = field(default=None, kw_only=True)
    """The type of each click. None stands for views."""
    times: Ints | None = field(default=None, kw_only=True)

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, prefix: int) -> Ints:
        return self.clicks[self.starts[prefix] : self.ends[prefix]]

    @property
    def lengths(self) -> Ints:
        return self.ends - self.starts

    def take(self, chosen: Ints | Mask | slice) -> Self:
        return replace(self, starts=self.starts[chosen], ends=self.ends[chosen])

    def compact(self) -> "Prefixes":
        """With a click array of their own, which holds no other click."""
        at, offsets = spans(self.starts, self.lengths), offsets_of(self.lengths)
        own = Prefixes(self.clicks, self.starts, self.ends, events=self.events, times=self.times)
        return own.of_clicks(at, offsets[:-1], offsets[1:])

    def of_clicks(self, at: Ints | Mask, starts: Ints, ends: Ints) -> Self:
        """With these clicks as the click array, and these bounds in it."""
        events, times = (None if one is None else one[at] for one in (self.events, self.times))
        return replace(self, clicks=self.clicks[at], starts=starts, ends=ends, events=events, times=times)

    def chunks(self, size: int) -> Iterator[Self]:
        count = len(self)
        for first in range(0, count, size):
            yield self if count <= size else self.take(slice(first, first + size))


@dataclass(frozen=True)
class Examples(Prefixes):
    """Prefixes with the click that followed each."""

    targets: Ints
    sessions: Ints
    """The session that each example comes from."""

    def take(self, chosen: Ints | Mask | slice) -> Self:
        return replace(super().take(chosen), targets=self.targets[chosen], sessions=self.sessions[chosen])

    def thinned(self, most: int) -> Self:
        """At most so many, evenly spread."""
        return self.take(evenly(len(self), most))


SomePrefixes = TypeVar("SomePrefixes", bound=Prefixes)
