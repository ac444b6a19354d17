"""`forget`: removes one person's clicks from a model's folder and from a journal."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from starhop.api import arguments
from starhop.api.load import assemble
from starhop.api.orders import with_orders
from starhop.api.runtime import Runtime
from starhop.api.updating.guards import UpdateReport
from starhop.api.updating.incremental import learn
from starhop.api.updating.new_clicks import nothing_new
from starhop.arrays import Ints
from starhop.catalogue.line_up import with_catalogue
from starhop.errors import SettingsError
from starhop.history.window import Window
from starhop.items import texts, tidy
from starhop.live.journal.base import Entry, Journal, Record
from starhop.live.journal.places import Place, open_journal
from starhop.logs.hashes import hash_id, hash_ids, session_alias, user_alias
from starhop.sessions import wall_clock
from starhop.store.contents import Contents
from starhop.store.read import read_contents, read_manifest
from starhop.store.write import changing, check_writable, commit, held_manifests, write_data

_WEIGHTS = (
    "Trained weights keep what these clicks taught them, mixed with all others and under no id. "
    "Only training again, on logs without them, removes that."
)


@dataclass
class Forgotten:
    """The clicks that were removed from each place."""

    model: int = 0
    previous_model: int = 0
    journal: int = 0
    orders: int = 0
    """Whole orders, of those that were given beside the clicks."""
    notes: list[str] = field(default_factory=list)
    """What remains."""


def forget(
    folder: str | os.PathLike[str],
    *,
    user: str | int | None = None,
    session: str | int | None = None,
    journal: Place | None = None,
    code: str | None = None,
) -> Forgotten:
    """Remove a session, or every session in which a user appears. Running servers follow."""
    if (user is None) == (session is None):
        raise SettingsError("Give either --user ID or --session ID.")
    role, folder, result = "session" if user is None else "user", Path(folder), Forgotten()
    (name,) = map(tidy, texts([one for one in (user, session) if one is not None], role))
    if not name:
        raise SettingsError(f"--{role} is empty.")
    read_manifest(folder)
    check_writable(folder)
    if journal is None:
        _from_folder(folder, role, name, hash_ids([]), code, result)
    else:
        with open_journal(journal) as opened:
            opened.identity()  # An unavailable journal stops this before the folder changes.
            sessions = {name} if role == "session" else _sessions_of(name, opened)
            # The journal goes last: after a crash, it still tells a second run whose the sessions are.
            visitors = _from_folder(folder, role, name, hash_ids(sessions), code, result)
            entries = [
                entry
                for entry in opened.entries()
                if (own := entry.body.get("session"))
                and entry.kind != "item"
                and (own in sessions or hash_id(own) in visitors)
            ]
            opened.erase(entries)
            opened.append([Record("erasure", {})])
            result.journal = sum(entry.kind == "event" for entry in entries)
            result.notes += filter(None, [opened.leftovers])
    result.notes.append(_WEIGHTS)
    return result


def _events(journal: Journal) -> Iterator[Entry]:
    return (entry for entry in journal.entries() if entry.kind == "event")


def _sessions_of(user: str, journal: Journal) -> set[str]:
    return {entry.body["session"] for entry in _events(journal) if entry.body.get("user") == user}


def _from_folder(
    folder: Path, role: str, name: str, known: Ints, code: str | None, result: Forgotten
) -> set[int]:
    """`known` has visitors that are this person's. Returns those, and the others that the windows show."""
    with changing(folder):
        manifests = held_manifests(folder)
        models = [assemble(read_contents(folder, one), code) if one else None for one in manifests]
        visitors = np.unique(
            np.concatenate([known, *(_visitors(one, role, name, result) for one in models if one)])
        )
        written, counts = list(manifests), [0, 0]
        for at, model in enumerate(models):
            if model and (window := model.window):
                counts[at] = int(window.sessions.lengths[np.isin(window.visitors, visitors)].sum())
                # Sessions that have left the window may still be among the evidence, which has no ids.
                orders, buyer = model.orders, hash_ids([user_alias(name) if role == "user" else name])
                theirs = orders.belong_to(np.append(visitors, buyer)) if orders else np.zeros(0, np.bool_)
                result.orders = max(result.orders, int(theirs.sum()))
                if len(visitors) or theirs.any() or model.clicks.sum() > len(window.sessions.clicks):
                    contents = _without(model, window, np.union1d(visitors, buyer) if orders else visitors)
                    written[at] = write_data(folder, with_orders(contents, orders and orders.without(theirs)))
        assert written[0]
        commit(folder, written[0], written[1])
    result.model, result.previous_model = counts
    return set(visitors.tolist())


def _visitors(model: Runtime, role: str, name: str, result: Forgotten) -> Ints:
    window, key = model.window, model.facts.reading.get("key", "session")
    if window is None:
        result.notes.append("A model of format 1 keeps sessions under no id, so none of them can be found.")
        return hash_ids([])
    if role == key:
        return hash_ids([name])
    if not len(window.aliases):
        result.notes.append(
            f"The model has no {role} ids, so a {role}'s clicks cannot be told from others in it."
        )
    alias = hash_id((user_alias if role == "user" else session_alias)(name))
    found: Ints = window.aliases[window.aliases[:, 0] == alias, 1]
    return found


def _without(model: Runtime, window: Window, visitors: Ints) -> Contents:
    """Everything that is counted is counted again, from the window that is left."""
    facts, until = model.facts, max(wall_clock(), model.facts.cutoff or 0)
    rest = window.without(visitors, until)
    if not rest.sessions.example_count:
        raise SettingsError("These are all the clicks that the model has. Delete its folder.")
    run = arguments.run_like(arguments.run(facts.seed, None, "cpu", False), facts)
    contents = learn(model, nothing_new(model, rest), model.feed, model.keep, run, UpdateReport())
    unchanged = {name: getattr(facts, name) for name in ("cutoff", "holdout", "updates")}
    learned = {"trained_sessions": np.setdiff1d(model.boundary.trained, visitors)}
    contents = replace(
        contents, facts=contents.facts.model_copy(update=unchanged), arrays={**contents.arrays, **learned}
    )
    return with_catalogue(contents, model.feed, model.catalogue)
