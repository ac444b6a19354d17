"""Magento 2's product export."""

import re

import numpy as np

from starhop.arrays import Floats, Mask
from starhop.catalogue.cells import Cells
from starhop.catalogue.exports.export import CatalogueExport
from starhop.catalogue.families import Families
from starhop.catalogue.sales import Pricing

_VARIANT = re.compile(r"(?:^|[,|])\s*sku=([^,|]+)")


def _store_views(cells: Cells) -> Mask:
    """A store view's row overrides a few values of the product's own."""
    skus, views = cells.texts("sku"), cells.texts("store_view_code")
    own = {sku for sku, view in zip(skus, views, strict=True) if not view}
    return np.array([bool(view) and sku in own for sku, view in zip(skus, views, strict=True)])


def _families(cells: Cells) -> Families:
    """A configurable product lists its variants, as in `sku=cup-s,size=S|sku=cup-l,size=L`."""
    skus = cells.texts("sku")
    lists = zip(skus, cells.texts("configurable_variations"), strict=True)
    parents = {variant.strip(): sku for sku, listed in lists for variant in _VARIANT.findall(listed)}
    return Families.linked([parents.get(sku, "") for sku in skus], skus)


def _sells_without_stock(cells: Cells) -> Mask:
    """`is_in_stock` already allows for backorders."""
    untracked = cells.says("manage_stock", "0") & ~cells.says("use_config_manage_stock", "1")
    backorders = cells.says("allow_backorders", "1", "2") & ~cells.says("use_config_backorders", "1")
    return untracked | (backorders & (cells.find("is_in_stock") is None))


def _sale_prices(pricing: Pricing, regular: Floats) -> Floats:
    """A bundle's special price is a percentage."""
    cells = pricing.cells
    special = pricing.amounts(cells.find("special_price"))
    special = np.where(cells.says("product_type", "bundle"), np.round(regular * special / 100, 2), special)
    return pricing.during(
        special, cells.texts("special_price_from_date"), cells.texts("special_price_to_date")
    )


MAGENTO = CatalogueExport(
    "Magento",
    marks=(
        *(f"sku, {name}" for name in ("attribute_set_code", "store_view_code", "product_online")),
        "sku, configurable_variations",
        "sku, special_price_to_date",
        "sku, product_type, categories, is_in_stock",
    ),
    columns={
        "id": ("sku",),
        "title": ("name",),
        "category": ("categories",),
        "price": ("price",),
        "availability": ("is_in_stock", "qty", "product_online"),
        "group": ("configurable_variations",),
    },
    no_role=("product_type",),
    extra_rows=_store_views,
    families=_families,
    withdrawn={"product_online": "0 2 no disabled", "visibility": "notvisibleindividually 1"},
    shown_by_parent=("visibility",),
    sells_without_stock=_sells_without_stock,
    sale_prices=_sale_prices,
    categories=lambda cells, texts: (texts, ","),
)
