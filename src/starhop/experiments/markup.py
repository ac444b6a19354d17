"""Tables and their notes as Markdown or LaTeX."""

import re
from collections.abc import Iterable

from starhop.experiments.tables import Table

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}"}


def as_markdown(shown: Iterable[Table], notes: Iterable[str]) -> str:
    def text(cell: str) -> str:
        return re.sub(r"[\\`*_|<>\[\]&#~$]", r"\\\g<0>", " ".join(cell.split()))

    parts = []
    for title, header, rows, _ in shown:
        lines = [map(text, header), ["---", *["---:"] * (len(header) - 1)], *(map(text, row) for row in rows)]
        parts += [f"**{title}**", "\n".join(f"| {' | '.join(line)} |" for line in lines)]
    return "\n\n".join([*parts, *map(text, notes)]) + "\n"


def as_latex(shown: Iterable[Table], notes: Iterable[str]) -> str:
    def text(cell: str) -> str:
        return "".join(_LATEX.get(char, "\\" * (char in "&%$#_{}") + char) for char in " ".join(cell.split()))

    lines = []
    for title, header, rows, _ in shown:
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
    return "\n".join([*lines, *(rf"\noindent {text(note)}\par" for note in notes)]) + "\n"
