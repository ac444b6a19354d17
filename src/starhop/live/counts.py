"""Counts of the latest clicks, which fade with time."""

import numpy as np

from starhop.arrays import Floats, Ints
from starhop.history.merge import LONGEST_PAUSE
from starhop.inference.lists import Lists
from starhop.live import counting, features
from starhop.live.features import Moments, Numbering
from starhop.live.stream import Stream
from starhop.live.tables import Tables

_NONE = np.zeros(0, np.int64)
_NO_STREAM = Stream(_NONE, _NONE, _NONE, np.zeros(0, np.int8), _NONE)


class LiveCounts:
    """One thread at a time may use it."""

    def __init__(self, trained: int, gap: int | None, warm_up: Stream | None) -> None:
        """For a model of this many trained items, whose log was cut into sessions at pauses over `gap`."""
        self.trained = trained
        self._tables, self._pause = Tables.empty(trained), gap or LONGEST_PAUSE
        self.add(warm_up or _NO_STREAM)
        hours = self._tables.clock.hours
        hours[1] = hours[0]
        self._stream, self._rows, self._done = _NO_STREAM, _NONE, 0

    def add(self, stream: Stream) -> Ints:
        """Returns each click's row: a trained item's own, or `trained` plus its place among the new items."""
        rows = np.empty(len(stream.times), np.int64)
        counting.count(self._tables, stream, 0, len(rows), self._pause, rows)
        return rows

    def replay(self, stream: Stream) -> None:
        """From now on, `candidates` counts this stream up to each moment's position."""
        self._stream, self._rows, self._done = stream, np.empty(len(stream.times), np.int64), 0

    def candidates(self, numbering: Numbering, moments: Moments, frozen: Lists) -> tuple[Ints, Floats]:
        """Each moment's candidates, padded to one width, and their features, end to end."""
        done, self._done = self._done, max(self._done, int(moments.positions[-1]))
        replayed = self._stream, done, self._pause, self._rows
        return features.gather(self._tables, numbering, moments, frozen, *replayed)

    def session(self, visitor: int, numbering: Numbering) -> tuple[Ints, Ints, int]:
        """A session's newest clicks, their types, and the context of the last."""
        rows, events, context = counting.session_clicks(self._tables, visitor, self._pause)
        return features.listed_rows(numbering, self._tables.items.keys, rows), events, context
