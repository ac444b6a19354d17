"""What stands between a caller's sessions and any model: unknown clicks and the fallback list."""

from dataclasses import dataclass, replace

import numpy as np

from starhop.arrays import Floats, Mask, offsets_of
from starhop.inference.lists import Lists, Predictor, Rules
from starhop.inference.sparse import Popularity
from starhop.sessions import DAY, Prefixes, Sessions, SomePrefixes

_HALF_LIFE_SHARE = 0.1
_LONGEST_HALF_LIFE = 7 * DAY
_TIMES_SAMPLED = 4_000_000


def recent_clicks(sessions: Sessions, items: int = 0) -> Floats:
    """Clicks on each item, where a click counts half once a tenth of the log, or a week, has gone by."""
    totals, later = np.zeros(max(items, int(sessions.clicks.max()) + 1)), len(sessions) - 1
    times = sessions.times
    # A percentile, so that one stray date in the future cannot age every other click.
    now = 0 if times is None else np.quantile(times[:: len(times) // _TIMES_SAMPLED + 1], 0.99)
    for part in sessions.parts():
        halvings = (later - part.owners) / (_HALF_LIFE_SHARE * len(sessions))
        if part.times is not None:
            halvings = np.maximum(halvings, (now - part.times) / _LONGEST_HALF_LIFE)
        totals += np.bincount(part.clicks, 0.5**halvings, len(totals))
        later -= len(part)
    return totals


def known_clicks(prefixes: SomePrefixes, items: int) -> SomePrefixes:
    """The prefixes without their clicks on rows beyond a catalogue of this size."""
    kept = prefixes.clicks < items
    before, events = offsets_of(kept), None if prefixes.events is None else prefixes.events[kept]
    starts, ends = before[prefixes.starts], before[prefixes.ends]
    return replace(prefixes, clicks=prefixes.clicks[kept], starts=starts, ends=ends, events=events)


@dataclass(frozen=True)
class Engine:
    predictor: Predictor
    lately: Popularity
    unreadable: int = 0
    """So many items, the last ones, can be listed but say nothing as clicks."""

    @property
    def items(self) -> int:
        return len(self.lately.order)

    @property
    def readable(self) -> int:
        return self.items - self.unreadable

    def top(self, prefixes: Prefixes, rules: Rules) -> tuple[Lists, Mask]:
        """Lists for prefixes of known items, and which of them fell back on what is popular lately."""
        fallback = prefixes.lengths == 0
        if len(prefixes) and not fallback.any():
            return self.predictor.top(prefixes, rules), fallback
        lists = Lists.empty(len(prefixes), rules.k)
        for chosen, source in ((fallback, self.lately.lists), (~fallback, self.predictor.top)):
            if chosen.any():
                lists.items[chosen], lists.scores[chosen] = source(prefixes.take(chosen), rules)
        return lists, fallback
