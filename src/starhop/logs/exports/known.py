"""Tells which export a table is, and opens it."""

from dataclasses import replace

from starhop.logs.database import Database
from starhop.logs.exports.algolia import ALGOLIA
from starhop.logs.exports.analytics import ANALYTICS
from starhop.logs.exports.coveo import COVEO
from starhop.logs.exports.export import Export
from starhop.logs.exports.instacart import INSTACART
from starhop.logs.exports.matomo import MATOMO
from starhop.logs.exports.metarank import METARANK
from starhop.logs.exports.mixpanel import MIXPANEL
from starhop.logs.exports.posthog import POSTHOG
from starhop.logs.exports.segment import SEGMENT
from starhop.logs.exports.shopify import SHOPIFY
from starhop.logs.exports.starhop import STARHOP
from starhop.logs.formats.table import SourceTable
from starhop.logs.names import has_marks
from starhop.logs.options import Options
from starhop.logs.shapes.flatten import flatten, has_plain_item

EXPORTS = (
    SHOPIFY,
    ANALYTICS,
    SEGMENT,
    POSTHOG,
    MIXPANEL,
    MATOMO,
    ALGOLIA,
    METARANK,
    COVEO,
    INSTACART,
    STARHOP,
)


def open_clicks(
    database: Database, table: SourceTable, options: Options
) -> tuple[SourceTable, Export | None]:
    """One row for each click, and the export that says what its columns mean."""
    if options.first_edition and has_plain_item(table, options):
        return table, None
    export = _recognise(table)
    if export and export.all_or_nothing and options.columns.keys() & {"item", "session", "user"}:
        hint = f"In {export.name}, the session is --session {export.columns['session'][0]}."
        return replace(table, hint=hint), None
    if export and export.prepare:
        table = export.prepare(database, table)
    table = flatten(database, table, options)
    export = export or _recognise(table)  # Its marks may be inside an object.
    if export is None or options.first_edition:
        return table, None
    return replace(table, declared={**export.columns, **table.declared}), export


def _recognise(table: SourceTable) -> Export | None:
    return next((export for export in EXPORTS if has_marks(export.marks, table.names)), None)
