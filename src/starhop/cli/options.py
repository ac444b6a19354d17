"""Arguments and options that several commands share."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from starhop.errors import SettingsError

Data = Annotated[list[str], typer.Argument(metavar="DATA...", help="Logs, or one benchmark folder.")]
ModelFolder = Annotated[Path, typer.Argument(metavar="MODEL", help="A folder that `train` wrote.")]
Code = Annotated[
    str | None, typer.Option(metavar="FILE.py:CLASS", help="Run this code to open a model of your own.")
]
Recipe = Annotated[str, typer.Option(metavar="fast|paper", help="Starhop's settings, or the authors'.")]
Holdout = Annotated[
    str | None, typer.Option(metavar="7d|10%", help="Keep the newest sessions unseen, to score the model on.")
]
AimAtRepeats = Annotated[
    bool, typer.Option("--repeats", help="Aim at lists that may hold the session's own items, as papers do.")
]
MinCount = Annotated[int, typer.Option(metavar="N", help="Leave out items with fewer training clicks.")]
Threads = Annotated[int | None, typer.Option(metavar="N", help="By default one a core, up to 8.")]
Device = Annotated[str, typer.Option(metavar="auto|cpu|cuda", help="Where networks train.")]
Ks = Annotated[
    list[int] | None, typer.Option("-k", metavar="N", help="List length, 20 by default. Repeatable.")
]


def parse_settings(pairs: Iterable[str]) -> dict[str, str]:
    settings = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise SettingsError(f"A setting is written KEY=VALUE, such as epochs=5, not {pair!r}.")
        settings[key.strip()] = value.strip()
    return settings
