"""A study as tables of text."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from starhop.api.evaluate import percent
from starhop.experiments.figures import TESTED
from starhop.experiments.studies.declared import LENGTH, NEWEST, K
from starhop.experiments.studies.plan import LONGEST
from starhop.experiments.tables import (
    TIME_COLUMNS,
    Table,
    footnotes,
    has_seeds,
    interval_of,
    mean_of,
    metric_at,
    name_of,
    p_of,
    time_of,
    title_of,
)

Json = dict[str, Any]


def study_tables(result: Json) -> Iterator[Table]:
    """What is particular to the study, then the scores in the view trained for, then their tests."""
    if result["shows"] in _PARTICULAR and result["rows"]:
        yield particular_table(result)
    yield score_table(result)
    yield from filter(None, (difference_table(result, kind) for kind in rivals_of(result)))


def particular_table(result: Json) -> Table:
    return _PARTICULAR[result["shows"]](result)


def score_table(result: Json) -> Table:
    view = result["view"]

    def texts(scores: Json) -> list[str]:
        figures = (text(scores[metric]) for metric in TESTED for text in (mean_of, interval_of))
        return [f"{scores['examples']:,}", *figures]

    header = ["examples", *(text for metric in TESTED for text in (metric_name(result, metric), "95%"))]
    cells = [(row, texts(row[view])) for row in result["rows"] if row[view]["examples"]]
    return _table(result, title_of(result, view), header, cells)


def rivals_of(result: Json) -> dict[str, str]:
    """What each kind of test is against."""
    reference = result["reference"]
    return {
        "against_model": reference["model"],
        "against_value": f"the same model at {result['axis']} {value_text(result, reference['value'])}",
    }


def difference_table(result: Json, kind: str) -> Table | None:
    view = result["view"]
    header = [text for metric in TESTED[:2] for text in (metric_name(result, metric), "95%", "p")]
    cells = [
        (row, [text for metric in TESTED[:2] for text in _test(row[view][metric][kind])])
        for row in result["rows"]
        if kind in row[view].get("recall", ())
    ]
    title = f"Differences from {rivals_of(result)[kind]}, with corrected p-values"
    return _table(result, title, header, cells) if cells else None


def study_notes(result: Json) -> Iterator[str]:
    axis = result["axis"]
    models: dict[str, Json] = {}
    for row in result["rows"]:
        given = {key: value for key, value in row["given"].items() if key != axis}
        model = models.setdefault(row["label"], {"label": row["label"], "given": given, "notes": {}})
        at = "" if axis in (None, K, LENGTH) else f" ({axis} {value_text(result, row['value'])})"
        model["notes"] |= dict.fromkeys(note + at for note in row["notes"])
    yield from footnotes(result, models.values())
    if any(difference_table(result, kind) for kind in rivals_of(result)):
        seeds = (
            "The intervals also allow for other seeds."
            if has_seeds(result)
            else "To allow for other seeds, add --seeds 3."
        )
        yield f"A p-value says whether these trained models differ. {seeds}"
    if result["shows"] == "times":
        yield "n: clicks. m: distinct items. d: width. L: layers. M: remembered sessions. |V|: all items."
    if any("error" in run for run in result["runs"]):
        yield "A row without a finished run is left out."


def metric_name(result: Json, metric: str) -> str:
    return metric_at(metric, "K" if result["axis"] == K else result["k"][0])


def value_text(result: Json, value: Any) -> str:
    if result["axis"] == LENGTH and value == LONGEST:
        return f"{LONGEST}+"
    if result["axis"] == NEWEST and Fraction(value).denominator <= 1024:
        return str(Fraction(value))
    return f"{value:g}" if isinstance(value, float) else str(value)


def row_name(result: Json, row: Json) -> str:
    return name_of(row) + (f", {result['axis']} {value_text(result, row['value'])}" if result["axis"] else "")


def _table(result: Json, title: str, header: list[str], cells: list[tuple[Json, list[str]]]) -> Table:
    """Each line starts with its row's model and value."""
    width = 2 if result["axis"] else 1
    lines = [[*[name_of(row), value_text(result, row["value"])][:width], *texts] for row, texts in cells]
    return Table(title, [*["model", result["axis"]][:width], *header], lines)


def _test(test: Json) -> list[str]:
    return [f"{test['difference']:+.2f}", interval_of(test), p_of(test)]


def _times(result: Json) -> Table:
    first = result["rows"][0]

    def texts(row: Json, wall: str, cpu: str) -> list[str]:
        return [time_of(row, wall), time_of(row, cpu), f"{row[cpu] / first[cpu]:.2f}" if first[cpu] else "-"]

    pairs = [("seconds", "cpu_seconds"), ("prediction_ms", "prediction_cpu_ms")]
    cells = [
        (
            row,
            [
                *(text for pair in pairs for text in texts(row, *pair)),
                f"{row['parameters']:,}" if row.get("parameters") else "-",
                row.get("complexity") or "-",
            ],
        )
        for row in result["rows"]
    ]
    header = [text for wall, cpu in pairs for text in (TIME_COLUMNS[wall], TIME_COLUMNS[cpu], "ratio")]
    return _table(
        result,
        "Time, and CPU time as a ratio to the first row's",
        [*header, "parameters", "complexity"],
        cells,
    )


def _epochs(result: Json) -> Table:
    cells = [
        (
            row,
            [
                str(at["epoch"]),
                time_of(at, "seconds"),
                time_of(at, "cpu_seconds"),
                percent(at["recall@20"]),
                percent(at["mrr@20"]),
            ],
        )
        for row in result["rows"]
        for at in row["curve"]
    ]
    header = ["epoch", "training so far, s", "CPU s", "Recall@20", "MRR@20"]
    return _table(result, "Validation after each epoch", header, cells)


def _gates(result: Json) -> Table:
    titles = {"gate": "gate", "gate_spread": "spread of gates", "attention_spread": "spread of attention"}
    if all("gate_alone" in at for row in result["rows"] for at in row["layers"]):
        titles |= {"gate_alone": "gate, alone in its category", "gate_shared": "gate, in a shared one"}
    cells = [
        (row, [str(at["layer"]), *(f"{at[key]:.4f}" for key in titles)])
        for row in result["rows"]
        for at in row["layers"]
    ]
    title = (
        f"Means over {result['rows'][0]['sampled']} held-out sessions. "
        "A spread is the standard deviation over one session's items"
    )
    return _table(result, title, ["layer", *titles.values()], cells)


_PARTICULAR = {"times": _times, "epochs": _epochs, "gates": _gates}
