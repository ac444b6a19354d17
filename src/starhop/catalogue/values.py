"""`read_feed`: from a catalogue file or table to `Feed`."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from starhop.arrays import Floats, Ints, Mask
from starhop.catalogue.categories import BAR, find_separator, without_brackets
from starhop.catalogue.cells import filled
from starhop.catalogue.families import Families
from starhop.catalogue.feed import Feed
from starhop.catalogue.names import PARENT_NAMES, is_group_name
from starhop.catalogue.rows import NO_EARLIER, Earlier, FeedRows, read_feed_rows
from starhop.catalogue.sales import Pricing, paid_now
from starhop.catalogue.stock import read_stock
from starhop.logs.formats.table import excerpt
from starhop.logs.names import plain_name


@dataclass(frozen=True)
class Inspected:
    """A catalogue, with what only its file shows."""

    feed: Feed
    export: str | None
    """The known export that it is."""
    unavailable: dict[str, int]
    """The number of items for each reason."""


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
        source: A file (delimited text, JSON or an XML feed, gzipped or not; a workbook; or Parquet), or a
            pandas, Polars or Arrow table.
        encoding: Of a text file that is not UTF-8.
        columns: A column's name, or its number from 1, for the roles that the usual names do not find: id,
            title, category, brand, price, availability and group. "none" leaves a role without a column.
        earlier: What the catalogue before this one, or a log, settles about the columns.
        threads: For DuckDB. By default one a core.

    Raises:
        LogError: The catalogue is ambiguous, cannot be read, or is empty.
        SettingsError: An option's value is invalid.
    """
    return inspect_feed(source, encoding, columns or {}, earlier, threads).feed


def inspect_feed(
    source: Any, encoding: str | None, columns: Mapping[str, str], earlier: Earlier, threads: int | None
) -> Inspected:
    notes: list[str] = []
    rows = read_feed_rows(source, encoding, columns, earlier, notes, threads)
    cells, roles = rows.cells, rows.roles
    families = _families(rows)
    categories, separator = _categories(rows)
    texts = {role: families.shared(cells.values(roles.get(role))) for role in ("title", "brand")}
    texts["category"] = families.shared(categories)
    texts["group"] = families.groups if "group" in roles else cells.values(None)
    prices = families.with_parents_priced(_prices(rows, notes))
    stock = read_stock(rows, families, notes)

    ids = cells.columns[roles["id"]]
    has_id = filled(ids)
    numbers: dict[str, int] = {}
    items = np.array([numbers.setdefault(one, len(numbers)) for one in ids if one])
    kept, prices, available = np.flatnonzero(has_id), prices[has_id], ~filled(stock.reasons)[has_id]

    def merged(values: list[str]) -> list[str]:
        return [values[row] for row in kept[_last_filled(items, filled(values)[has_id])].tolist()]

    if is_group_name(roles["id"].name):  # The rows of one id are the variants of a product.
        lowest = np.full(len(numbers), np.nan)
        np.fmin.at(lowest, items, prices)
        prices, available = lowest, np.bincount(items, available) > 0
    else:
        if len(numbers) < len(items):
            compared = [list(compress(values, has_id)) for values in texts.values()]
            _note_conflicts(list(numbers), items, [*compared, prices.tolist(), available.tolist()], notes)
        prices, available = (
            prices[_last_filled(items, ~np.isnan(prices))],
            np.bincount(items, ~available) == 0,
        )
    feed = Feed(
        ids=list(numbers),
        titles=merged(texts["title"]),
        categories=merged(texts["category"]),
        brands=merged(texts["brand"]),
        groups=merged(texts["group"]),
        prices=prices,
        available=available,
        others={name: merged(values) for name, values in _others(rows).items()},
        columns={role: column.name for role, column in roles.items()},
        notes=tuple(notes),
        stated=np.bincount(items, stock.stated[has_id]) > 0,
        category_separator=separator,
        withdrawn={
            item: name for item, name in zip(numbers, merged(stock.withdrawn_by), strict=True) if name
        },
    )
    reasons = [
        reason for reason, sold in zip(merged(stock.reasons), available.tolist(), strict=True) if not sold
    ]
    return Inspected(feed, rows.export.name or None, dict(Counter(reasons).most_common()))


def _families(rows: FeedRows) -> Families:
    cells, ids, column = rows.cells, rows.roles["id"], rows.roles.get("group")
    if rows.export.families and column == cells.find(*rows.export.columns["group"]):
        return rows.export.families(cells)
    if column is None:
        return Families.of(cells.values(ids if is_group_name(ids.name) else None))
    if plain_name(column.name) in PARENT_NAMES:
        parents = ["" if parent in ("0", "-1") else parent for parent in cells.values(column)]
        return Families.linked(parents, cells.columns[ids])
    return Families.of(cells.values(column))


def _categories(rows: FeedRows) -> tuple[list[str], str]:
    column = rows.roles.get("category")
    written = rows.cells.values(column)
    if column is None:
        return written, ""
    if (texts := without_brackets(written)) != written:
        return texts, BAR
    if rows.export.categories and column in map(rows.cells.find, rows.export.columns["category"]):
        return rows.export.categories(rows.cells, texts)
    return texts, find_separator(texts, column.name)


def _prices(rows: FeedRows, notes: list[str]) -> Floats:
    if "price" not in rows.roles:
        return np.full(len(rows.cells), np.nan)
    pricing = Pricing(rows.cells, rows.cells.columns[rows.roles["id"]], rows.roles["price"], notes)
    regular = pricing.amounts(pricing.regular)
    if "price" in rows.chosen:
        return regular
    return paid_now(regular, rows.export.sale_prices(pricing, regular), notes)


def _last_filled(items: Ints, filled: Mask) -> Ints:
    """For each item, the last of its rows that has a value, or else one that has none."""
    rows = np.zeros(items.max() + 1, np.int64)
    np.maximum.at(rows, items, np.arange(len(items)) + filled * len(items))
    return rows % len(items)


def _note_conflicts(ids: list[str], items: Ints, columns: list[list[Any]], notes: list[str]) -> None:
    differing: set[int] = set()
    for values in columns:
        seen: dict[int, Any] = {}
        filled = ((item, one) for item, one in zip(items.tolist(), values, strict=True) if one == one != "")
        differing.update(item for item, one in filled if seen.setdefault(item, one) != one)
    if differing:
        example = ids[min(differing)]
        notes.append(
            f"Catalogue ids on several rows that disagree: {len(differing):,}, such as {excerpt(example)}. "
            "The last value counts, and an item is unavailable if any of its rows says so."
        )


def _others(rows: FeedRows) -> dict[str, list[str]]:
    """A column whose name is empty or taken gains its number. One with no name and no value is left out."""
    others: dict[str, list[str]] = {}
    for number, (column, values) in enumerate(rows.cells.columns.items(), 1):
        if column not in rows.roles.values() and (column.name or any(values)):
            is_clear = column.name and column.name not in others
            others[column.name if is_clear else f"{column.name} ({number})".lstrip()] = values
    return others
