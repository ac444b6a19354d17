"""What the user asks of the reader, and what an earlier reading hands on to it."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from starhop.errors import LogError, SettingsError
from starhop.logs.log_account import HIGHEST_CAP
from starhop.logs.spans import parse_span
from starhop.sessions import MOST_CONTEXTS

NO_COLUMN = "none"
FILE_ORDER = "file"
DEFAULT_GAP = "30m"
KEEP, DROP = "keep", "drop"
EDITION = 2

Key = Literal["session", "user", "user and session"]


@dataclass
class Reading:
    """`Log.reading`. Model folders hold it: a field may be added, with a default, but never changed."""

    columns: dict[str, str] = field(default_factory=dict)
    """The column for each role, or the word that the user gave in its place."""
    key: Key | None = None
    """What identifies a session."""
    gap: str | None = None
    events: list[str] | None = None
    time_format: str | None = None
    date_order: str | None = None
    """Such as `dmy`, where dates were all numbers."""
    seconds: bool | None = None
    """Whether times carry seconds, so that identical rows count once."""
    order_first: bool | None = None
    """Whether the order column outranks the time."""
    baskets: bool | None = None
    seed: int | None = None
    """Of the shuffle of baskets."""
    encoding: str | None = None
    query: str | None = None
    robots: str | None = None
    stray_times: str | None = None
    context: list[str] | None = None
    """The columns of a click's context."""
    export: str | None = None
    """The known export that the log was."""
    separator: str | None = None
    """Of the items that one cell lists without brackets."""
    max_session_clicks: int | None = None
    edition: int | None = None
    """Of the rules. The first has none here, and takes ids and columns only as they are written."""

    @classmethod
    def from_json(cls, values: Mapping[str, Any] | None) -> "Reading":
        if not values:
            return cls()
        from pydantic import TypeAdapter, ValidationError

        try:
            return TypeAdapter(cls).validate_python(values)
        except ValidationError as error:
            problem = error.errors()[0]
            where = ".".join(map(str, problem["loc"]))
            raise LogError(
                f"The record of how a log was read is damaged. {where}: {problem['msg']}."
            ) from None

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}


@dataclass(frozen=True)
class Options:
    like: Reading
    seed: int
    columns: dict[str, str]
    """The roles that the user gave a column for."""
    events: list[str] | None
    time_format: str | None
    gap: str | None
    context: list[str] | None
    encoding: str | None
    """This and those below already fall back on `like`. The others do so only where `like` fits the file."""
    query: str | None
    robots: str | None
    stray_times: str | None
    max_session_clicks: int | None
    as_given: bool
    """Whether the file is part of a prepared split, from which no click is dropped and none is moved."""
    carry: Sequence[str] = ()

    @classmethod
    def checked(
        cls,
        like: Mapping[str, Any] | None = None,
        seed: int = 0,
        events: str | Sequence[str] | None = None,
        time_format: str | None = None,
        gap: str | None = None,
        encoding: str | None = None,
        query: str | None = None,
        robots: str | None = None,
        stray_times: str | None = None,
        context: str | Sequence[str] | None = None,
        max_session_clicks: int | str | None = None,
        as_given: bool = False,
        **columns: str | int | None,
    ) -> "Options":
        earlier = Reading.from_json(like)
        for span in (gap, earlier.gap):
            if span is not None and parse_span(str(span)) is None:
                raise SettingsError(f"--gap needs a length of time such as 30m, 2h or 1d, not {span!r}.")
        for option, choice in ("--robots", robots), ("--stray-times", stray_times):
            if choice not in (None, KEEP, DROP):
                raise SettingsError(f"{option} is {KEEP} or {DROP}, not {choice!r}.")
        return cls(
            like=earlier,
            seed=int(seed),
            columns={role: str(name) for role, name in columns.items() if name is not None},
            events=None if events is None else _event_names(events),
            time_format=time_format or None,
            gap=gap,
            context=_context_columns(context) if context else None,
            encoding=known_encoding(encoding or earlier.encoding),
            query=earlier.query if query is None else query or None,
            robots=robots or (KEEP if as_given else earlier.robots),
            stray_times=stray_times or (KEEP if as_given else earlier.stray_times),
            max_session_clicks=_cap(max_session_clicks)
            or (HIGHEST_CAP if as_given else earlier.max_session_clicks),
            as_given=as_given,
        )

    def first_reading(self) -> Reading:
        """What is known of a reading before any file is opened."""
        return Reading(
            time_format=self.time_format or self.like.time_format,
            date_order=self.like.date_order,
            encoding=self.encoding,
            query=self.query,
            robots=self.robots,
            stray_times=self.stray_times,
            context=self.context_names or None,
            max_session_clicks=self.max_session_clicks,
            edition=None if self.first_edition else EDITION,
        )

    @property
    def first_edition(self) -> bool:
        """Whether an earlier log was read by the first edition of the rules, as this one must then be."""
        return self.like.key is not None and self.like.edition is None

    @property
    def context_names(self) -> list[str]:
        return self.context or self.like.context or []

    @property
    def named_columns(self) -> dict[str, str]:
        return self.like.columns | self.columns


def _cap(given: int | str | None) -> int | None:
    text = str(given).strip()
    if given is not None and not (text.isdecimal() and len(text) < 10 and 2 <= int(text) <= HIGHEST_CAP):
        raise SettingsError(
            f"--max-session-clicks is a whole number from 2 to {HIGHEST_CAP:,}, not {given!r}."
        )
    return None if given is None else int(text)


def _event_names(events: str | Sequence[str]) -> list[str]:
    given = events.split(",") if isinstance(events, str) else map(str, events)
    if names := [name.strip() for name in given if name.strip()]:
        return names
    raise SettingsError("--events needs the event types to keep, such as view,cart.")


def _context_columns(context: str | Sequence[str]) -> list[str]:
    names = list(dict.fromkeys([context] if isinstance(context, str) else map(str, context)))
    if len(names) > MOST_CONTEXTS:
        raise SettingsError(f"--context takes at most {MOST_CONTEXTS} columns, not {len(names)}.")
    return names


def known_encoding(encoding: str | None, option: str = "--encoding") -> str | None:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding or "utf-8")
    except (LookupError, ValueError):
        raise SettingsError(f"{option} {encoding} is unknown. Try cp1252, latin-1 or utf-16.") from None
    return encoding
