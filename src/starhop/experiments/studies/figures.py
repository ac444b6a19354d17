"""From the runs of a study to each row's means, intervals and paired tests."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from starhop.experiments.figures import TESTED, add_corrected_p, difference, estimate, gains_by_seed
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
            mine = gains_by_seed(own, view, row.k, chosen)
            cells = {metric: estimate(mine[metric], sessions) for metric in TESTED}
            rivals = [
                (kind, gains_by_seed(runs[at], view, row.k, chosen))
                for kind, at in _rivals(row, reference)
                if at in runs
            ]
            for (kind, theirs), metric in product(rivals, TESTED):
                if test := difference(mine[metric], theirs[metric], sessions):
                    cells[metric][kind] = test
                    tests.append(test)
        result.append({"examples": len(sessions), **cells})
    add_corrected_p(tests)
    return result


def _rivals(row: Row, reference: Mapping[str, Any]) -> Iterator[tuple[str, RowKey]]:
    if row.config.label != reference["model"]:
        yield "against_model", (reference["model"], row.value)
    if reference["value"] not in (None, row.value):
        yield "against_value", (row.config.label, reference["value"])
