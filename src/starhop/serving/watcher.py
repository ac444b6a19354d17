"""The model that is being served, which follows its folder."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import starhop
from starhop.api.model import Model, runtime_of
from starhop.store.read import read_manifest

_SECONDS_BETWEEN_LOOKS = 0.5
_log = logging.getLogger("uvicorn.error")


class ModelWatcher:
    """A request reads `model` once, so it is answered by one model even while that is being replaced."""

    def __init__(self, folder: Path, code: str | None, on_reload: Callable[[bool], None]) -> None:
        self._folder, self._code, self._on_reload = folder, code, on_reload
        self._tried = self._state()
        self.model = warm_model(folder, code)

    def refresh(self) -> None:
        """Try the folder again if any of its files has changed, as when a slow copy has come to its end."""
        state = self._state()
        if state == self._tried:
            return
        self._tried = state
        try:
            if read_manifest(self._folder).version == self.model.version:
                return
            self.model = warm_model(self._folder, self._code)
        except Exception as error:  # Whatever is wrong with the new model, the old one must go on.
            _log.error("Still serving model %s. %s", self.model.version, error)
            self._on_reload(False)
        else:
            _log.info("Now serving model %s.", self.model.version)
            self._on_reload(True)

    @contextmanager
    def following(self) -> Iterator[None]:
        stop = threading.Event()

        def follow() -> None:
            while not stop.wait(_SECONDS_BETWEEN_LOOKS):
                self.refresh()

        thread = threading.Thread(target=follow, name="model watcher", daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    def _state(self) -> set[tuple[str, int, int, int]]:
        try:
            files = ((path.name, path.stat()) for path in self._folder.glob("[!.]*"))
            return {(name, stat.st_ino, stat.st_size, stat.st_ctime_ns) for name, stat in files}
        except OSError:  # A writer is at work.
            return set()


def warm_model(folder: Path, code: str | None) -> Model:
    """Load a model and ask it, so that no visitor waits for compiled code or meets a model that fails."""
    model = starhop.load(folder, code)
    ids = runtime_of(model).items.ids
    for clicks in [], ids[:2], ids[-1:]:
        model.recommend(clicks, explain=True)
    return model
