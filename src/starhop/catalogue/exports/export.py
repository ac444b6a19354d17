"""What is declared of a known export. The defaults are the general rules."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

import numpy as np

from starhop.arrays import Floats, Mask
from starhop.catalogue.cells import Cells
from starhop.catalogue.families import Families
from starhop.catalogue.names import SALE_ENDS, SALE_NAMES, SALE_STARTS
from starhop.catalogue.sales import Pricing


def _no_rows(cells: Cells) -> Mask:
    return np.zeros(len(cells), np.bool_)


def _sale_prices(pricing: Pricing, regular: Floats) -> Floats:
    cells = pricing.cells
    sale = pricing.amounts(cells.find(*SALE_NAMES))
    return pricing.during(sale, cells.texts(*SALE_STARTS), cells.texts(*SALE_ENDS))


@dataclass(frozen=True)
class CatalogueExport:
    name: str
    marks: tuple[str, ...]
    """A header that has all the names in one of these is the export's."""
    columns: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For each role, its columns, best first. The usual names apply where the file has none of them."""
    no_role: tuple[str, ...] = ()
    """Columns whose name is a usual one, and means something else here."""
    extra_rows: Callable[[Cells], Mask] = _no_rows
    """The rows that only add to another, such as a picture or a translation."""
    families: Callable[[Cells], Families] | None = None
    withdrawn: Mapping[str, str] = field(default_factory=dict)
    """For a column, the values, as plain names, that take an item off sale."""
    shown_by_parent: Collection[str] = ()
    """Of those, the columns in which every variant is hidden, since it is bought on its parent's page."""
    sells_without_stock: Callable[[Cells], Mask] = _no_rows
    sale_prices: Callable[[Pricing, Floats], Floats] = _sale_prices
    """From the regular prices. NaN where no sale is on."""
    categories: Callable[[Cells, list[str]], tuple[list[str], str]] | None = None
    """From the category column's texts, each row's categories and what separates them."""


GENERAL = CatalogueExport("", marks=())
