"""Writing a result file without costing the user another file, or half of an earlier result."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from starhop.errors import SettingsError

_SAMPLE_BYTES = 65_536


@contextmanager
def result_file(path: Path, option: str, mark: bytes) -> Iterator[Path]:
    """Yields a path to write to, which takes the place of `path` if all goes well.

    An existing file is replaced only if it is an earlier result of the same kind: the pattern `mark` must be
    found near its start or its end.
    """
    try:
        if path.is_char_device() or path.is_fifo():  # Such as /dev/stdout.
            yield path
            return
        partial = path.resolve().with_name(f".{path.name}.{os.getpid()}.partial")
        if path.exists() and not (path.is_file() and _is_marked(path, mark)):
            raise SettingsError(
                f"{option} would overwrite {path}. It replaces only its own files: give a new name."
            )
        partial.touch()
        try:
            yield partial
            partial.replace(path.resolve())
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise SettingsError(f"Cannot write {option} {path}: {error.strerror}.") from error


def _is_marked(path: Path, mark: bytes) -> bool:
    with path.open("rb") as file:
        start = file.read(_SAMPLE_BYTES)
        file.seek(max(len(start), path.stat().st_size - _SAMPLE_BYTES))
        return not start or re.search(mark, start + file.read()) is not None
