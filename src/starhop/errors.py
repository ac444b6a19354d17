"""Errors that a user can put right. The command line prints them without a traceback and exits with 2."""

import difflib
from collections.abc import Collection, Mapping
from typing import Any


class StarhopError(Exception):
    """A mistake in the input. The message names the cause and the remedy."""

    def __init__(self, message: str, details: Mapping[str, Any] | None = None) -> None:
        super().__init__(message)
        self.details = dict(details or {})
        """JSON values that `--json` prints beside the message."""


class LogError(StarhopError):
    """A log or benchmark folder cannot be read, or holds too little for the job."""


class SettingsError(StarhopError):
    """An unknown model or setting, or a value out of range."""


class TrainingError(StarhopError):
    """Training cannot start or cannot go on."""


class ModelFolderError(StarhopError):
    """A model folder cannot be read or written."""


class MissingModelError(ModelFolderError):
    """A folder holds no model, or a damaged one, so that nothing is lost by writing over it."""


class UpdateError(StarhopError):
    """A model cannot be updated, or the new data is past a limit."""


class JournalError(StarhopError):
    """A place holds no journal, or one that this release cannot read."""


class JournalUnavailableError(JournalError):
    """A journal cannot be reached or has no room. The same call may succeed later."""


def suggestions(wrong: str, known: Collection[str]) -> str:
    """A sentence or two that lead from a wrong name to a right one."""
    close = difflib.get_close_matches(wrong, known, n=1)
    listed = f"Choose from: {', '.join(known)}." if known else "There are none."
    return f"Did you mean {close[0]}? {listed}" if close else listed
