"""`starhop status`."""

from dataclasses import asdict
from typing import Annotated

import typer

from starhop.cli import options
from starhop.cli.output import JsonOption, duration, print_json, say


def status(
    folder: options.ModelFolder,
    max_age: Annotated[
        str | None, typer.Option(metavar="36h", help="Exit with status 1 if the model is older than this.")
    ] = None,
    journal: options.Journal = None,
    as_json: JsonOption = False,
) -> None:
    """Show the age of the model, of its catalogue and of the journal's newest event."""
    import starhop
    from starhop.api.arguments import span
    from starhop.sessions import SECOND

    limit = None if max_age is None else span("--max-age", max_age) / SECOND
    found = starhop.status(folder, journal)
    is_stale = limit is not None and found.model_age > limit
    if as_json:
        print_json({**asdict(found), "stale": is_stale})
    else:
        say(f"Model {found.version} has learned nothing newer than {duration(found.model_age)} ago.")
        if found.catalogue_age is not None:
            say(f"Its catalogue arrived {duration(found.catalogue_age)} ago.")
        if found.event_age is not None:
            say(f"The journal's newest event arrived {duration(found.event_age)} ago.")
        elif journal:
            say("The journal holds no events.")
        if is_stale:
            say(f"The model is older than --max-age {max_age}. Is `starhop update` running?")
    if is_stale:
        raise typer.Exit(1)
