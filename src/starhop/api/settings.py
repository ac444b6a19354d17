"""Settings as people give them: KEY=VALUE, or a file."""

import dataclasses
import json
import os
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from starhop.errors import SettingsError

_LARGEST_FILE = 1_000_000
_EXAMPLE = '{"model": "sgnn-hn", "recipe": "fast", "settings": {"dim": 64}}'


@dataclasses.dataclass(frozen=True)
class SettingsFile:
    """What `starhop tune` writes. A file from a person may leave any part out."""

    model: str | None = None
    recipe: str | None = None
    settings: dict[str, Any] = dataclasses.field(default_factory=dict)


def parse_settings(pairs: Iterable[str]) -> dict[str, str]:
    settings = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise SettingsError(f"A setting is written KEY=VALUE, such as epochs=5, not {pair!r}.")
        settings[key.strip()] = value.strip()
    return settings


def read_settings(path: str | os.PathLike[str], trusted: Collection[str | None] = ()) -> SettingsFile:
    """Checks the file's form. `registry.specify` checks the names and values in it.

    A file is data, so it may name code of the user's own, as `file.py:Class`, only if that is in `trusted`.
    """
    name = f"The settings file {path}"
    content = _read_json(Path(path), name)
    if not isinstance(content, dict):
        raise SettingsError(f"{name} must hold one object, such as {_EXAMPLE}.")
    kinds = {"model": str, "recipe": str, "settings": dict}
    for key, value in content.items():
        if key not in kinds:
            raise SettingsError(f"{name} has an unknown key {key!r}. Write it as {_EXAMPLE}.")
        if not isinstance(value, kinds[key]):
            raise SettingsError(f"{name} has the wrong kind of value for {key}. Write it as {_EXAMPLE}.")
    file = SettingsFile(**content)
    for option, code in ("--model ", file.model), ("--set network=", file.settings.get("network")):
        if isinstance(code, str) and ".py:" in code and code not in trusted:
            raise SettingsError(
                f"{name} names the code {code}, which runs only if you name it too. "
                f"If you trust that file, add {option}{code}."
            )
    return file


def _read_json(path: Path, name: str) -> Any:
    def unambiguous(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        for key, count in Counter(key for key, _ in pairs).items():
            if count > 1:
                raise SettingsError(f"{name} gives {key!r} twice. Keep one.")
        return dict(pairs)

    try:
        with path.expanduser().open("rb") as file:
            content = file.read(_LARGEST_FILE + 1)
        if len(content) > _LARGEST_FILE:
            raise SettingsError(f"{name} is over 1 MB. Give a small JSON file, such as {_EXAMPLE}.")
        return json.loads(content, object_pairs_hook=unambiguous)
    except OSError as error:
        raise SettingsError(f"{name} cannot be read: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise SettingsError(f"{name} is not JSON: {error}. Write it as {_EXAMPLE}.") from error
