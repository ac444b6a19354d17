"""`starhop forget`."""

from dataclasses import asdict
from typing import Annotated

import typer

from starhop.cli import options
from starhop.cli.output import JsonOption, print_json, say


def forget(
    folder: options.ModelFolder,
    user: Annotated[
        str | None, typer.Option(metavar="ID", help="Remove all of this user's sessions.")
    ] = None,
    session: Annotated[str | None, typer.Option(metavar="ID", help="Remove this session.")] = None,
    journal: options.Journal = None,
    code: options.Code = None,
    as_json: JsonOption = False,
) -> None:
    """Remove a person's clicks from the model, the previous model and the journal."""
    import starhop

    result = starhop.forget(folder, user=user, session=session, journal=journal, code=code)
    if as_json:
        print_json(asdict(result))
        return
    places = {"the model": result.model, "the previous model": result.previous_model}
    places |= {"the journal": result.journal} if journal else {}
    say(
        "Clicks removed from "
        + "; from ".join(f"{place}: {count:,}" for place, count in places.items())
        + "."
    )
    if result.orders:
        say(f"Orders removed: {result.orders:,}.")
    for note in result.notes:
        say(note)
