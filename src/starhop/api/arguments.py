"""Checks the arguments that several functions of the API share."""

import numbers
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from starhop.errors import SettingsError, suggestions
from starhop.history.window import MOST_CLICKS, Keep
from starhop.logs.events import event_number
from starhop.logs.names import plain_name
from starhop.logs.spans import parse_span
from starhop.models.base import Run
from starhop.sessions import EVENTS
from starhop.store.manifest import Facts
from starhop.support.cores import default_threads
from starhop.support.progress import SILENT, Progress
from starhop.support.progress_bars import ProgressBars

Events = Iterable[str]

DEVICES = ("auto", "cpu", "cuda")
LARGEST_K = 1000
SMALLEST_WINDOW = 1000


def run(seed: int, threads: int | None, device: str, progress: bool | Progress) -> Run:
    if device not in DEVICES:
        raise SettingsError(f"There is no device {device!r}. {suggestions(device, DEVICES)}")
    return Run(whole("seed", seed, 0), thread_count(threads), device, progress=watcher(progress))


def run_like(run: Run, facts: Facts) -> Run:
    """For going on with a model."""
    return replace(run, repeats=facts.view == "papers", baskets=bool(facts.reading.get("baskets")))


def thread_count(threads: int | None) -> int:
    return default_threads() if threads is None else whole("threads", threads, 1, 1024)


def list_lengths(k: int | Iterable[int]) -> list[int]:
    ks = sorted({whole("k", one, 1, LARGEST_K) for one in (k if isinstance(k, Iterable) else [k])})
    if not ks:
        raise SettingsError("Give at least one k.")
    return ks


def window_limits(keep: int | str) -> Keep:
    """A number of clicks, or an age such as "90d"."""
    if not isinstance(keep, str) or keep.strip().isdecimal():
        return Keep(whole("keep", int(keep) if isinstance(keep, str) else keep, SMALLEST_WINDOW))
    return Keep(MOST_CLICKS, span("keep", keep, "a number of clicks, or "))


def span(name: str, text: str, alternative: str = "") -> int:
    if (found := parse_span(str(text))) is None:
        raise SettingsError(f"{name} must be {alternative}an age such as 36h or 90d, not {text!r}.")
    return found


def watcher(progress: bool | Progress) -> Progress:
    if isinstance(progress, Progress):
        return progress
    return ProgressBars() if progress else SILENT


def whole(name: str, value: Any, lowest: int, highest: int = 2**31 - 1) -> int:
    if not (isinstance(value, numbers.Integral) and lowest <= int(value) <= highest):
        raise SettingsError(f"{name} must be a whole number from {lowest:,} to {highest:,}, not {value!r}.")
    return int(value)


def usual_event(facts: Facts) -> int:
    """Clicks without types are views or, if the model has learned none of those, its commonest type."""
    trained = facts.events
    return 0 if not trained or trained[EVENTS[0]] else EVENTS.index(max(trained, key=trained.__getitem__))


def event_numbers(events: Events | None, clicks: int, facts: Facts) -> list[int]:
    """As in a log, another name that was kept with --events is a view."""
    if events is None:
        return [usual_event(facts)] * clicks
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
