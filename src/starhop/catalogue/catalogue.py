"""A catalogue, lined up with a model's items."""

import json
from collections.abc import Sequence
from dataclasses import fields, replace
from functools import cached_property

import numpy as np

from starhop.arrays import Array, Floats, Ints, offsets_of, spans, under, within
from starhop.catalogue.attributes import describe
from starhop.catalogue.columns import ItemColumns
from starhop.catalogue.feed import Feed
from starhop.catalogue.neighbours import NearestItems, find_nearest
from starhop.errors import LogError
from starhop.inference.lists import NO_ITEM
from starhop.items import Attributes, ItemIndex
from starhop.logs.formats.table import listing
from starhop.models.base import Arrays
from starhop.store.contents import CATALOGUE, Contents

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
        self.cold_items = [self.feed.ids[place] for place in self.places[self.trained :].tolist()]
        self.stand_ins = np.concatenate([np.arange(self.trained, dtype=np.int32), self.nearest.items[:, 0]])
        """The trained item that a click on each row is read as, or `NO_ITEM`."""
        self.unavailable = ~np.append(self.feed.available, False)[self.places]
        """Items that are missing from the catalogue too."""
        self.columns = ItemColumns(self.feed, self.places, self.attributes.prices, self.unavailable)

    @cached_property
    def titles(self) -> list[str | None]:
        """Of each row."""
        titles = [*self.feed.titles, ""]
        return [titles[place] or None for place in self.places.tolist()]


def stored_feed(arrays: Arrays, time: int) -> Feed:
    table = json.loads(arrays["table"].tobytes())
    return Feed(
        **table,
        prices=arrays["prices"],
        available=arrays["available"],
        stated=arrays.get("stated"),
        time=time,
    )


def with_catalogue(contents: Contents, feed: Feed | None) -> Contents:
    """A model with this catalogue in place of any other."""
    if feed is None:
        return contents
    catalogue = _arrays(feed, contents.ids, contents.arrays["catalogue.clicks"])
    facts = contents.facts.model_copy(update={"catalogue_reading": feed.reading, "catalogue_dropped": False})
    learned = {name: array for name, array in contents.arrays.items() if not name.startswith(f"{CATALOGUE}.")}
    return replace(
        contents,
        facts=facts,
        arrays=learned | under(CATALOGUE, catalogue),
        version=None,
        catalogue_time=feed.time,
    )


def _arrays(feed: Feed, ids: Sequence[str], clicks: Ints) -> dict[str, Array]:
    own = ItemIndex(feed.ids).rows(ids)
    places = np.concatenate([own, np.setdiff1d(np.arange(len(feed), dtype=np.int32), own)])
    attributes = describe(feed, places)
    nearest = find_nearest(attributes, clicks)
    # The cold items that are like nothing come last, where they count as unknown clicks.
    new = np.argsort(nearest.items[:, 0] == NO_ITEM, kind="stable")
    order = np.concatenate([np.arange(len(ids)), len(ids) + new])
    lengths = np.diff(attributes.offsets)[order]
    at = spans(attributes.offsets[order], lengths)
    terms = offsets_of(lengths), attributes.terms[at], attributes.weights[at]
    numbers = {"prices": feed.prices, "available": feed.available, "stated": feed.stated}
    table = {
        one.name: getattr(feed, one.name)
        for one in fields(feed)
        if one.name not in {*numbers, "notes", "time"}
    }
    return {
        "table": np.frombuffer(json.dumps(table).encode(), np.uint8),
        **{name: values for name, values in numbers.items() if values is not None},
        "places": places[order],
        **under(
            "attributes", Attributes(attributes.codes[order], attributes.prices[order], *terms)._asdict()
        ),
        **under("likeness", NearestItems(nearest.items[new], nearest.cosines[new])._asdict()),
    }


def coverage(feed: Feed, ids: Sequence[str], lately: Floats, available: bool = False) -> float:
    """The percentage of recent clicks that went to items in the catalogue, or to its available ones."""
    counted = np.append(feed.available | (not available), False)[ItemIndex(feed.ids).rows(ids)]
    return float(100 * lately[counted].sum() / lately.sum())


def fits(feed: Feed, contents: Contents) -> bool:
    return coverage(feed, contents.ids, contents.arrays["catalogue.lately"]) >= SMALLEST_COVERAGE


def require_fit(feed: Feed, ids: Sequence[str], lately: Floats) -> None:
    """Refuse a catalogue with which the model could list next to nothing."""
    if coverage(feed, ids, lately) < SMALLEST_COVERAGE:
        clicked = [ids[row] for row in np.argsort(-lately)[:3]]
        raise LogError(
            f"The catalogue has almost none of the clicked items. Its ids are such as "
            f"{listing(feed.ids[:3])}, and the log's such as {listing(clicked)}. "
            "--items-column id=NAME chooses another column."
        )
    if not feed.available.any():
        raise LogError(
            "The catalogue has no available item, so every list would be empty. "
            "If the shop does not track its stock, give --items-column availability=none."
        )
