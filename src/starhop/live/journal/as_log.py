"""Reads a journal's events as a log."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from itertools import chain
from typing import Any

import numpy as np

from starhop.errors import LogError
from starhop.items import ItemIndex
from starhop.live.journal.base import Entry, ItemChanges, Journal, encoded
from starhop.live.journal.bookmark import Bookmark
from starhop.logs.log import Log
from starhop.logs.names import plain_name
from starhop.sessions import EVENTS, Sessions
from starhop.support.scratch import scratch_folder

_COLUMNS = {"session": "session", "item": "item", "time": "time", "event": "event", "user": "user"}
_OVERLAP = "in the journal, and no later than the other logs"
_INHERITED = ("max_session_clicks", "gap", "context", "robots", "stray_times", "baskets", "seed")
"""What a reading says of the site. The rest is about the form of its files."""


@dataclass(frozen=True, repr=False)
class JournalLog(Log):
    item_changes: ItemChanges = field(default_factory=dict)


def read_journal(journal: Journal, after: Bookmark | None, options: Mapping[str, Any]) -> JournalLog:
    """All events, or those that are new to a model, which may be none. `options` are `read_log`'s."""
    from starhop.logs.read import read_log

    if refused := {*_COLUMNS, "order", "time_format", "encoding", "query"} & {
        name for name in options if options[name]
    }:
        raise LogError(f"A journal's columns are known, so it takes no --{min(refused).replace('_', '-')}.")
    like = _inherited(options.get("like") or {})
    context = options.get("context") or like.get("context") or []
    context = [context] if isinstance(context, str) else list(context)
    position = after.start(journal) if after else 0
    by_time = after if after and not after.is_in(journal) else None
    with scratch_folder() as folder:
        path, count = folder / "journal.jsonl", 0
        with path.open("w", encoding="utf-8") as file:
            for entry in journal.entries(position):
                position = entry.position
                if entry.kind == "event" and not (by_time and by_time.covers(entry)):
                    count += 1
                    file.write(encoded(_row(entry, count, context)) + "\n")
        if count:
            columns = _COLUMNS | ({} if like.get("baskets") else {"order": "file"})
            staged = {**like, "columns": columns, "key": "session", "time_format": "unix-us"}
            names = [f"context {name}" for name in context]
            given: dict[str, Any] = {**options, "like": staged | {"context": names or None}, "context": None}
            log = read_log(path, **given)
        elif after:
            nothing = np.zeros(0, np.int64)
            log = Log(replace(Sessions.from_lists([]), times=nothing), ItemIndex([]), np.zeros(0, object), 0)
        else:
            raise LogError(f"The journal {journal.name} holds no events.")
    if options.get("context") and log.sessions.contexts is not None and not log.sessions.contexts.any():
        raise LogError(f"--context {context[0]}: no event in the journal {journal.name} has such a context.")
    reading = _inherited(log.reading | {"context": context or None})
    reading |= {"journal": {"identity": journal.identity(), "position": position}}
    own = {one.name: getattr(log, one.name) for one in fields(log)}
    return replace(JournalLog(**own), reading=reading, item_changes=journal.item_changes())


def _inherited(reading: Mapping[str, Any]) -> dict[str, Any]:
    return {name: reading[name] for name in _INHERITED if reading.get(name) is not None}


def _row(entry: Entry, number: int, context: Sequence[str]) -> dict[str, Any]:
    """Its number makes the row differ from any other, because a journal has no duplicates to drop."""
    body = entry.body
    row = {"session": body["session"], "item": body["item"], "time": body["time"], "entry": number}
    row |= {"event": body.get("event", EVENTS[0]), "user": body.get("user", "")}
    if context:
        values = {
            plain_name(name): value for name, value in body.get("context", {}).items() if value is not None
        }
        row |= {f"context {name}": str(values.get(plain_name(name), "")) for name in context}
    return row


def after_log(log: Log, journal: JournalLog) -> JournalLog:
    """A log's clicks, and then the journal's later ones. Both may hold the same clicks under other ids."""
    if log.sessions.times is None or journal.sessions.times is None:
        raise LogError("A log without times cannot be joined with a journal. Name the column with --time.")
    later = journal.sessions.times > log.sessions.now
    ids = list(dict.fromkeys(chain(log.items.ids, journal.items.ids)))
    added = journal.sessions.keep(later).renumbered(ItemIndex(ids).rows(journal.items.ids))
    users = [
        np.array([""], object) if one.user_ids is None else one.user_ids.astype(object)
        for one in (log, journal)
    ]
    if added.users is not None:
        added = replace(added, users=added.users + len(users[0]) + 1)
    earlier = (
        log.sessions if log.sessions.users is None else replace(log.sessions, users=log.sessions.users + 1)
    )
    names = journal.session_ids[journal.sessions.marked_lengths(later) > 0]
    dropped = Counter(log.dropped) + Counter(journal.dropped) + Counter({_OVERLAP: int((~later).sum())})
    return replace(
        journal,
        sessions=earlier.joined(added),
        items=ItemIndex(ids),
        session_ids=np.concatenate([log.session_ids.astype(object), names.astype(object)]),
        rows=log.rows + journal.rows,
        dropped=dict(dropped),
        reading=log.reading | {"journal": journal.reading["journal"]},
        notes=log.notes + journal.notes,
        carried={**log.carried, **journal.carried},
        user_ids=np.concatenate([np.array([""], object), *users]),
    )
