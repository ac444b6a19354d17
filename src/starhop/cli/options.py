"""Arguments and options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from starhop.cli.log_options import describe_reading
from starhop.cli.output import remark

if TYPE_CHECKING:
    from starhop.logs.benchmark import Benchmark
    from starhop.logs.log import Log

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


def read_data(data: list[str], tell: Callable[[str], None] = remark, **options: Any) -> "Log | Benchmark":
    """Read DATA, and tell the user what was dropped or decided."""
    from starhop import api
    from starhop.logs.log import Log

    log = api.read_log(data, **options)
    if isinstance(log, Log):
        for line in describe_reading(log):
            tell(line)
    return log
