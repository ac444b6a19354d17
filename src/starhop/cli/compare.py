"""`starhop compare`."""

from dataclasses import replace
from enum import StrEnum
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from starhop.cli import experiment_options as shared
from starhop.cli import options
from starhop.cli.log_options import with_log_options
from starhop.cli.output import JsonOption, print_json, say
from starhop.errors import SettingsError

if TYPE_CHECKING:
    from starhop.logs.dataset import Dataset


class Format(StrEnum):
    table = "table"
    json = "json"
    markdown = "markdown"
    latex = "latex"


@with_log_options
@shared.with_experiment_options
def compare(
    data: options.Data,
    models: Annotated[
        list[str],
        typer.Option(
            "--model", metavar="NAME[,KEY=VALUE]...", help="A model and its own settings. Repeatable."
        ),
    ],
    seeds: shared.Seeds = 1,
    tune: Annotated[int, typer.Option(metavar="N", help="First give each model this many trials.")] = 0,
    ks: options.Ks = None,
    live: Annotated[
        bool,
        typer.Option("--live", help="Score by replay in time order, beside live popularity and live steps."),
    ] = False,
    rest: shared.Rest = False,
    against: Annotated[
        str | None,
        typer.Option(
            metavar="MODEL", help="Test the others against this one, in a table as papers print it."
        ),
    ] = None,
    each: Annotated[
        bool,
        typer.Option(
            "--each", help="Each DATA is a data set of its own, with its own --test. Benchmarks always are."
        ),
    ] = False,
    slices: Annotated[
        int | None, typer.Option(metavar="N", help="Cut the log into N periods, each with its own holdout.")
    ] = None,
    slice_span: Annotated[
        str | None,
        typer.Option(metavar="SPAN", help="Their length, such as 31d. By default they tile the log."),
    ] = None,
    form: Annotated[Format, typer.Option("--format", help="What to print.")] = Format.table,
    ranks: Annotated[
        Path | None, typer.Option(metavar="FILE.jsonl", help="Write each example's ranks.")
    ] = None,
    report: shared.ReportFile = None,
    plots: shared.PlotFolder = None,
    as_json: JsonOption = False,
    *,
    flags: shared.ExperimentFlags,
    reading: dict[str, Any],
) -> None:
    """Train several models on one split, and score them with intervals and tests."""
    from starhop.experiments.comparisons.across import Comparisons, compare_across
    from starhop.experiments.comparisons.compare import Comparison, compare, ranks_file
    from starhop.experiments.comparisons.tables import comparison_notes, comparison_tables
    from starhop.experiments.reports.report import check_places
    from starhop.logs.dataset import is_benchmark

    check_places(report, plots)
    if ranks:
        ranks_file(ranks).check()
    asked: dict[str, Any] = {
        "seeds": seeds,
        "tune": tune,
        "k": ks or 20,
        "live": live,
        "rest": rest,
        "against": against,
    }
    each = each or (len(data) > 1 and all(is_benchmark(Path(one)) for one in data))
    if slice_span and slices is None:
        raise SettingsError("--slice-span goes with --slices N.")
    outcome: Comparison | Comparisons
    if each or slices is not None:
        if ranks or (each and slices is not None):
            raise SettingsError("--ranks and --slices each take one data set.")
        datasets = (
            _each(data, flags, reading)
            if slices is None
            else _slices(data, slices, slice_span, flags, reading)
        )
        keywords = flags.keywords(next(iter(datasets.values())))
        outcome = compare_across(datasets, models, mean=not each, **asked, **keywords)
        results = list(outcome.result["datasets"].values())
        outcome.result["command"], tables, notes = shared.command_line(), outcome.tables(), outcome.notes()
    else:
        log, keywords = flags.read(data, reading)
        outcome = compare(log, models, **asked, **keywords)
        if ranks:
            outcome.write_ranks(ranks)
        results = [outcome.result]
        shared.add_provenance(outcome.result, [*data, *(flags.valid or ()), *(flags.test or ())])
        tables, notes = comparison_tables(outcome.result), comparison_notes(outcome.result)
    if as_json or form == Format.json:
        print_json(outcome.result)
    elif form == Format.table:
        shared.print_tables(tables, notes)
    else:
        say(outcome.markdown() if form == Format.markdown else outcome.latex())
    shared.save_report(outcome.save_report, report, plots)
    shared.report_runs([run for result in results for run in result["runs"]])


def _each(data: list[str], flags: shared.ExperimentFlags, reading: dict[str, Any]) -> "dict[str, Dataset]":
    """Named by the fewest last parts of their paths that tell them apart."""
    for option, files in ("--test", flags.test), ("--valid", flags.valid):
        if files and len(files) != len(data):
            raise SettingsError(f"Give {option} once for each of the {len(data)} data sets, in their order.")
    paths = [Path(one).absolute().parts for one in data]
    if len(set(paths)) < len(paths):
        raise SettingsError("A data set is listed twice.")
    depth = next(depth for depth in count(1) if len({parts[-depth:] for parts in paths}) == len(paths))
    return {
        "/".join(parts[-depth:]): replace(
            flags, test=flags.test and [flags.test[at]], valid=flags.valid and [flags.valid[at]]
        ).read_split([data[at]], reading)
        for at, parts in enumerate(paths)
    }


def _slices(
    data: list[str], slices: int, span: str | None, flags: shared.ExperimentFlags, reading: dict[str, Any]
) -> "dict[str, Dataset]":
    from starhop.api.read_split import read_split, time_slices

    log = replace(flags, leave_one_out=False, core=None).read_split(data, reading)
    return {
        name: read_split(one, leave_one_out=flags.leave_one_out, core=flags.core)
        for name, one in time_slices(log, slices, span).items()
    }
