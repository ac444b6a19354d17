"""The `starhop` command."""

import gc
import io
import sys
from typing import Annotated, Any, NoReturn

import typer

from starhop.cli import (
    compare,
    data,
    demo,
    evaluate,
    export,
    forget,
    impact,
    inspect,
    lists,
    models,
    prepare,
    recommend,
    serve,
    status,
    study,
    train,
    tune,
    update,
)
from starhop.cli.missing_libraries import naming_missing_libraries
from starhop.cli.output import JSON_PRINTED, print_json, remark, say
from starhop.errors import StarhopError
from starhop.support.own_code import explained

_ALLOCATIONS_A_COLLECTION = 50_000
"""At Python's 700, the collector takes a tenth of a command that makes many lists, and stops every thread."""

app = typer.Typer(
    help="Predict an anonymous visitor's next click from the current session.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    demo.demo,
    inspect.inspect,
    train.train,
    update.update,
    update.rollback,
    evaluate.evaluate,
    recommend.recommend,
    lists.rank,
    lists.similar,
    lists.together,
    lists.trending,
    serve.serve,
    impact.impact,
    status.status,
    forget.forget,
    export.export,
    compare.compare,
    study.study,
    tune.tune,
    models.models,
    prepare.prepare,
):
    app.command()(command)
app.add_typer(data.app, name="data")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib import metadata

        say(f"starhop {metadata.version('starhop')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # An id may hold letters that the terminal cannot show.
        sys.stdout.reconfigure(errors="backslashreplace")
    gc.set_threshold(_ALLOCATIONS_A_COLLECTION)
    JSON_PRINTED.set(False)
    try:
        with naming_missing_libraries():
            app(prog_name="starhop")
    except StarhopError as error:
        remark(f"Error: {error}")
        _refuse({**error.details, "error": str(error)})
    except SystemExit as stop:
        if stop.code == 2:  # Typer has explained a wrong option on standard error.
            _refuse({"error": getattr(stop.__context__, "format_message", str)()})
        raise
    except Exception as error:
        if (text := explained(error)) is None:
            raise
        remark(f"Error: {text}")
        _refuse({"error": text})


def _refuse(details: dict[str, Any]) -> NoReturn:
    if "--json" in sys.argv[1:] and not JSON_PRINTED.get():
        print_json(details)
    sys.exit(2)
