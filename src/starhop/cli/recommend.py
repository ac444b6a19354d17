"""`starhop recommend`."""

from typing import TYPE_CHECKING, Annotated

import typer

from starhop.cli import options
from starhop.cli.output import JsonOption, print_json, print_table, remark, say

if TYPE_CHECKING:
    from starhop.model import Recommendation


def recommend(
    folder: options.ModelFolder,
    clicks: Annotated[
        list[str] | None, typer.Argument(metavar="[ITEM]...", help="The session's clicks, oldest first.")
    ] = None,
    k: Annotated[int, typer.Option("-k", metavar="N", help="List length.")] = 10,
    repeats: Annotated[bool, typer.Option("--repeats", help="Allow the session's own items.")] = False,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Leave an item out. Repeatable.")
    ] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Say why each item is listed.")] = False,
    code: options.Code = None,
    as_json: JsonOption = False,
) -> None:
    """List the items that a session is most likely to click next."""
    from starhop import api

    result = api.load(folder, code).recommend(
        clicks or [], k, repeats=repeats, exclude=exclude or [], explain=explain
    )
    if as_json:
        print_json(result.as_dict())
    else:
        print_recommendation(result)


def print_recommendation(result: "Recommendation") -> None:
    if result.unknown:
        remark(f"Skipped clicks on items that the model has not seen: {', '.join(result.unknown)}")
    if result.fallback:
        remark("With no known click, this list is what is popular lately.")
    rows = [[str(rank), item.id, f"{item.score:.3f}"] for rank, item in enumerate(result.items, 1)]
    if result.clicks is None:
        print_table(["rank", "item", "score"], rows, text_columns=2)
        return
    why = ("\n".join(reason.text for reason in item.reasons or []) for item in result.items)
    print_table(
        ["rank", "item", "score", "why"],
        ([*row, text] for row, text in zip(rows, why, strict=True)),
        text_columns=4,
    )
    if result.clicks:
        say(
            "The network's weight on each click: "
            + ", ".join(f"{click.id} {click.weight:.0%}" for click in result.clicks)
        )
