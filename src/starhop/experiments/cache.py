"""The folder in which finished runs and searches are kept, and the names that they are kept under."""

import hashlib
import json
import os
import tempfile
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any

import platformdirs

from starhop.errors import SettingsError
from starhop.experiments.model_configs import ModelConfig
from starhop.experiments.split import Split
from starhop.models.base import Run
from starhop.support.own_code import version_of

_ABOVE_A_RUN = {"cli", "serving", "testing", "experiments"}
_PART_OF_A_RUN = {"measuring.py", "star_weights.py", "stopwatch.py"}


def cache_folder(given: str | os.PathLike[str] | None) -> Path:
    home = os.environ.get("STARHOP_CACHE") or platformdirs.user_cache_path("starhop")
    folder = Path(given or Path(home, "runs")).expanduser()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise SettingsError(
            f"Cannot keep finished runs in {folder}: {error.strerror}. Choose --cache."
        ) from error
    return folder


def cache_key(config: ModelConfig, split: Split, run: Run, *more: Any) -> str:
    """A hash of all that a result depends on. Settings count as resolved, however they were asked for.

    STARHOP_CACHE_TAG stands in for the source, so that runs outlive edits that do not change a result.
    """
    facts = [split.fingerprint, split.options, run.threads, run.device, config.spec.name, config.spec.values]
    if split.catalogue_facts:
        facts.append(split.catalogue_facts)
    code = os.environ.get("STARHOP_CACHE_TAG") or _code()
    digest = hashlib.sha256(json.dumps([code, *facts, *more], sort_keys=True, default=str).encode())
    for name in config.own_code:
        digest.update(version_of(name))
    return digest.hexdigest()[:32]


@cache
def _code() -> str:
    """A hash of the source that trains and scores."""
    root, digest = Path(str(resources.files("starhop"))), hashlib.sha256()
    for path in sorted(root.rglob("*.py")):
        if path.relative_to(root).parts[0] not in _ABOVE_A_RUN or path.name in _PART_OF_A_RUN:
            digest.update(path.read_bytes())
    return digest.hexdigest()
