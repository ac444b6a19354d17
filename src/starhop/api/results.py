"""What a model answers."""

from dataclasses import dataclass, replace
from typing import Any

from starhop.inference.predictor import Reason
from starhop.support.frames import frame_of


@dataclass(frozen=True, init=False)
class Item:
    id: str
    score: float
    """Orders one list. Scores are not comparable between lists or models."""
    reasons: list[Reason] | None = None
    """With `explain`, the strongest first."""
    title: str | None = None
    """From the catalogue, if the model has one."""
    fields: dict[str, Any] | None = None
    """The catalogue's columns that were asked for. A missing value is None."""

    def __init__(
        self,
        id: str,
        score: float,
        reasons: list[Reason] | None = None,
        title: str | None = None,
        fields: dict[str, Any] | None = None,
    ) -> None:
        """In half the time of a frozen dataclass's own, which a long list would notice."""
        own = self.__dict__
        own["id"], own["score"], own["reasons"] = id, score, reasons
        own["title"], own["fields"] = title, fields

    def with_reasons(self, reasons: list[Reason]) -> "Item":
        return Item(self.id, self.score, reasons, self.title, self.fields)


@dataclass(frozen=True)
class Click:
    id: str
    weight: float
    """The click's share in the network's scores for this list. The weights sum to 1."""
    title: str | None = None


@dataclass(frozen=True)
class Recommendation:
    items: list[Item]
    unknown: list[str]
    """The clicked ids that the model has never seen. They were skipped."""
    fallback: bool
    """Whether no click was known, so that the list is what is popular lately."""
    clicks: list[Click] | None = None
    """With `explain`, the known clicks, oldest first. Empty for a model without a network."""
    unmatched: list[str] | None = None
    """If the request named something that no item has: each rule with the name, such as `brands: Acne`."""

    def as_dict(self) -> dict[str, Any]:
        """As JSON values, without the fields that were not asked for."""
        return _plain(self)

    def to_frame(self) -> Any:
        """A pandas data frame with one row an item."""
        return frame_of({**_plain(replace(item, fields=None)), **(item.fields or {})} for item in self.items)


def _plain(record: Any) -> dict[str, Any]:
    """Several times faster than `dataclasses.asdict`, which copies every value."""
    if type(record) is Item and record.reasons is None and record.fields is None:  # As most are.
        if record.title is None:
            return {"id": record.id, "score": record.score}
        return {"id": record.id, "score": record.score, "title": record.title}
    return {
        key: (value.copy() if not value or isinstance(value[0], str) else list(map(_plain, value)))
        if isinstance(value, list)
        else value
        for key, value in vars(record).items()
        if value is not None
    }
