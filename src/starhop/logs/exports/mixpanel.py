"""Mixpanel's raw export, which has all but the event's name in `properties`, and its table of events."""

from starhop.logs.exports.export import Export

MIXPANEL = Export(
    "Mixpanel",
    marks=("event, distinct_id, time", "event_name, distinct_id, time"),
    columns={
        "user": ("distinct_id",),
        "item": ("product_id", "sku"),
        "time": ("time",),
        "event": ("event", "event_name"),
    },
    identity=("$insert_id",),
)
