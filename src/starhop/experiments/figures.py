"""Means over seeds, intervals and paired tests, for comparisons and studies alike."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from starhop.arrays import Floats, Ints, Mask
from starhop.evaluation.metrics import gains
from starhop.evaluation.rest import REST_METRICS
from starhop.evaluation.significance import holm, interval, paired_test
from starhop.experiments.runs import TIMES, RunResult

LEVEL = 0.05
TESTED = ("recall", "mrr", "ndcg")
"""Precision is recall over K, so its test is recall's. Coverage is no mean over sessions."""


def describe(runs: Sequence[RunResult]) -> dict[str, Any]:
    """The model that these finished runs share, their seeds and their mean times."""
    shared = (
        "label",
        "model",
        "caveats",
        "settings",
        "given",
        "notes",
        "training_sessions",
        "parameters",
        "complexity",
    )
    return {
        **{key: runs[0].record[key] for key in shared},
        "seeds": [run.record["seed"] for run in runs],
        **{key: float(np.mean([run.record[key] for run in runs])) for key in TIMES},
    }


def gains_by_seed(
    runs: Sequence[RunResult], view: str, k: int, chosen: Mask | slice = slice(None)
) -> dict[str, Floats]:
    """For each metric, one row a seed and one column a chosen example."""
    rest = [run.rest[view].take(chosen).gains(k) for run in runs if run.rest]
    later = {name: np.stack([own[name] for own in rest]) for name in (REST_METRICS if rest else ())}
    return gains(np.stack([run.ranks[view][chosen] for run in runs]), k) | later


def over_seeds(by_seed: Floats) -> dict[str, Any]:
    """The mean and the standard deviation of one figure a seed."""
    return {
        "mean": float(by_seed.mean()),
        "by_seed": by_seed.tolist(),
        "spread": float(by_seed.std(ddof=1)) if len(by_seed) > 1 else None,
    }


def estimate(each: Floats, sessions: Ints) -> dict[str, Any]:
    """A metric's mean, spread and interval, from its gains."""
    return {**over_seeds(each.mean(1)), "interval": interval(each, sessions)}


def difference(mine: Floats, theirs: Floats, sessions: Ints) -> dict[str, Any] | None:
    """Of two models' gains, with its interval and its paired test. None for a single session."""
    differences = mine - (theirs if len(theirs) == len(mine) else theirs.mean(0))
    value = paired_test(differences.mean(0), sessions)
    # `interval` is for percentages, so the differences are mapped to that range and back.
    reach = interval(differences / 2 + 50, sessions)
    if value is None or reach is None:
        return None
    return {
        "difference": float(differences.mean()),
        "interval": [2 * end - 100 for end in reach],
        "p_uncorrected": value,
    }


def add_corrected_p(tests: Sequence[dict[str, Any]]) -> None:
    """Give each result of `difference` its `p`, by Holm's correction over them all."""
    for test, corrected in zip(tests, holm([test["p_uncorrected"] for test in tests]), strict=True):
        test["p"] = corrected


def is_real(test: Mapping[str, Any]) -> bool:
    """The one rule for noise: the corrected test passes, and the interval, with its seeds, lacks 0."""
    low, high = test["interval"]
    return bool(test["p"] < LEVEL and not low <= 0 <= high)
