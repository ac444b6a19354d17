"""What stands between a caller's sessions and any model: unknown clicks, the fallback list and the rules."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextvars import copy_context
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from starhop.arrays import Floats, Ints, offsets_of
from starhop.inference.lists import Lists, Rules
from starhop.inference.merchandising import arranged, deepened, is_plain
from starhop.inference.order_free import InTurns, rarest_last
from starhop.inference.predictor import Predictor
from starhop.inference.sparse import Popularity
from starhop.items import GROUP, UNKNOWN
from starhop.sessions import DAY, Prefixes, Sessions, SomePrefixes
from starhop.support.cores import ALLOWED_THREADS
from starhop.support.threaded import threaded_map

_Batch = TypeVar("_Batch")
_Result = TypeVar("_Result")


def recent_clicks(sessions: Sessions, items: int = 0, share: float = 0.1, longest: int = 7 * DAY) -> Floats:
    """The sessions with each item. One counts half once this share of the log, or that time, has gone by."""
    totals, later = np.zeros(max(items, int(sessions.clicks.max()) + 1)), len(sessions) - 1
    for part in sessions.parts():
        halvings = (later - part.owners) / (share * len(sessions))
        if part.times is not None:
            halvings = np.maximum(halvings, (sessions.now - part.times) / longest)
        firsts = part.first_visits()
        totals += np.bincount(part.clicks[firsts], 0.5 ** halvings[firsts], len(totals))
        later -= len(part)
    return totals


def known_clicks(prefixes: SomePrefixes, items: int) -> SomePrefixes:
    """The prefixes without their clicks on rows beyond a catalogue of this size."""
    kept = prefixes.clicks < items
    if np.count_nonzero(kept) == len(kept):
        return prefixes
    before = offsets_of(kept)
    return prefixes.of_clicks(kept, before[prefixes.starts], before[prefixes.ends])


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
    baskets: bool = False
    """Whether the order of a session's clicks means nothing."""

    @cached_property
    def items(self) -> int:
        return len(self.lately.order)

    @cached_property
    def readable(self) -> int:
        return self.items - self.unreadable

    @cached_property
    def groups(self) -> Ints | None:
        return groups_of(self.codes)

    def map_batches(
        self, work: Callable[[_Batch], _Result], batches: Iterable[_Batch], threads: int
    ) -> Iterator[_Result]:
        """Several at once if the predictor suits that. Otherwise its library gets the threads."""
        if self.predictor.suits_threads:
            return threaded_map(work, batches, threads)
        context = copy_context()
        context.run(ALLOWED_THREADS.set, ALLOWED_THREADS.get() or threads)  # A batch may itself come here.
        return (context.run(work, batch) for batch in batches)

    def in_order(self, prefixes: Prefixes) -> Prefixes:
        """As the model is to read them."""
        return rarest_last(prefixes, self.lately.places) if self.baskets else prefixes

    def top(self, prefixes: Prefixes, rules: Rules) -> Lists:
        return self.tops(prefixes, [rules])[0]

    def tops(self, prefixes: Prefixes, views: Sequence[Rules]) -> list[Lists]:
        """Unknown clicks are skipped. A prefix with no other gets what is popular lately."""
        known = known_clicks(self.in_order(prefixes), self.readable)
        own_unreadable = self.unreadable and len(known.clicks) != len(prefixes.clicks)
        if all(is_plain(rules, bool(self.groups is not None or own_unreadable)) for rules in views):
            return self.plain(known, views)

        def ask(rows: slice, rules: Rules) -> Lists:
            return self.plain(known.take(rows), [rules])[0]

        firsts = self.plain(known, [deepened(rules, self.items) for rules in views])
        return [
            arranged(first, ask, prefixes, rules, self.codes, self.items)
            for first, rules in zip(firsts, views, strict=True)
        ]

    def plain(self, known: Prefixes, views: Sequence[Rules]) -> list[Lists]:
        """For prefixes of readable clicks, and without the rules that go by what else is in a list."""
        fallback, predictor = (
            known.starts == known.ends,
            InTurns(self.predictor) if self.baskets else self.predictor,
        )
        if len(known) and not np.count_nonzero(fallback):
            return predictor.tops(known, views)
        found = [Lists.empty(len(known), rules.k) for rules in views]
        for chosen, source in (fallback, self.lately), (~fallback, predictor):
            if chosen.any():
                for lists, some in zip(found, source.tops(known.take(chosen), views), strict=True):
                    lists.items[chosen], lists.scores[chosen] = some
        return found
