"""The placements that are being served, which follow their file."""

import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from starhop.api.lists.placements import Placements, read_placements
from starhop.api.model import Model
from starhop.errors import SettingsError

_log = logging.getLogger("uvicorn.error")


class PlacementFile:
    def __init__(self, path: Path | None, model: Model, on_reload: Callable[[bool], None]) -> None:
        """A worker that starts while the file is bad goes without placements until it is mended."""
        self._path, self._on_reload = path, on_reload
        self._tried: object = None
        self.current = Placements({})
        self.problem: str | None = None
        self.refresh(model)

    def refresh(self, model: Model) -> None:
        """Try the file again if it or the model has changed."""
        if self._path is None or (state := (self._state(), model.version)) == self._tried:
            return
        is_first, self._tried = self._tried is None, state
        try:
            found = read_placements(self._path)
            for note in found.check(model):
                _log.warning("%s", note)
        except SettingsError as error:
            self.problem = str(error)
            _log.error("The placements stay as they were. %s", error)
            self._on_reload(False)
            return
        if found != self.current and not is_first:
            _log.info("Now serving the placements %s.", ", ".join(found.by_name))
            self._on_reload(True)
        self.current, self.problem = found, None

    def _state(self) -> tuple[int, ...]:
        assert self._path
        with suppress(OSError):
            stat = self._path.stat()
            return stat.st_ino, stat.st_size, stat.st_ctime_ns
        return ()
