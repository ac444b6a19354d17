"""Instacart's ordered products, alone or joined to its orders. `order_number` counts a customer's orders."""

from starhop.logs.exports.export import Export

INSTACART = Export(
    "Instacart",
    marks=("order_id, product_id, add_to_cart_order", "order_id, product_id, order_number, order_dow"),
    columns={"session": ("order_id",), "item": ("product_id",), "order": ("add_to_cart_order",)},
)
