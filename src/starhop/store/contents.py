"""What a model folder holds, in memory."""

from collections.abc import Mapping
from dataclasses import dataclass

from starhop.arrays import Array
from starhop.store.manifest import Facts

MANIFEST = "manifest.json"
PREVIOUS = "previous.json"
"""The manifest of the model that an update replaced."""


@dataclass(frozen=True)
class Contents:
    facts: Facts
    ids: list[str]
    arrays: Mapping[str, Array]
    version: str | None = None
    """The manifest's version, for contents that were read from a folder."""
    is_update: bool = False
    """Whether the model that these replace is kept, to go back to."""
