"""What a model folder holds, in memory."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from starhop.arrays import Array
from starhop.sessions import wall_clock
from starhop.store.manifest import Facts

MANIFEST = "manifest.json"
PREVIOUS = "previous.json"
"""Where format 2 keeps the manifest of the model to go back to."""
CATALOGUE = "shelf"
"""The start of the catalogue's keys among the arrays."""


@dataclass(frozen=True)
class Contents:
    facts: Facts
    ids: list[str]
    arrays: Mapping[str, Array]
    version: str | None = None
    """The manifest's version, for contents that were read from a folder."""
    identity: str | None = None
    """The manifest's identity, for a model that has learned nothing since it was read."""
    catalogue_time: int = 0
    made: int = field(default_factory=wall_clock)
    """When the model was trained or updated. For a folder, when its arrays were written."""
