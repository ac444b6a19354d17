"""What `compare`, `study`, `tune` and `evaluate` share on the command line."""

import functools
import inspect
import shlex
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from starhop.cli import options
from starhop.cli.option_groups import with_parameters
from starhop.cli.output import print_table, remark, say
from starhop.errors import TrainingError

if TYPE_CHECKING:
    from starhop.experiments.experiment import ExperimentOptions
    from starhop.experiments.tables import Table
    from starhop.logs.dataset import Dataset

Seeds = Annotated[int, typer.Option(metavar="N", help="Train each model this many times.")]
Rest = Annotated[bool, typer.Option("--rest", help="Also score each list on all later items of its session.")]
ReportFile = Annotated[
    Path | None, typer.Option("--report", metavar="FILE.html", help="Write a report with plots and tables.")
]
PlotFolder = Annotated[Path | None, typer.Option("--plots", metavar="FOLDER", help="Save its plots as SVG.")]


@dataclass(frozen=True)
class ExperimentFlags:
    """The options of `compare`, `study` and `tune` alike."""

    recipe: options.Recipe = "fast"
    pairs: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="KEY=VALUE", help="Fix a setting in every model that has it. Repeatable."
        ),
    ] = None
    items: options.Items = None
    items_columns: options.ItemsColumns = None
    items_encoding: options.ItemsEncoding = None
    holdout: Annotated[str | None, typer.Option(metavar="7d|10%|DATE", help="For a log. 10% by default.")] = (
        None
    )
    test: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="Score this exactly as given, and train on all of DATA."),
    ] = None
    valid: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="Choose epochs and settings on this, and never learn it."),
    ] = None
    leave_one_out: Annotated[
        bool,
        typer.Option(
            "--leave-one-out", help="Test on each session's last click, and validate on the one before."
        ),
    ] = False
    core: Annotated[
        int | None,
        typer.Option(metavar="K", help="First keep only sessions and items with K clicks or more."),
    ] = None
    newest: Annotated[
        str, typer.Option(metavar="SHARE", help="Train on the newest share, such as 0.25 or 1/4.")
    ] = "1"
    repeats: options.AimAtRepeats = False
    min_count: options.MinCount = 1
    threads: options.Threads = None
    device: options.Device = "auto"
    cache: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Where finished runs are kept.")] = None
    fresh: Annotated[bool, typer.Option("--fresh", help="Train again even where a run is kept.")] = False

    def read(self, data: list[str], reading: dict[str, Any]) -> "tuple[Dataset, ExperimentOptions]":
        """Read DATA and the catalogue. Returns the data, and these options as Python takes them."""
        log = self.read_split(data, reading)
        return log, self.keywords(log)

    def read_split(self, data: list[str], reading: dict[str, Any]) -> "Dataset":
        from starhop.api.read import input_files
        from starhop.api.read_split import read_split
        from starhop.experiments.experiment import note_merging
        from starhop.support.progress_bars import ProgressBars

        log = read_split(
            data,
            self.test,
            self.valid,
            leave_one_out=self.leave_one_out,
            core=self.core,
            threads=self.threads,
            progress=ProgressBars(),
            **reading,
        )
        for line in log.remarks():
            remark(line)
        if log.test is None and log.valid is None:
            note_merging(input_files(data), remark)
        return log

    def keywords(self, log: "Dataset") -> "ExperimentOptions":
        from starhop.api.settings import parse_settings
        from starhop.support.progress_bars import ProgressBars

        progress = ProgressBars()
        columns, encoding = self.items_columns, self.items_encoding
        keywords: ExperimentOptions = {
            "items": options.read_catalogue(
                self.items, columns, encoding, None, False, self.threads, remark, log.items.ids
            ),
            "recipe": self.recipe,
            "settings": parse_settings(self.pairs or []),
            "holdout": self.holdout,
            "newest": self.newest,
            "repeats": self.repeats,
            "min_count": self.min_count,
            "threads": self.threads,
            "device": self.device,
            "cache": self.cache,
            "fresh": self.fresh,
            "progress": progress,
            "tell": remark,
        }
        return keywords


def with_experiment_options(command: Callable[..., None]) -> Callable[..., None]:
    """Replace a command's `flags` parameter by the fields of `ExperimentFlags`, and pass it their values."""
    shared = inspect.signature(ExperimentFlags).parameters

    @functools.wraps(command)
    def wrapped(**arguments: Any) -> None:
        flags = ExperimentFlags(**{name: arguments.pop(name) for name in shared})
        command(**arguments, flags=flags)

    added = (parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY) for parameter in shared.values())
    return with_parameters(wrapped, "flags", added)


def print_tables(tables: Iterable["Table"], notes: Iterable[str]) -> None:
    for table in tables:
        say(table.title)
        print_table(table.flat_header("\n"), table.rows, table.text_columns)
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
