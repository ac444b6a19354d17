"""Takes some items out of a catalogue and puts them back, so that a small change takes little time."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from starhop.catalogue.feed import TEXTS, Feed
from starhop.items import UNKNOWN


def part_of(feed: Feed, ids: Iterable[str]) -> Feed:
    """Those of these items that the catalogue has."""
    places = np.setdiff1d(feed.index.rows(ids), [UNKNOWN])

    def taken(column: Sequence[Any]) -> list[Any]:
        return list(map(column.__getitem__, places.tolist()))

    texts: dict[str, Any] = {name: taken(getattr(feed, name)) for name in TEXTS}
    return replace(
        feed,
        **texts,
        prices=feed.prices[places],
        available=feed.available[places],
        stated=None if feed.stated is None else feed.stated[places],
        others={name: taken(column) for name, column in feed.others.items()},
        later_times={name: taken(column) for name, column in feed.later_times.items()},
    )


def spliced(whole: Feed, part: Feed) -> Feed:
    """The part's items take their own places, or new ones at the end. It has every column of the whole."""
    places = whole.index.rows(part.ids)
    added = int(np.count_nonzero(places == UNKNOWN))
    places[places == UNKNOWN] = len(whole) + np.arange(added)

    def joined(column: Sequence[Any] | None, changes: Sequence[Any] | None, empty: Any = "") -> list[Any]:
        values = [empty] * (len(whole) + added) if column is None else [*column, *[empty] * added]
        for place, value in zip(places.tolist(), () if changes is None else changes, strict=False):
            values[place] = value
        return values

    assert part.stated is not None
    stated = np.ones(len(whole), np.bool_) if whole.stated is None else whole.stated
    stated = stated if "availability" in whole.columns else ~whole.available
    texts: dict[str, Any] = {name: joined(getattr(whole, name), getattr(part, name)) for name in TEXTS}
    timed, touched = sorted({*whole.later_times, *part.later_times}), set(part.ids)
    return replace(
        part,
        **texts,
        prices=np.array(joined(whole.prices.tolist(), part.prices.tolist())),
        available=np.array(joined(whole.available.tolist(), part.available.tolist())),
        stated=np.array(joined(stated.tolist(), part.stated.tolist())),
        others={name: joined(whole.others.get(name), column) for name, column in part.others.items()},
        withdrawn={item: why for item, why in whole.withdrawn.items() if item not in touched}
        | part.withdrawn,
        later_times={
            name: joined(whole.later_times.get(name), part.later_times.get(name), 0) for name in timed
        },
    )
