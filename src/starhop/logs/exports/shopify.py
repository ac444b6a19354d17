"""Shopify's order export: one row for each line item. `Name` is the order's number, such as #1001."""

from starhop.logs.exports.export import Export

SHOPIFY = Export(
    "Shopify orders",
    marks=("Name, Lineitem sku", "Name, Lineitem name"),
    columns={
        "session": ("Name",),
        "user": ("Email",),
        "item": ("Lineitem sku", "Lineitem name"),
        "time": ("Created at",),
        "quantity": ("Lineitem quantity",),
    },
    all_or_nothing=True,  # So that `--user Email` groups by customer, and not by order.
)
