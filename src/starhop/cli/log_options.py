"""The options that every command that reads a log shares."""

from typing import Annotated, Any

import typer

from starhop.cli.option_groups import option_group

_OPTIONS = {
    "session": ("COLUMN", "Session column: a name, a number from 1, or none. Found by its usual names."),
    "user": (
        "COLUMN",
        "User column, or none for one visitor's log. With a session column, both identify a session.",
    ),
    "item": ("COLUMN", "Item column, which may hold lists, or all if each line is a session."),
    "time": ("COLUMN", "Time column, or none."),
    "order": ("COLUMN", "Column that orders a session's clicks, or file to keep equal times in file order."),
    "event": ("COLUMN", "Event type column, or none."),
    "events": ("NAME,...", "Event types to keep. By default views, carts and purchases."),
    "time_format": ("FORMAT", "day-first, month-first, unix-ms, excel, or a pattern such as %d/%m/%y %H:%M."),
    "encoding": ("NAME", "Encoding of text that is not UTF-8, such as cp1252 or utf-16."),
    "gap": ("SPAN", "Cut sessions at longer pauses than this. 30m where there is no session column."),
    "query": ("SQL", "A SELECT from the table named log that gives one row a click."),
    "robots": ("drop|keep", "Sessions that no person could have made. Dropped by default."),
    "stray_times": ("drop|keep", "Clicks dated far outside the rest of the log. Dropped by default."),
    "max_session_clicks": ("N", "A session's later clicks are dropped. 1,000 by default."),
    "context": (
        "COLUMN",
        "A column such as region or device, within which live lists count popularity. Repeatable.",
    ),
}


def _annotation(name: str) -> Any:
    metavar, description = _OPTIONS[name]
    kind = list[str] if name == "context" else str
    return Annotated[
        kind | None, typer.Option("--" + name.replace("_", "-"), metavar=metavar, help=description)
    ]


with_log_options = option_group("reading", {name: _annotation(name) for name in _OPTIONS})
