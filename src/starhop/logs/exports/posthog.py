"""PostHog's events: with a `properties` object, or with columns such as `*.properties.$session_id`."""

from starhop.logs.exports.export import Export

POSTHOG = Export(
    "PostHog",
    marks=("event, distinct_id, timestamp",),
    columns={
        "session": ("$session_id",),
        "user": ("distinct_id",),
        "item": ("product_id", "sku"),
        "time": ("timestamp",),
        "event": ("event",),
    },
    identity=("uuid",),
    unique_sessions=True,
)
