"""From the runs of a comparison to each model's means, intervals and tests."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from starhop.arrays import Ints
from starhop.evaluation.rest import REST_METRICS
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
    runs: Sequence[RunResult], sessions: dict[str, Ints], ks: Sequence[int], named: str | None = None
) -> list[dict[str, Any]]:
    """One entry for each model with a finished run. `sessions` has each view's examples' sessions.

    Each is tested against the best other model, and against the `named` one.
    """
    by_label: dict[str, list[RunResult]] = {}
    for run in runs:
        if run.ranks:
            by_label.setdefault(run.record["label"], []).append(run)
    views = {view: _view(by_label, view, sessions[view], ks, named) for view in VIEWS}
    return [
        {**describe(own), **{view: views[view][label] for view in VIEWS}} for label, own in by_label.items()
    ]


def _view(
    by_label: dict[str, list[RunResult]], view: str, sessions: Ints, ks: Sequence[int], named: str | None
) -> dict[str, Any]:
    cells: dict[str, dict[str, Any]] = {label: {} for label in by_label}
    if not len(sessions):
        return cells
    # Two models that are each other's best rival share one test.
    tests: dict[tuple[str, frozenset[str]], list[dict[str, Any]]] = {}
    against_named = []
    for k in ks:
        gains = {label: gains_by_seed(runs, view, k) for label, runs in by_label.items()}
        for label, runs in by_label.items():
            scores = (run.record if view == "papers" else run.record[view] for run in runs)
            for metric, own in gains[label].items():
                cell = cells[label][f"{metric}@{k}"] = estimate(own, sessions)
                others = {other: theirs[metric] for other, theirs in gains.items() if other != label}
                if metric not in (*TESTED, *REST_METRICS) or not others:
                    continue
                rival = max(others, key=lambda other: others[other].mean(0).mean())
                if test := difference(own, others[rival], sessions):
                    cell |= {"against": rival, "against_best": test}
                    tests.setdefault((f"{metric}@{k}", frozenset((label, rival))), []).append(cell)
                if named in others and (test := difference(own, others[str(named)], sessions)):
                    cell["against_named"] = test
                    against_named.append(test)
            cells[label][f"coverage@{k}"] = over_seeds(np.array([own[f"coverage@{k}"] for own in scores]))
    add_corrected_p(against_named)
    add_corrected_p([pair[0]["against_best"] for pair in tests.values()])
    for pair in tests.values():
        shared = {key: pair[0]["against_best"][key] for key in ("p_uncorrected", "p")}
        for cell in pair:
            cell["against_best"] |= shared
            cell |= shared
    return cells
