"""`starhop evaluate`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from starhop.cli import options
from starhop.cli.log_options import with_log_options
from starhop.cli.output import JsonOption, print_json, print_table, say

if TYPE_CHECKING:
    from starhop.scoring import Evaluation

_SLICES = {"length": "clicks so far", "popularity": "target's training clicks", "repeat": "target"}


@with_log_options
def evaluate(
    folder: options.ModelFolder,
    data: options.Data,
    ks: options.Ks = None,
    slices: Annotated[
        bool,
        typer.Option("--slices", help="Break the figures down by session length, popularity and repeats."),
    ] = False,
    code: options.Code = None,
    as_json: JsonOption = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Score a model on the sessions that come after its training data."""
    from starhop import api
    from starhop.bars import Bars

    model, progress = api.load(folder, code), Bars()
    log = options.read_data(data, like=model.facts.reading, progress=progress, **reading)
    result = api.evaluate(model, log, ks or 20, progress=progress)
    if as_json:
        print_json(dict(result))
    else:
        print_evaluation(result)
        if slices:
            _print_slices(result)


def print_evaluation(result: "Evaluation") -> None:
    header, *rows = result.table()
    say(f"Scores in percent on {result['sessions']:,} sessions that the model has not seen:")
    print_table(header, rows)
    if result["unseen_targets"]:
        say(f"{result['unseen_targets']:,} targets never occur in training, and count as misses.")
    popularity = result.views[0][1]["popularity"]
    if popularity["listed_clicks"] is not None:
        say(
            f"Listed items have {popularity['listed_clicks']:,.0f} training clicks on average, and targets "
            f"{popularity['target_clicks']:,.0f}. "
            f"The top 1% of items make up {popularity['listed_top_share']:.0f}% "
            f"of the lists and {popularity['target_top_share']:.0f}% of the targets."
        )


def _print_slices(result: "Evaluation") -> None:
    from starhop.scoring import percent

    names = [f"{metric}@{k}" for k in result.ks for metric in ("recall", "mrr")]
    for title, view in result.views:
        say(f"\nSlices, {title}:")
        rows = (
            [_SLICES[kind], band, f"{scores['examples']:,}", *(percent(scores[name]) for name in names)]
            for kind, bands in view["slices"].items()
            for band, scores in bands.items()
            if scores["examples"]
        )
        print_table(["by", "slice", "examples", *names], rows, text_columns=2)
