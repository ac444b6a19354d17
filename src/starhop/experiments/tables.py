"""A comparison as tables: cells of text for the terminal, Markdown and LaTeX."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from starhop.evaluation.metrics import METRICS

NAMES = {"recall": "Recall", "mrr": "MRR", "ndcg": "NDCG", "precision": "Precision", "coverage": "Coverage"}
VIEW_TITLES = {
    "papers": "The papers' view, in which repeats count",
    "new_items": "New items only, as they are served",
}
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}"}


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1


def tables(result: dict[str, Any]) -> Iterator[Table]:
    for view in scored_views(result):
        yield from view_tables(result, view)
    yield time_table(result)


def scored_views(result: dict[str, Any]) -> list[str]:
    """Those with examples, the one trained for first."""
    views = sorted(VIEW_TITLES, key=lambda view: view != result["view"])
    return [view for view in views if result["tested"][view]["examples"]]


def view_tables(result: dict[str, Any], view: str) -> Iterator[Table]:
    """For each K the scores, then their tests."""
    for k in result["k"]:
        cells = [
            (name_of(model), [model[view][f"{metric}@{k}"] for metric in METRICS])
            for model in result["models"]
        ]
        names = [f"{NAMES[metric]}@{k}" for metric in METRICS]
        yield Table(
            title_of(result, view), ["model", *names], [[name, *map(mean_of, own)] for name, own in cells]
        )
        header = ["model", *(f"{name} {part}" for name in names[:2] for part in ("95%", "p"))]
        rows = [[name, *_doubt(own[0]), *_doubt(own[1])] for name, own in cells]
        yield Table("Intervals, and corrected p-values against the best other model", header, rows)


def time_table(result: dict[str, Any]) -> Table:
    rows = [
        [name_of(model), f"{model['seconds']:.1f}", f"{model['prediction_ms']:.3f}"]
        for model in result["models"]
    ]
    return Table("Time", ["model", "training, s", "one prediction in a batch, ms"], rows)


def has_seeds(result: dict[str, Any]) -> bool:
    return any(run["seed"] for run in result["runs"])


def interval_note(result: dict[str, Any]) -> str:
    return f"Intervals are 95%, over sessions{' and seeds' if has_seeds(result) else ', for one seed'}."


def title_of(result: dict[str, Any], view: str) -> str:
    tested = result["tested"][view]
    return f"{VIEW_TITLES[view]}: {tested['examples']:,} examples from {tested['sessions']:,} sessions"


def footnotes(result: dict[str, Any]) -> Iterator[str]:
    """What the figures of a comparison or a study come from, and which runs failed."""
    data, seeds = result["data"], sorted({run["seed"] for run in result["runs"]})
    holdout = f"holdout {result['holdout']}" if result["holdout"] else "the benchmark's test file"
    yield (
        f"Starhop {result['version']}, recipe {result['recipe']}, seeds {', '.join(map(str, seeds))}, "
        f"threads {result['threads']}. "
        f"Data {', '.join([*data.get('sources', []), data['fingerprint']])}, {holdout}, "
        f"minimum count {result['min_count']}."
    )
    if catalogue := result.get("catalogue"):
        yield f"Catalogue {catalogue['fingerprint']}, of {catalogue['items']:,} items."
    if result["newest"] < 1:
        yield f"Trained on the newest {100 * result['newest']:g}% of the training sessions."
    if len(seeds) > 1:
        yield "After ± stands the standard deviation over seeds."
    for label, search in result.get("tuning", {}).items():
        if "error" in search:
            yield f"{label} could not be tuned: {search['error']}"
        elif not search["space"]:
            yield f"{label} has no setting to tune."
        else:
            best = f"trial {search['best']['number']}" if search["best"]["settings"] else "the defaults"
            yield f"{label} was tuned on validation data. Trials: {len(search['trials'])}. Best: {best}."
    for model in result["models"]:
        if given := model["given"]:
            yield f"{model['label']}: {pairs_of(given)}."
        yield from (f"{model['label']}: {note}" for note in model["notes"])
    for run in result["runs"]:
        if "error" in run:
            axis = result.get("axis")
            at = f" and {axis}={run['given'][axis]}" if axis in run["given"] else ""
            yield f"{run['label']} failed with seed {run['seed']}{at}: {run['error']}"


def markdown(result: dict[str, Any]) -> str:
    return as_markdown(tables(result), footnotes(result))


def as_markdown(shown: Iterable[Table], notes: Iterable[str]) -> str:
    def text(cell: str) -> str:
        return re.sub(r"[\\`*_|<>\[\]&#~$]", r"\\\g<0>", " ".join(cell.split()))

    parts = []
    for title, header, rows, _ in shown:
        lines = [map(text, header), ["---", *["---:"] * (len(header) - 1)], *(map(text, row) for row in rows)]
        parts += [f"**{title}**", "\n".join(f"| {' | '.join(line)} |" for line in lines)]
    return "\n\n".join([*parts, *map(text, notes)]) + "\n"


def latex(result: dict[str, Any]) -> str:
    def text(cell: str) -> str:
        return "".join(_LATEX.get(char, "\\" * (char in "&%$#_{}") + char) for char in " ".join(cell.split()))

    lines = []
    for title, header, rows, _ in tables(result):
        top, *body = (" & ".join(map(text, row)) + r" \\" for row in (header, *rows))
        lines += [r"\begin{table}", r"\centering", rf"\caption{{{text(title)}}}"]
        lines += [
            rf"\begin{{tabular}}{{l{'r' * (len(header) - 1)}}}",
            r"\hline",
            top,
            r"\hline",
            *body,
            r"\hline",
        ]
        lines += [r"\end{tabular}", r"\end{table}", ""]
    return "\n".join([*lines, *(rf"\noindent {text(note)}\par" for note in footnotes(result))]) + "\n"


def name_of(model: dict[str, Any]) -> str:
    return f"{model['label']} ({', '.join(model['caveats'])})" if model["caveats"] else str(model["label"])


def pairs_of(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{key}={value}" for key, value in settings.items())


def mean_of(cell: dict[str, Any]) -> str:
    return f"{cell['mean']:.2f}" + ("" if cell["spread"] is None else f" ± {cell['spread']:.2f}")


def interval_of(cell: dict[str, Any]) -> str:
    return "{:.2f} to {:.2f}".format(*cell["interval"]) if cell["interval"] else "-"


def p_of(test: dict[str, Any]) -> str:
    return "<0.001" if test["p"] < 0.001 else f"{test['p']:.3f}"


def _doubt(cell: dict[str, Any]) -> list[str]:
    return [interval_of(cell), f"{p_of(cell)} vs {cell['against']}" if "p" in cell else "-"]
