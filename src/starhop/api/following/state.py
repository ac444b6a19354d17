"""The live counts of one model in its callers' ids."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from starhop.api.arguments import Events, event_numbers, usual_event
from starhop.api.following.live_visit import LiveVisit
from starhop.api.following.new_items import LiveItems, NewItems
from starhop.api.lists.visit import Visit
from starhop.api.live_parts import live_stage, starting_counts
from starhop.api.runtime import Runtime
from starhop.arrays import Ints
from starhop.catalogue.request import Ids
from starhop.items import UNKNOWN, texts
from starhop.live.stage import LiveStage
from starhop.live.stream import Stream, item_keys
from starhop.logs.contexts import context_code
from starhop.logs.hashes import hash_id, hash_ids
from starhop.ranking.trending import Trending
from starhop.sessions import EVENTS, Prefixes

_EVENT_NUMBERS = {name: number for number, name in enumerate(EVENTS)}
_EVENTS_AT_ONCE = 2000
_NO_ROWS: Ints = np.zeros(0, np.int32)
_NO_TYPES: Ints = np.zeros(0, np.int8)
_START = np.zeros(1, np.int64)
_TRENDING_HALF_LIVES = 6.0, 168.0


class LiveState:
    """One thread may change it while others ask it for lists."""

    def __init__(self, model: Runtime, has_events: bool) -> None:
        self.has_events = has_events
        """Until a site has sent one, the counts would stand still, so the lists are the frozen model's."""
        self._counts, self._new = starting_counts(model), NewItems()
        self._columns = tuple(model.facts.reading.get("context") or ())
        self.serving = model, live_stage(model), LiveItems(model.items, self._new)
        self._trending: tuple[LiveStage, Trending] | None = None

    def take_catalogue(self, model: Runtime) -> None:
        """The same model with other items for sale."""
        if model is not self.serving[0]:
            self.serving = model, live_stage(model), LiveItems(model.items, self._new)

    def add(self, events: Sequence[Mapping[str, Any]]) -> None:
        """Events as a journal holds them."""
        for first in range(0, len(events), _EVENTS_AT_ONCE):
            self._add(events[first : first + _EVENTS_AT_ONCE])

    def _add(self, events: Sequence[Mapping[str, Any]]) -> None:
        model, trained, ids = self.serving[0], self._counts.trained, [event["item"] for event in events]
        items, usual = model.items.rows(ids).astype(np.int64), usual_event(model.facts)
        others = np.flatnonzero((items == UNKNOWN) | (items >= trained)).tolist()
        items[others] = item_keys([ids[at] for at in others])
        stream = Stream(
            hash_ids(event["session"] for event in events),
            items,
            np.array([event["time"] for event in events], np.int64),
            np.array([_EVENT_NUMBERS.get(event.get("event", ""), usual) for event in events], np.int8),
            np.array([self._context(event.get("context")) for event in events], np.int64),
        )
        with self._counts.lock:
            for at, place in zip(others, (self._counts.add(stream)[others] - trained).tolist(), strict=True):
                self._new.put(place, ids[at])
            self.has_events, self._trending = True, None

    def visit(
        self,
        clicks: Ids | None,
        events: Events | None,
        session: str | None,
        context: Mapping[str, Any] | None,
    ) -> Visit:
        model, stage, items = self.serving
        rows, types, own_context, unknown = _NO_ROWS, _NO_TYPES, 0, []
        if session is not None:
            rows, types, own_context = self._counts.session(hash_id(session), stage.numbering)
        if clicks is not None:
            ids = texts(clicks, "clicks")
            rows, types = items.rows(ids), np.array(event_numbers(events, len(ids), model.facts), np.int8)
            if UNKNOWN in rows.tolist():
                known = rows != UNKNOWN
                unknown = list(dict.fromkeys(ids[at] for at in np.flatnonzero(~known)))
                rows, types = rows[known], types[known]
        asked = Prefixes(rows, _START, np.array([len(rows)]), events=types if model.facts.events else None)
        if not self.has_events:
            return Visit(model, model.items, asked, unknown)
        code = own_context if context is None else self._context(context)
        return LiveVisit(model, items, asked, unknown, stage, self._counts, code, lambda: self._rising(stage))

    def _rising(self, stage: LiveStage) -> Trending:
        with self._counts.lock:
            if self._trending is None or self._trending[0] is not stage:
                rows, (recent, usual) = self._counts.faded(stage.numbering, _TRENDING_HALF_LIVES)
                self._trending = stage, Trending.of(rows, recent, usual, stage.builder.lately)
            return self._trending[1]

    def _context(self, values: Mapping[str, Any] | None) -> int:
        return context_code(self._columns, values) if values and self._columns else 0
