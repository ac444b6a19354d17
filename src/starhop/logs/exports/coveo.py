"""Coveo's browsing events. `event_type` says only how a row was sent, and `product_action` what was done."""

from starhop.logs.exports.export import Export

COVEO = Export(
    "Coveo",
    marks=("session_id_hash, product_action",),
    columns={
        "session": ("session_id_hash",),
        "item": ("product_sku_hash", "product_skus_hash"),
        "time": ("server_timestamp_epoch_ms",),
        "event": ("product_action",),
    },
)
