"""A request as it comes from outside the program, over HTTP or in a file, and its limits."""

from typing import TYPE_CHECKING, Annotated, Any, Self, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, create_model, model_validator

from starhop.catalogue.request import RULES

MAX_ID_LENGTH = 2048
MAX_K = 500
MAX_LISTED_IDS = 50_000
MAX_NAMES = 1000
MAX_COLUMNS = 50
MAX_BOOSTS = 100
LARGEST_FACTOR = 100
_UNION_MEMBERS = ("constrained-str", "constrained-float", "int", "float", "bool", "Bounds")

Name = Annotated[str, StringConstraints(max_length=MAX_ID_LENGTH)]
ItemId = Name | int
Number = Annotated[float, Field(allow_inf_nan=False)]
Dial = Annotated[Number, Field(ge=0, le=1)]
Value = Name | bool | Annotated[int, Field(gt=-(10**300), lt=10**300)] | Number
Values = Value | Annotated[list[Value], Field(max_length=MAX_NAMES, fail_fast=True)]


class StrictBody(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Bounds(StrictBody):
    """A column's number lies in a range, ends included, or its value is none of some."""

    min: Number | None = None
    max: Number | None = None
    not_: Values | None = Field(None, alias="not")


Where = Annotated[dict[Name, Bounds | Values], Field(max_length=MAX_COLUMNS)]


class Boost(StrictBody):
    id: ItemId | None = None
    where: Where | None = None
    factor: Number = Field(
        ge=1 / LARGEST_FACTOR,
        le=LARGEST_FACTOR,
        description="With 4, place 20 becomes 5. With 0.5, it becomes 40.",
    )

    @model_validator(mode="after")
    def _names_items(self) -> Self:
        if (self.id is None) == (not self.where):
            raise ValueError("give either id or where")
        return self


class Pin(StrictBody):
    id: ItemId
    position: int = Field(ge=1, le=MAX_LISTED_IDS)


def _many(kind: Any, most: int) -> Any:
    return Annotated[list[kind], Field(max_length=most, fail_fast=True)]


KINDS: dict[str, Any] = {
    "flag": bool,
    "ids": _many(ItemId, MAX_LISTED_IDS),
    "names": _many(Name, MAX_NAMES),
    "columns": _many(Name, MAX_COLUMNS),
    "price": Number,
    "count": Annotated[int, Field(ge=1, le=MAX_K)],
    "dial": Dial,
    "where": Where,
    "boosts": _many(Boost, MAX_BOOSTS),
    "pins": _many(Pin, MAX_K),
}
NESTED = ("where", "boosts", "pins")
"""The kinds that a query string cannot hold."""


def _with_rules(name: str, base: type[BaseModel], left_out: tuple[str, ...] = ()) -> Any:
    fields: dict[str, Any] = {
        key: (bool, Field(False, description=rule.meaning))
        if rule.kind == "flag"
        else (KINDS[rule.kind] | None, Field(None, description=rule.meaning))
        for key, rule in RULES.items()
        if rule.kind not in left_out
    }
    return create_model(name, __base__=base, **fields)


class _Length(StrictBody):
    k: int = Field(10, ge=1, le=MAX_K, description="The length of the list.")


if TYPE_CHECKING:

    class RulesBody(StrictBody): ...

    ListBody: TypeAlias = _Length
    ListQuery: TypeAlias = _Length
else:
    RulesBody = _with_rules("RulesBody", StrictBody)
    ListBody = _with_rules("ListBody", _Length)
    ListQuery = _with_rules("ListQuery", _Length, NESTED)


def first_problem(problems: list[Any], *start: str) -> str:
    """Of pydantic's errors, without the input, which may be huge. For a union, that of the nearest fit."""
    first = problems[0]
    for at, part in enumerate(first["loc"]):
        if part in _UNION_MEMBERS:
            alike = [one for one in problems if one["loc"][:at] == first["loc"][:at]]
            first = min(alike, key=lambda one: (-len(one["loc"]), one["type"].endswith("_type")))
            break
    parts = (
        str(part)[:40]
        for part in (*start, *first["loc"])
        if part not in _UNION_MEMBERS and "[" not in str(part)
    )
    return f"{'.'.join(parts)}: {first['msg'].removeprefix('Value error, ')}."
