"""Predict an anonymous visitor's next click from the current session."""

import importlib
import os
from typing import TYPE_CHECKING, Any

from starhop.errors import StarhopError

# PyTorch's and LightGBM's threads spin for milliseconds while they wait for each other. Beside any other busy
# program, that makes training tens of times slower. OpenMP reads this when the first of them is imported.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")

if TYPE_CHECKING:
    from starhop.answers import Recommendation
    from starhop.api import evaluate, load, read_items, read_log, rollback, train, update
    from starhop.experiments.compare import compare
    from starhop.experiments.studies.study import study
    from starhop.experiments.tuning.tune import tune
    from starhop.model import Model
    from starhop.scoring import Evaluation

__all__ = [
    "Evaluation",
    "Model",
    "Recommendation",
    "StarhopError",
    "compare",
    "evaluate",
    "load",
    "read_items",
    "read_log",
    "rollback",
    "study",
    "train",
    "tune",
    "update",
]

_HOMES = {
    "compare": "experiments.compare",
    "study": "experiments.studies.study",
    "tune": "experiments.tuning.tune",
    "Evaluation": "scoring",
    "Model": "model",
    "Recommendation": "answers",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `starhop --help` needs no numeric library."""
    if name not in __all__:
        raise AttributeError(f"module 'starhop' has no attribute {name!r}")
    return getattr(importlib.import_module(f"starhop.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
