"""Gives each role (session, item, time and so on) its column."""

from starhop.errors import LogError
from starhop.logs.findings import Findings
from starhop.logs.formats.table import NESTED, Column, SourceTable, listing
from starhop.logs.names import BASKET_NAMES, DEVICE_NAMES, ROLES, candidates, plain_name
from starhop.logs.options import FILE_ORDER, NO_COLUMN, Options

Roles = dict[str, Column]


def choose_columns(table: SourceTable, options: Options) -> Roles:
    """The user's choice first, then that of an earlier reading, then the usual names."""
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
    for role in ("item", "event", "session", "user", "time", "date", "order", "quantity"):
        if role not in settled and (column := _usual(table, role, roles)):
            roles[role] = column
    if options.like.key == "user" and "user" in roles and "session" not in options.columns:
        roles.pop("session", None)
    _check(table, roles, options)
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


def column_names(roles: Roles, options: Options) -> dict[str, str]:
    """What `choose_columns` needs to make the same choice again."""
    keywords = {role: name.lower() for role, name in options.named_columns.items() if _is_keyword(role, name)}
    return keywords | {role: roles[role].name for role in ROLES if role in roles and role != "date"}


def _is_keyword(role: str, name: str) -> bool:
    return (role != "item" and name.lower() == NO_COLUMN) or (role == "order" and name.lower() == FILE_ORDER)


def named(table: SourceTable, name: str, by_number: bool) -> list[Column]:
    """The columns that a name, or a number from 1, may stand for."""
    found = [column for column in table.columns if column.name == name]
    found = found or [column for column in table.columns if plain_name(column.name) == plain_name(name)]
    if not found and by_number and name.isdecimal() and 1 <= int(name[:9]) <= len(table.columns):
        return [table.columns[int(name) - 1]]
    return found


def _usual(table: SourceTable, role: str, taken: Roles) -> Column | None:
    free = [column for column in table.columns if column not in taken.values() and column.type != NESTED]
    found = [free[at] for at in candidates(role, [column.name for column in free])]
    if role == "session" and "event" in taken:  # Among other events, only purchases have an order number.
        found = [column for column in found if plain_name(column.name) not in BASKET_NAMES]
    if role == "user" and "session" in taken:  # It only serves to tell sessions apart.
        found = [column for column in found if plain_name(column.name) in DEVICE_NAMES] or found
    if role in ("date", "quantity"):  # No option names these.
        found = found[:1]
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


def _check(table: SourceTable, roles: Roles, options: Options) -> None:
    if "item" not in roles:
        raise LogError(f"Found no item column in {table.name}. Name it with --item. {_contents(table)}")
    if "session" not in roles and "user" not in roles:
        raise LogError(
            f"Found no session or user column in {table.name}. "
            f"Name one with --session or --user. {_contents(table)}"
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
        return f"It has no header, so give column numbers from 1 to {len(names)}, as in --session 1 --item 2."
    nested = any(column.type == NESTED for column in table.columns)
    return f"Its columns are: {listing(names)}." + (" --query reaches nested values." if nested else "")
