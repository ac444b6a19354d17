"""PrestaShop's product list, and the file that it imports products from."""

import numpy as np

from starhop.arrays import Floats, Mask
from starhop.catalogue.cells import Cells, says
from starhop.catalogue.exports.export import CatalogueExport
from starhop.catalogue.sales import Pricing

_WITH_TAX = ("Price (tax incl.)", "Price tax included", "Final price")
_WITHOUT_TAX = ("Price (tax excl.)", "Price tax excluded", "Base price")


def _sells_without_stock(cells: Cells) -> Mask:
    """0 denies orders, 1 allows them, and 2 leaves it to the shop's default, which is to deny."""
    return says(cells.texts("Out of stock action", "Action when out of stock", "Out of stock"), ("1",))


def _sale_prices(pricing: Pricing, regular: Floats) -> Floats:
    cells = pricing.cells
    amount, percent = (pricing.amounts(cells.find(f"Discount {kind}")) for kind in ("amount", "percent"))
    reduced = np.where(
        amount > 0, regular - amount, np.where(percent > 0, regular * (1 - percent / 100), np.nan)
    )
    return pricing.during(np.round(reduced, 2), cells.texts("Discount from"), cells.texts("Discount to"))


PRESTASHOP = CatalogueExport(
    "PrestaShop",
    marks=("Active (0/1)", *_WITH_TAX[:2], *_WITHOUT_TAX[:2], "Reference, Base price, Final price"),
    columns={
        "id": ("Product ID", "ID", "Reference"),
        "title": ("Name",),
        "category": ("Categories", "Category"),
        "price": (*_WITH_TAX, *_WITHOUT_TAX, "Price"),
        "availability": ("Quantity", "Active", "Status"),
    },
    no_role=("Unit price", "Out of stock"),
    withdrawn={"Active": "0", "Status": "0", "Available for order": "0", "Visibility": "none"},
    sells_without_stock=_sells_without_stock,
    sale_prices=_sale_prices,
)
