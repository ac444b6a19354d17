"""The manifest: the one file of a model folder that names the others."""

import hashlib
import json
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, StringConstraints

FORMAT = "starhop-model"
FORMAT_VERSION = 2
DATA_FILE = r"(?:arrays|items)-[0-9a-f]{32}\.(?:safetensors|json)"

View = Literal["new_items", "papers"]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Validation(_Strict):
    """Scores on the newest training sessions, before the model learned from them."""

    figures: dict[str, int | float | None]
    baselines: dict[str, dict[str, int | float | None]]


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
    catalogue_reading: dict[str, Any] = {}
    """The options that the catalogue was read with."""


class Files(_Strict):
    """Each name holds the start of the file's SHA-256."""

    items: Annotated[str, StringConstraints(pattern=f"^{DATA_FILE}$")]
    arrays: Annotated[str, StringConstraints(pattern=f"^{DATA_FILE}$")]


class Manifest(Facts):
    format: str
    format_version: int
    files: Files
    version: str
    """A hash of the rest. It names this model, and shows when the manifest has been changed."""

    @classmethod
    def of(cls, facts: Facts, files: Files) -> "Manifest":
        content = {"format": FORMAT, "format_version": FORMAT_VERSION, **facts.model_dump(mode="json")}
        content["files"] = files.model_dump()
        return cls(**content, version=version_of(content))

    @property
    def facts(self) -> Facts:
        return Facts(**{name: getattr(self, name) for name in Facts.model_fields})


def version_of(content: dict[str, Any]) -> str:
    rest = {key: value for key, value in content.items() if key != "version"}
    return hashlib.sha256(json.dumps(rest, sort_keys=True).encode()).hexdigest()[:16]


def content_hash(content: Any) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
