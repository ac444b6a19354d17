"""From the trials of a study to each row's means, intervals and paired tests."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from starhop.arrays import Floats, Ints, Mask
from starhop.evaluation.metrics import gains
from starhop.evaluation.significance import holm, interval, paired_test
from starhop.experiments.studies.declared import LENGTH, Design, K
from starhop.experiments.studies.plan import LONGEST, Row
from starhop.experiments.summary import TESTED
from starhop.experiments.trials import Trial
from starhop.sessions import Examples

Place = tuple[str, Any]
"""A row's label and value."""


def references(design: Design, rows: Sequence[Row]) -> dict[str, Any]:
    """The model and the value that others are tested against. Other Ks and lengths are other questions."""
    values = [row.value for row in rows]
    value = design.reference if design.reference in values else values[0]
    return {"model": rows[0].entry.label, "value": None if design.axis in (K, LENGTH) else value}


def view_figures(
    finished: Sequence[tuple[Row, list[Trial]]], view: str, examples: Examples, reference: Mapping[str, Any]
) -> list[dict[str, Any]]:
    """For each row its number of examples, and a cell for each metric unless there are none."""
    trials = {(row.entry.label, row.value): own for row, own in finished}
    result, tests = [], []
    for row, own in finished:
        chosen = np.full(len(examples), True)
        if row.length is not None:
            chosen = np.minimum(examples.lengths, LONGEST) == row.length
        sessions, cells = examples.sessions[chosen], {}
        if len(sessions):
            mine = _gains(own, view, chosen, row.k)
            cells = {metric: _cell(mine[metric], sessions) for metric in TESTED}
            rivals = [
                (kind, _gains(trials[at], view, chosen, row.k))
                for kind, at in _rivals(row, reference)
                if at in trials
            ]
            for (kind, theirs), metric in product(rivals, TESTED):
                if test := _test(mine[metric], theirs[metric], sessions):
                    cells[metric][kind] = test
                    tests.append(test)
        result.append({"examples": len(sessions), **cells})
    for test, corrected in zip(tests, holm([test["p_uncorrected"] for test in tests]), strict=True):
        test["p"] = corrected
    return result


def _rivals(row: Row, reference: Mapping[str, Any]) -> Iterator[tuple[str, Place]]:
    if row.entry.label != reference["model"]:
        yield "against_model", (reference["model"], row.value)
    if reference["value"] not in (None, row.value):
        yield "against_value", (row.entry.label, reference["value"])


def _gains(trials: Sequence[Trial], view: str, chosen: Mask, k: int) -> dict[str, Floats]:
    """For each metric, one row a seed."""
    return gains(np.stack([trial.ranks[view][chosen] for trial in trials]), k)


def _cell(each: Floats, sessions: Ints) -> dict[str, Any]:
    by_seed = each.mean(1)
    return {
        "mean": float(by_seed.mean()),
        "by_seed": by_seed.tolist(),
        "spread": float(by_seed.std(ddof=1)) if len(by_seed) > 1 else None,
        "interval": interval(each, sessions),
    }


def _test(mine: Floats, theirs: Floats, sessions: Ints) -> dict[str, Any] | None:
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
