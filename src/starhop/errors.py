"""Errors that a user can put right. The command line prints them without a traceback and exits with 2."""


class StarhopError(Exception):
    """A mistake in the input. The message names the cause and the remedy."""


class LogError(StarhopError):
    """A log or benchmark folder cannot be read, or holds too little for the job."""


class SettingsError(StarhopError):
    """An unknown model or setting, or a value out of range."""


class TrainingError(StarhopError):
    """Training cannot start or cannot go on."""


class ModelFolderError(StarhopError):
    """A model folder cannot be read or written."""


class UpdateError(StarhopError):
    """A model cannot be updated, or the new data is past a limit."""
