"""A user's own model file or class: running it, naming it, and saying where it failed."""

import importlib.util
import inspect
import sys
import traceback
import uuid
from pathlib import Path
from types import ModuleType

from starhop.errors import SettingsError
from starhop.support.cores import brief_spinning

_MODULE_PREFIX = "starhop_own_"
_classes: dict[str, type] = {}
"""Those that were given as objects, by the names that they got."""


def name_of_class(kind: type) -> str:
    """As `file.py:Class`, in a directory that stands for this very class: a notebook may define it anew."""
    for name, known in _classes.items():
        if known is kind:
            return name
    file = Path(getattr(sys.modules.get(kind.__module__), "__file__", None) or "notebook")
    name = f"<{uuid.uuid4().hex}>/{file.stem}.py:{kind.__name__}"
    _classes[name] = kind
    return name


def own_class(name: str) -> object:
    """What `file.py:Class` names, or None. It runs that file."""
    file, _, attribute = name.rpartition(":")
    return _classes.get(name) or getattr(_run(Path(file).expanduser()), attribute, None)


def version_of(name: str) -> bytes:
    """Bytes that change with the code behind this name."""
    return name.encode() if name in _classes else Path(name.rpartition(":")[0]).expanduser().read_bytes()


def source_of(kind: type) -> bytes:
    """Its file's content or, for a notebook's class, its name."""
    try:
        return Path(inspect.getfile(kind)).read_bytes()
    except (OSError, TypeError):
        return name_of_class(kind).encode()


def explained(error: BaseException) -> str | None:
    """An error with the line of the user's file that led to it, if one did."""
    lines = [
        traceback.FrameSummary(frame.f_code.co_filename, line, frame.f_code.co_name)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").startswith(_MODULE_PREFIX)
    ]
    if not lines:
        return None
    place = f"{lines[-1].filename}, line {lines[-1].lineno}, in {lines[-1].name}"
    return f"{place}: {type(error).__name__}: {error}\n    {lines[-1].line}"


def _run(path: Path) -> ModuleType:
    found = importlib.util.spec_from_file_location(f"{_MODULE_PREFIX}{path.stem}", path)
    if not path.is_file() or found is None or found.loader is None:
        raise SettingsError(f"There is no Python file {path}.")
    # Dataclasses and pydantic look a class's module up by name.
    module = sys.modules[found.name] = importlib.util.module_from_spec(found)
    try:
        with brief_spinning():
            found.loader.exec_module(module)
    except SyntaxError as error:
        line = (error.text or "").strip()
        raise SettingsError(f"{error.filename}, line {error.lineno}: {error.msg}\n    {line}") from error
    except Exception as error:
        raise SettingsError(explained(error) or f"Cannot run {path}: {error}") from error
    return module
