"""What the commands print. Results go to standard output, and all else to standard error."""

import json
from collections.abc import Iterable, Sequence
from contextvars import ContextVar
from typing import Annotated, Any

import typer
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
JSON_PRINTED = ContextVar("json_printed", default=False)


def plain(text: str) -> str:
    """Users' text with its control characters spelled out, so that it cannot drive the terminal."""
    return "".join(char if char.isprintable() or char == "\n" else ascii(char)[1:-1] for char in text)


def say(text: str = "") -> None:
    typer.echo(plain(text))


def remark(text: str) -> None:
    typer.echo(plain(text), err=True)


def print_json(value: Any) -> None:
    JSON_PRINTED.set(True)
    typer.echo(json.dumps(value, allow_nan=False))


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1) -> None:
    """The first `text_columns` columns are aligned left, and the others, being figures, right."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column, name in enumerate(header):
        table.add_column(
            Text(plain(name)), justify="left" if column < text_columns else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(plain(cell), getattr(cell, "style", "")) for cell in row))
    console = Console()
    if not console.is_terminal:
        console.width = 200
    console.print(table)


def duration(seconds: float) -> str:
    for unit, size, fewest in ("days", 86_400, 2), ("hours", 3600, 2), ("minutes", 60, 2):
        if seconds >= fewest * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{seconds:.0f} seconds"
