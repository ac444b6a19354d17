"""`starhop evaluate`."""

from typing import TYPE_CHECKING, Any

from starhop.cli import options
from starhop.cli.log_options import describe_reading, with_log_options
from starhop.cli.output import JsonOption, print_json, print_table, remark, say

if TYPE_CHECKING:
    from starhop.scoring import Evaluation


@with_log_options
def evaluate(
    folder: options.ModelFolder,
    data: options.Data,
    ks: options.Ks = None,
    code: options.Code = None,
    as_json: JsonOption = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Score a model on the sessions that come after its training data."""
    from starhop import api
    from starhop.bars import Bars
    from starhop.logs.log import Log

    model, progress = api.load(folder, code), Bars()
    log = api.read_log(data, like=model.facts.reading, progress=progress, **reading)
    if isinstance(log, Log):
        for line in describe_reading(log):
            remark(line)
    result = api.evaluate(model, log, ks or 20, progress=progress)
    if as_json:
        print_json(dict(result))
    else:
        print_evaluation(result)


def print_evaluation(result: "Evaluation") -> None:
    header, *rows = result.table()
    say(f"Scores in percent on {result['sessions']:,} sessions that the model has not seen:")
    print_table(header, rows)
    if result["unseen_targets"]:
        say(f"{result['unseen_targets']:,} targets never occur in training, and count as misses.")
