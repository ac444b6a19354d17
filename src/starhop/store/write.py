"""Writes a model folder so that a crash leaves the old model or the new one."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path

import filelock
import numpy as np
import safetensors.numpy

from starhop.errors import ModelFolderError
from starhop.store.contents import MANIFEST, Contents
from starhop.store.manifest import DATA_FILE, FORMAT, Files, Manifest, content_hash

_LOCK, _PARTIAL = ".starhop.lock", ".starhop.partial"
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
        data_files = {name for name in names if re.fullmatch(DATA_FILE, name)}
        others = names - data_files - _LEFT_BY_TOOLS - {_LOCK, _PARTIAL}
        if MANIFEST in others and (data_files or FORMAT.encode() in (folder / MANIFEST).read_bytes()):
            others.remove(MANIFEST)
    except OSError as error:
        raise _unwritable(folder, error) from error
    if others:
        raise ModelFolderError(
            f"{folder} holds {min(others)!r}, which is not part of a Starhop model. "
            "Choose a new or empty folder."
        )


def write_folder(folder: Path, contents: Contents) -> None:
    check_writable(folder)
    ids = json.dumps(contents.ids).encode()
    arrays = safetensors.numpy.save(
        {name: np.require(values, None, "C") for name, values in contents.arrays.items()}
    )
    files = Files(
        items=f"items-{content_hash(ids)}.json", arrays=f"arrays-{content_hash(arrays)}.safetensors"
    )
    manifest = json.dumps(Manifest.of(contents.facts, files).model_dump(mode="json"), indent=2) + "\n"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # Without the lock, one of two writers could delete the files that the other is about to name.
        with filelock.FileLock(folder / _LOCK):
            for name, content in (files.items, ids), (files.arrays, arrays), (MANIFEST, manifest.encode()):
                _replace(folder / name, content)
            for path in list(folder.iterdir()):
                if re.fullmatch(DATA_FILE, path.name) and path.name not in (files.items, files.arrays):
                    with suppress(PermissionError):  # Windows keeps a file while a server has it mapped.
                        path.unlink()
    except OSError as error:
        raise _unwritable(folder, error) from error


def _replace(path: Path, content: bytes) -> None:
    partial = path.with_name(_PARTIAL)
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    if os.name == "posix":  # The rename must reach the disk before the next step counts on it.
        descriptor = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _unwritable(folder: Path, error: OSError) -> ModelFolderError:
    return ModelFolderError(
        f"Cannot write the model to {folder}: {error.strerror or error}. Any earlier model is unharmed."
    )
