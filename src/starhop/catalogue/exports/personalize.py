"""An items dataset of Amazon Personalize. Each level of category is a column, with bars between values."""

from starhop.catalogue.categories import BAR
from starhop.catalogue.cells import Cells
from starhop.catalogue.exports.export import CatalogueExport


def _categories(cells: Cells, texts: list[str]) -> tuple[list[str], str]:
    lower = [cells.texts(f"CATEGORY_L{level}", f"GENRE_L{level}") for level in (2, 3)]
    return [BAR.join(filter(None, levels)) for levels in zip(texts, *lower, strict=True)], BAR


PERSONALIZE = CatalogueExport(
    "Amazon Personalize",
    marks=("ITEM_ID, CATEGORY_L1", "ITEM_ID, GENRES, CREATION_TIMESTAMP", "ITEM_ID, GENRE_L2"),
    columns={"id": ("ITEM_ID",), "category": ("CATEGORY_L1", "GENRES")},
    categories=_categories,
)
