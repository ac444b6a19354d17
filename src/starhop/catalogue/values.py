"""`read_feed`: from a catalogue file or table to `Feed`."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from starhop.arrays import Floats, Ints, Mask
from starhop.catalogue.availability import WITHDRAWN, says_available, says_nothing
from starhop.catalogue.feed import Feed
from starhop.catalogue.prices import read_prices
from starhop.catalogue.rows import NO_EARLIER, Earlier, FeedRows, read_feed_rows
from starhop.errors import LogError
from starhop.logs.formats.table import MAX_UNREADABLE_PERCENT, excerpt, listing, too_many
from starhop.logs.names import UNAVAILABILITY_NAMES, plain_name
from starhop.logs.rows import NOTHING

_FRACTION_TYPES = ("DOUBLE", "FLOAT", "DECIMAL")


def read_feed(
    source: Any,
    *,
    encoding: str | None = None,
    columns: Mapping[str, str] | None = None,
    earlier: Earlier = NO_EARLIER,
    threads: int | None = None,
) -> Feed:
    """Read a catalogue. Most need no option.

    Args:
        source: A file (delimited text or JSON Lines, gzipped or not; or Parquet), or a pandas, Polars or
            Arrow table.
        encoding: Of a text file that is not UTF-8.
        columns: A column's name, or its number from 1, for the roles that the usual names do not find: id,
            title, category, brand, price, availability and group. "none" leaves a role without a column.
        earlier: What the catalogue before this one settles about the columns.
        threads: For DuckDB. By default one a core.

    Raises:
        LogError: The catalogue is ambiguous, cannot be read, or is empty.
        SettingsError: An option's value is invalid.
    """
    notes: list[str] = []
    rows = read_feed_rows(source, encoding, columns or {}, earlier, notes, threads)
    numbers: dict[str, int] = {}
    items = np.array([numbers.setdefault(one, len(numbers)) for one in rows.cells[rows.roles["id"]]])
    texts = {role: _texts(rows, role) for role in ("title", "category", "brand", "group")}
    prices = _prices(rows, notes)
    available, stated = _available(rows, notes)
    withdrawn = _withdrawn(rows, texts["group"], notes)
    available &= ~withdrawn
    if len(numbers) < len(items):
        _note_conflicts(rows, items, [*texts.values(), prices.tolist(), available.tolist()], notes)

    def merged(values: list[str]) -> list[str]:
        return [values[row] for row in _last_filled(items, np.fromiter(map(bool, values), np.bool_)).tolist()]

    groups = merged(texts["group"])
    return Feed(
        list(numbers),
        _shared(merged(texts["title"]), groups),
        _shared(merged(texts["category"]), groups),
        _shared(merged(texts["brand"]), groups),
        groups,
        prices[_last_filled(items, ~np.isnan(prices))],
        np.bincount(items, ~available) == 0,
        {name: merged(values) for name, values in _others(rows).items()},
        {role: column.name for role, column in rows.roles.items()},
        tuple(notes),
        stated=np.bincount(items, stated | withdrawn) > 0,
    )


def _texts(rows: FeedRows, role: str) -> list[str]:
    if role not in rows.roles:
        return [""] * len(rows.cells[rows.roles["id"]])
    return ["" if text.lower() in NOTHING else text for text in rows.cells[rows.roles[role]]]


def _prices(rows: FeedRows, notes: list[str]) -> Floats:
    texts = _texts(rows, "price")
    if "price" not in rows.roles:
        return np.full(len(texts), np.nan)
    column = rows.roles["price"]
    where = f"the column {column.name} of {rows.name}"
    if column.type.startswith(_FRACTION_TYPES):
        values = {text: float(text or "nan") for text in texts if not text or 0 <= float(text) < math.inf}
    else:
        values = read_prices(texts, where, notes)
    if unread := [row for row, text in enumerate(texts) if text not in values]:
        first = f"{excerpt(texts[unread[0]])!r}, of item {excerpt(rows.cells[rows.roles['id']][unread[0]])}"
        if too_many(len(unread), len(texts)):
            raise LogError(
                f"In {where}, {len(unread):,} of {len(texts):,} values are not prices, which is over "
                f"{MAX_UNREADABLE_PERCENT}%. The first is {first}. Correct or empty them, or give "
                "--items-column price=NAME or price=none."
            )
        notes.append(
            f"Prices that cannot be read, and count as missing: {len(unread):,}. The first is {first}."
        )
    return np.array([values.get(text, math.nan) for text in texts])


def _available(rows: FeedRows, notes: list[str]) -> tuple[Mask, Mask]:
    """Whether each row is available, and whether it says."""
    if "availability" not in rows.roles:
        everything = np.ones(len(rows.cells[rows.roles["id"]]), np.bool_)
        return everything, ~everything
    column = rows.roles["availability"]
    texts = rows.cells[column]
    said = {text: says_available(text) for text in dict.fromkeys(texts) if not says_nothing(text)}
    if unknown := [text for text in said if said[text] is None]:
        raise LogError(
            f"The column {column.name} of {rows.name} has values that do not say whether an item is "
            f"available: {listing(unknown, 10)}. Write in stock or out of stock, true or false, or a count; "
            "or give --items-column availability=NAME or availability=none."
        )
    stated = np.array([text in said for text in texts])
    if empty := int((~stated).sum()):
        notes.append(f"Catalogue rows with an empty {column.name}, which count as available: {empty:,}.")
    wanted = plain_name(column.name) not in UNAVAILABILITY_NAMES
    return np.array([said.get(text, wanted) == wanted for text in texts]), stated


def _withdrawn(rows: FeedRows, groups: list[str], notes: list[str]) -> Mask:
    """Beside its stock, a shop's export has a status. A draft cannot be ordered, whatever the stock."""
    withdrawn = np.zeros(len(groups), np.bool_)
    for column, texts in rows.cells.items():
        if plain_name(column.name) == "status" and "availability" in rows.roles:
            words = {text for text in set(texts) if plain_name(text) in WITHDRAWN}
            withdrawn |= [text in words for text in _shared(texts, groups)]
    if count := int(withdrawn.sum()):
        notes.append(f"Catalogue rows that are unavailable by their status, such as drafts: {count:,}.")
    return withdrawn


def _shared(values: list[str], groups: list[str]) -> list[str]:
    """Shopify gives a product's details on its first row alone, so an empty value takes its group's first."""
    firsts = {
        group: value for group, value in zip(groups[::-1], values[::-1], strict=True) if group and value
    }
    return [value or firsts.get(group, "") for value, group in zip(values, groups, strict=True)]


def _last_filled(items: Ints, filled: Mask) -> Ints:
    """For each item, the last of its rows that has a value, or else one that has none."""
    rows = np.zeros(items.max() + 1, np.int64)
    np.maximum.at(rows, items, np.arange(len(items)) + filled * len(items))
    return rows % len(items)


def _note_conflicts(rows: FeedRows, items: Ints, columns: list[list[Any]], notes: list[str]) -> None:
    differing: set[int] = set()
    for values in columns:
        seen: dict[int, Any] = {}
        filled = ((item, one) for item, one in zip(items.tolist(), values, strict=True) if one == one != "")
        differing.update(item for item, one in filled if seen.setdefault(item, one) != one)
    if differing:
        example = rows.cells[rows.roles["id"]][int(np.argmax(items == min(differing)))]
        notes.append(
            f"Catalogue ids on several rows that disagree: {len(differing):,}, such as {excerpt(example)}. "
            "The last value counts, and an item is unavailable if any of its rows says so."
        )


def _others(rows: FeedRows) -> dict[str, list[str]]:
    """A column whose name is empty or taken gains its number. One with no name and no value is left out."""
    others: dict[str, list[str]] = {}
    for number, (column, values) in enumerate(rows.cells.items(), 1):
        if column not in rows.roles.values() and (column.name or any(values)):
            is_clear = column.name and column.name not in others
            others[column.name if is_clear else f"{column.name} ({number})".lstrip()] = values
    return others
