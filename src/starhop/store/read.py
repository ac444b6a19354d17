"""Reads a model folder, and refuses one that is damaged or too new."""

import json
import mmap
from pathlib import Path

import numpy as np
import pydantic

from starhop.arrays import Array
from starhop.errors import ModelFolderError
from starhop.store.contents import MANIFEST, Contents
from starhop.store.manifest import FORMAT, FORMAT_VERSION, Manifest, content_hash, version_of

_KINDS = {"F": "f", "I": "i", "U": "u"}


def read_folder(folder: Path, name: str = MANIFEST) -> Contents:
    """The arrays are mapped from their file, so processes that read one folder share them."""
    manifest = read_manifest(folder, name)
    while True:
        try:
            ids = json.loads(_mapped(folder, manifest.files.items)[:])
            arrays = _views(_mapped(folder, manifest.files.arrays))
            return Contents(manifest.facts, ids, arrays, manifest.version)
        except FileNotFoundError as error:
            before, manifest = manifest, read_manifest(folder, name)
            if manifest == before:  # Otherwise a writer has just replaced the model.
                raise damaged(folder, f"{Path(error.filename).name} is missing") from error
        except OSError as error:
            raise ModelFolderError(f"Cannot read the model in {folder}: {error}.") from error
        except (ValueError, KeyError, TypeError) as error:
            raise damaged(folder, f"a data file cannot be understood ({error})") from error


def read_manifest(folder: Path, name: str = MANIFEST) -> Manifest:
    try:
        content = json.loads((folder / name).read_bytes())
    except (FileNotFoundError, NotADirectoryError) as error:
        cause = f"it has no {name}" if folder.is_dir() else "there is no such folder"
        raise ModelFolderError(f"{folder} is not a model: {cause}. `starhop train` makes one.") from error
    except OSError as error:
        raise ModelFolderError(f"Cannot read the model in {folder}: {error}.") from error
    except (ValueError, RecursionError) as error:
        raise damaged(folder, f"{name} is not valid JSON") from error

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
        return Manifest.model_validate(content)
    except pydantic.ValidationError as error:
        problem = error.errors()[0]
        raise damaged(folder, f"{name} has a bad {problem['loc'][0]!r} ({problem['msg']})") from error


def damaged(folder: Path, cause: str) -> ModelFolderError:
    return ModelFolderError(f"The model in {folder} is damaged: {cause}. Copy it again, or train it again.")


def _mapped(folder: Path, name: str) -> mmap.mmap:
    path = folder / name
    with path.open("rb") as file:
        if not path.stat().st_size:
            raise damaged(folder, f"{name} is empty")
        # Copy-on-write and not read-only, for which Numba would compile every kernel a second time.
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
    if content_hash(content) not in name:
        raise damaged(folder, f"{name} does not match its checksum")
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
