"""Lines a catalogue up with a model's items. What still holds of an earlier one is not worked out again."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from starhop.arrays import Array, Ints, under
from starhop.catalogue.attributes import describe, taken
from starhop.catalogue.catalogue import Catalogue, id_hashes_of, search_of
from starhop.catalogue.feed import Feed
from starhop.catalogue.neighbours import NearestItems, find_nearest
from starhop.catalogue.stored_feed import feed_arrays
from starhop.errors import SettingsError, suggestions
from starhop.inference.lists import NO_ITEM
from starhop.items import UNKNOWN, Attributes
from starhop.models.item_info import ItemInfo
from starhop.store.contents import CATALOGUE, Contents
from starhop.support.cores import default_threads

_DESCRIBED = WeakKeyDictionary[Feed, Attributes]()
"""From before training until `with_catalogue` after it, because a large catalogue takes seconds."""


def attributes_for(
    feed: Feed | None, ids: Sequence[str], earlier: Catalogue | None = None
) -> Attributes | None:
    if feed is None:
        return None
    attributes, rows = _described(feed, _if_same(earlier, feed))
    return taken(attributes, rows[feed.index.rows(ids)])


def item_info_for(feed: Feed | None, ids: Sequence[str]) -> ItemInfo:
    return ItemInfo(ids, None if feed is None else partial(_column, feed))


def _column(feed: Feed, name: str, ids: Sequence[str]) -> list[Any]:
    columns = {**feed.others, **feed.values_by_role()}
    if name not in columns:
        raise SettingsError(f"The catalogue has no column {name!r}. {suggestions(name, columns)}")
    values = [*(None if value == "" else value for value in columns[name]), None]
    return [values[place] for place in feed.index.rows(ids).tolist()]


def with_catalogue(
    contents: Contents, feed: Feed | None, earlier: Catalogue | None = None, threads: int | None = None
) -> Contents:
    """A model with this catalogue in place of any other."""
    if feed is None:
        return contents
    own, same = feed.index.rows(contents.ids), _if_same(earlier, feed)
    if same and np.array_equal(own, same.places[: same.trained]):
        places, attributes, nearest = same.places, _as_stored(same), same.nearest
    else:
        clicks = contents.arrays["catalogue.clicks"]
        places, attributes, nearest = _lined_up(feed, own, clicks, same, threads or default_threads())
    _DESCRIBED.pop(feed, None)
    same_words = earlier and (feed.ids, feed.titles) == (earlier.feed.ids, earlier.feed.titles)
    catalogue: dict[str, Array] = {
        **feed_arrays(feed),
        "places": places,
        "id_hashes": earlier.id_hashes if earlier and feed.ids == earlier.feed.ids else id_hashes_of(feed),
        **under("attributes", attributes._asdict()),
        **under("likeness", nearest._asdict()),
        **under("search", (earlier.search if earlier and same_words else search_of(feed))._asdict()),
    }
    facts = contents.facts.model_copy(update={"catalogue_reading": feed.reading, "catalogue_dropped": False})
    learned = {name: array for name, array in contents.arrays.items() if not name.startswith(f"{CATALOGUE}.")}
    return replace(
        contents,
        facts=facts,
        arrays=learned | under(CATALOGUE, catalogue),
        version=None,
        catalogue_time=feed.time,
    )


def _if_same(earlier: Catalogue | None, feed: Feed) -> Catalogue | None:
    """The earlier catalogue, if its attributes hold for this one."""
    return earlier if earlier and feed.describes_as(earlier.feed) else None


def _described(feed: Feed, same: Catalogue | None) -> tuple[Attributes, Ints]:
    """Attributes, and the row in them of each place, and last of `UNKNOWN`."""
    if same:
        return _as_stored(same), same.rows
    if feed not in _DESCRIBED:
        _DESCRIBED[feed] = describe(feed)
    return _DESCRIBED[feed], np.append(np.arange(len(feed)), UNKNOWN)


def _as_stored(catalogue: Catalogue) -> Attributes:
    """Without the changes that a journal has made in place."""
    return catalogue.attributes._replace(prices=np.append(catalogue.feed.prices, np.nan)[catalogue.places])


def _lined_up(
    feed: Feed, own: Ints, clicks: Ints, same: Catalogue | None, threads: int
) -> tuple[Ints, Attributes, NearestItems]:
    """`own` are the places of the trained items."""
    is_cold = np.ones(len(feed) + 1, np.bool_)
    is_cold[own] = False
    cold, (attributes, rows) = np.flatnonzero(is_cold[:-1]).astype(np.int32), _described(feed, same)
    trained, start, searched = taken(attributes, rows[own]), None, np.ones(len(own), np.bool_)
    if same and (rows[cold] >= same.trained).all():  # Only the newly trained items can come nearer.
        searched, moved = rows[own] >= same.trained, np.full(len(same.places) + 1, NO_ITEM, np.int32)
        moved[rows[own[own != UNKNOWN]]] = np.flatnonzero(own != UNKNOWN)
        items, cosines = same.nearest.take(rows[cold] - same.trained)
        start = NearestItems(moved[items], cosines)
    nearest = find_nearest(trained, clicks, searched, attributes, rows[cold], start, threads)
    # The cold items that are like nothing come last, where they count as unknown clicks.
    order = np.argsort(nearest.items[:, 0] == NO_ITEM, kind="stable")
    places = np.concatenate([own, cold[order]])
    return places, taken(attributes, rows[places]), nearest.take(order)
