"""Numbered columns, such as `item_1, item_2, item_3`, gathered into one column of lists."""

from dataclasses import replace

from starhop.logs.affixes import names_an_id
from starhop.logs.formats.table import NESTED, Column, SourceTable
from starhop.logs.names import candidates, list_role, numbered, plain_name
from starhop.logs.options import Options


def gather_numbered(table: SourceTable, options: Options) -> SourceTable:
    """The list has the columns' name less the number. Times and event types are gathered beside items."""
    families: dict[str, list[tuple[int, Column]]] = {}
    for column in table.columns:
        if column.type != NESTED and (place := numbered(column.name)) and place[0]:
            families.setdefault(place[0], []).append((place[1], column))
    roles = {name: _role(name, options) for name, members in families.items() if len(members) > 1}
    if "item" not in roles.values():
        return table
    columns, declared = list(table.columns), dict(table.declared)
    for name, role in roles.items():
        if role and role not in declared:
            members = [column for _, column in sorted(families[name], key=lambda member: member[0])]
            texts = ", ".join(column.id_text for column in members)
            columns = [column for column in columns if column not in members]
            columns.append(Column(name, f"to_json([{texts}])", NESTED))
            declared[role] = (name,)
    return replace(table, columns=columns, declared=declared)


def _role(name: str, options: Options) -> str | None:
    for given in ("item", "time", "event"):
        if plain_name(options.named_columns.get(given, "")) == plain_name(name):
            return given
    usual = (role for role in ("item", "time", "event") if candidates(role, [name]))
    role = next(usual, None) or list_role(name) or list_role(name + "s")
    role = role or ("item" if names_an_id("item", name) else None)
    return None if role in options.columns else role
