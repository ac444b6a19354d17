"""`starhop data`: the public benchmarks."""

from pathlib import Path
from typing import Annotated

import typer

from starhop.cli.output import JsonOption, print_json, remark, say
from starhop.datasets.downloads import BENCHMARKS, GITHUB, fetch_benchmark

app = typer.Typer(help="Download the public benchmarks.", no_args_is_help=True, rich_markup_mode=None)


@app.callback()
def _group() -> None:
    """Keeps `get` a subcommand, though it is the only one."""


@app.command()
def get(
    name: Annotated[str, typer.Argument(metavar="NAME", help=f"One of: {', '.join(BENCHMARKS)}.")],
    cache: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", envvar="STARHOP_CACHE", help="By default, your user's cache folder."),
    ] = None,
    mirror: Annotated[str, typer.Option(metavar="URL", help="A server with the same paths.")] = GITHUB,
    as_json: JsonOption = False,
) -> None:
    """Download a benchmark, check its hashes and print its folder."""
    folder = fetch_benchmark(name, cache, mirror)
    published = BENCHMARKS[name]
    if as_json:
        print_json(
            {"name": name, "path": str(folder), "credit": published.credit, "sha256": published.hashes}
        )
    else:
        remark(f"Data from {published.credit}, under its own terms, as prepared in {published.repository}.")
        say(str(folder))
