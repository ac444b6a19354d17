"""`starhop compare`."""

from contextlib import nullcontext
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from starhop.cli import options
from starhop.cli.log_options import with_log_options
from starhop.cli.output import JsonOption, print_json, print_table, remark, say
from starhop.errors import TrainingError


class Format(StrEnum):
    table = "table"
    json = "json"
    markdown = "markdown"
    latex = "latex"


@with_log_options
def compare(
    data: options.Data,
    models: Annotated[
        list[str],
        typer.Option(
            "--model", metavar="NAME[,KEY=VALUE]...", help="A model and its own settings. Repeatable."
        ),
    ],
    recipe: options.Recipe = "fast",
    pairs: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="A setting for every model that has it."),
    ] = None,
    holdout: Annotated[str | None, typer.Option(metavar="7d|10%", help="For a log. 10% by default.")] = None,
    seeds: Annotated[int, typer.Option(metavar="N", help="Train each model this many times.")] = 1,
    ks: options.Ks = None,
    repeats: options.AimAtRepeats = False,
    min_count: options.MinCount = 1,
    threads: options.Threads = None,
    device: options.Device = "auto",
    form: Annotated[Format, typer.Option("--format", help="What to print.")] = Format.table,
    ranks: Annotated[
        Path | None, typer.Option(metavar="FILE.jsonl", help="Write each example's ranks.")
    ] = None,
    cache: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Where finished runs are kept.")
    ] = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Train again even where a run is kept.")] = False,
    as_json: JsonOption = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Train several models on one split, and score them with intervals and tests."""
    from starhop.bars import Bars
    from starhop.experiments import tables
    from starhop.experiments.compare import RANKS_MARK, compare
    from starhop.outputs import result_file
    from starhop.settings import parse_settings

    progress = Bars()
    with result_file(ranks, "--ranks", RANKS_MARK) if ranks else nullcontext() as ranks_path:
        comparison = compare(
            options.read_data(data, progress=progress, **reading),
            models,
            recipe=recipe,
            settings=parse_settings(pairs or []),
            holdout=holdout,
            seeds=seeds,
            k=ks or 20,
            repeats=repeats,
            min_count=min_count,
            threads=threads,
            device=device,
            cache=cache,
            fresh=fresh,
            progress=progress,
        )
        if ranks_path:
            comparison.write_ranks(ranks_path)
    result = comparison.result
    result["data"]["sources"] = [Path(source).name for source in data]
    if reused := sum(run.get("reused", False) for run in result["runs"]):
        remark(f"{reused} of {len(result['runs'])} runs were finished earlier. --fresh trains them again.")
    if as_json or form == Format.json:
        print_json(result)
    elif form == Format.table:
        for title, header, rows in tables.tables(result):
            say(title)
            print_table(header, rows)
            say()
        say("\n".join(tables.footnotes(result)))
    else:
        say(comparison.markdown() if form == Format.markdown else comparison.latex())
    if failed := [run for run in result["runs"] if "error" in run]:
        raise TrainingError(
            f"{len(failed)} of {len(result['runs'])} runs failed. {failed[0]['label']}: {failed[0]['error']}"
        )
