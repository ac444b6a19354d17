"""What the service takes and gives, and its limits."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from starhop.catalogue.request_schema import (
    MAX_K,
    Dial,
    ItemId,
    ListBody,
    ListQuery,
    Name,
    RulesBody,
    StrictBody,
)
from starhop.live.events import Context, Event, ItemChange

MAX_BODY_BYTES = 1_000_000
MAX_CLICKS = 500
MAX_BATCH = 100
MAX_EVENTS = 1000
MAX_RANKED = 5000

Clicks = Annotated[list[ItemId], Field(max_length=MAX_CLICKS, fail_fast=True)]
Names = Annotated[list[Name], Field(max_length=MAX_CLICKS, fail_fast=True)]


class _Query(StrictBody):
    """In a query string all is text, and a list repeats its key."""

    model_config = ConfigDict(strict=False)


class _Explainable(StrictBody):
    explain: bool = Field(False, description="Add each item's reasons and each click's weight. Slower.")


class _Visitor(StrictBody):
    session: ItemId | None = Field(None, description="With a journal: the list is recorded for this session.")


class _Session(StrictBody):
    clicks: Clicks | None = Field(None, description="The session, oldest first.")
    session: ItemId | None = Field(
        None, description="With a journal: the session's id, which can stand for its clicks."
    )
    context: Context | None = Field(None, description="With a journal: such as the visitor's region.")
    events: Names | None = Field(None, description="Each click's type: view, cart or purchase.")


class RecommendRequest(ListBody, _Session):
    pass


class RankRequest(RulesBody, _Session, _Explainable):
    items: list[ItemId] = Field(max_length=MAX_RANKED, fail_fast=True, description="In the caller's order.")
    blend: Dial = Field(0, description="The weight of that order, from 0 to 1.")


class SimilarRequest(ListBody, _Visitor, _Explainable):
    item: ItemId


class SimilarQuery(ListQuery, _Query):
    item: Name


class TogetherRequest(ListBody, _Visitor, _Explainable):
    items: Clicks = Field(description="A product, or a cart in any order.")


class TrendingRequest(ListBody, _Visitor, _Explainable):
    clicks: Clicks = Field([], description="The session's items, which are left out.")


class TrendingQuery(ListQuery, _Query):
    clicks: Names = []


class PlacementQuery(_Explainable, _Query):
    clicks: Names = Field([], description="The session, oldest first.")
    events: Names = Field([], description="Each click's type.")
    items: Names = Field([], description="What the page is about: its product, or the cart.")
    session: Name | None = Field(
        None, min_length=1, description="Puts the visitor in an arm, and records the list."
    )
    context: Names = Field([], max_length=16, description="Each as NAME=VALUE.")


class SearchQuery(_Query):
    model_config = ConfigDict(extra="ignore")
    q: str = Field("", max_length=200)
    k: int = Field(20, ge=1, le=MAX_K)
    offset: int = Field(0, ge=0, le=100_000, description="The matches to skip.")
    fields: Names = []


class ExplainableRequest(RecommendRequest, _Explainable):
    pass


class BatchRequest(StrictBody):
    requests: list[RecommendRequest] = Field(max_length=MAX_BATCH, fail_fast=True)


class EventsRequest(StrictBody):
    events: list[Event] = Field(max_length=MAX_EVENTS, fail_fast=True, strict=False)


class ItemsRequest(StrictBody):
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
    fields: dict[str, Any] | None = None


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
    unmatched: list[str] | None = Field(None, description="Each a rule, and a name in it that no item has.")
    list_: str | None = Field(None, alias="list", description="With a journal: the id to send with a click.")


class PlacementResponse(ListResponse):
    """To the public, only `placement`, `list`, and each item's `id` and `fields`."""

    placement: str
    arm: str


class PlacementsResponse(BaseModel):
    placements: dict[str, dict[str, Any]]
    problem: str | None = Field(description="Why the file as it is now was refused.")


class ShownItem(BaseModel):
    id: str
    title: str | None
    lists: int


class ShownResponse(BaseModel):
    lists: int
    items: list[ShownItem]


class BatchResponse(BaseModel):
    results: list[ListResponse]
    version: str


class SearchResponse(BaseModel):
    items: list[str]
    titles: dict[str, str] | None = None
    fields: dict[str, dict[str, Any]] | None = None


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
    columns: list[str] = Field(description="The names that `fields` and `where` take.")
    live: bool = Field(description="Whether the server has a journal.")


class ErrorResponse(BaseModel):
    detail: str
