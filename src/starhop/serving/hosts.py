"""Which names a request may give in its Host header.

In DNS rebinding, a web page points its own domain at this machine, and then reads the answers as its own.
That takes a public name. An address, a name without a dot and a name under `localhost` are never one.
"""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import lru_cache

from starhop.errors import SettingsError

_PORT = re.compile(r":\d*$")
_NOT_PUBLIC = re.compile(r"[^.]*|[\d.]+|\[.*\]|(.*\.)?localhost\.?")
_PATTERN = re.compile(r"[\w.*-]+")


def host_patterns(names: Sequence[str]) -> tuple[str, ...]:
    """From the values of `--allow-host`. A port is ignored."""
    patterns = tuple(_without_port(name).removesuffix(".") for name in names)
    for name, pattern in zip(names, patterns, strict=True):
        if not (_PATTERN.fullmatch(pattern) or pattern.startswith("[")):
            raise SettingsError(f"--allow-host takes a name such as shop.example, not {name!r}.")
    return patterns


@lru_cache(maxsize=32)
def is_allowed(host: str, patterns: tuple[str, ...]) -> bool:
    name = _without_port(host)
    if _NOT_PUBLIC.fullmatch(name):
        return True
    return any(fnmatchcase(name.removesuffix("."), pattern) for pattern in patterns)


def _without_port(host: str) -> str:
    return _PORT.sub("", host.lower())
