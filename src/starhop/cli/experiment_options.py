"""What `compare`, `study`, `tune` and `evaluate` share on the command line."""

import shlex
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from starhop.cli.output import print_table, remark, say
from starhop.errors import TrainingError

if TYPE_CHECKING:
    from starhop.experiments.tables import Table

SharedSettings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="A setting for every model that has it."),
]
Holdout = Annotated[str | None, typer.Option(metavar="7d|10%", help="For a log. 10% by default.")]
Newest = Annotated[str, typer.Option(metavar="SHARE", help="Train on the newest share, such as 0.25 or 1/4.")]
Seeds = Annotated[int, typer.Option(metavar="N", help="Train each model this many times.")]
Cache = Annotated[Path | None, typer.Option(metavar="FOLDER", help="Where finished runs are kept.")]
Fresh = Annotated[bool, typer.Option("--fresh", help="Train again even where a run is kept.")]
ReportFile = Annotated[
    Path | None, typer.Option("--report", metavar="FILE.html", help="Write a report with plots and tables.")
]
PlotFolder = Annotated[Path | None, typer.Option("--plots", metavar="FOLDER", help="Save its plots as SVG.")]


def print_tables(tables: Iterable["Table"], notes: Iterable[str]) -> None:
    for title, header, rows, text_columns in tables:
        say(title)
        print_table(header, rows, text_columns)
        say()
    say("\n".join(notes))


def command_line() -> str:
    return shlex.join(["starhop", *sys.argv[1:]])


def add_provenance(result: dict[str, Any], data: list[str]) -> None:
    result["command"] = command_line()
    result["data"]["sources"] = [Path(source).name for source in data]


def save_report(
    save: Callable[[Path | None, Path | None], None], path: Path | None, plots: Path | None
) -> None:
    if path or plots:
        save(path, plots)
        remark(f"Wrote {' and '.join(str(place) for place in (path, plots) if place)}.")


def report_runs(runs: list[dict[str, Any]]) -> None:
    """Say how many runs were reused, and fail if any failed."""
    if reused := sum(run.get("reused", False) for run in runs):
        remark(f"{reused} of {len(runs)} runs were finished earlier. --fresh trains them again.")
    if failed := [run for run in runs if "error" in run]:
        raise TrainingError(
            f"{len(failed)} of {len(runs)} runs failed. {failed[0]['label']}: {failed[0]['error']}"
        )
