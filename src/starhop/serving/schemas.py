"""What the service takes and gives, and its limits."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

MAX_BODY_BYTES = 1_000_000
MAX_CLICKS = 500
MAX_K = 500
MAX_BATCH = 100
MAX_LISTED_IDS = 50_000
MAX_ID_LENGTH = 2048

ItemId = Annotated[str, StringConstraints(max_length=MAX_ID_LENGTH)] | int
Ids = Annotated[list[ItemId], Field(max_length=MAX_LISTED_IDS, fail_fast=True)]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Question(_Request):
    clicks: list[ItemId] = Field(
        max_length=MAX_CLICKS, fail_fast=True, description="The session, oldest first."
    )
    k: int = Field(10, ge=1, le=MAX_K, description="The length of the list.")
    repeats: bool = Field(False, description="Whether the session's own items may be listed.")
    exclude: Ids = Field(default_factory=list, description="Items to leave out.")
    only: Ids | None = Field(None, description="If given, no other item is listed.")


class SingleQuestion(Question):
    explain: bool = Field(False, description="Add each item's reasons and each click's weight. Slower.")


class BatchQuestion(_Request):
    requests: list[Question] = Field(max_length=MAX_BATCH, fail_fast=True)


class Reason(BaseModel):
    kind: str
    text: str
    contribution: float | None = None


class Item(BaseModel):
    id: str
    score: float
    reasons: list[Reason] | None = None


class Click(BaseModel):
    id: str
    weight: float


class Answer(BaseModel):
    items: list[Item]
    unknown: list[str] = Field(description="Clicked ids that the model has never seen. They were skipped.")
    fallback: bool = Field(
        description="Whether no click was known, so that the list is what is popular lately."
    )
    version: str = Field(description="Names the model that answered.")
    clicks: list[Click] | None = None


class BatchAnswer(BaseModel):
    results: list[Answer]
    version: str


class Found(BaseModel):
    items: list[str]


class Health(BaseModel):
    status: str
    version: str


class About(BaseModel):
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


class Problem(BaseModel):
    detail: str
