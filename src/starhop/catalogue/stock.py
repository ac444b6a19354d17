"""Whether a visitor can buy each row, and if not, why."""

from collections.abc import Iterator
from dataclasses import dataclass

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


@dataclass(frozen=True)
class Stock:
    reasons: list[str]
    """Why each row is unavailable. Empty if it is available."""
    stated: Mask
    """Whether the file says."""


def read_stock(rows: FeedRows, families: Families, notes: list[str]) -> Stock:
    cells, column = rows.cells, rows.roles.get("availability")
    reasons, stated = np.full(len(cells), "", object), np.zeros(len(cells), np.bool_)
    if "availability" in rows.chosen and column is None:
        return Stock(reasons.tolist(), stated)
    withdrawn = stated.copy()
    statuses = dict(_statuses(rows))
    for one, words in statuses.items():
        texts = families.shared(cells.columns[one])
        marked = says(texts, words)
        if plain_name(one.name) in rows.export.shown_by_parent:
            marked &= ~families.is_variant
        inherited = families.inherited(marked)
        for row in np.flatnonzero(inherited & ~withdrawn).tolist():
            reasons[row] = (
                f"{one.name} is {excerpt(texts[row if marked[row] else families.parents[row]], 40)}"
            )
        withdrawn |= inherited
        stated |= inherited | (filled(texts) & (one == column))
    if count := int(withdrawn.sum()):
        notes.append(f"Catalogue rows that are unavailable by their status, such as drafts: {count:,}.")
    in_stock = np.ones(len(cells), np.bool_)
    if column and not (column in statuses and _is_only_a_status(rows, column)):
        exempt = rows.export.sells_without_stock(cells) & ("availability" not in rows.chosen)
        in_stock, said = _in_stock(cells, column, exempt, column in statuses, notes)
        stated |= said
    available = families.by_any_variant(in_stock & ~withdrawn)
    reasons[~available & ~withdrawn] = OUT_OF_STOCK
    return Stock(reasons.tolist(), stated | families.by_any_variant(stated))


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
