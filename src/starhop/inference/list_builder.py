"""What stands between a caller's sessions and any model: unknown clicks, the fallback list and variety."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from starhop.arrays import Floats, Ints, offsets_of
from starhop.inference.lists import Lists, Rules
from starhop.inference.predictor import Predictor
from starhop.inference.sparse import Popularity
from starhop.inference.variety import deepened, varied
from starhop.items import CATEGORY, GROUP, UNKNOWN
from starhop.sessions import DAY, Prefixes, Sessions, SomePrefixes

_HALF_LIFE_SHARE = 0.1
_LONGEST_HALF_LIFE = 7 * DAY


def recent_clicks(sessions: Sessions, items: int = 0) -> Floats:
    """The sessions with each item. One counts half once a tenth of the log, or a week, has gone by."""
    totals, later = np.zeros(max(items, int(sessions.clicks.max()) + 1)), len(sessions) - 1
    for part in sessions.parts():
        halvings = (later - part.owners) / (_HALF_LIFE_SHARE * len(sessions))
        if part.times is not None:
            halvings = np.maximum(halvings, (sessions.now - part.times) / _LONGEST_HALF_LIFE)
        firsts = part.first_visits()
        totals += np.bincount(part.clicks[firsts], 0.5 ** halvings[firsts], len(totals))
        later -= len(part)
    return totals


def known_clicks(prefixes: SomePrefixes, items: int) -> SomePrefixes:
    """The prefixes without their clicks on rows beyond a catalogue of this size."""
    kept = prefixes.clicks < items
    if kept.all():
        return prefixes
    before, events = offsets_of(kept), None if prefixes.events is None else prefixes.events[kept]
    starts, ends = before[prefixes.starts], before[prefixes.ends]
    return replace(prefixes, clicks=prefixes.clicks[kept], starts=starts, ends=ends, events=events)


def groups_of(codes: Ints | None) -> Ints | None:
    """Each item's group, from `Attributes.codes`, if any item has one."""
    return None if codes is None or (codes[:, GROUP] == UNKNOWN).all() else codes[:, GROUP].copy()


@dataclass(frozen=True)
class ListBuilder:
    predictor: Predictor
    lately: Popularity
    unreadable: int = 0
    """So many items, the last ones, can be listed but say nothing as clicks."""
    codes: Ints | None = None
    """The catalogue's, as in `Attributes`. They may go on to rows that are unknown to the model."""

    @property
    def items(self) -> int:
        return len(self.lately.order)

    @property
    def readable(self) -> int:
        return self.items - self.unreadable

    @cached_property
    def groups(self) -> Ints | None:
        return groups_of(self.codes)

    def top(self, prefixes: Prefixes, rules: Rules) -> Lists:
        return self.tops(prefixes, [rules])[0]

    def tops(self, prefixes: Prefixes, views: Sequence[Rules]) -> list[Lists]:
        """Unknown clicks are skipped. A prefix with no other gets what is popular lately."""
        known = known_clicks(prefixes, self.readable)
        own_unreadable = self.unreadable and known is not prefixes
        capped = any(rules.max_per_category for rules in views)
        if self.codes is None or not (self.groups is not None or capped or own_unreadable):
            return self.plain(known, views)

        def ask(rows: slice, rules: Rules) -> Lists:
            return self.plain(known.take(rows), [rules])[0]

        firsts = self.plain(known, [deepened(rules, self.items) for rules in views])
        kinds = self.codes[:, GROUP], self.codes[:, CATEGORY]
        return [
            varied(first, ask, prefixes, rules, *kinds, self.items)
            for first, rules in zip(firsts, views, strict=True)
        ]

    def plain(self, known: Prefixes, views: Sequence[Rules]) -> list[Lists]:
        """For prefixes of readable clicks, and without the rules that go by what else is in a list."""
        fallback = known.starts == known.ends
        if len(known) and not fallback.any():
            return self.predictor.tops(known, views)
        found = [Lists.empty(len(known), rules.k) for rules in views]
        for chosen, source in (fallback, self.lately), (~fallback, self.predictor):
            if chosen.any():
                for lists, some in zip(found, source.tops(known.take(chosen), views), strict=True):
                    lists.items[chosen], lists.scores[chosen] = some
        return found
