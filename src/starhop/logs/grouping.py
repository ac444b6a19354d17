"""Decides whose clicks belong together, and names the sessions."""

from functools import reduce

import numpy as np
from numpy.typing import DTypeLike

from starhop.arrays import Array, Ints, Mask
from starhop.logs.findings import Findings
from starhop.logs.names import ANALYTICS_SESSION, plain_name
from starhop.logs.options import DEFAULT_GAP, NO_COLUMN, Key, Options
from starhop.logs.rows import Labels, Rows
from starhop.logs.runs import changes, sort_codes
from starhop.support import spill

MAX_SHARED_PERCENT = 1


def choose_key(rows: Rows, options: Options, findings: Findings) -> list[Labels]:
    """The columns that identify a session. Also settles the gap."""
    reading, like = findings.reading, options.like
    reading.key = _key(rows, options, findings)
    inherited = like.gap if (like.key == "user") == (reading.key == "user") else None
    if rows.time is not None:
        reading.gap = options.gap or inherited or (DEFAULT_GAP if reading.key == "user" else None)
    if reading.key == "user":
        how = f"were cut at pauses over {reading.gap} (--gap)" if reading.gap else "make one session"
        whose = "the one visitor's" if reading.columns.get("user") == NO_COLUMN else "each user's"
        findings.notes.append(f"There is no session column, so {whose} clicks {how}.")
    columns = {"user": rows.user, "session": rows.session}
    return [labels for role, labels in columns.items() if labels and role in reading.key]


def group(key: list[Labels]) -> tuple[Ints, Mask]:
    """The rows with each group together and in file order, and where in that order each group starts."""
    order = sort_codes(key[0].codes)
    for labels in key[1:]:
        order = spill.gather(order, sort_codes(labels[order].codes))
    return order, reduce(np.logical_or, [changes(labels[order].codes) for labels in key])


def session_ids(key: list[Labels], first_rows: Ints, cut_at: Ints | None) -> Array:
    """`session`, `user` or `user/session`, followed by `@start` where pauses cut them."""
    names = np.array(key[-1].names, object)
    users = [
        (np.array([name.replace("%", "%25").replace("/", "%2F") + "/" for name in user.names], object), user)
        for user in key[:-1]
    ]
    ids = np.empty(len(first_rows), _id_type(len(first_rows)))
    for part in spill.pieces(len(ids)):
        some = names[key[-1].codes[first_rows[part]]]
        for escaped, user in users:
            some = escaped[user.codes[first_rows[part]]] + some
        if cut_at is not None:
            some += "@" + np.datetime_as_string(cut_at[part].astype("datetime64[us]"), "auto").astype(object)
        ids[part] = some
    return ids


def id_array(names: list[str]) -> Array:
    return np.array(names, _id_type(len(names)))


def _id_type(count: int) -> DTypeLike:
    """NumPy's own strings take half the memory of Python's, and longer to make."""
    return np.dtypes.StringDType() if count > spill.PIECE else object


def _key(rows: Rows, options: Options, findings: Findings) -> Key:
    if not rows.session:
        return "user"
    column = findings.reading.columns["session"]
    is_analytics = plain_name(column) == plain_name(ANALYTICS_SESSION)
    if not rows.user:
        if is_analytics:
            findings.notes.append(f"Visitors can share a {column}. Export user_pseudo_id to tell them apart.")
        return "session"
    if is_analytics or "user" in options.columns:
        return "user and session"
    if options.like.key in ("session", "user and session"):
        return options.like.key
    if findings.export and findings.export.unique_sessions:
        return "session"
    shared, sessions = _count_shared(rows.session, rows.user)
    if 100 * shared <= MAX_SHARED_PERCENT * sessions:
        return "session"
    findings.notes.append(
        f"{shared:,} of {sessions:,} session ids occur with several users, so user and session together "
        "identify a session. --user none turns that off."
    )
    return "user and session"


def _count_shared(session: Labels, user: Labels) -> tuple[int, int]:
    """How many session ids occur with several known users, and how many there are."""
    known = ~user.equals("")
    sessions, users = session[known].codes, user[known].codes
    one_user = np.empty(len(session.names), np.int32)
    one_user[sessions] = users
    shared = np.bincount(sessions[one_user[sessions] != users])
    return int(np.count_nonzero(shared)), len(session.used())
