"""Tries each shape in turn, from the plainest."""

from starhop.logs.database import Database
from starhop.logs.formats.table import NESTED, SourceTable
from starhop.logs.names import HISTORY_NAMES, numbered, plain_name
from starhop.logs.options import Options
from starhop.logs.shapes.numbered import gather_numbered
from starhop.logs.shapes.objects import holds_item, open_list_of_objects, open_objects, with_json_text
from starhop.logs.shapes.sessions import open_sessions


def has_plain_item(table: SourceTable, options: Options) -> bool:
    plain = [column.name for column in table.columns if column.type != NESTED]
    if "item" in options.columns and options.columns["item"].isdecimal():
        return True
    return holds_item(plain, options) or ("item" in table.declared and "item" not in options.columns)


def flatten(database: Database, table: SourceTable, options: Options) -> SourceTable:
    if not has_plain_item(table, options):
        table = with_json_text(database, table)
        if opened := open_list_of_objects(database, table, options):
            return opened
        inside = open_objects(database, table, options)
        if inside is not table and (opened := open_list_of_objects(database, inside, options)):
            return opened
        table = gather_numbered(inside, options)
    elif any((place := numbered(name)) and plain_name(place[0]) in HISTORY_NAMES for name in table.names):
        table = gather_numbered(table, options)
    return open_sessions(database, table, options)
