"""What may be asked of any list. Python's keywords, the command's options and HTTP's fields follow this."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypedDict, get_type_hints

Ids = Iterable[str | int]


@dataclass(frozen=True)
class Rule:
    kind: Literal["flag", "ids", "names", "price", "count", "dial", "columns", "where", "boosts", "pins"]
    option: str
    """On the command line."""
    meaning: str
    role: str | None = None
    """The column that it needs in the catalogue. With `id`, any catalogue will do."""


class Request(TypedDict, total=False):
    """None is the same as leaving a rule out."""

    repeats: Annotated[bool, Rule("flag", "--repeats", "Allow the session's own items.")]
    exclude: Annotated[Ids | None, Rule("ids", "--exclude", "Leave these items out.")]
    only: Annotated[Ids | None, Rule("ids", "--only", "List no other items.")]
    categories: Annotated[
        Iterable[str] | None, Rule("names", "--category", "List no other categories.", "category")
    ]
    brands: Annotated[Iterable[str] | None, Rule("names", "--brand", "List no other brands.", "brand")]
    exclude_categories: Annotated[
        Iterable[str] | None, Rule("names", "--exclude-category", "Leave these categories out.", "category")
    ]
    exclude_brands: Annotated[
        Iterable[str] | None, Rule("names", "--exclude-brand", "Leave these brands out.", "brand")
    ]
    min_price: Annotated[float | None, Rule("price", "--min-price", "The lowest price.", "price")]
    max_price: Annotated[float | None, Rule("price", "--max-price", "The highest price.", "price")]
    max_per_category: Annotated[
        int | None, Rule("count", "--max-per-category", "The most items of one category.", "category")
    ]
    max_per_brand: Annotated[
        int | None, Rule("count", "--max-per-brand", "The most items of one brand.", "brand")
    ]
    where: Annotated[
        Mapping[str, Any] | None,
        Rule("where", "--where", "List only items with these values in the catalogue.", "id"),
    ]
    boost: Annotated[
        Iterable[Mapping[str, Any]] | None,
        Rule("boosts", "--boost", "Divide some items' places by a factor."),
    ]
    pin: Annotated[
        Iterable[Mapping[str, Any]] | None, Rule("pins", "--pin", "Put an item in a position, from 1.")
    ]
    diversity: Annotated[float | None, Rule("dial", "--diversity", "From 0 to 1: move alike items apart.")]
    novelty: Annotated[float | None, Rule("dial", "--novelty", "From 0 to 1: move best sellers down.")]
    fields: Annotated[
        Iterable[str] | None,
        Rule("columns", "--field", "Give these columns of the catalogue with each item.", "id"),
    ]


_HINTS: dict[str, Any] = get_type_hints(Request, include_extras=True)
RULES: dict[str, Rule] = {name: hint.__metadata__[0] for name, hint in _HINTS.items()}
