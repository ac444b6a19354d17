"""The `starhop` command."""

import sys

import typer

from starhop.cli import compare, data, demo, evaluate, inspect, models, prepare, recommend, train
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
    evaluate.evaluate,
    recommend.recommend,
    compare.compare,
    models.models,
    prepare.prepare,
):
    app.command()(command)
app.add_typer(data.app, name="data")


def main() -> None:
    try:
        app(prog_name="starhop")
    except StarhopError as error:
        remark(f"Error: {error}")
        sys.exit(2)
