"""What a catalogue holds, and how it fits a log, as JSON values."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from starhop.catalogue.feed import Feed
from starhop.catalogue.values import Inspected
from starhop.items import UNKNOWN
from starhop.logs.dataset import Dataset
from starhop.logs.summary import json_line

_EXAMPLES = 5


def summarize_catalogue(inspected: Inspected) -> dict[str, Any]:
    feed = inspected.feed
    prices = feed.prices[~np.isnan(feed.prices)]
    return {
        "items": len(feed),
        "export": inspected.export,
        "columns": feed.columns,
        "other_columns": list(feed.others),
        "filled": {role: len(feed) - values.count("") for role, values in feed.values_by_role().items()},
        "available": int(feed.available.sum()),
        "unavailable": inspected.unavailable,
        "categories": len({name for text in set(feed.categories) for name in feed.categories_in(text)}),
        "groups": len(set(feed.groups) - {""}),
        "prices": {"min": float(prices.min()), "max": float(prices.max())} if len(prices) else None,
        "notes": feed.notes,
    }


def match(feed: Feed, data: Dataset) -> dict[str, Any]:
    """How much of the log is on the catalogue's items."""
    clicks = data.sessions.counts(len(data.items))
    places = feed.index.rows(data.items.ids)
    found, missing = (places != UNKNOWN) & (clicks > 0), np.flatnonzero((places == UNKNOWN) & (clicks > 0))
    busiest = missing[np.argsort(-clicks[missing], kind="stable")[:_EXAMPLES]]
    return {
        "items_in_catalogue": int(found.sum()),
        "items_missing": len(missing),
        "items_never_clicked": len(feed) - len(np.unique(places[found])),
        "catalogue_percent": float(100 * clicks[found].sum() / clicks.sum()),
        "available_percent": float(100 * clicks[found & feed.available[places]].sum() / clicks.sum()),
        "missing": [data.items.ids[row] for row in busiest],
    }


def item_lines(feed: Feed) -> Iterator[str]:
    """One line of JSON for each item, in the file's order."""
    for at, (price, available) in enumerate(zip(feed.prices.tolist(), feed.available.tolist(), strict=True)):
        item = {
            "id": feed.ids[at],
            "title": feed.titles[at] or None,
            "price": None if math.isnan(price) else price,
            "available": available,
            "categories": feed.categories_in(feed.categories[at]),
            "brand": feed.brands[at] or None,
            "group": feed.groups[at] or None,
        }
        yield json_line(item)
