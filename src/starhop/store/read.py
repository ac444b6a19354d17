"""Reads a model folder, and refuses one that is damaged or too new."""

import json
import mmap
import os
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pydantic

from starhop.arrays import Array, within
from starhop.errors import MissingModelError, ModelFolderError
from starhop.store.contents import CATALOGUE, MANIFEST, PREVIOUS, Contents
from starhop.store.manifest import FORMAT, FORMAT_VERSION, Manifest, content_hash, version_of

_KINDS = {"F": "f", "I": "i", "U": "u"}
_LARGE_FILE = 2**25
_checked_files: deque[tuple[Any, ...]] = deque(maxlen=8)
"""Large ones that have not changed since. An update reads the old model's three times."""


def read_folder(folder: Path) -> Contents:
    manifest = read_manifest(folder)
    while True:
        try:
            return read_contents(folder, manifest)
        except ModelFolderError:
            before, manifest = manifest, read_manifest(folder)
            if manifest == before:  # Otherwise a writer has just replaced the model.
                raise


def read_contents(folder: Path, manifest: Manifest) -> Contents:
    """The arrays are mapped from their files, so processes that read one folder share them."""
    with _reading(folder):
        ids = json.loads(_mapped(folder, manifest.files.items)[:])
        arrays = _views(_mapped(folder, manifest.files.arrays))
        if manifest.files.catalogue:
            arrays |= _views(_mapped(folder, manifest.files.catalogue))
        made = written_at(folder, manifest.files.arrays)
    return Contents(
        manifest.facts, ids, arrays, manifest.version, manifest.identity, manifest.catalogue_time, made
    )


def written_at(folder: Path, name: str) -> int:
    with _reading(folder):
        return (folder / name).stat().st_mtime_ns // 1000


def read_catalogue_arrays(folder: Path, manifest: Manifest) -> dict[str, Array]:
    """Empty for a model without a catalogue. Format 2 keeps them with the model's."""
    if not manifest.files.catalogue and manifest.format_version != 2:
        return {}
    with _reading(folder):
        return within(_views(_mapped(folder, manifest.files.catalogue or manifest.files.arrays)), CATALOGUE)


def read_manifest(folder: Path) -> Manifest:
    return _checked(folder, MANIFEST, _json(folder, MANIFEST))


def read_previous(folder: Path) -> Manifest | None:
    """The manifest of the model to go back to."""
    try:
        content = _json(folder, MANIFEST)
    except ModelFolderError:
        if not (folder / PREVIOUS).exists():
            raise
        content = None
    if isinstance(content, dict) and "previous" in content:
        return content["previous"] and _checked(folder, MANIFEST, content["previous"])
    return _checked(folder, PREVIOUS, _json(folder, PREVIOUS)) if (folder / PREVIOUS).exists() else None


@contextmanager
def _reading(folder: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise damaged(folder, f"{Path(error.filename).name} is missing") from error
    except OSError as error:
        raise ModelFolderError(f"Cannot read the model in {folder}: {error}.") from error
    except (ValueError, KeyError, TypeError) as error:
        raise damaged(folder, f"a data file cannot be understood ({error})") from error


def _json(folder: Path, name: str) -> Any:
    try:
        return json.loads((folder / name).read_bytes())
    except (FileNotFoundError, NotADirectoryError) as error:
        cause = f"it has no {name}" if folder.is_dir() else "there is no such folder"
        raise MissingModelError(f"{folder} is not a model: {cause}. `starhop train` makes one.") from error
    except OSError as error:
        raise ModelFolderError(f"Cannot read the model in {folder}: {error}.") from error
    except (ValueError, RecursionError) as error:
        raise damaged(folder, f"{name} is not valid JSON") from error


def _checked(folder: Path, name: str, content: Any) -> Manifest:
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise damaged(folder, f"{name} does not describe a Starhop model")
    number = content.get("format_version")
    if isinstance(number, int) and number > FORMAT_VERSION:
        raise ModelFolderError(
            f"{folder} was written by a newer release of Starhop: its format is {number}, and this release "
            f"reads up to {FORMAT_VERSION}. Upgrade Starhop."
        )
    if content.get("version") != version_of(content):
        raise damaged(folder, f"{name} has been changed since it was written")
    try:
        return Manifest.model_validate({key: value for key, value in content.items() if key != "previous"})
    except pydantic.ValidationError as error:
        problem = error.errors()[0]
        raise damaged(folder, f"{name} has a bad {problem['loc'][0]!r} ({problem['msg']})") from error


def damaged(folder: Path, cause: str) -> MissingModelError:
    return MissingModelError(f"The model in {folder} is damaged: {cause}. Copy it again, or train it again.")


def _mapped(folder: Path, name: str) -> mmap.mmap:
    path = folder / name
    with path.open("rb") as file:
        if not path.stat().st_size:
            raise damaged(folder, f"{name} is empty")
        # Copy-on-write and not read-only, for which Numba would compile every kernel a second time.
        content, stat = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY), os.fstat(file.fileno())
    state = name, stat.st_dev, stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
    if state not in _checked_files.copy():
        if content_hash(content) not in name:
            raise damaged(folder, f"{name} does not match its checksum")
        if stat.st_size >= _LARGE_FILE:
            _checked_files.append(state)
    return content


def _views(content: mmap.mmap) -> dict[str, Array]:
    """The arrays of a safetensors file, in place. The library's NumPy reader would copy them."""
    start = 8 + int.from_bytes(content[:8], "little")
    arrays = {}
    for name, entry in json.loads(content[8:start]).items():
        code, (first, last) = entry["dtype"], entry["data_offsets"]
        dtype = np.dtype(np.bool_ if code == "BOOL" else f"<{_KINDS[code[0]]}{int(code[1:]) // 8}")
        arrays[name] = np.frombuffer(content, dtype, (last - first) // dtype.itemsize, start + first)
        arrays[name] = arrays[name].reshape(entry["shape"])
    return arrays
