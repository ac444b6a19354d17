"""The state of a long training run, kept beside the model to come, so that a killed run can go on."""

import time
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

from starhop.arrays import Array
from starhop.errors import TrainingError
from starhop.support.files import replacing

FOLDER = ".starhop.checkpoint"
SECONDS = 60.0
_LARGEST_SHARE_OF_TIME = 0.05
_SECONDS_UNTIL_ABANDONED = 7 * 86_400


class Checkpoints:
    """One file for each phase of a run. `key` stands for all that the run's result depends on."""

    def __init__(self, model: Path, key: str, seconds: float = SECONDS) -> None:
        self._folder, self._key, self._seconds = model / FOLDER, key, seconds
        self._next = time.monotonic() + seconds

    @property
    def due(self) -> bool:
        return time.monotonic() >= self._next

    def load(self, phase: int) -> dict[str, Array] | None:
        """A file that is missing or damaged only means that the phase starts again."""
        with (
            suppress(OSError, EOFError, ValueError, zipfile.BadZipFile),
            self._path(phase).open("rb") as file,
            np.load(file) as saved,
        ):
            return dict(saved)
        return None

    def save(self, phase: int, arrays: Mapping[str, Array]) -> None:
        started = time.monotonic()
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with replacing(self._path(phase)) as partial, partial.open("wb") as file:
                np.savez(file, allow_pickle=False, **arrays)
        except OSError as error:
            raise TrainingError(
                f"Cannot write a checkpoint in {self._folder}: {error.strerror}. "
                "Any earlier model is unharmed. Once that is put right, the same command resumes the run."
            ) from error
        now = time.monotonic()
        self._next = now + max(self._seconds, (now - started) / _LARGEST_SHARE_OF_TIME)

    def discard(self) -> None:
        """Delete this run's files. Those of other runs stay until they have lain untouched for a week."""
        with suppress(OSError):
            for path in list(self._folder.iterdir()):
                abandoned = time.time() - path.stat().st_mtime > _SECONDS_UNTIL_ABANDONED
                if abandoned or path.name.startswith(self._key):
                    path.unlink()
            self._folder.rmdir()

    def _path(self, phase: int) -> Path:
        return self._folder / f"{self._key}-{phase}.npz"
