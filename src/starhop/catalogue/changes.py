"""What a new catalogue changes, and the signs that its file is broken."""

from collections.abc import Sequence

import numpy as np

from starhop.arrays import Floats
from starhop.catalogue.catalogue import coverage
from starhop.catalogue.feed import Feed
from starhop.items import UNKNOWN
from starhop.logs.options import NO_COLUMN

SMALLEST_SHARE_KEPT = 1 / 2
"""Of a role's values, and of the recent clicks on the catalogue's items and on its available ones."""
SMALLEST_SHARE_AVAILABLE = 1 / 10
"""Of the recent clicks on the items of a model's first catalogue."""


def count_changes(old: Feed, new: Feed) -> dict[str, int]:
    """The number of items with each kind of change."""
    places = old.index.rows(new.ids)
    after = np.flatnonzero(places != UNKNOWN)
    before = places[after]
    counts = {
        "added": len(new) - len(after),
        "removed": len(old) - len(after),
        "sold out": int((old.available[before] & ~new.available[after]).sum()),
        "back in stock": int((~old.available[before] & new.available[after]).sum()),
    }
    olds, news = old.values_by_role(), new.values_by_role()
    for role in olds | news:
        if role != "availability":
            was, now = olds.get(role) or [""] * len(old), news.get(role) or [""] * len(new)
            pairs = zip(before.tolist(), after.tolist(), strict=True)
            counts[f"another {role}"] = sum(was[first] != now[second] for first, second in pairs)
    return {kind: count for kind, count in counts.items() if count}


def describe_changes(counts: dict[str, int]) -> str:
    listed = ", ".join(f"{kind}: {count:,}" for kind, count in counts.items())
    return f"Items that the catalogue changes: {listed or 'none'}."


def judge_catalogue(old: Feed | None, new: Feed, ids: Sequence[str], lately: Floats) -> list[str]:
    """The limits that a catalogue passes. `lately` has the recent clicks on each of the ids."""
    covered, available = coverage(new, ids, lately), coverage(new, ids, lately, available=True)
    if old is None:
        if available >= SMALLEST_SHARE_AVAILABLE * covered:
            return []
        return [f"Only {available:.1f}% of recent clicks are on available items. Is the stock right?"]
    problems = _lost_roles(old, new)
    if covered < SMALLEST_SHARE_KEPT * (earlier := coverage(old, ids, lately)):
        problems.append(
            f"The catalogue covers under half as many recent clicks as the old one's {earlier:.1f}%. "
            "Is it whole? --merge takes a partial file."
        )
    elif available <= SMALLEST_SHARE_KEPT * (earlier := coverage(old, ids, lately, available=True)):
        problems.append(
            f"The share of recent clicks on available items falls from {earlier:.1f}% to {available:.1f}%. "
            "Is the stock right?"
        )
    return problems


def _lost_roles(old: Feed, new: Feed) -> list[str]:
    """A role that the user set to none is given up, and not lost."""
    chosen, before, after = new.reading.get("columns", {}), _filled(old), _filled(new)
    problems = []
    for role, share in before.items():
        name, now = old.columns[role], new.columns.get(role)
        known = role != "availability" or old.stated is not None
        emptied = share and after.get(role, 0) <= (SMALLEST_SHARE_KEPT * share if known else 0)
        # When its column is gone, a role falls to the next best, as availability does to a status.
        displaced = now != chosen.get(role) and name not in new.others and any(old.others.get(now or "", ()))
        if (emptied or displaced) and chosen.get(role, "").lower() != NO_COLUMN:
            problems.append(
                f"The catalogue has lost its {role}: the column {name} is missing or mostly empty. "
                f"Give --items-column {role}=NAME, or {role}=none. --merge takes a partial file."
            )
    return problems


def _filled(feed: Feed) -> dict[str, float]:
    return {role: 1 - values.count("") / len(values) for role, values in feed.values_by_role().items()}
