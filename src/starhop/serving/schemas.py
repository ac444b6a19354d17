"""What the service takes and gives, and its limits."""

from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, create_model

from starhop.catalogue.request import RULES
from starhop.live.events import MAX_ID_LENGTH, Context, Event, ItemChange

MAX_BODY_BYTES = 1_000_000
MAX_CLICKS = 500
MAX_K = 500
MAX_BATCH = 100
MAX_LISTED_IDS = 50_000
MAX_EVENTS = 1000
MAX_NAMES = 1000

Name = Annotated[str, StringConstraints(max_length=MAX_ID_LENGTH)]
Names = Annotated[list[Name], Field(max_length=MAX_NAMES, fail_fast=True)]
ItemId = Name | int
Ids = Annotated[list[ItemId], Field(max_length=MAX_LISTED_IDS, fail_fast=True)]


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


_FIELDS: dict[str, Any] = {
    "flag": bool,
    "ids": Ids | None,
    "names": Names | None,
    "price": Annotated[float, Field(allow_inf_nan=False)] | None,
    "count": Annotated[int, Field(ge=1, le=MAX_K)] | None,
}
_RULES: dict[str, Any] = {
    name: (_FIELDS[rule.kind], Field(False if rule.kind == "flag" else None, description=rule.meaning))
    for name, rule in RULES.items()
}


class _Length(_Body):
    k: int = Field(10, ge=1, le=MAX_K, description="The length of the list.")


if TYPE_CHECKING:
    _ListRequest = _Length
else:
    _ListRequest = create_model("_ListRequest", __base__=_Length, **_RULES)


class SimilarRequest(_ListRequest):
    """In a query string, where all is text and a list repeats its key."""

    model_config = ConfigDict(strict=False)
    item: Name


class RecommendRequest(_ListRequest):
    clicks: list[ItemId] | None = Field(
        None, max_length=MAX_CLICKS, fail_fast=True, description="The session, oldest first."
    )
    session: ItemId | None = Field(
        None, description="With a journal: the session's id, in place of its clicks."
    )
    context: Context | None = Field(None, description="With a journal: such as the visitor's region.")
    events: list[Name] | None = Field(
        None, max_length=MAX_CLICKS, fail_fast=True, description="Each click's type: view, cart or purchase."
    )


class ExplainableRequest(RecommendRequest):
    explain: bool = Field(False, description="Add each item's reasons and each click's weight. Slower.")


class BatchRequest(_Body):
    requests: list[RecommendRequest] = Field(max_length=MAX_BATCH, fail_fast=True)


class EventsRequest(_Body):
    events: list[Event] = Field(max_length=MAX_EVENTS, fail_fast=True, strict=False)


class ItemsRequest(_Body):
    items: list[ItemChange] = Field(max_length=MAX_EVENTS, fail_fast=True, strict=False)


class ReasonSchema(BaseModel):
    kind: str
    text: str
    contribution: float | None = None


class ItemSchema(BaseModel):
    id: str
    score: float
    reasons: list[ReasonSchema] | None = None
    title: str | None = None


class ClickSchema(BaseModel):
    id: str
    weight: float
    title: str | None = None


class ListResponse(BaseModel):
    items: list[ItemSchema]
    unknown: list[str] = Field(description="Clicked ids that the model has never seen. They were skipped.")
    fallback: bool = Field(
        description="Whether no click was known, so that the list is what is popular lately."
    )
    version: str = Field(description="Names the model that answered.")
    clicks: list[ClickSchema] | None = None
    titles: dict[str, str] | None = Field(None, description="Of the clicks, if there is a catalogue.")


class BatchResponse(BaseModel):
    results: list[ListResponse]
    version: str


class SearchResponse(BaseModel):
    items: list[str]
    titles: dict[str, str] | None = None


class HealthResponse(BaseModel):
    status: str
    version: str


class ModelResponse(BaseModel):
    version: str
    model: str
    release: str
    recipe: str
    view: str
    cutoff: str | None = Field(description="The model has learned no click after this time.")
    trained: dict[str, Any]
    validation: dict[str, Any]
    settings: dict[str, Any]
    notes: list[str]
    updates: int
    events: dict[str, int] = Field(description="The training clicks of each type, if they had types.")


class ErrorResponse(BaseModel):
    detail: str
