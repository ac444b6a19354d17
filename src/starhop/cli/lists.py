"""`starhop rank`, `similar`, `together` and `trending`, and how any list is printed."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from starhop.cli import options
from starhop.cli.output import JsonOption, print_json, print_table, remark, say
from starhop.cli.rule_options import with_rules

if TYPE_CHECKING:
    from starhop.api.model import Model
    from starhop.api.results import Recommendation

Clicks = Annotated[
    list[str] | None, typer.Argument(metavar="[ITEM]...", help="The session's clicks, oldest first.")
]
Length = Annotated[int, typer.Option("-k", metavar="N", help="List length.")]
Explain = Annotated[bool, typer.Option("--explain", help="Say why each item is listed.")]


@with_rules
def rank(
    folder: options.ModelFolder,
    items: Annotated[list[str], typer.Argument(metavar="ITEM...", help="The items to order.")],
    clicks: Annotated[
        list[str] | None, typer.Option("--click", metavar="ID", help="A click, oldest first. Repeatable.")
    ] = None,
    events: Annotated[str | None, typer.Option(metavar="view,cart", help="The type of each click.")] = None,
    blend: Annotated[float, typer.Option(metavar="0..1", help="The weight of the items' given order.")] = 0,
    explain: Explain = False,
    code: options.Code = None,
    as_json: JsonOption = False,
    *,
    request: dict[str, Any],
) -> None:
    """Order a category page or search results for a session."""
    import starhop

    model, types = starhop.load(folder, code), None if events is None else events.split(",")
    show(
        model, model.rank(clicks or [], items, blend=blend, events=types, explain=explain, **request), as_json
    )


@with_rules
def similar(
    folder: options.ModelFolder,
    item: Annotated[str, typer.Argument(metavar="ITEM")],
    k: Length = 10,
    explain: Explain = False,
    code: options.Code = None,
    as_json: JsonOption = False,
    *,
    request: dict[str, Any],
) -> None:
    """List the items most like one."""
    import starhop

    model = starhop.load(folder, code)
    show(model, model.similar(item, k, explain=explain, **request), as_json)


@with_rules
def together(
    folder: options.ModelFolder,
    items: Annotated[list[str], typer.Argument(metavar="ITEM...", help="A product, or a cart in any order.")],
    k: Length = 10,
    explain: Explain = False,
    code: options.Code = None,
    as_json: JsonOption = False,
    *,
    request: dict[str, Any],
) -> None:
    """List what is bought with these items."""
    import starhop

    model = starhop.load(folder, code)
    result = model.together(items, k, explain=explain, **request)
    show(model, result, as_json, "No item that the rules allow was bought with these by enough customers.")


@with_rules
def trending(
    folder: options.ModelFolder,
    k: Length = 10,
    explain: Explain = False,
    code: options.Code = None,
    as_json: JsonOption = False,
    *,
    request: dict[str, Any],
) -> None:
    """List the items that are clicked more now than they usually are."""
    import starhop

    model = starhop.load(folder, code)
    show(model, model.trending(k, explain=explain, **request), as_json)


def show(model: "Model", result: "Recommendation", as_json: bool, if_empty: str = "") -> None:
    if as_json:
        print_json({**result.as_dict(), "version": model.version})
    else:
        print_recommendation(result, if_empty)


def print_recommendation(result: "Recommendation", if_empty: str = "") -> None:
    if result.unknown:
        remark(f"Skipped clicks on items that the model has not seen: {', '.join(result.unknown)}")
    if result.unmatched:
        remark(f"No item matches {'; '.join(result.unmatched)}")
    if result.fallback:
        remark("With no known click, this list is what is popular lately.")
    items = result.items
    if not items:
        remark(if_empty or "The rules leave no item to list.")
        return
    columns = {
        "rank": [str(rank) for rank in range(1, len(items) + 1)],
        "item": [item.id for item in items],
        "title": ["" if item.title in (None, item.id) else str(item.title) for item in items],
        **{name: [_text((item.fields or {})[name]) for item in items] for name in items[0].fields or ()},
        "score": [f"{item.score:.3f}" for item in items],
        "why": ["\n".join(reason.text for reason in item.reasons or []) for item in items],
    }
    shown = {name: cells for name, cells in columns.items() if any(cells)}
    print_table(
        list(shown), zip(*shown.values(), strict=True), text_columns=len(shown) - ("why" not in shown)
    )
    if result.clicks:
        say(
            "The network's weight on each click: "
            + ", ".join(f"{click.title or click.id} {click.weight:.0%}" for click in result.clicks)
        )


def _text(value: Any) -> str:
    return "" if value is None else str(value)
