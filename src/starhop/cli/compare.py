"""`starhop compare`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from starhop.cli import experiment_options as shared
from starhop.cli import options
from starhop.cli.log_options import with_log_options
from starhop.cli.output import JsonOption, print_json, say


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
    from starhop.experiments.comparisons.compare import compare, ranks_file
    from starhop.experiments.comparisons.tables import comparison_notes, comparison_tables
    from starhop.experiments.reports.report import check_places

    check_places(report, plots)
    if ranks:
        ranks_file(ranks).check()
    log, keywords = flags.read(data, reading)
    comparison = compare(log, models, seeds=seeds, tune=tune, k=ks or 20, live=live, **keywords)
    if ranks:
        comparison.write_ranks(ranks)
    result = comparison.result
    shared.add_provenance(result, data)
    if as_json or form == Format.json:
        print_json(result)
    elif form == Format.table:
        shared.print_tables(comparison_tables(result), comparison_notes(result))
    else:
        say(comparison.markdown() if form == Format.markdown else comparison.latex())
    shared.save_report(comparison.save_report, report, plots)
    shared.report_runs(result["runs"])
