"""Segment's track calls, by its e-commerce spec, and their tables in a warehouse."""

from starhop.logs.database import Database
from starhop.logs.exports.export import Export, text_of, with_column
from starhop.logs.formats.table import SourceTable


def _prepare(database: Database, table: SourceTable) -> SourceTable:
    """The anonymous id lasts through a login. A call from a server may have only the user's."""
    visitor = f"coalesce({text_of(table, 'anonymousId')}, {text_of(table, 'userId')})"
    return with_column(table, "anonymousId", visitor) if table.find("anonymousId") else table


SEGMENT = Export(
    "Segment",
    marks=(
        "anonymousId, event, properties",
        "anonymousId, event, messageId",
        "anonymousId, event, receivedAt",
        "userId, event, properties, messageId",
    ),
    columns={
        "user": ("anonymousId", "userId"),
        "item": ("product_id", "sku"),
        "time": ("timestamp", "originalTimestamp", "receivedAt"),
        "event": ("event",),
    },
    prepare=_prepare,
    identity=("messageId",),
)
