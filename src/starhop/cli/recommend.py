"""`starhop recommend`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from starhop.cli import options
from starhop.cli.log_options import with_log_options
from starhop.cli.option_groups import with_rules
from starhop.cli.output import JsonOption, print_json, print_table, remark, say
from starhop.errors import SettingsError

if TYPE_CHECKING:
    from starhop.api.model import Model
    from starhop.api.results import Recommendation


@with_log_options
@with_rules
def recommend(
    folder: options.ModelFolder,
    clicks: Annotated[
        list[str] | None, typer.Argument(metavar="[ITEM]...", help="The session's clicks, oldest first.")
    ] = None,
    k: Annotated[int, typer.Option("-k", metavar="N", help="List length.")] = 10,
    sessions: Annotated[
        list[str] | None,
        typer.Option(metavar="LOG", help="Make a list for each session of a log. Repeatable."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="FILE", help="Those lists' file: .parquet or .jsonl."),
    ] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Say why each item is listed.")] = False,
    code: options.Code = None,
    as_json: JsonOption = False,
    *,
    request: dict[str, Any],
    reading: dict[str, Any],
) -> None:
    """List the items that a session is most likely to click next.

    With the items of one session, --events gives the type of each, as in --events view,cart.
    """
    import starhop

    events = None if sessions else reading.pop("events", None)
    if (
        bool(sessions) != (output is not None)
        or (sessions and (clicks or explain))
        or (reading and not sessions)
    ):
        raise SettingsError(
            "Give either the items of one session, or --sessions LOG with -o FILE. "
            "--explain goes with the first, and the options for reading a log with the second."
        )
    model = starhop.load(folder, code)
    rules = {"k": k, **request}
    if sessions and output:
        count = _write_lists(model, sessions, output, reading, rules)
        if as_json:
            print_json({"file": str(output), "sessions": count, "version": model.version})
        else:
            say(f"Wrote the lists of {count:,} sessions to {output}.")
        return
    result = model.recommend(
        clicks or [], events=None if events is None else events.split(","), explain=explain, **rules
    )
    if as_json:
        print_json({**result.as_dict(), "version": model.version})
    else:
        print_recommendation(result)


def _write_lists(
    model: "Model", logs: list[str], output: Path, reading: dict[str, Any], rules: dict[str, Any]
) -> int:
    from starhop.api import bulk
    from starhop.api.read import input_files
    from starhop.support.outputs import ResultFile
    from starhop.support.progress_bars import ProgressBars

    parquet, progress, file = bulk.is_parquet(output), ProgressBars(), ResultFile(output, "-o", "lists")
    file.check(input_files(logs))
    log = options.read_data(logs, like=model.facts.reading, progress=progress, **reading)
    with file.writing() as path:
        bulk.write_lists(model, log, path, parquet, progress, **rules)
    return len(log.sessions)


def print_recommendation(result: "Recommendation") -> None:
    if result.unknown:
        remark(f"Skipped clicks on items that the model has not seen: {', '.join(result.unknown)}")
    if result.fallback:
        remark("With no known click, this list is what is popular lately.")
    columns = {
        "rank": [str(rank) for rank in range(1, len(result.items) + 1)],
        "item": [item.id for item in result.items],
        "title": [item.title or "" for item in result.items],
        "score": [f"{item.score:.3f}" for item in result.items],
        "why": ["\n".join(reason.text for reason in item.reasons or []) for item in result.items],
    }
    shown = {name: cells for name, cells in columns.items() if any(cells)}
    if shown:
        print_table(
            list(shown), zip(*shown.values(), strict=True), text_columns=len(shown) - ("why" not in shown)
        )
    else:
        remark("The rules leave no item to list.")
    if result.clicks:
        say(
            "The network's weight on each click: "
            + ", ".join(f"{click.title or click.id} {click.weight:.0%}" for click in result.clicks)
        )
