"""Predict an anonymous visitor's next click from the current session."""

import importlib
from typing import TYPE_CHECKING, Any

from starhop.errors import StarhopError

if TYPE_CHECKING:
    from starhop.api.evaluate import Evaluation, evaluate
    from starhop.api.forget import forget
    from starhop.api.lists.placements import read_placements
    from starhop.api.live import LiveModel, live
    from starhop.api.load import load, rollback
    from starhop.api.model import Model
    from starhop.api.read import read_items, read_log
    from starhop.api.read_split import read_split, time_slices
    from starhop.api.results import Recommendation
    from starhop.api.status import status
    from starhop.api.train import train
    from starhop.api.update import update
    from starhop.experiments.comparisons.across import compare_across
    from starhop.experiments.comparisons.compare import compare
    from starhop.experiments.impact.measure import impact
    from starhop.experiments.studies.study import study
    from starhop.experiments.tuning.tune import tune

__all__ = [
    "Evaluation",
    "LiveModel",
    "Model",
    "Recommendation",
    "StarhopError",
    "compare",
    "compare_across",
    "evaluate",
    "forget",
    "impact",
    "live",
    "load",
    "read_items",
    "read_log",
    "read_placements",
    "read_split",
    "rollback",
    "status",
    "study",
    "time_slices",
    "train",
    "tune",
    "update",
]

_HOMES = {
    "compare": "experiments.comparisons.compare",
    "compare_across": "experiments.comparisons.across",
    "read_split": "api.read_split",
    "time_slices": "api.read_split",
    "study": "experiments.studies.study",
    "tune": "experiments.tuning.tune",
    "Evaluation": "api.evaluate",
    "Model": "api.model",
    "Recommendation": "api.results",
    "read_log": "api.read",
    "read_items": "api.read",
    "train": "api.train",
    "load": "api.load",
    "rollback": "api.load",
    "update": "api.update",
    "evaluate": "api.evaluate",
    "live": "api.live",
    "LiveModel": "api.live",
    "forget": "api.forget",
    "status": "api.status",
    "read_placements": "api.lists.placements",
    "impact": "experiments.impact.measure",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `starhop --help` needs no numeric library."""
    if name not in _HOMES:
        raise AttributeError(f"module 'starhop' has no attribute {name!r}")
    return getattr(importlib.import_module(f"starhop.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
