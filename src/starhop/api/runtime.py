"""A model's insides: its stored contents, put together so that they give lists."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from starhop.api.arguments import Events, event_numbers
from starhop.api.results import Item, Recommendation
from starhop.api.save import Origin
from starhop.arrays import Floats, Ints, within
from starhop.catalogue.catalogue import Catalogue
from starhop.catalogue.cold_start import ColdStart
from starhop.catalogue.request import Ids, Request
from starhop.catalogue.rules import rules_of
from starhop.errors import SettingsError
from starhop.history.split import Boundary
from starhop.history.window import Keep, Window
from starhop.inference.list_builder import ListBuilder, known_clicks
from starhop.inference.lists import NO_ITEM, Rules
from starhop.inference.predictor import Predictor
from starhop.inference.sparse import Popularity
from starhop.items import UNKNOWN, ItemIndex, texts
from starhop.live.journal.bookmark import Bookmark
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
        arrays = within(contents.arrays, CATALOGUE)
        self.catalogue = Catalogue(arrays, contents.catalogue_time) if arrays else None
        self.feed = self.catalogue.feed if self.catalogue else None
        cold_items = self.catalogue.cold_items if self.catalogue else []
        self.items = ItemIndex([*contents.ids, *cold_items])
        """The trained items, and then those known only from the catalogue."""
        clicks, lately = (contents.arrays[f"catalogue.{name}"] for name in ("clicks", "lately"))
        self.clicks: Ints = np.pad(clicks, (0, len(cold_items)))
        """The training clicks on each item."""
        self.predictor = predictor
        """Of the trained items."""
        self.builder = ListBuilder(self.predictor, Popularity(np.pad(lately, (0, len(cold_items)))))
        if catalogue := self.catalogue:
            self.predictor = self.predictor.with_attributes(catalogue.attributes)
            self.builder = replace(
                self.builder,
                predictor=ColdStart(self.predictor, catalogue) if cold_items else self.predictor,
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

    def rules(self, k: int, request: Request) -> Rules:
        return rules_of(request, k, self.catalogue, len(self.items), self.items.rows)

    def answers(
        self, asked: Prefixes, unknown: list[list[str]], rules: Rules, builder: ListBuilder | None = None
    ) -> list[Recommendation]:
        known, lists = known_clicks(asked, self.builder.readable), (builder or self.builder).top(asked, rules)
        return [
            Recommendation(self.listed(lists.items[at], lists.scores[at]), unknown[at], not length)
            for at, length in enumerate(known.lengths.tolist())
        ]

    def listed(self, rows: Ints, scores: Floats) -> list[Item]:
        pairs = zip(rows.tolist(), scores.tolist(), strict=True)
        return [
            Item(self.items.ids[row], score, None, self.title(row)) for row, score in pairs if row != NO_ITEM
        ]

    def title(self, row: int) -> str | None:
        return self.catalogue.title(row) if self.catalogue else None

    def name(self, row: int) -> str:
        return self.title(row) or self.items.ids[row]
