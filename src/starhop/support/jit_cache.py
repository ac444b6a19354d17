"""The disk cache of compiled kernels.

Numba's own goes by the kernel's file alone, although a kernel freezes the constants and the functions that it
takes from other files. It also fails at import where no folder is writable, even if one is already filled.
"""

import hashlib
import inspect
import os
import pickle
import re
import sys
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, serialize

_ROOT = Path(__file__).parents[1]
_IMPORT = re.compile(rb"^(?:from|import) starhop([\w.]*)(?: import (\([^)]*|.*))?", re.MULTILINE)


def cached(dispatcher: Any) -> Any:
    """Give the result of `numba.njit` a cache on disk."""
    if not numba.config.DISABLE_JIT and Path(inspect.getfile(dispatcher.py_func)).is_file():
        dispatcher._cache = _Cache(dispatcher.py_func)
    return dispatcher


@cache
def source_hash(path: Path) -> str:
    """Of a file, and of every module of Starhop that it imports, directly or not."""
    found, waiting = {path}, [path]
    while waiting:
        imported = _read(waiting.pop())[1] - found
        found |= imported
        waiting += imported
    return _hash(b"".join(sorted(_read(one)[0] for one in found)))


@cache
def _read(path: Path) -> tuple[bytes, set[Path]]:
    """A file's source, and the files of Starhop that it imports at its top level."""
    source, imported = path.read_bytes(), set()
    for package, names in _IMPORT.findall(source):
        module = _ROOT.joinpath(*package.decode().split("."))
        imported.add(module.with_suffix(".py"))
        imported.update(module / f"{name}.py" for name in re.findall(r"\w+", names.decode()))
    return source, set(filter(Path.is_file, imported))


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


class _CacheFiles:
    """One file for each signature, whose name holds all that its code depends on. So there is no index."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function, self._file = function, inspect.getfile(function)
        self._name = f"{Path(self._file).stem}.{function.__name__}.{sys.implementation.cache_tag}-"
        self._source = source_hash(Path(self._file))

    def load(self, key: Any) -> Any:
        for folder in self._folders():
            with suppress(OSError, EOFError, pickle.UnpicklingError):
                return pickle.loads((folder / self._file_name(key)).read_bytes())
        return None

    def save(self, key: Any, data: Any) -> None:
        """To the first folder that takes it. With none, the next process compiles again."""
        for folder in self._folders():
            partial = folder / f"{self._name}{self._source}-{uuid.uuid4().hex}.partial"
            try:
                folder.mkdir(parents=True, exist_ok=True)
                partial.write_bytes(serialize.dumps(data))
                partial.replace(folder / self._file_name(key))
                for path in folder.glob(f"{self._name}*"):
                    if self._source not in path.name:
                        path.unlink(missing_ok=True)
                return
            except OSError:
                with suppress(OSError):
                    partial.unlink()

    def _file_name(self, key: Any) -> str:
        return f"{self._name}{self._source}-{_hash(repr((numba.__version__, key)).encode())}.nbc"

    def _folders(self) -> list[Path]:
        """Numba's, in its order."""
        chosen = numba.config.CACHE_DIR
        locators = [caching.UserProvidedCacheLocator] if chosen else []
        if not os.path.isdir(chosen):  # noqa: PTH112 (Path would make the empty name the current folder)
            locators += [caching.InTreeCacheLocator, caching.UserWideCacheLocator]
        folders = (Path(locator(self._function, self._file).get_cache_path()) for locator in locators)
        return [folder for folder in folders if folder.parts[0] != "~"]  # A user with no home.


class _Locator(caching.InTreeCacheLocator):  # type: ignore[misc]
    def ensure_cache_path(self) -> None:
        """`_CacheFiles` chooses the folder."""


class _Results(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = [_Locator]


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _Results

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _CacheFiles(function)
