"""From the runs of a comparison to each model's means, intervals and tests."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from starhop.arrays import Ints
from starhop.evaluation.metrics import METRICS
from starhop.experiments.figures import (
    TESTED,
    add_corrected_p,
    describe,
    difference,
    estimate,
    gains_by_seed,
    over_seeds,
)
from starhop.experiments.runs import RunResult
from starhop.experiments.split import VIEWS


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


def _view(
    by_label: dict[str, list[RunResult]], view: str, sessions: Ints, ks: Sequence[int]
) -> dict[str, Any]:
    cells: dict[str, dict[str, Any]] = {label: {} for label in by_label}
    if not len(sessions):
        return cells
    # Two models that are each other's best rival share one test.
    tests: dict[tuple[str, frozenset[str]], dict[str, Any]] = {}
    for k in ks:
        gains = {label: gains_by_seed(runs, view, k) for label, runs in by_label.items()}
        for metric, (label, runs) in product(METRICS, by_label.items()):
            name = f"{metric}@{k}"
            if metric == "coverage":
                scores = (run.record if view == "papers" else run.record[view] for run in runs)
                cells[label][name] = over_seeds(np.array([own[name] for own in scores]))
                continue
            cells[label][name] = estimate(gains[label][metric], sessions)
            others = {other: own[metric] for other, own in gains.items() if other != label}
            if metric in TESTED and others:
                rival = max(others, key=lambda other: others[other].mean(0).mean())
                if test := difference(gains[label][metric], others[rival], sessions):
                    cells[label][name]["against"] = rival
                    tests[name, frozenset((label, rival))] = test

    add_corrected_p(list(tests.values()))
    for label, own in cells.items():
        for name, cell in own.items():
            if "against" in cell:
                test = tests[name, frozenset((label, cell["against"]))]
                cell |= {key: test[key] for key in ("p_uncorrected", "p")}
    return cells
