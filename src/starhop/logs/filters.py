"""Drops the rows that are not clicks, each under the first reason that applies to it."""

from dataclasses import replace

import numpy as np

from starhop.arrays import Mask
from starhop.errors import LogError
from starhop.logs import log_account as reasons
from starhop.logs.events import unwanted_events
from starhop.logs.findings import Findings
from starhop.logs.first_lines import fill_from_first_lines
from starhop.logs.options import Options
from starhop.logs.placeholders import NULL_ITEM, point_zero_note, without_placeholders
from starhop.logs.rows import NO_TIME, NOTHING, Rows

_NOT_SET = "(not set)"


def keep_clicks(rows: Rows, options: Options, findings: Findings) -> Rows:
    kept = np.ones(len(rows), np.bool_)

    def drop(reason: str, unwanted: Mask) -> None:
        if unwanted.any():
            findings.drop(reason, int(np.count_nonzero(unwanted & kept)))
            kept[unwanted] = False

    if not options.first_edition:
        rows = _without_placeholders(fill_from_first_lines(rows, findings), findings)
    elif user := rows.user:
        rows = replace(rows, user=user.renamed(["" if one.lower() in NOTHING else one for one in user.names]))
    drop(reasons.UNREADABLE, rows.unreadable)
    drop(reasons.EMPTY_ITEM, rows.item.equals(""))
    drop(reasons.ITEM_NOT_SET, rows.item.equals(_NOT_SET))
    if rows.session:
        drop(reasons.EMPTY_SESSION, rows.session.equals("") | rows.session.equals(_NOT_SET))
    elif rows.user:
        drop(reasons.EMPTY_USER, rows.user.equals(""))
    if rows.time is not None:
        drop(reasons.EMPTY_TIME, rows.time == NO_TIME)
    if rows.event and kept.any():  # Only rows with an item count: page loads and the like need no name.
        unwanted = unwanted_events(rows.event[kept].counts(), options, findings)
        for reason in dict.fromkeys(unwanted.values()):
            names = {name for name in unwanted if unwanted[name] == reason}
            drop(reason, rows.event.where(names.__contains__))
    drop(reasons.NEGATIVE_QUANTITY, rows.negative)
    if not kept.any():
        account = reasons.account_of_rows(sum(findings.dropped.values()), findings.dropped)
        raise LogError("\n".join(["The log has no clicks.", account, *findings.notes]))
    return rows if kept.all() else rows[kept]


def _without_placeholders(rows: Rows, findings: Findings) -> Rows:
    columns, notes = findings.reading.columns, findings.notes
    item = rows.item
    if NULL_ITEM in item.names:
        item = item.renamed(["" if name == NULL_ITEM else name for name in item.names])
    notes += point_zero_note(item.names, columns["item"])
    session = rows.session and without_placeholders(rows.session, "session", columns["session"], notes)
    user = rows.user and without_placeholders(rows.user, "user", columns["user"], notes)
    return replace(rows, item=item, session=session, user=user)
