"""WooCommerce's product export, as its WC_Product_CSV_Exporter writes it."""

from starhop.arrays import Floats, Mask
from starhop.catalogue.cells import Cells
from starhop.catalogue.exports.export import CatalogueExport
from starhop.catalogue.families import Families
from starhop.catalogue.sales import Pricing


def _families(cells: Cells) -> Families:
    """A variation names its parent by its SKU, or as id:12 if it has none."""
    numbers = [number and f"id:{number}" for number in cells.texts("ID")]
    return Families.linked(cells.texts("Parent"), cells.texts("SKU"), numbers)


def _sells_without_stock(cells: Cells) -> Mask:
    by_count = cells.find("In stock?") is None
    return cells.says("Backorders allowed?", "1", "notify") | (cells.says("Stock", "parent") & by_count)


def _sale_prices(pricing: Pricing, regular: Floats) -> Floats:
    cells = pricing.cells
    dates = cells.texts("Date sale price starts"), cells.texts("Date sale price ends")
    return pricing.during(pricing.amounts(cells.find("Sale price")), *dates)


WOOCOMMERCE = CatalogueExport(
    "WooCommerce",
    marks=(
        *(f"Regular price, {name}" for name in ("In stock?", "Published", "Date sale price ends")),
        "Regular price, Type, Parent",
        "Type, Published, In stock?",
        "Name, Visibility in catalog",
    ),
    columns={
        "id": ("SKU", "ID"),
        "title": ("Name",),
        "category": ("Categories",),
        "brand": ("Brands",),
        "price": ("Price", "Regular price"),
        "availability": ("In stock?", "Stock", "Published"),
        "group": ("Parent",),
    },
    no_role=("Type",),
    families=_families,
    # 0 is private, -1 a draft and 2 awaits review.
    withdrawn={"Published": "0 -1 2", "Visibility in catalog": "hidden", "Visibility in catalogue": "hidden"},
    sells_without_stock=_sells_without_stock,
    sale_prices=_sale_prices,
    categories=lambda cells, texts: (texts, ","),
)
