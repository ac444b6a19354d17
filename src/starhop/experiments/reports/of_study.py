"""The report of a study, drawn from its JSON alone."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from starhop.experiments.figures import TESTED
from starhop.experiments.reports import plots
from starhop.experiments.reports.plots import Point
from starhop.experiments.reports.report import Drawing, Plot, Report, Section
from starhop.experiments.reports.shared_plots import score_plot, time_plot
from starhop.experiments.studies.declared import CUSTOM, LENGTH, NEWEST, K
from starhop.experiments.studies.tables import (
    Json,
    difference_table,
    metric_name,
    particular_table,
    rivals_of,
    row_name,
    score_table,
    study_notes,
    value_text,
)
from starhop.experiments.tables import interval_note, metric_at, name_of, title_of

_AXES = {K: "K", LENGTH: "clicks so far", NEWEST: "share of the training sessions"}


def study_report(result: Json) -> Report:
    paper = f" ({result['paper']})" if result["paper"] else ""
    subtitle = f"Study: {result['study']}{paper}. {title_of(result, result['view'])}."
    notes = list(study_notes(result))
    return Report(result["question"], subtitle, result.get("command"), list(_sections(result)), notes)


def _sections(result: Json) -> Iterator[Section]:
    if result["shows"] in _PARTICULAR and result["rows"]:
        yield from _PARTICULAR[result["shows"]](result)
    view = result["view"]
    scored = [row for row in result["rows"] if row[view]["examples"]]
    if not scored:
        return
    scores = _drawn(result, scored, lambda cell: (cell["mean"], cell["interval"]))
    plot = score_plot(_file(result, "scores"), result, scores)
    yield Section("Scores", plots=[plot], tables=[score_table(result)])
    for kind, rival in rivals_of(result).items():
        if table := difference_table(result, kind):
            caption = f"Differences in points, on the same examples. {interval_note(result)}"
            plot = Plot(_file(result, kind.replace("_", "-")), caption, _differences(result, scored, kind))
            yield Section(f"Against {rival}", plots=[plot], tables=[table])


def _differences(result: Json, rows: list[Json], kind: str) -> Drawing:
    """The reference is drawn too, at 0, so that each model keeps its colour and each line its points."""
    key, part = ("label", "model") if kind == "against_model" else ("value", "value")
    shown = [
        row for row in rows if kind in row[result["view"]]["recall"] or row[key] == result["reference"][part]
    ]

    def read(cell: Json) -> tuple[float, Any]:
        return (cell[kind]["difference"], cell[kind]["interval"]) if kind in cell else (0.0, None)

    return _drawn(result, shown, read, zero=True)


def _drawn(
    result: Json, rows: list[Json], read: Callable[[Json], tuple[float, Any]], zero: bool = False
) -> Drawing:
    """A panel for each metric. `read` takes a value and its interval from a cell."""
    view, axis = result["view"], result["axis"]
    if len({row["value"] for row in rows}) == 1:
        dots = {
            metric_name(result, metric): [
                Point(row_name(result, row), *read(row[view][metric])) for row in rows
            ]
            for metric in TESTED
        }
        return plots.rows(dots, zero=zero, form=("{:+.2f}" if zero else "{:.2f}").format)
    names = {row["label"]: name_of(row) for row in rows}
    panels = {
        metric_name(result, metric): {
            name: [Point(row["value"], *read(row[view][metric])) for row in rows if row["label"] == label]
            for label, name in names.items()
        }
        for metric in TESTED
    }
    ticks = {value: value_text(result, value) for value in result["values"]}
    return plots.lines(panels, _AXES.get(axis) or axis, ticks, zero)


def _times(result: Json) -> Iterator[Section]:
    rows = [(row_name(result, row), row) for row in result["rows"]]
    plot = time_plot(_file(result, "times"), ("cpu_seconds", "prediction_cpu_ms"), rows)
    yield Section("Time", plots=[plot], tables=[particular_table(result)])


def _epochs(result: Json) -> Iterator[Section]:
    titles = {f"{metric}@20": f"Validation {metric_at(metric, 20)}" for metric in TESTED[:2]}
    caption = "Time spent on validation is left out."
    drawn = [
        Plot(_file(result, "epochs"), "After each epoch.", _curves(result, "curve", titles, "epoch")),
        Plot(_file(result, "seconds"), caption, _curves(result, "curve", titles, "seconds")),
    ]
    yield Section("Convergence", plots=drawn, tables=[particular_table(result)])


def _gates(result: Json) -> Iterator[Section]:
    rows = result["rows"]
    if not all(row["session"] for row in rows):
        yield Section("One session", "No held-out session starts with an item that the models know.")
        return
    graphs = [
        [
            {
                "name": _file(result, f"model-{number}-layer-{layer + 1}"),
                "caption": f"{row_name(result, row)}: layer {layer + 1}",
                "clicks": _clicks(row["session"], layer),
            }
            for number, row in enumerate(rows, 1)
            if layer < len(row["layers"])
        ]
        for layer in range(max(len(row["layers"]) for row in rows))
    ]
    categories = _categories(rows[0]["session"])
    clicks = (
        f"{item} ({categories[item]})" if item in categories else item
        for item in rows[0]["session"]["clicks"]
    )
    text = (
        f"The clicks were {' → '.join(clicks)}. "
        "The number on a spoke is the gate: the share of the item's state that comes from the star. "
        "An item's size is the star's attention to it. The last click is filled."
    )
    yield Section("One session", text, graphs=graphs)
    titles = {
        "gate": "Mean gate",
        "gate_spread": "Spread of gates",
        "attention_spread": "Spread of attention",
    }
    caption = "A spread near 0 means that the star no longer tells a session's items apart."
    plot = Plot(_file(result, "gates"), caption, _curves(result, "layers", titles, "layer", zero=True))
    yield Section("Many sessions", plots=[plot], tables=[particular_table(result)])


def _categories(session: Json) -> dict[str, str]:
    return {
        item: name
        for item, name in zip(session["items"], session.get("categories", ()), strict=False)
        if name
    }


def _clicks(session: Json, layer: int) -> list[Json]:
    """An item's attention is divided among its clicks, which the drawing adds up again."""
    clicks, categories = session["clicks"], _categories(session)
    gates, shares = (
        dict(zip(session["items"], session[key][layer], strict=True)) for key in ("gates", "attention")
    )
    return [
        {
            "id": item,
            "weight": shares[item] / clicks.count(item),
            "gate": gates[item],
            "note": ", ".join(filter(None, [categories.get(item), f"attention {shares[item]:.1%}"])),
        }
        for item in clicks
    ]


def _curves(result: Json, part: str, titles: Mapping[str, str], along: str, zero: bool = False) -> Drawing:
    panels = {
        title: {
            row_name(result, row): [Point(at[along], at[key]) for at in row[part] if at[key] is not None]
            for row in result["rows"]
        }
        for key, title in titles.items()
    }
    return plots.lines(panels, along, zero=zero)


def _file(result: Json, name: str) -> str:
    return f"{result['axis'] if result['study'] == CUSTOM else result['study']}-{name}"


_PARTICULAR = {"times": _times, "epochs": _epochs, "gates": _gates}
