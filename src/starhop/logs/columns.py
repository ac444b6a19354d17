"""Gives each role (session, item, time and so on) its column."""

from collections.abc import Collection
from dataclasses import replace

from starhop.errors import LogError
from starhop.logs.affixes import names_an_id
from starhop.logs.database import Database
from starhop.logs.findings import Findings
from starhop.logs.formats.table import NESTED, WHOLE_LINE, Column, SourceTable, listing
from starhop.logs.lookalikes import affixed_column
from starhop.logs.names import BASKET_NAMES, DEVICE_NAMES, ROLES, candidates, leaf, plain_name
from starhop.logs.options import FILE_ORDER, NO_COLUMN, Options
from starhop.logs.sample import first_values

Roles = dict[str, Column]


def choose_columns(database: Database, table: SourceTable, options: Options, empty: Collection[str]) -> Roles:
    """The user's choice first, then an earlier reading's, then the export's, then the usual names.

    The last two pass over the columns named in `empty`, which have no values.
    """
    roles: Roles = {}
    settled = set()
    for role in dict.fromkeys([*options.columns, *options.like.columns]):
        name, given = options.named_columns[role], role in options.columns
        column = only(table, role, named(table, name, by_number=given), f"--{role}")
        if column and (given or column not in roles.values()):
            roles[role] = column
        elif given and not _is_keyword(role, name):
            raise LogError(f"--{role} {name}: {table.name} has no such column. {_contents(table)}")
        if role in roles or _is_keyword(role, name):
            settled.add(role)
    for find in (_declared, _usual, *(() if options.first_edition else (_affixed,))):
        for role in ("item", "event", "session", "user", "time", "date", "order", "quantity"):
            if role not in settled and role not in roles:
                free = [one for one in table.columns if one.type != NESTED and one.name not in empty]
                free = [one for one in free if one not in roles.values()]
                if column := find(database, replace(table, columns=free), role, roles):
                    roles[role] = column
    if "time" in roles and "time" not in settled and candidates("date", [roles["time"].name]):
        free = [column for column in table.columns if column not in roles.values() and column.type != NESTED]
        exact = None if options.first_edition else affixed_column(database, table, "time", free, exact=True)
        roles["time"] = exact or roles["time"]
    if options.like.key == "user" and "user" in roles and "session" not in options.columns:
        roles.pop("session", None)
    _check(table, roles, options, empty)
    return roles


def context_columns(table: SourceTable, options: Options, findings: Findings) -> list[str]:
    """SQL for the text of each. A later file may lack a column that an earlier reading had."""
    texts, names = [], findings.reading.context or []
    for at, name in enumerate(names):
        column = only(table, "context", named(table, name, by_number=bool(options.context)), "--context")
        if column and column.type != NESTED:
            texts.append(column.id_text)
            names[at] = column.name
        elif options.context:
            raise LogError(f"--context {name}: {table.name} has no such column. {_contents(table)}")
        else:
            texts.append("''")
            findings.notes.append(f"{table.name} has no column {name}, so its clicks lack that context.")
    return texts


def carried_columns(table: SourceTable, options: Options) -> list[str]:
    """SQL for the text of each."""
    texts = []
    for name in options.carry:
        column = only(table, "carried column", named(table, name, by_number=True), "--carry")
        if column is None or column.type == NESTED:
            raise LogError(f"--carry {name}: {table.name} has no such column. {_contents(table)}")
        texts.append(column.id_text)
    return texts


def column_names(table: SourceTable, roles: Roles, options: Options) -> dict[str, str]:
    """What `choose_columns` needs to make the same choice again."""
    keywords = {role: name.lower() for role, name in options.named_columns.items() if _is_keyword(role, name)}
    if FILE_ORDER in table.declared.get("order", ()):
        keywords.setdefault("order", FILE_ORDER)
    return keywords | {role: roles[role].name for role in ROLES if role in roles and role != "date"}


def _is_keyword(role: str, name: str) -> bool:
    return (role != "item" and name.lower() == NO_COLUMN) or (role == "order" and name.lower() == FILE_ORDER)


def named(table: SourceTable, name: str, by_number: bool) -> list[Column]:
    """The columns that a name, or a number from 1, may stand for."""
    found = [column for column in table.columns if column.name == name]
    found = found or [column for column in table.columns if plain_name(column.name) == plain_name(name)]
    found = found or [column for column in table.columns if plain_name(leaf(column.name)) == plain_name(name)]
    if not found and by_number and name.isdecimal() and 1 <= int(name[:9]) <= len(table.columns):
        return [table.columns[int(name) - 1]]
    return found


def _declared(database: Database, free: SourceTable, role: str, taken: Roles) -> Column | None:
    names = [name for name in free.declared.get(role, ()) if not _is_keyword(role, name)]
    return next(filter(None, map(free.find, names)), None)


def _usual(database: Database, free: SourceTable, role: str, taken: Roles) -> Column | None:
    found = [free.columns[at] for at in candidates(role, free.names)]
    return _best(database, free, role, found, taken)


def _affixed(database: Database, free: SourceTable, role: str, taken: Roles) -> Column | None:
    """A usual name inside an object, or with a prefix or a suffix."""
    found = [free.columns[at] for at in candidates(role, [leaf(name) for name in free.names])]
    if role in ("time", "event"):
        return affixed_column(database, free, role, found or free.columns)
    if not found and role in ("item", "session", "user"):
        found = [column for column in free.columns if names_an_id(role, column.name)]
    if role == "item":
        found = found or [
            column for column in free.columns if plain_name(column.name) in ("items", "products")
        ]
    elif role == "session" and "event" in taken:
        found = [column for column in found if not any(map(plain_name(column.name).endswith, BASKET_NAMES))]
    is_needed = role == "item" or (role in ("session", "user") and not taken.keys() & {"session", "user"})
    if role == "order" or (len(found) > 1 and not is_needed):
        return None
    return _best(database, free, role, found, taken)


def _best(
    database: Database, table: SourceTable, role: str, found: list[Column], taken: Roles
) -> Column | None:
    if role == "session" and "event" in taken:  # Among other events, only purchases have an order number.
        found = [column for column in found if plain_name(column.name) not in BASKET_NAMES]
    if role == "user" and "session" in taken:  # It only serves to tell sessions apart.
        found = [column for column in found if plain_name(column.name) in DEVICE_NAMES] or found
    if role in ("date", "quantity"):  # No option names these.
        found = found[:1]
    if len(found) > 1:
        found = [one for one in found if first_values(database, table, [one])[one]] or found[:1]
    return only(table, role, found, f"--{role}")


def only(table: SourceTable, role: str, found: list[Column], option: str) -> Column | None:
    """The one column found, if any. `option` is how the user chooses among several."""
    if len(found) > 1:
        names = [column.name for column in found]
        how = "" if len(set(names)) == len(names) else ", by its number from 1"
        raise LogError(
            f"{table.name} has several columns that could be the {role}: {listing(names)}. "
            f"Choose one with {option}{how}."
        )
    return found[0] if found else None


def _check(table: SourceTable, roles: Roles, options: Options, empty: Collection[str]) -> None:
    contents = _contents(table) + (f" These have no values: {listing(sorted(empty))}." if empty else "")
    if "item" not in roles:
        raise LogError(f"Found no item column in {table.name}. Name it with --item. {contents}")
    if not roles.keys() & {"session", "user"} and options.named_columns.get("user", "").lower() != NO_COLUMN:
        raise LogError(
            f"Found no session or user column in {table.name}. "
            f"Name one with --session or --user, or give --user none if it is one visitor's. "
            + f"{table.hint} {contents}".lstrip()
        )
    for role, column in roles.items():
        if column.type == NESTED:
            raise LogError(f"The {role} column {column.name} holds lists or objects. Open it with --query.")
        if role != "item" and column == roles["item"]:
            raise LogError(f"--item and --{role} both name the column {column.name}.")
    for option, given, role in (("--events", options.events, "event"), ("--gap", options.gap, "time")):
        if given and role not in roles:
            raise LogError(f"{option} needs the {role} column. Name it with --{role}. {_contents(table)}")


def _contents(table: SourceTable) -> str:
    names = [column.name for column in table.columns]
    if table.is_headless:
        return (
            f"It has no header, so give column numbers from 1 to {len(names)}, as in --session 1 --item 2, "
            f"or --item {WHOLE_LINE} if each line is a session."
        )
    nested = any(column.type == NESTED for column in table.columns)
    is_unnamed = not any(candidates(role, names) for role in ROLES)
    other = (
        f" If it has no header, and each line is a session, give --item {WHOLE_LINE}." if is_unnamed else ""
    )
    return f"Its columns are: {listing(names)}." + (" --query reaches nested values." if nested else other)
