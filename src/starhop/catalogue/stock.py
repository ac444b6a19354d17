"""Whether a visitor can buy each row, and if not, why."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress

import numpy as np

from starhop.arrays import Mask
from starhop.catalogue.availability import WITHDRAWING, says_available, says_nothing
from starhop.catalogue.cells import Cells, filled, says
from starhop.catalogue.families import Families
from starhop.catalogue.names import CATALOGUE_NAMES, UNAVAILABILITY_NAMES
from starhop.catalogue.rows import FeedRows
from starhop.errors import LogError
from starhop.logs.formats.table import Column, excerpt, listing
from starhop.logs.names import candidates, plain_name

OUT_OF_STOCK = "out of stock"
_MOST_STATUSES = 5
"""A column with more values is something else, such as the date on which an article was published."""


@dataclass(frozen=True)
class Stock:
    reasons: list[str]
    """Why each row is unavailable. Empty if it is available."""
    stated: Mask
    """Whether the file says."""
    withdrawn_by: list[str]
    """The column whose status takes each row off sale, or empty."""


def read_stock(rows: FeedRows, families: Families, notes: list[str]) -> Stock:
    cells, column = rows.cells, rows.roles.get("availability")
    if "availability" in rows.chosen and column is None:
        return Stock([""] * len(cells), np.zeros(len(cells), np.bool_), [""] * len(cells))
    statuses = dict(_statuses(rows))
    reasons, withdrawn_by = _withdrawals(rows, families, statuses, notes)
    withdrawn = filled(reasons)
    in_stock, stated = np.ones(len(cells), np.bool_), filled(families.shared(cells.values(column)))
    if column and not (column in statuses and _is_only_a_status(rows, column)):
        exempt = rows.export.sells_without_stock(cells) & ("availability" not in rows.chosen)
        in_stock, stated = _in_stock(cells, column, exempt, column in statuses, notes)
    elif column and "availability" not in rows.chosen:
        notes.append(f"The catalogue has no stock, so only its {column.name} makes an item unavailable.")
    available = families.by_any_variant(in_stock & ~withdrawn).tolist()
    reasons = [
        reason or ("" if sold else OUT_OF_STOCK) for reason, sold in zip(reasons, available, strict=True)
    ]
    return Stock(reasons, withdrawn | stated | families.by_any_variant(stated), withdrawn_by)


def _withdrawals(
    rows: FeedRows, families: Families, statuses: dict[Column, frozenset[str]], notes: list[str]
) -> tuple[list[str], list[str]]:
    """For each row, the first status, its own or its parent's, that takes it off sale, and its column."""
    reasons, names = [""] * len(rows.cells), [""] * len(rows.cells)
    for column, words in statuses.items():
        texts = families.shared(rows.cells.columns[column])
        marked = says(texts, words)
        if plain_name(column.name) in rows.export.shown_by_parent:
            marked &= ~families.is_variant
        for row in np.flatnonzero(families.inherited(marked)).tolist():
            value = texts[row if marked[row] else families.parents[row]]
            reasons[row] = reasons[row] or f"{column.name} is {excerpt(value, 40)}"
            names[row] = names[row] or column.name
        others = sorted(one for one in set(compress(texts, ~says(texts, words))) if not says_nothing(one))
        unknown = [one for one in others if says_available(one) is None]
        if unknown and len(others) <= _MOST_STATUSES and "visib" not in plain_name(column.name):
            notes.append(f"In {column.name}, {listing(unknown)} is not known, and takes no item off sale.")
    if count := len(reasons) - reasons.count(""):
        notes.append(f"Catalogue rows that are unavailable by their status, such as drafts: {count:,}.")
    return reasons, names


def _is_only_a_status(rows: FeedRows, column: Column) -> bool:
    """A column such as `status` may also say `out of stock`, and one such as `hidden` never does."""
    is_usual = candidates("availability", [column.name], CATALOGUE_NAMES)
    return not is_usual or column in map(rows.cells.find, rows.export.withdrawn)


def _statuses(rows: FeedRows) -> Iterator[tuple[Column, frozenset[str]]]:
    declared = {
        rows.cells.find(name): frozenset(words.split()) for name, words in rows.export.withdrawn.items()
    }
    for column in rows.cells.columns:
        if words := declared.get(column, frozenset()) | WITHDRAWING.get(plain_name(column.name), frozenset()):
            yield column, words


def _in_stock(
    cells: Cells, column: Column, exempt: Mask, is_status: bool, notes: list[str]
) -> tuple[Mask, Mask]:
    """Whether each row is in stock, or needs none, and whether it says."""
    texts = ["" if free else text for text, free in zip(cells.columns[column], exempt.tolist(), strict=True)]
    said = {text: says_available(text) for text in dict.fromkeys(texts) if not says_nothing(text)}
    if unknown := [text for text in said if said[text] is None]:
        raise LogError(
            f"The column {column.name} of {cells.source} has values that do not say whether an item is "
            f"available: {listing(unknown, 10)}. Write in stock or out of stock, true or false, or a count; "
            "or give --items-column availability=NAME or availability=none."
        )
    stated = np.array([text in said for text in texts]) | exempt
    if (empty := int((~stated).sum())) and not is_status:
        notes.append(f"Catalogue rows with an empty {column.name}, which count as available: {empty:,}.")
    wanted = plain_name(column.name) not in UNAVAILABILITY_NAMES
    return np.array([said.get(text, wanted) == wanted for text in texts]), stated
