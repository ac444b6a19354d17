"""Shopify's product export, in its older and its newer column names. A row is a variant, or a picture."""

import numpy as np

from starhop.arrays import Mask
from starhop.catalogue.cells import Cells, says
from starhop.catalogue.exports.export import CatalogueExport

_HANDLE = ("Handle", "URL handle")
_SKU = ("Variant SKU", "SKU")
_PRICE = ("Variant Price", "Price")
_QUANTITY = ("Variant Inventory Qty", "Inventory quantity")
_TRACKER = ("Variant Inventory Tracker", "Inventory tracker")
_POLICY = ("Variant Inventory Policy", "Continue selling when out of stock", "Inventory policy")
_PUBLISHED = ("Published", "Published on online store")


def _pictures(cells: Cells) -> Mask:
    own = [cells.filled(*names) for names in (_SKU, _PRICE, _QUANTITY, ("Option1 Value",), ("Title",))]
    return np.asarray(~np.logical_or.reduce(own) & cells.filled("Image Src", "Product image URL"))


def _sells_without_stock(cells: Cells) -> Mask:
    untracked = ~cells.filled(*_TRACKER) & (cells.find(*_TRACKER) is not None)
    return untracked | says(cells.texts(*_POLICY), ("continue", "true", "yes"))


SHOPIFY = CatalogueExport(
    "Shopify",
    marks=(
        *(f"Handle, {names[0]}" for names in (_SKU, _PRICE, _QUANTITY)),
        "Handle, Option1 Value",
        "Handle, Body (HTML)",
        "URL handle, Title",
        "URL handle, SKU",
    ),
    columns={
        "id": (*_SKU, *_HANDLE),
        "title": ("Title",),
        "category": (
            "Product Category",
            "Standardized Product Type",
            "Standard Product Type",
            "Type",
            "Custom Product Type",
        ),
        "brand": ("Vendor",),
        "price": _PRICE,
        "availability": (*_QUANTITY, "Status", *_PUBLISHED),
        "group": _HANDLE,
    },
    extra_rows=_pictures,
    withdrawn={"Status": "draft archived unlisted", **dict.fromkeys(_PUBLISHED, "false 0 no")},
    sells_without_stock=_sells_without_stock,
    categories=lambda cells, texts: (texts, ""),  # A product has one, whose name may have commas.
)
