"""A Google Merchant Center feed, as delimited text, RSS or Atom."""

from starhop.arrays import Floats
from starhop.catalogue.exports.export import CatalogueExport
from starhop.catalogue.sales import Pricing


def _sale_prices(pricing: Pricing, regular: Floats) -> Floats:
    """The dates are one ISO 8601 interval, START/END."""
    cells = pricing.cells
    starts, _, ends = zip(
        *(one.partition("/") for one in cells.texts("sale_price_effective_date")), strict=True
    )
    return pricing.during(pricing.amounts(cells.find("sale_price")), starts, ends)


MERCHANT = CatalogueExport(
    "Google Merchant",
    marks=(
        *(f"id, title, {name}" for name in ("image_link", "item_group_id", "google_product_category")),
        "id, title, link, availability",
        "id, sale_price_effective_date",
    ),
    columns={
        "id": ("id",),
        "price": ("price",),
        "availability": ("availability",),
        "group": ("item_group_id",),
    },
    sale_prices=_sale_prices,
)
