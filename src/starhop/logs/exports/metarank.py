"""Metarank's events. Only an `interaction` is a click: the others describe items, users and rankings."""

from dataclasses import replace

from starhop.logs.database import Database
from starhop.logs.exports.export import Export, text_of, with_column
from starhop.logs.formats.table import SourceTable


def _prepare(database: Database, table: SourceTable) -> SourceTable:
    """Other logs have these names too, so only Metarank's own values change what a row means."""
    event = text_of(table, "event")
    item = f"if({event} IN ('item', 'metadata', 'user', 'ranking'), NULL, {text_of(table, 'item')})"
    kind = f"if({event} = 'interaction', {text_of(table, 'type')}, {event})"
    table = with_column(with_column(table, "item", item), "event", kind)
    return replace(table, columns=[one for one in table.columns if one != table.find("items")])


METARANK = Export("Metarank", marks=("event, id, timestamp, item, type",), prepare=_prepare)
