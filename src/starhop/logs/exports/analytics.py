"""Google Analytics 4's BigQuery export, as it is or flattened."""

from dataclasses import replace

from starhop.logs.database import Database, literal
from starhop.logs.exports.export import Export, text_of, with_column
from starhop.logs.formats.table import SourceTable
from starhop.logs.names import ANALYTICS_SESSION, candidates

_PARAMETERS = literal('[{"key": "VARCHAR", "value": {"int_value": "VARCHAR", "string_value": "VARCHAR"}}]')
_BATCH_ORDER = "batch order"
_BATCH_BITS = {"batch_page_id": 33, "batch_ordering_id": 12, "batch_event_index": 8}
"""Together they fit a float. A page's id may be a time in milliseconds, of which the low bits are enough."""


def _prepare(database: Database, table: SourceTable) -> SourceTable:
    parameters = f"from_json(try_cast({text_of(table, 'event_params')} AS JSON), {_PARAMETERS})"
    session = f"""[
        coalesce(one.value.int_value, one.value.string_value)
        FOR one IN {parameters} IF one.key = '{ANALYTICS_SESSION}'
    ][1]"""
    if table.find("event_params") and not candidates("session", table.names):
        table = replace(table, sql=f"SELECT *, {session} AS analytics_session FROM ({table.sql})")
        table = with_column(table, ANALYTICS_SESSION, "analytics_session")
    seen = f"FROM ({table.sql}) WHERE contains({text_of(table, 'items')}, '{{') LIMIT 1"
    if table.find("items") and not candidates("item", table.names) and not database.run(f"SELECT 1 {seen}"):
        table = with_column(table, "item_id", "NULL")  # A day in which no item was seen is a part of the log.
    numbers = {name: f"try_cast({text_of(table, name)} AS BIGINT)" for name in _BATCH_BITS}
    order = "0"
    for name, bits in _BATCH_BITS.items():
        order = f"({order}) * {2**bits} + coalesce({numbers[name]}, 0) % {2**bits}"
    known = f"coalesce({', '.join(numbers.values())}) IS NOT NULL"
    return with_column(table, _BATCH_ORDER, f"if({known}, {order}, NULL)::VARCHAR")


ANALYTICS = Export(
    "Google Analytics 4",
    marks=("event_name, user_pseudo_id", "event_name, ga_session_id", "event_params, items"),
    columns={"order": (_BATCH_ORDER,)},
    prepare=_prepare,
    # A day's daily table fills in columns that its intraday table left empty.
    identity=("user_pseudo_id", "event_name", _BATCH_ORDER),
    one_view=("select_item", "view_item"),
)
