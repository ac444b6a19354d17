"""From the runs of a comparison to each model's means, intervals and tests."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from starhop.arrays import Floats, Ints
from starhop.evaluation.metrics import METRICS, gains
from starhop.evaluation.significance import holm, interval, paired_test
from starhop.experiments.runs import TIMES, RunResult
from starhop.experiments.split import VIEWS

TESTED = ("recall", "mrr", "ndcg")
"""Precision is recall over K, so its test is recall's. Coverage is no mean over sessions."""


def summarise(
    runs: Sequence[RunResult], sessions: dict[str, Ints], ks: Sequence[int]
) -> list[dict[str, Any]]:
    """One entry for each model with a finished run. `sessions` has each view's examples' sessions."""
    by_label: dict[str, list[RunResult]] = {}
    for run in runs:
        if run.ranks:
            by_label.setdefault(run.record["label"], []).append(run)
    views = {view: _view(by_label, view, sessions[view], ks) for view in VIEWS}
    return [
        {**describe(own), **{view: views[view][label] for view in VIEWS}} for label, own in by_label.items()
    ]


def describe(runs: Sequence[RunResult]) -> dict[str, Any]:
    """The model that these finished runs share, their seeds and their mean times."""
    shared = ("label", "model", "caveats", "settings", "given", "notes", "training_sessions")
    return {
        **{key: runs[0].record[key] for key in shared},
        "seeds": [run.record["seed"] for run in runs],
        **{key: float(np.mean([run.record[key] for run in runs])) for key in TIMES},
    }


def _view(
    by_label: dict[str, list[RunResult]], view: str, sessions: Ints, ks: Sequence[int]
) -> dict[str, Any]:
    cells: dict[str, dict[str, Any]] = {label: {} for label in by_label}
    if not len(sessions):
        return cells
    tests: dict[tuple[str, frozenset[str]], float] = {}
    for k, metric in product(ks, METRICS):
        name, averaged = f"{metric}@{k}", {}
        for label, runs in by_label.items():
            values = [(run.record if view == "papers" else run.record[view])[name] for run in runs]
            spread = float(np.std(values, ddof=1)) if len(values) > 1 else None
            cells[label][name] = {"mean": float(np.mean(values)), "spread": spread}
            if metric != "coverage":
                each: Floats = np.stack([gains(run.ranks[view], k)[metric] for run in runs])
                cells[label][name]["interval"], averaged[label] = interval(each, sessions), each.mean(0)
        if metric in TESTED and len(by_label) > 1:
            for label in by_label:
                rival = max(
                    (other for other in by_label if other != label), key=lambda other: averaged[other].mean()
                )
                if (value := paired_test(averaged[label] - averaged[rival], sessions)) is not None:
                    cells[label][name]["against"], tests[name, frozenset((label, rival))] = rival, value

    corrected = dict(zip(tests, holm(list(tests.values())), strict=True))
    for label, own in cells.items():
        for name, cell in own.items():
            if "against" in cell:
                test = name, frozenset((label, cell["against"]))
                cell |= {"p_uncorrected": tests[test], "p": corrected[test]}
    return cells
