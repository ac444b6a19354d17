"""RecBole's `.item` files, whose names end in a type. A `token_seq` has spaces between its values."""

import re

from starhop.catalogue.categories import BAR, find_separator
from starhop.catalogue.cells import Cells
from starhop.catalogue.exports.export import CatalogueExport

_CATEGORIES = ("categories", "category", "genres", "genre", "class")


def _categories(cells: Cells, texts: list[str]) -> tuple[list[str], str]:
    """Its Amazon and Yelp files have commas, since their names have spaces."""
    texts = [re.sub(r"""(^|, )(['"])(.{0,200}?)\2(?=, |$)""", r"\1\3", text) for text in texts]
    column = cells.find(*_CATEGORIES)
    if separator := find_separator(texts, _CATEGORIES[0]):
        return texts, separator
    return texts, " " if column and column.name.endswith("_seq") else BAR


RECBOLE = CatalogueExport(
    "RecBole",
    marks=("item_id:token",),
    columns={"id": ("item_id",), "category": _CATEGORIES},
    categories=_categories,
)
