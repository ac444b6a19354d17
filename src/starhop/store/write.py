"""Writes a model folder so that a crash leaves the old model or the new one."""

import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock
import numpy as np
import safetensors.numpy

from starhop import checkpoints
from starhop.errors import ModelFolderError
from starhop.store.contents import MANIFEST, PREVIOUS, Contents
from starhop.store.manifest import DATA_FILE, FORMAT, Files, Manifest, content_hash
from starhop.store.read import read_folder, read_manifest

_LOCK, _PARTIAL, _RETIRED = ".starhop.lock", ".starhop.partial", ".starhop.retired"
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
        others = names - data_files - _LEFT_BY_TOOLS - {_LOCK, _PARTIAL, _RETIRED, checkpoints.FOLDER}
        for name in others & {MANIFEST, PREVIOUS}:
            if data_files or FORMAT.encode() in (folder / name).read_bytes():
                others.remove(name)
    except OSError as error:
        raise _unwritable(folder, error) from error
    if others:
        raise ModelFolderError(
            f"{folder} holds {min(others)!r}, which is not part of a Starhop model. "
            "Choose a new or empty folder."
        )


def write_folder(folder: Path, contents: Contents, replaces: str | None = None) -> str:
    """Returns the new version. With `replaces`, the folder must still hold that version."""
    check_writable(folder)
    ids = json.dumps(contents.ids).encode()
    arrays = safetensors.numpy.save(
        {name: np.require(values, None, "C") for name, values in contents.arrays.items()}
    )
    files = Files(
        items=f"items-{content_hash(ids)}.json", arrays=f"arrays-{content_hash(arrays)}.safetensors"
    )
    manifest = Manifest.of(contents.facts, files)
    with _changing(folder):
        current = _manifest_or_none(folder, MANIFEST)
        if replaces is not None and (current is None or current.version != replaces):
            raise ModelFolderError(
                f"Another program replaced the model in {folder} during this update. Nothing was written: "
                "run the update again."
            )
        _replace(folder / files.items, ids)
        _replace(folder / files.arrays, arrays)
        text = json.dumps(manifest.model_dump(mode="json"), indent=2).encode() + b"\n"
        if contents.is_update and current and current.version != manifest.version:
            _succeed(folder, text)
        else:
            _replace(folder / MANIFEST, text)
        if not contents.is_update:
            (folder / PREVIOUS).unlink(missing_ok=True)
        shutil.rmtree(folder / checkpoints.FOLDER, ignore_errors=True)
    return manifest.version


def roll_back(folder: Path) -> None:
    """Swap the model and the previous one."""
    if not (folder / PREVIOUS).is_file():
        read_manifest(folder)
        raise ModelFolderError(f"{folder} holds no previous model. Only `starhop update` keeps one.")
    with _changing(folder):
        read_folder(folder, PREVIOUS)
        _succeed(folder, (folder / PREVIOUS).read_bytes())


def _succeed(folder: Path, manifest: bytes) -> None:
    """Both manifests are on disk before either is replaced, so a full disk changes neither."""
    retired = folder / _RETIRED
    try:
        _replace(retired, (folder / MANIFEST).read_bytes())
        _replace(folder / MANIFEST, manifest)
        retired.replace(folder / PREVIOUS)
    finally:
        retired.unlink(missing_ok=True)


@contextmanager
def _changing(folder: Path) -> Iterator[None]:
    """Hold the folder's lock, and at the end delete the data files that no manifest names."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # Without the lock, one of two writers could delete the files that the other is about to name.
        with filelock.FileLock(folder / _LOCK):
            before = set(folder.iterdir())
            try:
                yield
                before.clear()
            finally:  # After a failure, only what this writer added.
                manifests = filter(None, (_manifest_or_none(folder, name) for name in (MANIFEST, PREVIOUS)))
                used = {name for one in manifests for name in (one.files.items, one.files.arrays)}
                for path in set(folder.iterdir()) - before:
                    if re.fullmatch(DATA_FILE, path.name) and path.name not in used:
                        with suppress(PermissionError):  # Windows keeps a file while a server has it mapped.
                            path.unlink()
    except OSError as error:
        raise _unwritable(folder, error) from error


def _manifest_or_none(folder: Path, name: str) -> Manifest | None:
    try:
        return read_manifest(folder, name)
    except ModelFolderError as error:
        if isinstance(error.__cause__, OSError) and (folder / name).exists():
            raise  # Unreadable for now, so its files must not be taken for unused ones.
        return None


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
