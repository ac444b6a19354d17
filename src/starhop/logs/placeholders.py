"""Values that stand in for a missing id, and ids that a spreadsheet or a data frame has changed."""

import re

import numpy as np

from starhop.logs.formats.table import excerpt, listing
from starhop.logs.rows import NOTHING, Labels

NOBODY = NOTHING | {
    "-1",
    "-1.0",
    "-",
    "guest",
    "anonymous",
    "unknown",
    "00000000-0000-0000-0000-000000000000",
}
"""In lower case. As an item, all of these but `NULL_ITEM` are ids."""
NULL_ITEM = "\\N"
_SPELLINGS = frozenset(
    spelling for one in NOBODY for spelling in (one, one.upper(), one.title(), one.capitalize())
) | {"NaN", "NaT", "N/a", "(Not set)"}
_ZEROS = frozenset(["0", "0.0"])
_FAR_BUSIER = {"user": 3, "session": 10}
_POINT_ZERO = re.compile(r"-?\d+\.0+")


def without_placeholders(labels: Labels, role: str, column: str, notes: list[str]) -> Labels:
    """A session's or a user's ids, with the placeholders emptied."""
    found = set((_SPELLINGS | _ZEROS).intersection(labels.names)) - {""}
    for zero in found & _ZEROS:
        counts = np.bincount(labels.codes, minlength=len(labels.names))
        own = int(counts[at := labels.names.index(zero)])
        counts[at] = 0
        if counts.any() and _is_placeholder(labels.names, zero, own / counts.max(), role):
            continue
        found.remove(zero)
        if role == "user" and own >= max(counts.max(), 2):
            notes.append(
                f"The busiest {column} is {zero}, read as one user. If it means a guest, empty those cells."
            )
    if not found:
        return labels
    rows = np.count_nonzero(labels.where(found.__contains__))
    notes.append(f"In {column}, {listing(sorted(found))} is a placeholder, and not a {role}. Rows: {rows:,}.")
    return labels.renamed(["" if name in found else name for name in labels.names])


def _is_placeholder(ids: list[str], zero: str, busier: float, role: str) -> bool:
    """Shops give every guest the id 0, and data sets number their users and sessions from it."""
    has_one, is_far_busier = zero.replace("0", "1", 1) in ids, busier > _FAR_BUSIER[role]
    if role == "user":
        return is_far_busier or not has_one
    is_odd_one = not any(one.removesuffix(".0").isdecimal() for one in ids if one != zero)
    return is_odd_one or (is_far_busier and not has_one)


def point_zero_note(ids: list[str], column: str) -> list[str]:
    """A data frame turns whole numbers into 11.0 once one of them is missing."""
    filled = (one for one in ids if one.lower() not in NOTHING)
    first = next(filled, "")
    if not (_POINT_ZERO.fullmatch(first) and all(map(_POINT_ZERO.fullmatch, filled))):
        return []
    return [
        f"Every id in {column} ends in .0, such as {excerpt(first)}. Ids are text, so that is not the id "
        f"{excerpt(first.partition('.')[0])}. If it should be, save the column as whole numbers."
    ]
