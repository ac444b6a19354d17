"""The events and the changes to items that a site sends, and their limits."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictBool,
    StrictInt,
    StringConstraints,
    TypeAdapter,
    ValidationError,
)

from starhop.catalogue.request_schema import MAX_ID_LENGTH, first_problem
from starhop.errors import SettingsError
from starhop.items import tidy
from starhop.live.journal.base import Record
from starhop.logs.events import event_number
from starhop.logs.names import plain_name
from starhop.sessions import EVENTS, wall_clock

MAX_CONTEXT_FIELDS = 16
_EPOCH = datetime.fromtimestamp(0, UTC)
_MICROSECOND = timedelta(microseconds=1)


def _as_id(value: str | int) -> str:
    text = tidy(str(value))
    if not text or "\0" in text or len(text) > MAX_ID_LENGTH:
        raise ValueError(f"an id has from 1 to {MAX_ID_LENGTH:,} characters, and no NUL")
    return text


def _as_time(value: Any) -> Any:
    """A bare number could be in seconds or milliseconds, and is refused."""
    return datetime.fromisoformat(value) if isinstance(value, str) else value


Text = Annotated[str, StringConstraints(strict=True, max_length=MAX_ID_LENGTH)]
Id = Annotated[Text | StrictInt, AfterValidator(_as_id)]
OptionalId = Annotated[Id | None, BeforeValidator(lambda value: None if value == "" else value)]
Time = Annotated[datetime, Field(strict=True), BeforeValidator(_as_time)]
Context = Annotated[dict[Text, Text | StrictInt | StrictBool | None], Field(max_length=MAX_CONTEXT_FIELDS)]
Amount = Annotated[float, Field(strict=True, allow_inf_nan=False)]


class Event(BaseModel):
    model_config = ConfigDict(extra="forbid")

    session: Id
    item: Id
    id: OptionalId = Field(None, description="An event with an id counts once, however often it is sent.")
    event: Text | None = Field(None, description="view, cart or purchase. By default a view.")
    time: Time | None = Field(
        None, description="ISO 8601, in UTC unless it says. By default, and at the latest, now."
    )
    user: OptionalId = None
    context: Context | None = Field(None, description="Such as the region, the referrer or the device.")
    list: OptionalId = Field(None, description="The list in which the item was clicked.")
    value: Amount | None = Field(None, description="Such as the amount of a purchase.")


class ItemChange(BaseModel):
    """A field that is left out stays as it is. Any other column of the catalogue can be given too."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[Text, Annotated[Text | StrictBool | StrictInt | Amount, AfterValidator(str)]] = (
        Field(init=False)
    )

    id: Id
    available: Annotated[bool, Field(strict=True)] | None = None
    availability: Text | StrictInt | None = Field(
        None, description="In a catalogue's words, or a count of stock."
    )
    price: Annotated[Amount, Field(ge=0)] | None = None
    title: Text | None = None
    category: Text | None = None
    brand: Text | None = None
    group: Text | None = None


_Sent = TypeVar("_Sent", Event, ItemChange)
_LISTS: dict[type, TypeAdapter[Any]] = {
    Event: TypeAdapter(list[Event]),
    ItemChange: TypeAdapter(list[ItemChange]),
}


def checked(kind: type[_Sent], name: str, sent: Iterable[_Sent | Mapping[str, Any]]) -> list[_Sent]:
    try:
        found: list[_Sent] = _LISTS[kind].validate_python(sent)
    except ValidationError as error:
        raise SettingsError(first_problem(error.errors(), name)) from None
    return found


def event_records(events: list[Event], kept_types: Iterable[str]) -> list[Record]:
    """As in a log, another type that was kept with --events is a view."""
    now, kept, records = wall_clock(), set(map(plain_name, kept_types)), []
    for at, event in enumerate(events):
        body = {name: value for name, value in vars(event).items() if value is not None}
        body["time"] = now
        if event.time:
            time = event.time if event.time.tzinfo else event.time.replace(tzinfo=UTC)
            body["time"] = min((time - _EPOCH) // _MICROSECOND, now)
            if body["time"] < 0:
                raise SettingsError(f"events.{at}.time: It is before 1970.")
        if event.event is not None:
            number = event_number(event.event)
            if number is None and plain_name(event.event) not in kept:
                raise SettingsError(
                    f"events.{at}.event: There is no type {event.event[:60]!r}. Give view, cart or purchase."
                )
            body["event"] = EVENTS[number or 0]
        records.append(Record("event", body))
    return records
