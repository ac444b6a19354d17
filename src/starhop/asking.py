"""Checks the ids and event types that a caller asks a model with."""

import numbers
from collections.abc import Iterable

from starhop.errors import SettingsError
from starhop.logs.events import event_number
from starhop.logs.names import plain_name
from starhop.sessions import EVENTS
from starhop.store.manifest import Facts

Ids = Iterable[str | int]
Events = Iterable[str]


def texts(ids: Ids, name: str) -> list[str]:
    """Ids as text. A whole number stands for its digits."""
    if isinstance(ids, str | bytes) or not isinstance(ids, Iterable):
        raise SettingsError(f"{name} must be a list of item ids, such as [{ids!r}].")
    found = []
    for item in ids:
        if isinstance(item, bool) or not isinstance(item, str | numbers.Integral):
            raise SettingsError(f"{name} holds {item!r}. An item id is text or a whole number.")
        found.append(str(item))
    return found


def event_numbers(events: Events | None, clicks: int, facts: Facts) -> list[int]:
    """Clicks without types are views or, if the model has learned none of those, its commonest type.

    As in a log, another name that was kept with --events is a view.
    """
    trained = facts.events
    if events is None:
        usual = (
            0 if not trained or trained[EVENTS[0]] else EVENTS.index(max(trained, key=trained.__getitem__))
        )
        return [usual] * clicks
    if isinstance(events, str | bytes) or not isinstance(events, Iterable):
        raise SettingsError(f"events must be a list of types, such as [{events!r}].")
    found = []
    for event in events:
        number = event_number(str(event))
        if number is None and plain_name(str(event)) not in map(plain_name, facts.reading.get("events", ())):
            raise SettingsError(f"There is no event type {str(event)[:60]!r}. Give view, cart or purchase.")
        found.append(number or 0)
    if len(found) != clicks:
        raise SettingsError(f"events has {len(found)} types for {clicks} clicks. Give one for each.")
    return found
