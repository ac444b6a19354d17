"""Checks settings that came from a person or a file against a model's dataclass."""

import dataclasses
import difflib
import math
from collections.abc import Collection, Iterable, Mapping
from typing import Any, TypeVar

import pydantic

from starhop.errors import SettingsError

Settings = TypeVar("Settings")


def checked(kind: type[Settings], values: Mapping[str, Any], model: str) -> Settings:
    """Text such as `0.1` or `false` is converted to the field's type."""
    names = [field.name for field in dataclasses.fields(kind)]  # type: ignore[arg-type]
    require_known(values, names, model)
    try:
        settings = pydantic.TypeAdapter(kind).validate_python(dict(values))
    except pydantic.ValidationError as error:
        problems = (
            f"Bad setting {problem['loc'][0]}={problem['input']!r} for {model}: {problem['msg']}."
            if problem["loc"]
            else f"Bad settings for {model}: {problem['msg']}."
            for problem in error.errors()
        )
        raise SettingsError("\n".join(problems)) from error
    for name in names:
        value = getattr(settings, name)
        if isinstance(value, float) and not math.isfinite(value):
            raise SettingsError(f"Bad setting {name}={value} for {model}: it must be a finite number.")
    return settings


def require_known(given: Iterable[str], known: Collection[str], model: str) -> None:
    for name in given:
        if name not in known:
            raise SettingsError(f"{model} has no setting {name!r}. {suggestions(name, known)}")


def suggestions(wrong: str, known: Collection[str]) -> str:
    """A sentence or two that lead from a wrong name to a right one."""
    close = difflib.get_close_matches(wrong, known, n=1)
    listed = f"Choose from: {', '.join(known)}." if known else "There are none."
    return f"Did you mean {close[0]}? {listed}" if close else listed


def parse_settings(pairs: Iterable[str]) -> dict[str, str]:
    settings = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise SettingsError(f"A setting is written KEY=VALUE, such as epochs=5, not {pair!r}.")
        settings[key.strip()] = value.strip()
    return settings
