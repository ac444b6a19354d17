"""Predict an anonymous visitor's next click from the current session."""

import importlib
from typing import TYPE_CHECKING, Any

from starhop.errors import StarhopError

if TYPE_CHECKING:
    from starhop.api import evaluate, load, read_log, train
    from starhop.model import Model, Recommendation
    from starhop.scoring import Evaluation

__all__ = ["Evaluation", "Model", "Recommendation", "StarhopError", "evaluate", "load", "read_log", "train"]

_HOMES = {"Evaluation": "scoring", "Model": "model", "Recommendation": "model"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `starhop --help` needs no numeric library."""
    if name not in __all__:
        raise AttributeError(f"module 'starhop' has no attribute {name!r}")
    return getattr(importlib.import_module(f"starhop.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
