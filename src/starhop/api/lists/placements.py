"""Named presets for the lists on a site's pages, from a TOML file."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StringConstraints, TypeAdapter, ValidationError, model_validator

from starhop.api.arguments import Events
from starhop.api.lists.kinds import Context
from starhop.api.live import LiveModel
from starhop.api.model import Model
from starhop.api.results import Recommendation
from starhop.catalogue.request import RULES, Ids
from starhop.catalogue.request_schema import ListBody, first_problem
from starhop.errors import SettingsError, suggestions
from starhop.items import texts, tidy
from starhop.live.shown import CONTROL_ARM, MODEL_ARM, list_id
from starhop.logs.hashes import hash_id
from starhop.sessions import EVENTS

MAX_FILE_BYTES = 1_000_000
PlacementName = Annotated[str, StringConstraints(pattern=r"^[\w-][\w.-]{0,63}$")]
_NOTHING = Recommendation([], [], False)


class Placement(ListBody):
    kind: Literal["next", "similar", "together", "trending", "popular"] = "next"
    starts: datetime | date | None = None
    ends: datetime | date | None = Field(None, description="A day counts to its end.")
    otherwise: PlacementName | None = Field(
        None, description="Answers outside the dates, or for an empty list."
    )
    control: float = Field(
        0, ge=0, le=1, description="The share of the sessions that get the control's list."
    )
    control_shows: Literal["popular", "nothing"] = "popular"

    @model_validator(mode="after")
    def _has_a_span(self) -> Self:
        if self.starts and self.ends and _moment(self.starts, 0) >= _moment(self.ends, 1):
            raise ValueError("it ends before it starts")
        return self

    def is_on(self, now: datetime) -> bool:
        return not (self.starts and now < _moment(self.starts, 0)) and not (
            self.ends and now >= _moment(self.ends, 1)
        )

    @property
    def request(self) -> dict[str, Any]:
        return {name: value for name in ("k", *RULES) if (value := getattr(self, name)) is not None}


@dataclass(frozen=True)
class Shown:
    """A placement's answer."""

    recommendation: Recommendation
    list_id: str
    """A click on one of the items sends it as the event's `list`."""
    arm: str


@dataclass(frozen=True)
class _Page:
    clicks: list[str] | None
    events: list[str] | None
    items: list[str]
    session: str | None
    context: Context | None
    explain: bool

    @property
    def seen(self) -> list[str]:
        return [*(self.clicks or ()), *self.items]


@dataclass(frozen=True)
class Placements:
    by_name: Mapping[str, Placement]

    def show(
        self,
        model: Model | LiveModel,
        name: str,
        clicks: Ids | None = None,
        *,
        events: Events | None = None,
        items: Ids = (),
        session: str | int | None = None,
        context: Context | None = None,
        explain: bool = False,
    ) -> Shown:
        """`items` are what the page is about: its product, or the cart. By default the clicks stand for them.

        A `session` is put in an arm by a hash of its id, and a live model's journal records its list.
        """
        if name not in self.by_name:
            raise SettingsError(
                f"There is no placement {name[:60]!r}. {suggestions(name[:60], self.by_name)}"
            )
        own, now = self.by_name[name], datetime.now(UTC)
        session = None if session is None else tidy(texts([session], "session")[0])
        given = None if clicks is None else texts(clicks, "clicks"), None if events is None else list(events)
        page = _Page(*given, texts(items, "items"), session, context, explain)
        choices = [own, *([self.by_name[own.otherwise]] if own.otherwise else [])]
        choices = [one for one in choices if one.is_on(now)]
        result, arm = _NOTHING, arm_of(name, session, own.control)
        for one in choices if arm == MODEL_ARM or own.control_shows != "nothing" else ():
            if (result := _list(model, one.kind if arm == MODEL_ARM else "popular", one.request, page)).items:
                break
        ids = [item.id for item in result.items]
        if isinstance(model, LiveModel) and session is not None and choices:
            return Shown(result, model.record_list(session, ids, name, arm), arm)
        return Shown(result, list_id(session or "", ids, name), arm)

    def check(self, model: Model) -> list[str]:
        """Refuses a placement that this model cannot give. Returns the names that match no item."""
        found = []
        for name, one in self.by_name.items():
            try:
                page = _Page(None, None, model.search("", 1), None, None, False)
                unmatched = _list(model, one.kind, one.request, page).unmatched
            except SettingsError as error:
                raise SettingsError(f"The placement {name}: {error}") from None
            found += [f"In the placement {name}, no item matches {text}." for text in unmatched or ()]
        return found


def read_placements(path: str | os.PathLike[str]) -> Placements:
    """docs/lists.md describes the file."""
    path = Path(path)
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise SettingsError(f"{path} is over the limit of {MAX_FILE_BYTES:,} bytes.")
        found = _FILE.validate_python(tomllib.loads(path.read_text("utf-8-sig")))
    except OSError as error:
        raise SettingsError(f"Cannot read the placements in {path}: {error.strerror}.") from None
    except ValidationError as error:
        raise SettingsError(f"{path}: {first_problem(error.errors())}") from None
    except (ValueError, RecursionError) as error:
        raise SettingsError(f"{path} is not TOML in UTF-8: {error}") from None
    if not found:
        raise SettingsError(f"{path} names no placement. Each is a table, such as [product-page].")
    for name, one in found.items():
        if one.otherwise is not None and (one.otherwise not in found or found[one.otherwise].otherwise):
            raise SettingsError(
                f"{path}: {name}.otherwise must name a placement that has no otherwise of its own."
            )
    return Placements(found)


def arm_of(placement: str, session: str | None, control: float) -> str:
    """Placements draw their control groups independently. A larger share keeps all that a smaller one had."""
    if session is None or not control:
        return MODEL_ARM
    return CONTROL_ARM if hash_id(f"{placement} {session}") % 2**32 < control * 2**32 else MODEL_ARM


def _list(model: Model | LiveModel, kind: str, request: dict[str, Any], page: _Page) -> Recommendation:
    request, seen = {**request, "explain": page.explain}, page.seen
    if kind == "similar":
        return model.similar(seen[-1], **request) if seen else _NOTHING
    if kind == "together":
        return model.together(page.items or seen, **request)
    if kind != "next":
        return (model.trending if kind == "trending" else model.popular)(clicks=seen, **request)
    if not seen and page.session is not None and isinstance(model, LiveModel):
        return model.recommend(session=page.session, context=page.context, **request)
    clicks = page.clicks or []
    added = [item for item in page.items if item not in clicks]
    events = None if page.events is None else page.events + [EVENTS[0]] * len(added)
    return model.recommend(
        clicks + added, events=events, session=page.session, context=page.context, **request
    )


def _moment(when: date, days_on: int) -> datetime:
    """In UTC unless it says otherwise. A day stands for its start, so many days on."""
    if isinstance(when, datetime):
        return when if when.tzinfo else when.replace(tzinfo=UTC)
    return datetime.combine(min(when, date.max - timedelta(1)), time(), UTC) + timedelta(days_on)


_FILE = TypeAdapter(dict[PlacementName, Placement])
