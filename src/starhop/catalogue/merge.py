"""Joins catalogues item by item: a partial file with the whole, and two writers' changes."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from starhop.catalogue.categories import BAR
from starhop.catalogue.feed import Feed
from starhop.catalogue.splice import part_of, spliced
from starhop.items import UNKNOWN
from starhop.logs.names import plain_name

ROLES = ("availability", "price", "title", "category", "brand", "group")

Record = dict[tuple[str, str], Any]
"""An item's values, by `("role", ROLE)` or `("other", COLUMN)`. Empty ones are left out.

`("time", ROLE or COLUMN)` holds when a value was merged in.
"""
_AVAILABILITY, _WITHDRAWN = ("role", "availability"), ("withdrawn", "")


def merged(whole: Feed, partial: Feed) -> Feed:
    """The partial file's values replace the catalogue's. Its empty cells change nothing.

    Stock does not publish a draft: only the column that withdrew an item brings it back.
    """
    whole, partial = _with_one_separator(whole, partial)
    records = _records(part_of(whole, partial.ids))
    for item, record in _records(partial).items():
        old = records.get(item, {})
        if status := old.get(_WITHDRAWN):
            named = (partial.columns.get(name, "") if kind == "role" else name for kind, name in record)
            if plain_name(status) in map(plain_name, named):
                del old[_WITHDRAWN]
            elif record.get(_AVAILABILITY):
                del record[_AVAILABILITY]
        times = {("time", name): partial.time for _, name in record.keys() - {_WITHDRAWN}}
        records[item] = old | record | times
    return spliced(whole, _feed(records, whole, partial))


def changed(feed: Feed, changes: Mapping[tuple[str, str], tuple[int, Any]]) -> Feed:
    """With the values that `newer_changes` gives. An id that the catalogue lacks is added."""
    if not changes:
        return feed
    records = _records(part_of(feed, {item for item, _ in changes}))
    for (item, name), (time, value) in sorted(changes.items()):
        kind = "other" if name in feed.others and name not in ROLES else "role"
        records[item] = records.get(item, {}) | {(kind, name): value, ("time", name): time}
    roles = {name: name for _, name in changes if name in ROLES}
    return spliced(feed, _feed(records, feed, replace(feed, columns=roles)))


def newer_changes(
    feed: Feed, changes: Mapping[tuple[str, str], tuple[int, Any]]
) -> dict[tuple[str, str], tuple[int, Any]]:
    """Of changes by item and field, those that came after the catalogue's own value."""
    found = {}
    places = feed.index.rows(item for item, _ in changes).tolist()
    for ((item, name), change), place in zip(changes.items(), places, strict=True):
        known = feed.time if place == UNKNOWN else feed.time_of(place, name)
        if change[0] > known and (name in ROLES or name in feed.others):
            found[item if place == UNKNOWN else feed.ids[place], name] = change
    return found


def rebased(ours: Feed, base: Feed, theirs: Feed) -> Feed:
    """Two catalogues that were made from `base`, in one. Where both changed a value, theirs is kept."""
    ours, base, theirs = _with_one_separator(ours, base, theirs)
    records, before, after = _records(ours), _records(base), _records(theirs)
    for item in before.keys() - after.keys():
        records.pop(item, None)
    for item, record in after.items():
        old = before.get(item)
        if record != old:
            own = records.get(item, record)
            unchanged = {key: value for key, value in own.items() if record.get(key) == (old or {}).get(key)}
            records[item] = unchanged | dict(record.items() - (old or {}).items())
    return replace(_feed(records, ours, theirs), time=max(ours.time, theirs.time))


def _with_one_separator(*feeds: Feed) -> list[Feed]:
    """So that each cell names the same categories in a joined catalogue as in its own."""
    separator = feeds[0].category_separator
    if all(feed.category_separator in ("", separator) for feed in feeds):  # A small file may show none.
        return [replace(feed, category_separator=separator) for feed in feeds]

    def rewritten(feed: Feed) -> list[str]:
        cells = {
            cell: BAR.join(name.replace(BAR, f"\\{BAR}") for name in feed.categories_in(cell))
            for cell in set(feed.categories)
        }
        return [cells[cell] for cell in feed.categories]

    return [replace(feed, categories=rewritten(feed), category_separator=BAR) for feed in feeds]


def _records(feed: Feed) -> dict[str, Record]:
    columns = {("role", role): values for role, values in feed.values_by_role().items()}
    columns |= {("other", name): list(values) for name, values in feed.others.items()}
    columns |= {("time", name): [time or "" for time in times] for name, times in feed.later_times.items()}
    columns[_WITHDRAWN] = [feed.withdrawn.get(item, "") for item in feed.ids]
    if _AVAILABILITY not in columns:  # A status with no role withdraws an item all the same.
        columns[_AVAILABILITY] = ["" if sold else False for sold in feed.available.tolist()]
    return {
        item: {key: values[at] for key, values in columns.items() if values[at] != ""}
        for at, item in enumerate(feed.ids)
    }


def _feed(records: dict[str, Record], first: Feed, second: Feed) -> Feed:
    """With the columns of both sources."""

    timed = sorted({name for record in records.values() for kind, name in record if kind == "time"})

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
        others={name: column(name, kind="other") for name in {**first.others, **second.others}},
        columns=second.columns | first.columns,
        notes=(),
        withdrawn={item: record[_WITHDRAWN] for item, record in records.items() if _WITHDRAWN in record},
        later_times={name: column(name, 0, "time") for name in timed},
    )
