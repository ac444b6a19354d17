"""A comparison as tables: cells of text for the terminal, Markdown and LaTeX."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from starhop.evaluation.metrics import METRICS

_NAMES = {"recall": "Recall", "mrr": "MRR", "ndcg": "NDCG", "precision": "Precision", "coverage": "Coverage"}
_TITLES = {
    "papers": "The papers' view, in which repeats count",
    "new_items": "New items only, as they are served",
}
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}"}


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]


def tables(result: dict[str, Any]) -> Iterator[Table]:
    """Scores in each view, the one trained for first, then the tests in that view, then the times."""
    models = result["models"]
    views = sorted(_TITLES, key=lambda view: view != result["view"])
    for view in (view for view in views if result["tested"][view]["examples"]):
        tested = result["tested"][view]
        title = f"{_TITLES[view]}: {tested['examples']:,} examples from {tested['sessions']:,} sessions"
        for k in result["k"]:
            header = ["model", *(f"{_NAMES[metric]}@{k}" for metric in METRICS)]
            rows = [
                [_name(model), *(_mean(model[view][f"{metric}@{k}"]) for metric in METRICS)]
                for model in models
            ]
            yield Table(title, header, rows)
            header = [
                "model",
                *(f"{_NAMES[metric]}@{k} {part}" for metric in METRICS[:2] for part in ("95%", "p")),
            ]
            rows = [
                [
                    _name(model),
                    *(text for metric in METRICS[:2] for text in _doubt(model[view][f"{metric}@{k}"])),
                ]
                for model in models
            ]
            yield Table("Intervals, and corrected p-values against the best other model", header, rows)
    rows = [[_name(model), f"{model['seconds']:.1f}", f"{model['prediction_ms']:.3f}"] for model in models]
    yield Table("Time", ["model", "training, s", "one prediction in a batch, ms"], rows)


def footnotes(result: dict[str, Any]) -> Iterator[str]:
    """What the figures come from, and which runs failed."""
    data, seeds = result["data"], sorted({run["seed"] for run in result["runs"]})
    holdout = f"holdout {result['holdout']}" if result["holdout"] else "the benchmark's test file"
    yield (
        f"Starhop {result['version']}, recipe {result['recipe']}, seeds {', '.join(map(str, seeds))}, "
        f"threads {result['threads']}. "
        f"Data {', '.join([*data.get('sources', []), data['fingerprint']])}, {holdout}, "
        f"minimum count {result['min_count']}."
    )
    if len(seeds) > 1:
        yield "After ± stands the standard deviation over seeds."
    for model in result["models"]:
        if given := model["given"]:
            yield f"{model['label']}: {', '.join(f'{key}={value}' for key, value in given.items())}."
        yield from (f"{model['label']}: {note}" for note in model["notes"])
    for run in result["runs"]:
        if "error" in run:
            yield f"{run['label']} failed with seed {run['seed']}: {run['error']}"


def markdown(result: dict[str, Any]) -> str:
    def text(cell: str) -> str:
        return re.sub(r"[\\`*_|<>\[\]&#~$]", r"\\\g<0>", " ".join(cell.split()))

    parts = []
    for title, header, rows in tables(result):
        lines = [map(text, header), ["---", *["---:"] * (len(header) - 1)], *(map(text, row) for row in rows)]
        parts += [f"**{title}**", "\n".join(f"| {' | '.join(line)} |" for line in lines)]
    return "\n\n".join([*parts, *map(text, footnotes(result))]) + "\n"


def latex(result: dict[str, Any]) -> str:
    def text(cell: str) -> str:
        return "".join(_LATEX.get(char, "\\" * (char in "&%$#_{}") + char) for char in " ".join(cell.split()))

    lines = []
    for title, header, rows in tables(result):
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


def _name(model: dict[str, Any]) -> str:
    return f"{model['label']} ({', '.join(model['caveats'])})" if model["caveats"] else str(model["label"])


def _mean(cell: dict[str, Any]) -> str:
    return f"{cell['mean']:.2f}" + ("" if cell["spread"] is None else f" ± {cell['spread']:.2f}")


def _doubt(cell: dict[str, Any]) -> list[str]:
    reach = "{:.2f} to {:.2f}".format(*cell["interval"]) if cell["interval"] else "-"
    if "p" not in cell:
        return [reach, "-"]
    return [reach, ("<0.001" if cell["p"] < 0.001 else f"{cell['p']:.3f}") + f" vs {cell['against']}"]
