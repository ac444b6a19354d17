"""The manifest: the one file of a model folder that names the others."""

import hashlib
import json
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, StringConstraints

FORMAT = "starhop-model"
FORMAT_VERSION = 4
DATA_FILE = r"(?:arrays|items|catalogue)-[0-9a-f]{32}\.(?:safetensors|json)"

View = Literal["new_items", "papers"]
_DataFile = Annotated[str, StringConstraints(pattern=f"^{DATA_FILE}$")]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Validation(_Strict):
    """Scores on the newest training sessions, before the model learned from them."""

    figures: dict[str, int | float | None]
    baselines: dict[str, dict[str, int | float | None]]
    hours: float | None = None
    """The span of those sessions, where they were cut off by time."""
    live: dict[str, int | float | None] | None = None
    """The score of a model that follows their clicks."""
    live_baselines: dict[str, dict[str, int | float | None]] = {}

    @property
    def needs_live(self) -> bool:
        """Whether the site moves so fast that a frozen model loses a fifth of the live score or more."""
        return self.live is not None and (self.figures["recall@20"] or 0) < 0.8 * (
            self.live["recall@20"] or 0
        )


class Trained(_Strict):
    """The amount of training data."""

    sessions: int
    clicks: int
    items: int
    examples: int
    dropped: dict[str, int]
    """Clicks of training sessions that were left out, by reason."""


class Facts(_Strict):
    """What a model is and how it came about. Nothing here differs between two runs of one command."""

    release: str
    model: str
    recipe: str
    settings: dict[str, Any]
    seed: int
    threads: int
    view: View
    holdout: str | None
    min_count: int
    cutoff: int | None
    """Microseconds since 1970 in UTC, or None for data without times."""
    trained: Trained
    validation: Validation
    reading: dict[str, Any]
    notes: list[str]
    events: dict[str, int] = {}
    """The training clicks of each type, if they had types."""
    updates: int = 0
    keep: int = 0
    """The most clicks in the window."""
    keep_age: int | None = None
    """The age of its oldest session at most, in microseconds."""
    orders: int = 0
    """The number that were given beside the clicks."""
    orders_reading: dict[str, Any] = {}
    catalogue_reading: dict[str, Any] = {}
    """The options that the catalogue was read with."""
    catalogue_dropped: bool = False
    """Whether the user chose to train without the catalogue of the model before."""


class Files(_Strict):
    """Each name holds the start of the file's SHA-256."""

    items: _DataFile
    arrays: _DataFile
    catalogue: _DataFile | None = None

    @property
    def names(self) -> list[str]:
        return [name for name in (self.items, self.arrays, self.catalogue) if name]


class Manifest(Facts):
    """One model. In `manifest.json`, the key `previous` holds the manifest of the one to go back to."""

    format: str
    format_version: int
    files: Files
    model_id: str | None = None
    catalogue_time: int = 0
    """When the catalogue last arrived whole. It is no part of the version."""
    version: str
    """A hash of the rest. It names this model with this catalogue, and shows a changed manifest."""

    @classmethod
    def of(cls, facts: Facts, files: Files, identity: str | None, catalogue_time: int) -> "Manifest":
        """`identity` is that of a model that was saved before."""
        content = {"format": FORMAT, "format_version": FORMAT_VERSION, **facts.model_dump(mode="json")}
        learned = {key: value for key, value in content.items() if not key.startswith("catalogue")}
        content["model_id"] = identity or version_of({**learned, "files": [files.items, files.arrays]})
        content["files"] = files.model_dump()
        if catalogue_time:
            content["catalogue_time"] = catalogue_time
        return cls(**content, version=version_of(content))

    @property
    def identity(self) -> str:
        """Names what was learned, whatever catalogue goes with it. Formats 1 and 2 have no `model_id`."""
        return self.model_id or self.version

    @property
    def facts(self) -> Facts:
        return Facts(**{name: getattr(self, name) for name in Facts.model_fields})

    def as_stored(self) -> dict[str, Any]:
        """Without the defaults that an older format lacks, so that its version still fits."""
        return self.model_dump(mode="json", exclude_unset=True)


def version_of(content: dict[str, Any]) -> str:
    rest = {
        key: value for key, value in content.items() if key not in ("version", "previous", "catalogue_time")
    }
    return hashlib.sha256(json.dumps(rest, sort_keys=True).encode()).hexdigest()[:16]


def content_hash(content: Any) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
