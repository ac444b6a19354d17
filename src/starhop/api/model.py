"""A trained model as its users hold it: their ids go in, and their ids come out."""

import numbers
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from starhop.api.arguments import Events, Ids, event_numbers, texts
from starhop.api.explain import explained
from starhop.api.results import Item, Recommendation
from starhop.api.save import Origin, save
from starhop.arrays import Floats, Ints, within
from starhop.catalogue.catalogue import Catalogue
from starhop.catalogue.cold_start import ColdStart
from starhop.catalogue.rules import Filters
from starhop.errors import SettingsError
from starhop.history.split import Boundary
from starhop.inference.item_vectors import Nearest
from starhop.inference.list_builder import ListBuilder, known_clicks
from starhop.inference.lists import NO_ITEM, Predictor, Rules
from starhop.inference.scored import Scorer
from starhop.inference.sparse import Popularity
from starhop.inference.star_encoder import StarEncoder
from starhop.items import UNKNOWN, ItemIndex
from starhop.ranking.reranker import Reranker
from starhop.sessions import Prefixes, Sessions
from starhop.store.checkpoints import Checkpoints
from starhop.store.contents import CATALOGUE, Contents

if TYPE_CHECKING:
    from starhop.api.updating.guards import UpdateReport


class Model:
    """Made by `starhop.train`, `starhop.update` and `starhop.load`. Several threads may use one."""

    def __init__(self, contents: Contents, predictor: Predictor, code: str | None = None) -> None:
        self.contents, self.code, self.facts = contents, code, contents.facts
        self.version = contents.version
        """A hash that names the saved model. None for one that did not come from a folder."""
        self.origin: Origin | None = None
        self.checkpoints: Checkpoints | None = None
        """Of the run that made this model, which are no longer needed once it is saved."""
        self.report: UpdateReport | None = None
        """What the update that returned this model found."""
        self.catalogue = Catalogue(arrays) if (arrays := within(contents.arrays, CATALOGUE)) else None
        cold_items = self.catalogue.cold_items if self.catalogue else []
        self.items = ItemIndex([*contents.ids, *cold_items])
        """The trained items, and then those known only from the catalogue."""
        clicks, lately = (contents.arrays[f"catalogue.{name}"] for name in ("clicks", "lately"))
        self.clicks: Ints = np.pad(clicks, (0, len(cold_items)))
        """The training clicks on each item."""
        if self.catalogue and isinstance(predictor, Reranker):
            predictor = replace(predictor, attributes=self.catalogue.attributes)
        self.predictor = predictor
        """Of the trained items."""
        codes = self.catalogue.attributes.codes if self.catalogue else None
        self.builder = ListBuilder(predictor, Popularity(np.pad(lately, (0, len(cold_items)))), codes=codes)
        if self.catalogue and cold_items:
            unlike = int((self.catalogue.stand_ins == NO_ITEM).sum())
            self.builder = replace(
                self.builder, predictor=ColdStart(predictor, self.catalogue), unreadable=unlike
            )
        self.boundary = Boundary(self.facts.cutoff, contents.arrays["trained_sessions"])
        first = predictor.network if isinstance(predictor, Reranker) else predictor
        self.network = first if isinstance(first, Scorer) else None

    def __repr__(self) -> str:
        trained = self.facts.trained
        return f"Model({self.facts.model}, {trained.items:,} items, trained on {trained.sessions:,} sessions)"

    def recommend(
        self,
        clicks: Ids,
        k: int = 10,
        *,
        events: Events | None = None,
        repeats: bool = False,
        exclude: Ids = (),
        only: Ids | None = None,
        categories: Iterable[str] | None = None,
        brands: Iterable[str] | None = None,
        min_price: float | None = None,
        max_price: float | None = None,
        max_per_category: int | None = None,
        explain: bool = False,
    ) -> Recommendation:
        """The k items most likely to be clicked after `clicks`, which are given oldest first.

        `events` gives each click's type, such as "cart". The session's own items are left out unless
        `repeats` is set. If `only` is given, no other item is listed. The rules from `categories` to
        `max_per_category` need a catalogue. `explain` adds each item's reasons and each click's weight.
        """
        filters = Filters(categories, brands, min_price, max_price, max_per_category)
        asked, unknown = self._prefixes([clicks], [events])
        (result,) = self._answers(asked, unknown, self._rules(k, repeats, exclude, only, filters))
        return (
            explained(self, result, known_clicks(asked, self.builder.readable), repeats)
            if explain
            else result
        )

    def recommend_many(
        self,
        sessions: Iterable[Ids],
        k: int = 10,
        *,
        events: Iterable[Events | None] | None = None,
        repeats: bool = False,
        exclude: Ids = (),
        only: Ids | None = None,
        **rules: Any,
    ) -> list[Recommendation]:
        """`recommend` for each of several sessions, in less time. `events` has a list for each."""
        filters, sessions = Filters.of(rules), list(sessions)
        asked, unknown = self._prefixes(sessions, [None] * len(sessions) if events is None else list(events))
        return self._answers(asked, unknown, self._rules(k, repeats, exclude, only, filters))

    def similar(
        self,
        item: str | int,
        k: int = 10,
        *,
        repeats: bool = False,
        exclude: Ids = (),
        only: Ids | None = None,
        **rules: Any,
    ) -> Recommendation:
        """The items with the nearest vectors. Without SGNN-HN, or for a new item, those that follow it.

        It takes the rules of `recommend`.
        """
        asked, unknown = self._prefixes([texts([item], "item")], [None])
        builder = self.builder
        if isinstance(self.network, StarEncoder) and (asked.clicks < len(self.contents.ids)).all():
            builder = replace(builder, predictor=Nearest(self.network.item_vectors))
        return self._answers(
            asked, unknown, self._rules(k, repeats, exclude, only, Filters.of(rules)), builder
        )[0]

    def title(self, item: str | int) -> str | None:
        """From the catalogue, where it has one."""
        (row,) = self.items.rows(texts([item], "item"))
        return None if row == UNKNOWN else self._title(row)

    def search(self, text: str, k: int = 20) -> list[str]:
        """The ids of the items whose id and title hold every word of the text, most popular first."""
        words, ids = text.casefold().split(), self.items.ids

        def matches(row: int) -> bool:
            name = f"{ids[row]} {self._title(row) or ''}" if self.catalogue else ids[row]
            return all(map(name.casefold().__contains__, words))

        return [ids[row] for row in islice(filter(matches, self.builder.lately.order), k)]

    def save(
        self, folder: str | os.PathLike[str], *, replaces: str | None = None, force: bool = False
    ) -> str:
        """Write the model to a new or empty folder, or in place of an earlier model. Returns its version.

        The earlier model is kept for `starhop.rollback`, and its catalogue stays unless this one has its own.
        With `replaces`, nothing is written if the folder's model has changed since that version; its stock
        may have. Without `force`, a model with under a fifth of the earlier one's clicks is refused.
        """
        feed = self.catalogue.feed if self.catalogue else None
        self.origin = save(Path(folder), self.contents, feed, self.origin, replaces, force)
        if self.checkpoints:
            self.checkpoints.discard()
        return self.origin.version

    def _prefixes(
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

    def _answers(
        self, asked: Prefixes, unknown: list[list[str]], rules: Rules, builder: ListBuilder | None = None
    ) -> list[Recommendation]:
        known, lists = known_clicks(asked, self.builder.readable), (builder or self.builder).top(asked, rules)
        return [
            Recommendation(self._listed(lists.items[at], lists.scores[at]), unknown[at], not length)
            for at, length in enumerate(known.lengths.tolist())
        ]

    def _listed(self, rows: Ints, scores: Floats) -> list[Item]:
        pairs = zip(rows.tolist(), scores.tolist(), strict=True)
        return [
            Item(self.items.ids[row], score, None, self._title(row)) for row, score in pairs if row != NO_ITEM
        ]

    def _title(self, row: int) -> str | None:
        return self.catalogue.title(row) if self.catalogue else None

    def _rules(self, k: int, repeats: bool, exclude: Ids, only: Ids | None, filters: Filters) -> Rules:
        if not isinstance(k, numbers.Integral) or k < 1:
            raise SettingsError(f"k must be a whole number of at least 1, not {k!r}.")
        excluded, blocked = texts(exclude, "exclude"), filters.blocked(self.catalogue)
        if excluded or only is not None:
            named = np.full(len(self.items) + 1, only is not None)  # Unknown ids land in the last place.
            named[self.items.rows(texts(() if only is None else only, "only"))] = False
            named[self.items.rows(excluded)] = True
            blocked = named[:-1] if blocked is None else blocked | named[:-1]
        return Rules(min(int(k), len(self.items)), repeats, blocked, filters.max_per_category)
