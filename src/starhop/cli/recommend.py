"""`starhop recommend`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from starhop.cli import lists, options
from starhop.cli.log_options import with_log_options
from starhop.cli.output import JsonOption, print_json, remark, say
from starhop.cli.rule_options import with_rules
from starhop.errors import SettingsError

if TYPE_CHECKING:
    from starhop.api.model import Model


@with_log_options
@with_rules
def recommend(
    folder: options.ModelFolder,
    clicks: lists.Clicks = None,
    k: lists.Length = 10,
    sessions: Annotated[
        list[str] | None,
        typer.Option(metavar="LOG", help="Make a list for each session of a log or a journal. Repeatable."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="FILE", help="Those lists' file: .csv, .parquet or .jsonl."),
    ] = None,
    abandoned: Annotated[
        bool, typer.Option("--abandoned", help="Only the sessions that left a cart.")
    ] = False,
    since: Annotated[
        str | None, typer.Option(metavar="1d", help="Only the sessions that end this near to the log's end.")
    ] = None,
    carry: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Copy this column of the log. Repeatable.")
    ] = None,
    explain: lists.Explain = False,
    threads: options.Threads = None,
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
        or ((reading or abandoned or since or carry) and not sessions)
    ):
        raise SettingsError(
            "Give either the items of one session, or --sessions LOG with -o FILE. "
            "--explain goes with the first, and the options for reading a log with the second."
        )
    model = starhop.load(folder, code)
    rules = {"k": k, **request}
    if sessions and output:
        reading |= {"carry": carry} if carry else {}
        count = _write_lists(model, sessions, output, reading, rules, abandoned, since, threads)
        if as_json:
            print_json({"file": str(output), "sessions": count, "version": model.version})
        else:
            say(f"Wrote the lists of {count:,} sessions to {output}.")
        return
    types = None if events is None else events.split(",")
    lists.show(model, model.recommend(clicks or [], events=types, explain=explain, **rules), as_json)


def _write_lists(
    model: "Model",
    logs: list[str],
    output: Path,
    reading: dict[str, Any],
    rules: dict[str, Any],
    abandoned: bool,
    since: str | None,
    threads: int | None,
) -> int:
    from starhop.api.arguments import span, thread_count
    from starhop.api.lists import audience, bulk, bulk_files
    from starhop.api.read import input_files
    from starhop.support.outputs import ResultFile
    from starhop.support.progress_bars import ProgressBars

    write, progress, file = bulk_files.writer_for(output), ProgressBars(), ResultFile(output, "-o", "lists")
    file.check(input_files(logs))
    age = None if since is None else span("--since", since)
    if unmatched := model.recommend([], **rules).unmatched:
        remark(f"No item matches {'; '.join(unmatched)}")
    layout = bulk.layout_of(model, reading.get("carry", []), abandoned, rules)
    reading = {"like": model.facts.reading, "threads": threads, "progress": progress, **reading}
    log = options.read_data(logs, **reading)
    carts = audience.left_carts(log, audience.removals(log, logs, reading)) if abandoned else None
    chosen = audience.chosen_sessions(log, carts, age)
    with file.writing() as path:
        write(
            path,
            bulk.records(model, log, chosen, carts, layout, progress, rules, thread_count(threads)),
            layout,
        )
    return len(chosen)
