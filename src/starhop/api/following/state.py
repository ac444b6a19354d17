"""The live counts of one model in its callers' ids, and the lists that they give."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from starhop.api.arguments import Events, event_numbers, usual_event
from starhop.api.explain import explained
from starhop.api.live_parts import live_stage, starting_counts
from starhop.api.results import Item, Recommendation
from starhop.api.runtime import Runtime
from starhop.arrays import Ints
from starhop.catalogue.request import Ids, Request
from starhop.catalogue.rules import rules_of
from starhop.inference.lists import NO_ITEM, Rules
from starhop.items import UNKNOWN, texts, tidy
from starhop.live.features import Moments
from starhop.live.reasons import is_frozen_candidate, live_reasons
from starhop.live.stage import Proposals, frozen_views
from starhop.live.stream import Stream, item_keys
from starhop.live.tables import MOST_NEW_ITEMS
from starhop.logs.contexts import context_code
from starhop.logs.hashes import hash_id, hash_ids
from starhop.sessions import EVENTS, Prefixes

_EVENT_NUMBERS = {name: number for number, name in enumerate(EVENTS)}
_EVENTS_AT_ONCE = 2000
_NO_ROWS: Ints = np.zeros(0, np.int32)
_NO_TYPES: Ints = np.zeros(0, np.int8)
_NOW = np.zeros(1, np.int64)


class LiveState:
    """One thread may change it while others ask it for lists."""

    def __init__(self, model: Runtime, has_events: bool) -> None:
        self.has_events = has_events
        """Until a site has sent one, the counts would stand still, so the lists are the frozen model's."""
        self.serving = model, live_stage(model)
        self._counts, self._lock = starting_counts(model), threading.Lock()
        self._columns = tuple(model.facts.reading.get("context") or ())
        self._new_ids = [""] * MOST_NEW_ITEMS
        self._new_places: dict[str, int] = {}

    def take_catalogue(self, model: Runtime) -> None:
        """The same model with other items for sale."""
        if model is not self.serving[0]:
            self.serving = model, live_stage(model)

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
        with self._lock:
            for at, place in zip(others, (self._counts.add(stream)[others] - trained).tolist(), strict=True):
                if self._new_ids[place] != ids[at]:
                    self._new_places.pop(self._new_ids[place], None)
                    self._new_ids[place], self._new_places[ids[at]] = ids[at], place
        self.has_events = True

    def recommend(
        self,
        clicks: Ids | None,
        events: Events | None,
        session: str | None,
        context: Mapping[str, Any] | None,
        k: int,
        request: Request,
        explain: bool,
    ) -> Recommendation:
        model, stage = self.serving
        rows, types, own_context, unknown = _NO_ROWS, _NO_TYPES, 0, []
        if session is not None:
            with self._lock:
                rows, types, own_context = self._counts.session(hash_id(session), stage.numbering)
        if clicks is not None:
            ids = texts(clicks, "clicks")
            rows, types = (
                self._rows(ids, model),
                np.array(event_numbers(events, len(ids), model.facts), np.int8),
            )
            if not (known := rows != UNKNOWN).all():
                unknown = list(dict.fromkeys(ids[at] for at in np.flatnonzero(~known)))
                rows, types = rows[known], types[known]
        bounds = np.array([0, len(rows)])
        asked = Prefixes(rows, bounds[:1], bounds[1:], events=types if model.facts.events else None)
        if not self.has_events:
            rules = model.rules(k, request)
            (result,) = model.answers(asked, [unknown], rules)
            return explained(model, result, asked, rules.repeats) if explain else result
        rules = rules_of(request, k, model.catalogue, stage.items, lambda ids: self._rows(ids, model))
        code = own_context if context is None else self._context(context)
        frozen = stage.frozen(asked, frozen_views(rules))
        with self._lock:
            found = self._counts.candidates(
                stage.numbering, Moments(rows, asked.starts, asked.ends, np.array([code]), _NOW), frozen[0]
            )
        proposals = stage.scored(*found)
        (listed,), (scores,) = stage.lists(asked, proposals, rules, frozen[-1])
        pairs = zip(listed.tolist(), scores.tolist(), strict=True)
        items = [self._item(model, row, score) for row, score in pairs if row != NO_ITEM]
        result = Recommendation(
            items, unknown, not proposals.has_clicks and not (rows < model.builder.readable).any()
        )
        return self._explained(model, result, asked, listed, proposals, rules) if explain else result

    def _explained(
        self,
        model: Runtime,
        result: Recommendation,
        asked: Prefixes,
        listed: Ints,
        proposals: Proposals,
        rules: Rules,
    ) -> Recommendation:
        features = dict(zip(proposals.items[0].tolist(), proposals.features, strict=False))
        rows = listed[: len(result.items)].tolist()
        by_model = [
            item
            for item, row in zip(result.items, rows, strict=True)
            if row < len(model.items) and (row not in features or is_frozen_candidate(features[row]))
        ]
        unread = not (asked.clicks < model.builder.readable).any()
        frozen = explained(model, replace(result, items=by_model, fallback=unread), asked, rules.repeats)
        reasons = {item.id: item.reasons or [] for item in frozen.items}
        clicked = [self._item(model, row, 0) for row in asked.clicks[-1:].tolist()]
        last = next((item.title or item.id for item in clicked), None)
        items = [
            replace(
                item,
                reasons=live_reasons(features.get(row), reasons.get(item.id, []), last, place),
            )
            for place, (item, row) in enumerate(zip(result.items, rows, strict=True))
        ]
        return replace(result, items=items, clicks=frozen.clicks)

    def _item(self, model: Runtime, row: int, score: float) -> Item:
        if row < len(model.items.ids):
            return Item(model.items.ids[row], score, None, model.title(row))
        return Item(self._new_ids[row - len(model.items)], score)

    def _rows(self, ids: list[str], model: Runtime) -> Ints:
        rows = model.items.rows(ids)
        for at, row in enumerate(rows.tolist()):
            if row == UNKNOWN and (place := self._new_places.get(tidy(ids[at]))) is not None:
                rows[at] = len(model.items) + place
        return rows

    def _context(self, values: Mapping[str, Any] | None) -> int:
        return context_code(self._columns, values) if values and self._columns else 0
