"""A catalogue, lined up with a model's items."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from starhop.arrays import Floats, Ints, within
from starhop.catalogue.columns import ItemColumns
from starhop.catalogue.feed import Feed
from starhop.catalogue.neighbours import NearestItems
from starhop.catalogue.search import TextSearch
from starhop.catalogue.stored_feed import stored_feed
from starhop.errors import LogError
from starhop.items import UNKNOWN, Attributes, ItemIndex, tidy
from starhop.logs.formats.table import listing
from starhop.logs.hashes import hash_ids
from starhop.models.base import Arrays
from starhop.store.contents import Contents

SMALLEST_COVERAGE = 1.0
"""Percent. A catalogue below it is taken for one with other ids than the log's."""


class Catalogue:
    """Rows are the trained items, and then the catalogue's others: the cold items."""

    def __init__(self, arrays: Arrays, time: int) -> None:
        self.feed = stored_feed(arrays, time)
        self.places: Ints = arrays["places"]
        """Of each row in the catalogue, or `UNKNOWN`."""
        self.attributes = Attributes(**within(arrays, "attributes"))
        self.nearest = NearestItems(**within(arrays, "likeness"))
        self.trained = len(self.places) - len(self.nearest.items)
        self.cold_count = len(self.nearest.items)
        self.rows = np.full(len(self.feed) + 1, UNKNOWN, np.int32)
        """Of each place. The last is for `UNKNOWN`."""
        self.rows[self.places] = np.arange(len(self.places))
        self.rows[UNKNOWN] = UNKNOWN
        self._arrays = arrays
        self.stand_ins = np.concatenate([np.arange(self.trained, dtype=np.int32), self.nearest.items[:, 0]])
        """The trained item that a click on each row is read as, or `NO_ITEM`."""
        self.unavailable = ~np.append(self.feed.available, False)[self.places]
        """Items that are missing from the catalogue too."""
        self.columns = ItemColumns(self.feed, self.places, self.attributes.prices, self.unavailable)

    def title(self, row: int) -> str | None:
        place = self.places.item(row) if 0 <= row < len(self.places) else UNKNOWN
        return None if place == UNKNOWN else self.feed.titles[place] or None

    @cached_property
    def search(self) -> TextSearch:
        """By place."""
        stored = within(self._arrays, "search")
        return TextSearch(**stored) if stored else search_of(self.feed)

    @cached_property
    def id_hashes(self) -> Ints:
        """By place. Formats 2 and 3 hold neither these nor the search."""
        return self._arrays["id_hashes"] if "id_hashes" in self._arrays else id_hashes_of(self.feed)


class LinedUpItems:
    """A model's trained items, and then the cold ones, whose ids stay in the catalogue."""

    def __init__(self, trained: ItemIndex, catalogue: Catalogue) -> None:
        self._trained, self._catalogue = trained, catalogue

    def __len__(self) -> int:
        return len(self._catalogue.places)

    def rows(self, ids: Iterable[str]) -> Ints:
        ids = list(ids)
        rows, catalogue = self._trained.rows(ids), self._catalogue
        if UNKNOWN in rows.tolist():
            others = np.flatnonzero(rows == UNKNOWN)
            rows[others] = catalogue.rows[catalogue.feed.index.rows(map(ids.__getitem__, others.tolist()))]
        return rows

    def ids_of(self, rows: Iterable[int]) -> list[str]:
        own, others, places = self._trained.ids, self._catalogue.feed.ids, self._catalogue.places
        return [own[row] if row < len(own) else others[places.item(row)] for row in rows]


def id_hashes_of(feed: Feed) -> Ints:
    return hash_ids(map(tidy, feed.ids)).copy()


def search_of(feed: Feed) -> TextSearch:
    return TextSearch.of(map(" ".join, zip(feed.ids, feed.titles, strict=True)))


def coverage(feed: Feed, ids: Sequence[str], lately: Floats, available: bool = False) -> float:
    """The percentage of recent clicks that went to items in the catalogue, or to its available ones."""
    counted = np.append(feed.available | (not available), False)[feed.index.rows(ids)]
    return float(100 * lately[counted].sum() / lately.sum())


def fits(feed: Feed, contents: Contents) -> bool:
    return coverage(feed, contents.ids, contents.arrays["catalogue.lately"]) >= SMALLEST_COVERAGE


def require_fit(feed: Feed, ids: Sequence[str], lately: Floats) -> None:
    """Refuse a catalogue with which the model could list next to nothing."""
    if coverage(feed, ids, lately) < SMALLEST_COVERAGE:
        clicked = [ids[row] for row in np.argsort(-lately)[:3]]
        raise LogError(
            f"The catalogue has almost none of the clicked items. Its ids are such as "
            f"{listing(list(feed.ids[:3]))}, and the log's such as {listing(clicked)}. "
            "--items-column id=NAME chooses another column."
        )
    if not feed.available.any():
        raise LogError(
            "The catalogue has no available item, so every list would be empty. "
            "If the shop does not track its stock, give --items-column availability=none."
        )
