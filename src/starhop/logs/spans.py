"""Lengths of time as people type them."""

import re

from starhop.sessions import DAY, SECOND

_UNITS = {"s": SECOND, "m": 60 * SECOND, "h": 3600 * SECOND, "d": DAY, "w": 7 * DAY}


def parse_span(text: str) -> int | None:
    """The microseconds in a span such as `30m`, `12h` or `7d`, or None if the text is no positive span."""
    match = re.fullmatch(r"(\d{1,6}(?:\.\d+)?) *([smhdw])", text.strip().lower())
    return (round(float(match[1]) * _UNITS[match[2]]) or None) if match else None
