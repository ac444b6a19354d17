"""Finds the roles whose column has nothing in it, from the table `staged`."""

from starhop.logs.columns import Roles
from starhop.logs.database import Database, literal
from starhop.logs.placeholders import NOBODY
from starhop.logs.spellings import is_nothing


def empty_roles(database: Database, roles: Roles, notes: list[str], is_export: bool) -> list[str]:
    """An export always has columns that the shop does not fill, so most of those get no note."""
    blanks = {
        "item": {""},
        "event": {""},
        "user": NOBODY,
        "session": NOBODY | {"0"} if "user" in roles else NOBODY,
    }
    filled = {
        role: f"lower(trim({role}_name)) NOT IN ({', '.join(map(literal, sorted(blank)))})"
        for role, blank in blanks.items()
    }
    filled |= {"time": f"time >= 0 OR NOT {is_nothing('trim(unparsed)')}", "order": "NOT isinf(place)"}
    tests = {
        role: f"EXISTS (FROM (FROM staged WHERE {filled[role]} LIMIT 1))" for role in filled if role in roles
    }
    if not tests:
        return []
    [answers] = database.run(f"SELECT {', '.join(tests.values())}")
    found = [role for role, is_filled in zip(tests, answers, strict=True) if not is_filled]
    for role in found:
        if role in ("item", "session") or not is_export:
            [(value,)] = (
                database.run(f"SELECT trim(max({role}_name)) FROM staged") if role in blanks else [("",)]
            )
            what = f"only placeholders such as {value}" if value else "no values"
            notes.append(f"The column {roles[role].name} has {what}, so it was not used as the {role}.")
    return found
