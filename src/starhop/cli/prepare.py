"""`starhop prepare`: from a raw log to a benchmark folder, as the papers did it."""

from pathlib import Path
from typing import Annotated, Any

import typer

from starhop.cli.log_options import with_log_options
from starhop.cli.output import JsonOption, print_json, say
from starhop.errors import SettingsError


@with_log_options
def prepare(
    logs: Annotated[list[str], typer.Argument(metavar="LOG...", help="Files, folders or patterns.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FOLDER", help="A new or empty folder.")],
    protocol: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="yoochoose, diginetica, hogan or hogan-yoochoose. By default, by the log."
        ),
    ] = None,
    fraction: Annotated[
        str, typer.Option(metavar="1/N", help="Train on the newest examples only, such as 1/64 or 1/4.")
    ] = "1/1",
    as_json: JsonOption = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Prepare a raw log as the papers did, to reproduce their figures."""
    from starhop.datasets import prepare as preparation
    from starhop.support.outputs import check_empty
    from starhop.support.progress_bars import ProgressBars

    denominator = fraction.strip().removeprefix("1/")
    if not (denominator.isdecimal() and len(denominator) < 10):
        raise SettingsError(f"--fraction needs a form such as 1/64, not {fraction!r}.")
    check_empty(output)
    prepared = preparation.prepare(logs, protocol, int(denominator), ProgressBars(), **reading)
    preparation.write_benchmark(prepared, output)
    if as_json:
        print_json(prepared.report | {"path": str(output)})
        return
    say(_SUMMARY.format(output=output, **prepared.report))
    for reason, count in prepared.report["dropped"].items():
        say(f"Dropped, {reason}: {count:,}")
    for note in prepared.report["notes"]:
        say(note)


_SUMMARY = """\
Wrote {output} by the {protocol} protocol.
Training: {training_sessions:,} sessions, {training_examples:,} examples, {items:,} items
Test: {test_sessions:,} sessions, {test_examples:,} examples"""
