"""Tables and their notes as Markdown or LaTeX."""

import re
from collections.abc import Iterable

from starhop.experiments.tables import Cell, Table

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"}
_LATEX |= {
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
}
_LATEX |= {"↑": r"\ensuremath{\uparrow}", "↓": r"\ensuremath{\downarrow}"}
_MARKDOWN_STYLES = {"bold": "**{}**", "underline": "<u>{}</u>", "": "{}"}
_LATEX_STYLES = {"bold": r"\textbf{{{}}}", "underline": r"\underline{{{}}}", "": "{}"}


def as_markdown(shown: Iterable[Table], notes: Iterable[str]) -> str:
    def text(cell: str) -> str:
        if isinstance(cell, Cell):
            return _MARKDOWN_STYLES[cell.style].format(text(cell.figure)) + cell.mark
        return re.sub(r"[\\`*_|<>\[\]&#~$]", r"\\\g<0>", " ".join(cell.split()))

    parts = []
    for table in shown:
        header = table.flat_header()
        lines = [
            map(text, header),
            ["---", *["---:"] * (len(header) - 1)],
            *(map(text, row) for row in table.rows),
        ]
        parts += [f"**{text(table.title)}**", "\n".join(f"| {' | '.join(line)} |" for line in lines)]
    return "\n\n".join([*parts, *map(text, notes)]) + "\n"


def as_latex(shown: Iterable[Table], notes: Iterable[str]) -> str:
    """It needs no package."""

    def text(cell: str) -> str:
        if isinstance(cell, Cell):
            mark = rf"\rlap{{\textsuperscript{{{text(cell.mark)}}}}}" if cell.mark else ""
            return _LATEX_STYLES[cell.style].format(text(cell.figure)) + mark
        return "".join(_LATEX.get(char, "\\" * (char in "&%$#_{}") + char) for char in " ".join(cell.split()))

    lines = []
    for table in shown:
        top, *body = (" & ".join(map(text, row)) + r" \\" for row in (table.header, *table.rows))
        groups = [rf"\multicolumn{{{table.group_width}}}{{c}}{{{text(title)}}}" for title in table.groups]
        lines += [r"\begin{table}", r"\centering", rf"\caption{{{text(table.title)}}}"]
        lines += [rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}", r"\hline"]
        lines += [" & ".join([""] * table.text_columns + groups) + r" \\"] if groups else []
        lines += [top, r"\hline", *body, r"\hline", r"\end{tabular}", r"\end{table}", ""]
    return "\n".join([*lines, *(rf"\noindent {text(note)}\par" for note in notes)]) + "\n"
