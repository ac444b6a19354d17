"""Writes a model folder. One rename changes the model, its catalogue and the previous model together."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock
import numpy as np
import safetensors.numpy

from starhop.arrays import Array, under
from starhop.errors import MissingModelError, ModelFolderError
from starhop.store import checkpoints
from starhop.store.contents import CATALOGUE, MANIFEST, PREVIOUS, Contents
from starhop.store.manifest import DATA_FILE, FORMAT, Files, Manifest, content_hash
from starhop.store.read import read_catalogue_arrays, read_manifest, read_previous
from starhop.support.files import PARTIAL, write_file

_LOCK = ".starhop.lock"
_DISPOSABLE = re.compile(rf"{DATA_FILE}|{PARTIAL}|\.starhop\.retired")
"""Files that are deleted once no manifest names them. A crash in format 2 could leave the last."""
_LEFT_BY_TOOLS = {".DS_Store", "Thumbs.db", "desktop.ini", ".gitkeep", "lost+found"}


def check_writable(folder: Path) -> None:
    """Refuse a place that holds anything but a model, or that cannot be written."""
    try:
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        if not nearest.is_dir():
            raise ModelFolderError(f"{nearest} is a file. A model needs a folder: choose another path.")
        if not os.access(nearest, os.W_OK | os.X_OK):
            raise ModelFolderError(f"Cannot write the model to {folder}: {nearest} is not writable.")
        names = {path.name for path in folder.iterdir()} if nearest == folder else set()
        others = {name for name in names if not _DISPOSABLE.fullmatch(name)}
        others -= {*_LEFT_BY_TOOLS, _LOCK, checkpoints.FOLDER}
        has_data = any(re.fullmatch(DATA_FILE, name) for name in names)
        others -= {name for name in others & {MANIFEST, PREVIOUS} if has_data or _is_manifest(folder / name)}
    except OSError as error:
        raise _unwritable(folder, error) from error
    if others:
        raise ModelFolderError(
            f"{folder} holds {min(others)!r}, which is not part of a Starhop model. "
            "Choose a new or empty folder."
        )


def _is_manifest(path: Path) -> bool:
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        return bool(json.loads(path.read_bytes())["format"] == FORMAT)
    return False


def held_manifests(folder: Path) -> tuple[Manifest | None, Manifest | None]:
    """Of the model and of the previous one. None for one that is absent or damaged."""
    current = previous = None
    with suppress(MissingModelError):
        current = read_manifest(folder)
    with suppress(MissingModelError):
        previous = read_previous(folder)
    return current, previous


@contextmanager
def changing(folder: Path) -> Iterator[None]:
    """Hold the folder's lock, and at the end delete the files that the manifest does not name."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # Without the lock, one of two writers could delete the files that the other is about to name.
        with filelock.FileLock(folder / _LOCK):
            spared = set(folder.iterdir())
            try:
                yield
                spared.clear()
            finally:  # After a failure, only what this writer added.
                _delete_unused(folder, spared)
    except OSError as error:
        raise _unwritable(folder, error) from error


def write_data(folder: Path, contents: Contents) -> Manifest:
    """Write the data files, which change nothing until `commit` names them."""
    catalogue = {name: array for name, array in contents.arrays.items() if name.startswith(f"{CATALOGUE}.")}
    learned = {name: array for name, array in contents.arrays.items() if name not in catalogue}
    files = Files(
        items=_write_once(folder, "items-{}.json", json.dumps(contents.ids).encode()),
        arrays=_write_once(folder, "arrays-{}.safetensors", _tensors(learned)),
        catalogue=_write_catalogue(folder, catalogue) if catalogue else None,
    )
    return Manifest.of(contents.facts, files, contents.identity, contents.catalogue_time)


def _write_catalogue(folder: Path, arrays: Mapping[str, Array]) -> str:
    """Most updates leave it as it is, and comparing takes a tenth of the time of serialising."""
    with suppress(MissingModelError):
        current = read_manifest(folder)
        held = under(CATALOGUE, read_catalogue_arrays(folder, current))
        if (
            current.files.catalogue
            and held.keys() == arrays.keys()
            and all(_same(held[name], arrays[name]) for name in held)
        ):
            return current.files.catalogue
    return _write_once(folder, "catalogue-{}.safetensors", _tensors(arrays))


def _same(first: Array, second: Array) -> bool:
    """To the bit, so that NaN equals NaN."""
    bits = f"u{first.itemsize}"
    return first.dtype == second.dtype and np.array_equal(first.view(bits), second.view(bits))


def commit(folder: Path, current: Manifest, previous: Manifest | None) -> None:
    content = {**current.as_stored(), "previous": previous and previous.as_stored()}
    write_file(folder / MANIFEST, json.dumps(content, indent=2).encode() + b"\n")
    with suppress(OSError):  # The manifest now overrules it.
        (folder / PREVIOUS).unlink()


def _tensors(arrays: Mapping[str, Array]) -> bytes:
    return safetensors.numpy.save({name: np.require(array, None, "C") for name, array in arrays.items()})


def _write_once(folder: Path, pattern: str, content: bytes) -> str:
    """A file that is there already may be mapped by a server, and Windows could not replace it."""
    path = folder / pattern.format(content_hash(content))
    if not (path.is_file() and path.read_bytes() == content):
        write_file(path, content)
    return path.name


def _delete_unused(folder: Path, spared: set[Path]) -> None:
    """What cannot be deleted now, as a mapped file on Windows, is left for the next writer."""
    with suppress(OSError, ModelFolderError):
        used = {name for manifest in held_manifests(folder) if manifest for name in manifest.files.names}
        for path in set(folder.iterdir()) - spared:
            if _DISPOSABLE.fullmatch(path.name) and path.name not in used:
                with suppress(OSError):
                    path.unlink()


def _unwritable(folder: Path, error: OSError) -> ModelFolderError:
    return ModelFolderError(
        f"Cannot write the model to {folder}: {error.strerror or error}. Any earlier model is unharmed."
    )
