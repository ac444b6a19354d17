"""Finds out before a long run whether its result can be written."""

from contextlib import suppress
from pathlib import Path

from starhop.outputs import result_file


class _Tried(Exception):
    """Leaves `result_file` before it replaces anything."""


def check_destination(path: Path, option: str, mark: bytes) -> None:
    """Raise what `result_file` would, and write nothing."""
    with suppress(_Tried), result_file(path, option, mark):
        raise _Tried
