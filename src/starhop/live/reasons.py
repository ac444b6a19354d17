"""What the live counts say of a listed item, in plain words."""

from collections.abc import Iterator

from starhop.arrays import Floats
from starhop.inference.predictor import Reason
from starhop.live.features import COLUMN
from starhop.ranking.reasons import MOST_REASONS

_HOPPED = Reason("live", "Lately clicked together with items that go with this session.")


def is_frozen_candidate(features: Floats) -> bool:
    return bool(features[COLUMN["listed"]])


def live_reasons(features: Floats | None, frozen: list[Reason], last: str | None, place: int) -> list[Reason]:
    """They come before the frozen model's first reason if they lifted the item to this place, from 0."""
    if features is None:
        return frozen
    live = [Reason("live", text) for text in _statements(features, last)]
    lifted = features[COLUMN["place"]] > place + 1
    return ([*live, *frozen] if lifted else [*frozen[:1], *live, *frozen[1:]])[:MOST_REASONS] or [_HOPPED]


def _statements(features: Floats, last: str | None) -> Iterator[str]:
    """The counts fade, so they are rounded, and name no exact span."""
    steps, near, clicks = (
        round(float(features[COLUMN[name]])) for name in ("steps_7d", "near_7d", "clicks_1h")
    )
    if steps:
        yield f"Clicked straight after {last} in {_sessions(steps)} lately."
    elif near:
        yield f"Clicked near {last} lately."
    if clicks:
        yield f"Clicked in {_sessions(clicks)} in the last hour or two."


def _sessions(count: int) -> str:
    return "one session" if count == 1 else f"about {count:,} sessions"
