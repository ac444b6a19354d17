"""A catalogue's own values as a model folder holds them. Its texts are read in place."""

import json
from typing import Any

import numpy as np

from starhop.arrays import Array, under, within
from starhop.catalogue.feed import TEXTS, Feed
from starhop.catalogue.texts import Texts
from starhop.models.base import Arrays


def feed_arrays(feed: Feed) -> dict[str, Array]:
    table = {name: getattr(feed, name) for name in ("columns", "reading", "category_separator", "withdrawn")}
    table |= {"others": list(feed.others), "later_times": list(feed.later_times)}
    arrays: dict[str, Array] = {"table": np.frombuffer(json.dumps(table).encode(), np.uint8)}
    texts = {name: getattr(feed, name) for name in TEXTS} | {
        f"other {at}": one for at, one in enumerate(feed.others.values())
    }
    for name, values in texts.items():
        arrays |= under(name, Texts.of(values).arrays())
    arrays |= {f"times {at}": np.asarray(one, np.int64) for at, one in enumerate(feed.later_times.values())}
    arrays |= {"prices": feed.prices, "available": feed.available}
    return arrays if feed.stated is None else arrays | {"stated": feed.stated}


def stored_feed(arrays: Arrays, time: int) -> Feed:
    table: dict[str, Any] = json.loads(arrays["table"].tobytes())
    if "ids" not in table:  # Formats 2 and 3 have every text in the table.
        table |= {name: Texts(**within(arrays, name)) for name in TEXTS}
        table["others"] = {
            name: Texts(**within(arrays, f"other {at}")) for at, name in enumerate(table["others"])
        }
        table["later_times"] = {
            name: arrays[f"times {at}"].data for at, name in enumerate(table["later_times"])
        }
    return Feed(
        **table,
        prices=arrays["prices"],
        available=arrays["available"],
        stated=arrays.get("stated"),
        time=time,
    )
