"""Arguments and options that several commands share."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from starhop.cli.output import remark
from starhop.errors import SettingsError

if TYPE_CHECKING:
    from starhop.catalogue.feed import Feed
    from starhop.logs.dataset import Dataset

Data = Annotated[
    list[str], typer.Argument(metavar="DATA...", help="Logs, a journal, or one benchmark folder.")
]
ModelFolder = Annotated[Path, typer.Argument(metavar="MODEL", help="A folder that `train` wrote.")]
Code = Annotated[
    str | None, typer.Option(metavar="FILE.py:CLASS", help="Run this code to open a model of your own.")
]
RECIPE = typer.Option(metavar="fast|best|paper", help="Starhop's settings, slower ones, or the authors'.")
Recipe = Annotated[str, RECIPE]
Holdout = Annotated[
    str | None, typer.Option(metavar="7d|10%|DATE", help="Keep the newest sessions unseen, to score on.")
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
Items = Annotated[
    str | None, typer.Option("--items", metavar="FILE", help="A catalogue: ids, titles, prices and so on.")
]
ItemsColumns = Annotated[
    list[str] | None,
    typer.Option("--items-column", metavar="ROLE=NAME", help="A column of the catalogue. Repeatable."),
]
ItemsEncoding = Annotated[str | None, typer.Option(metavar="NAME", help="Of a catalogue that is not UTF-8.")]
OrdersFile = Annotated[
    str | None, typer.Option("--orders", metavar="FILE", help="Orders, a row for each line, for `together`.")
]
OrdersColumns = Annotated[
    list[str] | None,
    typer.Option(
        "--orders-column", metavar="ROLE=NAME", help="Of the orders: order, item, user or time. Repeatable."
    ),
]
Force = Annotated[bool, typer.Option("--force", help="Go on although the new data looks broken.")]
Keep = Annotated[
    str | None,
    typer.Option(metavar="N|90d", help="The most clicks, or the oldest, that the model remembers."),
]
Journal = Annotated[
    str | None, typer.Option(metavar="FILE|redis://HOST:PORT", help="Where the site's events are stored.")
]


def catalogue_columns(items: str | None, pairs: list[str] | None, encoding: str | None) -> dict[str, str]:
    """What --items-column says, by role."""
    if items is None and (pairs or encoding):
        raise SettingsError("--items-column and --items-encoding go with --items FILE.")
    return _by_role(pairs, "--items-column", "id=sku")


def _by_role(pairs: list[str] | None, option: str, example: str) -> dict[str, str]:
    columns = {}
    for role, equals, name in (pair.partition("=") for pair in pairs or []):
        if not equals:
            raise SettingsError(f"{option} is written ROLE=NAME, such as {example}, not {role!r}.")
        columns[role.strip()] = name.strip()
    return columns


def read_catalogue(
    items: str | None,
    pairs: list[str] | None,
    encoding: str | None,
    like: "Feed | None",
    partial: bool,
    threads: int | None,
    tell: Callable[[str], None],
    ids: Collection[str] = (),
) -> "Feed | None":
    """Read --items as the last catalogue was read, but for the options given, and tell what was decided."""
    from starhop.api.arguments import thread_count
    from starhop.catalogue.read import read_like

    columns = catalogue_columns(items, pairs, encoding)
    if items is None:
        return None
    feed = read_like(items, encoding, columns, like, partial, thread_count(threads), ids)
    roles = ", ".join(f"{role}: {name}" for role, name in feed.columns.items())
    kind = "file to merge" if partial else "catalogue"
    for line in (
        f"The {kind} has {len(feed):,} items, {feed.available.sum():,} available ({roles}).",
        *feed.notes,
    ):
        tell(line)
    return feed


def read_data(data: list[str], tell: Callable[[str], None] = remark, **options: Any) -> "Dataset":
    """Read DATA, and tell the user what was dropped or decided."""
    import starhop

    log = starhop.read_log(data, **options)
    for line in log.remarks():
        tell(line)
    return log


def read_order_file(
    path: str | None,
    pairs: list[str] | None,
    like: dict[str, Any],
    threads: int | None,
    tell: Callable[[str], None],
) -> "Dataset | None":
    from starhop.api.orders import read_orders

    columns = _by_role(pairs, "--orders-column", "order=number")
    if columns.keys() - {"order", "item", "user", "time"} or (columns and path is None):
        raise SettingsError(
            "--orders-column goes with --orders FILE, and its roles are order, item, user and time."
        )
    if path is None:
        return None
    log = read_orders(
        path,
        like,
        threads,
        **{"session" if role == "order" else role: name for role, name in columns.items()},
    )
    tell(f"The orders: {len(log.sessions):,}, with {len(log.sessions.clicks):,} lines.")
    if log.dropped:
        tell(log.remarks()[0])
    return log
