"""From the runs of a study to each row's means, intervals and paired tests."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from starhop.arrays import Floats, Ints, Mask
from starhop.evaluation.metrics import gains
from starhop.evaluation.significance import holm, interval, paired_test
from starhop.experiments.comparisons.figures import TESTED
from starhop.experiments.runs import RunResult
from starhop.experiments.studies.declared import LENGTH, Design, K
from starhop.experiments.studies.plan import LONGEST, Row
from starhop.sessions import Examples

RowKey = tuple[str, Any]
"""A row's label and value."""


def references(design: Design, rows: Sequence[Row]) -> dict[str, Any]:
    """The model and the value that others are tested against. Other Ks and lengths are other questions."""
    values = [row.value for row in rows]
    value = design.reference if design.reference in values else values[0]
    return {"model": rows[0].config.label, "value": None if design.axis in (K, LENGTH) else value}


def view_figures(
    finished: Sequence[tuple[Row, list[RunResult]]],
    view: str,
    examples: Examples,
    reference: Mapping[str, Any],
) -> list[dict[str, Any]]:
    """For each row its number of examples, and a cell for each metric unless there are none."""
    runs = {(row.config.label, row.value): own for row, own in finished}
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
                (kind, _gains(runs[at], view, chosen, row.k))
                for kind, at in _rivals(row, reference)
                if at in runs
            ]
            for (kind, theirs), metric in product(rivals, TESTED):
                if test := _test(mine[metric], theirs[metric], sessions):
                    cells[metric][kind] = test
                    tests.append(test)
        result.append({"examples": len(sessions), **cells})
    for test, corrected in zip(tests, holm([test["p_uncorrected"] for test in tests]), strict=True):
        test["p"] = corrected
    return result


def _rivals(row: Row, reference: Mapping[str, Any]) -> Iterator[tuple[str, RowKey]]:
    if row.config.label != reference["model"]:
        yield "against_model", (reference["model"], row.value)
    if reference["value"] not in (None, row.value):
        yield "against_value", (row.config.label, reference["value"])


def _gains(runs: Sequence[RunResult], view: str, chosen: Mask, k: int) -> dict[str, Floats]:
    """For each metric, one row a seed."""
    return gains(np.stack([run.ranks[view][chosen] for run in runs]), k)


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
