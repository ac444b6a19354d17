"""`starhop tune`."""

import inspect
import re
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from starhop.cli import experiment_options as shared
from starhop.cli import options
from starhop.cli.log_options import with_log_options
from starhop.cli.output import JsonOption, print_json, say
from starhop.errors import SettingsError

_Times = Annotated[
    list[str] | None,
    typer.Option(
        "--time",
        metavar="30m|COLUMN",
        help="How long to search: 30m, unless --trials is given. Or the log's time column. Repeatable.",
    ),
]


def _with_two_times(command: Callable[..., None]) -> Callable[..., None]:
    """Every command has --time for the log's time column. Here it is also the budget, so it takes a list."""
    signature = inspect.signature(command)
    parameters = {**signature.parameters, "time": signature.parameters["time"].replace(annotation=_Times)}
    command.__signature__ = signature.replace(parameters=list(parameters.values()))  # type: ignore[attr-defined]
    command.__annotations__["time"] = _Times
    return command


@_with_two_times
@with_log_options
@shared.with_experiment_options
def tune(
    data: options.Data,
    model: Annotated[str, typer.Option(metavar="NAME", help="See `starhop models`.")] = "starhop",
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="FILE.json", help="By default NAME-settings.json."),
    ] = None,
    trials: Annotated[int | None, typer.Option(metavar="N", help="The most trials.")] = None,
    varied: Annotated[
        list[str] | None,
        typer.Option("--vary", metavar="KEY=LOW..HIGH|A,B,C", help="Search only these. Repeatable."),
    ] = None,
    time_column: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="For a time column that starts with a digit.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", min=0)] = 0,
    as_json: JsonOption = False,
    *,
    flags: shared.ExperimentFlags,
    reading: dict[str, Any],
) -> None:
    """Search for better settings on validation data, and write them for `train --settings`."""
    from starhop.api.settings import parse_settings
    from starhop.experiments.tuning.tune import settings_file, tune

    time, column = _budget_and_column(reading.pop("time", []), time_column)
    if column is not None:
        reading["time"] = column
    output = output or Path(f"{model.partition(',')[0].rpartition(':')[2]}-settings.json")
    vary = parse_settings(varied or [])
    if len(vary) < len(varied or []):
        raise SettingsError("Give --vary once for each setting, with all its values, such as dim=32,64.")
    settings_file(output).check()
    log, keywords = flags.read(data, reading)
    tuning = tune(log, model, time=time, trials=trials, vary=vary, seed=seed, **keywords)
    tuning.save(output)
    if as_json:
        print_json({**tuning.result, "file": str(output)})
    else:
        shared.print_tables([tuning.table()], tuning.notes())
        for_train = _for_train(output, tuning.result, flags)
        say(f"\nWrote {output}. Give `starhop train` these options: {for_train}")


def _budget_and_column(times: list[str], column: str | None) -> tuple[str | None, str | None]:
    budgets = [text for text in times if re.match(r"\s*[-+.]?\d", text)]
    columns = [text for text in times if text not in budgets] + ([column] if column else [])
    if len(budgets) > 1 or len(columns) > 1:
        raise SettingsError("Give at most one length of time, such as --time 30m, and one time column.")
    return next(iter(budgets), None), next(iter(columns), None)


def _for_train(output: Path, result: dict[str, Any], flags: shared.ExperimentFlags) -> str:
    """With these, `train` has the sessions, the catalogue and the aim that the search had."""
    words = ["--settings", str(output)]
    if result["holdout"]:
        words += ["--holdout", result["holdout"]]
    if flags.repeats:
        words += ["--repeats"]
    if result["min_count"] > 1:
        words += ["--min-count", str(result["min_count"])]
    if flags.items:
        words += ["--items", flags.items]
    for pair in flags.items_columns or []:
        words += ["--items-column", pair]
    if flags.items_encoding:
        words += ["--items-encoding", flags.items_encoding]
    return shlex.join(words)
