"""`live`: a model that follows a site click by click."""

import logging
import threading
import time
import weakref
from collections import deque
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

from starhop.api import arguments
from starhop.api.arguments import Events
from starhop.api.following.follower import Follower
from starhop.api.lists.kinds import Context, ListKinds
from starhop.api.lists.visit import Visit
from starhop.api.load import load
from starhop.api.model import Model, runtime_of
from starhop.api.runtime import Runtime
from starhop.catalogue.request import Ids
from starhop.errors import JournalError, JournalUnavailableError, SettingsError
from starhop.items import texts, tidy
from starhop.live.events import Event, ItemChange, checked, event_records
from starhop.live.journal.base import ENTRIES_AT_ONCE, Record
from starhop.live.journal.in_memory import MemoryJournal
from starhop.live.journal.places import Place, open_journal
from starhop.live.shown import MODEL_ARM, list_record

_SECONDS_BETWEEN_READS = 0.05
_SECONDS_BETWEEN_EXPIRIES = 60
MOST_UNSTORED_LISTS = 20_000
"""While the journal is down. The oldest give way."""
_log = logging.getLogger("starhop")


@dataclass(frozen=True)
class Receipt:
    accepted: int
    duplicates: int
    """Events whose id the journal had already."""


class LiveModel(ListKinds):
    """Made by `starhop.live`. Several threads may use one."""

    def __init__(self, model: Model, follower: Follower) -> None:
        self._model, self._follower = model, follower
        self._stop = threading.Event()
        self._unstored: deque[Record] = deque(maxlen=MOST_UNSTORED_LISTS)
        self._thread: threading.Thread | None = None
        weakref.finalize(self, self._stop.set)

    def __repr__(self) -> str:
        return f"LiveModel({self._model!r}, journal {self._follower.journal.name})"

    @property
    def model(self) -> Model:
        """The frozen model, with the changes to its items."""
        if runtime_of(self._model) is not (current := self._follower.stock.model):
            self._model = Model(current)
        return self._model

    def record(self, events: Iterable[Mapping[str, Any] | Event]) -> Receipt:
        """Store events and count them. Each has `session` and `item`, and may have `id`, `event`, `time`,
        `user`, `context`, `list` and `value`. If one is bad, none is stored."""
        kept_types = self._model.facts.reading.get("events") or ()
        return self._store(event_records(checked(Event, "events", events), kept_types))

    def update_items(self, items: Iterable[Mapping[str, Any] | ItemChange]) -> Receipt:
        """Change the catalogue at once. Each item has its `id` and the fields that changed."""
        return self._store(self._follower.stock.records(checked(ItemChange, "items", items)))

    def record_list(self, session: str | int, items: Ids, placement: str, arm: str = MODEL_ARM) -> str:
        """Note that a session was shown these items, for `starhop.impact`. Returns the list's id.

        It is stored within a second, and no caller waits for that. A crash may lose it.
        """
        record = list_record(tidy(texts([session], "session")[0]), texts(items, "items"), placement, arm)
        if self._thread:
            self._unstored.append(record)
        return str(record.body["list"])

    @property
    def _current(self) -> Runtime:
        return self._follower.stock.model

    def _visit(
        self, clicks: Ids | None, events: Events | None, session: str | int | None, context: Context | None
    ) -> Visit:
        if clicks is None and (session is None or events is not None):
            raise SettingsError("Give clicks, with their events if they have any, or a session.")
        if context is not None and not isinstance(context, Mapping):
            raise SettingsError(f'context must map names to values, such as {{"region": {context!r}}}.')
        if (state := self._follower.state) is None:
            return Visit.of(self._current, () if clicks is None else clicks, events)
        return state.visit(
            clicks, events, None if session is None else tidy(texts([session], "session")[0]), context
        )

    def close(self) -> None:
        """Stop following the journal, and close it."""
        self._stop.set()
        if self._thread:
            self._thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _store(self, records: list[Record]) -> Receipt:
        stored = self._follower.journal.append(records) if records else 0
        with suppress(JournalError):  # They are stored, and will be counted when the journal is back.
            self._follower.catch_up()
        return Receipt(stored, len(records) - stored)


def live(model: Model | Place, journal: Place | None = None, *, keep: str | None = None) -> LiveModel:
    """A model that also ranks by the clicks that it is told of.

    `journal` is a file or redis://HOST:PORT, which other processes may share. Without one, nothing is stored.
    `keep`, such as "30d", changes the age at which the journal deletes events.
    """
    return following(model if isinstance(model, Model) else load(model), journal, keep, patient=False)


def following(model: Model, place: Place | None, keep: str | None, patient: bool) -> LiveModel:
    """If it is `patient`, a journal that is unavailable is followed once it is back."""
    age = None if keep is None else arguments.span("keep", keep)
    follower = Follower(
        runtime_of(model), MemoryJournal() if place is None else open_journal(place, create=True)
    )
    try:
        follower.catch_up()
    except JournalError as error:
        if not (patient and isinstance(error, JournalUnavailableError)):
            follower.journal.close()
            raise
    result = LiveModel(model, follower)
    if place is not None:
        result._thread = threading.Thread(
            target=_follow, args=[follower, age, result._unstored, result._stop], daemon=True
        )
        result._thread.start()
    return result


def newest_event(model: LiveModel) -> int | None:
    return model._follower.newest_event


def most_shown(model: LiveModel, placement: str | None, k: int) -> tuple[int, list[tuple[str, int]]]:
    """The lists since the model's cut-off, and the items that were in most of them."""
    return model._follower.shown.top(placement, k)


def _follow(follower: Follower, age: int | None, lists: deque[Record], stop: threading.Event) -> None:
    expired, problem, batch = -float("inf"), "", list[Record]()
    with follower.journal as journal:
        while True:
            is_last = stop.is_set()
            try:
                follower.catch_up()
                if time.monotonic() - expired >= _SECONDS_BETWEEN_EXPIRIES:
                    journal.expire(age)
                    expired, age = time.monotonic(), None
                while batch := batch or [lists.popleft() for _ in range(min(len(lists), ENTRIES_AT_ONCE))]:
                    journal.append(batch)
                    batch = []
                if problem:
                    _log.warning("The journal is back, and lists follow it again.")
                problem = ""
            except Exception as error:  # Whatever fails, lists go on, and so must this.
                if not problem:
                    _log.error("Lists go on without the newest events. %s", error)
                problem = str(error)
            if is_last or (stop.wait(_SECONDS_BETWEEN_READS) and not (lists or batch)):
                return
