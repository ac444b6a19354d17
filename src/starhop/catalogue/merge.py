"""Joins catalogues item by item: a partial file with the whole, and two writers' changes."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from starhop.catalogue.feed import Feed

Record = dict[tuple[str, str], Any]
"""An item's values, by `("role", ROLE)` or `("other", COLUMN)`. Empty ones are left out."""


def merged(whole: Feed, partial: Feed) -> Feed:
    """The partial file's values replace the catalogue's. Its empty cells change nothing."""
    records = _records(whole)
    for item, record in _records(partial).items():
        records[item] = records.get(item, {}) | record
    return _feed(records, whole, partial)


def rebased(ours: Feed, base: Feed, theirs: Feed) -> Feed:
    """Two catalogues that were made from `base`, in one. Where both changed a value, theirs is kept."""
    records, before, after = _records(ours), _records(base), _records(theirs)
    for item in before.keys() - after.keys():
        records.pop(item, None)
    for item, record in after.items():
        old = before.get(item)
        if record != old:
            own = records.get(item, record)
            unchanged = {key: value for key, value in own.items() if record.get(key) == (old or {}).get(key)}
            records[item] = unchanged | dict(record.items() - (old or {}).items())
    return _feed(records, ours, theirs)


def _records(feed: Feed) -> dict[str, Record]:
    columns = {("role", role): values for role, values in feed.values_by_role().items()}
    columns |= {("other", name): values for name, values in feed.others.items()}
    return {
        item: {key: values[at] for key, values in columns.items() if values[at] != ""}
        for at, item in enumerate(feed.ids)
    }


def _feed(records: dict[str, Record], first: Feed, second: Feed) -> Feed:
    """With the columns of both sources."""

    def column(name: str, empty: Any = "", kind: str = "role") -> list[Any]:
        return [record.get((kind, name), empty) for record in records.values()]

    return replace(
        first,
        ids=list(records),
        titles=column("title"),
        categories=column("category"),
        brands=column("brand"),
        groups=column("group"),
        prices=np.array(column("price", math.nan)),
        available=np.array(column("availability", True)),
        stated=np.array([value != "" for value in column("availability")]),
        others={name: column(name, kind="other") for name in first.others | second.others},
        columns=second.columns | first.columns,
        notes=(),
    )
