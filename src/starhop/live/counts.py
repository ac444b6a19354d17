"""Counts of the latest clicks, which fade with time."""

import threading
from collections.abc import Sequence

import numpy as np

from starhop.arrays import Floats, Ints
from starhop.history.merge import LONGEST_PAUSE
from starhop.inference.lists import Lists
from starhop.live import counting, features
from starhop.live.features import Moments, Numbering
from starhop.live.stream import Stream
from starhop.live.tables import ITEM_HALF_LIVES, Tables

_NONE = np.zeros(0, np.int64)
_NO_STREAM = Stream(_NONE, _NONE, _NONE, np.zeros(0, np.int8), _NONE)


class LiveCounts:
    """Threads take turns at it."""

    def __init__(self, trained: int, gap: int | None, warm_up: Stream | None) -> None:
        """For a model of this many trained items, whose log was cut into sessions at pauses over `gap`."""
        self.trained, self.lock = trained, threading.RLock()
        self._tables, self._pause = Tables.empty(trained), gap or LONGEST_PAUSE
        self.add(warm_up or _NO_STREAM)
        hours = self._tables.clock.hours
        hours[1] = hours[0]
        self.replay(_NO_STREAM)

    def add(self, stream: Stream) -> Ints:
        """Returns each click's row: a trained item's own, or `trained` plus its place among the new items."""
        rows = np.empty(len(stream.times), np.int64)
        with self.lock:
            counting.count(self._tables, stream, 0, len(rows), self._pause, rows)
        return rows

    def replay(self, stream: Stream) -> None:
        """From now on, `candidates` counts this stream up to each moment's position."""
        self._state = features.packed(
            self._tables, stream, self._pause, np.empty(len(stream.times), np.int64)
        )
        self._done = 0

    def candidates(self, numbering: Numbering, moments: Moments, frozen: Lists) -> tuple[Ints, Floats]:
        """Each moment's candidates, padded to one width, and their features, end to end."""
        done, self._done = self._done, max(self._done, int(moments.positions[-1]))
        with self.lock:
            return features.gather(self._state, numbering, moments, frozen, done)

    def session(self, visitor: int, numbering: Numbering) -> tuple[Ints, Ints, int]:
        """A session's newest clicks, their types, and the context of the last."""
        with self.lock:
            rows, events, context = counting.session_clicks(self._tables, visitor, self._pause)
            return features.listed_rows(numbering, self._tables.items.keys, rows), events, context

    def faded(self, numbering: Numbering, half_lives: Sequence[float]) -> tuple[Ints, list[Floats]]:
        """The rows of lists that have been clicked, and their sessions at each of some `ITEM_HALF_LIVES`."""
        keys, _, counts, seen, *_ = self._tables.items
        with self.lock:
            rows = np.flatnonzero(seen[:, 0])
            own, ages = counts.take(rows, 0), self._tables.clock.hours[0] - seen[:, 1].take(rows)
            listed = features.listed_rows(numbering, keys, rows)
        return listed, [own[:, ITEM_HALF_LIVES.index(one)] * np.exp2(-ages / one) for one in half_lives]
