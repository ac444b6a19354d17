"""Matomo's visits log: one row for each visit, with its actions in a list or in numbered columns."""

import re
from dataclasses import replace

from starhop.logs.database import Database, literal
from starhop.logs.exports.export import Export, text_of
from starhop.logs.formats.table import Column, SourceTable
from starhop.logs.names import plain_name
from starhop.logs.options import FILE_ORDER
from starhop.logs.shapes.cells import PLACE

_FIELDS = ("type", "timestamp", "productViewSku", "url", "pageTitle")
_PLACE = re.compile(r"(action|item)[ _]?details[ _.](\d{1,4})", re.IGNORECASE)
_ACTIONS = literal(
    "[{" + "".join(f'"{name}": "VARCHAR", ' for name in _FIELDS) + '"itemDetails": [{"itemSKU": "VARCHAR"}]}]'
)


def _prepare(database: Database, table: SourceTable) -> SourceTable:
    """A row for each action, and for each product of an order or of an abandoned cart."""
    listed = f"from_json(try_cast({text_of(table, 'actionDetails')} AS JSON), {_ACTIONS})"
    sql = f"""
        SELECT *, unnest(action.itemDetails).itemSKU AS ordered, unnest([0]) AS padding FROM (
            SELECT * EXCLUDE (actions), unnest(actions) AS action, unnest(range(len(actions))) AS {PLACE.sql}
            FROM (SELECT *, {_from_columns(table) or listed} AS actions FROM ({table.sql}))
        ) WHERE concat({", ".join(f"action.{name}" for name in _FIELDS)}) <> ''"""
    page = "if(coalesce(action.type, '') IN ('', 'action'), action.{}, NULL)"
    columns = {
        "idVisit": text_of(table, "idVisit"),
        "visitorId": text_of(table, "visitorId"),
        "productViewSku": "coalesce(ordered, action.productViewSku)",
        "url": page.format("url"),
        "pageTitle": page.format("pageTitle"),
        "timestamp": f"coalesce(nullif(action.timestamp, ''), {text_of(table, 'serverTimestamp')})",
        "type": """CASE action.type
            WHEN 'ecommerceOrder' THEN 'purchase' WHEN 'ecommerceAbandonedCart' THEN 'cart'
            ELSE 'view' END""",
    }
    taken = {*map(plain_name, columns), "actiondetails"}
    rest = [one for one in table.columns if not _PLACE.search(one.name) and plain_name(one.name) not in taken]
    own = [Column(name, f"({value})") for name, value in columns.items()]
    declared = {"item": MATOMO.columns["item"]}
    return replace(table, sql=sql, columns=[*own, *rest, PLACE], declared=declared, null_is_missing=False)


def _from_columns(table: SourceTable) -> str | None:
    """The list of actions, from columns named `url (actionDetails 0)` or `actionDetails_0_url`."""
    actions: dict[int, dict[str, list[str]]] = {}
    for column in table.columns:
        places = {kind.lower(): int(number) for kind, number in _PLACE.findall(column.name)}
        if "action" in places:
            field = plain_name(re.sub(r"\W", "", _PLACE.sub("", column.name)))
            actions.setdefault(places["action"], {}).setdefault(field, []).append(column.id_text)

    def action(fields: dict[str, list[str]]) -> str:
        values = "".join(f"'{name}': {fields.get(name.lower(), ['NULL::VARCHAR'])[0]}, " for name in _FIELDS)
        skus = f"[{', '.join(fields.get('itemsku', []))}]::VARCHAR[]"
        return f"{{{values}'itemDetails': [{{'itemSKU': sku}} FOR sku IN {skus} IF sku <> '']}}"

    return f"[{', '.join(action(actions[at]) for at in sorted(actions))}]" if actions else None


MATOMO: Export = Export(
    "Matomo",
    marks=(
        "idVisit, actionDetails",
        *(f"idVisit, {name} (actionDetails 0)" for name in _FIELDS),
        *(f"idVisit, actionDetails_0_{name}" for name in _FIELDS),
    ),
    columns={
        "session": ("idVisit",),
        "user": ("visitorId",),
        "item": ("productViewSku", "url"),
        "time": ("timestamp",),
        "event": ("type",),
        "order": (FILE_ORDER,),
    },
    prepare=_prepare,
)
