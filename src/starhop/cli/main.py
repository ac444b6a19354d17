"""The `starhop` command."""

import io
import sys

import typer

from starhop.cli import (
    compare,
    data,
    demo,
    evaluate,
    export,
    inspect,
    models,
    prepare,
    recommend,
    serve,
    study,
    train,
    tune,
    update,
)
from starhop.cli.output import remark
from starhop.errors import StarhopError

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
    serve.serve,
    export.export,
    compare.compare,
    study.study,
    tune.tune,
    models.models,
    prepare.prepare,
):
    app.command()(command)
app.add_typer(data.app, name="data")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # An id may hold letters that the terminal cannot show.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="starhop")
    except StarhopError as error:
        remark(f"Error: {error}")
        sys.exit(2)
