"""What stands between a caller's sessions and any model: unknown clicks, the fallback list and variety."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from starhop.arrays import Floats, Ints, offsets_of
from starhop.inference.lists import Lists, Predictor, Rules
from starhop.inference.sparse import Popularity
from starhop.inference.variety import varied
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
        """Unknown clicks are skipped. A prefix with no other gets what is popular lately."""
        known = known_clicks(prefixes, self.readable)
        own_unreadable = self.unreadable and known is not prefixes
        if self.codes is None or not (self.groups is not None or rules.max_per_category or own_unreadable):
            return self._plain(known, rules)
        return varied(
            lambda rows, rules: self._plain(known.take(rows), rules),
            prefixes,
            rules,
            self.codes[:, GROUP],
            self.codes[:, CATEGORY],
            self.items,
        )

    def _plain(self, prefixes: Prefixes, rules: Rules) -> Lists:
        fallback = prefixes.lengths == 0
        if len(prefixes) and not fallback.any():
            return self.predictor.top(prefixes, rules)
        lists = Lists.empty(len(prefixes), rules.k)
        for chosen, source in ((fallback, self.lately.lists), (~fallback, self.predictor.top)):
            if chosen.any():
                lists.items[chosen], lists.scores[chosen] = source(prefixes.take(chosen), rules)
        return lists
