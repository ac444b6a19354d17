"""Checks settings that came from a person or a file against a model's dataclass."""

import dataclasses
import difflib
import math
from collections.abc import Collection, Mapping
from typing import Any, TypeVar

import pydantic

from starhop.errors import SettingsError

Settings = TypeVar("Settings")


def checked(kind: type[Settings], values: Mapping[str, Any], model: str) -> Settings:
    """Text such as `0.1` or `false` is converted to the field's type."""
    names = [field.name for field in dataclasses.fields(kind)]  # type: ignore[arg-type]
    for name in values:
        if name not in names:
            raise SettingsError(f"{model} has no setting {name!r}. {choices(name, names)}")
    try:
        settings = pydantic.TypeAdapter(kind).validate_python(dict(values))
    except pydantic.ValidationError as error:
        problems = (
            f"Bad setting {'.'.join(map(str, problem['loc']))}={problem['input']!r} for {model}: {problem['msg']}."
            for problem in error.errors()
        )
        raise SettingsError("\n".join(problems)) from error
    for name in names:
        value = getattr(settings, name)
        if isinstance(value, float) and not math.isfinite(value):
            raise SettingsError(f"Bad setting {name}={value} for {model}: it must be a finite number.")
    return settings


def choices(wrong: str, known: Collection[str]) -> str:
    """A sentence or two that lead from a wrong name to a right one."""
    close = difflib.get_close_matches(wrong, known, n=1)
    listed = f"Choose from: {', '.join(known)}." if known else "There are none."
    return f"Did you mean {close[0]}? {listed}" if close else listed
