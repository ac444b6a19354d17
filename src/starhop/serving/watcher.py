"""The model that is being served, which follows its folder."""

import logging
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import starhop
from starhop.api.live import LiveModel, following, newest_event
from starhop.api.model import Model, runtime_of
from starhop.api.status import Status
from starhop.errors import JournalUnavailableError
from starhop.live.journal.places import open_journal
from starhop.serving.placement_file import PlacementFile
from starhop.store.read import read_manifest

if TYPE_CHECKING:
    from starhop.serving.metrics import Metrics

_SECONDS_BETWEEN_LOOKS = 0.5
_log = logging.getLogger("uvicorn.error")


@dataclass(frozen=True)
class Served:
    saved: Model
    live: LiveModel | None

    @property
    def model(self) -> Model:
        """With the journal's changes to its items."""
        return self.live.model if self.live else self.saved

    @property
    def identity(self) -> tuple[str | None, int]:
        """Changes with the model, and when its catalogue is lined up again."""
        return self.saved.version, id(runtime_of(self.model))

    def status(self) -> Status:
        runtime = runtime_of(self.saved)
        contents, event = runtime.contents, newest_event(self.live) if self.live else None
        catalogue = (contents.catalogue_time or contents.made) if runtime.catalogue else None
        return Status.of(str(contents.version), contents.facts.cutoff, contents.made, catalogue, event)


class ModelWatcher:
    """A request reads `served` once, so it is answered by one model even while that is being replaced."""

    def __init__(
        self,
        folder: Path,
        code: str | None,
        journal: str | None,
        keep: str | None,
        placements: str | None,
        metrics: "Metrics",
    ) -> None:
        self._folder, self._code, self._journal, self._on_reload = folder, code, journal, metrics.reloaded
        self._tried = self._state()
        self._waiting: object = None
        """The state of the folder whose model waits for the journal."""
        self.served = self._load(keep, patient=True)
        path = None if placements is None else Path(placements)
        self.placements = PlacementFile(path, self.model, metrics.reloaded_placements)

    @property
    def model(self) -> Model:
        return self.served.model

    def refresh(self) -> None:
        """Try the folder again if any of its files has changed, as when a slow copy has come to its end."""
        state, old = self._state(), runtime_of(self.served.saved).contents
        if state == self._tried:
            return
        self._tried = state
        try:
            manifest = read_manifest(self._folder)
            if (manifest.version, manifest.catalogue_time) == (old.version, old.catalogue_time):
                return
            self.served = self._load(None, patient=False)
        except JournalUnavailableError as error:  # Without it, the new model would list what has sold out.
            if state != self._waiting:
                _log.error("Still serving model %s until the journal is back. %s", old.version, error)
            self._tried, self._waiting = set(), state
        except Exception as error:  # Whatever is wrong with the new model, the old one must go on.
            _log.error("Still serving model %s. %s", old.version, error)
            self._on_reload(False)
        else:
            _log.info("Now serving model %s.", self.model.version)
            self._on_reload(True)

    def _load(self, keep: str | None, patient: bool) -> Served:
        """The model that it replaces stops following the journal when its last request has ended."""
        if self._journal is not None and not patient:
            with open_journal(self._journal, create=True) as journal:
                journal.identity()
        model = warm_model(self._folder, self._code)
        if self._journal is None:
            return Served(model, None)
        if patient:
            warm_live_code(model)
        return Served(model, following(model, self._journal, keep, patient))

    @contextmanager
    def following(self) -> Iterator[None]:
        stop = threading.Event()

        def follow() -> None:
            while not stop.wait(_SECONDS_BETWEEN_LOOKS):
                self.refresh()
                self.placements.refresh(self.model)

        thread = threading.Thread(target=follow, name="model watcher", daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()
            if self.served.live:
                self.served.live.close()

    def _state(self) -> set[tuple[str, int, int, int]]:
        try:
            files = ((path.name, path.stat()) for path in self._folder.glob("[!.]*"))
            return {(name, stat.st_ino, stat.st_size, stat.st_ctime_ns) for name, stat in files}
        except OSError:  # A writer is at work.
            return set()


def warm_model(folder: Path, code: str | None) -> Model:
    """Load a model and ask it, so that no visitor waits for compiled code or meets a model that fails."""
    model = starhop.load(folder, code)
    items = runtime_of(model).items
    ids = items.ids_of(sorted({0, len(items) // 2, len(items) - 1}))
    for clicks in [], ids[:2], ids[-1:]:
        model.recommend(clicks, explain=True)
    model.rank(ids[:1], ids[:3])
    model.recommend(ids[:1], pin=[{"id": ids[-1], "position": 1}])
    return model


def warm_live_code(model: Model) -> None:
    """Run, in memory, what the first event and the first added item would otherwise have to compile."""
    runtime, live, added = runtime_of(model), starhop.live(model), uuid.uuid4().hex
    item = runtime.id(0)

    def ask() -> None:
        for clicks in [], [item], [item, added]:
            live.recommend(clicks)
        live.recommend(session="any", repeats=True, explain=True)

    live.record([{"session": "any", "item": item}, {"session": "any", "item": added}])
    ask()
    if runtime.catalogue:
        live.update_items([{"id": added, "available": True}])
        ask()
