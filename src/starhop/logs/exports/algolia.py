"""Algolia's events: the CSV file of past events for Recommend, and those of the Insights API."""

from dataclasses import replace

from starhop.logs.database import Database
from starhop.logs.exports.export import Export, text_of, with_column
from starhop.logs.formats.table import SourceTable
from starhop.logs.sample import first_values
from starhop.logs.shapes.cells import list_sql, one_row_an_entry


def _prepare(database: Database, table: SourceTable) -> SourceTable:
    """A view of several objects is one of a list. A conversion is a purchase unless it names a cart."""
    objects, several = table.find("objectIDs"), "false"
    if objects:
        listed = list_sql(objects, first_values(database, table, [objects])[objects], ",")
        table = replace(table, sql=f"SELECT *, len({listed}) > 1 AS several FROM ({table.sql})")
        table, several = one_row_an_entry(table, {objects: listed}, objects), "several"
    kind, name = f"lower({text_of(table, 'eventType')})", text_of(table, "eventName")
    says = f"lower(coalesce({text_of(table, 'eventSubtype')}, {name}))"
    event = f"""CASE
        WHEN {kind} = 'view' AND ({several} OR {name} = 'Hits Viewed') THEN 'impression'
        WHEN {kind} = 'conversion' THEN if(regexp_matches({says}, 'cart|basket'), 'cart', 'conversion')
        ELSE {kind} END"""
    return replace(with_column(table, "eventType", event), declared={"item": ("objectID", "objectIDs")})


ALGOLIA = Export(
    "Algolia",
    marks=("userToken, objectID, eventType", "userToken, objectIDs, eventType"),
    columns={"user": ("userToken",), "event": ("eventType",)},
    prepare=_prepare,
)
