"""A model's insides: its stored contents, put together so that they give lists."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import repeat
from typing import Any

import numpy as np

from starhop.api.arguments import Events, event_numbers
from starhop.api.results import Item, Recommendation
from starhop.api.save import Origin
from starhop.arrays import Ints, within
from starhop.catalogue.catalogue import Catalogue, LinedUpItems
from starhop.catalogue.cold_start import ColdStart
from starhop.catalogue.likeness import Likeness, Similar
from starhop.catalogue.request import Ids
from starhop.catalogue.rules import ItemFacts, Resolved
from starhop.catalogue.search import TextSearch
from starhop.errors import SettingsError
from starhop.history.orders import Orders
from starhop.history.split import Boundary
from starhop.history.window import Keep, Window
from starhop.inference.item_vectors import Nearest
from starhop.inference.list_builder import ListBuilder
from starhop.inference.lists import NO_ITEM, Lists
from starhop.inference.predictor import Predictor
from starhop.inference.sparse import Popularity
from starhop.items import UNKNOWN, ItemIndex, ItemRows, texts
from starhop.live.journal.bookmark import Bookmark
from starhop.ranking.bought_together import BoughtTogether
from starhop.ranking.trending import Trending
from starhop.sessions import Prefixes, Sessions
from starhop.store.checkpoints import Checkpoints
from starhop.store.contents import CATALOGUE, Contents


class Runtime:
    def __init__(self, contents: Contents, predictor: Predictor, code: str | None) -> None:
        """`code` is the caller's `file.py:Class`, for a model of their own."""
        self.contents, self.code, self.facts = contents, code, contents.facts
        self.origin: Origin | None = None
        self.checkpoints: Checkpoints | None = None
        """Of the run that made this model, which are no longer needed once it is saved."""
        self.history: list[dict[str, Any]] = []
        self.parameter_count: int | None = None
        """Both are known only to the run that made this model."""
        arrays = within(contents.arrays, CATALOGUE)
        self.catalogue = Catalogue(arrays, contents.catalogue_time) if arrays else None
        self.feed = self.catalogue.feed if self.catalogue else None
        cold, trained = self.catalogue.cold_count if self.catalogue else 0, ItemIndex(contents.ids)
        self.items: ItemRows = LinedUpItems(trained, self.catalogue) if self.catalogue and cold else trained
        """The trained items, and then those known only from the catalogue."""
        clicks, lately = (contents.arrays[f"catalogue.{name}"] for name in ("clicks", "lately"))
        self.clicks: Ints = np.pad(clicks, (0, cold))
        """The training clicks on each item."""
        self.predictor = predictor
        """Of the trained items."""
        self.builder = ListBuilder(
            self.predictor,
            Popularity(np.pad(lately, (0, cold))),
            baskets=bool(self.facts.reading.get("baskets")),
        )
        if catalogue := self.catalogue:
            self.predictor = self.predictor.with_attributes(catalogue.attributes)
            self.builder = replace(
                self.builder,
                predictor=ColdStart(self.predictor, catalogue) if cold else self.predictor,
                unreadable=int((catalogue.stand_ins == NO_ITEM).sum()),
                codes=catalogue.attributes.codes,
            )
        self.boundary = Boundary(self.facts.cutoff, contents.arrays["trained_sessions"])

    @property
    def keep(self) -> Keep:
        return Keep(self.facts.keep, self.facts.keep_age)

    @property
    def window(self) -> Window | None:
        """Format 1 has none."""
        arrays = within(self.contents.arrays, "window")
        return Window.restored(arrays) if arrays else None

    @property
    def orders(self) -> Orders | None:
        """Those that were given beside the clicks."""
        arrays = within(self.contents.arrays, "orders")
        return Orders.restored(arrays) if arrays else None

    @cached_property
    def likeness(self) -> Likeness:
        return Likeness(self.catalogue.attributes if self.catalogue else None, self.predictor.embeddings)

    @cached_property
    def similar(self) -> Predictor:
        """Without embeddings, the items that follow one stand in for those that visitors treat alike."""
        behaviour = Nearest(self.likeness.vectors) if self.likeness.vectors else self.predictor
        return (
            Similar(self.likeness, behaviour, self.clicks, len(self.contents.ids))
            if self.catalogue
            else behaviour
        )

    @cached_property
    def together(self) -> Predictor:
        if orders := self.orders:
            return BoughtTogether(orders, self.items)
        if window := self.window:
            return BoughtTogether(Orders.of_window(window, self.contents.ids), self.items)
        raise SettingsError(
            "A model of format 1 keeps no orders. Train again, or give `starhop update` --orders."
        )

    @cached_property
    def trending(self) -> Predictor:
        window = self.window
        return Trending.of_sessions(window.sessions if window else None, self.builder.lately)

    def search(self, text: str, count: int) -> Ints:
        """The rows of the most popular items whose id and title hold every word."""
        ranks = np.concatenate([search.best(text, own, count) for search, own in self._searches])
        return self.builder.lately.order[np.sort(ranks)[:count]]

    @cached_property
    def _searches(self) -> list[tuple[TextSearch, Ints]]:
        """Of the items that no catalogue has, and of the others, each with their places by popularity."""
        catalogue, ranks = self.catalogue, self.builder.lately.places
        if catalogue is None:
            return [(TextSearch.of(self.contents.ids), ranks)]
        rows = np.flatnonzero(catalogue.places == UNKNOWN)
        return [
            (TextSearch.of(self.items.ids_of(rows.tolist())), ranks[rows]),
            (catalogue.search, ranks[catalogue.rows[:-1]]),
        ]

    @cached_property
    def item_facts(self) -> ItemFacts:
        pairs = self.likeness.pairs if self.catalogue or self.likeness.vectors else None
        popularity = self.builder.lately.weights
        if self.catalogue:  # A cold item is listed in the wake of its stand-in, and so as often.
            popularity = np.append(popularity, 0)[self.catalogue.stand_ins]
        return ItemFacts(self.catalogue, popularity / popularity[popularity > 0].mean(), pairs)

    @property
    def bookmark(self) -> Bookmark:
        return Bookmark(self.facts.reading.get("journal"), self.facts.cutoff, self.contents.made)

    def prefixes(
        self, sessions: Sequence[Ids], events: Sequence[Events | None]
    ) -> tuple[Prefixes, list[list[str]]]:
        """The clicks that have a row, and for each session the ids that the model cannot read."""
        if len(events) != len(sessions):
            raise SettingsError(f"events has {len(events)} lists for {len(sessions)} sessions.")
        found, unknown, types, readable = [], [], [], self.builder.readable
        for place, (session, own) in enumerate(zip(sessions, events, strict=True)):
            try:
                clicks = texts(session, "clicks")
                numbered = event_numbers(own, len(clicks), self.facts)
            except SettingsError as error:
                raise SettingsError(
                    f"sessions[{place}]: {error}" if len(sessions) > 1 else str(error)
                ) from None
            rows = self.items.rows(clicks).tolist()
            found.append([row for row in rows if row != UNKNOWN])
            unknown.append(
                list({click: 0 for click, row in zip(clicks, rows, strict=True) if not 0 <= row < readable})
            )
            types += [number for number, row in zip(numbered, rows, strict=True) if row != UNKNOWN]
        asked = Sessions.from_lists(found).whole()
        return replace(asked, events=np.array(types, np.int8)) if self.facts.events else asked, unknown

    def rows_of(self, ids: Sequence[str]) -> tuple[Ints, list[str]]:
        """A row for each of these distinct ids, and those that the model lacks, whose rows follow its own."""
        rows = self.items.rows(ids)
        unknown = np.flatnonzero(rows == UNKNOWN)
        rows[unknown] = len(self.items) + np.arange(len(unknown))
        return rows, [ids[at] for at in unknown.tolist()]

    def listed(self, rows: list[int], scores: list[float], ids: list[str], asked: Resolved) -> list[Item]:
        """The rows may be any that a request can name, or `UNKNOWN`."""
        if (catalogue := self.catalogue) is None:
            return list(map(Item, ids, scores))
        columns = [catalogue.columns.values(key, rows) for key in asked.fields.values()]
        fields = (dict(zip(asked.fields, values, strict=True)) for values in zip(*columns, strict=True))
        return list(
            map(
                Item,
                ids,
                scores,
                repeat(None),
                map(catalogue.title, rows),
                fields if columns else repeat(None),
            )
        )

    def answer(
        self, items: ItemRows, lists: Lists, at: int, asked: Resolved, unknown: list[str], fallback: bool
    ) -> Recommendation:
        """From one of the lists."""
        rows = [row for row in lists.items[at].tolist() if row != NO_ITEM]
        listed = self.listed(rows, lists.scores[at, : len(rows)].tolist(), items.ids_of(rows), asked)
        return Recommendation(listed, unknown, fallback, None, asked.unmatched or None)

    def title(self, row: int) -> str | None:
        return self.catalogue.title(row) if self.catalogue else None

    def id(self, row: int) -> str:
        return self.items.ids_of([row])[0]

    def name(self, row: int) -> str:
        return self.title(row) or self.id(row)
